package identity

import (
	"math"
	"slices"
)

// These were tuned on every second model of a published data set; docs/measurements.md has the figures for the others.
const (
	// relativePrior and strangerPrior are the chances, before any answer, that the endpoint is no enrolled model.
	relativePrior, strangerPrior = 0.45, 0.05
	// sameLikeness is the chance that a model still answers a probe as it was enrolled, and relativeLikeness the
	// chance that a relative answers it so.
	sameLikeness, relativeLikeness = 0.998, 0.5
	// strangerConcentration is how many answers the usual ones count for, beside a stranger's own.
	strangerConcentration = 1.5
	// flattening is the power that moves the usual answers' chances toward the rare ones.
	flattening = 0.8
	// negligible is the chance below which a model has no say in the choice of a probe.
	negligible = 1e-6
)

// Search is one identification.
type Search struct {
	table     *Table
	histories []history
	entropies [][]float64
	retired   []bool
	// same and relative hold the chances that the endpoint is each model, and a relative of it. With stranger they
	// sum to one.
	same, relative []float64
	stranger       float64
}

// NewSearch starts an identification, with all models equally likely.
func (t *Table) NewSearch() *Search {
	n := float64(t.models)
	s := &Search{
		table: t, histories: make([]history, len(t.probes)), retired: make([]bool, len(t.probes)),
		same:     slices.Repeat([]float64{(1 - relativePrior - strangerPrior) / n}, t.models),
		relative: slices.Repeat([]float64{relativePrior / n}, t.models), stranger: strangerPrior,
	}
	for i := range t.probes {
		s.entropies = append(s.entropies, t.probes[i].entropies)
	}
	return s
}

// Chances returns the chance of each model, and that of none of them.
func (s *Search) Chances() (models []float64, none float64) {
	none = s.stranger
	for _, chance := range s.relative {
		none += chance
	}
	return slices.Clone(s.same), none
}

// Retire keeps a probe from being chosen again.
func (s *Search) Retire(i int) { s.retired[i] = true }

// Next returns the probe whose answer is expected to say most about which model this is, if any, and how many bits
// that is. It is -1 when all are retired.
func (s *Search) Next() (next int, bits float64) {
	next, bits = -1, math.Inf(-1)
	for i := range s.table.probes {
		if s.retired[i] {
			continue
		}
		if gain := s.information(i) / math.Ln2; gain > bits {
			next, bits = i, gain
		}
	}
	return next, max(bits, 0)
}

// information is the mutual information between a probe's next answer and the outcome: a model, or none.
func (s *Search) information(i int) float64 {
	p, h := &s.table.probes[i], &s.histories[i]
	all, others := p.newBlend(), p.newBlend()
	all.add(s.stranger, ofStranger(h))
	others.add(s.stranger, ofStranger(h))
	none, remaining := s.stranger, 0.0
	for m := range p.cells {
		if s.same[m]+s.relative[m] < negligible {
			continue
		}
		relative := p.ofHypothesis(m, relativeLikeness, h)
		all.add(s.same[m], p.ofHypothesis(m, sameLikeness, h))
		all.add(s.relative[m], relative)
		others.add(s.relative[m], relative)
		none, remaining = none+s.relative[m], remaining+s.same[m]*s.entropies[i][m]
	}
	return all.entropy(p, h, 1) - remaining - none*others.entropy(p, h, none)
}

// Unseen stands for any answer that no model gave.
const Unseen = -1

// Add weighs an answer to the probe i.
func (s *Search) Add(i, answer int) {
	p, h := &s.table.probes[i], &s.histories[i]
	if answer == Unseen {
		answer = len(p.usual) - 1
	}
	ofNew := p.chance(ofStranger(h), h, answer)
	s.stranger *= ofNew
	total, alike := s.stranger, make([]float64, len(p.cells))
	copy(alike, h.alike)
	for m := range p.cells {
		s.same[m] *= p.chance(p.ofHypothesis(m, sameLikeness, h), h, answer)
		s.relative[m] *= p.chance(p.ofHypothesis(m, relativeLikeness, h), h, answer)
		total += s.same[m] + s.relative[m]
		alike[m] += math.Log(p.chance(p.ofModel(m, h), h, answer) / ofNew)
	}
	// No hypothesis is lost to underflow, so later answers can revive any.
	const least = 1e-200
	s.stranger = max(s.stranger/total, least)
	for m := range s.same {
		s.same[m], s.relative[m] = max(s.same[m]/total, least), max(s.relative[m]/total, least)
	}
	h.answers, h.alike = append(h.answers, answer), alike
	s.entropies[i] = p.entropiesAfter(h)
}
