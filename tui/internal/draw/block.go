package draw

import "slices"

// Block is rows of text, top to bottom.
type Block []Line

// Size is an extent in cells.
type Size struct{ W, H int }

// Inner is the room for text in a [Box] of this size.
func (s Size) Inner() Size { return Size{max(s.W-4, 0), max(s.H-2, 0)} }

// Rect is a place on the screen.
type Rect struct {
	X, Y int
	Size
}

// Contains reports whether the cell lies inside.
func (r Rect) Contains(x, y int) bool {
	return x >= r.X && x < r.X+r.W && y >= r.Y && y < r.Y+r.H
}

// Empty reports whether there is no room at all.
func (r Rect) Empty() bool { return r.W <= 0 || r.H <= 0 }

// CutTop divides r after h rows.
func (r Rect) CutTop(h int) (top, rest Rect) {
	h = min(max(h, 0), r.H)
	return Rect{r.X, r.Y, Size{r.W, h}}, Rect{r.X, r.Y + h, Size{r.W, r.H - h}}
}

// CutLeft divides r after w columns.
func (r Rect) CutLeft(w int) (left, rest Rect) {
	w = min(max(w, 0), r.W)
	return Rect{r.X, r.Y, Size{w, r.H}}, Rect{r.X + w, r.Y, Size{r.W - w, r.H}}
}

// Blank returns an empty block of the given size.
func Blank(s Size) Block { return Block(nil).Fit(s) }

// Fit clips or pads the block to exactly the given size.
func (b Block) Fit(s Size) Block {
	out := make(Block, max(s.H, 0))
	for i := range out {
		if i < len(b) {
			out[i] = b[i].Fit(s.W)
		} else {
			out[i] = Space(s.W)
		}
	}
	return out
}

// Head returns at most h rows, and marks the last when some are left out.
func (b Block) Head(s Size) Block {
	if len(b) <= s.H || s.H <= 0 {
		return b[:min(len(b), max(s.H, 0))]
	}
	out := slices.Clone(b[:s.H])
	out[s.H-1] = Concat(out[s.H-1], Text(Dim, " "+ellipsis)).Clip(s.W)
	return out
}

// Centre puts the block in the middle of an area, each row centred.
func (b Block) Centre(s Size) Block {
	out := make(Block, max(s.H-len(b), 0)/2)
	for _, l := range b {
		out = append(out, l.Centre(s.W))
	}
	return out
}

// Put draws over the part of b that r covers. It changes b.
func (b Block) Put(r Rect, over Block) {
	if r.Empty() {
		return
	}
	for i, line := range over.Fit(r.Size) {
		if y := r.Y + i; y >= 0 && y < len(b) {
			b[y] = Concat(b[y].Until(r.X), line, b[y].From(r.X+r.W))
		}
	}
}

// Box is a rounded frame around a pane.
type Box struct {
	// Title stands at the left of the top edge, Note at its right, and Foot at
	// the right of the bottom edge.
	Title, Note, Foot Line
	// Active marks the pane that the arrow keys move in.
	Active bool
}

// Draw returns body framed, at exactly the given size.
func (x Box) Draw(s Size, body Block) Block {
	if s.W < 6 || s.H < 2 {
		return Blank(s)
	}
	edge := Faint
	if x.Active {
		edge = Accent
	}
	left, right := Text(edge, "│ "), Text(edge, " │")
	out := Block{border(edge, "╭", "╮", x.Title.With(Bold), x.Note, s.W)}
	for _, l := range body.Fit(s.Inner()) {
		out = append(out, Concat(left, l, right))
	}
	return append(out, border(edge, "╰", "╯", nil, x.Foot, s.W))
}

// border draws the top or bottom edge of a box, w cells wide, with a title on the left and a note on the right if it
// fits.
func border(edge Style, open, shut string, title, note Line, w int) Line {
	pad := func(l Line, room int) Line {
		if len(l) == 0 || room < 3 {
			return nil
		}
		return Concat(Space(1), l.Clip(room-2), Space(1))
	}
	title = pad(title, w-4)
	if note = pad(note, w-4); title.Width()+note.Width() > w-4 {
		note = nil
	}
	return Concat(Text(edge, open+"─"), title, Repeat(edge, '─', w-4-title.Width()-note.Width()), note,
		Text(edge, "─"+shut))
}
