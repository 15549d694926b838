package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

// verify opens the form for verifying servers against a reference.
func (m *model) verify(suspects []app.RosterEntry) tea.Cmd {
	own := cmp.Or(each(suspects, func(e app.RosterEntry) string { return e.Reference })...)
	remote := slices.ContainsFunc(suspects, isRemote)
	req := app.VerifyRequest{Reference: own, Config: m.config}
	var s settings
	reference := choose(&s, &req.Reference, "Reference", m.stored.names(core.ArtifactReference)...).
		Help("The recorded behaviour to compare with.")
	sandboxed := func() bool { return slices.Contains(m.stored.roster.Sandboxed, reference.Value()) }
	confined := sandboxed
	if remote {
		s.header(&req.Headers)
	} else {
		req.Sandbox = sandboxed()
		sandbox := s.sandbox(&req.Sandbox).
			Help("A reference that was admitted in the sandbox is always verified in it.")
		confined = func() bool { return sandbox.On() || sandboxed() }
	}
	s.tools(&req.Tools, "all that were admitted")
	s.judging(&req)
	s.allow(&req.Allow)
	if !remote {
		s.readable(&req.Readable)
	}
	s.budget(&req.Limits)
	s.pace(&req.Limits, app.DefaultToolTimeout)
	s.seed(&req.Seed)
	title := screen.Count(len(suspects), "server")
	if len(suspects) == 1 {
		title = suspects[0].Endpoint.String()
	}
	return m.openForm(form.Form{
		Title: "Verify " + title, Fields: s.fields,
		Warning: func() string {
			return textIf(!confined() && slices.ContainsFunc(suspects, isLocal),
				"This starts a suspect. "+unconfinedWarning)
		},
	}, openPaused, func() (tea.Cmd, error) {
		if err := s.read(); err != nil {
			return nil, err
		}
		req := req
		// A row that stands for a reference's own endpoint has more to it than its spelling.
		if e := suspects[0]; len(suspects) > 1 || e.Reference != req.Reference || entryID(e) == e.Spelling {
			req.Endpoints = m.spellings(suspects)
		}
		return m.startVerification(req), nil
	})
}

// startVerification opens a verification, paused.
func (m *model) startVerification(req app.VerifyRequest) tea.Cmd {
	a := m.app
	return m.startSessionWithConsent("Starting the verification",
		func(ctx context.Context, accepted bool) (*app.Live, error) {
			req.AcceptChanged = accepted
			return a.Verify(ctx, req)
		})
}

// startSessionWithConsent is startSession for a config entry, which is started under a
// changed command only if the operator agrees.
func (m *model) startSessionWithConsent(
	doing string, open func(ctx context.Context, accepted bool) (*app.Live, error), then ...modelChange,
) tea.Cmd {
	work := m.work
	return m.startTask(doing, func(ctx context.Context) (modelChange, error) {
		live, err := open(ctx, false)
		if !errors.Is(err, app.ErrLaunchChanged) {
			return work.showOpened(live, then), err
		}
		return func(m *model) tea.Cmd {
			return m.confirm("Start a changed command?", err.Error(), "start it", func() tea.Cmd {
				return m.startSession(
					doing, func(ctx context.Context) (*app.Live, error) { return open(ctx, true) },
					then...)
			})
		}, nil
	})
}

// verifyAdmitted opens the form for verifying the server that was just admitted.
func (m *model) verifyAdmitted() tea.Cmd {
	return m.verify(m.entriesOf(m.active.head.Session.Subject)[:1])
}

func (m *model) entriesOf(reference string) []app.RosterEntry {
	return slices.DeleteFunc(slices.Clone(m.stored.roster.Entries),
		func(e app.RosterEntry) bool { return e.Reference != reference })
}

// approve asks whether to trust what the selected candidate did in a verification.
func (m *model) approve() tea.Cmd {
	if m.active != nil {
		return m.askApproval(m.active.head, m.active.candidate)
	}
	a := m.app
	selected, _ := m.sessions.Selected()
	return m.startSession("Opening the session",
		func(context.Context) (*app.Live, error) { return a.Open(selected.ID) },
		func(m *model) tea.Cmd { return m.askApproval(m.active.head, m.active.candidate) })
}

// askApproval asks whether to trust a candidate as the next version of the reference, and then starts admitting it.
func (m *model) askApproval(snap core.Snapshot, candidate int) tea.Cmd {
	v := *snap.Verification
	c := v.Candidates[candidate]
	v.Candidates, snap.Verification = []core.Candidate{c}, &v
	req := app.ApproveRequest{Name: v.Reference, Endpoint: m.asTyped(c.Endpoint), Config: m.config}.After(snap)
	isAdmitted := func(e app.RosterEntry) bool { return e.Endpoint.Name == "" && e.Spelling == c.Endpoint }
	if slices.ContainsFunc(m.entriesOf(v.Reference), isAdmitted) {
		req.Endpoint = "" // the admitted one, with its headers
	}
	a := m.app
	question := fmt.Sprintf(
		"It is probed afresh, and how it behaves now becomes the next version of %s. Earlier "+
			"versions are kept.%s\n\nFound: %s\n\nEndpoint: %s",
		v.Reference, textIf(!slices.Contains(m.stored.roster.Sandboxed, v.Reference), " It runs without the sandbox."),
		c.Reason, c.Endpoint,
	)
	return m.confirm("Trust this as the new "+v.Reference+"?", question, "approve", func() tea.Cmd {
		return m.startSessionWithConsent(
			"Starting the approval",
			func(ctx context.Context, accepted bool) (*app.Live, error) {
				req.AcceptChanged = accepted
				return a.Approve(ctx, req)
			},
			(*model).stepOnce,
		)
	})
}
