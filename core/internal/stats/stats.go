// Package stats holds the distributions, tests, bounds and fits that verifications and audits are
// built from. Each is a pure function of numbers and of the generator that it is given.
package stats

import "math"

// NormalCDF is the standard normal distribution function.
func NormalCDF(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

// NormalAbove returns the z that a standard normal exceeds with probability p.
func NormalAbove(p float64) float64 { return math.Sqrt2 * math.Erfcinv(2*p) }

// Moments accumulates a weighted mean and variance.
type Moments struct{ N, sum, squares float64 }

// Add counts x as many times as weight says.
func (m *Moments) Add(x, weight float64) {
	m.N += weight
	m.sum += weight * x
	m.squares += weight * x * x
}

// Mean is zero when nothing was added.
func (m Moments) Mean() float64 {
	if m.N == 0 {
		return 0
	}
	return m.sum / m.N
}

// Variance is the unbiased estimate, and zero below two observations.
func (m Moments) Variance() float64 {
	if m.N <= 1 {
		return 0
	}
	return max(m.squares-m.sum*m.sum/m.N, 0) / (m.N - 1)
}

// Quadratic is the polynomial q[0] + q[1]·x + q[2]·x².
type Quadratic [3]float64

// At evaluates the polynomial.
func (q Quadratic) At(x float64) float64 { return q[0] + x*(q[1]+x*q[2]) }

// ShareInterval estimates a share from an observed shift, where gap is the shift that a share of 1
// would cause, and gives its confidence interval. The interval spans the shares in [0, 1] whose
// predicted shift, share·gap, is within z standard deviations of the observed one, and always holds
// the estimate. The variance is a function of the share (Fieller's method).
func ShareInterval(shift, gap float64, variance Quadratic, z float64) (estimate, low, high float64) {
	if gap <= 0 {
		return 0, 0, 1
	}
	estimate = min(max(shift/gap, 0), 1)
	excess := Quadratic{shift*shift - z*z*variance[0], -2*shift*gap - z*z*variance[1], gap*gap - z*z*variance[2]}
	// From an accepted estimate to a rejected end, a quadratic crosses zero once.
	lastAccepted := func(end float64) float64 {
		if excess.At(end) <= 0 {
			return end
		}
		inside := estimate
		for range 20 {
			if mid := (inside + end) / 2; excess.At(mid) <= 0 {
				inside = mid
			} else {
				end = mid
			}
		}
		return inside
	}
	return estimate, lastAccepted(0), lastAccepted(1)
}

// VariationBound bounds from above, except with probability delta, the total variation distance
// between two distributions. observed is that distance between samples of sizes n and m. It
// overestimates on average, and McDiarmid's inequality limits how far it falls below its mean.
func VariationBound(observed, n, m, delta float64) float64 {
	return min(observed+math.Sqrt((1/n+1/m)*math.Log(1/delta)/2), 1)
}

// SimplexLeastSquares finds the mixture that fits best: it minimises x'·gram·x − 2·target'·x over the
// x that are non-negative and sum to one, by moving weight between pairs of entries.
func SimplexLeastSquares(gram [][]float64, target []float64) []float64 {
	const sweeps, tolerance = 200, 1e-7
	x := make([]float64, len(target))
	x[0] = 1
	slope := func(i int) float64 { return dot(gram[i], x) - target[i] }
	for range sweeps {
		moved := 0.0
		for i := range x {
			for j := range i {
				// An unbiased estimate of gram may give a negative curvature. The move then goes as
				// far as it can.
				curvature := max(gram[i][i]+gram[j][j]-2*gram[i][j], tolerance)
				move := min(max((slope(j)-slope(i))/curvature, -x[i]), x[j])
				x[i], x[j], moved = x[i]+move, x[j]-move, moved+math.Abs(move)
			}
		}
		if moved < tolerance {
			break
		}
	}
	return x
}

// dot returns the dot product of two vectors.
func dot(a, b []float64) (sum float64) {
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}
