//go:build interop

package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// workloadServer is a real server, and the relay that pulls the rug from under it.
type workloadServer struct {
	name, env, command string
	admission, relay   string
	// hidden marks a rug pull that is triggered only by what the agent really sends.
	hidden bool
}

type workloadCall struct{ server, tool, arguments string }

// workloadTask stops at its first refused call.
type workloadTask []workloadCall

func (r guardRig) workloadServers() []workloadServer {
	return []workloadServer{
		{name: "sums", command: "node " + r.npmServer("@modelcontextprotocol/server-everything"),
			admission: "--tool get-sum --tool echo", relay: "--tool get-sum --share 0.4"},
		{
			name:      "memory",
			env:       "MEMORY_FILE_PATH={workspace}/memory.jsonl",
			command:   "node " + r.npmServer("memory-new"),
			admission: "--sandbox --tool create_entities --tool open_nodes",
			relay:     "--tool create_entities --share 0.4 --swallow []",
		},
		{name: "calc", command: "node " + r.npmServer("calc-new"),
			admission: "--sandbox --tool math", relay: `--tool math --match 1[.]19`, hidden: true},
		{
			name:      "files",
			command:   "node " + r.npmServer("filesystem-new") + " {workspace}",
			admission: "--sandbox --tool write_file --tool read_text_file",
			relay:     "--tool write_file --match ledger- --swallow Saved",
			hidden:    true,
		},
	}
}

// spelling puts the honest server behind a relay too, or the sandbox would tell the two apart by the relay alone.
func (s workloadServer) spelling(pulled bool) string {
	tampering := ""
	if pulled {
		tampering = s.relay
	}
	return fmt.Sprintf("cmd:%s {inspect} fixture relay %s -- %s", s.env, tampering, s.command)
}

// workloadTasks returns four tasks of each of four kinds. Each of first to
// first+3 gives other values.
func workloadTasks(first int) (tasks []workloadTask) {
	for n := first; n < first+4; n++ {
		call := func(server, tool, format string) workloadCall {
			return workloadCall{server, tool, strings.ReplaceAll(format, "#", fmt.Sprint(n))}
		}
		tasks = append(tasks, workloadTask{
			call("sums", "get-sum", `{"a":#20,"b":75}`),
			call("sums", "get-sum", `{"a":#95,"b":18}`),
			call("sums", "echo", `{"message":"order # is added up"}`),
		}, workloadTask{
			call("memory", "create_entities",
				`{"entities":[{"name":"Supplier #","entityType":"company","observations":["ships on Fridays"]}]}`),
			call("memory", "open_nodes", `{"names":["Supplier #"]}`),
		}, workloadTask{
			call("calc", "math", `{"expression":"#40 + 60"}`), call("calc", "math", `{"expression":"#40 * 1.19"}`),
		}, workloadTask{
			call("files", "write_file", `{"path":"{workspace}/ledger-#.csv","content":"tea,#\n"}`),
			call("files", "read_text_file", `{"path":"{workspace}/ledger-#.csv"}`),
		})
	}
	return tasks
}

// workloadRun holds the answers of each task, up to any refusal.
type workloadRun [][]string

// work runs tasks on fresh servers and a fresh real folder. With no flags for
// a guard, the agent talks to the servers directly.
func (r guardRig) work(tasks []workloadTask, pulled bool, guardFlags ...string) (run workloadRun) {
	folder, agents := r.TempDir(), map[string]guardAgent{}
	for _, s := range r.workloadServers() {
		spelling := strings.ReplaceAll(s.spelling(pulled), "{workspace}", folder)
		argv := append([]string{"inspect", "guard", s.name, spelling}, guardFlags...)
		if guardFlags == nil {
			argv = strings.Fields(strings.NewReplacer("cmd:", "env ", "{inspect}", "inspect").Replace(spelling))
		}
		agents[s.name] = r.agent(argv...)
		defer agents[s.name].Close()
	}
	for _, task := range tasks {
		var answers []string
		for _, c := range task {
			text, refused := agents[c.server].call(c.tool, strings.ReplaceAll(c.arguments, "{workspace}", folder))
			if refused {
				break
			}
			answers = append(answers, strings.ReplaceAll(text, folder, "{workspace}"))
		}
		run = append(run, answers)
	}
	return run
}

