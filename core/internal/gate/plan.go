// Package gate holds the rules that decide, from per-probe distances, whether
// a candidate is the tool that was admitted. They are pure functions of numbers.
//
// A [Plan] fixes a rule's thresholds for one tool. Each candidate's evidence
// is a [Test], and [Plan.Judge] moves the gates after every probe.
package gate

import (
	"math"

	"touchstone/core"
	"touchstone/core/internal/stats"
)

// The thresholds of the fixed rule (ProbeID, Table T.1).
const (
	fixedDistance = 0.5
	fixedGap      = 0.05
)

// firstLook is the number of probes at the doubling rule's first look.
const firstLook = 8

// Design is what a rule is asked to decide about one tool.
type Design struct {
	core.Scoring
	// Tools is the number of tools that share Alpha.
	Tools, Candidates int
	// Draws is the number of probes for a rule with a fixed sample. When it is
	// zero, the resolution sets it.
	Draws int
	// WholeBank keeps the anytime rule from accepting before every probe was sent.
	WholeBank bool
	Baseline
}

// Baseline is how the reference compared with itself at admission.
type Baseline struct {
	Bank int
	// Self is the mean distance over HeldOut calls, of which Mismatches differed.
	Self                float64
	HeldOut, Mismatches int
	// Steady means that no call of the whole admission differed.
	Steady bool
	// Costly means that a small bank should not be sent many times over.
	Costly bool
}

// Plan is a Design with its thresholds worked out.
type Plan struct {
	Design
	// Probes is how many a faithful candidate is sent, and Limit the most
	// that any is.
	Probes, Limit int
	// Repeats is how many times in a row a probe must differ to be a witness.
	// It is zero when the rule takes no witness.
	Repeats int
	// Ceiling is an upper confidence bound on the reference's own mismatch rate.
	Ceiling float64
	// Tolerance is the distance that a verified candidate is shown to be
	// under, at level Delta. It is zero for a rule that shows nothing.
	Tolerance float64

	allowed int       // exact: the most mismatches that pass
	prior   []float64 // anytime: the weights of acceptBets
}

// NewPlan works out the thresholds of a design.
func NewPlan(d Design) *Plan {
	p := &Plan{Design: d, Ceiling: stats.BinomialUpperBound(d.Mismatches, d.HeldOut, d.ceilingLevel())}
	switch d.Rule {
	case core.RuleAnytime:
		p.planAnytime()
		return p
	case core.RuleDoubling:
		p.planDoubling()
		return p
	case core.RuleHoeffding, core.RuleFinite:
		p.planRadius()
	case core.RuleExact:
		p.planExact()
	default:
		p.Probes = min(p.orDraws(stats.DrawsToRuleOut(d.Resolution, d.Delta)), d.Bank)
	}
	p.Limit = p.Probes
	return p
}

// ceilingLevel is the chance that a reference's true mismatch rate lies above
// its Ceiling. It can be ten times a tool's share of Alpha, because a rate just
// over the ceiling is seldom enough to refuse: the simulations hold false
// alarms to Alpha over admission and verification together.
func (d Design) ceilingLevel() float64 {
	return min(0.05, 10*d.Alpha/float64(d.Tools))
}

// WithReplacement reports whether probes are drawn independently. Otherwise
// the bank is shuffled and dealt, and shuffled again when it runs out.
func (p *Plan) WithReplacement() bool {
	return p.Rule == core.RuleHoeffding || p.Rule == core.RuleDoubling
}

// Paired reports whether every candidate must be probed until all are decided,
// because the rule compares them with each other.
func (p *Plan) Paired() bool {
	return p.Candidates > 1 && p.Rule != core.RuleAnytime && p.Rule != core.RuleExact
}

// Distinct reports whether the rule's bound counts each probe only once.
func (p *Plan) Distinct() bool {
	return p.Rule == core.RuleFinite && p.Steady
}

func (p *Plan) orDraws(n int) int {
	if p.Draws > 0 {
		return p.Draws
	}
	return n
}

func (p *Plan) planRadius() {
	// A replacement is refused once its margin exceeds twice the radius.
	n := hoeffdingProbes(p.Resolution/2, p.Delta/float64(p.Candidates))
	if p.Distinct() {
		for n = 1; 2*p.radius(n) > p.Resolution; {
			n++
		}
	}
	p.Probes = p.orDraws(n)
	if p.Distinct() {
		p.Probes = min(p.Probes, p.Bank)
	}
	p.Tolerance = min(1, p.Self+2*p.radius(p.Probes))
}

// radius is ε₁ for a sole candidate and ε₂ among several, after n probes.
// Only a steady tool's bank is a finite population: a noisy one answers the
// same probe in several ways.
func (p *Plan) radius(n int) float64 {
	r := hoeffdingRadius(n, p.Delta/float64(p.Candidates))
	if p.Distinct() {
		r *= math.Sqrt(finiteCorrection(n, p.Bank))
	}
	return r
}

func (p *Plan) planDoubling() {
	p.Tolerance = min(1, p.Self+p.Resolution)
	for p.Probes = firstLook; p.lookRadius(p.Probes) > p.Resolution; {
		p.Probes *= 2
	}
	for p.Limit = p.Probes; 2*p.lookRadius(p.Limit) > p.Resolution; {
		p.Limit *= 2
	}
}

// lookRadius is the radius at the doubling rule's look after n probes. Look j
// spends δ/2ʲ, so that all of them together spend δ.
func (p *Plan) lookRadius(n int) float64 {
	share := float64(firstLook) / float64(2*max(n, firstLook))
	return hoeffdingRadius(n, share*p.Delta/float64(p.Candidates))
}

func (p *Plan) planExact() {
	rate := p.Ceiling
	if p.Steady {
		rate = 0
	}
	level := p.Alpha / float64(p.Tools)
	target := min(1, rate+p.Resolution)
	n := stats.DrawsToRuleOut(target, p.Delta)
	for n < maxExactProbes && stats.BinomialAtMost(stats.BinomialCriticalCount(n, rate, level), n, target) > p.Delta {
		n += 1 + n/32
	}
	p.Probes = p.orDraws(n)
	if p.Steady && p.Costly {
		p.Probes = min(p.Probes, p.Bank)
	}
	p.allowed = stats.BinomialCriticalCount(p.Probes, rate, level)
	p.Tolerance = stats.BinomialUpperBound(p.allowed, p.Probes, p.Delta)
}

// maxExactProbes ends the search for a sample size on a tool that is nearly all noise.
const maxExactProbes = 1 << 14
