package screen

import "touchstone/tui/internal/draw"

// Demo is one entry of the demo menu.
type Demo struct{ Name, Title, Story string }

// Demos is the menu of built-in scenarios.
type Demos struct {
	Demos  []Demo
	Cursor int
}

// Draw returns the screen.
func (d Demos) Draw(s draw.Size) draw.Block {
	b := draw.Blank(s)
	list, detail := listLayout(s, len(d.Demos), 7)
	name := max(widest(len(d.Demos), func(i int) string { return d.Demos[i].Name }), 4)
	b.Put(list, draw.Table{
		NoTitles: true, Rows: len(d.Demos), Cursor: d.Cursor,
		Columns: []draw.Column{{Width: name}, {Width: 20, Grow: 1}},
		Row: func(i int, _ []int) []draw.Line {
			return []draw.Line{bold(d.Demos[i].Name), plain(d.Demos[i].Title)}
		},
	}.In(draw.Box{Title: plain("Demos"), Note: dim("simulated endpoints, real engines"), Active: true}, list.Size))
	if d.Cursor < len(d.Demos) {
		demo, in := d.Demos[d.Cursor], detail.Inner()
		b.Put(
			detail,
			draw.Box{
				Title: plain(demo.Name),
			}.Draw(detail.Size, wrapText(draw.Plain, demo.Story, min(in.W, 96)).Head(in)),
		)
	}
	return b
}
