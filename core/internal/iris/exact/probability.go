package exact

import (
	"math"
	"slices"
)

// To give unseen answers a probability, discount is taken off the count of each distinct answer of a
// model, and extraCount is added for each. The total goes to all answers, in proportion to how many
// models gave them (Kneser and Ney, 1995).
const discount, extraCount = 0.5, 0.25

// backoff is the distribution over answers, shared by all models, by which that total is divided.
type backoff struct {
	// background is by enrolled cell; novel is that of any other answer.
	background []float64
	novel      float64
}

// newBackoff builds the fallback distribution of answers: each is weighted by how many models gave it, and a little is
// left for unseen ones.
func newBackoff(t *table) backoff {
	const unseen = 0.5
	n := backoff{background: make([]float64, len(t.groups))}
	total := unseen
	for _, counts := range t.counts {
		distinct := t.answers(counts)
		for _, cell := range distinct {
			n.background[cell]++
		}
		total += float64(len(distinct))
	}
	for cell := range n.background {
		n.background[cell] /= total
	}
	n.novel = unseen / total
	return n
}

// probability is a model's chance of giving an answer.
func (t *auditTable) probability(model, cell int) float64 {
	background := t.backoff.novel
	if cell < len(t.backoff.background) {
		background = t.backoff.background[cell]
	}
	own, distinct := max(t.counts[model][cell]-discount, 0), t.distinct[model]
	return (own + (discount+extraCount)*distinct*background) / (t.sizes[model] + extraCount*distinct)
}

// predictiveProbability is a model's chance of giving an answer, once the suspect's earlier answers
// are counted as the model's too. An answer that the enrolment missed by chance then counts against
// the model once, and not again with each repeat.
func (t *auditTable) predictiveProbability(model, cell int) float64 {
	enrolled := t.sizes[model] + extraCount*t.distinct[model]
	return (enrolled*t.probability(model, cell) + t.counts[t.suspect][cell]) / (enrolled + t.sizes[t.suspect])
}

// Likeliest gives each model its posterior as the source of all the answers.
func (a *Audit) Likeliest() []float64 {
	best, total := slices.Max(a.logLikelihood), 0.0
	posterior := make([]float64, len(a.logLikelihood))
	for model, l := range a.logLikelihood {
		posterior[model] = math.Exp(l - best)
		total += posterior[model]
	}
	for model := range posterior {
		posterior[model] /= total
	}
	return posterior
}
