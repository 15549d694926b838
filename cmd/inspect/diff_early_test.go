//go:build linux

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/storage"
)

// onTerminal runs a command with a terminal for its progress. It returns both streams, and how long it took until
// the terminal showed a witness, which is zero if it showed none.
func onTerminal(t testing.TB, cmd *exec.Cmd) (out []byte, progress string, firstWitness time.Duration) {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	var shown []byte
	began, read := time.Now(), make(chan struct{})
	go func() {
		defer close(read)
		for buffer := make([]byte, 1<<16); ; {
			n, err := screen.Read(buffer)
			shown = append(shown, buffer[:n]...)
			if firstWitness == 0 && bytes.Contains(shown[max(len(shown)-n-16, 0):], []byte("witness for")) {
				firstWitness = time.Since(began)
			}
			if err != nil {
				return
			}
		}
	}()
	cmd.Stderr = terminal
	out, _ = cmd.Output() // the exit code tells
	_ = terminal.Close()
	<-read
	return out, string(shown), firstWitness
}

func TestDiffShowsAnEarlyWitnessOnATerminal(t *testing.T) {
	cmd := newOperator(t).command("diff", "--sandbox", "cmd:inspect fixture honest", "cmd:inspect fixture squatter",
		"--tool", "convert_currency", "--seed", "1")
	out, progress, _ := onTerminal(t, cmd)
	if !strings.Contains(progress, "early witness for convert_currency\r\n    > convert_currency {") {
		t.Errorf("the terminal showed:\n%q", progress)
	}
	if cmd.ProcessState.ExitCode() != exitRefused || bytes.Contains(out, []byte("early")) ||
		!bytes.Contains(out, []byte("witness for convert_currency, at step")) {
		t.Errorf("it ended with %v:\n%s", cmd.ProcessState, out)
	}
}

// The new server is swapped for an honest one after its early witness, so the verification finds none.
func TestDiffStartsAgainWhenAnEarlyWitnessDoesNotHold(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	program, err := exec.LookPath("inspect")
	check(err)
	server := func(side, fixture string) string {
		path := filepath.Join(dir, side)
		check(os.WriteFile(path, []byte("exec "+program+" fixture "+fixture+"\n"), 0o600))
		return "cmd:sh " + path
	}
	store, err := storage.Open(filepath.Join(t.TempDir(), "store.db"))
	check(err)
	const bank = 40
	live, err := app.New(store).Diff(t.Context(), app.DiffRequest{
		Old: app.AdmitRequest{
			Endpoint: server("old", "honest"), Sandbox: true, Readable: []string{dir, program},
			Tools: []string{"convert_currency"}, Bank: bank, Seed: new(uint64),
		},
		New: app.VerifyRequest{Endpoints: []string{server("new", "squatter")}},
	})
	check(err)
	var runs []core.Snapshot
	for live != nil {
		snap, err := live.Finish(t.Context(), nil)
		check(err)
		check(live.Close())
		runs = append(runs, snap)
		server("new", "honest")
		live, err = live.Next(t.Context())
		check(err)
	}
	if len(runs) != 4 || len(runs[0].Admission.Witnesses) != 1 || runs[1].Verdict != core.Abstained {
		t.Fatalf("%d runs, of which the second says: %s", len(runs), runs[1].Reason)
	}
	if tool := runs[3].Verification.Candidates[0].Tools[0]; runs[3].Verdict != core.Verified || tool.Bank != bank {
		t.Errorf("with a bank of %d: %s", tool.Bank, runs[3].Reason)
	}
}
