package tui

import (
	"cmp"
	"context"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

// identify opens the form for asking which enrolled model the chosen endpoint serves.
func (m *model) identify() tea.Cmd {
	chosen := m.chosenEndpoints()
	library := form.Choice("Library", "", m.stored.names(core.ArtifactLibrary)...).Help("The models to choose among.")
	queries := form.Text("Queries", "", strconv.Itoa(app.DefaultIdentifyQueries)).Help("How many questions to ask.")
	limits := newSpendFields()
	return m.openForm(form.Form{
		Title:  "Identify a model",
		Intro:  "Which enrolled model answers at " + chosen[0].Endpoint.String() + ", if any does?",
		Fields: limits.after(library, queries),
	}, openPaused, func() (tea.Cmd, error) {
		a, req := m.app, app.IdentifyRequest{Endpoint: m.spellings(chosen)[0], Library: library.Value()}
		if err := cmp.Or(queries.Int(&req.Queries), limits.read(&req.ModelLimits)); err != nil {
			return nil, err
		}
		return m.startSession("Starting the identification",
			func(ctx context.Context) (*app.Live, error) { return a.Identify(ctx, req) }), nil
	})
}

// needIdentifiable objects unless one LLM is chosen and there is a library. "" means no objection.
func needIdentifiable(m *model) string {
	return cmp.Or(needOneKind(m),
		textIf(!m.llmIsChosen() || len(m.chosenEndpoints()) > 1, "Choose one LLM endpoint to identify."),
		needLibrary(m))
}

// identification returns the identification screen for the snapshot on display.
func (w *activeSession) identification() screen.Identification {
	return screen.Identification{Snapshot: w.shown}
}
