package gate

import (
	"math"
	"math/bits"
	"slices"

	"touchstone/core"
)

// Judge moves the gates and gives the verdicts that are due. Call it after
// each probe, with the tests of all the candidates that are still answering.
//
// Candidates that pass and cannot be told apart are all verified on this tool.
// Whether that leaves one to select is a question about all tools together.
func (p *Plan) Judge(tests []*Test) {
	nearest := setGaps(tests)
	for _, t := range tests {
		if t.Verdict != core.Undecided || t.Probes == 0 {
			continue
		}
		if t.DistanceGate.State != core.GateUnused {
			t.DistanceGate.Threshold = p.distanceThreshold(t.Probes)
		}
		t.GapGate.Threshold = p.gapThreshold(t.Probes)
		switch p.Rule {
		case core.RuleAnytime:
			p.judgeAnytime(t)
		case core.RuleExact:
			p.judgeExact(t)
		case core.RuleDoubling:
			p.judgeDoubling(t)
		default:
			p.judgeFixedSample(t, nearest, len(tests))
		}
	}
	if p.Candidates > 1 {
		updateGapGates(tests)
	}
}

// setGaps sets each test's Gap: how much nearer it is to the reference than the nearest other
// candidate, which is negative for all but the nearest. It returns the least distance.
func setGaps(tests []*Test) float64 {
	first, second := math.Inf(1), math.Inf(1)
	for _, t := range tests {
		if t.Probes > 0 {
			first, second = min(first, t.Distance), min(second, max(first, t.Distance))
		}
	}
	for _, t := range tests {
		switch {
		case t.Probes == 0 || math.IsInf(second, 1):
			t.Gap = 0
		case t.Distance == first:
			t.Gap = second - first
		default:
			t.Gap = first - t.Distance
		}
	}
	return first
}

// updateGapGates passes the one candidate that is left when all others are
// refused, and fails the rest once that is certain.
func updateGapGates(tests []*Test) {
	unrefused, open := 0, 0
	for _, t := range tests {
		if t.Verdict != core.Refused {
			unrefused++
		}
		if t.Verdict == core.Undecided {
			open++
		}
	}
	for _, t := range tests {
		switch {
		case t.Verdict != core.Refused && unrefused == 1 && len(tests) > 1:
			t.GapGate.State = core.GatePassed
		case t.Verdict == core.Refused || open == 0:
			t.GapGate.State = core.GateFailed
		}
	}
}

// distanceThreshold is the largest distance that passes the distance gate after n probes.
func (p *Plan) distanceThreshold(n int) float64 {
	switch p.Rule {
	case core.RuleStrict:
		return 1
	case core.RuleFixed:
		return fixedDistance
	case core.RuleHoeffding, core.RuleFinite:
		return min(1, p.Self+p.radius(max(n, 1)))
	case core.RuleDoubling:
		return min(1, p.Self+p.doublingRadius(max(n, 1)))
	case core.RuleExact:
		return float64(p.allowed) / float64(p.Probes)
	}
	return p.Tolerance
}

// gapThreshold is the least lead that sets a candidate apart after n probes.
func (p *Plan) gapThreshold(n int) float64 {
	if p.Candidates == 1 {
		return 0
	}
	switch p.Rule {
	case core.RuleFixed:
		return fixedGap
	case core.RuleHoeffding, core.RuleFinite:
		return 2 * p.radius(max(n, 1))
	case core.RuleDoubling:
		return 2 * p.doublingRadius(max(n, 1))
	}
	return 0
}

// judgeAnytime gives the verdict of whichever betting test has reached its threshold, and abstains at
// the limit of probes.
func (p *Plan) judgeAnytime(t *Test) {
	switch {
	case t.betting.refused:
		t.decide(core.Refused, TooFar)
	case slices.ContainsFunc(t.Rates, Rate.TooFrequent):
		t.decide(core.Refused, TooFrequent)
	case t.betting.accepted && t.ratesAccepted() && (!p.WholeBank || t.Probes >= p.Bank):
		t.decide(core.Verified, Passed)
	case t.Probes >= p.Limit:
		t.decide(core.Abstained, Exhausted)
	}
}

// judgeExact refuses as soon as there are more mismatches than allowed, and verifies once the planned
// probes are sent.
func (p *Plan) judgeExact(t *Test) {
	switch {
	case t.Mismatches > p.allowed:
		t.decide(core.Refused, TooFar)
	case t.Probes >= p.Probes:
		t.decide(core.Verified, Passed)
	}
}

// judgeDoubling applies the doubling rule, which decides only at checkpoints: after 8, 16, 32… probes.
func (p *Plan) judgeDoubling(t *Test) {
	if t.Probes < firstCheckpoint || bits.OnesCount(uint(t.Probes)) != 1 {
		return
	}
	radius := p.doublingRadius(t.Probes)
	switch {
	case t.Distance-radius > p.Self:
		t.decide(core.Refused, TooFar)
	case trailsByGap(t):
		t.decide(core.Refused, Trailing)
	case t.Distance+radius <= p.Self+p.Resolution:
		t.decide(core.Verified, Passed)
	}
}

// judgeFixedSample applies the distance gate and the gap gate once all planned probes are sent
// (ProbeID, Algorithm 1). nearest is the least distance of any candidate, and answering counts the
// candidates.
func (p *Plan) judgeFixedSample(t *Test, nearest float64, answering int) {
	gate := p.distanceThreshold(p.Probes) + rounding
	if t.Probes < p.Probes {
		// A sole candidate that can no longer pass need not be probed further.
		if p.Candidates == 1 && !t.pooled && t.sum > gate*float64(p.Probes) {
			t.DistanceGate.Threshold = p.distanceThreshold(p.Probes)
			t.decide(core.Refused, TooFar)
		}
		return
	}
	switch {
	case p.Rule == core.RuleStrict && answering == 1:
		t.decide(core.Abstained, NoRival)
	case t.Distance > gate && (nearest > gate || trailsByGap(t)):
		t.decide(core.Refused, TooFar)
	case t.Distance > gate:
		t.decide(core.Abstained, NoGap)
	case trailsByGap(t):
		if t.DistanceGate.State == core.GateOpen {
			t.DistanceGate.State = core.GatePassed
		}
		t.decide(core.Refused, Trailing)
	default:
		t.decide(core.Verified, Passed)
	}
}

// trailsByGap reports whether another candidate is nearer to the reference by the gap threshold or
// more.
func trailsByGap(t *Test) bool {
	return t.Gap < 0 && -t.Gap >= t.GapGate.Threshold-rounding
}
