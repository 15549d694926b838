package exact

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"touchstone/core/internal/stats"
)

const (
	// chiSquarePenalty is taken off the standardised chi-square, so that most of the test's power goes
	// to the candidates when there are any.
	chiSquarePenalty = 0.6
	// The background's score has this weight beside the candidates' in the test that refuses, and in
	// the lenient one.
	strictStrangerWeight, lenientStrangerWeight = 0.7, 1.5
	// These shares of the best enrolled model's score and of the chi-square are added to the background's.
	enrolledShare, chiSquareShare = 0.75, 0.25
	// warmUpDraws permutations, which the p-value does not count, measure the mean and deviation of the
	// chi-square and of the background's score.
	warmUpDraws = 100
)

// permutation is the test's statistic, as a function of which pooled answers
// are called the suspect's. All its parameters come from the pool.
type permutation struct {
	strata []stratum
	// sums has the sum of scores for each candidate and then for each other model, and deviation that of each sum.
	deviation, sums []float64
	candidates      int
	// empty is the chi-square before any answer is counted.
	empty float64
	parts []Part
}

// stratum is one probe's pool.
type stratum struct {
	probe int
	// items holds the cell of every pooled answer. The first drawn of them are
	// the suspect's.
	items  []int32
	drawn  int
	groups [][]int
	// scores is by cell and then by model, and centred on the pool's mean.
	scores []float64
	// sums and variances are those of the suspect's scores, by model.
	sums, variances []float64
	// terms is the chi-square's state by cell, and fresh that before any answer.
	terms, fresh []term
	// stranger is nil without a background.
	stranger *strangerScore
}

// term is what the next answer in a cell adds to the chi-square, and how much
// more each further one does.
type term struct{ next, step float64 }

// count counts one more answer in the cell, and returns what that adds to the chi-square.
func (t *term) count() float64 {
	added := t.next
	t.next += t.step
	return added
}

// PValue tests whether the suspect's answers and the reference's come from one distribution, by
// shuffling which are called the suspect's. The statistic is the largest of the standardised scores
// for each candidate, of one for a draw from the background, and of a chi-square for a change unlike
// any of them. The p-value is precise around alpha.
func (a *Audit) PValue(alpha float64) float64 {
	return a.permutationP(alpha, chiSquarePenalty, strictStrangerWeight)
}

// Suspicious reports whether PValue's test fails at a lenient level, with the background favoured, or
// without one the chi-square. That is too weak a reason to refuse, but it is often the only sign of a
// dilution of epsilon by a model that was never enrolled.
func (a *Audit) Suspicious(epsilon float64) bool {
	level := 0.05
	if a.enrolment.background {
		level = a.lenientLevel(epsilon)
	}
	return a.permutationP(level, -chiSquarePenalty, lenientStrangerWeight) <= level
}

// permutationP runs the permutation test, with the background's score multiplied by strangerWeight.
// Without a background, penalty is taken off the standardised chi-square.
func (a *Audit) permutationP(alpha, penalty, strangerWeight float64) float64 {
	models := a.probes[0].suspect - 1 // all but the claimed one
	p := permutation{
		deviation: make([]float64, models), sums: make([]float64, models), parts: a.enrolment.parts,
		candidates: a.enrolment.models - 1,
	}
	for probe, t := range a.probes {
		if t.sizes[t.suspect] == 0 {
			continue
		}
		if p.add(probe, t); a.enrolment.background {
			p.strata[len(p.strata)-1].stranger = newStrangerScore(t)
		}
	}
	for c, variance := range p.deviation {
		p.deviation[c] = math.Sqrt(variance + 1e-12)
	}
	observed := p.scores()

	source := rand.NewPCG(a.seed, permutationStream)
	var chiSquares, strangers, leads stats.Moments
	for range warmUpDraws {
		p.shuffle(source)
		s := p.scores()
		chiSquares.Add(s.chiSquare, 1)
		strangers.Add(s.stranger, 1)
		leads.Add(p.leadOfOthers(s), 1)
	}
	statistic := func(s scores) float64 {
		chiSquare := standardise(s.chiSquare, chiSquares)
		if !a.enrolment.background {
			return max(s.candidate, chiSquare-penalty)
		}
		// A stranger is often somewhat like an enrolled model, so the other scores add to its own.
		stranger := standardise(s.stranger, strangers) + chiSquareShare*chiSquare
		if models > 0 {
			stranger += enrolledShare * (max(s.candidate, s.other) - leads.Mean())
		}
		return max(s.candidate, chiSquare-chiSquarePenalty, strangerWeight*stranger)
	}
	return stats.MonteCarloP(statistic(observed), alpha, func() float64 {
		p.shuffle(source)
		return statistic(p.scores())
	})
}

