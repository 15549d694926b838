package chart

import (
	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/view"
)

// outcomesPlotted is how many outcomes get a line.
const outcomesPlotted = 5

func hasClues(s core.Snapshot) bool {
	return s.Identification != nil && len(s.Identification.Clues) > 0
}

// chancesFigure plots the chances of an identification's likeliest outcomes, answer by answer.
func chancesFigure(s page, snap core.Snapshot, _ Options) (*figure, error) {
	v := view.Of(snap)
	outcomes := v.Outcomes()
	outcomes = outcomes[:min(len(outcomes), outcomesPlotted)]
	f := &figure{title: "Which model answers?", subtitle: v.Headline(), note: v.Sources(), bodyHeight: s.plotHeight()}
	for i, outcome := range outcomes {
		f.legend = append(f.legend, legendEntry{clip(s.small(), outcome.Model, 0.45*s.innerWidth()), series(i)})
	}
	f.body = func(c draw.Canvas) {
		x, y := countAxis("Answers", snap.Identification.Queries), linearAxis("Chance", 0, 1, 0, prose.Percent)
		s.axes(c, x, y, func(f frame) {
			for i, outcome := range outcomes {
				var points []point
				for n, chance := range v.ChanceCurve(outcome.Model) {
					points = append(points, point{float64(n + 1), chance})
				}
				f.line(series(i), points)
			}
		})
	}
	return f, nil
}