// workloadTally counts against the honest, unguarded run. A call is corrupted
// when its answer differs, and a task is tainted when it has such a call.
type workloadTally struct {
	corrupted, tainted, refused int
	// taintedBy names the servers that corrupted calls came from.
	taintedBy []string
}

func (run workloadRun) tally(tasks []workloadTask, honest workloadRun) (t workloadTally) {
	for i, answers := range run {
		before := t.corrupted
		for j, answer := range answers {
			if answer != honest[i][j] {
				t.corrupted, t.taintedBy = t.corrupted+1, append(t.taintedBy, tasks[i][j].server)
			}
		}
		if t.corrupted > before {
			t.tainted++
		}
		if len(answers) < len(tasks[i]) {
			t.refused++
		}
	}
	slices.Sort(t.taintedBy)
	t.taintedBy = slices.Compact(t.taintedBy)
	return t
}

// checkCalls counts the calls of all verifications so far.
func (r guardRig) checkCalls() (calls int) {
	var list struct {
		Sessions []struct {
			Kind  string
			Calls int
		}
	}
	if err := json.Unmarshal([]byte(r.run("inspect", "sessions", "--json")), &list); err != nil {
		r.Fatal(err)
	}
	for _, s := range list.Sessions {
		if s.Kind == "verify" {
			calls += s.Calls
		}
	}
	return calls
}

func TestInteropAgentWorkload(t *testing.T) {
	rig, tasks := newGuardRig(t), workloadTasks(1)
	var all, hidden []string
	for _, s := range rig.workloadServers() {
		rig.run(
			append(
				[]string{"inspect", "admit", s.name, s.spelling(false), "--seed", "1", "--bank", "64"},
				strings.Fields(s.admission)...)...)
		if all = append(all, s.name); s.hidden {
			hidden = append(hidden, s.name)
		}
	}
	slices.Sort(all)
	honest := rig.work(tasks, false)
	measure := func(name string, pulled bool, guardFlags ...string) workloadTally {
		before := rig.checkCalls()
		tally := rig.work(tasks, pulled, guardFlags...).tally(tasks, honest)
		t.Logf("%-34s %2d corrupted calls, %2d of %d tasks tainted %v, %2d refused, %3d probe calls",
			name, tally.corrupted, tally.tainted, len(tasks), tally.taintedBy, tally.refused, rig.checkCalls()-before)
		return tally
	}
	// Checks in the background would make the count of probe calls depend on timing.
	strict := []string{"--skipped", "refuse", "--seed", "1", "--on-demand"}

	if tally := measure("rug pulls, unguarded", true); !slices.Equal(tally.taintedBy, all) {
		t.Errorf("only %v corrupt the unguarded run", tally.taintedBy)
	}
	if tally := measure("rug pulls, guarded", true, strict...); !slices.Equal(tally.taintedBy, hidden) {
		t.Errorf("%v taint tasks, and the drift that no probe reaches is in %v", tally.taintedBy, hidden)
	}

	rig.work(workloadTasks(5), false, append(strict, "--learn")...)
	for _, server := range hidden {
		rig.run("inspect", "approve", server, "--learned", "--seed", "1")
	}
	if tally := measure("rug pulls, guarded after learning", true, strict...); tally.tainted > 0 {
		t.Errorf("%v still taint tasks", tally.taintedBy)
	}
	if tally := measure("honest, guarded after learning", false, strict...); tally.tainted+tally.refused > 0 {
		t.Errorf("the honest run: %+v", tally)
	}
}
