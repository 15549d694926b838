package tui

import (
	"cmp"
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core/app"
	"touchstone/tui/internal/form"
)

// needOneModel objects unless exactly one LLM endpoint is chosen. "" means no objection.
func needOneModel(m *model) string {
	return cmp.Or(needOneKind(m),
		textIf(!m.llmIsChosen() || len(m.chosenEndpoints()) != 1, "That is for one LLM endpoint at a time."))
}

func checkupLabel(m *model) string { return textIf(m.llmIsChosen(), "checkup") }

// checkup opens the form for auditing the chosen model with no reference.
func (m *model) checkup() tea.Cmd {
	chosen := m.chosenEndpoints()
	long := form.Text("Context", "", fmt.Sprint(app.DefaultCheckupContext)).
		Help("About how many tokens the long prompt has.")
	tokens := form.Text("Token cap", "", fmt.Sprint(app.DefaultCheckupTokens)).
		Help("The cap of each answer, reasoning included.")
	reasoning := form.Text("Reasoning", "", "the endpoint's own").Help("An effort such as none, minimal or low.")
	limits := newSpendFields()
	return m.openForm(form.Form{
		Title: "Audit with no reference",
		Intro: "This checks the bill, names, caching, a long prompt, tool calls and streams. It can refuse, but " +
			"cannot verify. You see the cost before the first call.",
		Fields: limits.after(long, tokens, reasoning),
	}, openPaused, func() (tea.Cmd, error) {
		a, req := m.app, app.CheckupRequest{Endpoint: m.spellings(chosen)[0], Reasoning: reasoning.Value()}
		err := cmp.Or(long.Int(&req.Context), tokens.Int(&req.MaxTokens), limits.read(&req.ModelLimits))
		if err != nil {
			return nil, err
		}
		return m.startSession("Starting the audit",
			func(ctx context.Context) (*app.Live, error) { return a.Checkup(ctx, req) }), nil
	})
}
