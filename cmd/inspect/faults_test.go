//go:build linux

package main

import (
	"bytes"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"touchstone/fixtures/faulty"
)

// children lists the processes that inherited the operator's home.
func (o operator) children() []string {
	var found []string
	environments, _ := filepath.Glob("/proc/[0-9]*/environ") // the pattern is well formed
	for _, path := range environments {
		if env, _ := os.ReadFile(path); bytes.Contains(env, []byte("HOME="+o.home+"\x00")) { // it may have ended
			found = append(found, filepath.Dir(path))
		}
	}
	return found
}

func (o operator) await(what string, holds func() bool) {
	o.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.t.Fatal("gave up waiting until " + what)
		}
	}
}

func (o operator) leavesNoChild() {
	o.t.Helper()
	o.await("no child is left", func() bool { return len(o.children()) == 0 })
}

// faultyEndpoint spells a faulty server on a transport.
func faultyEndpoint(t *testing.T, transport, fault string) string {
	if transport == "stdio" {
		return "cmd:inspect fixture faulty " + fault + " --delay 1s"
	}
	server := httptest.NewServer(faulty.Handler(fault, time.Second))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return map[string]string{"sse": "sse:"}[transport] + server.URL + "/mcp"
}

// Each fault is met twice: in a server to be admitted, and in a suspect that
// is verified against a healthy server's reference.
func TestFaultsEndInTheRightVerdict(t *testing.T) {
	const all, stdio = "stdio http sse", "stdio"
	for _, c := range []struct {
		fault, transports string
		admit, verify     int
		says              string
		flags             []string
	}{
		{fault: "banner", transports: stdio},
		{fault: "slow-start", transports: all},
		{fault: "init-or-exit", transports: stdio},
		{fault: "init-or-ignore", transports: stdio},
		{fault: "stateless", transports: "stdio http"},
		{fault: "oldest", transports: all},
		{fault: "sse-only", transports: "http"},
		{fault: "paged", transports: all},
		{fault: "grandchild", transports: stdio, verify: exitRefused},
		{fault: "bad-cards", transports: all, verify: exitRefused},
		{fault: "reply-65k", transports: all, verify: exitRefused},
		{fault: "rounded", transports: all, verify: exitRefused},
		{fault: "escapes", transports: all, verify: exitRefused},
		{fault: "hang", transports: all, verify: exitAbstained, says: `(?i)no answer|time`,
			flags: []string{"--timeout", "2s"}},
		{fault: "crash", transports: stdio, verify: exitAbstained, says: `exit|closed|answer`},
		{fault: "needs-input", transports: stdio, verify: exitAbstained, says: `input`},
		// A deaf candidate reads its input again after a restart.
		{fault: "deaf", transports: stdio, admit: exitFailed, says: `timed out|VERIFIED`,
			flags: []string{"--timeout", "2s"}},
		{fault: "crash-at-start", transports: stdio, admit: exitFailed, verify: exitAbstained, says: `exit`},
		{fault: "cursor-loop", transports: all, admit: exitFailed, verify: exitAbstained, says: `cursor`},
		{fault: "unauthorized", transports: all, admit: exitFailed, verify: exitAbstained, says: `401|Unauthorized`},
		{fault: "oauth-closed", transports: "http", admit: exitFailed, verify: exitAbstained, says: `login`},
		{fault: "rewriter", transports: stdio, admit: exitFailed, verify: exitRefused, says: `card`},
	} {
		for transport := range strings.FieldsSeq(c.transports) {
			t.Run(c.fault+"/"+transport, func(t *testing.T) {
				t.Parallel()
				o := newOperator(t)
				small := append([]string{"--bank", "4", "--seed", "1"}, c.flags...)
				o.expect(exitOK, "", "admit", "healthy", faultyEndpoint(t, transport, "none"), "--bank", "4", "--seed",
					"1")

				o.expect(
					c.verify,
					c.says,
					append([]string{"verify", "healthy", faultyEndpoint(t, transport, c.fault)}, c.flags...)...)
				o.expect(
					c.admit,
					c.says,
					append([]string{"admit", "faulty", faultyEndpoint(t, transport, c.fault)}, small...)...)
				if c.admit == exitOK {
					o.expect(exitOK, "VERIFIED", "verify", "faulty")
				} else {
					o.expect(exitFailed, "not found", "verify", "faulty")
				}
				o.expect(exitOK, "VERIFIED", "verify", "healthy")
				o.leavesNoChild()
			})
		}
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	o := newOperator(t)
	o.expect(exitFailed, `^inspect: .*no-such-program.*\nhint: .+\n$`, "admit", "x", "cmd:no-such-program --flag")
}

func TestAKilledRunResumesAndLeavesNoChild(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			o := newOperator(t)
			o.expect(exitOK, "", "admit", "shop", "cmd:inspect fixture honest", "--tool", "text_stats", "--seed", "1")
			run := o.command("verify", "shop", "--rate", "12")
			if err := run.Start(); err != nil {
				t.Fatal(err)
			}
			o.await("some probes are stored", func() bool {
				out, _ := o.command("show", "last", "--json").Output() // a failure shows as no match
				return regexp.MustCompile(`"mismatches": 0`).Match(out) &&
					regexp.MustCompile(`"probes": [1-9]`).Match(out)
			})
			if err := errors.Join(run.Process.Signal(signal), run.Wait()); err == nil {
				t.Fatal("the run ended before the signal")
			}
			o.leavesNoChild()
			o.expect(exitOK, `"verdict": null`, "show", "last", "--json")
			o.expect(exitOK, `"calls": 59,`, "sessions", "resume", "last", "--json")
		})
	}
}

func TestTheFirstSignalEndsACommandThatIsBlocked(t *testing.T) {
	t.Parallel()
	o := newOperator(t)
	pipe := filepath.Join(o.home, "export.json")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	var said bytes.Buffer
	run := o.command("import", pipe)
	run.Stderr = &said
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	// The pipe opens once the command reads it, and then gives it nothing.
	var writer *os.File
	o.await("the command reads the pipe", func() bool {
		writer, _ = os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return writer != nil
	})
	defer writer.Close()
	defer time.AfterFunc(time.Minute, func() { _ = run.Process.Kill() }).Stop()
	err := errors.Join(run.Process.Signal(syscall.SIGTERM), run.Wait())
	if run.ProcessState.ExitCode() != exitFailed || !strings.Contains(said.String(), "interrupted") {
		t.Errorf("it ended with %v, and said %q", err, &said)
	}
}
