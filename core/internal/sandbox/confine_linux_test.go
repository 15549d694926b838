package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"touchstone/core/internal/paths"
	"touchstone/core/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	Main()
	if len(os.Args) == 2 && os.Args[1] == "obey" {
		obey()
		return
	}
	sandboxtest.Main(m)
}

var (
	must, put, self      = sandboxtest.Must, sandboxtest.Put, sandboxtest.Self
	listen, shortTempDir = sandboxtest.Listen, sandboxtest.ShortTempDir
)

func needSandbox(t testing.TB) {
	t.Helper()
	if err := Available(); err != nil {
		t.Skip(err)
	}
}

// A read-only mount does not stop a connection, and Landlock long could not.
func TestOlderKernelsKeepSocketsOut(t *testing.T) {
	needSandbox(t)
	dir := shortTempDir(t)
	socket := listen(t, "unix", filepath.Join(dir, "s"))
	for object, want := range map[[2]string]string{
		{"unix", socket}: "permission denied", {"serve", "tcp 127.0.0.1:0"}: "done",
	} {
		cmd, err := host.command(
			plan{
				Args: []string{self(t), "try", object[0], object[1]}, Dir: "/",
				Mounts: planMounts([]string{self(t), dir}), ABI: 1, Limits: defaultLimits,
			},
		)
		must(t, err)
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
			t.Errorf("%v: got %s (%v), want %s", object, out, err, want)
		}
	}
}

func TestAHomeInsideSomethingReadableIsVeiled(t *testing.T) {
	outer := t.TempDir()
	home := filepath.Join(outer, "home")
	runtime := put(t, home, "runtime", "")
	t.Setenv("HOME", home)
	plan := slices.DeleteFunc(
		planMounts([]string{runtime, outer, put(t, outer, "x", "")}),
		func(m mount) bool { return !paths.Within(m.Path, outer) },
	)
	if want := []mount{{Path: outer}, {Path: home, Empty: true}, {Path: runtime}}; !slices.Equal(plan, want) {
		t.Errorf("got %v, want %v", plan, want)
	}
}
