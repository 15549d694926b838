package paper

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"touchstone/core"
	"touchstone/core/internal/stats"
)

// honestTellRates are the shares of the claimed model's own answers that a threshold may count as
// tells. A plan tries a threshold at each (Eq. 9, S5).
var honestTellRates = [...]float64{0.02, 0.05, 0.1, 0.15}

// boundRisk divides calibrationRisk among the thresholds that are tried, since the best of them is
// kept (S5).
const boundRisk = calibrationRisk / float64(len(honestTellRates))

// oneClassTellRate is the honest tell rate when there is no candidate to choose one by (S16).
const oneClassTellRate = 0.05

// tellTest is the binomial test of the tell count at one threshold.
type tellTest struct {
	threshold float64
	honest    rate
	// nullRate is the honest tell rate that the test assumes, and alpha its level.
	nullRate, alpha float64
	cutoffs         map[int]int
}

// newTellTest sets the threshold that the share level of the honest scores exceed.
func newTellTest(honest []float64, level float64, o Options) *tellTest {
	t := &tellTest{threshold: quantile(honest, 1-level), alpha: o.Alpha, cutoffs: map[int]int{}}
	t.honest = tellRate(honest, t.threshold)
	t.nullRate = t.honest.upperBound(boundRisk)
	if o.PointRates {
		t.nullRate = t.honest.value()
	}
	return t
}

// cutoff is the fewest tells in m answers that refuse at level alpha.
func (t *tellTest) cutoff(m int) int {
	if _, known := t.cutoffs[m]; !known {
		t.cutoffs[m] = stats.BinomialCriticalCount(m, t.nullRate, t.alpha) + 1
	}
	return t.cutoffs[m]
}

// tellDesign is a tell test against one candidate.
type tellDesign struct {
	*tellTest
	tells rate
	// candidateRate is the candidate's tell rate that the budget assumes, and dilutedRate that of a
	// suspect which it dilutes by Epsilon.
	candidateRate, dilutedRate float64
}

// designFor measures a candidate's tell rate at the test's threshold.
func (t *tellTest) designFor(candidate []float64, o Options) tellDesign {
	d := tellDesign{tellTest: t, tells: tellRate(candidate, t.threshold)}
	d.candidateRate = d.tells.lowerBound(boundRisk)
	if o.PointRates {
		d.candidateRate = d.tells.value()
	}
	d.dilutedRate = (1-o.Epsilon)*t.nullRate + o.Epsilon*d.candidateRate
	return d
}

// power is the chance that m answers of a diluted suspect are refused.
func (d tellDesign) power(m int) float64 { return stats.BinomialAtLeast(d.cutoff(m), m, d.dilutedRate) }

// budget is the fewest queries from which power stays at 1 − delta or more (Eq. 12), or zero when that
// is not within limit. Power dips each time that the cutoff rises by one, so the search goes on until
// the miss rate is a hundredth of delta, which no dip can undo.
func (d tellDesign) budget(delta float64, limit int) int {
	if d.candidateRate <= d.nullRate || d.power(limit) < 1-delta {
		return 0
	}
	stable := 1
	for m := 1; m < limit; m++ {
		miss := 1 - d.power(m)
		if miss > delta {
			stable = m + 1
		} else if miss < delta/100 {
			break
		}
	}
	return stable
}

// cheapestThreshold picks the test that needs the fewest queries against a candidate (S21). If none is
// within the limit, it returns zero queries and the test at which the two tell rates differ most.
func cheapestThreshold(tests []*tellTest, candidate []float64, o Options) (best tellDesign, queries int) {
	for i, t := range tests {
		d := t.designFor(candidate, o)
		m := d.budget(o.Delta, o.limit())
		cheaper := m > 0 && (queries == 0 || m < queries)
		if i == 0 || cheaper || queries == 0 && d.candidateRate-d.nullRate > best.candidateRate-best.nullRate {
			best, queries = d, m
		}
	}
	return best, queries
}

// storeIn copies the threshold and the tell rates into the plan's pair.
func (d tellDesign) storeIn(pair *core.PaperPair) {
	pair.Threshold, pair.HonestRate, pair.HonestRateHigh = d.threshold, d.honest.value(), d.nullRate
	pair.TellRate, pair.TellRateLow = d.tells.value(), d.candidateRate
}

// measureTail sets a pair's Tail, the candidate's tell rate at ever stricter thresholds, and its
// Kappa, the slope of that against the honest tell rate on log scales (S26).
func measureTail(honest, candidate []float64, pair *core.PaperPair) {
	var logLevel, logRate []float64
	for _, level := range []float64{0.01, 0.02, 0.05, 0.1, 0.2} {
		q := tellRate(candidate, quantile(honest, 1-level)).value()
		pair.Tail = append(pair.Tail, core.TailPoint{Level: level, TellRate: q})
		if q > 0 {
			logLevel, logRate = append(logLevel, math.Log(level)), append(logRate, math.Log(q))
		}
	}
	if len(logLevel) >= 2 {
		_, slope := stat.LinearRegression(logLevel, logRate, nil, false)
		pair.Kappa = new(max(slope, 0))
	}
}
