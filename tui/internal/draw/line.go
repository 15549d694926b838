// Package draw makes styled text for the terminal: lines of known width, and the
// boxes, tables and charts made of them.
//
// Text enters only through [Text], which makes escapes visible, and leaves only
// through [Theme.Render]. So whatever an endpoint says cannot drive the terminal.
package draw

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"touchstone/core"
)

const ellipsis = "…"

type span struct {
	text  string
	width int
	style Style
}

// Line is one row of styled text. Its methods leave the receiver unchanged.
type Line []span

// Text returns s as a line, with its control characters spelled out.
func Text(style Style, s string) Line {
	if s == "" {
		return nil
	}
	s = core.Visible(s)
	return Line{{s, width(s), style}}
}

// Textf is [Text] with formatting.
func Textf(style Style, format string, args ...any) Line {
	return Text(style, fmt.Sprintf(format, args...))
}

// Repeat returns n copies of a character that is one cell wide.
func Repeat(style Style, r rune, n int) Line {
	if n <= 0 {
		return nil
	}
	return Line{{strings.Repeat(core.Visible(string(r)), n), n, style}}
}

// Space returns n blank cells.
func Space(n int) Line { return Repeat(Plain, ' ', n) }

// Concat returns the parts one after another.
func Concat(parts ...Line) Line {
	n := 0
	for _, p := range parts {
		n += len(p)
	}
	l := make(Line, 0, n)
	for _, p := range parts {
		l = append(l, p...)
	}
	return l
}

// Join returns the parts that are not empty, with sep between them.
func Join(sep Line, parts ...Line) Line {
	var l Line
	for _, p := range parts {
		if len(p) > 0 && len(l) > 0 {
			l = append(l, sep...)
		}
		l = append(l, p...)
	}
	return l
}

// SpaceBetween puts left and right at the two ends of w cells. Left gives way first.
func SpaceBetween(left, right Line, w int) Line {
	if len(right) == 0 {
		return left.Fit(w)
	}
	right = right.Clip(w)
	room := w - right.Width()
	return Concat(left.Clip(room-1).Fit(room), right)
}

// Width counts the cells that the line takes.
func (l Line) Width() int {
	w := 0
	for _, s := range l {
		w += s.width
	}
	return w
}

// String returns the line without its styles.
func (l Line) String() string {
	var b strings.Builder
	for _, s := range l {
		b.WriteString(s.text)
	}
	return b.String()
}

// Clip shortens the line to at most w cells, and marks the cut.
func (l Line) Clip(w int) Line {
	switch {
	case w <= 0:
		return nil
	case l.Width() <= w:
		return l
	}
	head, _ := l.cut(w - 1)
	return Concat(head, Text(Dim, ellipsis))
}

// ClipMiddle is like Clip, but cuts from the middle: commands and paths mostly
// differ at their ends.
func (l Line) ClipMiddle(w int) Line {
	total := l.Width()
	if total <= w || w < 8 {
		return l.Clip(w)
	}
	head, _ := l.cut((w - 1) / 3)
	return Concat(head, Text(Dim, ellipsis), l.From(total-(w-1-head.Width())))
}

// Fit clips or pads the line to exactly w cells.
func (l Line) Fit(w int) Line {
	l = l.Clip(w)
	return Concat(l, Space(w-l.Width()))
}

// Right is like Fit, but pads on the left.
func (l Line) Right(w int) Line {
	l = l.Clip(w)
	return Concat(Space(w-l.Width()), l)
}

// Centre is like Fit, but pads on both sides.
func (l Line) Centre(w int) Line {
	return Concat(Space((w-l.Width())/2), l).Fit(w)
}

// Until returns exactly the first w cells, with no mark of the cut.
func (l Line) Until(w int) Line {
	head, _ := l.cut(w)
	return Concat(head, Space(w-head.Width()))
}

// From returns what lies right of the first x cells. Half a wide character
// becomes a blank.
func (l Line) From(x int) Line {
	head, tail := l.cut(x)
	if head.Width() >= x || len(tail) == 0 {
		return tail
	}
	_, tail = l.cut(x + 1)
	return Concat(Space(1), tail)
}

// With adds an attribute, such as Selected, to every part of the line.
func (l Line) With(attribute Style) Line {
	l = Concat(l)
	for i := range l {
		l[i].style |= attribute
	}
	return l
}

// In returns the line in one style.
func (l Line) In(style Style) Line {
	l = Concat(l)
	for i := range l {
		l[i].style = style
	}
	return l
}

// Wrap breaks the line into rows of at most w cells, at blanks where it can.
func (l Line) Wrap(w int) Block {
	w = max(w, 2)
	var rows Block
	for l.Width() > w {
		head, _ := l.cut(w + 1)
		text := head.String()
		if i := strings.LastIndexByte(text, ' '); i > 0 && width(text[:i]) > w/3 {
			at := width(text[:i])
			head, _ = l.cut(at)
			rows, l = append(rows, head), l.From(at+1)
			continue
		}
		if head, l = l.cut(w); len(head) == 0 {
			break
		}
		rows = append(rows, head)
	}
	return append(rows, l.Clip(w))
}

// WrapBeside wraps body beside a label, which stands on the first row only.
func WrapBeside(label, body Line, w int) Block {
	rows := body.Wrap(w - label.Width())
	for i := range rows {
		rows[i] = Concat(label, rows[i])
		label = Space(label.Width())
	}
	return rows
}

// cut splits the line after at most w cells, never inside a character.
func (l Line) cut(w int) (head, tail Line) {
	for i, s := range l {
		if s.width <= w {
			w -= s.width
			continue
		}
		n, used := 0, 0
		for n < len(s.text) {
			cluster, cells := ansi.FirstGraphemeCluster(s.text[n:], ansi.GraphemeWidth)
			if used+cells > w {
				break
			}
			n, used = n+len(cluster), used+cells
		}
		if n == 0 {
			return l[:i:i], l[i:]
		}
		return Concat(l[:i], Line{{s.text[:n], used, s.style}}), Concat(Line{{s.text[n:], s.width - used, s.style}},
			l[i+1:])
	}
	return l, nil
}

// width returns how many terminal cells s takes.
func width(s string) int {
	for i := range len(s) {
		if s[i] >= 0x80 {
			return ansi.StringWidth(s)
		}
	}
	return len(s)
}
