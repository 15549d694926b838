package tui

import (
	"cmp"
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

// session returns the open session, or else the selected one.
func (m *model) session() (core.Session, bool) {
	if m.active != nil {
		return m.active.head.Session, true
	}
	return m.sessions.Selected()
}

func (m *model) openSession() tea.Cmd {
	a := m.app
	s, _ := m.session()
	return m.startSession("Opening the session", func(context.Context) (*app.Live, error) { return a.Open(s.ID) })
}

// nameSession opens the form for a session's name and note.
func (m *model) nameSession() tea.Cmd {
	a, w := m.app, m.active
	s, _ := m.session()
	name, note := form.Text("Name", s.Name, "none").
		Help("It stands for the id "+s.ID+" on the command line too."),
		form.Text("Note", s.Note, "none")
	return m.openForm(
		form.Form{Title: "Name the session", Fields: []*form.Field{name, note}}, "save",
		func() (tea.Cmd, error) {
			name, note := name.Value(), note.Value()
			return m.startStoreTask("Saving", func(context.Context) (modelChange, error) {
				err := a.Label(s.ID, name, note)
				if err == nil && w != nil {
					err = w.live.Label(name, note)
				}
				return func(m *model) tea.Cmd {
					if w != nil {
						w.head.Session.Name, w.head.Session.Note = name, note
					}
					return notifySuccess("Saved.")(m)
				}, err
			}), nil
		},
	)
}

// deleteSession asks for confirmation, and then deletes the selected session.
func (m *model) deleteSession() tea.Cmd {
	a := m.app
	s, _ := m.session()
	ids := each(m.sessions.Rows(), func(s core.Session) string { return s.ID })
	next := shift(ids, s.ID, 1)
	if next == s.ID {
		next = shift(ids, s.ID, -1)
	}
	question := fmt.Sprintf("The %s session %s, of %s, goes for good with its log of %s. References stay.", s.Kind,
		cmp.Or(s.Name, s.ID), s.Subject, screen.Count(s.Calls, "call"))
	return m.confirm("Delete the session?", question, "delete", func() tea.Cmd {
		return m.startStoreTask("Deleting", func(context.Context) (modelChange, error) {
			return func(m *model) tea.Cmd {
				m.sessions.Cursor = next
				return notifySuccess("Deleted.")(m)
			}, a.RemoveSessions(s.ID)
		})
	})
}
