package chart

import (
	"image/color"

	"touchstone/core/internal/view"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
)

var (
	textColor    = color.NRGBA{0x1f, 0x23, 0x28, 0xff}
	muted        = color.NRGBA{0x59, 0x63, 0x6e, 0xff}
	gridGrey     = color.NRGBA{0xe4, 0xe7, 0xeb, 0xff}
	blue         = color.NRGBA{0x00, 0x72, 0xb2, 0xff}
	vermilion    = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	green        = color.NRGBA{0x00, 0x9e, 0x73, 0xff}
	purple       = color.NRGBA{0xcc, 0x79, 0xa7, 0xff}
	amber        = color.NRGBA{0xe6, 0x9f, 0x00, 0xff}
	skyBlue      = color.NRGBA{0x56, 0xb4, 0xe9, 0xff}
	maxSeries    = len(seriesColors)
	seriesColors = [...]color.NRGBA{blue, vermilion, green, purple, amber, skyBlue}
)

// pale returns c made mostly transparent.
func pale(c color.NRGBA) color.NRGBA {
	c.A = 0x2c
	return c
}

// mark is how some data looks, in the plot and in its legend alike.
type mark struct {
	color color.NRGBA
	// line is its thickness, in tenths of an em; zero draws no line.
	line vg.Length
	// dashes alternate line and gap, in ems.
	dashes []vg.Length
	shape  draw.GlyphDrawer
	// area marks a band, a bar or a cell.
	area bool
}

// series returns the color and the shape of the i-th curve.
func series(i int) mark {
	shapes := []draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.PyramidGlyph{}, draw.BoxGlyph{}, draw.RingGlyph{}, draw.TriangleGlyph{},
		draw.SquareGlyph{},
	}
	return mark{color: seriesColors[i], line: 1.6, shape: shapes[i]}
}

// threshold returns the style of the dashed line that marks a limit.
func threshold() mark { return mark{color: textColor, line: 1, dashes: []vg.Length{0.5, 0.3}} }

// guide returns the style of the dotted line that marks a value to compare with.
func guide() mark { return mark{color: muted, line: 1, dashes: []vg.Length{0.12, 0.25}} }

// verdictEntry returns the label, colour and shape that stand for a verdict.
func verdictEntry(v core.Verdict) legendEntry {
	m := mark{color: muted, shape: draw.RingGlyph{}}
	switch v {
	case core.Verified:
		m = mark{color: blue, shape: draw.CircleGlyph{}}
	case core.Refused:
		m = mark{color: vermilion, shape: cross{}}
	case core.Abstained:
		m = mark{color: amber, shape: draw.PyramidGlyph{}}
	case core.Skipped:
		m.shape = draw.SquareGlyph{}
	}
	return legendEntry{view.VerdictWord(v), m}
}

// verdictEntries returns the legend for the verdicts that occur.
func verdictEntries(occurs map[core.Verdict]bool) []legendEntry {
	var keys []legendEntry
	for _, v := range []core.Verdict{core.Verified, core.Refused, core.Abstained, core.Undecided, core.Skipped} {
		if occurs[v] {
			keys = append(keys, verdictEntry(v))
		}
	}
	return keys
}

// These are shapes: cross is bolder than gonum's, and verticalBar marks a gate on a row.
type (
	cross       struct{}
	verticalBar struct{}
)

func (cross) DrawGlyph(c *draw.Canvas, g draw.GlyphStyle, p vg.Point) {
	line, r := draw.LineStyle{Color: g.Color, Width: g.Radius * 0.6}, g.Radius
	c.StrokeLine2(line, p.X-r, p.Y-r, p.X+r, p.Y+r)
	c.StrokeLine2(line, p.X-r, p.Y+r, p.X+r, p.Y-r)
}

func (verticalBar) DrawGlyph(c *draw.Canvas, g draw.GlyphStyle, p vg.Point) {
	c.StrokeLine2(draw.LineStyle{Color: g.Color, Width: g.Radius * 0.4}, p.X, p.Y-1.8*g.Radius, p.X, p.Y+1.8*g.Radius)
}

// stroke draws a line through the points in the mark's colour, width and dashes.
func (m mark) stroke(s page, c draw.Canvas, points ...vg.Point) {
	if m.line == 0 || len(points) < 2 {
		return
	}
	style := draw.LineStyle{Color: m.color, Width: m.line * s.em / 10}
	for _, dash := range m.dashes {
		style.Dashes = append(style.Dashes, dash*s.em)
	}
	c.StrokeLines(style, points)
}

// dot draws the mark's shape, if it has one, at a point.
func (m mark) dot(s page, c draw.Canvas, at vg.Point) {
	if m.shape != nil {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: m.color, Radius: 0.32 * s.em, Shape: m.shape}, at)
	}
}

func fillBox(c draw.Canvas, paint color.Color, from, to vg.Point) {
	c.FillPolygon(paint, []vg.Point{from, {X: to.X, Y: from.Y}, to, {X: from.X, Y: to.Y}})
}

// width is the room that the mark takes in a legend.
func (m mark) width(s page) vg.Length {
	if m.line > 0 {
		return 2.4 * s.em
	}
	return 1.4 * s.em
}

// sample draws the mark in a legend, to the right of left.
func (m mark) sample(s page, c draw.Canvas, left vg.Point) {
	right := left.Add(vg.Point{X: m.width(s) - 0.4*s.em})
	if half := (vg.Point{Y: 0.4 * s.em}); m.area {
		fillBox(c, m.color, left.Sub(half), right.Add(half))
	}
	m.stroke(s, c, left, right)
	m.dot(s, c, left.Add(right).Scale(0.5))
}
