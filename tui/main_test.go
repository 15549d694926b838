package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"touchstone/core/app"
	"touchstone/fixtures/console"
	"touchstone/fixtures/gateway"
	"touchstone/fixtures/mcpserver"
)

// TestMain lets this binary stand in for inspect as {inspect}: it serves the fixtures.
func TestMain(m *testing.M) {
	app.Launcher()
	switch args := os.Args[1:]; {
	case len(args) > 1 && args[0] == "fixture" && args[1] == "gateway":
		os.Exit(gateway.Main(args[2:]))
	case len(args) > 0 && args[0] == "fixture":
		os.Exit(mcpserver.Main(args[1:]))
	case len(args) > 0 && args[0] == "panic":
		runUntilPanic()
	}
	os.Exit(m.Run())
}

// runUntilPanic shows the UI on no store at all, so that its first read panics.
func runUntilPanic() {
	fmt.Println("Run returned:", Run(context.Background(), app.New(nil), Options{Theme: "dark"}))
	os.Exit(0)
}

func TestAPanicRestoresTheTerminal(t *testing.T) {
	c, err := console.Start(exec.Command(os.Args[0], "panic"), console.Options{Width: 80, Height: 24})
	if errors.Is(err, pty.ErrUnsupported) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, err := c.Exit(); err != nil {
		t.Fatal(err)
	}
	if out := c.Output(); !strings.Contains(out, "\x1b[?1049h") ||
		!regexp.MustCompile(`Run returned: .*panic`).MatchString(out) {
		t.Errorf("wrote %q", out)
	}
	c.Look(func(screen *vt.Emulator) {
		if screen.IsAltScreen() || screen.CursorHidden() {
			t.Error("the terminal was not restored")
		}
	})
}
