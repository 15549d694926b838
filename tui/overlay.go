package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

// dialog is a form, a question (a form with no fields), or a failure.
type dialog struct {
	form form.Form
	// verb says what submit does. An error from submit is shown in the form.
	verb    string
	submit  func() (tea.Cmd, error)
	failure error
}

// openForm opens a form.
func (m *model) openForm(f form.Form, verb string, submit func() (tea.Cmd, error)) tea.Cmd {
	m.dialog = &dialog{form: f, verb: verb, submit: submit}
	return nil
}

// confirm asks a question that only y agrees to.
func (m *model) confirm(title, question, verb string, do func() tea.Cmd) tea.Cmd {
	return m.openForm(form.Form{Title: title, Intro: question}, verb, func() (tea.Cmd, error) { return do(), nil })
}

// dialogKey handles a key while a dialog is open.
func (m *model) dialogKey(key tea.KeyMsg) tea.Cmd {
	d, name := m.dialog, key.String()
	question := len(d.form.Fields) == 0
	switch {
	case question && name == "q":
		return tea.Quit
	case name == "esc", question && name == "n", d.failure != nil && name == "enter":
		m.dialog = nil
	case d.failure != nil:
	case question && name == "y", !question && name == "enter":
		d.form.Problem = ""
		cmd, err := d.submit()
		if err != nil {
			m.showError(d.form.Title, err)
		}
		return cmd
	default:
		d.form.Key(key)
	}
	return nil
}

// draw draws the dialog, with its form or its error, on top of over.
func (d *dialog) draw(over draw.Block, s draw.Size) draw.Block {
	room, hints := screen.DialogRoom(s), d.hints()
	ends := slices.Compact([]screen.Hint{hints[0], hints[len(hints)-1]})
	if d.failure != nil {
		return screen.Dialog(over, d.form.Title,
			screen.Failure(wording.Reword(d.failure.Error()), wording.Reword(core.Remedy(d.failure)), room), ends, s)
	}
	return screen.Dialog(over, d.form.Title, d.form.Draw(room), ends, s)
}

// hints returns the keys that work in the dialog, for the footer.
func (d *dialog) hints() []screen.Hint {
	switch {
	case d.failure != nil:
		return []screen.Hint{{Key: "esc", Does: "close"}}
	case len(d.form.Fields) == 0:
		return []screen.Hint{{Key: "y", Does: d.verb}, {Key: "n", Does: "cancel"}}
	}
	hints := []screen.Hint{{Key: "enter", Does: d.verb}}
	if len(d.form.Fields) > 1 {
		hints = append(hints, screen.Hint{Key: "↑↓", Does: "field"})
	}
	if key, does := d.form.Hint(); key != "" {
		hints = append(hints, screen.Hint{Key: key, Does: does})
	}
	return append(hints, screen.Hint{Key: "esc", Does: "cancel"})
}

// page is a text to read, laid out once for each width.
type page struct {
	title  string
	text   func(w int) draw.Block
	rows   draw.Block
	offset int
}

// openPage shows a text that takes the whole screen and can be scrolled.
func (m *model) openPage(title string, text func(w int) draw.Block) tea.Cmd {
	m.page = &page{title: title, text: text}
	m.page.layOut(m.body())
	return nil
}

// layOut wraps the text for a screen of the given size.
func (p *page) layOut(s draw.Size) {
	p.rows = p.text(max(s.Inner().W, screen.MinWidth-4))
	p.scroll(0, s)
}

// scroll moves the page by some rows, within its length.
func (p *page) scroll(by int, s draw.Size) {
	p.offset = max(min(p.offset+by, len(p.rows)-s.Inner().H), 0)
}

// pageKey handles a key while a page of text is open: it scrolls, closes or quits.
func (m *model) pageKey(name string) tea.Cmd {
	s := m.body()
	switch name {
	case "esc", "enter", "?":
		m.page = nil
	case "q":
		return tea.Quit
	default:
		screenful, all := s.Inner().H-1, len(m.page.rows)
		m.page.scroll(map[string]int{
			"up": -1, "k": -1, "down": 1, "j": 1,
			"pgup": -screenful, "pgdown": screenful, " ": screenful, "home": -all, "end": all,
		}[name], s)
	}
	return nil
}

// filterText returns the filter of the present screen.
func (m *model) filterText() *string {
	switch {
	case m.active != nil:
		return &m.active.filter
	case m.tab == onSessions:
		return &m.sessions.Filter
	case m.tab == onActivity:
		return &m.activity.Filter
	}
	return &m.endpoints.Filter
}

func (m *model) startFilter() tea.Cmd {
	m.filter = form.Text("", *m.filterText(), "type to filter")
	return nil
}

// filterKey handles a key while a filter is being typed.
func (m *model) filterKey(key tea.KeyMsg) {
	switch key.Type {
	case tea.KeyEnter:
		m.filter = nil
	case tea.KeyEsc:
		m.filter, *m.filterText() = nil, ""
	case tea.KeyUp:
		m.move(-1)
	case tea.KeyDown:
		m.move(1)
	default:
		m.filter.Key(key)
		*m.filterText() = m.filter.Value()
	}
}
