package tui

import (
	"cmp"
	"math/bits"
	"strings"

	"touchstone/core"
	"touchstone/tui/internal/ink"
	"touchstone/tui/internal/pane"
)

// patientTurns is how many turns of the spinner a step may take before the
// header says that it is being waited for.
const patientTurns = 4

// View draws the model.
func (m *model) View() string { return m.look.theme.Render(m.draw()) }

func (m *model) draw() ink.Block {
	if m.tooSmall() {
		return pane.TooSmall(m.size)
	}
	f, b := pane.Layout(m.size), ink.Blank(m.size)
	var body ink.Block
	if m.page != nil {
		body = pane.Page(m.page.title, m.page.rows, m.page.offset, f.Body.Size)
	} else {
		body = m.pane().Draw(f.Body.Size)
	}
	if m.dialog != nil {
		body = m.dialog.draw(body, f.Body.Size)
	}
	verdict, sentence := m.sentence()
	b.Put(f.Header, ink.Block{pane.Header(m.place(), m.state(), f.Header.W)})
	b.Put(f.Body, body)
	b.Put(f.Sentence, pane.Sentence(verdict, m.coverage(), sentence, f.Sentence.Size))
	b.Put(f.Notice, ink.Block{m.noticeLine(f.Notice.W)})
	b.Put(f.Footer, m.footer(f.Footer.Size))
	return b
}

func (m *model) pane() interface{ Draw(ink.Size) ink.Block } {
	switch w := m.watch; m.screen() {
	case onEndpoints:
		return m.endpoints
	case onSessions:
		return m.sessions
	case onDemos:
		return m.demos
	case onPlan:
		return pane.Plan{Plan: m.plan.Reworded(wording)}
	case onGates:
		return pane.Gates{Own: w.head.Verification.Scoring, Scoring: w.scoring(), Rulings: w.rulings, Candidate: w.candidate, Tool: w.tool}
	case onAdmission:
		return w.admission()
	case onEnrolment:
		return w.enrolment()
	case onAudit:
		return w.audit()
	default:
		return w.run()
	}
}

func (m *model) place() ink.Line {
	switch {
	case m.plan != nil:
		return pane.Trail("plan", m.plan.Library, m.plan.Claimed)
	case m.watch == nil:
		return pane.Tabs([]string{"Endpoints", "Sessions", "Demos"}, bits.TrailingZeros16(uint16(m.tab)))
	}
	s := m.watch.head.Session
	steps := []string{string(s.Kind), cmp.Or(s.Name, s.Subject, s.ID)}
	if a := m.watch.head.Audit; a != nil && s.Kind == core.KindAudit {
		steps[1] = cmp.Or(s.Name, a.Plan.Claimed)
	}
	if s.Demo != "" {
		steps = []string{"demo", cmp.Or(s.Name, s.Demo)}
	}
	switch m.screen() {
	case onGates:
		steps = append(steps, "gates")
	case onRun:
		steps = append(steps, m.watch.tool)
	}
	return pane.Trail(steps...)
}

func (m *model) state() ink.Line {
	var filter, whatIf, state ink.Line
	if text := *m.filterText(); text != "" && m.screen()&filtered != 0 {
		filter = ink.Text(ink.Accent, "/"+text).Clip(16)
	}
	w := m.watch
	if w == nil || m.plan != nil {
		return filter
	}
	if w.shownFor.scoring != (core.Scoring{}) {
		whatIf = ink.Text(ink.Warn|ink.Reverse|ink.Bold, " WHAT-IF ")
	}
	switch {
	case w.at != atHead && w.running:
		state = ink.Text(ink.Accent, "▶ replaying")
	case w.at != atHead:
		state = ink.Text(ink.Accent, "◀ looking back")
	case w.stepping && w.waited >= patientTurns:
		state = ink.Text(ink.Accent, pane.Spinner(m.frame)+" waiting")
	case w.running:
		state = ink.Cat(ink.Text(ink.Accent, "▶ running"), ink.Text(ink.Dim, " · "+w.paceName()))
	case w.failure != nil:
		state = ink.Text(ink.Bad, "✗ stopped")
	case w.head.Done:
		state = ink.Text(ink.Dim, "■ finished")
	default:
		state = ink.Text(ink.Warn, "‖ paused")
	}
	return ink.Join(ink.Space(2), filter, whatIf, state)
}

// sentence says what the screen means.
func (m *model) sentence() (core.Verdict, string) {
	switch m.screen() {
	case onPlan:
		return core.Undecided, pane.Plan{Plan: *m.plan}.Sentence()
	case onDemos:
		return core.Undecided, "Each demo starts built-in endpoints on this machine and judges them with the real engines. Nothing reaches the network."
	case onSessions:
		s, _ := m.sessions.Selected()
		return s.Verdict, s.Reason
	case onEndpoints:
		return core.Undecided, when(m.dialog == nil, m.advice())
	}
	if err := m.watch.failure; err != nil {
		cause, _, _ := strings.Cut(wording.Reword(err.Error()), "\n")
		return core.Undecided, "The run stopped, and what it had found is saved: " + cause
	}
	return m.watch.shown.Verdict, pane.Reason(m.watch.shown)
}

// coverage is that of the verdict which the sentence gives, and zero when it gives none.
func (m *model) coverage() core.Coverage {
	switch screen := m.screen(); {
	case screen == onSessions:
		if s, _ := m.sessions.Selected(); s.Done {
			return s.Coverage
		}
	case screen == onEndpoints:
		if e, _ := m.endpoints.Selected(); e.Last != nil && m.advice() == e.Last.Reason {
			return e.Last.Coverage
		}
	case screen&inSession != 0 && m.watch.shown.Done:
		return m.watch.shown.Coverage()
	}
	return core.Coverage{}
}

func (m *model) noticeLine(w int) ink.Line {
	switch {
	case m.task != nil:
		return ink.Text(ink.Accent, " "+pane.Spinner(m.frame)+" "+m.task.doing+"…")
	case m.filter != nil:
		return ink.Cat(ink.Text(ink.Accent|ink.Bold, " / "), m.filter.Draw(true, w-4))
	case m.notice != nil:
		return ink.Cat(ink.Space(1), m.notice.Shorten(w-2))
	case m.screen() == onAdmission:
		return pane.Progress(m.watch.shown, w)
	case m.screen()&inSession != 0:
		return pane.Timeline(m.watch.wanted().step, m.watch.head, w)
	}
	return nil
}

func (m *model) footer(s ink.Size) ink.Block {
	quit := pane.Hint{Key: "q", Does: "quit"}
	switch {
	case m.task != nil:
		return pane.Footer([]pane.Hint{{Key: "esc", Does: "cancel"}}, []pane.Hint{quit}, s)
	case m.dialog != nil:
		return pane.Footer(m.dialog.hints(), nil, s)
	case m.page != nil:
		return pane.Footer([]pane.Hint{{Key: "↑↓", Does: "scroll"}, {Key: "esc", Does: "back"}}, []pane.Hint{quit}, s)
	case m.filter != nil:
		return pane.Footer([]pane.Hint{{Key: "enter", Does: "keep"}, {Key: "esc", Does: "clear"}}, nil, s)
	}
	return pane.Footer(m.hints(), []pane.Hint{{Key: "?", Does: "help"}, quit}, s)
}
