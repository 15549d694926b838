package paper

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"touchstone/core"
)

const (
	// The pilot measures how well runs of 1 to pilotQueries answers tell two models apart. Budgets are
	// extrapolated from that.
	pilotQueries = 4
	// pilotSplits is how many different halvings of the answers a substitution budget is fitted on.
	pilotSplits = 5
	// resamples is the number of runs of held-out answers that are drawn for each estimate.
	resamples = 1000
	// calibrationRisk is the chance that a confidence bound of the calibration is wrong (γ in the
	// paper).
	calibrationRisk = 0.1
)

// resampledMeans draws many runs of m scores, with replacement, and returns their means in order (Eq.
// 4).
func resampledMeans(scores []float64, m int, random *rand.Rand) []float64 {
	means := make([]float64, resamples)
	for i := range means {
		var sum float64
		for range m {
			sum += scores[random.IntN(len(scores))]
		}
		means[i] = meanScore(sum, m)
	}
	slices.Sort(means)
	return means
}

// meanScore is sum/m, rounded so that the order of the additions cannot break a tie.
func meanScore(sum float64, m int) float64 { return math.Round(sum/float64(max(m, 1))*1e9) / 1e9 }

// rankErrors returns, by candidate and for runs of 1 to pilotQueries answers, the rank error: the
// chance that a run of the candidate's scores lower than a run of the claimed model's (1 − AUROC).
func (s scorer) rankErrors(random *rand.Rand) [][]float64 {
	errors := make([][]float64, len(s.heldOut)-1)
	for m := 1; m <= pilotQueries; m++ {
		honest := resampledMeans(scoresOf(s.heldOut[0]), m, random)
		for j := range errors {
			errors[j] = append(errors[j], 1-auroc(honest, resampledMeans(scoresOf(s.heldOut[j+1]), m, random)))
		}
	}
	return errors
}

// fitDecay fits how the rank error falls with the number of answers m: log error ≈ intercept −
// exponent·m (Eq. 6). It stops at the first error too small to measure. If that is the very first, the
// error of 0.5 with no answers is the second point.
func fitDecay(errors []float64) (intercept, exponent float64) {
	const smallest = 0.5 / resamples
	var m, logError []float64
	for i, e := range errors {
		m, logError = append(m, float64(i+1)), append(logError, math.Log(max(e, smallest)))
		if e <= smallest {
			break
		}
	}
	if len(m) == 1 {
		m, logError = append(m, 0), append(logError, math.Log(0.5))
	}
	intercept, slope := stat.LinearRegression(m, logError, nil, false)
	return intercept, -slope
}

// pilot holds one candidate's rank errors on each split.
type pilot [][]float64

// fit sets a pair's intercept and exponent to their means over the splits, with a cautious confidence
// bound on each (S17).
func (p pilot) fit(pair *core.PaperPair) {
	var intercepts, exponents []float64
	for _, errors := range p {
		intercept, exponent := fitDecay(errors)
		intercepts, exponents = append(intercepts, intercept), append(exponents, exponent)
	}
	pair.Intercept, pair.Exponent = stat.Mean(intercepts, nil), stat.Mean(exponents, nil)
	pair.InterceptHigh, pair.ExponentLow = pair.Intercept+meanMargin(intercepts), pair.Exponent-meanMargin(exponents)
}

// meanMargin is the one-sided margin of error of the mean of fits, by Student's t.
func meanMargin(fits []float64) float64 {
	n := float64(len(fits))
	if n < 2 {
		return 0
	}
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1-calibrationRisk) * stat.StdDev(fits, nil) / math.Sqrt(n)
}

// curve returns the rank error by the number of answers, averaged over the splits.
func (p pilot) curve() []core.BudgetPoint {
	points := make([]core.BudgetPoint, pilotQueries)
	for i := range points {
		points[i].Queries = i + 1
		for _, errors := range p {
			points[i].Value += errors[i] / float64(len(p))
		}
	}
	return points
}

// substitutionBudget is the number of queries at which a pair's fitted rank error falls to delta (Eq.
// 7), or zero when that is not within limit.
func substitutionBudget(pair core.PaperPair, delta float64, limit int) int {
	queries := math.Ceil((pair.InterceptHigh - math.Log(delta)) / pair.ExponentLow)
	if pair.ExponentLow <= 0 || queries > float64(limit) {
		return 0
	}
	return int(max(queries, 1))
}
