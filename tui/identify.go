package tui

import (
	"cmp"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

// identify opens the form for asking which enrolled model the chosen endpoint serves.
func (m *model) identify() tea.Cmd {
	chosen := m.chosenEndpoints()
	req := app.IdentifyRequest{Endpoint: m.spellings(chosen)[0]}
	var s settings
	choose(&s, &req.Library, "Library", m.stored.names(core.ArtifactLibrary)...).Help("The models to choose among.")
	s.count(&req.Queries, "Queries", app.DefaultIdentifyQueries).Help("How many questions to ask.")
	s.spending(&req.ModelLimits)
	s.header(&req.Headers)
	s.reasoning(&req.Reasoning, "as enrolled")
	s.tokenCap(&req.MaxTokens, "as enrolled")
	return m.openForm(form.Form{
		Title:  "Identify a model",
		Intro:  "Which enrolled model answers at " + chosen[0].Endpoint.String() + ", if any does?",
		Fields: s.fields,
	}, openPaused, submitSession(m, &s, "Starting the identification", &req, m.app.Identify))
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
