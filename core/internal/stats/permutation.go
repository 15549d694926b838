package stats

import "math"

// A Monte Carlo test stops once this many draws have matched the observed
// statistic, and makes at most maxDraws.
const (
	enoughMatches = 30
	maxDraws      = 3_000_000
)

// MonteCarloP returns the p-value of observed: about the share of calls of draw that give a statistic
// at least as large, where draw simulates the null hypothesis. It is valid at every level, and precise
// around alpha. To save draws it stops once the p-value is plainly above alpha (Besag and Clifford,
// 1991), and returns about alpha/10 if no draw in the first third was as large. To stay valid despite
// that second stop, a full run counts one extra match, and at least four.
func MonteCarloP(observed, alpha float64, draw func() float64) float64 {
	// Sums taken in another order must still count as ties.
	const rounding = 1e-9
	drawsPerThird := int(math.Ceil(min(enoughMatches/alpha, maxDraws) / 3))
	matches := 0
	for made := 1; made < 3*drawsPerThird; made++ {
		if draw() >= observed-rounding {
			if matches++; matches == enoughMatches {
				return min((enoughMatches+1)/float64(made), 1)
			}
		}
		if matches == 0 && made == drawsPerThird-1 {
			return 1 / float64(drawsPerThird)
		}
	}
	return float64(max(matches+2, 4)) / float64(3*drawsPerThird)
}
