package canon

import "touchstone/core/internal/stats"

const (
	// flakeRate is the share of calls on which a tool may simply be wrong. What
	// departs no more often than that is its self distance, and is not masked.
	flakeRate = 0.03
	// significance is the chance below which flakes do not explain a count.
	significance = 1e-3
)

// persistent reports whether flakes cannot explain that the listed samples, of
// n in all, departed from the trusted reply: half of them did, or three in a
// row, or too many.
func persistent(departed []int, n int) bool {
	k := len(departed)
	for i := 2; i < k; i++ {
		if departed[i]-departed[i-2] == 2 {
			return true
		}
	}
	return k > 0 && (2*k >= n || k > 2 && stats.BinomialAtLeast(k, n, flakeRate) < significance)
}
