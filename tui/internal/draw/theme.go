package draw

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// Style says what a piece of text is for. A Theme says how that looks.
type Style uint8

// The roles. No state may be shown by one of these alone.
const (
	Plain Style = iota
	Dim
	Faint
	Accent
	Good
	Bad
	Warn
	Masked
	Badge
	firstSeries
)

// Attributes, which combine with any role.
const (
	Bold Style = 1 << (iota + 4)
	Selected
	Reverse
	styleCount
)

const (
	roleMask    = Bold - 1
	seriesCount = 4
)

// Series returns the style of the i-th of several curves.
func Series(i int) Style { return firstSeries + Style(i%seriesCount) }

// shade is one colour for a terminal of many, of 256 and of 16 colours.
func shade(full, of256, of16 string) lipgloss.CompleteColor {
	return lipgloss.CompleteColor{TrueColor: full, ANSI256: of256, ANSI: of16}
}

// colour returns a style's colour for dark and light terminals.
func colour(role Style) lipgloss.TerminalColor {
	pair := func(dark, light lipgloss.CompleteColor) lipgloss.TerminalColor {
		return lipgloss.CompleteAdaptiveColor{Dark: dark, Light: light}
	}
	switch role {
	case Dim:
		return pair(shade("#939bb0", "246", "7"), shade("#5f6678", "241", "8"))
	case Faint:
		return pair(shade("#4d5469", "240", "8"), shade("#aab0bf", "249", "7"))
	case Accent, Badge, Series(0):
		return pair(shade("#7ab0f7", "111", "12"), shade("#1d5fc2", "26", "4"))
	case Good:
		return pair(shade("#5fd3a6", "79", "10"), shade("#08795a", "29", "2"))
	case Bad:
		return pair(shade("#ff8478", "210", "9"), shade("#c2321f", "160", "1"))
	case Warn, Series(1):
		return pair(shade("#e9bd62", "179", "11"), shade("#8f6200", "94", "3"))
	case Masked, Series(2):
		return pair(shade("#c0a0f0", "183", "13"), shade("#7a45c0", "97", "5"))
	case Series(3):
		return pair(shade("#6fd0e0", "80", "14"), shade("#0a7285", "30", "6"))
	case Selected:
		return pair(shade("#2a3044", "236", ""), shade("#e3e9f6", "254", ""))
	}
	return lipgloss.NoColor{}
}

// Theme turns lines into what a terminal shows. The zero Theme gives bare text.
type Theme struct {
	codes [styleCount]struct{ on, off string }
}

// NewTheme returns the theme for a dark or a light background. The profile
// says which colours the terminal has; without any, attributes still apply.
func NewTheme(profile termenv.Profile, dark bool) *Theme {
	r := lipgloss.NewRenderer(io.Discard)
	r.SetHasDarkBackground(dark)
	coloured := profile != termenv.Ascii
	if !coloured {
		profile = termenv.ANSI
	}
	r.SetColorProfile(profile)

	// Lip Gloss takes microseconds for each string, and a frame has thousands,
	// so each style is rendered once and its codes are kept.
	t := new(Theme)
	for s := range styleCount {
		role := s & roleMask
		style := r.NewStyle().Bold(s&Bold != 0 || role == Badge).Reverse(s&Reverse != 0 || role == Badge)
		if coloured {
			style = style.Foreground(colour(role))
			if s&Selected != 0 {
				style = style.Background(colour(Selected))
			}
		}
		t.codes[s].on, t.codes[s].off, _ = strings.Cut(style.Render("x"), "x")
	}
	return t
}

// Render returns the block as text with escape codes.
func (t *Theme) Render(b Block) string {
	var out strings.Builder
	for i, line := range b {
		if i > 0 {
			out.WriteByte('\n')
		}
		current := Plain
		for _, s := range line {
			if s.style != current {
				out.WriteString(t.codes[current].off)
				out.WriteString(t.codes[s.style].on)
				current = s.style
			}
			out.WriteString(s.text)
		}
		out.WriteString(t.codes[current].off)
	}
	return out.String()
}
