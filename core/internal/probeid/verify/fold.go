package verify

import (
	"cmp"

	"touchstone/core"
	"touchstone/core/internal/gate"
	"touchstone/core/internal/offers"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
)

// maxUnansweredTools is how many tools in a row may go unanswered before a candidate
// is given up as unreachable.
const maxUnansweredTools = 2

// Fold is the state of a verification after some of its log.
type Fold struct {
	q       *Question
	scoring core.Scoring
	whatIf  bool
	// stored says that the log's scores were derived under this comparison.
	stored bool

	tools      []*tool
	byName     map[string]*tool
	candidates []*candidate

	step, calls int
	// pending holds the observations of the latest step. A step is judged as a
	// whole, once something shows that it is complete.
	pending []core.Observation

	opened, closed bool
	stopped        string // why the run ended early
	cursor         int    // no tool before this one wants a probe
	last           *tool  // the one that the latest step probed
}

type candidate struct {
	name string
	// failure says why nothing more is asked of it.
	failure      string
	unanswered   int
	instructions core.Diff
	offers       offers.Comparison
	// extra holds the tools that the reference does not have.
	extra []string
	// renames pairs missing tools with new ones that take the same input.
	renames []string
	// uncallable holds the reference's tools that it lacks, or that it no
	// longer says are safe to call.
	uncallable         map[string]bool
	cardsChangedMidRun bool // its cards changed while it was probed
	// versions are its own, where they are not the trusted server's.
	versions *target.Versions

	// What follows is kept only where effects are recorded. witnessed holds the
	// outlines of the effects that a tool's witness shows.
	sent      []sentProbe
	strays    strays
	witnessed map[string]bool
	findings  []finding
}

type tool struct {
	ref    *reference.Tool
	skip   string
	plan   *gate.Plan
	self   baseline
	drawn  int
	asked  map[int]bool // the probes drawn, for a rule that counts each once
	checks []*check     // one for each candidate
	// controlFailure says why the control left a probe unanswered, if it did.
	controlFailure string
}

// check is the evidence on one tool of one candidate.
type check struct {
	test     *gate.Test
	card     core.Change
	cardDiff core.Diff
	// failure says why the tool's probing was given up.
	failure  string
	failures int
	// controlDiffered counts the mismatches that the control shared; they are no evidence.
	controlDiffered int
	// differed is the best witness so far, and lastDiffered says whether the
	// latest probe differed.
	differed     *mismatch
	lastDiffered bool
	// fellBack holds the latest reply of each fallback.
	fellBack map[int]*mismatch
	kernel   kernel
	curve    []core.CurvePoint
	// known holds the answers of a steady tool, by probe. They stand for a
	// repeated draw, so that a check costs no more calls than the bank has probes.
	known map[int]core.Observation
}

// mismatch is a reply that differed.
type mismatch struct {
	core.Observation
	repeats int
	// cleared says that a fresh connection then gave the admitted answer.
	cleared bool
	witness *core.Witness // made when first shown
}

// Fold returns an empty fold under the run's own scoring.
func (q *Question) Fold() *Fold {
	scoring, _ := withDefaults(q.set.Scoring) // checked by NewQuestion
	return q.newFold(scoring, (q.set.Confined || q.set.WholeBank) && q.set.Scoring.Resolution == 0)
}

// WhatIf returns an empty fold that judges the run's log in another way. Zero
// fields of s keep the run's own values.
func (q *Question) WhatIf(s core.Scoring) (*Fold, error) {
	own := q.set.Scoring
	s.Rule, s.Compare = cmp.Or(s.Rule, own.Rule), cmp.Or(s.Compare, own.Compare)
	s.Alpha, s.Delta = cmp.Or(s.Alpha, own.Alpha), cmp.Or(s.Delta, own.Delta)
	s.Resolution = cmp.Or(s.Resolution, own.Resolution)
	s, err := withDefaults(s)
	if err != nil {
		return nil, err
	}
	actual, _ := withDefaults(own) // checked by NewQuestion
	f := q.newFold(s, (q.set.Confined || q.set.WholeBank) && own.Resolution == 0 && s.Resolution == actual.Resolution)
	f.whatIf, f.stored = s != actual, s.Compare == actual.Compare
	return f, nil
}

