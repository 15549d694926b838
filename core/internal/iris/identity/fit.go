package identity

import (
	"cmp"
	"math"
	"slices"
)

const (
	// neighbours is how many similar models fill out a model's answers.
	neighbours = 6
	// fitRounds is how often their weights are refined.
	fitRounds = 10
)

// smoothing says how a model's few answers are filled out to a distribution, as a Pitman-Yor process does it. What
// the counts leave over goes to the answers of its neighbours, by their weights, and the rest to the usual ones.
type smoothing struct {
	concentration, discount float64
	neighbours              []int
	weights                 []float64
	usual                   float64
}

// sighting is one distinct answer of a model, with its chance under each source that may have suggested it.
type sighting struct {
	times, size, distinct float64
	// chances has one entry for each neighbour, and then that among the usual answers.
	chances []float64
}

// fitSmoothing chooses a model's smoothing by how well it predicts each of the model's answers from the others.
func (t *Table) fitSmoothing(m int) smoothing {
	s := smoothing{neighbours: t.nearest(m)}
	sightings := t.sightings(m, s.neighbours)
	weights := fitWeights(sightings, len(s.neighbours)+1)
	s.weights, s.usual = weights[:len(s.neighbours)], weights[len(s.neighbours)]
	best := math.Inf(-1)
	for _, concentration := range []float64{0.05, 0.2, 0.5, 1, 2, 5} {
		for _, discount := range []float64{0.2, 0.35, 0.5, 0.65, 0.8} {
			if score := heldOutScore(sightings, weights, concentration, discount); score > best {
				best, s.concentration, s.discount = score, concentration, discount
			}
		}
	}
	return s
}

// nearest lists the other models whose answers overlap most with those of m, rare answers counting more.
func (t *Table) nearest(m int) []int {
	overlap := make([]float64, t.models)
	for i := range t.probes {
		p := &t.probes[i]
		for _, c := range p.cells[m] {
			weight := math.Sqrt(float64(c.Times) / p.sizes[m] / p.usual[c.Answer])
			for _, g := range p.givers[c.Answer] {
				overlap[g.model] += weight * g.rootShare
			}
		}
	}
	var others []int
	for other := range t.models {
		if other != m {
			others = append(others, other)
		}
	}
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(overlap[b], overlap[a]) })
	return others[:min(len(others), neighbours)]
}

// sightings lists the distinct answers of m to every probe.
func (t *Table) sightings(m int, others []int) []sighting {
	var all []sighting
	for i := range t.probes {
		p := &t.probes[i]
		for _, c := range p.cells[m] {
			s := sighting{times: float64(c.Times), size: p.sizes[m], distinct: float64(len(p.cells[m]))}
			for _, other := range others {
				s.chances = append(s.chances, p.share(other, c.Answer))
			}
			usual := p.usual[c.Answer]
			if len(p.givers[c.Answer]) == 1 {
				usual = min(usual, p.usual[len(p.usual)-1])
			}
			s.chances = append(s.chances, usual)
			all = append(all, s)
		}
	}
	return all
}

// fitWeights finds the mixture of the sources that best explains the sightings, by expectation maximization.
func fitWeights(sightings []sighting, sources int) []float64 {
	weights := slices.Repeat([]float64{1 / float64(sources)}, sources)
	for range fitRounds {
		next := make([]float64, sources)
		next[sources-1] = 1 // keeps some weight on the usual answers
		total := float64(1 + len(sightings))
		for _, s := range sightings {
			chance := dot(weights, s.chances)
			for k := range next {
				next[k] += weights[k] * s.chances[k] / chance
			}
		}
		for k := range next {
			weights[k] = next[k] / total
		}
	}
	return weights
}

// heldOutScore sums the log chance of each answer, given the other answers of its cell.
func heldOutScore(sightings []sighting, weights []float64, concentration, discount float64) float64 {
	score := 0.0
	for _, s := range sightings {
		kept, distinct := s.times-1-discount, s.distinct
		if s.times == 1 {
			kept, distinct = 0, distinct-1
		}
		spare := concentration + discount*distinct
		score += s.times * math.Log((kept+spare*dot(weights, s.chances))/(s.size-1+concentration))
	}
	return score
}

func dot(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// expectation is a model's smoothed answers to a probe, as counts that sum to total.
type expectation struct {
	// masses holds the counts of particular answers, and usual the count that is spread over the usual ones.
	masses       []mass
	usual, total float64
}

// mass is a count of one answer that need not be whole.
type mass struct {
	answer int
	count  float64
}

// expect applies the smoothing to the answers of m.
func (s smoothing) expect(p *probe, m int) expectation {
	spare := s.concentration + s.discount*float64(len(p.cells[m]))
	e := expectation{usual: spare * s.usual, total: p.sizes[m] + s.concentration}
	for _, c := range p.cells[m] {
		e.masses = append(e.masses, mass{answer: c.Answer, count: float64(c.Times) - s.discount})
	}
	for k, other := range s.neighbours {
		if p.sizes[other] == 0 {
			e.usual += spare * s.weights[k]
		}
		for _, c := range p.cells[other] {
			e.add(c.Answer, spare*s.weights[k]*float64(c.Times)/p.sizes[other])
		}
	}
	return e
}

// add counts an answer.
func (e *expectation) add(answer int, count float64) {
	if i := slices.IndexFunc(e.masses, func(m mass) bool { return m.answer == answer }); i >= 0 {
		e.masses[i].count += count
		return
	}
	e.masses = append(e.masses, mass{answer, count})
}
