package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

// verify opens the form for verifying servers against a reference.
func (m *model) verify(suspects []app.RosterEntry) tea.Cmd {
	own := cmp.Or(each(suspects, func(e app.RosterEntry) string { return e.Reference })...)
	reference := form.Choice("Reference", own, m.stored.names(core.ArtifactReference)...).
		Help("The recorded behaviour to compare with.")
	sandboxed := func() bool { return slices.Contains(m.stored.roster.Sandboxed, reference.Value()) }
	sandbox := sandboxField(sandboxed() && !slices.ContainsFunc(suspects, isRemote)).
		Help("A reference that was admitted in the sandbox is always verified in it.")
	tools := form.Text("Tools", "", "all that were admitted").Help("The tools to check, with commas between them.")
	rule := form.Choice("Rule", "", core.Rules()...).
		Help("How to decide. The gates screen shows every rule afterwards.")
	compare := form.Choice("Comparison", "", core.Comparisons()...).
		Help("How to measure the distance between two replies.")
	resolution := form.Text("Resolution", "", fmt.Sprintf("%g under the anytime rule", app.DefaultResolution)).
		Help("The share of probes that may differ unseen.")
	control := form.Text("Control", "", "none").
		Help("A trusted endpoint to ask each witness again: live data is not drift.")
	renamed := form.Text("Renamed", "", "none").Help("Tools that have new names, as OLD=NEW with commas between them.")
	cards := form.Toggle("Cards", true, "a changed description or schema refuses")
	header, budget := headerField(), budgetField()
	fields := []*form.Field{reference, sandbox, tools, rule, compare, resolution, cards, control, renamed, budget}
	if slices.ContainsFunc(suspects, isRemote) {
		fields[1] = header
	}
	title := screen.Count(len(suspects), "server")
	if len(suspects) == 1 {
		title = suspects[0].Endpoint.String()
	}
	return m.openForm(form.Form{
		Title: "Verify " + title, Fields: fields,
		Warning: func() string {
			return textIf(!sandbox.On() && !sandboxed() && slices.ContainsFunc(suspects, isLocal),
				"This starts a suspect. "+unconfinedWarning)
		},
	}, openPaused, func() (tea.Cmd, error) {
		req := app.VerifyRequest{
			Reference: reference.Value(), Config: m.config, Headers: oneOrNone(header), Sandbox: sandbox.On(),
			Tools: tools.List(), Control: control.Value(), BehaviourOnly: !cards.On(),
			Scoring: core.Scoring{Rule: core.Rule(rule.Value()), Compare: core.Comparison(compare.Value())},
		}
		// A row that stands for a reference's own endpoint has more to it than its spelling.
		if e := suspects[0]; len(suspects) > 1 || e.Reference != req.Reference || entryID(e) == e.Spelling {
			req.Endpoints = m.spellings(suspects)
		}
		var err error
		req.Map, err = renames(renamed.List())
		if err := cmp.Or(err, resolution.Float(&req.Scoring.Resolution), budget.Int(&req.Budget)); err != nil {
			return nil, err
		}
		a := m.app
		return m.startSessionWithConsent(
			"Starting the verification",
			func(ctx context.Context, accepted bool) (*app.Live, error) {
				req.AcceptChanged = accepted
				return a.Verify(ctx, req)
			},
		), nil
	})
}

// renames parses OLD=NEW pairs into a map.
func renames(pairs []string) (map[string]string, error) {
	names := map[string]string{}
	for _, pair := range pairs {
		old, renamed, _ := strings.Cut(pair, "=")
		if old == "" || renamed == "" {
			return nil, fmt.Errorf("%q is not OLD=NEW", pair)
		}
		names[old] = renamed
	}
	return names, nil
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

// diff admits the first of two servers, and then verifies the second.
func (m *model) diff(pair []app.RosterEntry) tea.Cmd {
	sandbox, budget := sandboxField(!slices.ContainsFunc(pair, isRemote)), budgetField()
	tools := form.Text("Tools", "", "all that may be called").Help("The tools to compare, with commas between them.")
	return m.openForm(form.Form{
		Title:  "What changed?",
		Intro:  "Trusted: " + pair[0].Endpoint.String() + "\nSuspect: " + pair[1].Endpoint.String(),
		Fields: []*form.Field{sandbox, tools, budget},
		Warning: func() string {
			return textIf(!sandbox.On() && slices.ContainsFunc(pair, isLocal),
				"This starts a suspect. "+unconfinedWarning)
		},
	}, "list the tools", func() (tea.Cmd, error) {
		a, spelled := m.app, m.spellings(pair)
		req := app.DiffRequest{
			Old: app.AdmitRequest{Endpoint: spelled[0], Config: m.config, Sandbox: sandbox.On(), Tools: tools.List()},
			New: app.VerifyRequest{Endpoints: spelled[1:]},
		}
		if err := budget.Int(&req.Old.Budget); err != nil {
			return nil, err
		}
		return m.startSession("Starting the diff",
			func(ctx context.Context) (*app.Live, error) { return a.Diff(ctx, req) }, (*model).stepOnce), nil
	})
}
