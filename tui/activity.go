package tui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
)

// activityInterval is how often the activity screen reads the store.
const activityInterval = time.Second

// pollActivity keeps reading what guards and watches have done, for as long as that is on screen.
func (m *model) pollActivity() tea.Cmd {
	if m.polling || m.screen() != onActivity {
		return nil
	}
	m.polling = true
	a := m.app
	return m.work.do(func(context.Context) modelChange {
		events, err := a.Activity()
		for i := range events {
			events[i].Reason = wording.Reword(events[i].Reason)
		}
		return func(m *model) tea.Cmd {
			if m.activity.Events, m.activity.Loaded, m.activity.Problem = events, true, ""; err != nil {
				m.activity.Problem = wording.Reword(err.Error())
			}
			return m.after(activityInterval, func(m *model) tea.Cmd {
				m.polling = false
				return nil
			})
		}
	})
}

// moveEvent selects another event. Going up from the first lets the selection follow the newest again.
func (m *model) moveEvent(by int) {
	rows := m.activity.Rows()
	at := m.activity.Index(rows) + by
	if m.activity.Cursor = (core.Event{}); at >= 0 && len(rows) > 0 {
		m.activity.Cursor = rows[clamp(at, len(rows))]
	}
}

func needEvidence(m *model) string {
	e, ok := m.activity.Selected()
	if !ok {
		return "Nothing is selected."
	}
	return textIf(e.Session == "", "This has no session: no probe was sent for it.")
}

// openEvidence opens the session of the selected event.
func (m *model) openEvidence() tea.Cmd {
	a := m.app
	m.activity.Cursor, _ = m.activity.Selected()
	id := m.activity.Cursor.Session
	return m.startSession("Opening the session", func(context.Context) (*app.Live, error) { return a.Open(id) })
}
