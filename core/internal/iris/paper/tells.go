package paper

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"touchstone/core"
	"touchstone/core/internal/stats"
)

// tailLevels is the grid of honest tell rates that thresholds are set at (Eq. 9, S5).
var tailLevels = [...]float64{0.02, 0.05, 0.1, 0.15}

// boundRisk splits gamma over the grid, since its best point is kept (S5).
const boundRisk = gamma / float64(len(tailLevels))

// oneClassLevel is the honest tell rate when there is no candidate to choose one by (S16).
const oneClassLevel = 0.05

// tellTest is the binomial test of the tell count at one threshold.
type tellTest struct {
	threshold float64
	honest    rate
	// null is the honest rate that the test assumes.
	null, alpha float64
	cutoffs     map[int]int
}

func newTellTest(honest []float64, level float64, o Options) *tellTest {
	t := &tellTest{threshold: quantile(honest, 1-level), alpha: o.Alpha, cutoffs: map[int]int{}}
	t.honest = tellRate(honest, t.threshold)
	t.null = t.honest.high(boundRisk)
	if o.PointRates {
		t.null = t.honest.value()
	}
	return t
}

// cutoff is the fewest tells in m answers that refuse at level alpha.
func (t *tellTest) cutoff(m int) int {
	if _, known := t.cutoffs[m]; !known {
		t.cutoffs[m] = stats.BinomialCriticalCount(m, t.null, t.alpha) + 1
	}
	return t.cutoffs[m]
}

// tellDesign is a tell test against one candidate.
type tellDesign struct {
	*tellTest
	tells rate
	// assumed is the candidate's tell rate that the budget assumes, and diluted
	// the suspect's that follows.
	assumed, diluted float64
}

func (t *tellTest) against(candidate []float64, o Options) tellDesign {
	d := tellDesign{tellTest: t, tells: tellRate(candidate, t.threshold)}
	d.assumed = d.tells.low(boundRisk)
	if o.PointRates {
		d.assumed = d.tells.value()
	}
	d.diluted = (1-o.Epsilon)*t.null + o.Epsilon*d.assumed
	return d
}

func (d tellDesign) power(m int) float64 { return stats.BinomialAtLeast(d.cutoff(m), m, d.diluted) }

// budget is the least m from which power stays at 1 − delta or more (Eq. 12),
// or zero when that is not within limit. Power rises in a sawtooth, whose teeth
// are far too small to undo a miss rate of a hundredth of delta.
func (d tellDesign) budget(delta float64, limit int) int {
	if d.assumed <= d.null || d.power(limit) < 1-delta {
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

// cheapest picks a candidate's threshold (S21). With no budget it returns the
// one of the widest margin.
func cheapest(tests []*tellTest, candidate []float64, o Options) (best tellDesign, queries int) {
	for i, t := range tests {
		d := t.against(candidate, o)
		m := d.budget(o.Delta, o.limit())
		cheaper := m > 0 && (queries == 0 || m < queries)
		if i == 0 || cheaper || queries == 0 && d.assumed-d.null > best.assumed-best.null {
			best, queries = d, m
		}
	}
	return best, queries
}

func (d tellDesign) freeze(pair *core.PaperPair) {
	pair.Threshold, pair.HonestRate, pair.HonestRateHigh = d.threshold, d.honest.value(), d.null
	pair.TellRate, pair.TellRateLow = d.tells.value(), d.assumed
}

// measureTail sets a pair's tail exponent: how fast the candidate's tells thin
// out as the threshold climbs the claimed model's tail (S26).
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
