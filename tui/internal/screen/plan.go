package screen

import (
	"slices"

	"touchstone/core/report"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// Plan is the audit screen before there is a suspect: what a design will ask
// and what it can promise.
type Plan struct{ Plan core.Plan }

// Draw returns the screen.
func (p Plan) Draw(s draw.Size) draw.Block {
	b := draw.Blank(s)
	facts := planFacts(p.Plan, s.Inner().W)
	top, rest := draw.Rect{Size: s}.CutTop(min(len(facts)+2, s.H/2))
	box := draw.Box{Title: joinDots(plain("Plan"), plain(p.Plan.ID)), Note: dim(string(p.Plan.Method))}
	b.Put(top, box.Draw(top.Size, facts.Head(top.Inner())))
	b.Put(rest, p.powerPanes(rest.Size))
	return b
}

// Details is the whole plan, as a page.
func (p Plan) Details(w int) draw.Block { return planFacts(p.Plan, w) }

// Sentence says what the plan promises.
func (p Plan) Sentence() string { return planView(p.Plan).Promise() }

func planView(p core.Plan) report.View {
	return report.ViewOf(core.Snapshot{Audit: &core.Audit{Plan: p}})
}

func planFacts(p core.Plan, w int) draw.Block {
	return append(factList(planView(p).PlanFacts(), w), bullets(draw.Dim, p.Notes, w)...)
}

// powerPanes draws the plan's chance of catching each candidate model, beside the chart of power by number of queries.
func (p Plan) powerPanes(s draw.Size) draw.Block {
	b, rivals := draw.Blank(s), p.Plan.Candidates
	left, right := draw.Rect{Size: s}.CutLeft(s.W / 2)
	box := draw.Box{Title: plain("Chance of catching each model")}
	if len(rivals) == 0 {
		b.Put(draw.Rect{Size: s}, draw.Box{Title: plain("What will be asked")}.Draw(s, planFacts(p.Plan, s.Inner().W)))
		return b
	}
	rivals = slices.Clone(rivals)
	slices.SortStableFunc(rivals, func(a, b core.Rival) int { return int((a.Power - b.Power) * 1e6) })
	name := widest(len(rivals), func(i int) string { return rivals[i].Model })
	table := draw.Table{
		NoTitles: true, Cursor: -1, Rows: len(rivals),
		Columns: []draw.Column{
			{Width: min(name, 12), Grow: 2, Max: name, Middle: true}, {Width: 6, Right: true}, {Width: 11, Grow: 1},
		},
		Row: func(i int, widths []int) []draw.Line {
			bar := draw.Meter(draw.Accent, rivals[i].Power, widths[2])
			if !rivals[i].Separable {
				bar = draw.Text(draw.Warn, "! too alike")
			}
			return []draw.Line{plain(rivals[i].Model), plain(report.Percent(rivals[i].Power)), bar}
		},
	}
	if len(rivals) > left.Inner().H {
		box.Foot = dim("hardest " + outOf(left.Inner().H, len(rivals)))
	}
	b.Put(left, box.Draw(left.Size, table.Draw(left.Inner())))
	b.Put(right, p.power(right.Size))
	return b
}

// power draws the chart of the plan's power by number of queries.
func (p Plan) power(s draw.Size) draw.Block {
	box, points := draw.Box{Title: plain("Power by number of queries")}, p.Plan.PowerCurve
	if len(points) == 0 {
		return box.Draw(s, emptyMessage("", "This plan promises no power.", s.Inner()))
	}
	span := points[len(points)-1].Queries
	curve := draw.Curve{Len: span, Style: draw.Accent, Stroke: draw.Thick, At: func(i int) float64 {
		var last core.BudgetPoint
		for _, next := range points {
			if next.Queries > i {
				return last.Value + (next.Value-last.Value)*float64(i+1-last.Queries)/float64(next.Queries-last.Queries)
			}
			last = next
		}
		return last.Value
	}}
	return box.Draw(s,
		draw.Chart{Curves: []draw.Curve{curve}, Span: span, Top: 1, Label: report.Percent}.Draw(s.Inner()))
}
