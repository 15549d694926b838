package screen

import (
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/report"
	"touchstone/tui/internal/draw"
)

// RuleResult is a log as one rule judges it.
type RuleResult struct {
	Rule     core.Rule
	Snapshot core.Snapshot
	Err      error
}

// Gates is the screen that judges one log by every rule.
type Gates struct {
	// Own is the run's scoring, and Scoring the one being tried.
	Own, Scoring core.Scoring
	// RuleResults is nil while they are being worked out.
	RuleResults []RuleResult
	Candidate   int
	Tool        string
}

var ruleMeanings = map[core.Rule]string{
	core.RuleAnytime:   "Two sequential tests that hold whenever you look or stop. One repeated witness refuses.",
	core.RuleStrict:    "The nearest candidate wins. A tie, or a sole candidate, abstains.",
	core.RuleFixed:     "Distance at most 0.5, and a lead of at least 0.05, whatever the number of probes.",
	core.RuleHoeffding: "Distance within a Hoeffding radius of the trusted server's own, and a lead of twice that.",
	core.RuleFinite:    "As hoeffding, with the smaller radius for drawing from the bank without replacement.",
	core.RuleExact:     "An exact tail on the count of mismatches. For a steady tool, any mismatch refuses.",
	core.RuleDoubling:  "Looks after 8, 16, 32… probes, sharing δ among the looks.",
}

// Draw returns the screen.
func (g Gates) Draw(s draw.Size) draw.Block {
	b := draw.Blank(s)
	settings, rest := draw.Rect{Size: s}.CutTop(3)
	rules, meaning := rest.CutTop(len(core.Rules()) + 3)
	if s.H >= tall && g.RuleResults != nil && g.RuleResults[g.cursor()].Err == nil {
		var curve draw.Rect
		meaning, curve = meaning.CutTop(meaning.H * 2 / 5)
		b.Put(curve,
			Run{Snapshot: g.RuleResults[g.cursor()].Snapshot, Candidate: g.Candidate, Tool: g.Tool}.curve(curve.Size))
	}
	b.Put(settings, g.settings(settings.Size))
	b.Put(rules, g.rules(rules.Size))
	b.Put(meaning, g.ruleExplanation(meaning.Size))
	return b
}

// settings draws the scoring settings with their keys, and stars those that differ from the run's own.
func (g Gates) settings(s draw.Size) draw.Block {
	setting := func(key, name string, value, own any) draw.Line {
		shown := bold(fmt.Sprint(value))
		if value != own {
			shown = draw.Textf(draw.Warn|draw.Bold, "%v*", value)
		}
		if value == 0.0 {
			shown = bold("whole bank")
		}
		return draw.Concat(Hint{key, name + " "}.line(), shown)
	}
	box := draw.Box{Title: plain("Settings"), Note: dim("the run's own")}
	if g.Scoring != g.Own {
		box.Note = draw.Text(draw.Warn, "* what-if: same log, no new calls")
	}
	return box.Draw(s, draw.Block{draw.Join(draw.Space(3),
		setting("c", "comparison", g.Scoring.Compare, g.Own.Compare),
		setting("d", "δ", g.Scoring.Delta, g.Own.Delta),
		setting("a", "α", g.Scoring.Alpha, g.Own.Alpha),
		setting("e", "resolution", g.Scoring.Resolution, g.Own.Resolution),
	)})
}

// candidate returns the i-th candidate's result under the rule, or an empty one.
func (r RuleResult) candidate(i int) core.Candidate {
	if v := r.Snapshot.Verification; v != nil && i < len(v.Candidates) {
		return v.Candidates[i]
	}
	return core.Candidate{}
}

