package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core/app"
	"touchstone/tui/internal/draw"
)

// lookupsAtOnce bounds the package managers that run at the same time.
const lookupsAtOnce = 4

// findUpdates asks npm and uv which listed servers have a newer release, and shows that in the list.
func (m *model) findUpdates() tea.Cmd {
	entries := slices.Clone(m.stored.roster.Entries)
	return m.startTask("Looking for newer releases", func(ctx context.Context) (modelChange, error) {
		updates, failures := make([]app.Update, len(entries)), make([]error, len(entries))
		var group sync.WaitGroup
		turns := make(chan struct{}, lookupsAtOnce)
		for i, e := range entries {
			turns <- struct{}{}
			group.Go(func() { updates[i], failures[i] = app.FindUpdate(ctx, e.Server); <-turns })
		}
		group.Wait()
		return func(m *model) tea.Cmd { return m.showUpdates(entries, updates, failures) }, ctx.Err()
	})
}

// showUpdates marks the entries that have a newer release, and sums up the search.
func (m *model) showUpdates(entries []app.RosterEntry, updates []app.Update, failures []error) tea.Cmd {
	m.endpoints.Newer = map[string]string{}
	asked := 0
	var failed []error
	for i, e := range entries {
		switch err := failures[i]; {
		case errors.Is(err, app.ErrNoPackage):
			continue
		case err != nil:
			failed = append(failed, fmt.Errorf("%s: %w", e.Endpoint, err))
		case updates[i].Available():
			m.endpoints.Newer[e.Endpoint.Spelling()] = updates[i].Latest
		}
		asked++
	}
	switch {
	case len(failed) > 0:
		m.showError("Not every release could be looked up", errors.Join(failed...))
	case asked == 0:
		m.notify(draw.Dim, "No listed server is run by npx or uvx.")
	default:
		m.notify(draw.Good, fmt.Sprintf("Packages with a newer release: %d of %d.", len(m.endpoints.Newer), asked))
	}
	return nil
}
