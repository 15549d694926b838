package screen

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"touchstone/core/report"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// Audit is the screen of a run that questions or compares LLM endpoints.
type Audit struct {
	Snapshot core.Snapshot
	// Probe selects the histogram.
	Probe int
	Story string
}

// chartRows is the least height of the box of the evidence. Findings may take the room of the panes below it.
const chartRows = 7

// Draw returns the screen.
func (a Audit) Draw(s draw.Size) draw.Block {
	if a.Snapshot.Audit.Checkup != nil {
		return a.drawCheckup(s)
	}
	b := draw.Blank(s)
	plan, rest := draw.Rect{Size: s}.CutTop(4)
	b.Put(plan, a.plan(plan.Size))
	if a.Snapshot.Step == 0 {
		if a.Story != "" {
			b.Put(rest, demoIntro(a.Story, rest.Size))
		} else {
			b.Put(rest, Plan{Plan: a.Snapshot.Audit.Plan}.powerPanes(rest.Size))
		}
		return b
	}
	if items := a.Snapshot.Notes; s.H >= tall && len(items) > 0 {
		var below draw.Rect
		rest, below = rest.CutTop(rest.H - min(2*len(items)+2, 7))
		b.Put(below, notes(items, below.Size))
	}
	if found := a.Snapshot.Audit.Findings; len(found) > 0 {
		box := findingsBox(found, draw.Size{W: s.W, H: max(rest.H-chartRows, 3)})
		// Every dilution shows two back ends, and its fraction says more. The details keep the finding.
		minor := len(found) == 1 && found[0].Kind == core.FindingBackends && a.Snapshot.Verdict == core.Refused
		if !minor || rest.H-len(box) >= chartRows+5 {
			var above draw.Rect
			above, rest = rest.CutTop(len(box))
			b.Put(above, box)
		}
	}
	left, right := rest.CutLeft(s.W / 2)
	if rest.H < chartRows+5 {
		b.Put(left, a.evidence(left.Size))
		b.Put(right, a.answers(right.Size))
		return b
	}
	evidence, fraction := left.CutTop(left.H - 5)
	answers, models := right.CutTop(right.H - min(max(len(a.Snapshot.Audit.Likeliest)+2, 5), right.H/3))
	b.Put(evidence, a.evidence(evidence.Size))
	b.Put(fraction, a.fraction(fraction.Size))
	b.Put(answers, a.answers(answers.Size))
	b.Put(models, a.models(models.Size))
	return b
}

// Details is everything that is known about the audit, as a page.
func (a Audit) Details(w int) draw.Block {
	if a.Snapshot.Audit.Checkup != nil {
		return a.checkupDetails(w)
	}
	au, facts := a.Snapshot.Audit, factList(report.ViewOf(a.Snapshot).AuditFacts(), w)
	return paragraphs(Summary(a.Snapshot, a.Story, w), section("Evidence", facts),
		section("Latest answer", lastAnswer(au.Last, w)), section("Plan", planFacts(au.Plan, w)))
}

// lastAnswer draws the latest prompt, its answer and the value that it was counted as.
func lastAnswer(last *core.Answer, w int) draw.Block {
	if last == nil {
		return nil
	}
	s := draw.Size{W: w, H: 8}
	return slices.Concat(fact("asked", plain(cutToArea(last.Prompt, s)), w),
		fact("answered", plain(cutToArea(last.Text, s)), w), fact("counted as", plain(last.Value), w))
}

// spend formats the tokens used and their cost.
func spend(s core.Spend) draw.Line {
	var tokens, cost draw.Line
	if n := s.InputTokens + s.OutputTokens; n > 0 {
		tokens = plain(Count(n, "token"))
	}
	if s.Cost > 0 {
		cost = draw.Textf(draw.Plain, "cost %.4f", s.Cost)
	}
	return joinDots(tokens, cost)
}

