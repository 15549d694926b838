package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"touchstone/core"
	"touchstone/core/remedy"
	"touchstone/core/report"
)

const (
	barCells    = 20
	barInterval = 100 * time.Millisecond
)

// progressBar redraws one line of stderr, and only when that is a terminal.
type progressBar struct {
	terminal *os.File
	drawn    time.Time
	// witnesses counts the early ones that have been printed.
	witnesses int
}

func (c *cli) progressBar() *progressBar {
	if f, ok := c.stderr.(*os.File); ok && isTerminal(f) {
		return &progressBar{terminal: f}
	}
	return &progressBar{}
}

// show redraws the progress bar, at most once in each barInterval, and only on a terminal. It prints each early
// witness at once.
func (p *progressBar) show(s core.Snapshot) {
	for ; p.terminal != nil && s.Admission != nil && p.witnesses < len(s.Admission.Witnesses); p.witnesses++ {
		p.clear()
		fmt.Fprint(p.terminal, report.EarlyText(s.Admission.Witnesses[p.witnesses], p.witnesses == 0))
	}
	if p.terminal == nil || time.Since(p.drawn) < barInterval {
		return
	}
	p.drawn = time.Now()
	width, _, err := term.GetSize(int(p.terminal.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	fmt.Fprint(p.terminal, "\r", ansi.Truncate(progressLine(s), width-1, "…"), ansi.EraseLineRight)
}

func (p *progressBar) clear() {
	if !p.drawn.IsZero() {
		fmt.Fprint(p.terminal, "\r", ansi.EraseLineRight)
	}
}

// progressLine formats a run's progress as one line: a bar, a percentage, the calls made and the current activity.
func progressLine(s core.Snapshot) string {
	done, doing := 0.0, remedy.Reword(s.Reason)
	if s.Planned > 0 {
		done = float64(s.Step) / float64(s.Planned)
	}
	switch {
	case s.Admission != nil:
		done, doing = s.Admission.Fraction, s.Admission.Phase
	case s.Review != nil:
		done, doing = s.Review.Fraction, s.Review.Phase
	case s.Verification != nil:
		doing = s.Verification.Tool
	}
	done = min(max(done, 0), 1)
	full := int(done * barCells)
	return fmt.Sprintf("%s %s%s %6s  %d calls  %s", s.Session.Kind, strings.Repeat("█", full),
		strings.Repeat("░", barCells-full), report.Percent(done), s.Calls, core.Visible(doing))
}
