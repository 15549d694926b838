//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// installer runs inspect on one config, with a store of its own.
type installer struct {
	*testing.T
	config, store string
}

func (in installer) command(args ...string) *exec.Cmd {
	return exec.Command("inspect", append(args, "--config", in.config, "--store", in.store)...)
}

func (in installer) run(code int, args ...string) string {
	in.Helper()
	cmd := in.command(args...)
	cmd.Env = append(os.Environ(), "INSPECT_INPUT_TOKEN=made-up-token")
	out, _ := cmd.CombinedOutput() // the exit code tells
	if got := cmd.ProcessState.ExitCode(); got != code {
		in.Fatalf("inspect %q exited with %d, want %d:\n%s", args, got, code, out)
	}
	return string(out)
}

func (in installer) read(path string) string {
	in.Helper()
	data, err := os.ReadFile(path)
	in.check(err)
	return string(data)
}

func (in installer) check(err error) {
	in.Helper()
	if err != nil {
		in.Fatal(err)
	}
}

// start runs a program until the test ends, and returns its input and output.
func (in installer) start(cmd *exec.Cmd) (io.Writer, *bufio.Scanner) {
	stdin, err := cmd.StdinPipe()
	in.check(err)
	stdout, err := cmd.StdoutPipe()
	in.check(err)
	cmd.Stderr = in.Output()
	in.check(cmd.Start())
	in.Cleanup(func() { _, _, _ = stdin.Close(), cmd.Process.Signal(os.Interrupt), cmd.Wait() })
	return stdin, bufio.NewScanner(stdout)
}

// callAsClient starts an entry as a client that prompts for a token would, and returns the answer to one call.
func (in installer) callAsClient(name string) string {
	var config struct {
		Servers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	expanded := strings.ReplaceAll(in.read(in.config), "${input:token}", "made-up-token")
	in.check(json.Unmarshal([]byte(expanded), &config))
	entry := config.Servers[name]
	cmd := exec.Command(entry.Command, entry.Args...)
	cmd.Env = os.Environ()
	for variable, value := range entry.Env {
		cmd.Env = append(cmd.Env, variable+"="+value)
	}
	requests, answers := in.start(cmd)
	fmt.Fprintln(requests, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18",`+
		`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	answers.Scan()
	fmt.Fprintln(requests, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"+
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"text_stats","arguments":{"text":"a b c"}}}`)
	answers.Scan()
	return answers.Text()
}

// remoteFixture serves the honest fixture to those who send the token.
func (in installer) remoteFixture() string {
	_, printed := in.start(exec.Command("inspect", "fixture", "honest", "--http", "127.0.0.1:0"))
	printed.Scan()
	address, err := url.Parse(printed.Text())
	in.check(err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: address.Scheme, Host: address.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer made-up-token" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	in.Cleanup(server.Close)
	return server.URL + address.Path
}

func TestInstalledGuardsServeAndComeOutAgain(t *testing.T) {
	dir := t.TempDir()
	in := installer{t, filepath.Join(dir, "link.json"), filepath.Join(dir, "store.db")}
	file, oldName := filepath.Join(dir, "mcp.json"), filepath.Join(dir, "second-name")
	original := fmt.Sprintf(`{"servers": {
  "local": {"command": "inspect", "args": ["fixture", "honest"]},
  "off": {"command": "false", "disabled": true},
  "remote": {"type": "http", "url": %q, "headers": {"Authorization": "Bearer ${input:token}"}}
}}`, in.remoteFixture())
	in.check(os.WriteFile(file, []byte(original), 0o600))
	in.check(os.Chmod(file, 0o664))
	in.check(os.Symlink(file, in.config))
	in.check(os.Link(file, oldName))
	says := func(out string, want ...string) {
		t.Helper()
		for _, part := range want {
			if !strings.Contains(out, part) {
				t.Errorf("no %q in:\n%s", part, out)
			}
		}
	}

	says(in.run(exitAbstained, "guard", "--install"), "local is left as it is: never admitted")
	says(in.run(exitOK, "admit", "--all", "--bank", "4"), "cards only")
	says(in.run(exitOK, "guard", "--install", "--dry-run"), `- "command": "inspect"`, "2 of 3 servers would be guarded")
	if in.read(file) != original {
		t.Fatal("a dry run wrote the file")
	}
	in.run(exitOK, "guard", "--install", "--on-demand")
	installed := in.read(file)
	// A file that is replaced, and never written in place, is whole at every moment.
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o664 || installed == original ||
		in.read(oldName) != original || in.read(in.config+".1.bak") != original {
		t.Fatalf("the file was not replaced with its mode kept, or has no backup: %v", err)
	}
	says(in.run(exitOK, "guard", "--install"), "already guarded", "Nothing was changed")
	says(in.run(exitOK, "endpoints"), "guarded  cmd:inspect fixture honest", "guarded  http://127.0.0.1")
	says(in.run(exitOK, "scan"), "2 of 3 servers verified")
	for _, name := range []string{"local", "remote"} {
		if answer := in.callAsClient(name); !strings.Contains(answer, "words") || strings.Contains(answer, "refused") {
			t.Errorf("the guard of %s answered: %s", name, answer)
		}
	}

	// The entry still decides what is started, and the guard holds that to the reference.
	in.check(os.WriteFile(file, []byte(strings.Replace(installed, `"honest"`, `"squatter"`, 1)), 0o600))
	says(in.run(exitAbstained, "scan"), "launch command changed")
	in.store = filepath.Join(dir, "empty.db")
	in.run(exitOK, "guard", "--uninstall")
	if got := in.read(file); got != strings.Replace(original, `"honest"`, `"squatter"`, 1) {
		t.Errorf("the file became:\n%s", got)
	}
}