func (q *Question) newFold(s core.Scoring, wholeBank bool) *Fold {
	f := &Fold{q: q, scoring: s, stored: true, byName: map[string]*tool{}}
	for _, name := range q.set.Candidates {
		f.candidates = append(
			f.candidates,
			&candidate{name: name, uncallable: map[string]bool{}, witnessed: map[string]bool{}},
		)
	}
	probed := 0
	for _, ref := range q.tools {
		t := &tool{ref: ref, skip: cmp.Or(ref.Skipped, q.set.Skip[ref.Name]), asked: map[int]bool{}}
		if t.skip == "" && len(ref.Probes) == 0 {
			t.skip = "the reference holds no probes for it"
		}
		if t.skip == "" {
			probed++
		}
		f.tools, f.byName[ref.Name] = append(f.tools, t), t
	}
	for _, t := range f.tools {
		if t.skip == "" {
			t.self = q.baseline(t.ref, s.Compare)
			t.plan = gate.NewPlan(gate.Design{
				Scoring: s, Tools: probed, Candidates: len(f.candidates),
				Draws: q.set.Draws, WholeBank: wholeBank, Baseline: withFallbacks(t.self.Baseline, t.ref, s),
			})
		}
		for range f.candidates {
			c := &check{card: core.Same, fellBack: map[int]*mismatch{}}
			if t.plan != nil {
				c.test = t.plan.NewTest()
			}
			t.checks = append(t.checks, c)
		}
	}
	return f
}

// Apply folds the log's next observation.
func (f *Fold) Apply(o core.Observation) {
	if o.Step != f.step {
		f.judgePendingStep()
		f.step = o.Step
	}
	f.calls += o.Calls
	f.pending = append(f.pending, o)
}

// judgePendingStep applies the observations that were buffered for the current step, and clears the buffer.
func (f *Fold) judgePendingStep() {
	log := f.pending
	f.pending = f.pending[:0]
	var probed *tool
	for _, o := range log {
		switch {
		case o.Role == roleStop:
			f.stopped = o.Failure
		case o.Endpoint < 0 || o.Endpoint >= len(f.candidates):
		case o.Role == roleStray:
			f.applyTrace(o)
		case o.Role == roleCards:
			f.opened = true
			f.applyCards(o)
		case o.Role == roleRecheck:
			f.closed = true
			f.applyCards(o)
		case probed == nil && o.Role != roleUnused:
			probed = f.byName[o.Subject]
		}
	}
	if probed != nil && probed.plan != nil {
		f.applyProbe(probed, log)
	}
}

// canBeAsked reports whether a candidate can still be asked about a tool.
func (f *Fold) canBeAsked(t *tool, candidate int) bool {
	c := f.candidates[candidate]
	return c.failure == "" && !c.uncallable[t.ref.Name] && t.checks[candidate].failure == ""
}

// candidatesToProbe appends the candidates that a tool's next probe goes to.
func (f *Fold) candidatesToProbe(t *tool, to []int) []int {
	// Probes that are omitted, or that the control excuses, bring no evidence.
	// Twice the limit allows for many of them, and still ends.
	if t.plan == nil || t.drawn >= 2*t.plan.Limit {
		return to
	}
	undecided := false
	for i, c := range t.checks {
		undecided = undecided || f.canBeAsked(t, i) && c.test.Verdict == core.Undecided && !f.cannotBeVerified(t, c)
	}
	for i, c := range t.checks {
		if !f.canBeAsked(t, i) {
			continue
		}
		open := c.test.Verdict == core.Undecided && !f.cannotBeVerified(t, c)
		measuring := f.q.set.KeepProbing && (undecided || t.drawn < t.plan.Probes)
		if open || measuring || undecided && t.plan.Paired() {
			to = append(to, i)
		}
	}
	return to
}

// cannotBeVerified reports whether further probes are useless: the control has differed from the reference too, and
// either the planned probes are spent or the control has failed.
func (f *Fold) cannotBeVerified(t *tool, c *check) bool {
	return c.controlDiffered > 0 && (t.drawn >= t.plan.Probes || t.controlFailure != "")
}

// current returns the first tool that still needs probes, or nil.
func (f *Fold) current() *tool {
	var room [8]int
	for ; f.cursor < len(f.tools); f.cursor++ {
		if t := f.tools[f.cursor]; len(f.candidatesToProbe(t, room[:0])) > 0 {
			return t
		}
	}
	return nil
}
