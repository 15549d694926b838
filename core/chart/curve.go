package chart

import (
	"slices"

	"touchstone/core/internal/view"

	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
)

// curveFigure plots each candidate's distance on one tool, probe by probe.
func curveFigure(s page, snap core.Snapshot, o Options) (*figure, error) {
	checks, err := checksOf(snap, o.Tool)
	if err != nil {
		return nil, err
	}
	if checks = slices.DeleteFunc(checks, func(c check) bool { return len(c.Curve) == 0 }); len(checks) == 0 {
		return nil, errNothingToPlot(snap)
	}
	plotted := checks[0] // of the tools that fared worst, the one with the most probes
	for _, c := range checks {
		if c.Verdict == plotted.Verdict && len(c.Curve) > len(plotted.Curve) {
			plotted = c
		}
	}
	v, tool := snap.Verification, plotted.Tool
	f := &figure{
		title: distanceTitle(v) + " by probe: " + tool, subtitle: view.Of(snap).Headline(), bodyHeight: s.plotHeight(),
	}
	checks = keepWorstCandidates(f, v, slices.DeleteFunc(checks, func(c check) bool { return c.Tool != tool }),
		maxSeries, check.candidateIndex)
	slices.Reverse(checks) // the worst is drawn on top
	marks := curveMarks(checks)

	names, longest, highest := s.candidateNames(v, 0.35*s.innerWidth()), checks[0], 0.05
	for i, c := range checks {
		f.legend = append(f.legend, legendEntry{names[c.candidate] + ", " + verdictEntry(c.Verdict).label, marks[i]})
		if len(c.Curve) > len(longest.Curve) {
			longest = c
		}
		for j, p := range c.Curve { // the first intervals span everything, and would flatten the rest
			if highest = max(highest, p.Distance); j >= len(c.Curve)/4 {
				highest = max(highest, p.High, min(p.Threshold, 1))
			}
		}
	}
	witness := mark{color: textColor, shape: cross{}}
	f.legend = append(f.legend, legendEntry{intervalLabel(v), mark{color: pale(muted), area: true}})
	if hasGate(longest) {
		f.legend = append(f.legend, legendEntry{"distance gate", threshold()})
	}
	if slices.ContainsFunc(checks, func(c check) bool { return c.Witness != nil }) {
		f.legend = append(f.legend, legendEntry{"witness", witness})
	}
	f.body = func(c draw.Canvas) {
		s.axes(
			c, countAxis("Probes answered", len(longest.Curve)), linearAxis(distanceLabel, 0, highest, 0, number),
			func(f frame) {
				for i, c := range checks {
					f.band(mark{color: pale(marks[i].color)},
						c.curvePoints(func(p core.CurvePoint) float64 { return p.Low }),
						c.curvePoints(func(p core.CurvePoint) float64 { return p.High }))
				}
				if hasGate(longest) {
					f.line(threshold(), longest.curvePoints(func(p core.CurvePoint) float64 { return p.Threshold }))
				}
				for i, c := range checks {
					f.line(marks[i], c.curvePoints(func(p core.CurvePoint) float64 { return p.Distance }))
					f.scatter(witness, c.witnessPoint())
				}
			},
		)
	}
	return f, nil
}

// curveMarks gives each check its own colour and shape. While there is a choice, a refused check is not blue and the
// others are not vermilion, as in the other plots.
func curveMarks(checks []check) []mark {
	marks, taken := make([]mark, len(checks)), map[int]bool{}
	for i, c := range checks {
		choices := []int{0, 2, 5, 3, 4, 1}
		if c.Verdict == core.Refused {
			slices.Reverse(choices)
		}
		choice := choices[slices.IndexFunc(choices, func(n int) bool { return !taken[n] })]
		marks[i], taken[choice] = series(choice), true
	}
	return marks
}

// curvePoints returns one quantity of the check's curve, by the number of probes.
func (c check) curvePoints(quantity func(core.CurvePoint) float64) []point {
	points := make([]point, len(c.Curve))
	for i, p := range c.Curve {
		points[i] = point{float64(i + 1), quantity(p)}
	}
	return points
}

// witnessPoint returns the point of the curve at which its witness was found, if any.
func (c check) witnessPoint() []point {
	for i, p := range slices.Backward(c.Curve) {
		if c.Witness != nil && p.Step <= c.Witness.Step {
			return []point{{float64(i + 1), p.Distance}}
		}
	}
	return nil
}
