package tui

import (
	"cmp"
	"context"
	"runtime"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core/app"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

// needReviewable objects unless one local MCP server is chosen. "" means no objection.
func needReviewable(m *model) string {
	if why := needOneKind(m); why != "" {
		return why
	}
	chosen := m.chosenEndpoints()
	return cmp.Or(
		textIf(!isLocal(chosen[0]), "Only a server that runs on this machine can be put in the sandbox."),
		textIf(len(chosen) > 1, "Servers are reviewed one at a time. Esc clears the marks."),
		textIf(runtime.GOOS != "linux", "A review needs the sandbox, which needs Linux."))
}

func requestLabel(m *model) string {
	return cmp.Or(textIf(m.active.review().Uses() > 0, "request"), "details")
}

// reviewNow reviews the chosen server with the default settings. It asks nothing, because the server runs confined.
func (m *model) reviewNow() tea.Cmd {
	return m.startReview(app.ReviewRequest{Endpoint: m.spellings(m.chosenEndpoints())[0], Config: m.config})
}

// askReview opens the form for reviewing the chosen server.
func (m *model) askReview() tea.Cmd {
	e := m.chosenEndpoints()[0]
	var req app.AdmitRequest // a review has an admission's settings
	var s settings
	s.text(&req.Name, "Save as", "not kept").
		Help("A name under which to keep the run as a reference, unless it is refused.")
	s.recording(&req, true, app.DefaultSandboxBank)
	s.tools(&req.Tools, "all")
	s.readable(&req.Readable)
	s.budget(&req.Limits)
	s.timeLimit(&req)
	s.pace(&req.Limits, app.DefaultToolTimeout)
	s.seed(&req.Seed)
	return m.openForm(form.Form{
		Title: "Review " + e.Endpoint.String(), Fields: s.fields,
		Intro: "This runs the server in the sandbox, and shows what it sends, starts and writes.",
	}, "review", func() (tea.Cmd, error) {
		if err := s.read(); err != nil {
			return nil, err
		}
		return m.startReview(app.ReviewRequest{
			Endpoint: m.asTyped(e.Spelling), Config: m.config, Save: req.Name, Readable: req.Readable,
			WorkspaceFrom: req.WorkspaceFrom, Tools: req.Tools, Bank: req.Bank, ProbesFile: req.ProbesFile,
			AnswersFile: req.AnswersFile, Time: req.Time, Seed: req.Seed, Limits: req.Limits,
		}), nil
	})
}

// startReview opens a review, and runs it.
func (m *model) startReview(req app.ReviewRequest) tea.Cmd {
	a := m.app
	return m.startSession("Starting the review",
		func(ctx context.Context) (*app.Live, error) { return a.Review(ctx, req) }, (*model).runOrPause)
}

// review returns the review screen for the snapshot and selection on display.
func (w *activeSession) review() screen.Review {
	return screen.Review{Snapshot: w.shown, Item: w.item, Use: w.use, Filter: w.filter, Story: w.story}
}