// rules draws a table of how each decision rule judges the selected tool and the whole run.
func (g Gates) rules(s draw.Size) draw.Block {
	box := draw.Box{Title: plain("Rules"), Active: true}
	if g.RuleResults == nil {
		return box.Draw(s, waiting("Scoring the log under each rule", s.Inner()))
	}
	box.Title = joinDots(box.Title, plain(g.RuleResults[0].candidate(g.Candidate).Endpoint).ClipMiddle(s.W/2-8),
		plain(g.Tool))
	if t := checkOf(g.RuleResults[g.cursor()].candidate(g.Candidate), g.Tool); t.Probes > 0 {
		box.Foot = draw.Textf(draw.Plain, "distance %.3f after %s", t.Distance, Count(t.Probes, "probe"))
	}
	top := gaugeTop(len(g.RuleResults),
		func(i int) core.ToolCheck { return checkOf(g.RuleResults[i].candidate(g.Candidate), g.Tool) })
	table := draw.Table{
		Columns: []draw.Column{
			{Title: "rule", Width: 11},
			{Title: "distance", Width: 8, DropOrder: 1},
			{Width: 16, Grow: 1, Max: 60, DropOrder: 2},
			{Title: "distance gate", Width: 13, Grow: 1, Max: 16},
			{Title: "gap gate", Width: 8},
			{Title: "this tool", Width: 21, Grow: 1, Max: 26},
			{Title: "whole run", Width: 11},
		},
		Rows:   len(g.RuleResults),
		Cursor: g.cursor(),
		Row: func(i int, widths []int) []draw.Line {
			r := g.RuleResults[i]
			name := plain(string(r.Rule))
			if r.Rule == g.Own.Rule {
				name = draw.Concat(name, dim(" own"))
			}
			if r.Err != nil {
				return []draw.Line{name, nil, nil, nil, nil, draw.Text(draw.Warn, "! cannot be scored"), nil}
			}
			t := checkOf(r.candidate(g.Candidate), g.Tool)
			gates := report.GatesOf(r.candidate(g.Candidate), t)
			return []draw.Line{
				name, distance(t), distanceGauge(t, top, widths[2]), gateCell(gates.DistanceLimit),
				gateCell(gates.GapLimit), verdictOrProbesNeeded(t), verdictLabel(r.Snapshot.Verdict),
			}
		},
	}
	table.Columns[2].Title = gaugeAxis(top, table.Widths(s.Inner().W)[2])
	return table.In(box, s)
}

// cursor returns the index of the selected rule.
func (g Gates) cursor() int {
	return max(slices.IndexFunc(g.RuleResults, func(r RuleResult) bool { return r.Rule == g.Scoring.Rule }), 0)
}

// gateCell draws a gate's words, after a mark for its state.
func gateCell(c report.GateCell) draw.Line {
	switch {
	case c.Warning:
		return draw.Text(draw.Warn, "! "+c.Text)
	case c.State == core.GatePassed:
		return draw.Text(draw.Good, "✓ "+c.Text)
	case c.State == core.GateFailed:
		return draw.Text(draw.Bad, "✗ "+c.Text)
	case c.State == core.GateOpen:
		return dim("… " + c.Text)
	case c.Text != "":
		return dim("– " + c.Text)
	}
	return dim("–")
}

func verdictOrProbesNeeded(t core.ToolCheck) draw.Line {
	if t.Needs > 0 && (t.Verdict == core.Undecided || t.Verdict == core.Abstained) {
		return draw.Text(draw.Warn, "needs "+Count(t.Needs, "more probe"))
	}
	return verdictLabel(t.Verdict)
}

// ruleExplanation says what the selected rule does, and why it gave its verdict.
func (g Gates) ruleExplanation(s draw.Size) draw.Block {
	w := s.Inner().W
	body := wrapText(draw.Dim, ruleMeanings[g.Scoring.Rule], w)
	if g.RuleResults != nil {
		r := g.RuleResults[g.cursor()]
		if r.Err != nil {
			body = append(body, Failure(r.Err.Error(), core.Remedy(r.Err), s.Inner())...)
		} else {
			body = append(body, wrapText(draw.Plain, checkOf(r.candidate(g.Candidate), g.Tool).Reason, w)...)
		}
		if left := s.Inner().H - len(body) - 1; left > 2 {
			body = paragraphs(body, g.verdictMatrix(draw.Size{W: w, H: left}))
		}
	}
	return draw.Box{Title: plain("Under " + string(g.Scoring.Rule))}.Draw(s, body.Head(s.Inner()))
}

// verdictMatrix gives each candidate's verdict under each rule.
func (g Gates) verdictMatrix(s draw.Size) draw.Block {
	v := g.RuleResults[g.cursor()].Snapshot.Verification
	if v == nil {
		return nil
	}
	name := max(widest(len(v.Candidates), func(i int) string { return v.Candidates[i].Endpoint }), 9)
	columns := []draw.Column{{Title: "candidate", Width: 9, Grow: 9, Max: name}}
	names := shortNamesOf(v.Candidates)
	for _, r := range g.RuleResults {
		columns = append(columns, draw.Column{Title: string(r.Rule), Width: len(r.Rule), Grow: 1, Max: 11})
	}
	return draw.Table{
		Columns: columns, Rows: len(v.Candidates), Cursor: g.Candidate,
		Row: func(i int, widths []int) []draw.Line {
			row := []draw.Line{names.fit(v.Candidates[i].Endpoint, widths[0])}
			for j, r := range g.RuleResults {
				cell := verdictLabel(r.candidate(i).Verdict)
				if widths[j+1] < 11 {
					cell = verdictIcon(r.candidate(i).Verdict)
				}
				row = append(row, cell)
			}
			return row
		},
	}.Draw(s)
}
