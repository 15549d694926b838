//go:build unix

package mcp

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// processTree is a server's process with everything that it starts.
type processTree struct {
	root *os.Process
	// descendants are those seen by findDescendants, which may have left the group.
	descendants   []*os.Process
	watchdog      *exec.Cmd
	watchdogInput io.Closer
}

// watchdogScript kills a process group when its input ends. The kernel closes that input when this
// process dies, even by SIGKILL.
const watchdogScript = `read _; kill -s TERM -- "-$0" && sleep 1; kill -s KILL -- "-$0"`

// startProcessTree starts cmd in its own process group, with a watchdog shell that kills the group if this process
// dies.
func startProcessTree(cmd *exec.Cmd) (*processTree, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = !cmd.SysProcAttr.Setsid // a new session is a new group
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t := &processTree{root: cmd.Process}
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, strconv.Itoa(cmd.Process.Pid))
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	watchdog.Dir, watchdog.Env = "/", []string{"PATH=/usr/bin:/bin"}
	// On a system without a shell the server still sees its input end.
	if watchdogInput, err := watchdog.StdinPipe(); err == nil && watchdog.Start() == nil {
		t.watchdog, t.watchdogInput = watchdog, watchdogInput
	}
	return t, nil
}

// findDescendants records the processes below the root, so that kill reaches those that left its
// group. It must run while their parents are alive, and finds none where there is no /proc.
func (t *processTree) findDescendants() {
	if t.root.Signal(syscall.Signal(0)) != nil {
		return
	}
	for parents := []int{t.root.Pid}; len(parents) > 0; parents = parents[1:] {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parents[0]))
		for _, list := range lists {
			children, _ := os.ReadFile(list) // the thread may have ended
			for child := range strings.FieldsSeq(string(children)) {
				pid, err := strconv.Atoi(child)
				if err != nil {
					continue
				}
				if process, err := os.FindProcess(pid); err == nil {
					t.descendants, parents = append(t.descendants, process), append(parents, pid)
				}
			}
		}
	}
}

// terminate sends SIGTERM to the process group. Here and in kill, a signal fails only when its process
// is gone.
func (t *processTree) terminate() { _ = syscall.Kill(-t.root.Pid, syscall.SIGTERM) }

// kill kills the process group, the descendants that are known and the watchdog.
func (t *processTree) kill() {
	_ = syscall.Kill(-t.root.Pid, syscall.SIGKILL)
	_ = t.root.Kill()
	for _, process := range t.descendants {
		_ = process.Kill()
		_ = process.Release()
	}
	if t.watchdog != nil {
		_ = t.watchdog.Process.Kill()
		_ = t.watchdog.Wait()
		t.watchdogInput.Close()
	}
}
