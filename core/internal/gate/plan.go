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

// firstCheckpoint is the number of probes after which the doubling rule may first decide.
const firstCheckpoint = 8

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
	// Fallbacks are judged by their rates, and are left out of the fields above. Only the anytime rule takes them.
	Fallbacks []Fallback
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
	// FallbackRepeats is the same for a probe whose replies may be fallbacks.
	FallbackRepeats int
	// Rates holds a plan for each fallback, in which a mismatch is that fallback.
	Rates []*Plan
	// Ceiling is an upper confidence bound on the reference's own mismatch rate.
	Ceiling float64
	// Tolerance is the distance that a verified candidate is shown to be
	// under, at level Delta. It is zero for a rule that shows nothing.
	Tolerance float64

	allowed      int       // exact: the most mismatches that pass
	acceptStakes []float64 // anytime: the weights of acceptBets
	guesses      []float64 // a fallback: what takes the place of acceptBets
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
		p.Probes = min(p.drawsOr(stats.DrawsToRuleOut(d.Resolution, d.Delta)), d.Bank)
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

// WithReplacement reports whether probes are drawn independently. Otherwise the bank is played in a
// shuffled order, and shuffled again when it runs out.
func (p *Plan) WithReplacement() bool {
	return p.Rule == core.RuleHoeffding || p.Rule == core.RuleDoubling
}

// Paired reports whether every candidate must be probed until all are decided,
// because the rule compares them with each other.
func (p *Plan) Paired() bool {
	return p.Candidates > 1 && p.Rule != core.RuleAnytime && p.Rule != core.RuleExact
}

// Distinct reports whether repeating a probe adds no evidence under the rule, which is so for the finite rule on a
// steady tool.
func (p *Plan) Distinct() bool {
	return p.Rule == core.RuleFinite && p.Steady
}

// drawsOr returns the number of probes that the design fixes, or n if it fixes none.
func (p *Plan) drawsOr(n int) int {
	if p.Draws > 0 {
		return p.Draws
	}
	return n
}

// planRadius sets the number of probes and the tolerance for the rules that use a Hoeffding radius.
func (p *Plan) planRadius() {
	// A replacement is refused once its margin exceeds twice the radius.
	n := hoeffdingProbes(p.Resolution/2, p.Delta/float64(p.Candidates))
	if p.Distinct() {
		for n = 1; 2*p.radius(n) > p.Resolution; {
			n++
		}
	}
	p.Probes = p.drawsOr(n)
	if p.Distinct() {
		p.Probes = min(p.Probes, p.Bank)
	}
	p.Tolerance = min(1, p.Self+2*p.radius(p.Probes))
}

// radius is the half-width of the distance's confidence interval after n probes (in ProbeID, ε₁ for a
// sole candidate and ε₂ among several). Only a steady tool's bank is a finite population: a noisy one
// answers the same probe in several ways.
func (p *Plan) radius(n int) float64 {
	r := hoeffdingRadius(n, p.Delta/float64(p.Candidates))
	if p.Distinct() {
		r *= math.Sqrt(finiteCorrection(n, p.Bank))
	}
	return r
}

// planDoubling finds the first checkpoint at which a faithful candidate passes, and the one by which
// every candidate is decided.
func (p *Plan) planDoubling() {
	p.Tolerance = min(1, p.Self+p.Resolution)
	for p.Probes = firstCheckpoint; p.doublingRadius(p.Probes) > p.Resolution; {
		p.Probes *= 2
	}
	for p.Limit = p.Probes; 2*p.doublingRadius(p.Limit) > p.Resolution; {
		p.Limit *= 2
	}
}

// doublingRadius is the half-width of the distance's confidence interval at the checkpoint after n
// probes. Checkpoint j may err with chance δ/2ʲ, so that all together err with chance δ at most.
func (p *Plan) doublingRadius(n int) float64 {
	share := float64(firstCheckpoint) / float64(2*max(n, firstCheckpoint))
	return hoeffdingRadius(n, share*p.Delta/float64(p.Candidates))
}

// planExact sizes a binomial test: enough probes that a mismatch rate one Resolution above the
// reference's passes with chance Delta at most, and the mismatches that may pass.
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
	p.Probes = p.drawsOr(n)
	if p.Steady && p.Costly {
		p.Probes = min(p.Probes, p.Bank)
	}
	p.allowed = stats.BinomialCriticalCount(p.Probes, rate, level)
	p.Tolerance = stats.BinomialUpperBound(p.allowed, p.Probes, p.Delta)
}

// maxExactProbes ends the search for a sample size on a tool that is nearly all noise.
const maxExactProbes = 1 << 14
