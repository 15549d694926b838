package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"touchstone/storage"
)

// operator runs inspect in a home folder of its own, which holds its store.
type operator struct {
	t    testing.TB
	home string
	env  []string
	// seen is everything that the program has printed under run.
	seen *bytes.Buffer
}

// newOperator gives the program the variables in env, and none of the test's but PATH.
func newOperator(t testing.TB, env ...string) operator {
	home := t.TempDir()
	env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+home, "INSPECT_STORE="+filepath.Join(home, "store.db"))
	return operator{t, home, env, new(bytes.Buffer)}
}

// command returns a command that is killed when the test ends.
func (o operator) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(o.t.Context(), "inspect", args...)
	cmd.Dir, cmd.Env = o.home, slices.Clone(o.env)
	return cmd
}

// expect runs inspect, checks its exit code and that its output matches says, and returns both streams.
func (o operator) expect(code int, says string, args ...string) string {
	o.t.Helper()
	cmd := o.command(args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !regexp.MustCompile(says).Match(out) {
		o.t.Fatalf("inspect %q ended with %v, want exit code %d and %q:\n%.3000s", args, err, code, says, out)
	}
	if bytes.ContainsAny(out, "\x1b\a") {
		o.t.Errorf("inspect %q passed an escape on:\n%q", args, out)
	}
	if bytes.Contains(out, []byte("‹")) {
		o.t.Errorf("inspect %q printed the mark of a remedy:\n%.3000s", args, out)
	}
	return string(out)
}

// run is expect for any output, which it adds to seen. It is not safe for concurrent use.
func (o operator) run(code int, args ...string) string {
	o.t.Helper()
	out := o.expect(code, "", args...)
	o.seen.WriteString(out)
	return out
}

func (o operator) store() *storage.Store {
	store, err := storage.Open(filepath.Join(o.home, "store.db"))
	if err != nil {
		o.t.Fatal(err)
	}
	return store
}
