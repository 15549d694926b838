package chart

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"touchstone/core"
)

// textHandler draws one line of any script, which gonum's own handler cannot: its
// PNG drops what the built-in font lacks, and its PDF garbles all but Latin-1.
//
// In SVG the viewer finds the fonts. Elsewhere such a line is drawn as outlines,
// from the built-in font or a system one, and a character that neither has is
// spelled as its code point. All text passes through here, and is made visible.
type textHandler struct {
	text.Plain
	format Format
}

func (l textHandler) Lines(line string) []string { return []string{line} }

// Extents returns the font's metrics with the descent set to zero, because gonum's axes would otherwise shift their
// labels up by it.
func (l textHandler) Extents(f font.Font) font.Extents {
	extents := l.Plain.Extents(f)
	extents.Descent = 0
	return extents
}

// Box measures a line of text. The width of a character that no font has is estimated.
func (l textHandler) Box(line string, f font.Font) (width, height, depth vg.Length) {
	face := l.Fonts.Lookup(f, f.Size)
	for _, r := range l.drawable(face, line) {
		if g, ok := findGlyph(face.Face, r, l.format != SVG); ok {
			width += g.advance() * f.Size
		} else {
			width += vg.Length(uniseg.StringWidth(string(r))) * 0.55 * f.Size
		}
	}
	extents := face.Extents()
	return width, extents.Ascent, extents.Descent
}

// drawable escapes the control characters in line. Outside SVG, it also spells a character that no font has as
// <U+XXXX>.
func (l textHandler) drawable(face font.Face, line string) string {
	line = norm.NFC.String(core.Visible(line))
	if l.format == SVG {
		return line
	}
	var b strings.Builder
	for _, r := range line {
		if _, ok := findGlyph(face.Face, r, true); ok {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "<U+%04X>", r)
		}
	}
	return b.String()
}

// Draw draws a line of text: as text in SVG and for plain ASCII in PDF, and otherwise as glyph outlines.
func (l textHandler) Draw(c vg.Canvas, line string, style text.Style, at vg.Point) {
	if line == "" {
		return
	}
	face := l.Fonts.Lookup(style.Font, style.Font.Size)
	width, ascent, descent := l.Box(line, style.Font)
	start := vg.Point{X: vg.Length(style.XAlign) * width, Y: vg.Length(style.YAlign)*(ascent+descent) + descent}
	line = l.drawable(face, line)

	c.Push()
	defer c.Pop()
	c.SetColor(style.Color)
	c.Translate(at)
	if style.Rotation != 0 {
		c.Rotate(style.Rotation)
	}
	ascii := !strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII })
	// gonum's PDF canvas also fails on a bold font.
	if l.format == SVG || l.format == PDF && ascii && style.Font.Weight == 0 {
		c.FillString(face, start, line)
		return
	}
	var path vg.Path
	for _, r := range line {
		g, _ := findGlyph(face.Face, r, true)
		path = g.appendOutline(path, start, style.Font.Size)
		start.X += g.advance() * style.Font.Size
	}
	if len(path) > 0 {
		c.Fill(path)
	}
}
