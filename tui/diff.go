package tui

import (
	"context"
	"errors"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/form"
)

// diff opens the form for verifying the second of two servers against the first. That one is admitted, unless it has a
// reference already.
func (m *model) diff(pair []app.RosterEntry) tea.Cmd {
	spelled, old := m.spellings(pair), pair[0]
	local, remote := slices.ContainsFunc(pair, isLocal), slices.ContainsFunc(pair, isRemote)
	req := app.DiffRequest{
		Old: app.AdmitRequest{Endpoint: spelled[0], Config: m.config, Sandbox: !remote},
		New: app.VerifyRequest{Endpoints: spelled[1:]},
	}
	var s settings
	reuse, verb := old.Reference != "" && old.Coverage.Exercised > 0, "list the tools"
	if reuse {
		s.toggle(&reuse, "Reuse", "the reference "+old.Reference).
			Help("The trusted server is then not started. Switch this off to record it afresh.")
		req.Old.Sandbox, verb = slices.Contains(m.stored.roster.Sandboxed, old.Reference), openPaused
	}
	sandbox := s.sandbox(&req.Old.Sandbox)
	s.tools(&req.Old.Tools, "all that may be called")
	s.budget(&req.Old.Limits)
	if remote {
		s.header(&req.Old.Headers)
	}
	s.judging(&req.New)
	s.allow(&req.Old.Allow)
	s.readable(&req.Old.Readable)
	s.pace(&req.Old.Limits, app.DefaultToolTimeout)
	s.seed(&req.Old.Seed)
	s.text(&req.Old.Name, "Save as", "not kept").Help("A name under which to keep the trusted server's reference.")
	s.recording(&req.Old, local, admissionBank())
	s.timeLimit(&req.Old)
	s.cardsOnly(&req.Old)
	return m.openForm(form.Form{
		Title:  "What changed?",
		Intro:  "Trusted: " + old.Endpoint.String() + "\nSuspect: " + pair[1].Endpoint.String(),
		Fields: s.fields,
		Warning: func() string {
			return textIf(!sandbox.On() && local, "This starts a suspect. "+unconfinedWarning)
		},
	}, verb, func() (tea.Cmd, error) {
		if err := s.read(); err != nil {
			return nil, err
		}
		if reuse {
			return m.diffAgainst(old.Reference, req)
		}
		a, req := m.app, req
		return m.startSession("Starting the diff",
			func(ctx context.Context) (*app.Live, error) { return a.Diff(ctx, req) }, (*model).stepOnce), nil
	})
}

// diffAgainst starts the second half of a diff, with a stored reference in place of the first.
func (m *model) diffAgainst(reference string, diff app.DiffRequest) (tea.Cmd, error) {
	old, req := diff.Old, diff.New
	if old.Name+old.WorkspaceFrom+old.ProbesFile+old.AnswersFile != "" ||
		old.Bank > 0 || old.Time > 0 || old.CardsOnly {
		return nil, core.WithRemedy(errors.New("the fields from “Save as” on are for a new recording"),
			"clear them, or switch “Reuse” off")
	}
	req.Reference, req.Config, req.Headers = reference, old.Config, old.Headers
	req.Sandbox, req.Readable, req.Tools, req.Allow = old.Sandbox, old.Readable, old.Tools, old.Allow
	req.Seed, req.Limits = old.Seed, old.Limits
	return m.startVerification(req), nil
}
