package screen

import (
	"slices"

	"touchstone/core"
	"touchstone/core/report"
	"touchstone/tui/internal/draw"
)

// checkLabelWidth is the room for a check's name and state.
const checkLabelWidth = 24

// drawCheckup returns the screen of an audit that has no reference. The checks get the rows that they need, and the
// other panes what is left.
func (a Audit) drawCheckup(s draw.Size) draw.Block {
	b := draw.Blank(s)
	head, rest := draw.Rect{Size: s}.CutTop(4)
	b.Put(head, a.checkupProgress(head.Size))
	rows := checkRows(a.Snapshot.Audit.Checkup.Checks, rest.Inner())
	checks := rest
	if rest.H-len(rows)-2 >= 5 {
		checks, rest = rest.CutTop(len(rows) + 2)
		a.putCheckupPanes(b, rest)
	}
	b.Put(checks, draw.Box{Title: plain("Checks"), Active: true}.Draw(checks.Size, rows))
	return b
}

// putCheckupPanes draws the counts beside the latest answer, or beside the notes when no answer is coming.
func (a Audit) putCheckupPanes(b draw.Block, r draw.Rect) {
	left, right := r.CutLeft(max(r.W/3, 34))
	b.Put(left, promptCounts(a.Snapshot.Audit.Checkup.Prompts, left.Size))
	if last := a.Snapshot.Audit.Last; last != nil && !a.Snapshot.Done {
		box := draw.Box{Title: joinDots(plain("Latest answer"), plain(last.Probe))}
		b.Put(right, box.Draw(right.Size, lastAnswer(last, right.Inner().W).Head(right.Inner())))
		return
	}
	b.Put(right, notes(a.Snapshot.Notes, right.Size))
}

// checkupProgress draws what is audited, and what it may cost or has cost.
func (a Audit) checkupProgress(s draw.Size) draw.Block {
	au := a.Snapshot.Audit
	progress := joinDots(plain(outOf(au.Queries, au.Plan.Queries)+" queries"), spend(au.Spend))
	if a.Snapshot.Step == 0 {
		progress = plain(report.ViewOf(a.Snapshot).CheckupCost())
	}
	box := draw.Box{Title: plain("Audit"), Note: dim("no reference")}
	return box.Draw(s, draw.Block{fitEndpoint(au.Endpoint, s.Inner().W), progress})
}

// checkRows draws each check with its state and reason. It shortens the longest reasons until all the checks fit.
func checkRows(checks []core.CheckResult, s draw.Size) draw.Block {
	for most := s.H; ; most-- {
		var rows draw.Block
		for _, c := range checks {
			label := draw.Concat(plain(string(c.Kind)).Fit(10), checkState(c.State)).Fit(checkLabelWidth)
			reason := plain(c.Reason)
			if c.State == core.CheckPending {
				reason = dim(c.Reason)
			}
			row := draw.WrapBeside(label, reason, s.W)
			if len(row) > most {
				row = slices.Clone(row[:max(most, 1)])
				row[len(row)-1] = draw.Concat(row[len(row)-1], dim(" …")).Clip(s.W)
			}
			rows = append(rows, row...)
		}
		if len(rows) <= s.H || most <= 1 {
			return rows
		}
	}
}

// checkState returns a state with the symbol and style of the verdict that is nearest to it.
func checkState(state core.CheckState) draw.Line {
	glyph, style := verdictSymbol(map[core.CheckState]core.Verdict{
		core.CheckPassed: core.Verified, core.CheckFailed: core.Refused, core.CheckNoted: core.Abstained,
		core.CheckNotMade: core.Skipped,
	}[state])
	return draw.Text(style, glyph+" "+string(state))
}

// promptCounts draws the tokens that were reported for each length of prompt.
func promptCounts(prompts []core.PromptCount, s draw.Size) draw.Block {
	box := draw.Box{Title: plain("Prompts")}
	if len(prompts) == 0 {
		return box.Draw(s, emptyMessage("", "No answers yet.", s.Inner()))
	}
	return draw.Table{
		Columns: []draw.Column{
			{Title: "bytes sent", Width: 10, Right: true}, {Title: "tokens reported", Width: 15, Right: true},
		},
		Rows: len(prompts), Cursor: -1,
		Row: func(i int, _ []int) []draw.Line {
			tokens := dim("–")
			if prompts[i].Tokens > 0 {
				tokens = plain(withCommas(prompts[i].Tokens))
			}
			return []draw.Line{plain(withCommas(prompts[i].Bytes)), tokens}
		},
	}.In(box, s)
}

// checkupDetails is everything that is known about an audit that has no reference, as a page.
func (a Audit) checkupDetails(w int) draw.Block {
	return paragraphs(Summary(a.Snapshot, a.Story, w),
		section("Evidence", factList(report.ViewOf(a.Snapshot).AuditFacts(), w)),
		section("Latest answer", lastAnswer(a.Snapshot.Audit.Last, w)))
}
