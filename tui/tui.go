// Package tui is the terminal inspector. It draws snapshots and sends the
// operator's intents to core/app; it holds no statistics and no wire.
//
// One root model routes messages. Keys come from one table, in actions.go.
// Whatever may wait runs in the background and ends in a model change, which is
// applied to the model. The screens themselves are in internal/screen.
package tui

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"
	"golang.org/x/term"

	"touchstone/core"
	"touchstone/core/app"
)

// Options say how the UI starts.
type Options struct {
	// Live is a session to open on, paused. Run closes it.
	Live *app.Live
	// Config is the client config whose servers are listed. When it is empty,
	// configs are discovered.
	Config string
	// Theme is "dark", "light", or "auto" or "" to ask the terminal.
	Theme string
}

// Run shows the UI until the operator quits or ctx ends. Before it returns, or
// panics, every child process is stopped and the terminal is restored.
func Run(ctx context.Context, a *app.App, o Options) (err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	m := newModel(ctx, a, o.Config)
	defer func() { err = errors.Join(err, m.work.stop()) }()
	if o.Live != nil {
		m.showSession(m.work.closeOnExit(o.Live))
	}

	if m.terminal, err = newTerminalTheme(
		o.Theme, termenv.NewOutput(os.Stdout).EnvColorProfile(), os.Getenv("COLORFGBG"),
	); err != nil {
		return err
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return core.WithRemedy(errors.New("the UI needs a terminal"),
			"run it in one, or use a command from `inspect --help`; a demo takes --headless")
	}
	program := tea.NewProgram(m, tea.WithoutSignalHandler(), tea.WithAltScreen(), tea.WithMouseCellMotion(),
		tea.WithFPS(framesPerSecond))
	// Cancelling Bubble Tea's own context would close its input under its reader.
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err := program.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("run the UI: %w", err)
	}
	return nil
}