// plan draws the box that says what is audited, how many queries are done and what power the plan has.
func (a Audit) plan(s draw.Size) draw.Block {
	au, w := a.Snapshot.Audit, s.Inner().W
	who := fitEndpoint(au.Endpoint, max(w/2, w-15-plain(au.Plan.Claimed).Width()))
	if au.Plan.Claimed != "" {
		relation := " claims to be "
		if a.Snapshot.Session.Kind == core.KindCompare {
			relation = " against "
		}
		who = draw.Concat(who, dim(relation), bold(au.Plan.Claimed))
	}
	used := spend(au.Spend)
	if au.Queries == 0 {
		if used = spend(au.Plan.Expected); len(used) > 0 {
			used = draw.Concat(dim("expects "), used)
		}
	}
	if au.PValue != nil {
		used = joinDots(used, draw.Textf(draw.Bold, "p = %.2g", *au.PValue))
	}
	progress := joinDots(plain(outOf(au.Queries, au.Plan.Queries)+" queries"), used)
	var power draw.Line
	if len(au.Plan.Candidates) > 0 {
		power = dim("power " + report.Percent(au.Plan.Power) + " against " + report.ViewOf(a.Snapshot).Threat())
	}
	note := joinDots(dim(string(au.Plan.Method)), draw.Textf(draw.Dim, "α %g", au.Plan.Alpha))
	if au.Sequential {
		note = joinDots(note, dim("sequential"))
	}
	return draw.Box{Title: plain("Plan"), Note: note}.Draw(s, draw.Block{who, joinDots(progress, power)})
}

// evidence draws the chart of the evidence against the claimed model, with its threshold.
func (a Audit) evidence(s draw.Size) draw.Block {
	au := a.Snapshot.Audit
	box := draw.Box{Title: plain("Evidence against the claim")}
	if len(au.Curve) == 0 {
		return box.Draw(s, emptyMessage("", "No answers yet.", s.Inner()))
	}
	span := max(au.Plan.Queries, len(au.Curve))
	low, high, counted := 0.0, au.Threshold*1.1, false
	for _, p := range au.Curve {
		low, high, counted = min(low, p.Evidence), max(high, p.Evidence, p.Counts), counted || p.Counts > 0
	}
	v := report.ViewOf(a.Snapshot)
	final, tested := v.FinalEvidence()
	low, high = min(low, final), max(high, final)
	if kind := v.RefusedFor(); kind != "" {
		box.Title, box.Note = plain("Evidence"), draw.Text(draw.Bad, "refused for "+kind)
	}
	bar := draw.Curve{Len: span, At: func(int) float64 { return au.Threshold }, Style: draw.Bad, Stroke: draw.Dashed}
	odds := draw.Curve{
		Len: len(au.Curve), At: func(i int) float64 { return au.Curve[i].Evidence }, Style: draw.Accent,
		Stroke: draw.Thick,
	}
	chart := draw.Chart{
		Curves: []draw.Curve{bar, odds}, Span: span, Bottom: math.Floor(low), Top: math.Ceil(max(high, 1)),
		Label: func(v float64) string { return fmt.Sprintf("%.1f", v) },
	}
	meaning := " guide"
	if au.Sequential || tested {
		meaning = " refuses"
	}
	legend := []draw.Line{draw.Concat(odds.Sample(), dim(" log₁₀ odds")), draw.Concat(bar.Sample(), dim(meaning))}
	add := func(name string, c draw.Curve) {
		chart.Curves = slices.Insert(chart.Curves, len(chart.Curves)-1, c)
		legend[0] = draw.Concat(odds.Sample(), dim(" odds"))
		legend = slices.Insert(legend, len(legend)-1, draw.Concat(c.Sample(), dim(" "+name)))
	}
	if counted {
		add("counts", draw.Curve{
			Len: len(au.Curve), At: func(i int) float64 { return au.Curve[i].Counts }, Style: draw.Series(1),
		})
	}
	if tested {
		add("final", endingAt(odds, final))
	}
	return chartIn(box, chart, legend, s)
}

// endingAt returns a thin curve that runs under c, and leaves it at its last point for the given value.
func endingAt(c draw.Curve, value float64) draw.Curve {
	return draw.Curve{Len: c.Len, Style: draw.Warn | draw.Bold, At: func(i int) float64 {
		if i == c.Len-1 {
			return value
		}
		return c.At(i)
	}}
}

