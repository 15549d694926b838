package draw

import "math"

// cell is one character of a drawing.
type cell struct {
	r     rune
	style Style
}

func blankCells(n int) []cell {
	cells := make([]cell, max(n, 0))
	for i := range cells {
		cells[i].r = ' '
	}
	return cells
}

// lineOf joins cells into a line, with one span for each run of the same style.
func lineOf(cells []cell) Line {
	var l Line
	for start := 0; start < len(cells); {
		var text []rune
		end := start
		for ; end < len(cells) && cells[end].style == cells[start].style; end++ {
			text = append(text, cells[end].r)
		}
		l, start = append(l, span{string(text), len(text), cells[start].style}), end
	}
	return l
}

// clampShare clamps a share to [0, 1]; what is not a number becomes 0.
func clampShare(share float64) float64 {
	if math.IsNaN(share) {
		return 0
	}
	return min(max(share, 0), 1)
}

// cellIndex maps a share to one of n cells.
func cellIndex(share float64, n int) int { return int(math.Round(clampShare(share) * float64(n-1))) }

// Meter shows progress as a filled share of w cells.
func Meter(style Style, share float64, w int) Line {
	full := int(clampShare(share) * float64(w))
	return Concat(Repeat(style, '━', full), Repeat(Faint, '─', w-full))
}

// Bar is one bar of a histogram. Any share above zero shows.
func Bar(style Style, share float64, w int) Line {
	return Repeat(style, '■', int(math.Ceil(clampShare(share)*float64(w)))).Fit(w)
}

// Interval is an estimate between its bounds, on a scale from 0 to 1. High
// may lie beyond it.
type Interval struct {
	Low, At, High float64
	// Gate is a threshold to mark, or negative for none.
	Gate float64
}

// Draw returns the interval in w cells.
func (v Interval) Draw(style Style, w int) Line {
	if w <= 0 {
		return nil
	}
	cells := blankCells(w)
	for i := range cells {
		cells[i] = cell{'·', Faint}
	}
	if low, high := cellIndex(v.Low, w), cellIndex(v.High, w); low < high {
		for i := low; i <= high; i++ {
			cells[i] = cell{'─', style}
		}
		cells[low].r, cells[high].r = '├', '┤'
		if v.High > 1 {
			cells[high].r = '→'
		}
	}
	if v.Gate >= 0 {
		cells[cellIndex(v.Gate, w)] = cell{'┃', Dim}
	}
	cells[cellIndex(v.At, w)] = cell{'●', style}
	return lineOf(cells)
}

// Timeline shows a position among the steps taken, of those planned, and marks
// some steps.
func Timeline(at, taken, planned int, marks []int, w int) Line {
	if w <= 0 {
		return nil
	}
	total := float64(max(taken, planned, 1))
	cells := blankCells(w)
	for i := range cells {
		if cells[i] = (cell{'─', Faint}); i <= cellIndex(float64(taken)/total, w) {
			cells[i] = cell{'━', Dim}
		}
	}
	for _, m := range marks {
		cells[cellIndex(float64(m)/total, w)] = cell{'◆', Bad}
	}
	cells[cellIndex(float64(at)/total, w)] = cell{'●', Accent}
	return lineOf(cells)
}
