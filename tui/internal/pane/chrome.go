package pane

import (
	"fmt"
	"strings"

	"touchstone/core/report"

	"touchstone/core"
	"touchstone/tui/internal/ink"
)

// Header is the top row: where the operator is, and the state of things there.
func Header(place, state ink.Line, w int) ink.Line {
	left := ink.Cat(ink.Text(ink.Badge, " touchstone "), ink.Space(1), place)
	return ink.Spread(left, ink.Cat(state.Clip(w-32), ink.Space(1)), w)
}

// Tabs names the screens that the digits lead to.
func Tabs(names []string, current int) ink.Line {
	var l ink.Line
	for i, name := range names {
		tab := ink.Cat(ink.Textf(ink.Dim, " %d ", i+1), dim(name+" "))
		if i == current {
			tab = ink.Cat(ink.Text(ink.Accent, " ▸ "), bold(name+" ")).With(ink.Selected)
		}
		l = ink.Cat(l, tab, ink.Space(1))
	}
	return l
}

// Trail is the way to the present screen.
func Trail(steps ...string) ink.Line {
	parts := make([]ink.Line, len(steps))
	for i, step := range steps {
		parts[i] = plain(step).Shorten(36)
	}
	return ink.Join(dim(" › "), parts...).With(ink.Bold)
}

// Sentence says what the evidence means, led by the verdict once there is one. The text
// counts the exercised tools; when it is too long to show whole, the coverage goes before it.
func Sentence(v core.Verdict, coverage core.Coverage, text string, s ink.Size) ink.Block {
	lead := ink.Space(1)
	if _, style := sign(v); v != core.Undecided {
		lead = ink.Cat(lead, ink.Text(style|ink.Reverse|ink.Bold, " "+strings.ToUpper(string(v))+" "), lead)
	}
	rows := ink.Hang(ink.Space(1), ink.Cat(lead.From(1), plain(text)), s.W-1)
	if len(rows) > s.H && coverage.Tools > 0 {
		rows = ink.Hang(ink.Space(1), ink.Cat(lead.From(1), dotted(bold(coverage.String()), plain(text))), s.W-1)
	}
	return rows.Head(s)
}

// Hint is a key and what it does.
type Hint struct{ Key, Does string }

func (h Hint) line() ink.Line {
	return ink.Cat(ink.Text(ink.Accent|ink.Bold, h.Key), dim(" "+h.Does))
}

// Footer lists as many of the hints as fit, and always the pinned ones.
func Footer(hints, pinned []Hint, s ink.Size) ink.Block {
	var right ink.Line
	for _, h := range pinned {
		right = ink.Cat(right, ink.Space(1), h.line(), ink.Space(1))
	}
	rows, last := make(ink.Block, s.H), s.H-1
	for y := 0; len(hints) > 0; {
		more := ink.Cat(rows[y], ink.Space(1), hints[0].line(), ink.Space(1))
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
	rows[last] = ink.Cat(rows[last].Fit(s.W-right.Width()), right)
	return rows
}

// Timeline shows which step is on screen, and where the witnesses are.
func Timeline(at int, head core.Snapshot, w int) ink.Line {
	var witnesses []int
	if head.Verification != nil {
		witnesses = head.Verification.WitnessSteps
	}
	planned := max(head.Planned, head.Step)
	if head.Done {
		planned = head.Step
	}
	label := dotted(dim("step "+outOf(at, planned)), dim(Count(head.Calls, "call")))
	label = label.Right(max(label.Width(), 30))
	return ink.Cat(ink.Space(1), ink.Timeline(at, head.Step, planned, witnesses, w-label.Width()-3), ink.Space(1), label)
}

// Progress shows how much of an admission is done.
func Progress(s core.Snapshot, w int) ink.Line {
	label := dotted(dim(report.Percent(s.Admission.Fraction)), dim(Count(s.Calls, "call"))).Right(22)
	return ink.Cat(ink.Space(1), ink.Meter(ink.Accent, s.Admission.Fraction, w-label.Width()-3), ink.Space(1), label)
}

// Spinner returns one frame of the sign that something is being waited for.
func Spinner(frame int) string { return []string{"◐", "◓", "◑", "◒"}[frame%4] }

// TooSmall is all that a window below the least size shows.
func TooSmall(s ink.Size) ink.Block {
	text := fmt.Sprintf("The window is too small: %d×%d.\nTouchstone needs %d×%d.\nq quits.", s.W, s.H, MinWidth, MinHeight)
	return prose(ink.Plain, text, s.W).Centre(s).Fit(s)
}

// empty says that there is nothing to show, and what to do next.
func empty(what, next string, s ink.Size) ink.Block {
	w := min(s.W, 64)
	return append(prose(ink.Plain, what, w), prose(ink.Dim, next, w)...).Centre(s)
}

func waiting(what string, s ink.Size) ink.Block {
	return prose(ink.Accent, Spinner(0)+" "+what+"…", s.W).Centre(s)
}

// Failure shows an error's cause, its remedy, and between them as many as fit
// of its last further lines, such as a server's stderr.
func Failure(text, remedy string, s ink.Size) ink.Block {
	cause, more, _ := strings.Cut(text, "\n")
	b := ink.Hang(ink.Text(ink.Bad, "✗ "), ink.Text(ink.Bad, within(cause, s)), s.W).Head(ink.Size{W: s.W, H: max(s.H/2, 2)})
	var advice ink.Block
	if remedy != "" {
		advice = append(ink.Block{nil}, ink.Hang(ink.Text(ink.Accent, "→ "), plain(remedy), s.W)...)
	}
	rest := prose(ink.Dim, more, s.W-4)
	for _, l := range rest[max(len(rest)-max(s.H-len(b)-len(advice), 0), 0):] {
		b = append(b, ink.Cat(ink.Text(ink.Faint, "  │ "), l))
	}
	return append(b, advice...)
}

// scrolled draws a box whose body starts offset rows down.
func scrolled(box ink.Box, body ink.Block, offset int, s ink.Size) ink.Block {
	room := s.Inner().H
	offset = max(min(offset, len(body)-room), 0)
	var more []ink.Line
	if offset > 0 {
		more = append(more, dim("↑ more"))
	}
	if len(body) > offset+room {
		more = append(more, dim("↓ more"))
	}
	box.Foot = dotted(append([]ink.Line{box.Foot}, more...)...)
	return box.Draw(s, body[offset:])
}
