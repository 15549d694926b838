package chart

import (
	"cmp"
	"fmt"
	"slices"

	"touchstone/core/internal/view"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
	"touchstone/core/internal/prose"
)

// claimedName returns the name of the model or endpoint that the suspect is compared with.
func claimedName(snap core.Snapshot) string {
	if snap.Session.Kind == core.KindCompare && len(snap.Session.Endpoints) > 0 {
		return snap.Session.Endpoints[0]
	}
	return cmp.Or(snap.Audit.Plan.Claimed, "the reference")
}

// byAnswer returns one quantity of an audit's curve, by the number of answers.
func byAnswer(a *core.Audit, quantity func(core.EvidencePoint) float64) []point {
	points := make([]point, len(a.Curve))
	for i, p := range a.Curve {
		points[i] = point{float64(i + 1), quantity(p)}
	}
	return points
}

// countPoints returns the evidence of the token counts, or nil if they never showed any.
func countPoints(a *core.Audit) []point {
	if !slices.ContainsFunc(a.Curve, func(p core.EvidencePoint) bool { return p.Counts > 0 }) {
		return nil
	}
	return append([]point{{0, 0}}, byAnswer(a, func(p core.EvidencePoint) float64 { return p.Counts })...)
}

func answersAxis(a *core.Audit) axis {
	return countAxis("Answers from the suspect", max(len(a.Curve), a.Plan.Queries))
}

// evidenceFigure plots the odds against the claimed model, answer by answer.
func evidenceFigure(s page, snap core.Snapshot, _ Options) (*figure, error) {
	a := snap.Audit
	points := append([]point{{0, 0}}, byAnswer(a, func(p core.EvidencePoint) float64 { return p.Evidence })...)
	counts := countPoints(a)
	var final []point
	if evidence, found := view.Of(snap).FinalEvidence(); found {
		final = []point{{float64(len(a.Curve)), evidence}}
	}
	low, high := 0.0, max(a.Threshold*1.15, 1)
	for _, p := range slices.Concat(points, counts, final) {
		if finite(p.y) {
			low, high = min(low, p.y), max(high, p.y)
		}
	}
	gate := "refused on reaching this"
	if !a.Sequential {
		gate = "refused if the final test reaches this"
	}
	legend := []legendEntry{
		{clip(s.small(), a.Endpoint, 0.45*s.innerWidth()), series(0)}, {gate, threshold()}, {"even odds", guide()},
	}
	if counts != nil {
		legend = slices.Insert(legend, 1, legendEntry{"its token counts", series(1)})
	}
	decided, note := mark{color: textColor, shape: draw.BoxGlyph{}}, ""
	if final != nil {
		legend = slices.Insert(legend, len(legend)-2, legendEntry{"the final test, of all the answers", decided})
	}
	if kind := view.Of(snap).RefusedFor(); kind != "" {
		note = "refused for " + kind + ", not on this evidence"
	}
	return &figure{
		title: "Evidence against " + claimedName(snap), subtitle: view.Of(snap).Headline(), bodyHeight: s.plotHeight(),
		legend: legend, note: note,
		body: func(c draw.Canvas) {
			s.axes(
				c, answersAxis(a), linearAxis("Odds against it (powers of ten)", low, high, 0, number),
				func(f frame) {
					f.horizontal(guide(), 0)
					f.horizontal(threshold(), a.Threshold)
					f.line(series(0), points)
					if counts != nil {
						f.line(series(1), counts)
					}
					f.scatter(decided, final)
				},
			)
		},
	}, nil
}

// fractionFigure plots the share of answers from another model, answer by answer.
func fractionFigure(s page, snap core.Snapshot, _ Options) (*figure, error) {
	a, interval := snap.Audit, mark{color: pale(blue), area: true}
	share, bounds, source := view.Of(snap).Fraction()
	f := &figure{
		title: "Share of answers from " + source, subtitle: view.Of(snap).Headline(), bodyHeight: s.plotHeight(),
	}
	f.legend = []legendEntry{{"estimate: " + share, series(0)}, {"95% interval: " + bounds, interval}}
	line := func(p core.EvidencePoint) float64 { return p.Fraction.Estimate }
	if bounds == "" {
		f.legend = []legendEntry{{share, series(0)}, {"not ruled out", interval}}
		line = func(p core.EvidencePoint) float64 { return p.Fraction.Low }
	}
	planned := a.Plan.Mode == core.ModeDilution && a.Plan.Epsilon > 0
	if planned {
		f.legend = append(f.legend, legendEntry{"the share that the plan is sized for", threshold()})
	}
	f.body = func(c draw.Canvas) {
		s.axes(c, answersAxis(a), linearAxis("Share of answers", 0, 1, 0, prose.Percent), func(f frame) {
			f.band(interval, byAnswer(a, func(p core.EvidencePoint) float64 { return p.Fraction.Low }),
				byAnswer(a, func(p core.EvidencePoint) float64 { return p.Fraction.High }))
			if planned {
				f.horizontal(threshold(), a.Plan.Epsilon)
			}
			f.line(series(0), byAnswer(a, line))
		})
	}
	return f, nil
}

