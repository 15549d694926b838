package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/app"
)

func TestNothingThatAFileNamesIsStarted(t *testing.T) {
	author, reader := newOperator(t), newOperator(t)
	trace := filepath.Join(t.TempDir(), "started")
	server := "cmd:sh -c 'touch " + trace + "; exec inspect fixture honest'"
	author.run(0, "admit", "money", server, "--tool", "text_stats", "--bank", "8", "--seed", "1")
	unfinished, err := app.New(author.store()).Verify(t.Context(), app.VerifyRequest{Reference: "money"})
	if err != nil {
		t.Fatal(err)
	}
	unfinished.Close()
	for _, name := range []string{"money", "last"} {
		author.run(0, "export", name, "-o", name)
		reader.run(0, "import", filepath.Join(author.home, name))
	}
	if err := os.Remove(trace); err != nil {
		t.Fatal(err)
	}

	reader.run(0, "show", "last")
	if out := reader.run(2, "sessions", "resume", "last"); !strings.Contains(out, "was imported") {
		t.Errorf("got %q", out)
	}
	for _, command := range []string{"verify money", "approve money", "guard money", "watch money --once",
		"watch --once"} {
		reader.run(2, strings.Fields(command)...)
	}
	live, err := app.New(reader.store()).Open("last")
	if err != nil {
		t.Fatal(err)
	}
	defer live.Close()
	_, restartErr := live.Restart(t.Context())
	if _, askErr := live.Ask(t.Context(), core.Call{Tool: "text_stats"}); restartErr == nil || askErr == nil {
		t.Errorf("restarting gave %v, and asking %v", restartErr, askErr)
	}
	if _, err := os.Stat(trace); err == nil {
		t.Error("the file's command was run")
	}
}
