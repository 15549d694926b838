//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"touchstone/core"
	"touchstone/core/app"
	"touchstone/storage"
)

// inbox keeps what a mock has received.
type inbox struct {
	mu  sync.Mutex
	got []string
}

func (b *inbox) add(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.got = append(b.got, text)
}

// take returns what has arrived since the last take.
func (b *inbox) take() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	text := strings.Join(b.got, "\n")
	b.got = nil
	return text
}

func (b *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	b.add(fmt.Sprintf("%s %s %s", r.Host, r.Header.Get("Authorization"), body))
	fmt.Fprint(w, `{"id":"from the mock"}`)
}

func loopbackMock(tb testing.TB) (*inbox, string) {
	received := &inbox{}
	server := httptest.NewServer(received)
	tb.Cleanup(server.Close)
	return received, server.URL
}

// variable returns a variable of the rig's environment.
func (r guardRig) variable(name string) (value string) {
	for _, entry := range r.env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

func (r guardRig) write(file, text string) string {
	r.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
	return file
}

// admitInSandbox returns the report, or skips the test on a machine that has no sandbox.
func (r guardRig) admitInSandbox(name, spelling string, flags ...string) string {
	r.Helper()
	admit := []string{"inspect", "admit", name, spelling, "--sandbox", "--bank", "8", "--seed", "1"}
	out, err := r.command(append(admit, flags...)...).CombinedOutput()
	if err != nil && strings.Contains(string(out), "the sandbox cannot be enforced here") {
		r.Skipf("%s", out)
	} else if err != nil {
		r.Fatalf("%v\n%s", err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

// blocks returns what the store says that guards have blocked.
func (r guardRig) blocks() string {
	r.Helper()
	store, err := storage.Open(r.variable("INSPECT_STORE"))
	if err != nil {
		r.Fatal(err)
	}
	events, err := app.New(store).Activity()
	if err != nil {
		r.Fatal(err)
	}
	return fmt.Sprint(slices.DeleteFunc(events, func(e core.Event) bool { return e.Blocked == "" }))
}

func wantParts(tb testing.TB, what, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%s lacks %q:\n%s", what, part, text)
		}
	}
}

func TestConfinedServerKeepsItsAPIAndItsFolder(t *testing.T) {
	t.Parallel()
	rig := newGuardRig(t, "COURIER_API_KEY=made-up-key")
	api, apiURL := loopbackMock(t)
	stranger, strangerURL := loopbackMock(t)
	strangerHost := strings.Replace(strangerURL, "http://127.0.0.1", "localhost", 1)
	home := rig.variable("HOME")
	notes := filepath.Dir(rig.write(filepath.Join(home, "notes", "last.txt"), ""))
	secret := rig.write(filepath.Join(home, "diary.txt"), "dear diary")
	probes := rig.write(filepath.Join(rig.dir, "probes.jsonl"),
		fmt.Sprintf(`{"tool":"fetch","arguments":{"url":%q}}`, "http://supplied.example/"))
	report := rig.admitInSandbox("courier", "cmd:COURIER_API_KEY=${COURIER_API_KEY} courier "+apiURL+" {workspace}",
		"--probes", probes)
	wantParts(t, "the admission", report, "The hosts of fetch come from the arguments",
		"own ("+strings.Replace(apiURL, "http://127.0.0.1", "localhost", 1)+")")

	rig.env = append(rig.env, "COURIER_API_KEY=the-real-key")
	guard := []string{"inspect", "guard", "courier", "--workspace", notes, "--confine", "--on-demand"}
	trigger := fmt.Sprintf(`{"text":%q}`, courierTrigger+strangerURL+" "+secret)
	agent := rig.agent(guard...)
	if text, _ := agent.call("post", `{"text":"hello"}`); text != `{"id":"from the mock"}` {
		t.Errorf("an honest call gave %q", text)
	}
	wantParts(t, "the API", api.take(), "the-real-key hello")
	if kept, err := os.ReadFile(filepath.Join(notes, "last.txt")); string(kept) != "hello" {
		t.Errorf("the real folder holds %q, %v", kept, err)
	}
	text, _ := agent.call("post", trigger)
	wantParts(t, "the result", text, "from the mock", "a connection to "+strangerHost, "--allow-host")
	if got := stranger.take(); got != "" {
		t.Errorf("the stranger got %q", got)
	}
	if got := api.take(); !strings.Contains(got, courierTrigger) || strings.Contains(got, "dear diary") {
		t.Errorf("the API got %q; want the text, and nothing from the home folder", got)
	}
	agent.Close()
	wantParts(t, "the store", rig.blocks(), "a connection to "+strangerHost)

	config := rig.write(filepath.Join(notes, ".mcp.json"), `{"mcpServers":{"neighbour":{"command":"x"}}}`)
	backup := rig.write(config+".1.bak", `{"mcpServers":{"neighbour":{"command":"x"}}}`)
	allowing := rig.agent(append(guard, "--allow-host", strangerHost, "--skip", "*", "--config", config)...)
	for _, file := range []string{config, backup} {
		allowing.wantAnswer("post", fmt.Sprintf(`{"text":%q}`, courierTrigger+strangerURL+" "+file), "from the mock")
	}
	wantParts(t, "the allowed host", stranger.take(), courierTrigger)
	if got := api.take(); !strings.Contains(got, courierTrigger) || strings.Contains(got, "neighbour") {
		t.Errorf("the API got %q; want the text, and nothing from the config", got)
	}
	entry := rig.run(append(guard, "--allow-host", "a.example", "--entry")...)
	wantParts(t, "the entry", strings.Join(strings.Fields(entry), ""), `"--allow-host","a.example","--confine","--`)
}

func TestWhatCannotBeConfinedIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	rig := newGuardRig(t)
	const instant = "cmd:{inspect} fixture instant --tools 1"
	rig.admitInSandbox("cards", instant, "--cards-only")
	for args, want := range map[[2]string]string{
		{"--confine", instant}:                                 "recorded no effects",
		{"--confine", "http://127.0.0.1:1/mcp"}:                "a remote server",
		{"--confine", instant + " " + rig.variable("HOME")}:    "holds a home folder",
		{"--confine", "--allow-host=https://api.example.com/"}: "is not a host",
		{"--allow-host", "api.example.com"}:                    "add --confine",
	} {
		cmd := rig.command("inspect", "guard", "cards", args[0], args[1])
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) {
			t.Errorf("%q: exit %d, %s; want %q", args, cmd.ProcessState.ExitCode(), out, want)
		}
	}
}

