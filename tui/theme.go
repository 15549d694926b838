package tui

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"touchstone/core"
	"touchstone/tui/internal/draw"
)

// terminalTheme is the theme in use. It asks the terminal for its background color and does not wait:
// the answer, if one comes, arrives among the keys.
type terminalTheme struct {
	theme   *draw.Theme
	profile termenv.Profile
	// awaitsAnswer is set until the terminal has said what its background is.
	awaitsAnswer bool
	// inAnswer is set while an answer arrives, and answerText is its text so far.
	inAnswer   bool
	answerText string
}

const backgroundAnswer = "11;"

// newTerminalTheme starts from the named theme, or from what COLORFGBG says.
func newTerminalTheme(theme string, profile termenv.Profile, colorFGBG string) (terminalTheme, error) {
	l, dark := terminalTheme{profile: profile}, theme == "dark"
	switch theme {
	case "", "auto":
		dark = !strings.HasSuffix(colorFGBG, ";15") && !strings.HasSuffix(colorFGBG, ";7")
		l.awaitsAnswer = profile != termenv.Ascii && runtime.GOOS != "windows" && os.Getenv("TERM") != "linux"
	case "dark", "light":
	default:
		return l, core.WithRemedy(fmt.Errorf("there is no theme %q", theme), "use --theme auto, dark or light")
	}
	l.theme = draw.NewTheme(profile, dark)
	return l, nil
}

// askForBackground sends the question to the terminal, unless the theme was named or cannot be asked for.
func (l *terminalTheme) askForBackground() tea.Cmd {
	if !l.awaitsAnswer {
		return nil
	}
	return func() tea.Msg {
		_, _ = os.Stdout.WriteString(ansi.RequestBackgroundColor) // with no answer the theme stays
		return nil
	}
}

// readAnswer reports whether a key is part of the terminal's answer, which has the
// form ESC ] 11;rgb:RRRR/GGGG/BBBB and ends in BEL or ESC \.
func (l *terminalTheme) readAnswer(key tea.KeyMsg) bool {
	name := key.String()
	switch {
	case l.awaitsAnswer && name == "alt+]":
		l.inAnswer, l.answerText = true, ""
		return true
	case !l.inAnswer:
		return false
	case name == "ctrl+g" || name == `alt+\`:
		l.inAnswer, l.awaitsAnswer = false, false
		if light, ok := isLight(l.answerText); ok {
			l.theme = draw.NewTheme(l.profile, !light)
		}
		return true
	}
	l.answerText += name
	l.inAnswer = len(l.answerText) < 40 &&
		(strings.HasPrefix(l.answerText, backgroundAnswer) || strings.HasPrefix(backgroundAnswer, l.answerText))
	return l.inAnswer
}

// isLight reads a color of the form rgb:RRRR/GGGG/BBBB. If the answer has another form, ok is false.
func isLight(answer string) (light, ok bool) {
	_, channels, _ := strings.Cut(answer, ":")
	parts := strings.Split(channels, "/")
	if len(parts) < 3 {
		return false, false
	}
	brightness := 0.0
	for i, weight := range []float64{0.3, 0.59, 0.11} {
		level, err := strconv.ParseUint(parts[i], 16, 16)
		if err != nil || len(parts[i]) > 4 {
			return false, false
		}
		brightness += weight * float64(level) / float64(int(1)<<(4*len(parts[i]))-1)
	}
	return brightness > 0.5, true
}
