package screen

import (
	"encoding/json"
	"slices"

	"touchstone/core"
	"touchstone/core/report"
	"touchstone/tui/internal/draw"
)

// transcriptLines draws the diff of a probe in about s.H rows or fewer, with
// the strongest evidence first: what differs, then what else the server did
// and replied, and last the details of its effects that agree.
func transcriptLines(d core.Diff, want json.RawMessage, s draw.Size) draw.Block {
	rest, effects := report.SplitEffects(d, want)
	var changed, agreed, details draw.Block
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
		details = append(draw.Block{dim("what agrees in these effects")}, details...)
	}
	if slices.ContainsFunc(rest, isChange) {
		return paragraphs(changed, replies, agreed, details)
	}
	return paragraphs(changed, agreed, replies, details)
}

// effectLines draws what the server did, and under it some of its fields.
func effectLines(headings, fields core.Diff, s draw.Size) draw.Block {
	var b draw.Block
	for _, heading := range headings {
		sign, style := diffSign(heading.Op)
		if heading.Op == core.DiffSame {
			sign = "•"
		}
		b = append(
			b,
			draw.WrapBeside(draw.Text(style, sign+" "), draw.Text(style|draw.Bold, cutToArea(heading.Text, s)), s.W)...)
	}
	for i, line := range fields {
		if len(b) >= s.H {
			return append(b, dim("… "+Count(len(fields)-i, "more line")))
		}
		sign, style := diffSign(line.Op)
		key := dim(cutToArea(line.Path, s) + ": ")
		b = append(b, draw.WrapBeside(draw.Text(style, sign+"   "), draw.Concat(key, lineText(fields, i, s)), s.W)...)
	}
	return b
}
