package paper

import (
	"math"
	"math/rand/v2"

	"touchstone/core"
)

// z95 is the normal quantile of a two-sided 95% interval.
const z95 = 1.959964

// tellRates holds the tell rates of the suspect, the claimed model and one candidate, at one
// threshold.
type tellRates struct{ suspect, honest, candidate rate }

// fraction estimates the candidate's share of the suspect's answers, as how far the suspect's tell
// rate lies from the honest one toward the candidate's (Eq. 14), with a 95% interval by the delta
// method. The caller gives the variance of the suspect's rate, which is larger if the gateway routes
// answers in blocks. It returns nil when the candidate gives no more tells than the claimed model.
func (t tellRates) fraction(suspectVariance float64) *core.Interval {
	margin := t.candidate.value() - t.honest.value()
	if margin <= 0 {
		return nil
	}
	raw := (t.suspect.value() - t.honest.value()) / margin
	share := clampToUnit(raw)
	variance := suspectVariance + (1-share)*(1-share)*t.honest.variance() + share*share*t.candidate.variance()
	halfWidth := z95 * math.Sqrt(variance) / margin
	return &core.Interval{
		Estimate: share, Low: clampToUnit(min(raw, 1) - halfWidth), High: clampToUnit(max(raw, 0) + halfWidth),
	}
}

// unknownFraction bounds from below the share of a diluent that was never enrolled, by supposing that
// its every answer is a tell.
func (t tellRates) unknownFraction(suspectVariance float64) *core.Interval {
	const certain = math.MaxInt32
	t.candidate = rate{certain, certain}
	bound := t.fraction(suspectVariance)
	if bound != nil {
		bound.High = 1
	}
	return bound
}

// ruledOut returns the smallest dilution by the candidate that would have given more tells than were
// seen, except with chance delta. excluded is false when even a substitution might not have. The
// errors of the three rates, each from an exact bound, are added in squares.
func (t tellRates) ruledOut(delta, suspectVariance float64) (share float64, excluded bool) {
	const steps = 1000
	seen, honest, candidate := t.suspect.value(), t.honest.value(), t.candidate.value()
	seenError := (t.suspect.upperBound(delta) - seen) * math.Sqrt(suspectVariance/t.suspect.variance())
	risk := delta / float64(len(honestTellRates)) // the threshold is the best of the grid
	honestError, candidateError := honest-t.honest.lowerBound(risk), candidate-t.candidate.lowerBound(risk)
	share = 1
	for step := steps; step > 0; step-- {
		e := float64(step) / steps
		if (1-e)*honest+e*candidate-seen <= math.Hypot(seenError, math.Hypot((1-e)*honestError, e*candidateError)) {
			break
		}
		share, excluded = e, true
	}
	return share, excluded
}

// blockVariance is the variance of the tell rate when a gateway may send block answers in a row to one
// model. It resamples whole blocks (a circular block bootstrap, S13), and never returns less than the
// variance under independent routing.
func blockVariance(scores []float64, threshold float64, block int, random *rand.Rand) float64 {
	seen := tellRate(scores, threshold)
	if block <= 1 {
		return seen.variance()
	}
	n := len(scores)
	if n < 2*block {
		return 0.25 // one block: all or none of its answers may be the diluent's
	}
	var squares float64
	resample := make([]float64, n)
	for range resamples {
		at := 0
		for i := range resample {
			if at++; i%block == 0 {
				at = random.IntN(n)
			}
			resample[i] = scores[at%n]
		}
		squares += math.Pow(tellRate(resample, threshold).value()-seen.value(), 2)
	}
	// Resamples vary less about the sample's mean than about the true one, which the factor corrects.
	return max(squares/resamples*float64(n)/float64(n-block), seen.variance())
}
