package chart

import (
	"fmt"
	"html"
	"io"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"

	"touchstone/core"
)

// svgCanvas makes gonum's SVG keep its layout in a viewer that lacks gonum's
// font: it names others, and holds each text to the width that it was given.
type svgCanvas struct {
	*vgsvg.Canvas
	textHandler textHandler
	title       string
	widths      []vg.Length
}

func (s *svgCanvas) FillString(face font.Face, at vg.Point, line string) {
	width, _, _ := s.textHandler.Box(line, face.Font)
	s.widths = append(s.widths, width)
	s.Canvas.FillString(face, at, line)
}

// WriteTo writes the SVG, adding a title and giving each text a fixed width and fallback fonts.
func (s *svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var plain, out strings.Builder
	if _, err := s.Canvas.WriteTo(&plain); err != nil {
		return 0, err
	}
	// What is drawn has been escaped, so only an element can match.
	parts := strings.Split(plain.String(), "<text ")
	out.WriteString(
		strings.Replace(parts[0], "<g ", "<title>"+html.EscapeString(core.Visible(s.title))+"</title>\n<g ", 1),
	)
	for i, part := range parts[1:] {
		fmt.Fprintf(
			&out, `<text xml:space="preserve" textLength="%.1f" lengthAdjust="spacingAndGlyphs" %s`, s.widths[i],
			strings.Replace(part, "font-family:Liberation Sans",
				"font-family:Liberation Sans,Arial,Helvetica,sans-serif", 1),
		)
	}
	n, err := io.WriteString(w, out.String())
	return int64(n), err
}
