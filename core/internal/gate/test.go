package gate

import (
	"touchstone/core"
	"touchstone/core/internal/stats"
)

// Ground says why a test was decided as it was.
type Ground int

// The grounds.
const (
	// Passed: it got through every gate.
	Passed Ground = iota + 1
	// Witnessed: one probe kept differing.
	Witnessed
	// TooFar: it failed the distance gate.
	TooFar
	// Trailing: another candidate is nearer by the gap or more.
	Trailing
	// NoGap: it failed the distance gate, but is too close to one that passed.
	NoGap
	// NoRival: the strict rule has nothing to compare it with.
	NoRival
	// Exhausted: the limit came before a decision.
	Exhausted
	// TooFrequent: a fallback came too often.
	TooFrequent
)

// Test is one candidate's evidence on one tool. A verdict, once given, stands,
// although more probes may refine the distance.
type Test struct {
	plan    *Plan
	sum     float64
	pooled  bool
	betting bettingTests

	Probes, Mismatches int
	Distance           float64
	// Rates holds the evidence on each of the plan's fallbacks.
	Rates []Rate
	// Gap is the lead over the nearest other candidate.
	Gap                   float64
	DistanceGate, GapGate core.Gate
	Verdict               core.Verdict
	Ground                Ground
}

// NewTest returns a test with no evidence.
func (p *Plan) NewTest() *Test {
	t := &Test{plan: p}
	if p.Rule == core.RuleAnytime {
		t.betting = p.newBettingTests()
	}
	for _, rate := range p.Rates {
		t.Rates = append(t.Rates, Rate{betting: rate.newBettingTests()})
	}
	if p.Rule != core.RuleStrict {
		t.DistanceGate = core.Gate{State: core.GateOpen, Threshold: p.distanceThreshold(0)}
	}
	if p.Candidates > 1 {
		t.GapGate = core.Gate{State: core.GateOpen, Threshold: p.gapThreshold(0)}
	}
	return t
}

// Observe adds one probe's distance. Any distance above zero is a mismatch.
func (t *Test) Observe(distance float64) {
	t.Probes++
	t.sum += distance
	t.Distance = t.sum / float64(t.Probes)
	if distance > 0 {
		t.Mismatches++
	}
	if t.plan.Rule == core.RuleAnytime && t.Verdict == core.Undecided {
		t.betting.observe(t.plan, distance > 0)
	}
}

// Pool replaces the mean of the probes' distances by one that was measured between whole sets of
// replies.
func (t *Test) Pool(distance float64) {
	t.Distance, t.pooled = distance, true
}

// Repeated tells the test that its last probe differed n times in a row, of which wrong were no fallback. It
// refuses the candidate if that makes the probe a witness.
func (t *Test) Repeated(n, wrong int) {
	if t.plan.IsWitness(n, wrong) {
		t.decide(core.Refused, Witnessed)
	}
}

// decide records a verdict, unless there is one, and closes the distance gate to match.
func (t *Test) decide(v core.Verdict, why Ground) {
	if t.Verdict != core.Undecided {
		return
	}
	t.Verdict, t.Ground = v, why
	if t.DistanceGate.State != core.GateOpen {
		return
	}
	switch why {
	case Passed:
		t.DistanceGate.State = core.GatePassed
	case Witnessed, TooFar, TooFrequent, NoGap:
		t.DistanceGate.State = core.GateFailed
	}
}

// Needs returns how many more matching probes would decide the test.
func (t *Test) Needs() int {
	p := t.plan
	switch {
	case t.Verdict != core.Undecided:
		return 0
	case p.Rule == core.RuleAnytime:
		n := max(t.betting.cleanProbesToAccept(p, p.Limit-t.Probes), t.ratesNeed())
		if p.WholeBank {
			n = max(n, p.Bank-t.Probes)
		}
		return n
	case p.Rule == core.RuleDoubling:
		checkpoint := p.Probes
		for checkpoint <= t.Probes {
			checkpoint *= 2
		}
		return checkpoint - t.Probes
	}
	return max(0, p.Probes-t.Probes)
}

// Interval bounds the distance at level Delta: by the rule's own radius where it has one, and
// otherwise by Wilson's interval, which is shown but decides nothing.
func (t *Test) Interval() (low, high float64) {
	p := t.plan
	if t.Probes == 0 {
		return 0, 1
	}
	var radius float64
	switch p.Rule {
	case core.RuleHoeffding, core.RuleFinite:
		radius = p.radius(t.Probes)
	case core.RuleDoubling:
		radius = p.doublingRadius(t.Probes)
	default:
		return stats.WilsonInterval(t.Distance, t.Probes, stats.NormalAbove(p.Delta/2))
	}
	return max(0, t.Distance-radius), min(1, t.Distance+radius)
}
