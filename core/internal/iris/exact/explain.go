package exact

import (
	"math"
	"slices"

	"touchstone/core/internal/stats"
)

const (
	// maxDiluents bounds the candidates in one explanation. Each after the first must add
	// minLikelihoodGain to the log-likelihood, and have minDiluentShare of the answers.
	maxDiluents       = 4
	minLikelihoodGain = 4.0
	minDiluentShare   = 0.07
	// A mixture does not fit when its distance from the suspect's answers is both misfitDeviations
	// standard deviations of sampling error, and misfitShare of the reference's distance from them.
	misfitDeviations = 2.5
	misfitShare      = 0.25
	fitRounds        = 40
)

// Explanation accounts for a refused suspect's answers.
type Explanation struct {
	// Diluents lists the candidates that fit, the one that explains most first.
	// It is empty when no mixture of enrolled models fits.
	Diluents []int
	// Shares gives each diluent's share.
	Shares []float64
	// TemperatureFactor is the factor on the reference's temperature that explains the answers at
	// least as well as any candidate does, or zero.
	TemperatureFactor float64
}

// Explain looks for the enrolled models that the answers came from. Beside one of the separable candidates it
// names no other, since a twin of the reference would take the honest answers' share by chance.
func (a *Audit) Explain(separable []int) Explanation {
	models, likelihood := a.likeliestMixture()
	var x Explanation
	shares, fits := a.unmix(models)
	distinct := slices.DeleteFunc(slices.Clone(models), func(m int) bool {
		return m != reference && !slices.Contains(separable, m)
	})
	if len(distinct) > 1 && len(distinct) < len(models) {
		models = distinct
		shares, _ = a.unmix(models) // the twin stays part of what fits
	}
	// Drop models with tiny shares: they raise the likelihood only by evening out sampling error.
	for len(models) > 2 {
		least := 1 + slices.Index(shares[1:], slices.Min(shares[1:]))
		if shares[least] >= minDiluentShare {
			break
		}
		models = slices.Delete(models, least, least+1)
		shares, fits = a.unmix(models)
	}
	if fits && shares[0] < 1 {
		x.Diluents, x.Shares = models[1:], shares[1:]
	}
	x.TemperatureFactor = a.temperatureFactor(likelihood)
	return x
}

// likeliestMixture adds candidates to the reference, one by one, while they raise the log-likelihood enough.
func (a *Audit) likeliestMixture() (models []int, likelihood float64) {
	seen := a.suspectAnswers()
	models, likelihood = []int{reference}, seen.mixtureLikelihood([]int{reference})
	for len(models) <= maxDiluents && len(models) < a.enrolment.models {
		best, bestLikelihood := 0, math.Inf(-1)
		for _, candidate := range a.enrolment.candidates() {
			if slices.Contains(models, candidate) {
				continue
			}
			if l := seen.mixtureLikelihood(append(slices.Clone(models), candidate)); l > bestLikelihood {
				best, bestLikelihood = candidate, l
			}
		}
		if len(models) > 1 && bestLikelihood < likelihood+minLikelihoodGain {
			break
		}
		models, likelihood = append(models, best), bestLikelihood
	}
	return models, likelihood
}

// answerCounts holds each distinct answer of the suspect.
type answerCounts []answerCount

// answerCount is how often the suspect gave an answer, and each model's chance of giving it.
type answerCount struct {
	count float64
	// probability is by model.
	probability []float64
}

// suspectAnswers lists each distinct answer of the suspect, with its count and its probability under each enrolled
// model.
func (a *Audit) suspectAnswers() answerCounts {
	var seen answerCounts
	for _, t := range a.probes {
		for _, cell := range t.answers(t.counts[t.suspect]) {
			o := answerCount{t.counts[t.suspect][cell], make([]float64, a.enrolment.models)}
			for model := range o.probability {
				o.probability[model] = t.probability(model, cell)
			}
			seen = append(seen, o)
		}
	}
	return seen
}

// mixtureLikelihood returns the log-likelihood of the best mixture of models, found by the EM
// algorithm.
func (seen answerCounts) mixtureLikelihood(models []int) (likelihood float64) {
	shares, next := slices.Repeat([]float64{1 / float64(len(models))}, len(models)), make([]float64, len(models))
	mixedProbability := func(o answerCount) (p float64) {
		for i, model := range models {
			p += shares[i] * o.probability[model]
		}
		return p
	}
	for range fitRounds {
		clear(next)
		total := 0.0
		for _, o := range seen {
			weight := o.count / mixedProbability(o)
			for i, model := range models {
				next[i] += weight * shares[i] * o.probability[model]
			}
			total += o.count
		}
		for i := range shares {
			shares[i] = next[i] / total
		}
	}
	for _, o := range seen {
		likelihood += o.count * math.Log(mixedProbability(o))
	}
	return likelihood
}

// innerProduct estimates without bias the weighted inner product of two rows' distributions. For a row
// with itself, it leaves out each answer's pairing with itself.
func (t *auditTable) innerProduct(weights []float64, a, b int) (sum float64) {
	self := 0.0
	if a == b {
		self = 1
	}
	for cell, weight := range weights {
		sum += weight * t.counts[a][cell] * (t.counts[b][cell] - self)
	}
	return sum / (t.sizes[a] * (t.sizes[b] - self))
}

