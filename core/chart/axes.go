package chart

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// maxLinePoints is more than a page can resolve.
const maxLinePoints = 1200

// axis is a range with its ticks. A logarithmic one holds exponents.
type axis struct {
	label    string
	min, max float64
	ticks    []plot.Tick
	// named marks an axis of categories, which has no grid.
	named bool
}

// linearAxis returns an axis that covers low to high, with round ticks no closer than least.
func linearAxis(label string, low, high, least float64, format func(float64) string) axis {
	if !finite(low, high) {
		low, high = 0, 1
	}
	high = max(high, low+least, low+1e-3)
	rough := max((high-low)/6, least)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	enough := func(multiple float64) bool { return multiple*step >= rough*(1-1e-9) }
	step *= []float64{1, 2, 5, 10}[slices.IndexFunc([]float64{1, 2, 5, math.Inf(1)}, enough)]
	pad := (high - low) * 0.02
	a := axis{label: label, min: low - pad, max: high + pad}
	for i := math.Ceil(a.min / step); i*step <= a.max; i++ {
		a.ticks = append(a.ticks, plot.Tick{Value: i * step, Label: format(i*step + 0)})
	}
	return a
}

// number formats v with at most six decimals.
func number(v float64) string { return strconv.FormatFloat(math.Round(v*1e6)/1e6+0, 'f', -1, 64) }

func countAxis(label string, most int) axis { return linearAxis(label, 0, float64(most), 1, number) }

// logAxis returns an axis of exponents from that of the least value to 1.
func logAxis(label string, least float64) axis {
	low := min(math.Floor(math.Log10(least)), -1)
	return linearAxis(label, low, 0, 1, func(exponent float64) string {
		return strconv.FormatFloat(math.Pow(10, exponent), 'g', 3, 64)
	})
}

// categoryAxis returns an axis with name i at i, or at -i when it runs downward.
func categoryAxis(label string, names []string, downward bool) axis {
	a, sign := axis{label: label, min: -0.5, max: float64(len(names)) - 0.5, named: true}, 1.0
	if downward {
		a.min, a.max, sign = -a.max, -a.min, -1
	}
	for i, name := range names {
		a.ticks = append(a.ticks, plot.Tick{Value: sign * float64(i), Label: name})
	}
	return a
}

// finite reports whether none of the values is NaN or infinite.
func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

// frame is the inside of a pair of axes, on which data is drawn.
type frame struct {
	page
	draw.Canvas
	x, y axis
}

type painter func(draw.Canvas)

func (p painter) Plot(c draw.Canvas, _ *plot.Plot) { p(c) }

// axes draws a pair of axes with their grid, and then calls paint. Names along
// the bottom that would collide stand upright.
func (s page) axes(c draw.Canvas, x, y axis, paint func(frame)) {
	p := plot.New()
	p.BackgroundColor = nil
	for side, a := range map[*plot.Axis]axis{&p.X: x, &p.Y: y} {
		side.Min, side.Max, side.Padding = a.min, a.max, 0
		side.Label.Text, side.Label.Padding = a.label, 0.5*s.em
		side.Label.TextStyle = aligned(s.plain(), side.Label.TextStyle.XAlign, side.Label.TextStyle.YAlign)
		side.Tick.Label = aligned(s.small(), side.Tick.Label.XAlign, side.Tick.Label.YAlign)
		side.Tick.Marker, side.Tick.Length = plot.ConstantTicks(a.ticks), 0.35*s.em
		side.LineStyle = draw.LineStyle{Color: muted, Width: s.em / 16}
		side.Tick.LineStyle = side.LineStyle
	}
	room := (c.Size().X - s.widest(y.ticks) - 3*s.em) / vg.Length(max(len(x.ticks), 1))
	if x.named && s.labelsOverlap(x.ticks, room) {
		p.X.Tick.Label = aligned(s.small(), text.XRight, text.YCenter)
		p.X.Tick.Label.Rotation = math.Pi / 2
		ticks := slices.Clone(x.ticks)
		for i := range ticks {
			ticks[i].Label += " "
		}
		p.X.Tick.Marker = plot.ConstantTicks(ticks)
	}
	p.Add(painter(func(c draw.Canvas) {
		f := frame{s, c, x, y}
		for _, tick := range x.gridLines() {
			f.vertical(mark{color: gridGrey, line: 0.6}, tick.Value)
		}
		for _, tick := range y.gridLines() {
			f.horizontal(mark{color: gridGrey, line: 0.6}, tick.Value)
		}
		paint(f)
	}))
	p.Draw(c)
}

