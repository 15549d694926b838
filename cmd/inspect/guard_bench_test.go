package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"
)

// bareAgent costs next to nothing, so that what is measured is the server.
type bareAgent struct {
	b   *testing.B
	pid int
	in  io.Writer
	out *bufio.Reader
}

// bareAgent connects to the instant fixture, and makes a first call.
func (r guardRig) bareAgent(b *testing.B, argv ...string) bareAgent {
	a := r.connectBareAgent(b, argv...)
	a.call(1)
	return a
}

func (r guardRig) connectBareAgent(b *testing.B, argv ...string) bareAgent {
	cmd := r.command(argv...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		in.Close()
		if err := cmd.Wait(); err != nil {
			b.Error(err)
		}
	})
	a := bareAgent{b, cmd.Process.Pid, in, bufio.NewReader(out)}
	a.ask(0, "initialize",
		`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"agent","version":"1"}}`)
	return a
}

func (a bareAgent) ask(id int, method, params string) time.Duration {
	began := time.Now()
	fmt.Fprintf(a.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
	line, err := a.out.ReadSlice('\n')
	took := time.Since(began)
	if err != nil || !bytes.Contains(line, []byte(`"result"`)) || bytes.Contains(line, []byte(`"isError":true`)) {
		a.b.Fatalf("%s = %s, %v", method, line, err)
	}
	return took
}

func (a bareAgent) call(n int) time.Duration {
	return a.ask(n, "tools/call", fmt.Sprintf(`{"name":"tool_0","arguments":{"n":%d}}`, n))
}

func (a bareAgent) residentMB() float64 {
	var total, resident int
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", a.pid))
	if _, bad := fmt.Sscan(string(statm), &total, &resident); err != nil || bad != nil {
		a.b.Skip("reading a process's memory needs /proc")
	}
	return float64(resident*os.Getpagesize()) / (1 << 20)
}

func instantRig(b *testing.B) guardRig {
	rig := newGuardRig(b)
	rig.run("inspect", "admit", "instant", "cmd:{inspect} fixture instant --tools 1")
	return rig
}

// BenchmarkGuardLatency calls the same server directly and through a guard, in turn.
func BenchmarkGuardLatency(b *testing.B) {
	rig := instantRig(b)
	direct := rig.bareAgent(b, "inspect", "fixture", "instant", "--tools", "1")
	guarded := rig.bareAgent(b, "inspect", "guard", "instant", "--skipped", "refuse")
	var without, with []time.Duration
	for n := 2; b.Loop(); n++ {
		without, with = append(without, direct.call(n)), append(with, guarded.call(n))
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return float64(times[len(times)/2]) / float64(time.Microsecond)
	}
	b.ReportMetric(median(without), "direct-µs")
	b.ReportMetric(median(with), "guarded-µs")
	b.ReportMetric(median(with)-median(without), "added-µs")
}

// BenchmarkGuardMemory makes 100,000 distinct calls through a guard that
// learns them, and that checks the tool again after each thousand.
func BenchmarkGuardMemory(b *testing.B) {
	rig := instantRig(b)
	for b.Loop() {
		guarded := rig.bareAgent(b, "inspect", "guard", "instant", "--skipped", "refuse", "--learn", "--every-calls",
			"1000")
		for n := 2; n <= 100_000; n++ {
			if guarded.call(n); n == 10_000 || n%50_000 == 0 {
				b.ReportMetric(guarded.residentMB(), fmt.Sprintf("MB-at-%dk", n/1000))
			}
		}
	}
}
