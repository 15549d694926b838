package canon

import "touchstone/core/internal/stats"

const (
	// flakeRate is the share of calls on which a tool may simply be wrong. What
	// departs no more often than that is its self distance, and is not masked.
	flakeRate = 0.03
	// significance is the chance below which flakes do not explain a count.
	significance = 1e-3
)

// persistent reports whether too many of n samples differed from the trusted reply to be rare glitches: half of them,
// three in a row, or more than flakeRate explains. departed holds their indexes.
func persistent(departed []int, n int) bool {
	k := len(departed)
	for i := 2; i < k; i++ {
		if departed[i]-departed[i-2] == 2 {
			return true
		}
	}
	return k > 0 && (2*k >= n || k > 2 && stats.BinomialAtLeast(k, n, flakeRate) < significance)
}
