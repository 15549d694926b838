package screen

import "touchstone/tui/internal/draw"

// DialogRoom is the room for the text of a dialog over a screen of size s.
func DialogRoom(s draw.Size) draw.Size {
	w := min(max(MinWidth, s.W*3/5), 110)
	if s.W-w < 12 {
		w = s.W
	}
	return draw.Size{W: w - 6, H: s.H - 4}
}

// Dialog draws body in a frame over the middle of a screen, which it dims. The
// keys that end it stand in the frame.
func Dialog(screen draw.Block, title string, body draw.Block, keys []Hint, s draw.Size) draw.Block {
	room := DialogRoom(s)
	body = body.Head(room)
	padded := draw.Block{nil}
	for _, l := range body {
		padded = append(padded, draw.Concat(draw.Space(1), l))
	}
	r := draw.Rect{Size: draw.Size{W: room.W + 6, H: len(body) + 4}}
	r.X, r.Y = (s.W-r.W)/2, (s.H-r.H)/3
	b := make(draw.Block, len(screen))
	for i, l := range screen {
		b[i] = l.In(draw.Faint)
	}
	box := draw.Box{Title: plain(title).ClipMiddle(room.W), Active: true}
	for _, h := range keys {
		box.Foot = draw.Join(draw.Space(2), box.Foot, h.line())
	}
	b.Put(r, box.Draw(r.Size, padded))
	return b
}

// Page draws a text that takes the whole screen, offset rows down.
func Page(title string, body draw.Block, offset int, s draw.Size) draw.Block {
	return scrolledBox(draw.Box{Title: plain(title), Active: true}, body, offset, s)
}

// KeyGroup is a part of the help.
type KeyGroup struct {
	Title string
	Keys  []Hint
}

// Help lists keys, and what the signs on the screens mean.
func Help(groups []KeyGroup, w int) draw.Block {
	signs := KeyGroup{"Words", []Hint{
		{"✓ verified", "It behaves as what you trusted did, within the stated error."},
		{"✗ refused", "It does not, and there is evidence to show."},
		{"? abstained", "The evidence cannot say: twins, no answer, or the budget ran out."},
		{"probe", "An input whose trusted answer is known."},
		{"distance", "How much of the answers differs from the trusted ones, from 0 to 1."},
		{"gate", "What a candidate must pass: near enough, and clearly nearer than the next."},
		{"witness", "A probe that is answered differently every time that it is asked."},
		{"~ mask", "A part of a reply that varies even on the trusted server, and is not compared."},
	}}
	var parts []draw.Block
	for _, g := range append(groups, signs) {
		var rows draw.Block
		for _, h := range g.Keys {
			rows = append(rows, draw.WrapBeside(draw.Text(draw.Accent|draw.Bold, h.Key).Fit(13), plain(h.Does), w)...)
		}
		parts = append(parts, section(g.Title, rows))
	}
	return paragraphs(parts...)
}
