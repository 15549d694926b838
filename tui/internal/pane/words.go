// Package pane draws the screens. Each is a plain value, and its picture is a
// pure function of that value and a size: no clock, store or engine is read.
package pane

import (
	"math"
	"strconv"
	"strings"
	"time"

	"touchstone/core/report"

	"touchstone/core"
	"touchstone/tui/internal/ink"
)

func plain(s string) ink.Line { return ink.Text(ink.Plain, s) }
func dim(s string) ink.Line   { return ink.Text(ink.Dim, s) }
func bold(s string) ink.Line  { return ink.Text(ink.Bold, s) }

// dotted joins the parts that are not empty with middle dots.
func dotted(parts ...ink.Line) ink.Line { return ink.Join(ink.Text(ink.Faint, " · "), parts...) }

// sign gives a verdict a shape as well as a colour.
func sign(v core.Verdict) (string, ink.Style) {
	switch v {
	case core.Verified:
		return "✓", ink.Good
	case core.Refused:
		return "✗", ink.Bad
	case core.Abstained:
		return "?", ink.Warn
	case core.Skipped:
		return "–", ink.Dim
	}
	return "…", ink.Dim
}

func mark(v core.Verdict) ink.Line {
	glyph, style := sign(v)
	return ink.Text(style, glyph)
}

func verdict(v core.Verdict) ink.Line {
	glyph, style := sign(v)
	if v == core.Undecided {
		return dim(glyph + " undecided")
	}
	return ink.Text(style, glyph+" "+string(v))
}

// Count returns a number with its noun, such as "1,200 calls".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return grouped(n) + " " + noun
}

func grouped(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && n > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func outOf(n, total int) string {
	if total <= 0 {
		return grouped(n)
	}
	return grouped(n) + " of " + grouped(total)
}

func date(t time.Time) string { return t.Format("2006-01-02 15:04") }

// roundUp returns a round top for an axis that must reach v.
func roundUp(v float64) float64 {
	for _, top := range []float64{0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 2, 4} {
		if v <= top {
			return top
		}
	}
	return math.Ceil(v/4) * 4
}

// spelled fits an endpoint into w cells. Commands differ most at their ends,
// and the others at their starts.
func spelled(endpoint string, w int) ink.Line {
	if strings.HasPrefix(endpoint, "cmd:") {
		return plain(endpoint).Shorten(w)
	}
	return plain(endpoint).Clip(w)
}

// widest measures the longest of n names.
func widest(n int, name func(int) string) int {
	w := 0
	for i := range n {
		w = max(w, plain(name(i)).Width())
	}
	return w
}

// prose wraps text to w cells, keeping its own line breaks.
func prose(style ink.Style, text string, w int) ink.Block {
	var b ink.Block
	for line := range strings.Lines(text) {
		b = append(b, ink.Text(style, strings.TrimRight(line, "\r\n")).Wrap(w)...)
	}
	return b
}

func bullets(style ink.Style, items []string, w int) ink.Block {
	var b ink.Block
	for _, item := range items {
		b = append(b, ink.Hang(dim("• "), ink.Text(style, item), w)...)
	}
	return b
}

// labelWidth is the usual room for the label of a fact.
const labelWidth = 12

// fact is a labelled value, or nothing when the value is empty.
func fact(label string, value ink.Line, w int) ink.Block {
	if len(value) == 0 {
		return nil
	}
	return ink.Hang(dim(label).Fit(labelWidth), value, w)
}

// factList lays facts out with their values in one column. An endpoint's own text gets two rows at most.
func factList(facts []report.Fact, w int) ink.Block {
	var b ink.Block
	label := min(max(widest(len(facts), func(i int) string { return facts[i].Name })+1, labelWidth), w/2)
	for _, f := range facts {
		style := ink.Plain
		if f.Warning {
			style = ink.Warn
		}
		rows := ink.Hang(dim(f.Name).Fit(label), ink.Text(style, f.Value), w)
		if f.Quoted {
			rows = rows.Head(ink.Size{W: w, H: 2})
		}
		b = append(b, rows...)
	}
	return b
}

// paragraphs stacks the blocks that are not empty, a blank row apart.
func paragraphs(blocks ...ink.Block) ink.Block {
	var b ink.Block
	for _, block := range blocks {
		if len(block) > 0 && len(b) > 0 {
			b = append(b, nil)
		}
		b = append(b, block...)
	}
	return b
}

// section puts a heading over a block, unless it is empty.
func section(title string, body ink.Block) ink.Block {
	if len(body) == 0 {
		return nil
	}
	return append(ink.Block{bold(title)}, body...)
}

// Matches reports whether any of the texts holds every word of the filter.
func Matches(filter string, texts ...string) bool {
	if filter == "" {
		return true
	}
	all := strings.ToLower(strings.Join(texts, " "))
	for word := range strings.FieldsSeq(strings.ToLower(filter)) {
		if !strings.Contains(all, word) {
			return false
		}
	}
	return true
}
