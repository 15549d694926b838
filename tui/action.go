package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/screen"
)

// action is one thing that keys do. The table of them, in actions.go, feeds
// dispatch, the footer, the help and the docs.
type action struct {
	// keys are as Bubble Tea names them, and shown is how people do.
	keys  []string
	shown string
	on    screens
	help  string
	// label stands in the footer. It is nil, or empty, to stay out of it.
	label func(*model) string
	// blocked says why the action cannot act now, and is empty when it can.
	blocked func(*model) string
	// do acts. Where keys come in pairs, by is -1 for the first and 1 for the second.
	do func(m *model, by int) tea.Cmd
}

// keys returns its arguments as a slice, to keep the table of actions short.
func keys(names ...string) []string { return names }

// label returns a footer label that never changes.
func label(text string) func(*model) string { return func(*model) string { return text } }

// noDirection adapts an action that has no direction.
func noDirection(do func(*model) tea.Cmd) func(*model, int) tea.Cmd {
	return func(m *model, _ int) tea.Cmd { return do(m) }
}

// whyNot says why the action cannot act now, and is empty when it can.
func (a action) whyNot(m *model) string {
	if a.blocked == nil {
		return ""
	}
	return a.blocked(m)
}

// runAction does what a key does on the present screen, or says why it cannot.
func (m *model) runAction(key string) tea.Cmd {
	elsewhere := false
	for _, a := range m.actions {
		i := slices.Index(a.keys, key)
		switch {
		case i < 0:
		case a.on&m.screen() == 0:
			elsewhere = true
		case a.whyNot(m) != "":
			m.notify(draw.Warn, a.whyNot(m))
			return nil
		default:
			return a.do(m, i%2*2-1)
		}
	}
	if elsewhere {
		m.notify(draw.Dim, key+" does nothing on this screen; ? lists the keys that do.")
	}
	return nil
}

// hints returns the footer's keys: those that work now.
func (m *model) hints() []screen.Hint {
	var hints []screen.Hint
	for _, a := range m.actions {
		if a.on&m.screen() != 0 && a.label != nil && a.whyNot(m) == "" && a.label(m) != "" {
			hints = append(hints, screen.Hint{Key: a.shown, Does: a.label(m)})
		}
	}
	return hints
}

// help opens the page that lists the keys of this screen and those that work everywhere.
func (m *model) help() tea.Cmd {
	here, always := screen.KeyGroup{Title: "On this screen"}, screen.KeyGroup{Title: "Everywhere"}
	for _, a := range m.actions {
		hint := screen.Hint{Key: a.shown, Does: a.help}
		if a.on == everywhere {
			always.Keys = append(always.Keys, hint)
		} else if a.on&m.screen() != 0 {
			here.Keys = append(here.Keys, hint)
		}
	}
	return m.openPage("Help", func(w int) draw.Block { return screen.Help([]screen.KeyGroup{here, always}, w) })
}
