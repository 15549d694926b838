package draw

import "slices"

const columnGap = 2

// Column describes one column of a [Table].
type Column struct {
	Title string
	// Width is the least room that it needs. It takes a share of what is left
	// over in proportion to Grow, up to Max if that is set.
	Width, Grow, Max int
	// DropOrder columns are left out when room is short, the highest first.
	DropOrder int
	// Right aligns it to the right; Middle shortens its cells in the middle.
	Right, Middle bool
}

// Table is a list with a cursor. It draws only the rows in view.
type Table struct {
	Columns []Column
	Rows    int
	// Cursor is the selected row, or negative for none.
	Cursor int
	// Row returns the cells of a row, given the width of each column.
	Row func(i int, widths []int) []Line
	// NoTitles leaves out the row of titles.
	NoTitles bool
}

// Draw returns as many rows around the cursor as fit.
func (t Table) Draw(s Size) Block {
	widths := t.Widths(s.W)
	var out Block
	if !t.NoTitles {
		titles := make([]Line, len(t.Columns))
		for i, c := range t.Columns {
			titles[i] = Text(Dim, c.Title)
		}
		out = append(out, t.line(Space(2), titles, widths))
	}
	room := s.H - len(out)
	first := max(min(t.Cursor-room/2, t.Rows-room), 0)
	for i := first; i < min(first+room, t.Rows); i++ {
		if i == t.Cursor {
			out = append(out, t.line(Text(Accent, "▸ "), t.Row(i, widths), widths).Fit(s.W).With(Selected))
		} else {
			out = append(out, t.line(Space(2), t.Row(i, widths), widths))
		}
	}
	return out
}

// Position says where the cursor is, when some rows are out of view.
func (t Table) Position(s Size) Line {
	if !t.NoTitles {
		s.H--
	}
	if t.Rows <= s.H {
		return nil
	}
	return Textf(Dim, "%d of %d", t.Cursor+1, t.Rows)
}

// In draws the table inside a box, and adds the cursor's position to the box's footer when rows are hidden.
func (t Table) In(box Box, s Size) Block {
	box.Foot = Join(Text(Dim, " · "), box.Foot, t.Position(s.Inner()))
	return box.Draw(s, t.Draw(s.Inner()))
}

// line lays out one row after lead, fitting each cell to its column. A column of width 0 is left out.
func (t Table) line(lead Line, cells []Line, widths []int) Line {
	parts := make([]Line, 0, len(cells))
	for i, cell := range cells {
		switch c := t.Columns[i]; {
		case widths[i] == 0:
		case c.Right:
			parts = append(parts, cell.Right(widths[i]))
		case c.Middle:
			parts = append(parts, cell.ClipMiddle(widths[i]).Fit(widths[i]))
		default:
			parts = append(parts, cell.Fit(widths[i]))
		}
	}
	return Concat(lead, Join(Space(columnGap), parts...))
}

// Widths shares w cells among the columns. One that is left out gets zero.
func (t Table) Widths(w int) []int {
	widths := make([]int, len(t.Columns))
	left := w - 2 + columnGap
	for i, c := range t.Columns {
		if widths[i] = c.Width; c.Width > 0 {
			left -= c.Width + columnGap
		}
	}
	spare := func(a, b Column) int { return a.DropOrder - b.DropOrder }
	for rank := slices.MaxFunc(t.Columns, spare).DropOrder; rank > 0 && left < 0; rank-- {
		for i, c := range t.Columns {
			if c.DropOrder == rank && widths[i] > 0 {
				left, widths[i] = left+widths[i]+columnGap, 0
			}
		}
	}
	for grew := true; grew && left > 0; {
		grew = false
		for i, c := range t.Columns {
			more := min(c.Grow, left)
			if c.Max > 0 {
				more = min(more, c.Max-widths[i])
			}
			if widths[i] > 0 && more > 0 {
				widths[i], left, grew = widths[i]+more, left-more, true
			}
		}
	}
	return widths
}
