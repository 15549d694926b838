package stats

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/mathext"
)

// BinomialAtLeast is the chance of k or more successes in n trials that each succeed with chance p.
func BinomialAtLeast(k, n int, p float64) float64 {
	switch {
	case k <= 0:
		return 1
	case k > n:
		return 0
	}
	return mathext.RegIncBeta(float64(k), float64(n-k+1), min(max(p, 0), 1))
}

// BinomialAtMost is the chance of k or fewer successes in n trials that each succeed with chance p.
func BinomialAtMost(k, n int, p float64) float64 { return BinomialAtLeast(n-k, n, 1-p) }

// BinomialCriticalCount is the most successes in n trials that a one-sided test of the rate p lets
// pass: more than that have a chance of at most level.
func BinomialCriticalCount(n int, p, level float64) int {
	return sort.Search(n, func(k int) bool { return BinomialAtLeast(k+1, n, p) <= level })
}

// BinomialUpperBound bounds a rate from above, given k successes in n trials. The true rate is
// higher with a chance of at most level (Clopper and Pearson, 1934).
func BinomialUpperBound(k, n int, level float64) float64 {
	if k >= n {
		return 1
	}
	return mathext.InvRegIncBeta(float64(k+1), float64(n-k), 1-level)
}

// UnseenShare is BinomialUpperBound for no successes, in closed form: the largest share that n draws
// all miss with a chance of level or more. No n answers can rule out a smaller dilution.
func UnseenShare(n int, level float64) float64 {
	return 1 - math.Pow(level, 1/float64(n))
}

// DrawsToRuleOut inverts UnseenShare: so many draws with no success rule out a rate above share, at
// the given level. No test can do with fewer.
func DrawsToRuleOut(share, level float64) int {
	if share >= 1 {
		return 1
	}
	return max(1, int(math.Ceil(math.Log(level)/math.Log1p(-share))))
}

// WilsonInterval is the approximate confidence interval, z standard errors to each side, around a
// mean of n values in [0, 1].
func WilsonInterval(mean float64, n int, z float64) (low, high float64) {
	k := z * z / float64(n)
	centre := (mean + k/2) / (1 + k)
	half := math.Sqrt(k*mean*(1-mean)+k*k/4) / (1 + k)
	return min(mean, max(0, centre-half)), max(mean, min(1, centre+half))
}
