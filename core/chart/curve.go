package chart

import (
	"slices"

	"touchstone/core/internal/view"

	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
)

func curve(s sheet, snap core.Snapshot, o Options) (*figure, error) {
	checks, err := checksOf(snap, o.Tool)
	if err != nil {
		return nil, err
	}
	if checks = slices.DeleteFunc(checks, func(c check) bool { return len(c.Curve) == 0 }); len(checks) == 0 {
		return nil, nothingYet(snap)
	}
	telling := checks[0] // of the tools that fared worst, the one with the longest story
	for _, c := range checks {
		if c.Verdict == telling.Verdict && len(c.Curve) > len(telling.Curve) {
			telling = c
		}
	}
	v, tool := snap.Verification, telling.Tool
	f := &figure{title: distanceTitle(v) + " by probe: " + tool, subtitle: view.Of(snap).Headline(), bodyHeight: s.plotHeight()}
	checks = worstCandidates(f, v, slices.DeleteFunc(checks, func(c check) bool { return c.Tool != tool }), maxSeries, check.candidateIndex)
	slices.Reverse(checks) // the worst is drawn on top
	marks := curveMarks(checks)

	names, longest, highest := s.candidateNames(v, 0.35*s.inner()), checks[0], 0.05
	for i, c := range checks {
		f.legend = append(f.legend, key{names[c.candidate] + ", " + verdictKey(c.Verdict).label, marks[i]})
		if len(c.Curve) > len(longest.Curve) {
			longest = c
		}
		for j, p := range c.Curve { // the first intervals span everything, and would flatten the rest
			if highest = max(highest, p.Distance); j >= len(c.Curve)/4 {
				highest = max(highest, p.High, min(p.Threshold, 1))
			}
		}
	}
	witness := mark{color: ink, shape: cross{}}
	f.legend = append(f.legend, key{intervalLabel(v), mark{color: pale(muted), area: true}})
	if hasGate(longest) {
		f.legend = append(f.legend, key{"distance gate", threshold()})
	}
	if slices.ContainsFunc(checks, func(c check) bool { return c.Witness != nil }) {
		f.legend = append(f.legend, key{"witness", witness})
	}
	f.body = func(c draw.Canvas) {
		s.axes(c, counting("Probes answered", len(longest.Curve)), linear(distanceLabel, 0, highest, 0, number), func(f frame) {
			for i, c := range checks {
				f.band(mark{color: pale(marks[i].color)}, c.along(func(p core.CurvePoint) float64 { return p.Low }), c.along(func(p core.CurvePoint) float64 { return p.High }))
			}
			if hasGate(longest) {
				f.line(threshold(), longest.along(func(p core.CurvePoint) float64 { return p.Threshold }))
			}
			for i, c := range checks {
				f.line(marks[i], c.along(func(p core.CurvePoint) float64 { return p.Distance }))
				f.scatter(witness, c.witnessPoint())
			}
		})
	}
	return f, nil
}

// curveMarks gives each check its own mark, keeping blue from the refused and
// vermilion from the others, as in the other plots, while there is a choice.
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

// along returns one quantity of the check's curve, by the number of probes.
func (c check) along(quantity func(core.CurvePoint) float64) []point {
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
