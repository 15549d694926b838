// Package screen draws the screens. Each is a plain value, and its picture is a
// pure function of that value and a size: no clock, store or engine is read.
package screen

import (
	"math"
	"strconv"
	"strings"
	"time"

	"touchstone/core/report"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// plain returns s as a line in the ordinary style.
func plain(s string) draw.Line { return draw.Text(draw.Plain, s) }

// dim returns s as a line in the dim style.
func dim(s string) draw.Line { return draw.Text(draw.Dim, s) }

// bold returns s as a bold line.
func bold(s string) draw.Line { return draw.Text(draw.Bold, s) }

// joinDots joins the parts that are not empty with middle dots.
func joinDots(parts ...draw.Line) draw.Line {
	return draw.Join(draw.Text(draw.Faint, " · "), parts...)
}

// verdictSymbol returns a verdict's symbol and style, so that color alone never tells it.
func verdictSymbol(v core.Verdict) (string, draw.Style) {
	switch v {
	case core.Verified:
		return "✓", draw.Good
	case core.Refused:
		return "✗", draw.Bad
	case core.Abstained:
		return "?", draw.Warn
	case core.Skipped:
		return "–", draw.Dim
	}
	return "…", draw.Dim
}

func verdictIcon(v core.Verdict) draw.Line {
	glyph, style := verdictSymbol(v)
	return draw.Text(style, glyph)
}

func verdictLabel(v core.Verdict) draw.Line {
	glyph, style := verdictSymbol(v)
	if v == core.Undecided {
		return dim(glyph + " undecided")
	}
	return draw.Text(style, glyph+" "+string(v))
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
	return withCommas(n) + " " + noun
}

func withCommas(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && n > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

func outOf(n, total int) string {
	if total <= 0 {
		return withCommas(n)
	}
	return withCommas(n) + " of " + withCommas(total)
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

// fitEndpoint fits an endpoint into w cells. Commands differ most at their ends,
// and the others at their starts.
func fitEndpoint(endpoint string, w int) draw.Line {
	if strings.HasPrefix(endpoint, "cmd:") {
		return plain(endpoint).ClipMiddle(w)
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

// wrapText wraps text to w cells, keeping its own line breaks.
func wrapText(style draw.Style, text string, w int) draw.Block {
	var b draw.Block
	for line := range strings.Lines(text) {
		b = append(b, draw.Text(style, strings.TrimRight(line, "\r\n")).Wrap(w)...)
	}
	return b
}

// bullets draws items as a bulleted list, wrapped to w cells.
func bullets(style draw.Style, items []string, w int) draw.Block {
	var b draw.Block
	for _, item := range items {
		b = append(b, draw.WrapBeside(dim("• "), draw.Text(style, item), w)...)
	}
	return b
}

// labelWidth is the usual room for the label of a fact.
const labelWidth = 12

// fact is a labelled value, or nothing when the value is empty.
func fact(label string, value draw.Line, w int) draw.Block {
	if len(value) == 0 {
		return nil
	}
	return draw.WrapBeside(dim(label).Fit(labelWidth), value, w)
}

// factList lays facts out with their values in one column. An endpoint's own text gets two rows at most.
func factList(facts []report.Fact, w int) draw.Block {
	var b draw.Block
	label := min(max(widest(len(facts), func(i int) string { return facts[i].Name })+1, labelWidth), w/2)
	for _, f := range facts {
		style := draw.Plain
		if f.Warning {
			style = draw.Warn
		}
		rows := draw.WrapBeside(dim(f.Name).Fit(label), draw.Text(style, f.Value), w)
		if f.Quoted {
			rows = rows.Head(draw.Size{W: w, H: 2})
		}
		b = append(b, rows...)
	}
	return b
}

// paragraphs stacks the blocks that are not empty, a blank row apart.
func paragraphs(blocks ...draw.Block) draw.Block {
	var b draw.Block
	for _, block := range blocks {
		if len(block) > 0 && len(b) > 0 {
			b = append(b, nil)
		}
		b = append(b, block...)
	}
	return b
}

// section puts a heading over a block, unless it is empty.
func section(title string, body draw.Block) draw.Block {
	if len(body) == 0 {
		return nil
	}
	return append(draw.Block{bold(title)}, body...)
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
