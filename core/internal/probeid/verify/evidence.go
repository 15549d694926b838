package verify

import (
	"cmp"

	"touchstone/core"
	"touchstone/core/internal/gate"
)

// answer is what one candidate made of one step's probe.
type answer struct {
	first    *core.Observation
	distance float64
	// repeats counts the replies that differed, until one did not, and wrong those of them that were no fallback.
	repeats, wrong int
	// cleared says that a fresh connection then gave the admitted answer.
	cleared bool
	failure string
}

// applyProbe adds the candidates' answers to one probe to the tool's tests, and updates their verdicts.
func (f *Fold) applyProbe(t *tool, log []core.Observation) {
	var room [4]answer
	answers := append(room[:0], make([]answer, len(t.checks))...)
	probe, controlDiffered := f.sortAnswers(t, log, answers)
	if probe < 0 {
		return
	}
	f.last = t
	t.drawn++
	if t.plan.Distinct() {
		if t.asked[probe] {
			return
		}
		t.asked[probe] = true
	}
	if f.scoring.Compare == core.CompareVote {
		vote(answers, t.self.spread)
	}
	for i, a := range answers {
		f.applyAnswer(t, i, a, controlDiffered)
	}
	f.judge(t, answers)
}

// sortAnswers fills answers, by candidate, from a step's observations. It returns the probe's index or -1, and whether
// the control differed or failed too.
func (f *Fold) sortAnswers(t *tool, log []core.Observation, answers []answer) (probe int, controlDiffered bool) {
	probe = -1
	for i := range log {
		o := &log[i]
		if o.Probe < 0 || o.Probe >= len(t.ref.Probes) || o.Subject != t.ref.Name {
			continue
		}
		if o.Role == roleControl {
			// A control that does not answer cannot confirm the reference either.
			controlDiffered = o.Failure != "" || f.distance(t, o) > 0 && t.fallback(o) < 0
			t.controlFailure = cmp.Or(o.Failure, t.controlFailure)
		}
		if o.Endpoint < 0 || o.Endpoint >= len(answers) || o.Role == roleUnused {
			continue
		}
		probe = o.Probe
		a := &answers[o.Endpoint]
		switch {
		case o.Failure != "":
			t.checks[o.Endpoint].failures++
			if o.Role != roleRetry {
				a.failure = o.Failure
			}
		case o.Role == roleProbe:
			a.first, a.distance, a.repeats = o, f.distance(t, o), 1
			if a.distance > 0 {
				a.wrong = t.wrong(o)
			}
		case o.Role == roleConfirm && f.distance(t, o) > f.allowedDistance(t):
			a.repeats, a.wrong = a.repeats+1, a.wrong+t.wrong(o)
		case o.Role == roleConfirm:
			a.cleared = true
		}
	}
	return probe, controlDiffered
}

// applyAnswer adds a candidate's answer to one probe to the tool's test. A mismatch is not counted if the control
// differed too.
func (f *Fold) applyAnswer(t *tool, candidate int, a answer, controlDiffered bool) {
	suspect, c := f.candidates[candidate], t.checks[candidate]
	c.lastDiffered = false
	if a.failure != "" {
		c.failure = a.failure
		if suspect.unanswered++; suspect.unanswered >= maxUnansweredTools {
			suspect.failure = a.failure
		}
	} else if a.first != nil {
		suspect.unanswered = 0
	}
	if a.first == nil {
		return
	}
	if f.q.ref.Watch != nil {
		suspect.sent = append(suspect.sent, sentProbe{t, a.first.Probe})
	}
	if t.plan.WithReplacement() && t.plan.Steady {
		if c.known == nil {
			c.known = map[int]core.Observation{}
		}
		c.known[a.first.Probe] = *a.first
	}
	fallback := -1
	if a.distance > 0 {
		fallback = t.fallback(a.first)
	}
	if controlDiffered && a.distance > 0 && fallback < 0 {
		c.controlDiffered++
		return
	}
	if fallback < 0 && f.noteStrays(t, candidate, a) {
		a.distance = 0
	}

	c.test.ObserveForms(t.forms(a.first.Probe, fallback))
	if fallback >= 0 {
		c.test.Observe(0)
		c.noteFallback(t, fallback, a)
		return
	}
	c.test.Observe(a.distance)
	if f.scoring.Compare == core.CompareMMD {
		got := t.ref.Foreground(a.first.Probe, a.first.Reply, a.first.At)
		c.test.Pool(c.kernel.add(t.ref.Want(a.first.Probe), got))
	}
	if a.distance > 0 {
		c.lastDiffered = true
		if c.test.Verdict == core.Undecided && (c.differed == nil || a.repeats >= c.differed.repeats) {
			c.differed = &mismatch{Observation: *a.first, repeats: a.repeats, cleared: a.cleared}
		}
	}
}

// judge updates the verdicts of a tool's tests, and adds a point to the distance curve of each candidate that answered.
func (f *Fold) judge(t *tool, answers []answer) {
	var room [4]*gate.Test
	tests := room[:0]
	for i, c := range t.checks {
		if a := answers[i]; c.lastDiffered && t.takesWitness(a.first.Probe) {
			c.test.Repeated(a.repeats, a.wrong)
		}
		if f.canBeAsked(t, i) || c.test.Verdict != core.Undecided {
			tests = append(tests, c.test)
		}
	}
	t.plan.Judge(tests)

	for _, c := range t.checks {
		if c.test.Probes > len(c.curve) {
			low, high := c.test.Interval()
			c.curve = append(c.curve, core.CurvePoint{
				Step: f.step, Distance: c.test.Distance, Low: low, High: high, Threshold: c.test.DistanceGate.Threshold,
			})
		}
	}
}
