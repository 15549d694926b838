package gate

import (
	"math"
)

// hoeffdingRadius is how far a mean of n values in [0, 1] can lie from its expectation, except with
// chance delta (Hoeffding's inequality; ε₁ in ProbeID).
func hoeffdingRadius(n int, delta float64) float64 {
	return math.Sqrt(math.Log(2/delta) / (2 * float64(n)))
}

// hoeffdingProbes is the fewest probes for which hoeffdingRadius is at most radius.
func hoeffdingProbes(radius, delta float64) int {
	return int(math.Ceil(math.Log(2/delta) / (2 * radius * radius)))
}

// finiteCorrection is the factor by which a squared Hoeffding radius shrinks when the n draws are made
// without replacement from a population (Serfling's bound, as sharpened by Bardenet and Maillard). It
// is zero once all were drawn.
func finiteCorrection(n, population int) float64 {
	m, size := float64(n), float64(population)
	if 2*n <= population {
		return 1 - (m-1)/size
	}
	return max(0, (1-m/size)*(1+1/m))
}
