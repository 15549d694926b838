package screen

import "touchstone/tui/internal/draw"

// The smallest window in which every screen is whole.
const (
	MinWidth  = 80
	MinHeight = 24
)

// From these sizes of a screen's body on, panes are arranged to use the room.
const (
	wide = 124
	tall = 36
)

// Frame is where the parts of the window go.
type Frame struct{ Header, Body, Sentence, Notice, Footer draw.Rect }

// Layout divides the window.
func Layout(s draw.Size) Frame {
	var f Frame
	sentence, footer := 2, 1
	if s.H >= 28 && s.W < 180 {
		footer = 2
	}
	if s.H >= 32 && s.W < 160 {
		sentence = 3
	}
	rest := draw.Rect{Size: s}
	f.Header, rest = rest.CutTop(1)
	f.Body, rest = rest.CutTop(rest.H - sentence - 1 - footer)
	f.Sentence, rest = rest.CutTop(sentence)
	f.Notice, f.Footer = rest.CutTop(1)
	return f
}

// RunFrame is where the panes of the run screen go. One with no room is empty.
type RunFrame struct{ Tools, Candidates, Curve, Probe, Notes draw.Rect }

// runLayout divides the run screen among its panes.
func runLayout(s draw.Size, candidates, tools, notes int) RunFrame {
	var f RunFrame
	rest := draw.Rect{Size: s}
	if s.W >= wide && tools > 1 {
		f.Tools, rest = rest.CutLeft(min(s.W/4, 44))
		if below := s.H - tools - 2; notes > 0 && below >= 8 {
			f.Tools, f.Notes = f.Tools.CutTop(tools + 2)
		}
	}
	f.Candidates, rest = rest.CutTop(min(candidates+3, s.H*2/5))
	if s.H >= tall && notes > 0 && f.Notes.Empty() {
		rest, f.Notes = rest.CutTop(rest.H - min(2*notes+2, 7))
	}
	f.Curve, f.Probe = rest.CutLeft(rest.W * 9 / 20)
	switch {
	case s.W < wide && tools > 1:
		f.Tools, f.Curve = f.Curve.CutTop(min(tools+2, f.Curve.H*9/20))
	case rest.H >= tall:
		f.Curve, f.Probe = rest.CutTop(rest.H * 9 / 20)
	}
	return f
}

// narrowTools is the width of a list of tools that has made way for the probe.
const narrowTools = 29

// withoutCurve gives the chart's room to the probe. Tools that stood over the chart keep a narrow column.
func (f RunFrame) withoutCurve() RunFrame {
	both := draw.Rect{X: f.Curve.X, Y: min(f.Curve.Y, f.Probe.Y)}
	both.W, both.H = f.Probe.X+f.Probe.W-both.X, f.Probe.Y+f.Probe.H-both.Y
	if f.Curve, f.Probe = (draw.Rect{}), both; !f.Tools.Empty() && f.Tools.X == both.X {
		f.Tools, f.Probe = both.CutLeft(max(narrowTools, both.W/3))
	}
	return f
}

// listLayout gives a list the rows that it needs, and its detail the rest:
// beside it in a wide window, else below, with at least detail rows.
func listLayout(s draw.Size, rows, detail int) (list, more draw.Rect) {
	all := draw.Rect{Size: s}
	if s.W >= 160 {
		return all.CutLeft(s.W * 3 / 5)
	}
	return all.CutTop(min(max(rows+3, s.H/3), s.H-max(detail, s.H/3)))
}
