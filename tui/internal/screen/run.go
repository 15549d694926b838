package screen

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/report"
	"touchstone/tui/internal/draw"
)

// maxCurves is how many candidates share the chart.
const maxCurves = 4

// levelTolerance is how far a distance may move while its curve still looks level.
const levelTolerance = 0.001

// Run is the screen of a verification.
type Run struct {
	Snapshot core.Snapshot
	// Candidate and Tool are the selection.
	Candidate int
	Tool      string
	Filter    string
	// Exchange is the probe on show, once it has been fetched.
	Exchange *core.Exchange
	// Story explains a demo.
	Story string
	// Scroll is how far the probe pane is scrolled.
	Scroll int
}

// Candidates returns the indexes of the candidates that pass the filter. One
// that fits none of them is taken to be meant for the tools.
func (r Run) Candidates() []int {
	var all, kept []int
	for i, c := range r.Snapshot.Verification.Candidates {
		if all = append(all, i); Matches(r.Filter, c.Endpoint, string(c.Verdict)) {
			kept = append(kept, i)
		}
	}
	if kept == nil {
		return all
	}
	return kept
}

// Tools returns the selected candidate's tools that pass the filter, or all of
// them when none does. Those that were refused come first.
func (r Run) Tools() []core.ToolCheck {
	var refused, others []core.ToolCheck
	for _, t := range r.candidate().Tools {
		if t.Verdict == core.Refused {
			refused = append(refused, t)
		} else {
			others = append(others, t)
		}
	}
	all := slices.Concat(refused, others)
	kept := slices.DeleteFunc(slices.Clone(all), func(t core.ToolCheck) bool {
		return !Matches(r.Filter, t.Tool, string(t.Verdict))
	})
	if len(kept) == 0 {
		return all
	}
	return kept
}

// candidate returns the selected candidate, or an empty one.
func (r Run) candidate() core.Candidate {
	if all := r.Snapshot.Verification.Candidates; r.Candidate < len(all) {
		return all[r.Candidate]
	}
	return core.Candidate{}
}

// Check returns the evidence on the selected tool of the selected candidate.
func (r Run) Check() core.ToolCheck { return checkOf(r.candidate(), r.Tool) }

// checkOf returns a candidate's result for a tool, or an empty one with that name.
func checkOf(c core.Candidate, tool string) core.ToolCheck {
	for i := range c.Tools {
		if c.Tools[i].Tool == tool {
			return c.Tools[i]
		}
	}
	return core.ToolCheck{Tool: tool}
}

// Layout says where the panes go.
func (r Run) Layout(s draw.Size) RunFrame {
	f := runLayout(s, len(r.Snapshot.Verification.Candidates), len(r.candidate().Tools), len(r.notes()))
	if r.diffNeedsChartsRoom() {
		return f.withoutCurve()
	}
	return f
}

// diffNeedsChartsRoom reports whether the chart would show only level lines, when there is a change to read or the run
// is over. Until then the chart stays, so that the panes stand still while they are watched.
func (r Run) diffNeedsChartsRoom() bool {
	t := r.Check()
	if t.Witness == nil && len(t.CardDiff) == 0 && len(r.candidate().Instructions) == 0 && !r.Snapshot.Done {
		return false
	}
	all := r.Snapshot.Verification.Candidates
	for _, i := range r.chartedCandidates() {
		if i >= len(all) {
			continue
		}
		points := checkOf(all[i], r.Tool).Curve
		for _, p := range points {
			if math.Abs(p.Distance-points[0].Distance) > levelTolerance {
				return false
			}
		}
	}
	return true
}

// notes returns the run's notes, after a demo's story once the demo has begun.
func (r Run) notes() []string {
	if r.Story != "" && r.Snapshot.Step > 0 {
		return append([]string{r.Story}, r.Snapshot.Notes...)
	}
	return r.Snapshot.Notes
}

// Draw returns the screen.
func (r Run) Draw(s draw.Size) draw.Block {
	f, b := r.Layout(s), draw.Blank(s)
	if r.Story != "" && r.Snapshot.Step == 0 {
		_, below := draw.Rect{X: f.Candidates.X, Size: draw.Size{W: f.Candidates.W, H: s.H}}.CutTop(f.Candidates.H)
		if f.Tools.Y == 0 {
			b.Put(draw.Rect{Size: draw.Size{W: f.Tools.W, H: s.H}}, r.toolList(draw.Size{W: f.Tools.W, H: s.H}))
		}
		b.Put(f.Candidates, r.candidateList(f.Candidates.Size))
		b.Put(below, demoIntro(r.Story, below.Size))
		return b
	}
	b.Put(f.Tools, r.toolList(f.Tools.Size))
	b.Put(f.Candidates, r.candidateList(f.Candidates.Size))
	if !f.Curve.Empty() {
		b.Put(f.Curve, r.curve(f.Curve.Size))
	}
	b.Put(f.Probe, r.probe(f.Probe.Size))
	b.Put(f.Notes, notes(r.notes(), f.Notes.Size))
	return b
}