// standardise returns how many standard deviations x lies above the mean.
func standardise(x float64, m stats.Moments) float64 {
	return (x - m.Mean()) / math.Sqrt(m.Variance()+1e-6)
}

// add makes a stratum of a probe, with the suspect's answers first. It adds
// variances to p.deviation.
func (p *permutation) add(probe int, t *auditTable) {
	cells, models, n := len(t.groups), len(p.sums), t.sizes[t.suspect]
	s := stratum{
		drawn: int(n), groups: t.groups, scores: make([]float64, cells*models), terms: make([]term, cells),
		fresh: make([]term, cells), probe: probe,
		sums: make([]float64, models), variances: make([]float64, models),
	}
	for _, row := range []int{t.suspect, reference} {
		for _, cell := range t.pooled {
			for range int(t.counts[row][cell]) {
				s.items = append(s.items, int32(cell))
			}
		}
	}
	share := n / t.sizes[t.pool]
	for c := range models {
		var m stats.Moments
		for _, cell := range t.pooled {
			s.scores[cell*models+c] = score(t.frequency(c+1, cell, 0), t.frequency(t.pool, cell, 1))
			m.Add(s.scores[cell*models+c], t.counts[t.pool][cell])
		}
		for _, cell := range t.pooled {
			s.scores[cell*models+c] -= m.Mean()
		}
		s.variances[c] = n * (1 - share) * m.Variance()
		p.deviation[c] += s.variances[c]
	}
	for cell, count := range t.counts[t.pool] {
		weight, expected := 1/(count+1), share*count
		s.fresh[cell] = term{next: weight * (1 - 2*expected), step: 2 * weight}
		p.empty += weight * expected * expected
	}
	p.strata = append(p.strata, s)
}

// shuffle draws anew which answers are the suspect's.
func (p *permutation) shuffle(source *rand.PCG) {
	for i := range p.strata {
		items := p.strata[i].items
		for j := range p.strata[i].drawn {
			// Without rejection the bias is below 2⁻⁴⁰, and this loop is most of the work.
			offset, _ := bits.Mul64(source.Uint64(), uint64(len(items)-j))
			items[j], items[j+int(offset)] = items[j+int(offset)], items[j]
		}
	}
}

// scores says how unlike the reference's answers those of the suspect are.
type scores struct {
	// candidate and other are the largest standardised scores of any candidate, and of any other enrolled model.
	candidate, other float64
	// chiSquare is the cube root of the chi-square, which is nearly normal (Wilson and Hilferty, 1931).
	chiSquare float64
	stranger  float64
}

// scores scores the answers that are now called the suspect's.
func (p *permutation) scores() scores {
	chi := p.empty
	clear(p.sums)
	for i := range p.strata {
		s := &p.strata[i]
		sums, terms := s.sums, s.terms
		clear(sums)
		copy(terms, s.fresh)
		for _, cell := range s.items[:s.drawn] {
			for c, score := range s.scores[int(cell)*len(sums):][:len(sums)] {
				sums[c] += score
			}
			added := terms[cell].count()
			if groups := s.groups[cell]; len(groups) == 2 {
				added += terms[groups[0]].count() + terms[groups[1]].count()
			}
			chi += added
		}
		for c, sum := range sums {
			p.sums[c] += sum
		}
	}
	return scores{
		candidate: max(p.partScore(), p.bestScore(0, p.candidates)), other: p.bestScore(p.candidates, len(p.sums)),
		chiSquare: math.Cbrt(chi + 0.01), // the offset keeps rounding near zero from being magnified
		stranger:  p.strangerScore(),
	}
}

// leadOfOthers is how far the best score of any model lies above the best candidate's. Among many models it is large
// by chance, and its mean is taken off so that they cost the candidates little power.
func (p *permutation) leadOfOthers(s scores) float64 {
	if p.candidates == 0 {
		return 0
	}
	return max(s.other-s.candidate, 0)
}

// bestScore returns the largest standardised score among the sums from first up to end.
func (p *permutation) bestScore(first, end int) float64 {
	best := math.Inf(-1)
	for c := first; c < end; c++ {
		best = max(best, p.sums[c]/p.deviation[c])
	}
	return best
}

// strangerScore sums the probes' scores for a diluent that is not enrolled. It is zero without a background.
func (p *permutation) strangerScore() (sum float64) {
	for i := range p.strata {
		if s := &p.strata[i]; s.stranger != nil {
			sum += s.stranger.of(s.items[:s.drawn])
		}
	}
	return sum
}
