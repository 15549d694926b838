package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

// chosenEndpoints returns the marked endpoints in the order of marking, or else the selected one.
func (m *model) chosenEndpoints() []app.RosterEntry {
	ids := m.endpoints.Marked
	if selected, ok := m.endpoints.Selected(); ok && len(ids) == 0 {
		ids = []string{selected.ID}
	}
	var entries []app.RosterEntry
	for _, id := range ids {
		if e, ok := m.stored.entry(id); ok {
			entries = append(entries, e)
		}
	}
	return entries
}

func isLLM(e app.RosterEntry) bool { return e.Endpoint.IsLLM() }

func (m *model) llmIsChosen() bool { return slices.ContainsFunc(m.chosenEndpoints(), isLLM) }

// asTyped returns a listed spelling as it was typed, with its secrets, which only this process knows.
func (m *model) asTyped(spelling string) string { return cmp.Or(m.typed[spelling], spelling) }

// spellings returns the entries' endpoints as the user typed them.
func (m *model) spellings(entries []app.RosterEntry) []string {
	return each(entries, func(e app.RosterEntry) string { return m.asTyped(e.Spelling) })
}

// toggleMark marks or unmarks the selected endpoint, and moves down a row.
func (m *model) toggleMark() tea.Cmd {
	p := &m.endpoints
	selected, _ := p.Selected()
	if i := slices.Index(p.Marked, selected.ID); i >= 0 {
		p.Marked = slices.Delete(p.Marked, i, i+1)
	} else {
		p.Marked = append(p.Marked, selected.ID)
	}
	return m.move(1)
}

// admitOrEnroll opens the form to admit the chosen MCP server, or to enroll the chosen LLMs.
func (m *model) admitOrEnroll() tea.Cmd {
	if m.llmIsChosen() {
		return m.enroll(m.chosenEndpoints())
	}
	return m.admit(m.chosenEndpoints()[0])
}

// verifyOrAudit opens the form to verify the chosen MCP servers, or to audit the chosen LLM.
func (m *model) verifyOrAudit() tea.Cmd {
	if m.llmIsChosen() {
		return m.audit(m.chosenEndpoints())
	}
	return m.verify(m.chosenEndpoints())
}

// checkOrRecord does what Enter does. It checks an endpoint that has a reference or an earlier check, and
// several marked servers. It admits or enrolls any other.
func (m *model) checkOrRecord() tea.Cmd {
	chosen := m.chosenEndpoints()
	wasChecked := chosen[0].Last != nil && chosen[0].Last.Kind != core.KindReview
	if needCheckable(m) == "" &&
		(chosen[0].Reference != "" || wasChecked || len(chosen) > 1 && !m.llmIsChosen()) {
		return m.verifyOrAudit()
	}
	if why := needRecordable(m); why != "" {
		m.notify(draw.Warn, why)
		return nil
	}
	return m.admitOrEnroll()
}

// diffOrCompare opens the form to diff two marked MCP servers, or to compare two marked LLMs.
func (m *model) diffOrCompare() tea.Cmd {
	if m.llmIsChosen() {
		return m.compare(m.chosenEndpoints())
	}
	return m.diff(m.chosenEndpoints())
}

// addEndpoint opens the form for typing in a new endpoint.
func (m *model) addEndpoint() tea.Cmd {
	spelling := form.Text("Endpoint", "", "")
	a := m.app
	return m.openForm(form.Form{
		Title: "Add an endpoint",
		Intro: "A local MCP server:   cmd:npx -y some-server {workspace}\n" +
			"A remote one:         https://example.com/mcp\n" +
			"An LLM:               openai:MODEL@https://example.com/v1,key=VAR",
		Fields: []*form.Field{
			spelling.Help(
				"Also anthropic:, gemini:, ollama:, openrouter:, responses: and replay:. Adding it starts nothing.",
			),
		},
	}, "add", func() (tea.Cmd, error) {
		typed := spelling.Value()
		if typed == "" {
			return nil, errors.New("type an endpoint in one of the ways above")
		}
		return m.startStoreTask("Adding it", func(context.Context) (modelChange, error) {
			listed, err := a.Remember(typed)
			return func(m *model) tea.Cmd {
				m.typed[listed], m.endpoints.Cursor, m.endpoints.Filter = typed, listed, ""
				return notifySuccess("Added.")(m)
			}, err
		}), nil
	})
}

// forgetEndpoint asks for confirmation, and then removes the selected endpoint from the list.
func (m *model) forgetEndpoint() tea.Cmd {
	a := m.app
	selected, _ := m.endpoints.Selected()
	return m.confirm(
		"Remove the endpoint", selected.Spelling+"\n\nIt leaves this list. Its references and sessions stay.", "remove",
		func() tea.Cmd {
			return m.startStoreTask("Removing it",
				func(context.Context) (modelChange, error) { return notifySuccess("Removed."), a.Forget(selected.ID) })
		},
	)
}

// scan asks for confirmation, verifies the configured servers that were admitted, and shows the results.
func (m *model) scan() tea.Cmd {
	a, config := m.app, m.config
	question := "This starts every configured server that was admitted, one at a time, and " +
		"sends it the probes of its reference.\n\n" +
		"One that was admitted without the sandbox runs unconfined. One whose command changed is not started."
	return m.confirm("Verify every configured server", question, "scan", func() tea.Cmd {
		return m.startStoreTask("Scanning", func(ctx context.Context) (modelChange, error) {
			scan, err := a.Scan(ctx, app.ScanRequest{Config: config})
			findings := each(scan.Servers, func(s app.Scanned) screen.Finding {
				return screen.Finding{Name: s.Endpoint.String(), Verdict: s.Verdict, Reason: wording.Reword(s.Reason)}
			})
			return func(m *model) tea.Cmd {
				return m.openPage(
					"Scan",
					func(w int) draw.Block {
						return screen.Scan(scan.Verdict, wording.Reword(scan.Reason), findings, w)
					},
				)
			}, err
		})
	})
}
