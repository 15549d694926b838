package exact

import (
	"math"

	"touchstone/core"
	"touchstone/core/internal/stats"
)

// UnknownFraction bounds from below the share of answers that did not come
// from the reference, whatever gave them. If a set of answers has probability
// p under the reference and s under the suspect, that share is at least
// (s − p)/(1 − p). The set is those that the suspect gives much more often,
// judged for each answer with itself left out.
func (a *Audit) UnknownFraction() core.Interval {
	const minRatio = 2
	var shift, gap float64
	var variance stats.Quadratic
	for _, t := range a.probes {
		n, m := t.sizes[t.suspect], t.sizes[reference]
		if n == 0 {
			continue
		}
		// share counts a row's answers that are in the set. With no other answer
		// of the suspect to go by, the set is what the reference never gave.
		share := func(row int, fromSuspect float64) (in float64) {
			for _, cell := range t.answers(t.counts[row]) {
				never := t.counts[reference][cell] == 1-fromSuspect
				inReference := t.frequency(reference, cell, 1-fromSuspect)
				if n == 1 && never || n > 1 && t.frequency(t.suspect, cell, fromSuspect) >= minRatio*inReference {
					in += t.counts[row][cell]
				}
			}
			return in
		}
		s, p := share(t.suspect, 1), share(reference, 0)
		shift, gap = shift+s-n*p/m, gap+n*(1-p/m)
		// The set depends on both samples, which up to doubles the variance.
		s, p = (s+0.5)/(n+1), (p+0.5)/(m+1)
		honest := 2 * n * n * p * (1 - p) / m
		variance[0] += 2*n*s*(1-s) + honest
		variance[1] -= 2 * honest
		variance[2] += honest
	}
	estimate, low, _ := stats.ShareInterval(shift, gap, variance, stats.NormalAbove(0.05))
	return core.Interval{Estimate: estimate, Low: low, High: 1}
}

// Variation bounds from above, except with probability delta, the total
// variation between the suspect and the reference, averaged over the probes asked.
func (a *Audit) Variation(delta float64) float64 {
	var probes, observed, suspectNoise, referenceNoise float64
	for _, t := range a.probes {
		n, m := t.sizes[t.suspect], t.sizes[reference]
		if n == 0 {
			continue
		}
		for _, cell := range t.pooled {
			observed += math.Abs(t.counts[t.suspect][cell]/n-t.counts[reference][cell]/m) / 2
		}
		probes, suspectNoise, referenceNoise = probes+1, suspectNoise+1/n, referenceNoise+1/m
	}
	if probes == 0 {
		return 1
	}
	return stats.VariationBound(observed/probes, probes*probes/suspectNoise, probes*probes/referenceNoise, delta)
}

// temperatureFactor returns the factor on the reference's temperature that explains the answers, or
// zero if none does. A change of temperature raises every probability to a power. The best factor must
// fit at least as well as rivalLikelihood, clearly better than no change, and nearly as well as the
// suspect's own other answers predict each answer.
func (a *Audit) temperatureFactor(rivalLikelihood float64) float64 {
	const leastGain, explained, slack = 3, 0.6, 0.2
	best, bestLikelihood := 0.0, math.Inf(-1)
	for _, factor := range []float64{0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1.2, 1.5, 2, 3} {
		likelihood := 0.0
		for _, t := range a.probes {
			likelihood += t.temperedLikelihood(1 / factor)
		}
		if likelihood > bestLikelihood {
			best, bestLikelihood = factor, likelihood
		}
	}
	var honest, ownFit float64
	for _, t := range a.probes {
		honest, ownFit = honest+t.temperedLikelihood(1), ownFit+t.leaveOneOutLikelihood()
	}
	if bestLikelihood < max(rivalLikelihood, honest+leastGain, honest+explained*(ownFit-honest),
		ownFit-slack*float64(a.answers)) {
		return 0
	}
	return best
}

// temperedLikelihood is the log-likelihood of the suspect's answers under the reference's
// probabilities raised to a power.
func (t *auditTable) temperedLikelihood(power float64) (likelihood float64) {
	total := 0.0
	for cell, n := range t.counts[t.suspect] {
		if !t.isGroup[cell] {
			logP := power * math.Log(t.probability(reference, cell))
			total += math.Exp(logP)
			likelihood += n * logP
		}
	}
	return likelihood - t.sizes[t.suspect]*math.Log(total)
}

// leaveOneOutLikelihood is the log-likelihood of each of the suspect's answers given its others, with
// the reference as a prior.
func (t *auditTable) leaveOneOutLikelihood() (likelihood float64) {
	distinct := t.answers(t.counts[t.suspect])
	prior := float64(len(distinct))
	for _, cell := range distinct {
		n := t.counts[t.suspect][cell]
		likelihood += n * math.Log((n-1+prior*t.probability(reference, cell))/(t.sizes[t.suspect]-1+prior))
	}
	return likelihood
}