// fraction draws the estimated share of answers from another model, with its interval.
func (a Audit) fraction(s draw.Size) draw.Block {
	au, w := a.Snapshot.Audit, s.Inner().W
	box := draw.Box{Title: plain("Fraction from another model")}
	if au.Fraction == nil {
		return box.Draw(s, emptyMessage("", "No estimate yet.", s.Inner()))
	}
	f, style := *au.Fraction, draw.Accent
	if a.Snapshot.Done {
		_, style = verdictSymbol(a.Snapshot.Verdict)
	}
	v := draw.Interval{Low: f.Low, At: f.Estimate, High: f.High, Gate: -1}
	scale := draw.Block{draw.SpaceBetween(dim("0%"), dim("100%"), w)}
	if e := au.Plan.Epsilon; e > 0 && e < 1 {
		limit := dim("limit " + report.Percent(e))
		v.Gate = e
		x := min(max(int(e*float64(w))-limit.Width()/2, 3), w-5-limit.Width())
		scale.Put(draw.Rect{X: x, Size: draw.Size{W: limit.Width(), H: 1}}, draw.Block{limit})
	}
	share, bounds, source := report.ViewOf(a.Snapshot).Fraction()
	if bounds == "" {
		v.At, bounds = f.Low, " from "
	} else {
		bounds = " (" + bounds + ") "
	}
	return box.Draw(s, draw.Block{draw.Concat(bold(share), dim(bounds), plain(source)), v.Draw(style, w), scale[0]})
}

// answers draws the histogram of answers to the selected probe.
func (a Audit) answers(s draw.Size) draw.Block {
	all := a.Snapshot.Audit.Histograms
	if len(all) == 0 {
		return draw.Box{Title: plain("Answers")}.Draw(s, emptyMessage("", "No answers yet.", s.Inner()))
	}
	i := min(a.Probe, len(all)-1)
	box := draw.Box{Title: joinDots(plain("Answers"), plain(all[i].Probe)), Active: len(all) > 1}
	if len(all) > 1 {
		box.Note = dim(outOf(i+1, len(all)))
	}
	return box.Draw(s, histogram(report.ViewOf(a.Snapshot), all[i], true, s.Inner()))
}

// histogram draws the commonest answers as bars: the reference's share, and
// the suspect's beside it when paired.
func histogram(v report.View, h core.Histogram, paired bool, s draw.Size) draw.Block {
	bins, trusted, suspect := v.Shares(h)
	sort.SliceStable(bins, func(i, j int) bool { return bins[i].Larger() > bins[j].Larger() })
	if bins = bins[:min(len(bins), max(s.H-1, 0))]; len(bins) == 0 {
		return nil
	}
	label := min(max(widest(len(bins), func(i int) string { return bins[i].Value }), 3), s.W/2)
	w := s.W - label - 1
	if paired {
		label = min(label, max(s.W-32, s.W/6))
		w = (s.W - label - 1) / 2
	}
	bar := func(style draw.Style, share float64) draw.Line {
		return draw.Concat(dim(report.Percent(share)).Right(5), draw.Space(1),
			draw.Bar(style, share/bins[0].Larger(), w-6))
	}
	head := draw.Concat(draw.Space(label+2), draw.Textf(draw.Dim, "trusted (%d)", trusted).Fit(w-1))
	if paired {
		head = draw.Concat(head, draw.Textf(draw.Dim, " suspect (%d)", suspect))
	}
	out := draw.Block{head}
	for _, b := range bins {
		row := draw.Concat(plain(b.Value).Right(label), draw.Space(1), bar(draw.Series(0), b.Reference))
		if paired {
			row = draw.Concat(row, bar(draw.Series(1), b.Suspect))
		}
		out = append(out, row)
	}
	return out
}

// models draws the enrolled models, ranked by how likely each is to have given the answers.
func (a Audit) models(s draw.Size) draw.Block {
	au, in := a.Snapshot.Audit, s.Inner()
	box := draw.Box{Title: plain("Likeliest single source")}
	ranking, whyNone := report.ViewOf(a.Snapshot).Ranking()
	if len(ranking) == 0 {
		return box.Draw(s, emptyMessage("", whyNone, in))
	}
	name := min(widest(len(ranking), func(i int) string { return ranking[i].Model }), in.W/2)
	var body draw.Block
	for _, m := range ranking[:min(len(ranking), in.H)] {
		style := draw.Series(1)
		if m.Model == au.Plan.Claimed {
			style = draw.Series(0)
		}
		label := draw.Concat(plain(m.Model).ClipMiddle(name).Fit(name), dim(report.Percent(m.Share)).Right(7))
		body = append(body, draw.Concat(label, draw.Space(1), draw.Meter(style, m.Share, in.W-name-8)))
	}
	return box.Draw(s, body)
}