// cellWeights returns each cell's weight in the squared distance. It is lower for cells that the
// models use often, and higher on a probe that the suspect was asked often.
func (t *auditTable) cellWeights(models []int) []float64 {
	// The floor keeps one answer from changing its own cell's weight much.
	const floor = 0.05
	weights := make([]float64, len(t.groups))
	for cell := range weights {
		frequency := 0.0
		for _, model := range models {
			frequency += t.counts[model][cell] / t.sizes[model] / float64(len(models))
		}
		weights[cell] = t.sizes[t.suspect] / (frequency + floor + 2/t.sizes[reference])
	}
	return weights
}

// unmix finds the shares of the models whose mixture is nearest to the suspect's frequencies, and
// reports whether sampling error explains what is left. It uses least squares, since on small
// enrolments the likelihood favours models whose answers are evenly spread.
func (a *Audit) unmix(models []int) (shares []float64, fits bool) {
	all, repeated := newDistanceTerms(len(models)), newDistanceTerms(len(models))
	weights := make([][]float64, len(a.probes))
	for probe, t := range a.probes {
		if t.sizes[t.suspect] == 0 {
			continue
		}
		weights[probe] = t.cellWeights(models)
		all.add(t, weights[probe], models)
		// The suspect's inner product with itself needs two answers.
		if t.sizes[t.suspect] > 1 {
			repeated.add(t, weights[probe], models)
			repeated.own += t.innerProduct(weights[probe], t.suspect, t.suspect)
		}
	}
	shares = stats.SimplexLeastSquares(all.gram, all.target)
	noise := 0.0
	for probe, t := range a.probes {
		if t.sizes[t.suspect] > 1 {
			noise += t.misfitVariance(weights[probe], models, shares)
		}
	}
	honest := make([]float64, len(models))
	honest[0] = 1
	left := repeated.distance(shares)
	fits = left <= misfitDeviations*math.Sqrt(noise) || left <= misfitShare*repeated.distance(honest)
	return shares, fits && !a.tooManyNewAnswers(models, shares)
}

// distanceTerms holds the inner products that make up the squared distance between the suspect and a
// mixture: of the models with each other (gram), of each with the suspect (target), and of the suspect
// with itself (own).
type distanceTerms struct {
	gram   [][]float64
	target []float64
	own    float64
}

func newDistanceTerms(models int) *distanceTerms {
	s := &distanceTerms{target: make([]float64, models)}
	for range models {
		s.gram = append(s.gram, make([]float64, models))
	}
	return s
}

// add adds one probe's inner products to gram and target.
func (s *distanceTerms) add(t *auditTable, weights []float64, models []int) {
	for i, model := range models {
		s.target[i] += t.innerProduct(weights, model, t.suspect)
		for j, other := range models {
			s.gram[i][j] += t.innerProduct(weights, model, other)
		}
	}
}

// distance is the squared distance between the suspect and the mixture with these shares.
func (s *distanceTerms) distance(shares []float64) float64 {
	distance := s.own
	for i, share := range shares {
		distance -= 2 * share * s.target[i]
		for j, other := range shares {
			distance += share * other * s.gram[i][j]
		}
	}
	return distance
}

// misfitVariance is the variance of one probe's squared distance, if the suspect really is this
// mixture.
func (t *auditTable) misfitVariance(weights []float64, models []int, shares []float64) (variance float64) {
	noise := 1 / (t.sizes[t.suspect] - 1)
	for i, model := range models {
		noise += shares[i] * shares[i] / t.sizes[model]
	}
	for cell, weight := range weights {
		frequency := 0.0
		for i, model := range models {
			frequency += shares[i] * t.counts[model][cell] / t.sizes[model]
		}
		term := weight * frequency * (1 - frequency) * noise
		variance += 2 * term * term
	}
	return variance
}

// tooManyNewAnswers reports whether the suspect gave more answers that none of the models gave than
// their mixture would. A model's chance of a new answer is its share of answers given once (Good,
// 1953). This detects a model that was never enrolled even when no probe was asked twice.
func (a *Audit) tooManyNewAnswers(models []int, shares []float64) bool {
	var excess, variance float64
	for _, t := range a.probes {
		givenBy := func(cell int) (n float64) {
			for _, model := range models {
				n += t.counts[model][cell]
			}
			return n
		}
		n, chance, noise := t.sizes[t.suspect], 0.0, 1.0
		for i, model := range models {
			once := 0.25
			for _, cell := range t.answers(t.counts[model]) {
				if givenBy(cell) == 1 {
					once++
				}
			}
			chance += shares[i] * once / (t.sizes[model] + 0.5)
			noise += 2 * n * shares[i] * shares[i] / t.sizes[model]
		}
		for _, cell := range t.answers(t.counts[t.suspect]) {
			if givenBy(cell) == 0 {
				excess += t.counts[t.suspect][cell]
			}
		}
		excess -= n * chance
		variance += n * chance * (1 - chance) * noise
	}
	return excess > (misfitDeviations+0.5)*math.Sqrt(variance)
}
