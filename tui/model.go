package tui

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/form"
	"touchstone/tui/internal/screen"
)

// screens is a set of screens.
type screens uint16

const (
	onEndpoints screens = 1 << iota
	onSessions
	onDemos
	onActivity
	onRun
	onGates
	onAdmission
	onEnrolment
	onAudit
	onPlan
	onIdentification
	onReview

	atHome     = onEndpoints | onSessions | onDemos | onActivity
	inSession  = onRun | onGates | onAdmission | onEnrolment | onIdentification | onAudit | onReview
	everywhere = atHome | inSession | onPlan
)

// model is the whole state of the UI.
type model struct {
	app      *app.App
	config   string
	work     *workers
	after    func(time.Duration, modelChange) tea.Cmd
	actions  []action
	terminal terminalTheme
	size     draw.Size

	// The screens, from the bottom up: a tab, then a plan or a session.
	tab       screens
	endpoints screen.Endpoints
	sessions  screen.Sessions
	demos     screen.Demos
	activity  screen.Activity
	stored    stored
	// polling is set from a read of the activity until the next is due.
	polling bool
	// typed maps a listed spelling to the way that it was typed.
	typed  map[string]string
	plan   *core.Plan
	active *activeSession

	// What may lie over a screen and take the keys, the topmost last.
	filter *form.Field
	page   *page
	dialog *dialog

	notice   draw.Line
	task     *task
	spinning bool
	frame    int
}

func newModel(ctx context.Context, a *app.App, config string) *model {
	m := &model{
		app: a, config: config, work: newWorkers(ctx), after: afterDelay, actions: actionTable(), tab: onEndpoints,
		typed: map[string]string{},
	}
	m.endpoints.Zone, m.sessions.Zone, m.activity.Zone = time.Local, time.Local, time.Local
	m.demos.Demos = each(app.Scenarios(),
		func(s app.Scenario) screen.Demo { return screen.Demo{Name: s.Name, Title: s.Title, Story: s.Story} })
	return m
}

// Init reads the store and asks the terminal for its background.
func (m *model) Init() tea.Cmd {
	return tea.Batch(m.terminal.askForBackground(), m.reload(), m.refresh())
}

// Update routes a message.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.resize(draw.Size{W: msg.Width, H: msg.Height})
	case tea.KeyMsg:
		cmd = m.keys(msg)
	case tea.MouseMsg:
		m.wheel(msg)
	case modelChange:
		cmd = msg(m)
	}
	return m, tea.Batch(cmd, m.refresh(), m.spin(), m.pollActivity())
}

func (m *model) resize(s draw.Size) {
	if m.size = s; m.page != nil {
		m.page.layOut(m.body())
	}
}

// body returns the size of the area between the header and the status lines.
func (m *model) body() draw.Size { return screen.Layout(m.size).Body.Size }

func (m *model) tooSmall() bool { return m.size.W < screen.MinWidth || m.size.H < screen.MinHeight }

// screen returns which screen is showing.
func (m *model) screen() screens {
	w := m.active
	switch {
	case m.plan != nil:
		return onPlan
	case w == nil:
		return m.tab
	case w.gates:
		return onGates
	case w.head.Admission != nil:
		return onAdmission
	case w.head.Review != nil:
		return onReview
	case w.head.Enrolment != nil:
		return onEnrolment
	case w.head.Identification != nil:
		return onIdentification
	case w.head.Audit != nil:
		return onAudit
	}
	return onRun
}

// notify shows a notice until the next key.
func (m *model) notify(style draw.Style, text string) {
	m.notice = draw.Text(style, wording.Reword(text))
}

// keys handles a key message. Fast typing arrives as one message of several runes, which are handled one by one.
func (m *model) keys(msg tea.KeyMsg) tea.Cmd {
	if msg.Type != tea.KeyRunes || msg.Paste || len(msg.Runes) < 2 {
		return m.key(msg)
	}
	var cmds []tea.Cmd
	for _, r := range msg.Runes {
		cmds = append(cmds, m.key(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}))
	}
	return tea.Batch(cmds...)
}

// key passes a key to the running task, the dialog, the page or the filter, whichever is open, and otherwise runs its
// action.
func (m *model) key(key tea.KeyMsg) tea.Cmd {
	if m.terminal.readAnswer(key) {
		return nil
	}
	m.notice = nil
	switch name := key.String(); {
	case name == "ctrl+c", name == "q" && m.tooSmall():
		return tea.Quit
	case m.tooSmall():
		return nil
	case m.task != nil:
		return m.taskKey(name)
	case m.dialog != nil:
		return m.dialogKey(key)
	case m.page != nil:
		return m.pageKey(name)
	case m.filter != nil:
		m.filterKey(key)
		return nil
	default:
		return m.runAction(name)
	}
}

// taskKey handles a key while a background task runs: esc cancels it and q quits.
func (m *model) taskKey(name string) tea.Cmd {
	switch name {
	case "esc":
		m.task.cancel()
	case "q":
		return tea.Quit
	}
	return nil
}

// wheel scrolls what is under the pointer.
func (m *model) wheel(msg tea.MouseMsg) {
	by := map[tea.MouseButton]int{tea.MouseButtonWheelUp: -1, tea.MouseButtonWheelDown: 1}[msg.Button]
	switch {
	case by == 0 || m.dialog != nil || m.tooSmall():
	case m.page != nil:
		m.page.scroll(3*by, m.body())
	case m.screen() == onRun:
		f, y := m.active.run().Layout(m.body()), msg.Y-screen.Layout(m.size).Body.Y
		switch {
		case f.Probe.Contains(msg.X, y):
			m.scrollProbe(3 * by)
		case f.Tools.Contains(msg.X, y):
			m.active.moveTool(by)
		default:
			m.move(by)
		}
	default:
		m.move(by)
	}
}
