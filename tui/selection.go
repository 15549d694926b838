package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"touchstone/core"
	"touchstone/tui/internal/screen"
)

// selection holds the cursors of a session's screen. Until the operator moves one, it follows the
// strongest evidence.
type selection struct {
	// candidate is also the model of an enrolment.
	candidate, probe            int
	tool, filter                string
	candidatePinned, toolPinned bool
	scroll                      int
	// item is the row of a review, and use counts through the tools that share it.
	item string
	use  int
}

// run returns the verification screen for the snapshot and selection on display.
func (w *activeSession) run() screen.Run {
	return screen.Run{
		Snapshot: w.shown, Candidate: w.candidate, Tool: w.tool, Filter: w.filter, Exchange: w.exchange, Story: w.story,
		Scroll: w.scroll,
	}
}

// admission returns the admission screen for the snapshot on display.
func (w *activeSession) admission() screen.Admission {
	return screen.Admission{Snapshot: w.shown, Tool: w.tool, Filter: w.filter, Story: w.story}
}

// audit returns the audit screen for the snapshot on display.
func (w *activeSession) audit() screen.Audit {
	return screen.Audit{Snapshot: w.shown, Probe: w.probe, Story: w.story}
}

// enrolment returns the enrolment screen for the snapshot on display.
func (w *activeSession) enrolment() screen.Enrolment {
	return screen.Enrolment{Snapshot: w.shown, Model: w.candidate, Probe: w.probe, Story: w.story}
}

// follow moves the selection along with the run unless the user has pinned it, and keeps it among the rows that pass
// the filter.
func (w *activeSession) follow() {
	v := w.shown.Verification
	if v == nil {
		return
	}
	if !w.gates {
		w.followEvidence(v)
	}
	if rows := w.run().Candidates(); len(rows) > 0 && !slices.Contains(rows, w.candidate) {
		w.candidate = rows[0]
	}
	if tools := toolNames(w.run().Tools()); len(tools) > 0 && !slices.Contains(tools, w.tool) {
		w.tool = tools[0]
	}
}

// followEvidence selects the tool being probed, or at the end the one that
// decided the run, and the candidate that has most to show on it.
func (w *activeSession) followEvidence(v *core.Verification) {
	if !w.toolPinned {
		w.tool = v.Tool
	}
	anyTool, best := !w.toolPinned && w.shown.Done, -1
	tool, only := w.tool, w.candidate
	for i, c := range v.Candidates {
		for j := range c.Tools {
			t := &c.Tools[j]
			// A witness about the server as a whole turns up at a step that probes something else, or nothing.
			fresh := !w.toolPinned && t.Witness != nil && t.Witness.Step == w.shown.Step
			if w.candidatePinned && i != only || !anyTool && !fresh && t.Tool != tool {
				continue
			}
			if rank := evidenceRank(t, w.shown.Step); rank > best {
				best, w.candidate, w.tool = rank, i, t.Tool
			}
		}
	}
}

// evidenceRank is higher for a check that has more to show at a step.
func evidenceRank(t *core.ToolCheck, step int) int {
	switch {
	case t.Witness != nil && t.Witness.Step == step:
		return 6
	case t.Witness != nil:
		return 5
	case t.Verdict == core.Refused:
		return 4
	case t.Mismatches > 0:
		return 3
	case t.Verdict == core.Abstained:
		return 2
	case t.Probes > 0:
		return 1
	}
	return 0
}

func toolNames(tools []core.ToolCheck) []string {
	return each(tools, func(t core.ToolCheck) string { return t.Tool })
}

// each returns the result of f for each item.
func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// shift returns the item that lies by places from the present one, stopping at the ends.
func shift[T comparable](items []T, present T, by int) T {
	if len(items) == 0 {
		return present
	}
	return items[clamp(max(slices.Index(items, present), 0)+by, len(items))]
}

// cycle is like shift, but goes round.
func cycle[T comparable](items []T, present T, by int) T {
	if len(items) == 0 {
		return present
	}
	return items[(slices.Index(items, present)+by+len(items))%len(items)]
}

