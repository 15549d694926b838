package mcp

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func running(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}

// wantEnded runs stop, and waits for the processes, which must be running, to end.
func wantEnded(t *testing.T, pids []string, stop func() error) {
	t.Helper()
	for _, pid := range pids {
		if !running(pid) {
			t.Fatalf("process %s is not running to begin with", pid)
		}
	}
	if err := stop(); err != nil || len(pids) == 0 {
		t.Fatalf("stopping processes %q: %v", pids, err)
	}
	deadline := time.Now().Add(time.Minute)
	for _, pid := range pids {
		for ; running(pid); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("process %s is still running", pid)
			}
		}
	}
}

func TestCloseLeavesNoProcess(t *testing.T) {
	t.Parallel()
	c := mustDial(t, child("faulty", "grandchild"))
	pids, err := echo(t.Context(), c, "")
	if err != nil {
		t.Fatal(err)
	}
	wantEnded(t, strings.Fields(pids), c.Close)
}

func TestCloseFindsAProcessThatLeftTheGroup(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "pid")
	c := mustDial(t, Config{Cmd: func() (*exec.Cmd, error) {
		const script = `setsid sleep 100 & echo $! >"$1"; exec "$0" faulty none`
		return exec.Command("sh", "-c", script, os.Args[0], file), nil
	}})
	pid, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	wantEnded(t, strings.Fields(string(pid)), c.Close)
}

func TestBeingKilledLeavesNoProcess(t *testing.T) {
	t.Parallel()
	client := exec.Command(os.Args[0], "client", "grandchild")
	hold, _ := client.StdinPipe()
	out, _ := client.StdoutPipe()
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}
	defer hold.Close()
	pids, _ := bufio.NewReader(out).ReadString('\n')
	wantEnded(t, strings.Fields(pids), client.Process.Kill)
	if client.Wait() == nil {
		t.Error("the client ended by itself")
	}
}
