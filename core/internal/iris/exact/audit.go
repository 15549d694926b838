package exact

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/stats"
)

// Each use of random numbers has its own stream of the seed, so that they are independent.
const (
	rankStream = iota + 1
	permutationStream
)

// Audit accumulates one suspect's answers. Each costs time in proportion to
// the models and the distinct answers, however many came before it.
type Audit struct {
	enrolment *Enrolment
	seed      uint64
	probes    []*auditTable
	answers   int

	tieBreaks  *rand.Rand
	martingale *stats.Martingale
	pValues    []float64
	// logLikelihood sums the logarithms of the answers' probabilities under each model.
	logLikelihood []float64
}

// auditTable is a probe's table with two more rows: the suspect's answers, and the pool of those and
// the reference's.
type auditTable struct {
	*table
	suspect, pool int
	// pooled lists the cells of the pool's distinct answers; base is scratch
	// space for their frequencies.
	pooled  []int
	base    []float64
	backoff backoff
	// scores sums the suspect's scores for each candidate.
	scores []float64
}

// Audit starts an audit, whose random choices follow from seed.
func (e *Enrolment) Audit(seed uint64) *Audit {
	streams := e.models - 1 + 2
	a := &Audit{
		enrolment: e, seed: seed,
		tieBreaks: rand.New(rand.NewPCG(seed, rankStream)), martingale: stats.NewMartingale(streams),
		pValues: make([]float64, streams), logLikelihood: make([]float64, e.models),
	}
	for _, t := range e.tables {
		a.probes = append(a.probes, newAuditTable(t))
	}
	return a
}

// newAuditTable copies an enrolled table, and adds an empty row for the suspect and a row for the
// pool.
func newAuditTable(enrolled *table) *auditTable {
	t := &table{
		cells: maps.Clone(enrolled.cells), groups: slices.Clone(enrolled.groups),
		isGroup: slices.Clone(enrolled.isGroup), width: enrolled.width,
		pilot: enrolled.pilot, piloted: slices.Clone(enrolled.piloted), pilotSize: enrolled.pilotSize,
	}
	suspectAndPool := [][]float64{make([]float64, len(t.groups)), enrolled.counts[reference]}
	for _, counts := range slices.Concat(enrolled.counts, suspectAndPool) {
		t.counts = append(t.counts, slices.Clone(counts))
	}
	t.sizes = slices.Concat(enrolled.sizes, []float64{0, enrolled.sizes[reference]})
	t.distinct = slices.Concat(enrolled.distinct, []float64{0, enrolled.distinct[reference]})
	models := len(enrolled.sizes)
	return &auditTable{
		table: t, suspect: models, pool: models + 1, pooled: t.answers(t.counts[reference]),
		backoff: newBackoff(enrolled), scores: make([]float64, models),
	}
}

// Add takes the suspect's next answer.
func (a *Audit) Add(probe int, answer string) {
	t := a.probes[probe]
	cell := t.cell(answer)
	if t.counts[t.pool][cell] == 0 {
		t.pooled = append(t.pooled, cell)
	}
	for model := range a.enrolment.models {
		a.logLikelihood[model] += math.Log(t.predictiveProbability(model, cell))
		if model != reference {
			t.scores[model] += t.enrolledScore(reference, model, cell, -1)
		}
	}
	t.add(t.suspect, cell)
	t.add(t.pool, cell)
	a.answers++
	t.conformalPValues(cell, a.tieBreaks.Float64(), a.pValues)
	a.martingale.Bet(a.pValues)
}

// conformalPValues fills pValues with the share of the pooled answers that are more extreme than the
// newest, in each direction: like each candidate, commoner, and rarer. The scores depend on the pool
// alone, and the uniform number tieBreak breaks ties, so an honest suspect's p-values are independent
// and uniform.
func (t *auditTable) conformalPValues(newest int, tieBreak float64, pValues []float64) {
	t.base = t.base[:0]
	for _, cell := range t.pooled {
		t.base = append(t.base, t.frequency(t.pool, cell, 1))
	}
	counts, own := t.counts[t.pool], slices.Index(t.pooled, newest)
	scores := make([]float64, len(t.pooled))
	pValue := func() float64 {
		above := 0.0
		for i, cell := range t.pooled {
			if scores[i] > scores[own] {
				above += counts[cell]
			} else if scores[i] == scores[own] {
				above += tieBreak * counts[cell]
			}
		}
		return above / t.sizes[t.pool]
	}
	candidates := len(pValues) - 2
	for candidate := 1; candidate <= candidates; candidate++ {
		for i, cell := range t.pooled {
			scores[i] = score(t.frequency(candidate, cell, 0), t.base[i])
		}
		pValues[candidate-1] = pValue()
	}
	copy(scores, t.base)
	pValues[candidates] = pValue()
	pValues[candidates+1] = 1 - pValues[candidates]
}

// Evidence is the sequential evidence against the claimed model, as the base-10 logarithm of a
// martingale. For an honest suspect it ever reaches log(1/α) with probability at most α.
func (a *Audit) Evidence() float64 { return a.martingale.Log10() }

// shift returns how far the sum of the suspect's scores for a candidate lies above what the reference
// would give, the gap by which the candidate's own would, and the variance of shift − share·gap as a
// function of the candidate's share. It looks only at the probes of a part.
func (a *Audit) shift(part Part, candidate int) (shift, gap float64, variance stats.Quadratic) {
	for probe, c := range a.enrolment.contrasts[candidate] {
		if !part.has(probe) {
			continue
		}
		t := a.probes[probe]
		n := t.sizes[t.suspect]
		shift, gap = shift+t.scores[candidate]-n*c.honest.mean, gap+n*c.gap()
		for i, term := range c.residualVariance(n) {
			variance[i] += term
		}
	}
	return shift, gap, variance
}

// Fraction estimates the share of the answers that came from a candidate,
// supposing that the rest came from the reference.
func (a *Audit) Fraction(candidate int) core.Interval {
	return a.fractionIn(nil, candidate, 0.025)
}

// boundDeltaShare is the share of delta that an upper bound is computed at. The rest allows for its
// normal approximation, and for candidates that are counted as separable only because their enrolment
// was lucky.
const boundDeltaShare = 0.5

// RuledOut is the smallest share of a candidate that the answers exclude,
// except with probability delta. It is 1 when they exclude none.
func (a *Audit) RuledOut(candidate int, delta float64) float64 {
	return a.fractionIn(nil, candidate, boundDeltaShare*delta).High
}

// fractionIn estimates a candidate's share of a part, with an interval whose each end is wrong with chance tail.
// The interval is never narrower than so few answers allow.
func (a *Audit) fractionIn(part Part, candidate int, tail float64) core.Interval {
	shift, gap, variance := a.shift(part, candidate)
	estimate, low, high := stats.ShareInterval(shift, gap, variance, stats.NormalAbove(tail))
	unseen := stats.UnseenShare(a.answers, tail)
	return core.Interval{Estimate: estimate, Low: min(low, 1-unseen), High: max(high, unseen)}
}

// BestFittingCandidate returns, of the given candidates, the one whose scores the suspect's answers
// raise by the most standard deviations.
func (a *Audit) BestFittingCandidate(candidates []int) int {
	best, furthest := candidates[0], math.Inf(-1)
	for _, candidate := range candidates {
		shift, gap, variance := a.shift(nil, candidate)
		if z := shift / math.Sqrt(variance.At(0)+1e-9); z > furthest && gap > 0 {
			best, furthest = candidate, z
		}
	}
	return best
}
