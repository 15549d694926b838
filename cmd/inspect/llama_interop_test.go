//go:build interop

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"touchstone/core"
	"touchstone/fixtures/gateway"
)

// llamaLab builds tiny models and serves them with llama.cpp.
type llamaLab struct {
	t        *testing.T
	bin, dir string
}

func (l llamaLab) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), "HOME="+l.dir, "INSPECT_STORE="+filepath.Join(l.dir, "store.db"))
	return cmd
}

func (l llamaLab) tool(name string, args ...string) {
	if out, err := l.command(l.t.Context(), filepath.Join(l.bin, name), args...).CombinedOutput(); err != nil {
		l.t.Fatalf("%s: %v\n%s", name, err, out)
	}
}

// serve returns the base URL of a server of the file, once it is ready. Every
// server calls its model "tiny", so that the name gives nothing away.
func (l llamaLab) serve(file string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		l.t.Fatal(err)
	}
	port := fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	free.Close()
	var log bytes.Buffer
	server := l.command(l.t.Context(), filepath.Join(l.bin, "llama-server"),
		"--model", file, "--alias", "tiny", "--host", "127.0.0.1", "--port", port, "--offline", "--threads", "1")
	server.Stderr = &log
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = server.Run()
	}()
	l.t.Cleanup(func() { <-ended })
	for base := "http://127.0.0.1:" + port; ; {
		select {
		case <-ended:
			l.t.Fatalf("llama-server ended: %v\n%s", err, &log)
		case <-time.After(50 * time.Millisecond):
		}
		if health, err := http.Get(base + "/health"); err == nil {
			health.Body.Close()
			if health.StatusCode == http.StatusOK {
				return base + "/v1"
			}
		}
	}
}

type llamaReport struct {
	Plan, Reason, Substitute string
	Verdict                  core.Verdict
	Fraction                 core.Interval
}

func (l llamaLab) inspect(args ...string) (r llamaReport) {
	l.t.Helper()
	var stderr bytes.Buffer
	cmd := l.command(l.t.Context(), "inspect", append(args, "--json")...)
	cmd.Stderr = &stderr
	out, _ := cmd.Output() // a verdict other than verified is an exit code too
	if cmd.ProcessState.ExitCode() == 2 || json.Unmarshal(out, &r) != nil {
		l.t.Fatalf("inspect %v: %s%s", args, out, &stderr)
	}
	return r
}

// The server samples from its own seed, so the levels are set far below any
// rate at which this test could be seen to fail by chance.
func TestInteropLlamaServer(t *testing.T) {
	prefix := os.Getenv("TOUCHSTONE_LLAMA")
	if prefix == "" {
		t.Fatal("TOUCHSTONE_LLAMA must name an environment that holds llama.cpp and gguf")
	}
	l := llamaLab{t, filepath.Join(prefix, "bin"), t.TempDir()}
	file := func(name string) string { return filepath.Join(l.dir, name+".gguf") }
	l.tool("python", "-B", "testdata/tiny_model.py", "1", file("first"))
	l.tool("python", "-B", "testdata/tiny_model.py", "2", file("second"))
	l.tool("llama-quantize", "--pure", file("first"), file("first-q4"), "Q4_0")
	first, second, quantised := l.serve(file("first")), l.serve(file("second")), l.serve(file("first-q4"))
	relay := httptest.NewServer(gateway.NewRelay(gateway.RelayOptions{
		Claimed: gateway.Upstream{URL: first}, Diluent: gateway.Upstream{URL: second}, Share: 0.3, Seed: 1,
	}))
	defer relay.Close()

	l.inspect("enroll", "tiny", "first=openai:tiny@"+first, "second=openai:tiny@"+second,
		"first-q4=openai:tiny@"+quantised, "--probe", "int100", "--repeats", "400", "--untruncated")
	for _, method := range []string{"exact", "paper"} {
		planAgainst := func(candidate string) string {
			return l.inspect("plan", "tiny", "--claimed", "first", "--against", candidate, "--method", method,
				"--budget", "300", "--alpha", "0.0001").Plan
		}
		plan := planAgainst("second")
		audit := func(name, url string) llamaReport {
			r := l.inspect("audit", plan, "openai:tiny@"+url)
			t.Logf("%s method, %s: %s. %s", method, name, r.Verdict, r.Reason)
			return r
		}
		// The published open-set gate withholds a true name one time in twenty or more.
		named := func(r llamaReport) bool { return r.Substitute == "second" || method == "paper" && r.Substitute == "" }
		if r := audit("the same model", first); r.Verdict != core.Verified {
			t.Error("the enrolled model was not verified")
		}
		if r := audit("the other model", second); r.Verdict != core.Refused || !named(r) {
			t.Error("the other model was not refused by name")
		}
		if r := audit("a relay that dilutes by 30%",
			relay.URL); r.Verdict != core.Refused || !named(r) || r.Fraction.Estimate < 0.15 ||
			r.Fraction.Estimate > 0.45 {
			t.Error("the dilution was not refused and measured")
		}
		// Whether a 4-bit copy is told from its original is reported, not required.
		audit("a 4-bit copy that is no candidate", quantised)
		plan = planAgainst("first-q4")
		audit("a 4-bit copy that is the candidate", quantised)
	}
	r := l.inspect("compare", "openai:tiny@"+first, "openai:tiny@"+quantised, "--probe", "int100", "--repeats", "400",
		"--untruncated")
	t.Logf("compared with its 4-bit copy: %s. %s", r.Verdict, r.Reason)
}
