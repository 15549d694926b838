package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core/app"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/ink"
	"touchstone/tui/internal/pane"
)

// chosen returns the marked endpoints in the order of marking, or else the selected one.
func (m *model) chosen() []app.RosterEntry {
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

func (m *model) choseLLM() bool { return slices.ContainsFunc(m.chosen(), isLLM) }

// asTyped gives a listed spelling the secrets that it was typed with, which
// only this process knows.
func (m *model) asTyped(spelling string) string { return cmp.Or(m.typed[spelling], spelling) }

func (m *model) spellings(entries []app.RosterEntry) []string {
	return each(entries, func(e app.RosterEntry) string { return m.asTyped(e.Spelling) })
}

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

// trust records the chosen endpoints.
func (m *model) trust() tea.Cmd {
	if m.choseLLM() {
		return m.enroll(m.chosen())
	}
	return m.admit(m.chosen()[0])
}

// question checks the chosen endpoints against what was recorded.
func (m *model) question() tea.Cmd {
	if m.choseLLM() {
		return m.audit(m.chosen())
	}
	return m.verify(m.chosen())
}

// obvious questions what is on record or among several, and records the rest.
func (m *model) obvious() tea.Cmd {
	chosen := m.chosen()
	if needSuspects(m) == "" && (chosen[0].Reference != "" || chosen[0].Last != nil || len(chosen) > 1 && !m.choseLLM()) {
		return m.question()
	}
	if why := needTrustees(m); why != "" {
		m.say(ink.Warn, why)
		return nil
	}
	return m.trust()
}

func (m *model) pairUp() tea.Cmd {
	if m.choseLLM() {
		return m.compare(m.chosen())
	}
	return m.diff(m.chosen())
}

func (m *model) addEndpoint() tea.Cmd {
	spelling := form.Text("Endpoint", "", "")
	a := m.app
	return m.ask(form.Form{
		Title: "Add an endpoint",
		Intro: "A local MCP server:   cmd:npx -y some-server {workspace}\n" +
			"A remote one:         https://example.com/mcp\n" +
			"An LLM:               openai:MODEL@https://example.com/v1,key=VAR",
		Fields: []*form.Field{spelling.Help("Also anthropic:, gemini:, ollama:, openrouter:, responses: and replay:. Adding it starts nothing.")},
	}, "add", func() (tea.Cmd, error) {
		typed := spelling.Value()
		if typed == "" {
			return nil, errors.New("type an endpoint in one of the ways above")
		}
		return m.edit("Adding it", func(context.Context) (reply, error) {
			listed, err := a.Remember(typed)
			return func(m *model) tea.Cmd {
				m.typed[listed], m.endpoints.Cursor, m.endpoints.Filter = typed, listed, ""
				return told("Added.")(m)
			}, err
		}), nil
	})
}

func (m *model) forgetEndpoint() tea.Cmd {
	a := m.app
	selected, _ := m.endpoints.Selected()
	return m.confirm("Remove the endpoint", selected.Spelling+"\n\nIt leaves this list. Its references and sessions stay.", "remove", func() tea.Cmd {
		return m.edit("Removing it", func(context.Context) (reply, error) { return told("Removed."), a.Forget(selected.ID) })
	})
}

func (m *model) scan() tea.Cmd {
	a, config := m.app, m.config
	question := "This starts every configured server that was admitted, one at a time, and sends it the probes of its reference.\n\n" +
		"One that was admitted without the sandbox runs unconfined. One whose command changed is not started."
	return m.confirm("Verify every configured server", question, "scan", func() tea.Cmd {
		return m.edit("Scanning", func(ctx context.Context) (reply, error) {
			scan, err := a.Scan(ctx, app.ScanRequest{Config: config})
			findings := each(scan.Servers, func(s app.Scanned) pane.Finding {
				return pane.Finding{Name: s.Endpoint.String(), Verdict: s.Verdict, Reason: wording.Reword(s.Reason)}
			})
			return func(m *model) tea.Cmd {
				return m.read("Scan", func(w int) ink.Block { return pane.Scan(scan.Verdict, wording.Reword(scan.Reason), findings, w) })
			}, err
		})
	})
}
