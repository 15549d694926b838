package sandbox

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/workspace"
)

// runLimited gives one order to a server under low limits. It returns the answer, and the limit that was reported.
func runLimited(t *testing.T, watched bool, order string) (answer, passed string) {
	t.Helper()
	needSandbox(t)
	scratch, err := workspace.NewWorkspace(nil)
	must(t, err)
	defer scratch.Close()
	spec := Spec{
		Args: []string{self(t), "obey"}, Env: []string{"GOMAXPROCS=2"}, Dir: scratch.ConfinedPath(), Workspace: scratch,
		Readable: []string{self(t)}, limits: limits{Memory: 96 << 20, Tasks: 60, Files: 100, Bytes: 4 << 20},
	}
	cmd, err := Command(spec)
	var monitor *Monitor
	if watched {
		cmd, monitor, err = Watched(spec, Watch{Network: &recorder{}})
	}
	must(t, err)
	var out, said bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(order+"\n"), &out, &said
	_ = cmd.Run() // the output shows how it ended
	passed = strings.TrimPrefix(strings.TrimSpace(said.String()), "sandbox: the server was cut off after ")
	if watched {
		passed = monitor.Take().Flood
		monitor.Close()
	}
	return strings.TrimSpace(out.String()), passed
}

// Each order stops by itself a little past the limit, so that it is harmless if the sandbox fails to.
func TestLimitsHoldWatchedOrNot(t *testing.T) {
	for order, want := range map[string]string{
		"flood memory 110":        "more than 96 MB of memory",
		"flood shared-memory 110": "more than 96 MB of memory",
		"flood threads 65":        "more than 60 processes and threads",
		"flood files:. 105":       "more than 100 files in the workspace",
		"flood files:/tmp 105":    "more than 100 files outside the workspace",
		"flood megabytes:. 5":     "more than 4 MB of files in the workspace",
		"flood megabytes:/tmp 5":  "more than 4 MB of files outside the workspace",
		"reserve":                 "",
	} {
		for name, watched := range map[string]bool{"watched": true, "unwatched": false} {
			t.Run(name+" "+order, func(t *testing.T) {
				t.Parallel()
				answer, passed := runLimited(t, watched, order)
				same(t, "limit", passed, want)
				same(t, "answered", answer == `"reserved"`, want == "")
			})
		}
	}
}

func TestMemoryIsAddedUpAndSharedPagesCountOnce(t *testing.T) {
	process := func(status, rollup string) string {
		dir := t.TempDir()
		put(t, dir, "status", status)
		put(t, dir, "smaps_rollup", rollup)
		return dir
	}
	const status = "VmSize:\t9999999 kB\nRssAnon:\t     600 kB\nRssFile:\t9000 kB\n"
	own, forked := process(status, "Pss_Anon: 600 kB\n"), process(status, "Pss_Anon: 300 kB\n")
	unreadable, leaderless := process(status, ""), process("State:\tZ (zombie)\n", "")
	put(t, leaderless, "task/7/status", status)
	for _, c := range []struct {
		name      string
		processes []string
		want      bool
	}{
		{"one", []string{own}, false}, {"two", []string{own, own}, true}, {"forked", []string{forked, forked}, false},
		{"unreadable", []string{own, unreadable}, true}, {"first thread gone", []string{own, leaderless}, true},
	} {
		same(t, c.name, usesMoreMemory(c.processes, 1<<20), c.want)
	}
}

func TestAppArmorIsNamedOnlyWhereItRestricts(t *testing.T) {
	dir := t.TempDir()
	for file, want := range map[string]bool{
		put(t, dir, "on", "1\n"): true, put(t, dir, "off", "0\n"): false, dir + "/absent": false,
	} {
		err := explainRefusal(os.ErrPermission, file)
		same(t, "cause kept", errors.Is(err, os.ErrPermission), true)
		same(t, "named", strings.Contains(err.Error(), "AppArmor"), want)
		same(t, "fix", strings.Contains(core.Remedy(err), "kernel.apparmor_restrict_unprivileged_userns=0"), want)
	}
}
