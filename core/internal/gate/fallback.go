package gate

import (
	"math"

	"touchstone/core"
	"touchstone/core/internal/stats"
)

// A tool with fallbacks is judged in parts under the anytime rule. Its wrong answers, which leave the fallbacks
// out, face the usual tests with half of alpha. Each fallback's rate faces a pair of betting tests of its own.
// The other half of alpha goes to those: a quarter to their refusals, an eighth to their ceilings, and an eighth
// to a probe that never gets its answer. A candidate is verified only when every part accepts, so delta needs no
// splitting.

// Fallback is how often the reference gave one form of reply in place of its answer.
type Fallback struct {
	// Probes counts those of the bank on which it can come.
	Probes int
	// It came in Seen of Calls, and in SeenAgain of the CallsAfter it had come on the same probe.
	Seen, Calls           int
	SeenAgain, CallsAfter int
}

// Form is what a reply was to one fallback.
type Form int

// The forms.
const (
	// Inapplicable: the fallback cannot come on this probe.
	Inapplicable Form = iota
	// Answered: the reply was something else.
	Answered
	// FellBack: the reply was this fallback.
	FellBack
)

const (
	// maxStretch bounds the factor by which the limit grows when a fallback can come on few of the probes.
	maxStretch = 4
	// fallbackLimitFactor times the probes that rule a fallback's tolerance out, at its usual rate, is its limit.
	fallbackLimitFactor = 6
	// playsPerRepeat bounds the plays that confirm a wrong answer, since fallbacks come in between.
	playsPerRepeat = 3
)

// planFallbacks adds a plan for each fallback, and raises the limit to what they need.
func (p *Plan) planFallbacks() {
	share := p.Alpha / float64(len(p.Fallbacks))
	base := p.Limit
	for _, f := range p.Fallbacks {
		rate := &Plan{Design: p.Design}
		rate.Alpha = share / 2
		rate.Baseline = Baseline{Bank: max(f.Probes, 1), Self: float64(f.Seen) / float64(max(f.Calls, 1))}
		rate.Ceiling = stats.BinomialUpperBound(f.Seen, f.Calls, share/float64(8*p.Tools))
		rate.Tolerance = min(rate.Ceiling+p.Resolution, 1)
		rate.acceptStakes = rate.initialAcceptStakes()
		usual := rate.Self / rate.Tolerance
		rate.guesses = []float64{0, 0.7 * usual, usual, usual + (1-usual)/4, usual + (1-usual)/2}
		rate.Probes = rate.usualProbesToAccept()
		p.Rates = append(p.Rates, rate)
		if !p.Costly {
			stretch := min(maxStretch, float64(p.Bank)/float64(rate.Bank))
			p.Limit = max(p.Limit, int(stretch*float64(max(base, fallbackLimitFactor*rate.Probes))))
		}
	}
}

// usualProbesToAccept estimates the probes that accept a candidate with the reference's own rate.
func (p *Plan) usualProbesToAccept() int {
	if p.Tolerance >= 1 {
		return 0
	}
	gain := (1 - p.Self) * math.Log((1-p.Self)/(1-p.Tolerance))
	if p.Self > 0 {
		gain += p.Self * math.Log(p.Self/p.Tolerance)
	}
	return int(min(maxExactProbes, math.Ceil(-math.Log(p.Delta)/gain)))
}

// planFallbackWitnesses sets the repeats of a tool with fallbacks. A probe that gave one may be more prone to it
// than the rest, so the chance of another is measured on such probes.
func (p *Plan) planFallbackWitnesses() {
	const level = 0.05
	again := 0.0
	for i, f := range p.Fallbacks {
		again += max(p.Rates[i].Ceiling, stats.BinomialUpperBound(f.SeenAgain, f.CallsAfter, level))
	}
	p.Repeats = p.repeatsFor(p.Ceiling/max(1-again, p.Ceiling), p.Alpha/4)
	p.FallbackRepeats = p.repeatsFor(p.Ceiling+again, p.Alpha/8)
}

// ObserveForms adds what the last probe's reply was to each fallback. For the wrong answers' tests, a fallback
// is observed as a distance of zero.
func (t *Test) ObserveForms(forms []Form) {
	for i, form := range forms {
		if form == Inapplicable {
			continue
		}
		r := &t.Rates[i]
		r.Probes++
		if form == FellBack {
			r.Seen++
		}
		if t.Verdict == core.Undecided {
			r.betting.observe(t.plan.Rates[i], form == FellBack)
		}
	}
}

// Rate is one candidate's evidence on one fallback: it came on Seen of the Probes where it could.
type Rate struct {
	Probes, Seen int
	betting      bettingTests
}

// TooFrequent reports whether the fallback came more often than the reference's does.
func (r Rate) TooFrequent() bool { return r.betting.refused }

// ratesAccepted reports whether no fallback comes more often than its tolerance. Of a costly tool that is shown
// only for the calls that were made, once they cover the bank.
func (t *Test) ratesAccepted() bool {
	for i, r := range t.Rates {
		p := t.plan.Rates[i]
		counted := t.plan.Costly && r.Probes >= p.Bank && float64(r.Seen) <= p.Ceiling*float64(r.Probes)
		if !r.betting.accepted && !counted && t.plan.Fallbacks[i].Probes > 0 {
			return false
		}
	}
	return true
}

// RuledOut reports whether the fallback was shown to come less often than its plan's tolerance.
func (r Rate) RuledOut() bool { return r.betting.accepted }

// ratesNeed estimates the further probes that the fallbacks' tests need.
func (t *Test) ratesNeed() (n int) {
	for i, r := range t.Rates {
		if p := t.plan.Rates[i]; !r.betting.accepted && !t.plan.Costly {
			n = max(n, 1, (p.Probes-r.Probes)*t.plan.Bank/p.Bank)
		}
	}
	return min(n, t.plan.Limit-t.Probes)
}

// Confirms reports whether a probe is to be played again, after so many replies that all differed, of which wrong
// were no fallback.
func (p *Plan) Confirms(differed, wrong int) bool {
	return !p.IsWitness(differed, wrong) &&
		(differed < p.FallbackRepeats || wrong > 0 && differed < playsPerRepeat*p.Repeats)
}

// IsWitness reports whether such replies refuse the candidate.
func (p *Plan) IsWitness(differed, wrong int) bool {
	return p.Repeats > 0 && wrong >= p.Repeats || p.FallbackRepeats > 0 && differed >= p.FallbackRepeats
}
