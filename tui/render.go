package tui

import (
	"cmp"
	"math/bits"
	"strings"

	"touchstone/core"
	"touchstone/tui/internal/draw"
	"touchstone/tui/internal/screen"
)

// spinsBeforeWaiting is how many turns of the spinner a step may take before the
// header says that it is being waited for.
const spinsBeforeWaiting = 4

// View draws the model.
func (m *model) View() string { return m.terminal.theme.Render(m.draw()) }

// draw renders the whole terminal: the header, the body with any dialog, the status lines and the footer.
func (m *model) draw() draw.Block {
	if m.tooSmall() {
		return screen.TooSmall(m.size)
	}
	f, b := screen.Layout(m.size), draw.Blank(m.size)
	var body draw.Block
	if m.page != nil {
		body = screen.Page(m.page.title, m.page.rows, m.page.offset, f.Body.Size)
	} else {
		body = m.currentScreen().Draw(f.Body.Size)
	}
	if m.dialog != nil {
		body = m.dialog.draw(body, f.Body.Size)
	}
	verdict, sentence := m.sentence()
	b.Put(f.Header, draw.Block{screen.Header(m.breadcrumb(), m.state(), f.Header.W)})
	b.Put(f.Body, body)
	b.Put(f.Sentence, screen.Sentence(verdict, m.coverage(), sentence, f.Sentence.Size))
	b.Put(f.Notice, draw.Block{m.noticeLine(f.Notice.W)})
	b.Put(f.Footer, m.footer(f.Footer.Size))
	return b
}

func (m *model) currentScreen() interface{ Draw(draw.Size) draw.Block } {
	switch w := m.active; m.screen() {
	case onEndpoints:
		return m.endpoints
	case onSessions:
		return m.sessions
	case onDemos:
		return m.demos
	case onActivity:
		return m.activity
	case onPlan:
		return screen.Plan{Plan: m.plan.Reworded(wording)}
	case onGates:
		return screen.Gates{
			Own: w.head.Verification.Scoring, Scoring: w.scoring(), RuleResults: w.ruleResults, Candidate: w.candidate,
			Tool: w.tool,
		}
	case onAdmission:
		return w.admission()
	case onReview:
		return w.review()
	case onEnrolment:
		return w.enrolment()
	case onIdentification:
		return w.identification()
	case onAudit:
		return w.audit()
	default:
		return w.run()
	}
}

// breadcrumb returns the left of the header: the tabs, or the way to the present screen.
func (m *model) breadcrumb() draw.Line {
	switch {
	case m.plan != nil:
		return screen.Breadcrumb("plan", m.plan.Library, m.plan.Claimed)
	case m.active == nil:
		return screen.Tabs([]string{"Endpoints", "Sessions", "Demos", "Activity"}, bits.TrailingZeros16(uint16(m.tab)))
	}
	s := m.active.head.Session
	steps := []string{string(s.Kind), cmp.Or(s.Name, s.Subject, s.ID)}
	if a := m.active.head.Audit; a != nil && s.Kind == core.KindAudit {
		steps[1] = cmp.Or(s.Name, a.Plan.Claimed)
	}
	if r := m.active.head.Review; r != nil {
		steps[1] = cmp.Or(s.Name, r.Endpoint)
	}
	if s.Demo != "" {
		steps = []string{"demo", cmp.Or(s.Name, s.Demo)}
	}
	switch m.screen() {
	case onGates:
		steps = append(steps, "gates")
	case onRun:
		steps = append(steps, m.active.tool)
	}
	return screen.Breadcrumb(steps...)
}