func (a axis) gridLines() []plot.Tick {
	if a.named {
		return nil
	}
	return a.ticks
}

// labelsOverlap reports whether any label would touch its neighbour, at the given spacing.
func (s page) labelsOverlap(ticks []plot.Tick, spacing vg.Length) bool {
	for i := 1; i < len(ticks); i++ {
		if (s.small().Width(ticks[i-1].Label)+s.small().Width(ticks[i].Label))/2 > spacing-0.3*s.em {
			return true
		}
	}
	return false
}

// widest returns the width of the widest tick label.
func (s page) widest(ticks []plot.Tick) (width vg.Length) {
	for _, tick := range ticks {
		width = max(width, s.small().Width(tick.Label))
	}
	return width
}

type point struct{ x, y float64 }

// at converts data values to a point on the canvas, clamped to the frame.
func (f frame) at(x, y float64) vg.Point {
	share := func(a axis, v float64) float64 {
		if math.IsNaN(v) {
			return 0
		}
		return min(max((v-a.min)/(a.max-a.min), 0), 1)
	}
	return vg.Point{X: f.X(share(f.x, x)), Y: f.Y(share(f.y, y))}
}

// thinAndPlace thins a long series, keeping the highest and lowest point of each stretch.
func (f frame) thinAndPlace(points []point) []vg.Point {
	var placed []vg.Point
	for stretch := range slices.Chunk(points, 1+2*len(points)/maxLinePoints) {
		low, high := 0, 0
		for i, p := range stretch {
			if p.y < stretch[low].y {
				low = i
			} else if p.y > stretch[high].y {
				high = i
			}
		}
		for _, i := range slices.Compact([]int{min(low, high), max(low, high), len(stretch) - 1}) {
			placed = append(placed, f.at(stretch[i].x, stretch[i].y))
		}
	}
	return placed
}

// line draws a series, with its shape on every point if they are few and else on the last.
func (f frame) line(m mark, points []point) {
	placed := f.thinAndPlace(points)
	m.stroke(f.page, f.Canvas, placed...)
	if len(placed) > 16 {
		placed = placed[len(placed)-1:]
	}
	for _, p := range placed {
		m.dot(f.page, f.Canvas, p)
	}
}

// scatter draws the mark's shape at each point.
func (f frame) scatter(m mark, points []point) {
	for _, p := range points {
		m.dot(f.page, f.Canvas, f.at(p.x, p.y))
	}
}

// band fills the area between two curves.
func (f frame) band(m mark, low, high []point) {
	back := f.thinAndPlace(high)
	slices.Reverse(back)
	f.FillPolygon(m.color, append(f.thinAndPlace(low), back...))
}

// horizontal draws a line across the frame at y.
func (f frame) horizontal(m mark, y float64) {
	m.stroke(f.page, f.Canvas, f.at(f.x.min, y), f.at(f.x.max, y))
}

// vertical draws a line up the frame at x.
func (f frame) vertical(m mark, x float64) {
	m.stroke(f.page, f.Canvas, f.at(x, f.y.min), f.at(x, f.y.max))
}

// box fills the rectangle between two corners, given as data values.
func (f frame) box(m mark, from, to point) {
	fillBox(f.Canvas, m.color, f.at(from.x, from.y), f.at(to.x, to.y))
}

// rows draws named rows, top down, with a remark to the right of each. Row i is at y = -i.
func (s page) rows(c draw.Canvas, x axis, label string, names, remarks []string, paint func(frame)) {
	style, room := aligned(s.style(0.9, muted), text.XLeft, text.YCenter), vg.Length(0)
	for _, remark := range remarks {
		room = max(room, style.Width(remark)+s.em)
	}
	s.axes(draw.Crop(c, 0, -room, 0, 0), x, categoryAxis(label, names, true), func(f frame) {
		for i, remark := range remarks {
			f.FillText(style, vg.Point{X: c.Max.X - room + s.em, Y: f.at(0, -float64(i)).Y}, remark)
		}
		paint(f)
	})
}

// rowsHeight returns the height of a plot with n rows, without its heading and footer.
func (s page) rowsHeight(n int) vg.Length { return (4 + 1.7*vg.Length(max(n, 5))) * s.em }

// plotHeight returns the height of an x-y plot, without its heading and footer.
func (s page) plotHeight() vg.Length { return 26 * s.em }
