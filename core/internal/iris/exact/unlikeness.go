package exact

import (
	"math"
	"slices"
)

// Unlikeness scores each of a suspect's answers, which are by probe, for the model that they lean to most: a candidate,
// or else whatever the suspect's other answers come from. The reference's own answers would score zero on average.
// A probe with fewer than two answers gets no scores. Nor does one on which no candidate would show, since a fit there
// clears nothing.
func Unlikeness(probes []Probe, answers [][]string) [][]float64 {
	suspect := len(probes[0].Answers)
	tables := make([]*table, len(probes))
	for i, p := range probes {
		if len(answers[i]) >= 2 {
			p.Answers = append(slices.Clip(p.Answers), answers[i])
			if t := newTable(p); t.separatesAny(suspect - 1) {
				tables[i] = t
			}
		}
	}
	var best [][]float64
	furthest := math.Inf(-1)
	for model := 1; model <= suspect; model++ {
		scores := make([][]float64, len(probes))
		sum, variance := 0.0, 1e-9
		for i, t := range tables {
			if t == nil {
				continue
			}
			honest := t.contrast(reference, model).honest
			for _, answer := range answers[i] {
				s := t.enrolledScore(reference, model, t.cell(answer), suspect) - honest.mean
				scores[i], sum, variance = append(scores[i], s), sum+s, variance+honest.variance
			}
		}
		if z := sum / math.Sqrt(variance); best == nil || z > furthest {
			best, furthest = scores, z
		}
	}
	return best
}

// separatesAny reports whether one of the first candidates scores clearly above the reference, or there are none.
func (t *table) separatesAny(candidates int) bool {
	const deviations = 1
	for candidate := 1; candidate <= candidates; candidate++ {
		if c := t.contrast(reference, candidate); c.gap() >= deviations*math.Sqrt(c.honest.variance) {
			return true
		}
	}
	return candidates == 0
}
