package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/screen"
)

// stored is what was last read from the store and the configs.
type stored struct {
	// reading numbers the reads, so that a slow one cannot undo a later one.
	reading  int
	roster   app.Roster
	sessions []core.Session
	// versions holds every version of each kind, by name and then version.
	versions map[core.ArtifactKind][]core.Artifact
}

// reload reads the store and the configs again.
func (m *model) reload() tea.Cmd {
	m.stored.reading++
	a, config, s := m.app, m.config, stored{reading: m.stored.reading}
	return m.work.do(func(context.Context) modelChange {
		err := s.read(a, config)
		return func(m *model) tea.Cmd {
			if s.reading == m.stored.reading {
				m.setStored(s, err)
			}
			return nil
		}
	})
}

// read gets all that can be read, and returns the first error.
func (s *stored) read(a *app.App, config string) error {
	errs := make([]error, 2)
	s.sessions, errs[0] = a.Sessions()
	s.roster, errs[1] = a.Roster(config)
	for i, session := range s.sessions {
		s.sessions[i] = session.Reworded(wording)
	}
	for i, e := range s.roster.Entries {
		if e.Last != nil {
			last := e.Last.Reworded(wording)
			s.roster.Entries[i].Last = &last
		}
	}
	s.versions = map[core.ArtifactKind][]core.Artifact{}
	for _, kind := range []core.ArtifactKind{core.ArtifactReference, core.ArtifactLibrary, core.ArtifactPlan} {
		versions, err := a.Artifacts(kind)
		s.versions[kind], errs = versions, append(errs, err)
	}
	return cmp.Or(errs...)
}

// setStored puts what was read from the store into the lists, and shows err if there is one.
func (m *model) setStored(s stored, err error) {
	if m.stored = s; err != nil && m.dialog == nil {
		m.showError("Reading the store failed", err)
	}
	if selected, ok := m.sessions.Selected(); ok && m.sessions.Cursor == "" {
		m.sessions.Cursor = selected.ID
	}
	m.sessions.Sessions, m.sessions.Loaded = s.sessions, true
	m.sessions.Versions = slices.Concat(s.versions[core.ArtifactReference], s.versions[core.ArtifactLibrary])

	e := &m.endpoints
	e.Endpoints, e.Problems, e.Loaded = each(s.roster.Entries, s.row), each(each(s.roster.Problems, error.Error),
		wording.Reword), true
	e.StoreIsEmpty = len(s.sessions)+len(m.sessions.Versions) == 0
	e.Marked = slices.DeleteFunc(e.Marked, func(id string) bool {
		_, listed := s.entry(id)
		return !listed
	})
}

// entryID returns a unique id for a listed endpoint. It includes the reference's name where needed, since one server
// may be admitted twice.
func entryID(e app.RosterEntry) string {
	if e.Typed || e.Endpoint.Name != "" && e.Spelling != e.Endpoint.Spelling() {
		return e.Spelling
	}
	return e.Reference + "\n" + e.Spelling
}

// row turns an endpoint of the roster into a row of the endpoints screen.
func (s stored) row(e app.RosterEntry) screen.Endpoint {
	row := screen.Endpoint{
		ID: entryID(e), Name: e.Endpoint.String(), Spelling: e.Endpoint.Spelling(), Source: e.Endpoint.Source,
		Transport: cmp.Or(string(e.Endpoint.Transport), "guard"),
		LLM:       e.Endpoint.IsLLM(), Disabled: e.Endpoint.Disabled, Trusted: e.Reference, Changed: e.Changed,
		Last:    e.Last,
		Verdict: e.Verdict, Version: e.Version, Coverage: e.Coverage, Hosts: e.Hosts,
	}
	if e.Endpoint.Name == "" {
		row.Name, row.Source = cmp.Or(e.Reference, row.Name), cmp.Or(textIf(e.Typed, "typed"), "its reference")
	}
	for _, run := range s.sessions {
		if row.LLM && run.Kind == core.KindEnroll && run.Done && slices.Contains(run.Endpoints, row.Name) {
			row.Trusted = run.Subject
		}
	}
	return row
}

// entry finds the listed endpoint with the given id.
func (s stored) entry(id string) (app.RosterEntry, bool) {
	i := slices.IndexFunc(s.roster.Entries, func(e app.RosterEntry) bool { return entryID(e) == id })
	if i < 0 {
		return app.RosterEntry{}, false
	}
	return s.roster.Entries[i], true
}

// names lists the stored things of a kind, the one made last first.
func (s stored) names(kind core.ArtifactKind) []string {
	versions := slices.Clone(s.versions[kind])
	slices.SortStableFunc(versions, func(a, b core.Artifact) int { return b.Created.Compare(a.Created) })
	var names []string
	for _, v := range versions {
		if !slices.Contains(names, v.Name) {
			names = append(names, v.Name)
		}
	}
	return names
}

// endpointAdvice says what can be done with the selected endpoints.
func (m *model) endpointAdvice() string {
	e, ok := m.endpoints.Selected()
	switch n := len(m.endpoints.Marked); {
	case !ok:
		return "Nothing is started until you ask for it."
	case n > 1 && e.LLM:
		return fmt.Sprintf(
			"%d models are marked: a enrolls them together, v audits the last against the others, and D compares two.",
			n,
		)
	case n > 1:
		return fmt.Sprintf(
			"%d servers are marked: v sends them all the same probes, and selects the "+
				"one that behaves as a reference did.",
			n,
		)
	case e.Changed:
		return "Its command is not the one that was admitted. v shows the change, and asks before it starts anything."
	case e.Last != nil:
		return e.Last.Reason
	case e.LLM:
		return "If you trust this model, a enrolls it: its answers become a reference. If you doubt it, v audits it."
	case e.Trusted != "":
		return "Its behaviour is on record. v checks that it still behaves so."
	case needReviewable(m) == "":
		return "If you doubt this server, R reviews it: it runs in the sandbox, and you see what it does. " +
			"If you trust it, a admits it as a reference."
	}
	return "If you trust this server, a admits it: its behaviour today becomes a reference. If " +
		"you doubt it, v verifies it against one."
}

func (m *model) startDemo() tea.Cmd {
	a, name := m.app, m.demos.Demos[m.demos.Cursor].Name
	return m.startSession("Recording the trusted side",
		func(ctx context.Context) (*app.Live, error) { return a.Demo(ctx, name, nil) })
}
