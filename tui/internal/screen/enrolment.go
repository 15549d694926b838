package screen

import (
	"slices"
	"strings"

	"touchstone/core/report"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// Enrolment is the screen of a run that records trusted LLM endpoints.
type Enrolment struct {
	Snapshot core.Snapshot
	// Model and Probe are the selection.
	Model, Probe int
	Story        string
}

// Draw returns the screen.
func (e Enrolment) Draw(s draw.Size) draw.Block {
	b, en := draw.Blank(s), e.Snapshot.Enrolment
	list, rest := draw.Rect{Size: s}.CutTop(min(len(en.Models)+3, s.H/2))
	b.Put(list, e.list(list.Size))
	switch {
	case e.Snapshot.Step == 0 && e.Story != "":
		b.Put(rest, demoIntro(e.Story, rest.Size))
	case e.Snapshot.Step == 0 && !e.Snapshot.Done:
		b.Put(
			rest,
			draw.Box{
				Title: plain("What will be asked"),
			}.Draw(rest.Size, e.plannedCalls(rest.Inner().W).Head(rest.Inner())),
		)
	default:
		b.Put(rest, e.fingerprints(rest.Size))
	}
	return b
}

// Details is everything that is known about the enrolment, as a page.
func (e Enrolment) Details(w int) draw.Block {
	return paragraphs(Summary(e.Snapshot, e.Story, w), section("What is asked", e.plannedCalls(w)),
		section("Latest answer", lastAnswer(e.Snapshot.Enrolment.Last, w)))
}

// plannedCalls draws how many queries the enrolment will make, with its probes and notes.
func (e Enrolment) plannedCalls(w int) draw.Block {
	en, calls := e.Snapshot.Enrolment, 0
	for _, m := range en.Models {
		calls += m.Planned
	}
	return slices.Concat(
		fact("calls", plain(Count(calls, "query")+" to "+Count(len(en.Models), "model")), w),
		fact("probes", plain(strings.Join(en.Probes, ", ")), w),
		bullets(draw.Dim, e.Snapshot.Notes, w),
	)
}

// list draws the table of models with their progress.
func (e Enrolment) list(s draw.Size) draw.Block {
	en := e.Snapshot.Enrolment
	name := max(widest(len(en.Models), func(i int) string { return en.Models[i].Label }), 5)
	return draw.Table{
		Columns: []draw.Column{
			{Title: "model", Width: min(name, 16), Grow: 3, Max: name, Middle: true},
			{Title: "answers", Width: 14, Right: true},
			{Title: "progress", Width: 10, Grow: 1, Max: 40},
			{Title: "failed", Width: 6, Right: true},
			{Title: "endpoint", Width: 16, Grow: 2},
		},
		Rows: len(en.Models), Cursor: e.Model,
		Row: func(i int, widths []int) []draw.Line {
			m := en.Models[i]
			failed := dim("0")
			if m.Failures > 0 {
				failed = draw.Text(draw.Warn, withCommas(m.Failures))
			}
			meter := draw.Meter(draw.Accent, float64(m.Answers)/float64(m.Planned), widths[2])
			return []draw.Line{plain(m.Label), plain(outOf(m.Answers, m.Planned)), meter, failed, dim(m.Endpoint)}
		},
	}.In(draw.Box{Title: plain("Models"), Note: spend(en.Spend).In(draw.Dim), Active: true}, s)
}

// fingerprints shows the selected model's answers to as many probes as fit,
// from the selected probe on.
func (e Enrolment) fingerprints(s draw.Size) draw.Block {
	var all []core.Histogram
	if models := e.Snapshot.Enrolment.Models; e.Model < len(models) {
		all = models[e.Model].Fingerprint
	}
	if len(all) == 0 {
		return draw.Box{Title: plain("Answers")}.Draw(s, emptyMessage("", "No answers yet.", s.Inner()))
	}
	b := draw.Blank(s)
	across := min(max(s.W/38, 1), len(all))
	down := min(max(s.H/14, 1), len(all)/across)
	for n := range across * down {
		x, y := n%across, n/across
		r := draw.Rect{X: s.W * x / across, Y: s.H * y / down}
		r.Size = draw.Size{W: s.W*(x+1)/across - r.X, H: s.H*(y+1)/down - r.Y}
		i := (e.Probe + n) % len(all)
		box := draw.Box{Title: joinDots(plain("Answers"), plain(all[i].Probe)), Note: dim(outOf(i+1, len(all)))}
		b.Put(r, box.Draw(r.Size, histogram(report.ViewOf(e.Snapshot), all[i], false, r.Inner())))
	}
	return b
}
