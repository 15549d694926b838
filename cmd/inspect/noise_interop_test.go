//go:build (interop || measure) && linux

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// realServer is admitted from one endpoint, and must be verified at each of same too.
type realServer struct {
	name, endpoint string
	same           []string
}

// npmServer spells an installed package as an endpoint.
func npmServer(t testing.TB, env, name, args string) string {
	npm := os.Getenv("TOUCHSTONE_NPM")
	if npm == "" {
		t.Fatal("set TOUCHSTONE_NPM to a folder in which fixtures/npm is installed")
	}
	return "cmd:" + strings.TrimSpace(env+" node "+filepath.Join(npm, "node_modules", name, "dist/index.js")+" "+args)
}

func realServers(t *testing.T) []realServer {
	return []realServer{
		{name: "time", endpoint: npmServer(t, "", "time-mcp", "")},
		{name: "calc", endpoint: npmServer(t, "", "calc-old", ""), same: []string{npmServer(t, "", "calc-new", "")}},
		{name: "filesystem", endpoint: npmServer(t, "", "filesystem-new", "{workspace}")},
		{name: "memory", endpoint: npmServer(t, "MEMORY_FILE_PATH={workspace}/m.jsonl", "memory-new", "")},
		{name: "thinking", endpoint: npmServer(t, "", "@modelcontextprotocol/server-sequential-thinking", "")},
		{name: "everything", endpoint: npmServer(t, "", "@modelcontextprotocol/server-everything", "")},
	}
}

// admitReal admits a server, and returns how many tools it has and how many
// were skipped as noise.
func admitReal(o operator, s realServer, flags ...string) (tools, noise int) {
	var admitted struct {
		Tools []struct{ Tool, Skipped string }
	}
	out := o.expect(exitOK, "", slices.Concat([]string{"admit", s.name, s.endpoint, "--sandbox", "--json"}, flags)...)
	if err := json.Unmarshal([]byte(out), &admitted); err != nil {
		o.t.Fatal(err)
	}
	for _, tool := range admitted.Tools {
		if strings.HasPrefix(tool.Skipped, "all noise") {
			o.t.Logf("%s: %s is skipped: %s", s.name, tool.Tool, tool.Skipped)
			noise++
		}
	}
	return len(admitted.Tools), noise
}

// verifyElsewhere checks a server and its equals from another folder, in another zone.
func verifyElsewhere(o operator, s realServer) {
	for _, endpoint := range append([]string{s.endpoint}, s.same...) {
		cmd := o.command("verify", s.name, endpoint)
		cmd.Dir, cmd.Env = o.t.TempDir(), append(cmd.Env, "TZ=Asia/Kathmandu", "LANG=tr_TR.UTF-8")
		if out, err := cmd.CombinedOutput(); err != nil {
			o.t.Errorf("%s: %v\n%s", endpoint, err, out)
		}
	}
}

// noFalseAlarm admits each server, and verifies it once wait has passed.
func noFalseAlarm(t *testing.T, wait time.Duration, flags map[string][]string) {
	o, servers := newOperator(t), realServers(t)
	tools, noise := 0, 0
	for _, s := range servers {
		n, skipped := admitReal(o, s, flags[s.name]...)
		tools, noise = tools+n, noise+skipped
		if wait > 0 {
			o.expect(exitOK, "VERIFIED", "verify", s.name)
		}
	}
	if t.Logf("%d of %d tools are skipped as noise", noise, tools); 10*noise > tools {
		t.Fail()
	}
	time.Sleep(wait)
	for _, s := range servers {
		verifyElsewhere(o, s)
	}
	o.leavesNoChild()
}

// Small banks keep this quick, and so does leaving out the two tools of
// everything that need a process for each call.
func TestInteropNoFalseAlarmOnRealServers(t *testing.T) {
	small := []string{"--bank", "24", "--seed", "1"}
	noFalseAlarm(t, 0, map[string][]string{
		"time":       small,
		"calc":       small,
		"filesystem": small,
		"memory":     small,
		"thinking":   {"--bank", "6", "--seed", "1"},
		"everything": append(
			[]string{"--tool", "get-env", "--tool", "get-resource-reference", "--tool", "gzip-file-as-resource"},
			small...),
	})
}

// BenchmarkAdmitFilesystem admits the official filesystem server with default settings.
func BenchmarkAdmitFilesystem(b *testing.B) {
	var peak int64
	var cpu time.Duration
	for b.Loop() {
		cmd := newOperator(b).command("admit", "files", npmServer(b, "", "filesystem-new", "{workspace}"), "--sandbox")
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		// Both figures take in the server: the larger peak, and the time of the two.
		peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(float64(peak)/1024, "peak-MB")
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
}
