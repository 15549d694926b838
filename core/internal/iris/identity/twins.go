package identity

import (
	"math"
	"math/rand/v2"
)

// twinShuffles is how many random splits estimate the spread of the difference between two models.
const twinShuffles = 50

// Separation says how much more the enrolled answers of two models differ than two samples of one model would, in
// standard deviations. It is infinite if they share no probe.
func (t *Table) Separation(a, b int) float64 {
	rng := rand.New(rand.NewPCG(uint64(min(a, b)), uint64(max(a, b))))
	excess, variance, shared := 0.0, 0.0, 0
	for i := range t.probes {
		p := &t.probes[i]
		pooled, first := pool(p.cells[a], p.cells[b]), int(p.sizes[a])
		if first == 0 || first == len(pooled) {
			continue
		}
		shared++
		observed, sum, squares := difference(pooled, first), 0.0, 0.0
		for range twinShuffles {
			rng.Shuffle(len(pooled), func(i, j int) { pooled[i], pooled[j] = pooled[j], pooled[i] })
			d := difference(pooled, first) - observed
			sum, squares = sum+d, squares+d*d
		}
		mean := sum / twinShuffles
		excess, variance = excess-mean, variance+max(squares/twinShuffles-mean*mean, 0)
	}
	if shared == 0 {
		return math.Inf(1)
	}
	return excess / math.Sqrt(variance+1e-9)
}

// pool lists the answers of the cells in turn, numbered afresh from zero.
func pool(cells ...Cell) []int {
	var pooled []int
	numbers := map[int]int{}
	for _, cell := range cells {
		for _, c := range cell {
			if _, known := numbers[c.Answer]; !known {
				numbers[c.Answer] = len(numbers)
			}
			for range c.Times {
				pooled = append(pooled, numbers[c.Answer])
			}
		}
	}
	return pooled
}

// difference is the chi-square statistic, up to a constant factor, between the first answers and the rest.
func difference(pooled []int, first int) float64 {
	all, early := make([]float64, len(pooled)), make([]float64, len(pooled))
	for i, answer := range pooled {
		if all[answer]++; i < first {
			early[answer]++
		}
	}
	sum, share := 0.0, float64(first)/float64(len(pooled))
	for answer, n := range all {
		if n > 0 {
			sum += (early[answer] - share*n) * (early[answer] - share*n) / n
		}
	}
	return sum
}
