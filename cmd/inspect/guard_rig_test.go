package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// guardRig runs the program with a home and a store of its own.
type guardRig struct {
	testing.TB
	dir string
	env []string
}

func newGuardRig(tb testing.TB, env ...string) guardRig {
	dir := tb.TempDir()
	return guardRig{tb, dir, append(append(os.Environ(), "GORACE=atexit_sleep_ms=0", "HOME="+tb.TempDir(),
		"INSPECT_STORE="+filepath.Join(tb.TempDir(), "store.db"), "INSPECT_TOKENS="+tb.TempDir()), env...)}
}

// in returns the rig for a subtest.
func (r guardRig) in(tb testing.TB) guardRig { return guardRig{tb, r.dir, r.env} }

func (r guardRig) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir = r.env, r.dir
	return cmd
}

// run returns the stdout of a command that must succeed.
func (r guardRig) run(argv ...string) string {
	r.Helper()
	out, err := r.command(argv...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		r.Fatalf("%q: %v\n%s%s", argv, err, out, exit.Stderr)
	} else if err != nil {
		r.Fatal(err)
	}
	return string(out)
}

// guardAgent is the Go SDK's client on a stdio server.
type guardAgent struct {
	testing.TB
	*sdk.ClientSession
}

func (r guardRig) agent(argv ...string) guardAgent {
	r.Helper()
	return r.agentOf(sdk.NewClient(&sdk.Implementation{Name: "agent", Version: "1"}, nil), "", argv...)
}

func (r guardRig) agentOf(client *sdk.Client, version string, argv ...string) guardAgent {
	r.Helper()
	cmd, log := r.command(argv...), &bytes.Buffer{}
	cmd.Stderr = log
	session, err := client.Connect(r.Context(), &sdk.CommandTransport{Command: cmd},
		&sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		r.Fatalf("%q: %v\n%s", argv, err, log)
	}
	r.Cleanup(func() {
		if session.Close(); r.Failed() {
			r.Logf("stderr of %q:\n%s", argv, log)
		}
	})
	return guardAgent{r.TB, session}
}

// call returns the text of a tool's result, and whether the guard refused the call.
func (a guardAgent) call(tool, arguments string) (text string, refused bool) {
	a.Helper()
	result, err := a.CallTool(a.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		a.Fatalf("%s: %v", tool, err)
	}
	for _, block := range result.Content {
		if t, ok := block.(*sdk.TextContent); ok {
			text += t.Text
		}
	}
	return text, result.IsError && strings.HasPrefix(text, "Touchstone refused")
}

func (a guardAgent) wantAnswer(tool, arguments, part string) {
	a.Helper()
	if text, refused := a.call(tool, arguments); refused || !strings.Contains(text, part) {
		a.Errorf("%s = %q; want an answer with %q in it", tool, text, part)
	}
}

// wantRefusal returns the session that the refusal names, if it names one.
func (a guardAgent) wantRefusal(tool, arguments, part string) string {
	a.Helper()
	text, refused := a.call(tool, arguments)
	if !refused || !strings.Contains(text, part) {
		a.Errorf("%s = %q; want a refusal with %q in it", tool, text, part)
	}
	return strings.TrimPrefix(regexp.MustCompile(`inspect show \w+`).FindString(text), "inspect show ")
}

// cards returns the tool list as JSON.
func (a guardAgent) cards() string {
	a.Helper()
	list, err := a.ListTools(a.Context(), nil)
	if err != nil {
		a.Fatal(err)
	}
	text, err := json.Marshal(list.Tools)
	if err != nil {
		a.Fatal(err)
	}
	return string(text)
}
