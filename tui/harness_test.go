package tui

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"touchstone/core/app"
	"touchstone/storage"
	"touchstone/tui/internal/draw"
)

// harness drives a model with no terminal and no clock. Commands run at once,
// and timers only when the test says so.
type harness struct {
	testing.TB
	*model
	timers []modelChange
	quit   bool
}

func newHarness(tb testing.TB, live session) *harness {
	tb.Helper()
	store, err := storage.Open(filepath.Join(tb.TempDir(), "store.db"))
	if err != nil {
		tb.Fatal(err)
	}
	return harnessOn(tb, app.New(store), live)
}

func harnessOn(tb testing.TB, a *app.App, live session) *harness {
	h := &harness{TB: tb, model: newModel(tb.Context(), a, filepath.Join("testdata", "config.json"))}
	h.after = func(_ time.Duration, then modelChange) tea.Cmd {
		h.timers = append(h.timers, then)
		return nil
	}
	h.terminal.theme = draw.NewTheme(termenv.TrueColor, true)
	h.endpoints.Zone, h.sessions.Zone = time.UTC, time.UTC
	if live != nil {
		h.showSession(h.work.closeOnExit(live))
	}
	tb.Cleanup(func() {
		if err := h.work.stop(); err != nil {
			tb.Error(err)
		}
	})
	h.send(tea.WindowSizeMsg{Width: 80, Height: 24})
	h.run(h.Init())
	return h
}

func (h *harness) run(cmd tea.Cmd) {
	if cmd != nil {
		h.send(cmd())
	}
}

func (h *harness) send(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.BatchMsg:
		for _, cmd := range msg {
			h.run(cmd)
		}
	case tea.QuitMsg:
		h.quit = true
	default:
		_, cmd := h.Update(msg)
		h.run(cmd)
	}
}

// tick fires the timers that are set.
func (h *harness) tick() {
	timers := h.timers
	h.timers = nil
	for _, fire := range timers {
		h.send(fire)
	}
}

func keyNamed(name string) tea.KeyMsg {
	for t := tea.KeyF20; t <= tea.KeyBackspace; t++ {
		if t != tea.KeyRunes && t.String() == strings.Replace(name, "space", " ", 1) {
			return tea.KeyMsg{Type: t}
		}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// press sends keys by name. A word that names none is typed. "finish" runs the
// session to its end.
func (h *harness) press(names string) *harness {
	for name := range strings.FieldsSeq(names) {
		if name != "finish" {
			h.send(keyNamed(name))
			continue
		}
		for h.press("space"); len(h.timers) > 0; {
			h.tick()
		}
	}
	return h
}

func (h *harness) text() string { return new(draw.Theme).Render(h.draw()) }

func (h *harness) sees(texts ...string) *harness {
	h.Helper()
	for _, text := range texts {
		if !strings.Contains(h.text(), text) {
			h.Fatalf("the screen lacks %q:\n%s", text, h.text())
		}
	}
	return h
}

func (h *harness) misses(text string) *harness {
	h.Helper()
	if strings.Contains(h.text(), text) {
		h.Fatalf("the screen shows %q:\n%s", text, h.text())
	}
	return h
}
