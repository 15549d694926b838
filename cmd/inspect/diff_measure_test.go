//go:build measure && linux

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"
)

// diffRun is what one diff found, and what it cost.
type diffRun struct {
	code    int
	changed []string
	// early is when the terminal showed a witness, if it did. cpu is that of the whole process tree.
	early, took, cpu time.Duration
}

func (r diffRun) String() string {
	return fmt.Sprintf("exit code %d after %.1f s (CPU %.1f s, early witness at %.1f s); %d changed: %v", r.code,
		r.took.Seconds(), r.cpu.Seconds(), r.early.Seconds(), len(r.changed), r.changed)
}

// measureDiff runs a diff in the sandbox.
func measureDiff(t testing.TB, program, old, next string, seed int) diffRun {
	args := []string{"diff", "--sandbox", "--json", "--seed", strconv.Itoa(seed), old, next}
	o := newOperator(t)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = o.home, o.env
	began := time.Now()
	out, progress, early := onTerminal(t, cmd)
	state := cmd.ProcessState
	r := diffRun{code: state.ExitCode(), early: early, took: time.Since(began)}
	r.cpu = state.UserTime() + state.SystemTime()
	var verified struct {
		Candidates []struct {
			Tools []struct{ Tool, Behaviour string }
		}
	}
	if json.Unmarshal(out, &verified) != nil || len(verified.Candidates) != 1 {
		t.Fatalf("%s %q: %v\n%.2000s\n%s", program, args, state, out, progress[max(len(progress)-500, 0):])
	}
	for _, tool := range verified.Candidates[0].Tools {
		if tool.Behaviour == "changed" {
			r.changed = append(r.changed, tool.Tool)
		}
	}
	slices.Sort(r.changed)
	return r
}

func filesystemPair(t testing.TB) (old, next string) {
	return npmServer(t, "", "filesystem-old", "{workspace}"), npmServer(t, "", "filesystem-new", "{workspace}")
}

// BenchmarkDiffBesideRelease runs diff on the filesystem pair with this tree and with the binary that
// TOUCHSTONE_RELEASE names. Where no witness shows early, the first is in the report.
func BenchmarkDiffBesideRelease(b *testing.B) {
	release := os.Getenv("TOUCHSTONE_RELEASE")
	if release == "" {
		b.Fatal("set TOUCHSTONE_RELEASE to the binary of an earlier release")
	}
	old, next := filesystemPair(b)
	var took, cpu, witness [2]time.Duration
	var changed [2]int
	for seed := 1; b.Loop(); seed++ {
		for i, program := range []string{release, "inspect"} {
			r := measureDiff(b, program, old, next, seed)
			took[i], cpu[i], witness[i] = took[i]+r.took, cpu[i]+r.cpu, witness[i]+cmp.Or(r.early, r.took)
			changed[i] += len(r.changed)
		}
	}
	for i, side := range []string{"release", "now"} {
		b.ReportMetric(took[i].Seconds()/float64(b.N), side+"-s")
		b.ReportMetric(cpu[i].Seconds()/float64(b.N), side+"-cpu-s")
		b.ReportMetric(witness[i].Seconds()/float64(b.N), side+"-witness-s")
		b.ReportMetric(float64(changed[i])/float64(b.N), side+"-changed")
	}
	b.ReportMetric(took[1].Seconds()/took[0].Seconds(), "time/release")
	b.ReportMetric(witness[1].Seconds()/took[0].Seconds(), "witness/release")
}

func TestMeasureDiff(t *testing.T) {
	old, next := filesystemPair(t)
	for seed := 1; seed <= 5; seed++ {
		t.Run("filesystem/"+strconv.Itoa(seed), func(t *testing.T) {
			r := measureDiff(t, "inspect", old, next, seed)
			t.Log(r)
			if len(r.changed) != 13 || slices.Contains(r.changed, "list_allowed_directories") || r.early == 0 {
				t.Error("want an early witness, the 13 tools that changed, and not the one that did not")
			}
		})
	}
	memory := npmServer(t, memoryFile, "memory-new", "")
	t.Run("memory", func(t *testing.T) {
		r := measureDiff(t, "inspect", npmServer(t, memoryFile, "memory-old", ""), memory, 1)
		if t.Log(r); !slices.Equal(r.changed, []string{"open_nodes", "search_nodes"}) {
			t.Error("want the two tools that changed")
		}
	})
	for name, server := range map[string]string{
		"filesystem": next, "memory": memory,
		"everything": npmServer(t, "", "@modelcontextprotocol/server-everything", ""),
	} {
		t.Run("itself/"+name, func(t *testing.T) {
			r := measureDiff(t, "inspect", server, server, 1)
			if t.Log(r); r.code != exitOK || r.early != 0 {
				t.Error("want it verified, with no early witness")
			}
		})
	}
}
