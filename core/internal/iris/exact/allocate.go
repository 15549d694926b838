package exact

import "slices"

const (
	// On a probe with repeatDiscountSize enrolled answers, the second query counts a third as much as
	// the first. With more answers it counts more. This spreads queries over probes, so that they
	// depend less on one sample's luck and catch changes that no candidate shows.
	repeatDiscountSize = 20
	// strangerDiscountSize takes its place when a stranger is looked for: that needs repeats.
	strangerDiscountSize = 7
	// strangerPairWeight is the number of candidates that a diluent that is not enrolled counts as.
	strangerPairWeight = 20
	// Beside it, the candidates together count as at least fewCandidatesWeight, so that they can still be ruled out.
	// The library's other models together count as at most othersWeight.
	fewCandidatesWeight, othersWeight = 40, 15
	// evidenceOffset is added to a pair's evidence when its need of more is weighed: a pair that has
	// this much needs half as much as one with none.
	evidenceOffset = 9
	// maxPairedModels is the most models for which candidates are also paired with each other.
	maxPairedModels = 64
	// candidatePairsWeight sets the weight of those pairs together, relative to the claimed model's
	// pairs.
	candidatePairsWeight = 2
)

// pair is two models that the queries should tell apart.
type pair struct {
	weight float64
	// Evidence is measured as a squared z-score. evidencePerQuery is what one query on each probe
	// adds, and evidence the sum over the queries allocated so far.
	evidencePerQuery []float64
	evidence         float64
}

// pairs pairs the claimed model with each candidate. A substitution is easy to catch, so there it also
// pairs the candidates with each other, to help name the substitute.
func (d *designer) pairs() []pair {
	if d.Pilot == nil {
		return nil
	}
	between := func(base, candidate int, weight float64) pair {
		p := pair{weight: weight}
		for _, t := range d.Pilot.tables {
			c := t.contrast(base, candidate)
			shift := d.Epsilon * max(c.gap(), 0)
			p.evidencePerQuery = append(p.evidencePerQuery, shift*shift/c.mixtureVariance().At(min(d.Epsilon, 0.5)))
		}
		return p
	}
	var pairs []pair
	weight := 1.0
	if d.plansForStranger() {
		weight = max(1, fewCandidatesWeight/float64(d.models-1))
	}
	for candidate := 1; candidate < d.models; candidate++ {
		pairs = append(pairs, between(reference, candidate, weight))
		for other := 1; other < candidate && d.Epsilon == 1 && d.models <= maxPairedModels; other++ {
			pairs = append(pairs, between(other, candidate, 2*candidatePairsWeight/float64(d.models)))
		}
	}
	if d.plansForStranger() {
		others := len(d.Pilot.tables[0].sizes) - d.models
		for other := range others {
			pairs = append(pairs, between(reference, d.models+other, min(1, othersWeight/float64(others))))
		}
		stranger := pair{weight: strangerPairWeight}
		for _, t := range d.Pilot.tables {
			stranger.evidencePerQuery = append(stranger.evidencePerQuery, t.strangerEvidence(d.Epsilon))
		}
		pairs = append(pairs, stranger)
	}
	return pairs
}

// hasTurn reports whether it is the turn of a probe's group to take a query.
func (d *designer) hasTurn(probe, query int) bool {
	return len(d.Groups) == 0 || d.Groups[probe] == query%(slices.Max(d.Groups)+1)
}

// allocate fills d.order with the probe of each query. It gives each query in turn to the probe that
// most helps the pairs with the least evidence so far. Ties go to the probe asked least. Past
// maxQueries the order repeats.
func (d *designer) allocate(queries int) {
	pairs, asked := d.pairs(), make([]float64, len(d.tables))
	size := float64(repeatDiscountSize)
	if d.plansForStranger() {
		size = strangerDiscountSize
	}
	for query := range maxQueries {
		best, bestGain, bestStep := 0, -1.0, 0.0
		for probe, n := range asked {
			if !d.hasTurn(probe, query) {
				continue
			}
			enrolled := d.tables[probe].sizes[reference]
			repeatDiscount := max(size*size/enrolled, 1) / enrolled
			step, gain := (n+1)/(1+(n+1)*repeatDiscount)-n/(1+n*repeatDiscount), 0.0
			for i := range pairs {
				have, more := evidenceOffset+pairs[i].evidence, step*pairs[i].evidencePerQuery[probe]
				gain += pairs[i].weight * more / (have * (have + more))
			}
			if gain > bestGain || gain == bestGain && n < asked[best] {
				best, bestGain, bestStep = probe, gain, step
			}
		}
		for i := range pairs {
			pairs[i].evidence += bestStep * pairs[i].evidencePerQuery[best]
		}
		asked[best]++
		d.order = append(d.order, best)
	}
	for len(d.order) < queries {
		d.order = append(d.order, d.order[len(d.order)-maxQueries])
	}
}
