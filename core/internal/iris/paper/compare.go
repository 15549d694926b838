package paper

import (
	"math"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/forest"
	"touchstone/core/internal/stats"
)

const crossValidationFolds = 5

// Compare tests whether two endpoints' answers to a probe can be told apart, trusting neither (the paper's S15).
// Forests learn to tell them apart on four fifths of the answers and score the rest, in turn, and a
// Mann–Whitney test says whether one side scores higher. With fewer than five answers a side, p is 1.
func Compare(a Answers, seed uint64) core.PaperComparison {
	c := core.PaperComparison{Probe: a.Probe.ID, AUROC: 0.5, PValue: 1}
	if min(len(a.Texts[0]), len(a.Texts[1])) < crossValidationFolds {
		return c
	}
	random := randomStream(seed, a.Probe.ID, 0)
	rows := encode(a, false).rows
	rows[0], rows[1] = shuffled(rows[0], random), shuffled(rows[1], random)
	var scores [2][]float64
	for fold := range crossValidationFolds {
		var x [][]float32
		var y []int
		var held [2][][]float32
		for side := range rows {
			for i, row := range rows[side] {
				if i%crossValidationFolds == fold {
					held[side] = append(held[side], row)
				} else {
					x, y = append(x, row), append(y, side)
				}
			}
		}
		f := forest.Train(x, y, 2, forest.Config{Seed: random.Uint64()})
		for side := range held {
			for _, posterior := range f.Posteriors(held[side]) {
				scores[side] = append(scores[side], posterior[1])
			}
		}
	}
	slices.Sort(scores[0])
	slices.Sort(scores[1])
	c.AUROC = auroc(scores[0], scores[1])
	n, m := float64(len(scores[0])), float64(len(scores[1]))
	// Ties only shrink the variance, so leaving them out errs toward "no difference".
	c.PValue = stats.NormalCDF(-(c.AUROC - 0.5) / math.Sqrt((n+m+1)/(12*n*m)))
	return c
}
