package paper

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"touchstone/core/internal/stats"
)

// rate is a count of hits out of a number of trials.
type rate struct{ hits, of int }

// tellRate counts the tells, which are the scores above threshold (Eq. 10, 11).
func tellRate(scores []float64, threshold float64) rate {
	r := rate{of: len(scores)}
	for _, s := range scores {
		if s > threshold {
			r.hits++
		}
	}
	return r
}

// value returns the observed rate, or 0 with no trials.
func (r rate) value() float64 { return float64(r.hits) / float64(max(r.of, 1)) }

// variance is the sampling variance of the rate. It adds half a hit and half a miss, so that a count
// of none or all is not taken for certain.
func (r rate) variance() float64 {
	p := (float64(r.hits) + 0.5) / float64(r.of+1)
	return p * (1 - p) / float64(max(r.of, 1))
}

// upperBound is the value that the true rate exceeds with chance risk at most.
func (r rate) upperBound(risk float64) float64 { return stats.BinomialUpperBound(r.hits, r.of, risk) }

// lowerBound is the value that the true rate is below with chance risk at most.
func (r rate) lowerBound(risk float64) float64 { return 1 - rate{r.of - r.hits, r.of}.upperBound(risk) }

func clampToUnit(share float64) float64 { return min(max(share, 0), 1) }

// quantile returns the least value that has the share p at or below it.
func quantile(values []float64, p float64) float64 {
	return stat.Quantile(p, stat.Empirical, slices.Sorted(slices.Values(values)), nil)
}

// auroc is the chance that one of high exceeds one of low, ties counting half
// (Eq. 5). Both must be sorted.
func auroc(low, high []float64) float64 {
	var below, notAbove int
	var wins float64
	for _, h := range high {
		for below < len(low) && low[below] < h {
			below++
		}
		for notAbove < len(low) && low[notAbove] <= h {
			notAbove++
		}
		wins += float64(below+notAbove) / 2
	}
	return wins / float64(len(low)) / float64(len(high))
}
