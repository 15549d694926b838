package paper

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// signatures holds each model's signature: the classifier's mean posterior over its held-out answers.
type signatures struct {
	means [][]float64
	// noise is the typical length of one signature's sampling error.
	noise float64
}

// newSignatures computes each model's mean posterior over its held-out answers, and the typical standard error of those
// means.
func newSignatures(heldOut [][]prediction) signatures {
	var s signatures
	for _, predictions := range heldOut {
		mean := meanPosterior(predictions)
		s.means = append(s.means, mean)
		for _, r := range predictions {
			deviation := floats.Distance(r.posterior, mean, 2) / float64(len(predictions))
			s.noise += deviation * deviation / float64(len(heldOut))
		}
	}
	s.noise = math.Sqrt(s.noise)
	return s
}

func meanPosterior(predictions []prediction) []float64 {
	mean := make([]float64, len(predictions[0].posterior))
	for _, r := range predictions {
		floats.AddScaled(mean, 1/float64(len(predictions)), r.posterior)
	}
	return mean
}

// rank counts the independent directions in which the candidates' signatures differ from the claimed
// model's (S6). Shares of several diluents can be told apart only if there is one for each candidate.
// A direction counts only when it is clearly longer than the sampling error.
func (s signatures) rank() int {
	const clearance = 1.5
	shifts := mat.NewDense(len(s.means)-1, len(s.means), nil)
	for j, mean := range s.means[1:] {
		floats.SubTo(shifts.RawRowView(j), mean, s.means[0])
	}
	var svd mat.SVD
	if !svd.Factorize(shifts, mat.SVDNone) {
		return 0
	}
	return floats.Count(func(v float64) bool { return v > clearance*s.noise+1e-9 }, svd.Values(nil))
}

// unmix returns the shares of the models, claimed one first, whose mixed signatures come nearest to
// the observed mean posterior (Eq. 15). Each step moves weight from the model that adds most to the
// squared error to the one that lowers it most.
func (s signatures) unmix(observed []float64) []float64 {
	const maxSteps, tolerance = 10_000, 1e-10
	shares := make([]float64, len(s.means))
	shares[0] = 1
	residual := floats.SubTo(make([]float64, len(observed)), s.means[0], observed)
	gradient, direction := make([]float64, len(shares)), make([]float64, len(observed))
	for range maxSteps {
		from := -1
		for i, mean := range s.means {
			gradient[i] = floats.Dot(mean, residual)
			if shares[i] > 0 && (from < 0 || gradient[i] > gradient[from]) {
				from = i
			}
		}
		to := floats.MinIdx(gradient)
		gain := gradient[from] - gradient[to]
		if gain < tolerance {
			break
		}
		floats.SubTo(direction, s.means[to], s.means[from])
		moved := min(gain/floats.Dot(direction, direction), shares[from])
		shares[from], shares[to] = shares[from]-moved, shares[to]+moved
		floats.AddScaled(residual, moved, direction)
	}
	return shares
}

// openSetThreshold is the least knownness at which a diluent is named (4.2). Knownness is the largest
// entry of the mean posterior, and is low for answers unlike every enrolled model's. The threshold is
// its fifth percentile over simulated runs of m answers, with that share from the diluent.
func openSetThreshold(honest, diluent []prediction, share float64, m int, random *rand.Rand) float64 {
	const percentile, gateResamples = 0.05, 200
	knownness := make([]float64, gateResamples)
	resample := make([]prediction, m)
	for e := range knownness {
		for i := range resample {
			source := honest
			if random.Float64() < share {
				source = diluent
			}
			resample[i] = source[random.IntN(len(source))]
		}
		knownness[e] = floats.Max(meanPosterior(resample))
	}
	return quantile(knownness, percentile)
}
