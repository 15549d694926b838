package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"touchstone/core/internal/paths"
)

func TestMain(m *testing.M) {
	Main()
	if len(os.Args) == 2 && os.Args[1] == "obey" {
		obey()
		return
	}
	if len(os.Args) == 4 && os.Args[1] == "try" {
		if err := try(os.Args[2], os.Args[3]); err != nil {
			fmt.Println(err)
			os.Exit(0)
		}
		fmt.Println("done")
		return
	}
	os.Exit(m.Run())
}

func try(action, object string) error {
	switch action {
	case "read":
		data, err := os.ReadFile(object)
		if err == nil && len(data) == 0 {
			err = io.EOF
		}
		return err
	case "write":
		return os.WriteFile(object, []byte("written"), 0o644)
	case "chmod":
		return os.Chmod(object, 0o700)
	case "signal":
		pid, _ := strconv.Atoi(object)
		return syscall.Kill(pid, 0)
	case "serve":
		network, address, _ := strings.Cut(object, " ")
		listener, err := net.Listen(network, address)
		if err != nil {
			return err
		}
		action, object = network, listener.Addr().String()
	}
	_, err := net.Dial(action, object)
	return err
}

func needSandbox(t testing.TB) {
	t.Helper()
	if err := Available(); err != nil {
		t.Skip(err)
	}
}

func self(t testing.TB) string {
	t.Helper()
	file, err := os.Executable()
	must(t, err)
	return file
}

func listen(t *testing.T, network, address string) string {
	t.Helper()
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "t")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func put(t testing.TB, dir, name, text string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o755))
	return file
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
