package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"touchstone/core/internal/prose"
	"touchstone/core/internal/view"

	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
)

// leastPlotted is the floor of a logarithmic axis, which cannot show zero.
const leastPlotted = 1e-9

func byQueries(curve []core.BudgetPoint) (points []point, most int) {
	for _, p := range curve {
		points, most = append(points, point{float64(p.Queries), p.Value}), max(most, p.Queries)
	}
	return points, most
}

// exponents returns the points that a logarithmic y axis can show, and the least of them.
func exponents(points []point) (shown []point, least float64) {
	least = 1
	for _, p := range points {
		if p.y >= leastPlotted {
			shown, least = append(shown, point{p.x, math.Log10(p.y)}), min(least, p.y)
		}
	}
	return shown, least
}

// powerFigure plots a plan's chance of refusing against its number of queries.
func powerFigure(s page, snap core.Snapshot, _ Options) (*figure, error) {
	plan, threat := snap.Audit.Plan, view.Of(snap).Threat()
	points, most := byQueries(plan.PowerCurve)
	return &figure{
		title: "Power against budget for " + claimedName(snap),
		subtitle: fmt.Sprintf(
			"The chance of refusing %s by the hardest candidate that can be told apart, with false alarms held to %s.",
			threat, prose.Percent(plan.Alpha),
		),
		legend: []legendEntry{
			{"power", series(0)}, {"goal: " + prose.Percent(1-plan.Delta), threshold()},
			{fmt.Sprintf("this plan: %d queries, %s", plan.Queries, prose.Percent(plan.Power)), guide()},
		},
		bodyHeight: s.plotHeight(),
		body: func(c draw.Canvas) {
			s.axes(
				c, countAxis("Queries", max(most, plan.Queries)),
				linearAxis("Chance of refusing", 0, 1, 0, prose.Percent),
				func(f frame) {
					f.horizontal(threshold(), 1-plan.Delta)
					f.vertical(guide(), float64(plan.Queries))
					f.line(series(0), points)
				},
			)
		},
	}, nil
}

// decayFigure plots how the pilot's error falls as a batch of answers grows.
func decayFigure(s page, snap core.Snapshot, _ Options) (*figure, error) {
	plan := snap.Audit.Plan
	pilot, most := byQueries(plan.Decay)
	fit, _ := byQueries(plan.DecayFit)
	shown, least := exponents(pilot)
	fitted, leastFitted := exponents(slices.DeleteFunc(fit, func(p point) bool { return p.x > float64(most) }))
	y := logAxis("Chance of a wrong ranking", max(min(least, leastFitted), least/100))
	fitted = slices.DeleteFunc(fitted, func(p point) bool { return p.y < y.min })
	var zeros []point
	for _, p := range pilot {
		if p.y < leastPlotted {
			zeros = append(zeros, point{p.x, y.min})
		}
	}
	measured, none := mark{color: blue, shape: draw.CircleGlyph{}}, mark{color: blue, shape: draw.RingGlyph{}}
	model := mark{color: vermilion, line: 1.6}
	f := &figure{
		title: "The pilot's error decay for " + claimedName(snap),
		subtitle: "How often a batch of the hardest candidate's answers looks more like the " +
			"claimed model than one of that model's own.",
		legend:     []legendEntry{{"measured in the pilot", measured}},
		bodyHeight: s.plotHeight(),
	}
	if len(zeros) > 0 {
		f.legend = append(f.legend, legendEntry{"no error seen (drawn on the axis)", none})
	}
	if len(fitted) > 1 {
		f.legend = append(f.legend, legendEntry{"the decay that the plan assumes", model})
	}
	f.body = func(c draw.Canvas) {
		s.axes(c, countAxis("Queries in a batch", most), y, func(f frame) {
			f.line(model, fitted)
			f.scatter(measured, shown)
			f.scatter(none, zeros)
		})
	}
	return f, nil
}

// tailPairs returns the candidates that have a tail to plot.
func tailPairs(plan core.Plan) []core.PaperPair {
	if plan.Paper == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(plan.Paper.Pairs),
		func(p core.PaperPair) bool { return p.Kappa == nil || len(p.Tail) == 0 })
}

// tailFigure plots each candidate's share of tells against the claimed model's.
func tailFigure(s page, snap core.Snapshot, _ Options) (*figure, error) {
	f := &figure{
		title: "Tails of the candidates against " + claimedName(snap), bodyHeight: s.plotHeight(),
		subtitle: "A flat tail (κ near 0) keeps telling as the threshold rises, so " +
			"small dilutions stay cheap to find.",
	}
	pairs := tailPairs(snap.Audit.Plan)
	slices.SortStableFunc(pairs, func(a, b core.PaperPair) int { return cmp.Compare(*b.Kappa, *a.Kappa) })
	pairs = keepWorst(f, pairs, maxSeries, "candidates")
	lines, leastLevel, leastRate := make([][]point, len(pairs)), 1.0, 1.0
	for i, pair := range pairs {
		name := clip(s.small(), cmp.Or(pair.Model, "an unknown model"), 0.3*s.innerWidth())
		f.legend = append(f.legend, legendEntry{fmt.Sprintf("%s, κ = %.2f", name, *pair.Kappa), series(i)})
		for _, p := range pair.Tail {
			if min(p.Level, p.TellRate) >= leastPlotted {
				lines[i] = append(lines[i], point{math.Log10(p.Level), math.Log10(p.TellRate)})
				leastLevel, leastRate = min(leastLevel, p.Level), min(leastRate, p.TellRate)
			}
		}
	}
	f.body = func(c draw.Canvas) {
		s.axes(
			c, logAxis("The claimed model's share of tells", leastLevel),
			logAxis("The candidate's share of tells", leastRate),
			func(f frame) {
				for i, line := range lines {
					f.line(series(i), line)
				}
			},
		)
	}
	return f, nil
}
