package screen

import (
	"fmt"

	"touchstone/core"
	"touchstone/core/report"
	"touchstone/tui/internal/draw"
)

// Identification is the screen of a run that asks which enrolled model an endpoint serves.
type Identification struct{ Snapshot core.Snapshot }

// Draw returns the screen.
func (p Identification) Draw(s draw.Size) draw.Block {
	b := draw.Blank(s)
	head, rest := draw.Rect{Size: s}.CutTop(4)
	b.Put(head, p.head(head.Size))
	if items := p.Snapshot.Notes; s.H >= tall && len(items) > 0 {
		var below draw.Rect
		rest, below = rest.CutTop(rest.H - min(2*len(items)+2, 7))
		b.Put(below, notes(items, below.Size))
	}
	left, right := rest.CutLeft(s.W / 2)
	ranking, chart := right.CutTop(min(7, right.H/2))
	b.Put(left, p.clues(left.Size))
	b.Put(ranking, p.ranking(ranking.Size))
	b.Put(chart, p.chances(chart.Size))
	return b
}

// Details is everything that is known about the identification, as a page.
func (p Identification) Details(w int) draw.Block {
	return paragraphs(Summary(p.Snapshot, "", w),
		section("Evidence", factList(report.ViewOf(p.Snapshot).IdentificationFacts(), w)),
		section("Latest answer", lastAnswer(p.Snapshot.Identification.Last, w)))
}

// head draws the box that says who is asked, how far the run is and what the answers are compared with.
func (p Identification) head(s draw.Size) draw.Block {
	id, w := p.Snapshot.Identification, s.Inner().W
	among := draw.Concat(dim(" among "+Count(id.Models, "model")+" of "), bold(id.Library))
	box := draw.Box{
		Title: plain("Identify"), Note: joinDots(plain(outOf(len(id.Clues), id.Queries)+" queries"), spend(id.Spend)),
	}
	return box.Draw(s, draw.Block{
		draw.Concat(fitEndpoint(id.Endpoint, max(w/2, w-among.Width())), among),
		dim(report.ViewOf(p.Snapshot).Sources()).ClipMiddle(w),
	})
}

// clues draws the latest questions with their answers, and the question to come.
func (p Identification) clues(s draw.Size) draw.Block {
	id, in := p.Snapshot.Identification, s.Inner()
	const number, bits = 3, 5
	probe := min(max(widest(len(id.Clues), func(i int) string { return id.Clues[i].Probe }), 17), in.W/2)
	row := func(n, name, expected, answer draw.Line) draw.Line {
		return draw.Concat(n.Right(number), draw.Space(1), name.ClipMiddle(probe).Fit(probe), expected.Right(bits),
			draw.Space(2), answer).Clip(in.W)
	}
	var rows draw.Block
	for i, c := range id.Clues {
		rows = append(rows,
			row(dim(fmt.Sprint(i+1)), plain(c.Probe), draw.Textf(draw.Dim, "%.1f", c.Bits), bold(c.Value)))
	}
	if id.Next != "" {
		rows = append(rows, row(draw.Text(draw.Accent, "→"), draw.Text(draw.Accent, id.Next), nil, nil))
	}
	rows = rows[max(len(rows)-max(in.H-1, 0), 0):]
	return draw.Box{Title: plain("Questions")}.Draw(s,
		append(draw.Block{row(nil, dim("probe"), dim("bits"), dim("answer"))}, rows...))
}

// ranking draws the likeliest outcomes as meters, in the colours of their curves.
func (p Identification) ranking(s draw.Size) draw.Block {
	box, in := draw.Box{Title: plain("Likeliest")}, s.Inner()
	if len(p.Snapshot.Identification.Clues) == 0 {
		return box.Draw(s, emptyMessage("", "All models start even.", in))
	}
	outcomes := report.ViewOf(p.Snapshot).Outcomes()
	outcomes = outcomes[:min(len(outcomes), max(in.H, 0))]
	name := min(widest(len(outcomes), func(i int) string { return outcomes[i].Model }), 3*in.W/5)
	var body draw.Block
	for i, o := range outcomes {
		label := draw.Concat(plain(o.Model).ClipMiddle(name).Fit(name), dim(report.Percent(o.Share)).Right(7))
		body = append(body, draw.Concat(label, draw.Space(1), draw.Meter(draw.Series(i), o.Share, in.W-name-8)))
	}
	return box.Draw(s, body)
}

// chances draws how the chances of the two likeliest outcomes have moved.
func (p Identification) chances(s draw.Size) draw.Block {
	id, v := p.Snapshot.Identification, report.ViewOf(p.Snapshot)
	box := draw.Box{Title: plain("Chance by answer")}
	if len(id.Clues) == 0 {
		return box.Draw(s, emptyMessage("", "No answers yet.", s.Inner()))
	}
	chart := draw.Chart{Span: id.Queries, Top: 1, Label: report.Percent}
	var legend []draw.Line
	for i, o := range v.Outcomes()[:2] {
		chances := v.ChanceCurve(o.Model)
		curve := draw.Curve{Len: len(chances), At: func(n int) float64 { return chances[n] }, Style: draw.Series(i)}
		if i == 0 {
			curve.Stroke = draw.Thick
		}
		chart.Curves = append(chart.Curves, curve)
		legend = append(legend, draw.Concat(curve.Sample(), dim(" "+o.Model).ClipMiddle(s.Inner().W/2-4)))
	}
	return chartIn(box, chart, legend, s)
}
