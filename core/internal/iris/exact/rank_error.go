package exact

import (
	"math"
	"math/rand/v2"

	"touchstone/core"
	"touchstone/core/internal/stats"
)

// rankErrorCurves returns, by the number of queries, how often a run of the candidate's answers scores
// lower than a run of the reference's: as seen by resampling the enrolled scores, and as the normal
// approximation predicts.
func (d *designer) rankErrorCurves(candidate int) (seen, fit []core.BudgetPoint) {
	const trials, longest = 200, 32
	rng := rand.New(rand.NewPCG(d.Seed, 0))
	leads := make([]float64, trials)
	var gap, variance float64
	for i, probe := range d.order[:longest] {
		t, c := d.tables[probe], d.contrasts[candidate][probe]
		honest, rival := t.enrolledScores(candidate, reference), t.enrolledScores(candidate, candidate)
		wrong := 0.0
		for trial := range leads {
			leads[trial] += rival[rng.IntN(len(rival))] - honest[rng.IntN(len(honest))]
			if leads[trial] < 0 {
				wrong++
			} else if leads[trial] == 0 {
				wrong += 0.5
			}
		}
		gap, variance = gap+c.gap(), variance+c.honest.variance+c.rival.variance
		if n := i + 1; n&(n-1) == 0 {
			seen = append(seen, core.BudgetPoint{Queries: n, Value: wrong / trials})
			fit = append(fit, core.BudgetPoint{Queries: n, Value: stats.NormalCDF(-gap / math.Sqrt(variance+1e-12))})
		}
	}
	return seen, fit
}

// enrolledScores scores each of a model's answers for a candidate.
func (t *table) enrolledScores(candidate, model int) []float64 {
	scores := make([]float64, 0, int(t.sizes[model]))
	for _, cell := range t.answers(t.counts[model]) {
		score := t.enrolledScore(reference, candidate, cell, model)
		for range int(t.counts[model][cell]) {
			scores = append(scores, score)
		}
	}
	return scores
}
