package pane

import (
	"encoding/json"
	"slices"

	"touchstone/core"
	"touchstone/core/report"
	"touchstone/tui/internal/ink"
)

// transcriptLines draws the diff of a probe in about s.H rows or fewer, with
// the most telling parts first: what differs, then what else the server did
// and replied, and last the details of its effects that agree.
func transcriptLines(d core.Diff, want json.RawMessage, s ink.Size) ink.Block {
	rest, effects := report.SplitEffects(d, want)
	var changed, agreed, details ink.Block
	for _, e := range effects {
		switch {
		case e.Differs() && len(changed) < s.H:
			changed = append(changed, effectLines(e.Headings, e.Changed, s)...)
		case !e.Differs() && len(agreed) < s.H:
			agreed = append(agreed, effectLines(e.Headings, nil, s)...)
		}
		if len(e.Unchanged) > 0 && len(details) < s.H {
			details = append(details, effectLines(e.Headings, e.Unchanged, s)...)
		}
	}
	replies := diffLines(rest, s)
	if len(details) > 0 {
		details = append(ink.Block{dim("what agrees in these effects")}, details...)
	}
	if slices.ContainsFunc(rest, isChange) {
		return paragraphs(changed, replies, agreed, details)
	}
	return paragraphs(changed, agreed, replies, details)
}

// effectLines draws what the server did, and under it some of its fields.
func effectLines(headings, fields core.Diff, s ink.Size) ink.Block {
	var b ink.Block
	for _, heading := range headings {
		sign, style := diffSign(heading.Op)
		if heading.Op == core.DiffSame {
			sign = "•"
		}
		b = append(b, ink.Hang(ink.Text(style, sign+" "), ink.Text(style|ink.Bold, within(heading.Text, s)), s.W)...)
	}
	for i, line := range fields {
		if len(b) >= s.H {
			return append(b, dim("… "+Count(len(fields)-i, "more line")))
		}
		sign, style := diffSign(line.Op)
		key := dim(within(line.Path, s) + ": ")
		b = append(b, ink.Hang(ink.Text(style, sign+"   "), ink.Cat(key, lineText(fields, i, s)), s.W)...)
	}
	return b
}