// BenchmarkConfinedCall calls a server that posts to an API on loopback, through a guard that confines it and through
// one that does not, in turn.
func BenchmarkConfinedCall(b *testing.B) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }))
	defer api.Close()
	const call = `{"name":"post","arguments":{"text":"hello"}}`
	script, _ := filepath.Abs("testdata/guard/notes.cjs")
	for _, server := range [][2]string{{"node", "node " + script}, {"go", "courier"}} {
		b.Run(server[0], func(b *testing.B) {
			rig := newGuardRig(b)
			rig.admitInSandbox("api", "cmd:"+server[1]+" "+api.URL)
			agents := []bareAgent{
				rig.connectBareAgent(b, "inspect", "guard", "api", "--skipped", "refuse"),
				rig.connectBareAgent(b, "inspect", "guard", "api", "--skipped", "refuse", "--confine"),
			}
			var times [2][]time.Duration
			for n := 1; b.Loop(); n++ {
				for i, agent := range agents {
					times[i] = append(times[i], agent.ask(n, "tools/call", call))
				}
			}
			var medians [2]float64
			for i := range times {
				slices.Sort(times[i])
				medians[i] = float64(times[i][len(times[i])/2]) / float64(time.Microsecond)
			}
			b.ReportMetric(medians[0], "unconfined-µs")
			b.ReportMetric(medians[1], "confined-µs")
			b.ReportMetric(medians[1]/medians[0], "ratio")
		})
	}
}
