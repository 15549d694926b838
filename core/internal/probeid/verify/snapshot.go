package verify

import (
	"slices"

	"touchstone/core"
)

// Snapshot returns the state after the observations applied so far, which
// must end with a whole step.
func (f *Fold) Snapshot() core.Snapshot {
	f.judgePendingStep()
	v := &core.Verification{Reference: f.q.set.Reference, Scoring: f.scoring, WhatIf: f.whatIf}
	s := core.Snapshot{Step: f.step, Planned: f.step, Calls: f.calls, Done: f.closed, Verification: v}
	for i := range f.candidates {
		v.Candidates = append(v.Candidates, f.candidate(i))
	}
	if t := f.last; t != nil {
		v.Tool = t.ref.Name
	} else if t := f.current(); t != nil {
		v.Tool = t.ref.Name
	}

	for _, c := range v.Candidates {
		for _, t := range c.Tools {
			if t.Witness != nil {
				v.WitnessSteps = append(v.WitnessSteps, t.Witness.Step)
			}
		}
	}
	slices.Sort(v.WitnessSteps)
	v.WitnessSteps = slices.Compact(v.WitnessSteps)

	if s.Done {
		s.Verdict, v.Selected = selection(v.Candidates)
	} else {
		s.Planned += f.stepsLeft(v.Candidates)
	}
	s.Reason, s.Notes = f.runReason(s), f.notes(v)
	return s
}

// selection returns the overall verdict and the selected endpoint. It is verified if exactly one candidate is and the
// rest are refused, refused if all are, and otherwise abstained.
func selection(candidates []core.Candidate) (core.Verdict, string) {
	verified, refused := withVerdict(candidates, core.Verified), withVerdict(candidates, core.Refused)
	switch {
	case len(refused) == len(candidates):
		return core.Refused, ""
	case len(verified) == 1 && len(refused) == len(candidates)-1:
		return core.Verified, verified[0].Endpoint
	}
	return core.Abstained, ""
}

func withVerdict(candidates []core.Candidate, v core.Verdict) []core.Candidate {
	return slices.DeleteFunc(slices.Clone(candidates), func(c core.Candidate) bool { return c.Verdict != v })
}

// stepsLeft estimates the steps to come, if every probe from now on matches.
func (f *Fold) stepsLeft(candidates []core.Candidate) int {
	left := 1 // the last look at the cards
	if !f.opened {
		left++
	}
	for i, t := range f.tools {
		most := 0
		for _, c := range candidates {
			most = max(most, c.Tools[i].Needs)
		}
		if f.q.set.KeepProbing && t.plan != nil && i >= f.cursor {
			most = max(most, t.plan.Probes-t.drawn)
		}
		left += most
	}
	return left
}

// candidate returns the snapshot of candidate i: the result of each tool, and its verdict.
func (f *Fold) candidate(i int) core.Candidate {
	suspect := f.candidates[i]
	c := core.Candidate{
		Endpoint: suspect.name, Failure: suspect.failure, Instructions: suspect.instructions,
		Listed:  suspect.offers.Changes,
		Omitted: len(f.q.ref.Tools) - len(f.tools),
		Tools:   make([]core.ToolCheck, 0, len(f.tools)+len(suspect.extra)),
	}
	for _, t := range f.tools {
		c.Tools = append(c.Tools, f.toolCheck(t, i))
	}
	for _, name := range suspect.extra {
		check := core.ToolCheck{Tool: name, Verdict: core.Skipped, Card: core.New, Behaviour: core.Unknown}
		c.Tools = append(c.Tools, f.withCard(check))
	}
	c.Tools = suspect.withFindings(c.Tools)
	c.Verdict, c.Reason = suspect.offers.Amend(f.candidateVerdict(suspect, c.Tools))
	return c
}

// toolCheck returns the snapshot of one tool on one candidate: its counts, distances, gates and verdict.
func (f *Fold) toolCheck(t *tool, candidate int) core.ToolCheck {
	c := t.checks[candidate]
	out := core.ToolCheck{
		Tool:      t.ref.Name,
		Card:      c.card,
		CardDiff:  c.cardDiff,
		Behaviour: core.Unknown,
		Bank:      len(t.ref.Probes),
	}
	if t.plan == nil {
		out.Verdict, out.Reason = core.Skipped, t.skip
		return f.withCard(out)
	}

	test, covered := c.test, t.ref.Coverage()
	out.Exercised, out.Hosts = covered.Exercised && test.Probes > 0, covered.Hosts
	out.CommonestError, out.Remedy = covered.CommonestError, covered.Remedy
	out.Probes, out.Planned, out.Mismatches, out.Failures = test.Probes, max(
		t.plan.Probes,
		test.Probes,
	), test.Mismatches, c.failures
	out.Distance, out.Self, out.Gap = test.Distance, t.plan.Self, test.Gap
	out.Low, out.High = test.Interval()
	out.DistanceGate, out.GapGate, out.Curve = test.DistanceGate, test.GapGate, slices.Clip(c.curve)
	if test.Verdict == core.Undecided && f.canBeAsked(t, candidate) {
		out.Needs = t.plan.Probes
		if test.Probes > 0 {
			out.Needs = test.Needs()
		}
	}

	out.Verdict, out.Reason = f.behaviourVerdict(t, candidate, out.Needs)
	switch out.Verdict {
	case core.Verified:
		out.Behaviour = core.Same
	case core.Refused:
		out.Behaviour, out.Witness = core.Changed, f.witness(t, c.shown())
	}
	if f.mayReportLoad(c) {
		out.Witness = f.witness(t, c.differed)
	}
	return f.withCard(out)
}

// withCard refuses a tool whose card is changed, missing or new, unless only behaviour counts.
func (f *Fold) withCard(t core.ToolCheck) core.ToolCheck {
	if t.Card == core.Same {
		return t
	}
	said := map[core.Change]string{
		core.Changed: "its card changed",
		core.Missing: "the server no longer lists it",
		core.New:     "it was not there at admission",
	}[t.Card]
	if t.Card == core.Changed {
		said += "; " + t.Reason
	}
	t.Reason = said
	if !f.q.set.BehaviourOnly {
		t.Verdict = core.Refused
	}
	return t
}

// witness returns the calls, both replies and the diff of a mismatch, building them once. It returns nil for nil.
func (f *Fold) witness(t *tool, e *mismatch) *core.Witness {
	if e == nil {
		return nil
	}
	if e.witness == nil {
		want := t.ref.Want(e.Probe)
		e.witness = &core.Witness{
			Step: e.Step, Calls: f.q.calls(t.ref.Probes[e.Probe].Calls), Repeats: e.repeats,
			Want: want, Got: e.Reply, Diff: diff(t.ref, f.scoring.Compare, e.Probe, e.Reply, e.At),
		}
	}
	return e.witness
}
