//go:build unix

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/creack/pty"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"touchstone/core"
	"touchstone/core/app"
)

// sharedRounds is how many checks each process makes at the least.
const sharedRounds = 4

func TestGuardsWatchAndTheUIShareAStore(t *testing.T) {
	o := newOperator(t, "TERM=xterm-256color")
	for _, name := range []string{"first", "second", "watched"} {
		o.run(0, "admit", name, "cmd:inspect fixture honest", "--tool", "text_stats", "--bank", "8", "--seed", "1")
	}
	store := o.store()
	a := app.New(store)
	verdicts := func(keep func(core.Session) bool) int {
		sessions, err := store.Sessions()
		if err != nil {
			t.Error(err)
		}
		return len(
			slices.DeleteFunc(sessions, func(s core.Session) bool { return s.Verdict == core.Undecided || !keep(s) }))
	}
	about := func(subject string) int {
		return verdicts(func(s core.Session) bool { return s.Subject == subject && s.Verdict == core.Verified })
	}
	demoDone := func() bool { return verdicts(func(s core.Session) bool { return s.Demo != "" }) == 1 }

	// Each goes on until all have done their share, so all four overlap.
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	enough := func() bool {
		return ctx.Err() != nil || min(about("first"), about("second"), about("watched")) >= sharedRounds && demoDone()
	}
	var calls [2]int
	var printed bytes.Buffer
	group.Go(func() error { return o.callThroughGuard(ctx, "first", &calls[0], enough) })
	group.Go(func() error { return o.callThroughGuard(ctx, "second", &calls[1], enough) })
	group.Go(func() error { return o.watchUntil(&printed, enough) })
	group.Go(func() error { return o.runDemoUntil(enough) })
	if err := group.Wait(); err != nil || !demoDone() {
		t.Fatalf("%v; the demo is done: %v", err, demoDone())
	}

	history, err := a.WatchHistory()
	if shown := bytes.Count(printed.Bytes(), []byte("verified")); err != nil || len(history) != shown ||
		about("watched") < shown {
		t.Errorf("watch printed %d verdicts; its history has %d and the sessions %d (%v)", shown, len(history),
			about("watched"), err)
	}
	if about("first") < calls[0] || about("second") < calls[1] {
		t.Errorf("the guards checked before each of %v calls, and stored %d and %d verdicts", calls, about("first"),
			about("second"))
	}
	wantWholeLogs(t, a)
}

// wantWholeLogs folds every stored log, and expects the progress stored with it.
func wantWholeLogs(t *testing.T, a *app.App) {
	sessions, err := a.Sessions()
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range sessions {
		live, err := a.Open(s.ID)
		if err != nil {
			t.Fatal(err)
		}
		if got := live.Snapshot().Progress(); s.Done && got != s.Progress {
			t.Errorf("session %s was stored as %+v, and its log gives %+v", s.ID, s.Progress, got)
		}
		live.Close()
	}
}

func (o operator) callThroughGuard(ctx context.Context, reference string, calls *int, enough func() bool) error {
	agent, err := sdk.NewClient(&sdk.Implementation{Name: "agent"}, nil).
		Connect(ctx, &sdk.CommandTransport{Command: o.command("guard", reference, "--every-calls", "1")}, nil)
	if err != nil {
		return err
	}
	defer agent.Close()
	for ; !enough(); *calls++ {
		result, err := agent.CallTool(ctx,
			&sdk.CallToolParams{Name: "text_stats", Arguments: map[string]string{"text": "one two"}})
		if err != nil || result.IsError {
			return fmt.Errorf("guard %s answered %+v: %w", reference, result, err)
		}
	}
	return nil
}

func (o operator) watchUntil(stdout io.Writer, enough func() bool) error {
	watch := o.command("watch", "watched", "--every", "20ms")
	watch.Stdout, watch.Stderr = stdout, os.Stderr
	if err := watch.Start(); err != nil {
		return err
	}
	for !enough() {
		time.Sleep(20 * time.Millisecond)
	}
	if err := watch.Process.Signal(os.Interrupt); err != nil {
		return err
	}
	return watch.Wait()
}

func (o operator) runDemoUntil(enough func() bool) error {
	ui := o.command("demo", "--theme", "dark")
	terminal, err := pty.StartWithSize(ui, &pty.Winsize{Rows: 30, Cols: 100})
	if err != nil {
		return err
	}
	defer terminal.Close()
	go func() {
		// Keys count once the run screen is drawn, with its line of them.
		var drawn []byte
		for buffer := make([]byte, 4096); !bytes.Contains(drawn, []byte("space")); {
			n, err := terminal.Read(buffer)
			if drawn = append(drawn, buffer[:n]...); err != nil {
				return
			}
		}
		_, _ = terminal.WriteString(" ") // a lost key shows as a demo that never ends
		_, _ = io.Copy(io.Discard, terminal)
	}()
	for !enough() {
		time.Sleep(20 * time.Millisecond)
	}
	if _, err := terminal.WriteString("q"); err != nil {
		return err
	}
	return ui.Wait()
}