// demoIntro explains a demo before its first step.
func demoIntro(text string, s draw.Size) draw.Block {
	in := s.Inner()
	w := min(in.W-4, 76)
	start := draw.Concat(plain("Press "), Hint{"space", ""}.line(), plain("to run it, or "), Hint{"n", ""}.line(),
		plain("to take one step at a time."))
	body := paragraphs(wrapText(draw.Plain, text, w), draw.Block{start})
	return draw.Box{
		Title: plain("What you are about to see"),
	}.Draw(s, body.Fit(draw.Size{W: w, H: len(body)}).Centre(in))
}

// notes draws the items as a bulleted list in a box.
func notes(items []string, s draw.Size) draw.Block {
	return draw.Box{Title: plain("Notes")}.Draw(s, bullets(draw.Dim, items, s.Inner().W).Head(s.Inner()))
}

// candidateList draws the table of candidates, with their distances, gates and verdicts on the selected tool.
func (r Run) candidateList(s draw.Size) draw.Block {
	all, rows := r.Snapshot.Verification.Candidates, r.Candidates()
	name := max(widest(len(rows), func(i int) string { return all[rows[i]].Endpoint }), 8)
	gap := 8
	if len(all) == 1 {
		gap = 0
	}
	names := shortNamesOf(all)
	top := gaugeTop(len(all), func(i int) core.ToolCheck { return checkOf(all[i], r.Tool) })
	table := draw.Table{
		Columns: []draw.Column{
			{Title: "endpoint", Width: min(name, 15), Grow: 2, Max: name},
			{Title: "distance", Width: 8},
			{Width: 7, Grow: 1, Max: 60, DropOrder: 1},
			{Title: "distance gate", Width: 15, Grow: 1, Max: 18},
			{Title: "gap gate", Width: gap},
			{Title: "verdict", Width: 11},
		},
		Rows:   len(rows),
		Cursor: slices.Index(rows, r.Candidate),
		Row: func(i int, widths []int) []draw.Line {
			c := all[rows[i]]
			t := checkOf(c, r.Tool)
			gates := report.GatesOf(c, t)
			return []draw.Line{
				names.fit(c.Endpoint, widths[0]), distance(t), distanceGauge(t, top, widths[2]),
				gateCell(gates.Distance), gateCell(gates.Gap), verdictOrLead(c, t),
			}
		},
	}
	table.Columns[2].Title = gaugeAxis(top, table.Widths(s.Inner().W)[2])
	box := draw.Box{Title: plain("Candidates"), Active: true}
	box.Note = scoring(r.Snapshot.Verification.Scoring, s.W-box.Title.Width()-titleMargins)
	if hosts := r.Check().Hosts; len(hosts) > 0 {
		box.Foot = dim("the trusted tool calls " + strings.Join(hosts, ", "))
	}
	return table.In(box, s)
}

// titleMargins is the room in a box's top edge that is neither its title nor its note.
const titleMargins = 9

// scoring says how a run is judged, in as many phrases as fit in w cells.
func scoring(s core.Scoring, w int) draw.Line {
	phrases := report.ScoringWords(s)
	for len(phrases) > 1 && dim(strings.Join(phrases, " · ")).Width() > w {
		phrases = phrases[:len(phrases)-1]
	}
	return dim(strings.Join(phrases, " · "))
}

// distance returns a tool's distance, with an arrow if the last probe raised it.
func distance(t core.ToolCheck) draw.Line {
	if t.Probes == 0 {
		return dim("–")
	}
	l := draw.Textf(draw.Plain, "%.3f", t.Distance)
	if n := len(t.Curve); n > 1 && t.Curve[n-1].Distance > t.Curve[n-2].Distance {
		return draw.Concat(l, draw.Text(draw.Bad, " ↑"))
	}
	return l
}

// gaugeTop returns how far a gauge must reach to show n checks and their gates.
func gaugeTop(n int, check func(int) core.ToolCheck) float64 {
	top := 0.2
	for i := range n {
		top = max(top, 1.5*check(i).Distance, 1.5*check(i).DistanceGate.Threshold)
	}
	return min(roundUp(top), 1)
}

// gaugeAxis labels the two ends of a gauge of w cells.
func gaugeAxis(top float64, w int) string {
	return draw.SpaceBetween(plain("0"), draw.Textf(draw.Plain, "%g", top), w).String()
}

// distanceGauge draws a tool's distance with its interval and its gate, on a scale from 0 to top.
func distanceGauge(t core.ToolCheck, top float64, w int) draw.Line {
	if t.Probes == 0 {
		return draw.Repeat(draw.Faint, '·', w)
	}
	v := draw.Interval{Low: t.Low / top, At: t.Distance / top, High: t.High / top, Gate: -1}
	if t.DistanceGate.State != core.GateUnused {
		v.Gate = t.DistanceGate.Threshold / top
	}
	style := draw.Accent
	if t.Verdict != core.Undecided {
		_, style = verdictSymbol(t.Verdict)
	}
	return v.Draw(style, w)
}

