package tui

import (
	"cmp"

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
	req := app.CheckupRequest{Endpoint: m.spellings(m.chosenEndpoints())[0]}
	var s settings
	s.count(&req.Context, "Context", app.DefaultCheckupContext).Help("About how many tokens the long prompt has.")
	s.tokenCap(&req.MaxTokens, app.DefaultCheckupTokens)
	s.reasoning(&req.Reasoning, "the endpoint's own")
	s.calling(&req.ModelLimits, &req.Headers)
	s.seed(&req.Seed)
	return m.openForm(form.Form{
		Title: "Audit with no reference",
		Intro: "This checks the bill, names, caching, a long prompt, tool calls and streams. It can refuse, but " +
			"cannot verify. You see the cost before the first call.",
		Fields: s.fields,
	}, openPaused, submitSession(m, &s, "Starting the audit", &req, m.app.Checkup))
}
