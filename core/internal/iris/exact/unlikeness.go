package exact

import (
	"math"
	"slices"
)

// Unlikeness scores each of a suspect's answers, which are by probe, for the model that they lean to most: a candidate,
// or else whatever the suspect's other answers come from. The reference's own answers would score zero on average.
// A probe with fewer than two answers gets no scores.
func Unlikeness(probes []Probe, answers [][]string) [][]float64 {
	suspect := len(probes[0].Answers)
	tables := make([]*table, len(probes))
	for i, p := range probes {
		if len(answers[i]) >= 2 {
			p.Answers = append(slices.Clip(p.Answers), answers[i])
			tables[i] = newTable(p)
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
