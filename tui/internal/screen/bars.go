package screen

import (
	"fmt"
	"strings"

	"touchstone/core/report"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// Header draws the top row: the program's name and the current place on the left, and state on the right.
func Header(place, state draw.Line, w int) draw.Line {
	left := draw.Concat(draw.Text(draw.Badge, " touchstone "), draw.Space(1), place)
	return draw.SpaceBetween(left, draw.Concat(state.Clip(w-32), draw.Space(1)), w)
}

// Tabs draws the tab bar, with the digit key of each tab and the current one highlighted.
func Tabs(names []string, current int) draw.Line {
	var l draw.Line
	for i, name := range names {
		tab := draw.Concat(draw.Textf(draw.Dim, " %d ", i+1), dim(name+" "))
		if i == current {
			tab = draw.Concat(draw.Text(draw.Accent, " ▸ "), bold(name+" ")).With(draw.Selected)
		}
		l = draw.Concat(l, tab, draw.Space(1))
	}
	return l
}

// Breadcrumb joins the names of the screens that lead to the present one with "›".
func Breadcrumb(steps ...string) draw.Line {
	parts := make([]draw.Line, len(steps))
	for i, step := range steps {
		parts[i] = plain(step).ClipMiddle(36)
	}
	return draw.Join(dim(" › "), parts...).With(draw.Bold)
}

// Sentence shows what the evidence means, after the verdict if there is one. If the text has to be cut,
// the count of exercised tools is put first, so that it stays in view.
func Sentence(v core.Verdict, coverage core.Coverage, text string, s draw.Size) draw.Block {
	lead := draw.Space(1)
	if _, style := verdictSymbol(v); v != core.Undecided {
		lead = draw.Concat(lead, draw.Text(style|draw.Reverse|draw.Bold, " "+strings.ToUpper(string(v))+" "), lead)
	}
	rows := draw.WrapBeside(draw.Space(1), draw.Concat(lead.From(1), plain(text)), s.W-1)
	if len(rows) > s.H && coverage.Tools > 0 {
		rows = draw.WrapBeside(draw.Space(1), draw.Concat(lead.From(1), joinDots(bold(coverage.String()), plain(text))),
			s.W-1)
	}
	return rows.Head(s)
}

// Hint is a key and what it does.
type Hint struct{ Key, Does string }

// line draws the hint's key and what it does.
func (h Hint) line() draw.Line {
	return draw.Concat(draw.Text(draw.Accent|draw.Bold, h.Key), dim(" "+h.Does))
}

// Footer lists as many of the hints as fit, and always the pinned ones.
func Footer(hints, pinned []Hint, s draw.Size) draw.Block {
	var right draw.Line
	for _, h := range pinned {
		right = draw.Concat(right, draw.Space(1), h.line(), draw.Space(1))
	}
	rows, last := make(draw.Block, s.H), s.H-1
	for y := 0; len(hints) > 0; {
		more := draw.Concat(rows[y], draw.Space(1), hints[0].line(), draw.Space(1))
		switch {
		case y < last && more.Width() > s.W:
			y++
			continue
		case y < last || more.Width()+right.Width() <= s.W:
			rows[y] = more
		}
		hints = hints[1:]
	}
	if len(rows[last]) == 0 { // a single row of hints belongs at the bottom
		if rows[0].Width()+right.Width() <= s.W {
			rows[0], rows[last] = nil, rows[0]
		}
	}
	rows[last] = draw.Concat(rows[last].Fit(s.W-right.Width()), right)
	return rows
}

// Timeline shows which step is on screen, and where the witnesses are.
func Timeline(at int, head core.Snapshot, w int) draw.Line {
	var witnesses []int
	if head.Verification != nil {
		witnesses = head.Verification.WitnessSteps
	}
	planned := max(head.Planned, head.Step)
	if head.Done {
		planned = head.Step
	}
	label := joinDots(dim("step "+outOf(at, planned)), dim(Count(head.Calls, "call")))
	label = label.Right(max(label.Width(), 30))
	return draw.Concat(draw.Space(1), draw.Timeline(at, head.Step, planned, witnesses, w-label.Width()-3),
		draw.Space(1), label)
}

// Progress shows how much of an admission or a review is done.
func Progress(fraction float64, calls, w int) draw.Line {
	label := joinDots(dim(report.Percent(fraction)), dim(Count(calls, "call"))).Right(22)
	return draw.Concat(draw.Space(1), draw.Meter(draw.Accent, fraction, w-label.Width()-3), draw.Space(1),
		label)
}

// Spinner returns one frame of the sign that something is being waited for.
func Spinner(frame int) string { return []string{"◐", "◓", "◑", "◒"}[frame%4] }

// TooSmall draws the message that replaces the UI when the window is below the minimum size.
func TooSmall(s draw.Size) draw.Block {
	text := fmt.Sprintf("The window is too small: %d×%d.\nTouchstone needs %d×%d.\nq quits.", s.W, s.H, MinWidth,
		MinHeight)
	return wrapText(draw.Plain, text, s.W).Centre(s).Fit(s)
}

// emptyMessage says that there is nothing to show, and what to do next.
func emptyMessage(what, next string, s draw.Size) draw.Block {
	w := min(s.W, 64)
	return append(wrapText(draw.Plain, what, w), wrapText(draw.Dim, next, w)...).Centre(s)
}

// waiting draws a centred message about work in progress.
func waiting(what string, s draw.Size) draw.Block {
	return wrapText(draw.Accent, Spinner(0)+" "+what+"…", s.W).Centre(s)
}

// Failure shows an error's cause, its remedy, and between them as many as fit
// of its last further lines, such as a server's stderr.
func Failure(text, remedy string, s draw.Size) draw.Block {
	cause, more, _ := strings.Cut(text, "\n")
	b := draw.WrapBeside(draw.Text(draw.Bad, "✗ "), draw.Text(draw.Bad, cutToArea(cause, s)), s.W).
		Head(draw.Size{W: s.W, H: max(s.H/2, 2)})
	var advice draw.Block
	if remedy != "" {
		advice = append(draw.Block{nil}, draw.WrapBeside(draw.Text(draw.Accent, "→ "), plain(remedy), s.W)...)
	}
	rest := wrapText(draw.Dim, more, s.W-4)
	for _, l := range rest[max(len(rest)-max(s.H-len(b)-len(advice), 0), 0):] {
		b = append(b, draw.Concat(draw.Text(draw.Faint, "  │ "), l))
	}
	return append(b, advice...)
}

// scrolledBox draws a box whose body starts offset rows down.
func scrolledBox(box draw.Box, body draw.Block, offset int, s draw.Size) draw.Block {
	room := s.Inner().H
	offset = max(min(offset, len(body)-room), 0)
	var more []draw.Line
	if offset > 0 {
		more = append(more, dim("↑ more"))
	}
	if len(body) > offset+room {
		more = append(more, dim("↓ more"))
	}
	box.Foot = joinDots(append([]draw.Line{box.Foot}, more...)...)
	return box.Draw(s, body[offset:])
}
