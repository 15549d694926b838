package screen

import (
	"slices"

	"touchstone/core/report"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// Admission is the screen of a run that records a trusted MCP server.
type Admission struct {
	Snapshot core.Snapshot
	// Tool is the selection. With none, the lower pane describes the whole run.
	Tool   string
	Filter string
	Story  string
}

// Tools returns the tools that pass the filter.
func (a Admission) Tools() []core.AdmittedTool {
	return slices.DeleteFunc(slices.Clone(a.Snapshot.Admission.Tools), func(t core.AdmittedTool) bool {
		return !Matches(a.Filter, t.Tool, t.Skipped)
	})
}

// Selected returns the tool under the cursor, which is the first until one is chosen.
func (a Admission) Selected() (core.AdmittedTool, bool) {
	tools := a.Tools()
	if len(tools) == 0 {
		return core.AdmittedTool{}, false
	}
	return tools[a.cursor(tools)], true
}

// cursor returns the index of the selected tool, or 0 if it is not listed.
func (a Admission) cursor(tools []core.AdmittedTool) int {
	return max(slices.IndexFunc(tools, func(t core.AdmittedTool) bool { return t.Tool == a.Tool }), 0)
}

// Draw returns the screen.
func (a Admission) Draw(s draw.Size) draw.Block {
	b := draw.Blank(s)
	list, detail := listLayout(s, len(a.Snapshot.Admission.Tools), 7)
	b.Put(list, a.list(list.Size))
	in := detail.Inner()
	box, body := draw.Box{Title: plain("What will be called")}, a.plannedCalls(in.W)
	if t, ok := a.Selected(); ok && a.Snapshot.Calls > 0 {
		box.Title, body = plain(t.Tool), paragraphs(a.toolFacts(t, in.W), bullets(draw.Dim, a.Snapshot.Notes, in.W))
	}
	if w, ok := a.shownWitness(); ok {
		box = draw.Box{
			Title: joinDots(plain("Early witness"), plain(w.Tool)),
			Note:  draw.Textf(draw.Bad, "✗ differed %d×", w.Repeats), Foot: diffLegend(w.Diff),
		}
		body = paragraphs(callLines(w.Calls, in), transcriptLines(w.Diff, w.Want, in))
	}
	b.Put(detail, box.Draw(detail.Size, body.Head(in)))
	return b
}

// witnessOf returns a tool's early witness, if a diff has found one.
func (a Admission) witnessOf(tool string) (core.EarlyWitness, bool) {
	for _, w := range a.Snapshot.Admission.Witnesses {
		if w.Tool == tool {
			return w, true
		}
	}
	return core.EarlyWitness{}, false
}

// shownWitness returns the early witness of the selected tool, or the first of all until a tool is chosen.
func (a Admission) shownWitness() (core.EarlyWitness, bool) {
	if all := a.Snapshot.Admission.Witnesses; a.Tool == "" && len(all) > 0 {
		return all[0], true
	}
	return a.witnessOf(a.Tool)
}

// Details is everything that is known about the selected tool, as a page.
func (a Admission) Details(w int) draw.Block {
	var tool draw.Block
	if t, ok := a.Selected(); ok {
		tool = section(t.Tool, a.toolFacts(t, w))
	}
	return paragraphs(tool, section("What is called", a.plannedCalls(w)), Summary(a.Snapshot, a.Story, w))
}

// plannedCalls says how many calls the admission will make, and where they run.
func (a Admission) plannedCalls(w int) draw.Block {
	ad := a.Snapshot.Admission
	tools, writers, calls := 0, 0, 0
	for _, t := range ad.Tools {
		if t.Skipped != "" {
			continue
		}
		if tools, calls = tools+1, calls+t.PlannedCalls; !t.ReadOnly {
			writers++
		}
	}
	where := draw.Text(draw.Good, "in the sandbox: a scratch folder and a stand-in network")
	if !ad.Sandbox {
		where = draw.Text(draw.Warn, "unconfined: calls have their real effects")
	}
	what := joinDots(
		draw.Textf(draw.Plain, "%s of %d, at most %s", Count(tools, "tool"), len(ad.Tools), Count(calls, "call")),
	)
	if writers > 0 && !ad.Sandbox {
		what = joinDots(what, draw.Textf(draw.Warn, "%d not marked read-only", writers))
	}
	return slices.Concat(fact("calls", what, w), fact("runs", where, w),
		fact("endpoint", plain(ad.Endpoint).ClipMiddle(2*(w-20)), w), bullets(draw.Dim, a.Snapshot.Notes, w))
}

// list draws the table of tools with their progress.
func (a Admission) list(s draw.Size) draw.Block {
	ad, tools := a.Snapshot.Admission, a.Tools()
	box := draw.Box{Title: plain("Tools"), Note: dim(ad.Server), Active: true}
	switch {
	case len(ad.Tools) == 0 && !a.Snapshot.Done:
		return box.Draw(
			s,
			emptyMessage("The server has not been asked for its tools yet.",
				"n starts it and lists them, and calls none.", s.Inner()),
		)
	case len(tools) == 0:
		return box.Draw(s, emptyMessage("No tool to show.", "Esc clears a filter.", s.Inner()))
	}
	name := max(widest(len(tools), func(i int) string { return tools[i].Tool }), 4)
	return draw.Table{
		Columns: []draw.Column{
			{Title: "tool", Width: min(name, 24), Grow: 2, Max: name},
			{Title: "calls", Width: 7, Right: true},
			{Title: "progress", Width: 8, Grow: 1, Max: 24},
			{Title: "probes", Width: 6, Right: true, DropOrder: 1},
			{Title: "state", Width: 29, Grow: 2},
		},
		Rows:   len(tools),
		Cursor: a.cursor(tools),
		Row: func(i int, widths []int) []draw.Line {
			t := tools[i]
			if t.Skipped != "" {
				return []draw.Line{dim(t.Tool), nil, nil, nil, dim("– skipped: " + t.Skipped)}
			}
			calls, meter := plain(withCommas(t.Calls)), draw.Meter(draw.Accent,
				float64(t.Calls)/float64(t.PlannedCalls), widths[2])
			if a.Snapshot.Done {
				meter = draw.Meter(draw.Dim, 1, widths[2])
			} else if t.Calls == 0 {
				calls = dim("≤" + withCommas(t.PlannedCalls))
			}
			return []draw.Line{plain(t.Tool), calls, meter, plain(withCommas(t.Probes)), a.toolState(t)}
		},
	}.In(box, s)
}

// toolState returns the text of a tool's state column, such as "reached" or "searching".
func (a Admission) toolState(t core.AdmittedTool) draw.Line {
	if _, ok := a.witnessOf(t.Tool); ok {
		return draw.Text(draw.Bad, "✗ early witness")
	}
	var noise draw.Line
	if len(t.Masks) > 0 {
		noise = draw.Text(draw.Masked, "~ "+Count(len(t.Masks), "mask"))
	}
	if t.SelfDistance > 0 {
		noise = joinDots(noise, draw.Text(draw.Warn, "noisy"))
	}
	switch shortfall := report.ViewOf(a.Snapshot).Shortfall(t); {
	case t.Reached:
		return joinDots(draw.Text(draw.Good, "✓ reached"), noise)
	case shortfall != "":
		return joinDots(draw.Text(draw.Warn, "! "+shortfall), noise)
	case t.Calls > 0:
		return draw.Text(draw.Accent, "… searching")
	case t.ReadOnly:
		return dim("read-only")
	}
	return draw.Text(draw.Warn, "may write")
}

// toolFacts draws what admission found about a tool, with its masks.
func (a Admission) toolFacts(t core.AdmittedTool, w int) draw.Block {
	b := factList(report.ViewOf(a.Snapshot).AdmittedFacts(t), w)
	for _, m := range t.Masks {
		kind := m.Kind
		if m.Manual {
			kind += ", added by hand"
		}
		b = slices.Concat(b, fact("~ mask", joinDots(draw.Text(draw.Masked, m.Path), plain(kind)), w),
			fact("", dim(m.Why), w))
	}
	return b
}