// bars keeps the commonest answers in their order, and pools the others.
func bars(all []view.AnswerShare, most int) []view.AnswerShare {
	if len(all) <= most {
		return all
	}
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(all[j].Larger(), all[i].Larger()) })
	var kept []view.AnswerShare
	for _, i := range slices.Sorted(slices.Values(order[:most-1])) {
		kept = append(kept, all[i])
	}
	rest := view.AnswerShare{Value: "rest"}
	for _, i := range order[most-1:] {
		rest.Reference, rest.Suspect = rest.Reference+all[i].Reference, rest.Suspect+all[i].Suspect
	}
	return append(kept, rest)
}

// answersFigure plots the suspect's answers beside the reference's, with a panel for each probe.
func answersFigure(s page, snap core.Snapshot, _ Options) (*figure, error) {
	asked := func(h core.Histogram) int { _, _, suspect := view.Of(snap).Shares(h); return suspect }
	histograms := slices.DeleteFunc(slices.Clone(snap.Audit.Histograms),
		func(h core.Histogram) bool { return asked(h) == 0 })
	if len(histograms) == 0 {
		return nil, errNothingToPlot(snap)
	}
	names := shorten(s.small(), []string{claimedName(snap), snap.Audit.Endpoint}, 0.5*s.innerWidth())
	trusted, suspect := mark{color: skyBlue, area: true}, mark{color: vermilion, area: true}
	f := &figure{
		title: "Answers of the suspect and of " + claimedName(snap), subtitle: view.Of(snap).Headline(),
		legend: []legendEntry{{"left: reference, " + names[0], trusted}, {"right: suspect, " + names[1], suspect}},
	}
	if snap.Session.Kind == core.KindCompare {
		f.title, f.legend = "Answers of two endpoints", []legendEntry{
			{"left: " + names[0], trusted}, {"right: " + names[1], suspect},
		}
	}
	if most := s.itemLimit(6, 2); len(histograms) > most {
		slices.SortStableFunc(histograms, func(a, b core.Histogram) int { return asked(b) - asked(a) })
		f.note, histograms = fmt.Sprintf("the %d most asked of %d probes", most, len(histograms)), histograms[:most]
	}
	columns := min(len(histograms), 2)
	f.bodyHeight = max(s.plotHeight(), vg.Length((len(histograms)+1)/2)*17*s.em)
	f.body = func(c draw.Canvas) {
		for i, panel := range s.panels(c, len(histograms), columns) {
			h := histograms[i]
			shares, _, _ := view.Of(snap).Shares(h)
			s.histogram(s.caption(panel, h.Probe+", "+prose.Counted(asked(h), "answer")), bars(shares, 24/columns),
				trusted, suspect)
		}
	}
	return f, nil
}

// histogram draws the trusted model's and the suspect's share of each answer as pairs of bars.
func (s page) histogram(c draw.Canvas, bars []view.AnswerShare, trusted, suspect mark) {
	values, highest := make([]string, len(bars)), 0.0
	for i, b := range bars {
		values[i], highest = b.Value, max(highest, b.Reference, b.Suspect)
	}
	y := linearAxis("Share of answers", 0, highest, 0, prose.Percent)
	y.min = 0
	s.axes(c, categoryAxis("Answer", shorten(s.small(), values, 5*s.em), false), y, func(f frame) {
		for i, b := range bars {
			x := float64(i)
			f.box(trusted, point{x - 0.38, 0}, point{x, b.Reference})
			f.box(suspect, point{x, 0}, point{x + 0.38, b.Suspect})
		}
	})
}
