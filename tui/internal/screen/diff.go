package screen

import (
	"slices"
	"strings"
	"unicode/utf8"

	"touchstone/core/report"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// maxLineBytes bounds how much of one line of a reply is shown. It is about what a page of details holds.
const maxLineBytes = 256 << 10

// diffLines draws a diff in about s.H rows or fewer. Leaves are grouped under
// their parent's path, and where a line was replaced, the part that changed
// stands out.
func diffLines(d core.Diff, s draw.Size) draw.Block {
	var b draw.Block
	d, heading := fromFirstChange(d, s), ""
	for i, line := range d {
		if len(b) >= s.H {
			return append(b, dim("… "+Count(len(d)-i, "more line")))
		}
		parent, key := splitPath(d, i, s.W/3)
		if parent != "" && parent != heading {
			b, heading = append(b, dim(parent).ClipMiddle(s.W)), parent
		}
		sign, style := diffSign(line.Op)
		b = append(b, draw.WrapBeside(draw.Text(style, sign+" "), draw.Concat(dim(key), lineText(d, i, s)), s.W)...)
	}
	return b
}

// lineText draws the text of d[i], set against the line that it replaced, if any.
func lineText(d core.Diff, i int, s draw.Size) draw.Line {
	_, style := diffSign(d[i].Op)
	if before, changed, after, paired := report.ShortLine(d, i); paired {
		return highlight(before, changed, after, style, s)
	}
	return draw.Text(style, cutToArea(d[i].Text, s))
}

func isChange(l core.DiffLine) bool { return l.Op == core.DiffWant || l.Op == core.DiffGot }

// splitPath divides a line's path into a heading and a key of up to room
// bytes. The lines of one text have no key: their whole path is the heading.
func splitPath(d core.Diff, i, room int) (parent, key string) {
	path, sharing := d[i].Path, 0
	for _, near := range d[max(i-2, 0):min(i+3, len(d))] {
		if near.Path == path {
			sharing++
		}
	}
	if _, _, _, paired := report.SplitLine(d, i); paired {
		sharing--
	}
	dot := strings.LastIndexByte(path, '.')
	if sharing > 1 || dot <= 0 || len(path)-dot > room {
		return path, ""
	}
	return path[:dot], path[dot+1:] + ": "
}

// fromFirstChange drops leading context that would push every change out of view.
func fromFirstChange(d core.Diff, s draw.Size) core.Diff {
	first := slices.IndexFunc(d, isChange)
	rows := 0
	for _, l := range d[:max(first, 0)] {
		rows += 2 + len(l.Text)/max(s.W, 1)
	}
	if rows > s.H/3 {
		return d[first:]
	}
	return d
}

// diffSign returns the symbol and style that mark a kind of diff line.
func diffSign(op core.DiffOp) (string, draw.Style) {
	switch op {
	case core.DiffWant:
		return "-", draw.Good
	case core.DiffGot:
		return "+", draw.Bad
	case core.DiffMasked:
		return "~", draw.Masked
	case core.DiffGap:
		return "⋮", draw.Dim
	}
	return " ", draw.Plain
}

// diffLegend explains the signs that a diff uses.
func diffLegend(d core.Diff) draw.Line {
	var parts []draw.Line
	for _, entry := range []struct {
		op   core.DiffOp
		name string
	}{{core.DiffWant, "trusted"}, {core.DiffGot, "suspect"}, {core.DiffMasked, "masked"}} {
		if slices.ContainsFunc(d, func(l core.DiffLine) bool { return l.Op == entry.op }) {
			sign, style := diffSign(entry.op)
			parts = append(parts, draw.Text(style, sign+" "+entry.name))
		}
	}
	return draw.Join(draw.Space(2), parts...)
}

// highlight draws a line with its changed part marked, and skips a long common start.
func highlight(before, changed, after string, style draw.Style, s draw.Size) draw.Line {
	marked := style | draw.Reverse
	if len(changed) > 2*(len(before)+len(after)) {
		marked = style
	}
	if keep := max(s.W*s.H/16, 24); len(before) > 2*keep {
		before = "…" + before[runeStart(before, len(before)-keep):]
	}
	part := draw.Size{W: s.W, H: max(s.H/4, 1)}
	return draw.Concat(draw.Text(style, before), draw.Text(marked, cutToArea(changed, s)),
		draw.Text(style, cutToArea(after, part)))
}

func runeStart(s string, i int) int {
	for i > 0 && i < len(s) && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}

// cutToArea cuts text that could not fit the area anyway, so that a huge reply
// costs no more to draw than a small one.
func cutToArea(text string, s draw.Size) string {
	if limit := min(max(s.W*s.H, 0), maxLineBytes); len(text) > limit {
		return text[:runeStart(text, limit)] + "…"
	}
	return text
}