// verdictOrLead returns a candidate's verdict, or says that an undecided one is nearest so far.
func verdictOrLead(c core.Candidate, t core.ToolCheck) draw.Line {
	if c.Verdict == core.Undecided && t.Probes > 0 && t.Gap > 0 && t.GapGate.State != core.GateUnused {
		return draw.Text(draw.Accent, "… leading")
	}
	return verdictLabel(c.Verdict)
}

// toolList draws the selected candidate's tools, each with its progress or verdict.
func (r Run) toolList(s draw.Size) draw.Block {
	tools, decided := r.Tools(), 0
	for _, t := range r.candidate().Tools {
		if t.Verdict != core.Undecided {
			decided++
		}
	}
	table := draw.Table{
		NoTitles: true,
		Columns:  []draw.Column{{Width: 14, Grow: 1}, {Width: 8, Right: true, DropOrder: 1}},
		Rows:     len(tools),
		Cursor:   slices.IndexFunc(tools, func(t core.ToolCheck) bool { return t.Tool == r.Tool }),
		Row: func(i int, widths []int) []draw.Line {
			t := tools[i]
			state := dim(string(t.Verdict))
			switch t.Verdict {
			case core.Undecided:
				state = draw.Meter(draw.Accent, float64(t.Probes)/float64(t.Planned), widths[1])
			case core.Refused:
				state = state.In(draw.Bad)
			case core.Abstained:
				state = dim("unsure")
			}
			return []draw.Line{draw.Concat(verdictIcon(t.Verdict), draw.Space(1), plain(t.Tool)), state}
		},
	}
	box := draw.Box{Title: plain("Tools"), Note: dim(outOf(decided, len(r.candidate().Tools)) + " settled")}
	if r.Snapshot.Step > 0 {
		box.Foot = dim(r.candidate().Coverage().String())
	}
	return table.In(box, s)
}

// curve draws the selected candidate's distance, its gate, and its rivals.
func (r Run) curve(s draw.Size) draw.Block {
	box, check := draw.Box{Title: plain("Distance by probe")}, r.Check()
	if check.Tool == core.WholeServer {
		return box.Draw(s, emptyMessage("", "This is what the server did outside any probe.", s.Inner()))
	}
	if len(check.Curve) == 0 {
		return box.Draw(s, emptyMessage("", "No answers yet.", s.Inner()))
	}
	chart := draw.Chart{Label: func(v float64) string { return fmt.Sprintf("%.2f", v) }}
	var legend []draw.Line
	names := shortNamesOf(r.Snapshot.Verification.Candidates)
	add := func(name string, c draw.Curve) {
		chart.Curves, chart.Span = append(chart.Curves, c), max(chart.Span, c.Len)
		legend = append(legend, draw.Concat(c.Sample(), draw.Space(1), names.fit(name, max(s.W/3-4, 12)).In(draw.Dim)))
	}
	if g := check.DistanceGate; g.State != core.GateUnused {
		add(
			"gate",
			draw.Curve{
				Len: len(check.Curve), At: func(i int) float64 { return check.Curve[i].Threshold }, Style: draw.Dim,
				Stroke: draw.Dashed,
			},
		)
		chart.Top = min(g.Threshold*1.2, 1)
	}
	for _, i := range r.chartedCandidates() {
		c := r.Snapshot.Verification.Candidates[i]
		points := checkOf(c, r.Tool).Curve
		curve := draw.Curve{
			Len: len(points), At: func(i int) float64 { return points[i].Distance }, Style: draw.Series(i),
		}
		if i == r.Candidate {
			curve.Stroke = draw.Thick
		}
		for j := 0; j < len(points); j += 1 + len(points)/512 {
			chart.Top = max(chart.Top, points[j].Distance)
		}
		add(c.Endpoint, curve)
	}
	chart.Top, chart.Span = roundUp(chart.Top), max(chart.Span, 10)
	slices.Reverse(legend)
	return chartIn(box, chart, legend, s)
}

// chartedCandidates returns the candidates to draw, the selected one last, so on top.
func (r Run) chartedCandidates() []int {
	others := slices.DeleteFunc(r.Candidates(), func(i int) bool { return i == r.Candidate })
	first := max(min(r.Candidate-1, len(others)-maxCurves+1), 0)
	return append(others[first:min(first+maxCurves-1, len(others))], r.Candidate)
}

// chartIn draws a chart in a box. The legend stands in the bottom edge, and if
// need be on such rows above it as can be spared.
func chartIn(box draw.Box, chart draw.Chart, entries []draw.Line, s draw.Size) draw.Block {
	in, legend := s.Inner(), draw.Block{nil}
	for _, e := range entries {
		n := len(legend) - 1
		if longer := draw.Join(draw.Space(2), legend[n], e); longer.Width() <= in.W-2 {
			legend[n] = longer
		} else if n < (in.H-3)/4 {
			legend = append(legend, e)
		}
	}
	box.Foot, legend = legend[len(legend)-1], legend[:len(legend)-1]
	in.H -= len(legend)
	body := chart.Draw(in).Fit(in)
	for _, row := range legend {
		body = append(body, row.Right(in.W-1))
	}
	return box.Draw(s, body)
}
