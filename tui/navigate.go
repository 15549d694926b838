package tui

import tea "github.com/charmbracelet/bubbletea"

// goTo returns the action that switches to a tab, closing any open session.
func goTo(tab screens) func(*model, int) tea.Cmd {
	return func(m *model, _ int) tea.Cmd {
		if m.tab, m.plan = tab, nil; m.active != nil {
			return m.closeSession()
		}
		return m.reload()
	}
}

func (m *model) nextTab(by int) tea.Cmd {
	return goTo(cycle([]screens{onEndpoints, onSessions, onDemos, onActivity}, m.tab, by))(m, by)
}

// back does what Esc does: it clears a filter, a what-if or the marks, or else leaves the screen.
func (m *model) back() tea.Cmd {
	switch here := m.screen(); {
	case here == onPlan:
		m.plan = nil
	case here == onGates:
		m.active.gates = false
		return m.undoWhatIf()
	case here&withFilter != 0 && *m.filterText() != "":
		*m.filterText() = ""
	case here == onRun && needWhatIf(m) == "":
		return m.undoWhatIf()
	case here&inSession != 0:
		return m.closeSession()
	case here == onEndpoints:
		m.endpoints.Marked = nil
	default:
		m.tab = onEndpoints
	}
	return nil
}
