package exact

import (
	"math"

	"touchstone/core"
)

// Part marks, by probe, one kind of request that a gateway could treat apart, such as long prompts. A candidate that
// gives all of a part's answers can hide in the sum over all probes, if those of the part tell it apart less well than
// the others. So each part is also planned for, tested and bounded on its own.
type Part []bool

// partPenalty is taken off a part's standardised score, so that a dilution of all requests loses little power.
const partPenalty = 0.3

// WithParts returns a copy whose designs and audits also look for a candidate that gives all answers of one part.
func (e *Enrolment) WithParts(parts []Part) *Enrolment {
	with := *e
	with.parts = parts
	return &with
}

// has reports whether a probe is in the part. A nil part has them all.
func (p Part) has(probe int) bool { return p == nil || p[probe] }

// PartPower is the power against a candidate that gives all answers of one part.
type PartPower struct {
	Candidate, Part int
	Power           float64
}

// forecastIn is the forecast against a candidate that gives all answers of a part.
func (d *designer) forecastIn(part Part, candidate int, counts []int, enrolled float64) forecast {
	return d.forecastOf(threat{candidate, part, 1, d.critical + partPenalty}, counts, enrolled)
}

// weakParts returns, for each part that holds the power below the goal, the candidate that it does worst against.
// A candidate that all the probes together hardly tell apart is no fault of a part.
func (d *designer) weakParts(counts []int) (weak []PartPower) {
	for i, part := range d.parts {
		worst := PartPower{Part: i, Power: d.targetPower()}
		for _, c := range d.candidates() {
			whole := d.forecastOf(d.dilutionBy(c), counts, 1).power
			p := d.forecastIn(part, c, counts, 1).power
			if whole >= separablePower/2 && p < min(worst.Power, whole) {
				worst.Candidate, worst.Power = c, p
			}
		}
		if worst.Candidate != reference {
			weak = append(weak, worst)
		}
	}
	return weak
}

// OpenPart returns a part whose answers could all be the candidate's, or else -1. It misses one with probability delta.
func (a *Audit) OpenPart(candidate int, delta float64) int {
	for i, part := range a.enrolment.parts {
		if a.fractionIn(part, candidate, boundDeltaShare*delta).High >= 1 {
			return i
		}
	}
	return -1
}

// partScore returns the largest standardised score of any candidate on any part, less the penalty.
func (p *permutation) partScore() float64 {
	best := math.Inf(-1)
	for _, part := range p.parts {
		for c := range p.candidates {
			sum, variance := 0.0, 1e-12
			for i := range p.strata {
				if s := &p.strata[i]; part[s.probe] {
					sum, variance = sum+s.sums[c], variance+s.variances[c]
				}
			}
			best = max(best, sum/math.Sqrt(variance)-partPenalty)
		}
	}
	return best
}

// Takeover is a candidate that answers in one part, and not outside it.
type Takeover struct {
	Candidate, Part int
	// Fraction is its share of all the answers.
	Fraction core.Interval
}

// Takeover returns the clearest one that the answers show, if any: the candidate's share of the part is surely more
// than its share of the rest, and that is near none.
func (a *Audit) Takeover() (found Takeover, ok bool) {
	const tail = 0.025
	clearest := 0.0
	for i, part := range a.enrolment.parts {
		rest, share := make(Part, len(part)), 0.0
		for probe, t := range a.probes {
			if rest[probe] = !part[probe]; part[probe] {
				share += t.sizes[t.suspect] / float64(a.answers)
			}
		}
		for _, c := range a.enrolment.candidates() {
			in, out := a.fractionIn(part, c, tail), a.fractionIn(rest, c, tail)
			if margin := in.Low - out.High; margin > clearest && out.Estimate <= in.Estimate/4 {
				all := core.Interval{Estimate: share * in.Estimate, Low: share * in.Low,
					High: share*in.High + (1-share)*out.High}
				found, clearest = Takeover{c, i, all}, margin
			}
		}
	}
	return found, clearest > 0
}
