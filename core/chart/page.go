package chart

import (
	"fmt"
	"image/color"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// figure is a plot before it is laid out. The legend stands between the
// heading and the body, so it can never cover data.
type figure struct {
	title, subtitle string
	legend          []legendEntry
	// note says what was left out, and footer where the plot came from.
	note, footer string
	// bodyHeight is what the body would like; a slide gives it what is left.
	bodyHeight vg.Length
	body       func(draw.Canvas)
}

// legendEntry is one entry of a legend.
type legendEntry struct {
	label string
	mark  mark
}

// page is what a figure is drawn on. Every length derives from em, the size of its type.
type page struct {
	width, em   vg.Length
	slide       bool
	textHandler textHandler
}

func newPage(format Format, slide bool) page {
	s := page{width: 9 * vg.Inch, em: 11, textHandler: textHandler{text.Plain{Fonts: font.DefaultCache}, format}}
	if slide {
		s.width, s.em, s.slide = 960, 18, true
	}
	return s
}

// style returns a text style whose size is a multiple of the page's font size.
func (s page) style(size vg.Length, textColor color.Color) text.Style {
	return text.Style{
		Color: textColor, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size * s.em},
		Handler: s.textHandler,
	}
}

// plain returns the style of ordinary text.
func (s page) plain() text.Style { return s.style(1, textColor) }

// small returns the style of labels.
func (s page) small() text.Style { return s.style(0.9, textColor) }

// bold returns a bold text style whose size is a multiple of the page's font size.
func (s page) bold(size vg.Length) text.Style {
	style := s.style(size, textColor)
	style.Font.Weight = xfont.WeightBold
	return style
}

// aligned returns style with the given alignment.
func aligned(style text.Style, x text.XAlignment, y text.YAlignment) text.Style {
	style.XAlign, style.YAlign = x, y
	return style
}

func (s page) margin() vg.Length     { return 1.6 * s.em }
func (s page) innerWidth() vg.Length { return s.width - 2*s.margin() }

// itemLimit returns how many items a page or a slide has room for.
func (s page) itemLimit(onPage, onSlide int) int {
	if s.slide {
		return onSlide
	}
	return onPage
}

// label is a piece of the heading, placed from the heading's top left corner.
type label struct {
	text  string
	style text.Style
	at    vg.Point
	mark  *mark
}

// heading lays out the title, the subtitle and the legend.
func (s page) heading(f *figure) (labels []label, height vg.Length) {
	add := func(style text.Style, lines []string) {
		for _, line := range lines {
			height += 1.3 * style.Font.Size
			labels = append(labels, label{text: line, style: style, at: vg.Point{Y: -height}})
		}
	}
	add(s.bold(1.45), []string{clip(s.bold(1.45), f.title, s.innerWidth())})
	height += 0.2 * s.em
	add(s.style(1, muted), wrap(s.plain(), f.subtitle, s.innerWidth(), s.itemLimit(4, 2)))
	height += 0.6 * s.em
	x := s.innerWidth()
	for _, k := range f.legend {
		name := clip(s.small(), k.label, s.innerWidth()-k.mark.width(s))
		width := k.mark.width(s) + s.small().Width(name)
		if x+width > s.innerWidth() {
			x, height = 0, height+1.4*s.em
		}
		labels = append(labels, label{name, s.small(), vg.Point{X: x, Y: -height}, &k.mark})
		x += width + 1.3*s.em
	}
	return labels, height + s.em
}

func (s page) footerHeight() vg.Length { return 2.4 * s.em }

// height returns the page's height: 16:9 for a slide, and otherwise what the figure needs.
func (s page) height(f *figure) vg.Length {
	if s.slide {
		return s.width * 9 / 16
	}
	_, heading := s.heading(f)
	return vg.Length(int(s.em + heading + f.bodyHeight + s.footerHeight()))
}

// draw paints a figure on a white page, with its heading and footer.
func (s page) draw(c draw.Canvas, f *figure) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	c = draw.Crop(c, s.margin(), -s.margin(), 0, -s.em)
	labels, height := s.heading(f)
	for _, l := range labels {
		at := l.at.Add(vg.Point{X: c.Min.X, Y: c.Max.Y})
		if l.mark != nil {
			l.mark.sample(s, c, at.Add(vg.Point{Y: 0.5 * s.em}))
			at.X += l.mark.width(s)
		}
		c.FillText(l.style, at, l.text)
	}
	faint, baseline := s.style(0.75, muted), c.Min.Y+0.7*s.em
	note := clip(faint, f.note, 0.75*s.innerWidth())
	c.FillText(aligned(faint, text.XRight, text.YBottom), vg.Point{X: c.Max.X, Y: baseline}, note)
	c.FillText(faint, vg.Point{X: c.Min.X, Y: baseline}, clip(faint, f.footer, s.innerWidth()-faint.Width(note)-s.em))
	f.body(draw.Crop(c, 0, 0, s.footerHeight(), -height))
}

// panels divides a canvas into n cells, row by row.
func (s page) panels(c draw.Canvas, n, columns int) []draw.Canvas {
	tiles := draw.Tiles{Cols: columns, Rows: (n + columns - 1) / columns, PadX: 1.5 * s.em, PadY: s.em}
	cells := make([]draw.Canvas, n)
	for i := range cells {
		cells[i] = tiles.At(c, i%columns, i/columns)
	}
	return cells
}

// caption writes a line at the top of a panel, and returns the rest of it.
func (s page) caption(c draw.Canvas, line string) draw.Canvas {
	style := aligned(s.bold(0.95), text.XCenter, text.YTop)
	c.FillText(style, vg.Point{X: c.Center().X, Y: c.Max.Y}, clip(style, line, c.Size().X))
	return draw.Crop(c, 0, 0, 0, -1.5*s.em)
}

// noteLeftOut notes that only the worst of some things are shown, if that is so.
func (f *figure) noteLeftOut(shown, all int, things string) {
	if shown < all {
		f.note = strings.TrimPrefix(fmt.Sprintf("%s; the worst %d of %d %s", f.note, shown, all, things), "; ")
	}
}

// keepWorst returns the first n items of a list that is sorted by severity, and notes on the figure if any are left
// out.
func keepWorst[T any](f *figure, all []T, n int, things string) []T {
	f.noteLeftOut(n, len(all), things)
	return all[:min(n, len(all))]
}