// clamp limits i to the indexes of a list of n items, or to 0 if it is empty.
func clamp(i, n int) int { return max(min(i, n-1), 0) }

// move moves the main cursor of the present screen.
func (m *model) move(by int) tea.Cmd {
	switch w := m.active; m.screen() {
	case onEndpoints:
		m.endpoints.Cursor = shift(each(m.endpoints.Rows(), func(e screen.Endpoint) string { return e.ID }),
			m.endpoints.Cursor, by)
	case onSessions:
		m.sessions.Cursor = shift(each(m.sessions.Rows(), func(s core.Session) string { return s.ID }),
			m.sessions.Cursor, by)
	case onActivity:
		m.moveEvent(by)
	case onDemos:
		m.demos.Cursor = clamp(m.demos.Cursor+by, len(m.demos.Demos))
	case onRun:
		if len(w.shown.Verification.Candidates) == 1 {
			w.moveTool(by)
		} else {
			w.pinCandidate(shift(w.run().Candidates(), w.candidate, by))
		}
	case onGates:
		s := w.scoring()
		s.Rule = shift(core.Rules(), s.Rule, by)
		w.rescore(s)
	case onAdmission:
		w.tool = shift(each(w.admission().Tools(), func(t core.AdmittedTool) string { return t.Tool }), w.tool, by)
	case onReview:
		w.item, w.use = shift(w.review().Items(), w.item, by), 0
	case onEnrolment:
		w.candidate = clamp(w.candidate+by, len(w.shown.Enrolment.Models))
	case onAudit:
		w.probe = clamp(w.probe+by, len(w.shown.Audit.Histograms))
	}
	return nil
}

// pinCandidate selects a candidate and stops following the run. Once the run is over it keeps the tool too,
// so that the candidates can be compared on it.
func (w *activeSession) pinCandidate(i int) {
	w.candidate, w.candidatePinned, w.scroll = i, true, 0
	w.toolPinned = w.toolPinned || w.shown.Done
}

func (w *activeSession) moveTool(by int) {
	w.tool, w.toolPinned, w.scroll = shift(toolNames(w.run().Tools()), w.tool, by), true, 0
}

// next selects the next or previous tool, or probe on the LLM screens, wrapping around.
func (m *model) next(by int) tea.Cmd {
	w := m.active
	switch m.screen() {
	case onRun, onGates:
		w.tool, w.toolPinned, w.scroll = cycle(toolNames(w.run().Tools()), w.tool, by), true, 0
	case onReview:
		n := max(w.review().Uses(), 1)
		w.use = (w.use + by + n) % n
	case onEnrolment:
		n := max(len(w.shown.Enrolment.Probes), 1)
		w.probe = (w.probe + by + n) % n
	case onAudit:
		n := max(len(w.shown.Audit.Histograms), 1)
		w.probe = (w.probe + by + n) % n
	}
	return nil
}

func (m *model) scrollProbe(by int) tea.Cmd {
	w := m.active
	w.scroll = max(w.scroll+by, 0)
	w.scroll = w.run().ProbeScroll(m.body())
	return nil
}

// scrub pauses the run and moves the step on screen forward or back.
func (m *model) scrub(by int) tea.Cmd {
	w := m.active
	w.running = false
	w.scrubTo(w.wanted().step + by)
	return nil
}

// scrubFar moves the step on screen by a twentieth of the run, and by at least two.
func (m *model) scrubFar(by int) tea.Cmd { return m.scrub(by * max(m.active.head.Step/20, 2)) }

// toWitness goes to the next or the previous witness, going round.
func (m *model) toWitness(by int) tea.Cmd {
	w := m.active
	steps := slices.Compact(slices.Clone(w.head.Verification.WitnessSteps))
	i, on := slices.BinarySearch(steps, w.wanted().step)
	if by < 0 || on {
		i += by
	}
	w.running, w.selection = false, selection{}
	w.scrubTo(steps[(i+len(steps))%len(steps)])
	return nil
}
