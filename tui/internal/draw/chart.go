package draw

import (
	"math"
	"strconv"
)

// Curve is one series of a [Chart]. It is sampled, so its length costs nothing.
type Curve struct {
	Len   int
	At    func(i int) float64
	Style Style
	// Stroke tells it from the others where there is no colour.
	Stroke Stroke
}

// Stroke is a way to draw a curve.
type Stroke int

// The strokes.
const (
	Thin Stroke = iota
	Thick
	Dashed
	Dotted
)

// Sample returns a short piece of the curve, for a legend.
func (c Curve) Sample() Line { return Repeat(c.Style, c.Stroke.runes()[0], 2) }

// runes returns the characters that draw a curve: horizontal, vertical, the two corners of a rise and the two of a
// fall. A dashed or dotted stroke has only the first.
func (s Stroke) runes() []rune {
	return []rune([]string{Thin: "─│╯╭╮╰", Thick: "━┃┛┏┓┗", Dashed: "╌", Dotted: "·"}[s])
}

// Chart draws curves over a common axis. Later curves cover earlier ones.
type Chart struct {
	Curves []Curve
	// Span is the number of points that the width stands for.
	Span        int
	Bottom, Top float64
	// Label names a value on the upright axis.
	Label func(float64) string
}

// Draw returns the chart with its axes.
func (c Chart) Draw(s Size) Block {
	rows := s.H - 1
	if rows < 2 || s.W < 12 || c.Top <= c.Bottom {
		return nil
	}
	// Labels must fall on rows, so a tall chart gives up a few.
	parts := 1
	switch {
	case rows >= 13 && (rows-1)%4 <= 1:
		parts = 4
	case rows >= 8 || rows >= 5 && rows%2 == 1:
		parts = 2
	}
	spare := (rows - 1) % parts
	rows -= spare
	labels, margin := c.labels(rows, parts)
	cols := s.W - margin - 2
	grid := make([][]cell, rows)
	for y := range grid {
		grid[y] = blankCells(cols)
	}
	for _, curve := range c.Curves {
		c.plotCurve(grid, curve)
	}
	out := make(Block, spare, s.H)
	for y := rows - 1; y >= 0; y-- {
		axis := " │"
		if len(labels[y]) > 0 {
			axis = " ┤"
		}
		out = append(out, Concat(labels[y].Right(margin), Text(Faint, axis), lineOf(grid[y])))
	}
	return append(out, Concat(Space(margin+2), SpaceBetween(Text(Dim, "1"), Text(Dim, strconv.Itoa(c.Span)), cols)))
}

// labels returns the y-axis labels by row, dividing the axis into equal parts, and the width of the widest.
func (c Chart) labels(rows, parts int) (labels []Line, margin int) {
	labels = make([]Line, rows)
	for i := range parts + 1 {
		share := float64(i) / float64(parts)
		label := Text(Dim, c.Label(c.Bottom+share*(c.Top-c.Bottom)))
		labels[cellIndex(share, rows)], margin = label, max(margin, label.Width())
	}
	return labels, margin
}

// plotCurve draws a curve into the grid, one point to a column, joined by box-drawing characters. NaN leaves a gap.
func (c Chart) plotCurve(grid [][]cell, curve Curve) {
	pen, cols, last := curve.Stroke.runes(), len(grid[0]), -1
	for x := range cols {
		i := ((x+1)*c.Span - 1) / cols
		if i >= curve.Len {
			// A curve that ends inside this column still shows its last point.
			if i = curve.Len - 1; i < x*c.Span/cols {
				return
			}
		}
		value := curve.At(i)
		if math.IsNaN(value) || len(pen) == 1 && value > c.Top {
			last = -1
			continue
		}
		y := cellIndex((value-c.Bottom)/(c.Top-c.Bottom), len(grid))
		put := func(y, piece int) { grid[y][x] = cell{pen[piece], curve.Style} }
		switch {
		case last < 0 || last == y || len(pen) == 1:
			put(y, 0)
		default:
			for between := min(y, last) + 1; between < max(y, last); between++ {
				put(between, 1)
			}
			if y > last {
				put(last, 2)
				put(y, 3)
			} else {
				put(last, 4)
				put(y, 5)
			}
		}
		last = y
	}
}