// state returns the right of the header: the filter, and whether the run is going.
func (m *model) state() draw.Line {
	var filter, whatIf, state draw.Line
	if text := *m.filterText(); text != "" && m.screen()&withFilter != 0 {
		filter = draw.Text(draw.Accent, "/"+text).Clip(16)
	}
	w := m.active
	if w == nil || m.plan != nil {
		return filter
	}
	if w.shownFor.scoring != (core.Scoring{}) {
		whatIf = draw.Text(draw.Warn|draw.Reverse|draw.Bold, " WHAT-IF ")
	}
	switch {
	case w.at != atHead && w.running:
		state = draw.Text(draw.Accent, "▶ replaying")
	case w.at != atHead:
		state = draw.Text(draw.Accent, "◀ looking back")
	case w.stepping && w.waited >= spinsBeforeWaiting:
		state = draw.Text(draw.Accent, screen.Spinner(m.frame)+" waiting")
	case w.running:
		state = draw.Concat(draw.Text(draw.Accent, "▶ running"), draw.Text(draw.Dim, " · "+w.paceName()))
	case w.failure != nil:
		state = draw.Text(draw.Bad, "✗ stopped")
	case w.head.Done:
		state = draw.Text(draw.Dim, "■ finished")
	default:
		state = draw.Text(draw.Warn, "‖ paused")
	}
	return draw.Join(draw.Space(2), filter, whatIf, state)
}

// sentence returns the verdict and the explanation for the status line of the present screen.
func (m *model) sentence() (core.Verdict, string) {
	switch m.screen() {
	case onPlan:
		return core.Undecided, screen.Plan{Plan: *m.plan}.Sentence()
	case onDemos:
		return core.Undecided, "Each demo starts built-in endpoints on this machine and judges them with " +
			"the real engines. Nothing reaches the network."
	case onActivity:
		return core.Undecided, m.activity.Sentence()
	case onSessions:
		s, _ := m.sessions.Selected()
		return s.Verdict, s.Reason
	case onEndpoints:
		return core.Undecided, textIf(m.dialog == nil, m.endpointAdvice())
	}
	if err := m.active.failure; err != nil {
		cause, _, _ := strings.Cut(wording.Reword(err.Error()), "\n")
		return core.Undecided, "The run stopped, and what it had found is saved: " + cause
	}
	return m.active.shown.Verdict, screen.Reason(m.active.shown)
}

// coverage returns how many tools were exercised for the verdict in the status line, or zero if that shows none.
func (m *model) coverage() core.Coverage {
	switch here := m.screen(); {
	case here == onSessions:
		if s, _ := m.sessions.Selected(); s.Done {
			return s.Coverage
		}
	case here == onEndpoints:
		if e, _ := m.endpoints.Selected(); e.Last != nil && m.endpointAdvice() == e.Last.Reason {
			return e.Last.Coverage
		}
	case here&inSession != 0 && m.active.shown.Done:
		return m.active.shown.Coverage()
	}
	return core.Coverage{}
}

// noticeLine draws the line above the footer: a running task, the filter, a notice or the session's progress.
func (m *model) noticeLine(w int) draw.Line {
	switch {
	case m.task != nil:
		return draw.Text(draw.Accent, " "+screen.Spinner(m.frame)+" "+m.task.doing+"…")
	case m.filter != nil:
		return draw.Concat(draw.Text(draw.Accent|draw.Bold, " / "), m.filter.Draw(true, w-4))
	case m.notice != nil:
		return draw.Concat(draw.Space(1), m.notice.ClipMiddle(w-2))
	case m.screen() == onAdmission:
		return screen.Progress(m.active.shown.Admission.Fraction, m.active.shown.Calls, w)
	case m.screen() == onReview:
		return screen.Progress(m.active.shown.Review.Fraction, m.active.shown.Calls, w)
	case m.screen()&inSession != 0:
		return screen.Timeline(m.active.wanted().step, m.active.head, w)
	}
	return nil
}

// footer draws the keys that work now.
func (m *model) footer(s draw.Size) draw.Block {
	quit := screen.Hint{Key: "q", Does: "quit"}
	switch {
	case m.task != nil:
		return screen.Footer([]screen.Hint{{Key: "esc", Does: "cancel"}}, []screen.Hint{quit}, s)
	case m.dialog != nil:
		return screen.Footer(m.dialog.hints(), nil, s)
	case m.page != nil:
		return screen.Footer([]screen.Hint{{Key: "↑↓", Does: "scroll"}, {Key: "esc", Does: "back"}},
			[]screen.Hint{quit}, s)
	case m.filter != nil:
		return screen.Footer([]screen.Hint{{Key: "enter", Does: "keep"}, {Key: "esc", Does: "clear"}}, nil, s)
	}
	return screen.Footer(m.hints(), []screen.Hint{{Key: "?", Does: "help"}, quit}, s)
}
