package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"touchstone/core/app"
)

// TestMain puts this binary on PATH as inspect, for scripts and for tests that
// start the program.
func TestMain(m *testing.M) {
	app.Launcher()
	testscript.Main(m, map[string]func(){"inspect": main, "tattler": tattle, "courier": courier})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, scripts("testdata/script"))
}

// scripts runs each file of dir with a home and a store of its own.
func scripts(dir string) testscript.Params {
	return testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("INSPECT_STORE", filepath.Join(env.WorkDir, "store.db"))
			for _, name := range []string{"TOUCHSTONE_NPM", "TOUCHSTONE_PYTHON", "TOUCHSTONE_LLAMA"} {
				env.Setenv(name, os.Getenv(name))
			}
			return os.Mkdir(env.Getenv("HOME"), 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exitsCommand, "field": fieldCommand, "serve": serveCommand,
		},
	}
}

// exitsCommand is "exits CODE PROGRAM ARG...": run it and expect that exit code.
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// fieldCommand reads the JSON on stdout at a path such as tools.0.verdict.
// "field PATH VALUE" expects a value, and "field PATH -> VAR" saves it. In a
// list, a step that is not a number picks the element whose "tool" it is.
func fieldCommand(ts *testscript.TestScript, negated bool, args []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], ".") {
		var found bool
		if value, found = child(value, step); !found {
			ts.Fatalf("no %q in %s", step, args[0])
		}
	}
	got := fmt.Sprint(value)
	if value == nil {
		got = "null"
	}
	if args[1] == "->" {
		ts.Setenv(args[2], got)
	} else if (got == args[1]) == negated {
		ts.Fatalf("%s is %s", args[0], got)
	}
}

func child(value any, step string) (any, bool) {
	if object, ok := value.(map[string]any); ok {
		member, found := object[step]
		return member, found
	}
	list, _ := value.([]any)
	for i, element := range list {
		if tool, _ := child(element, "tool"); strconv.Itoa(i) == step || tool == step {
			return element, true
		}
	}
	return nil, false
}

// serveCommand is "serve VAR ARG...": run inspect until the script ends, and
// save the first line that it prints, which is a fixture's URL.
func serveCommand(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command("inspect", args[1:]...)
	stdin, err := cmd.StdinPipe()
	ts.Check(err)
	stdout, err := cmd.StdoutPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	ts.Defer(func() {
		_, _, _ = stdin.Close(), cmd.Process.Kill(), cmd.Wait() // it ends by being killed
	})
	line, err := bufio.NewReader(stdout).ReadString('\n')
	ts.Check(err)
	ts.Setenv(args[0], strings.TrimSpace(line))
}
