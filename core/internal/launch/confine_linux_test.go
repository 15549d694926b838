package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/paths"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/sandbox/sandboxtest"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	sandboxtest.Main(m)
}

var (
	must, put, self      = sandboxtest.Must, sandboxtest.Put, sandboxtest.Self
	listen, shortTempDir = sandboxtest.Listen, sandboxtest.ShortTempDir
)

func needSandbox(t testing.TB) {
	t.Helper()
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
}

// run returns what a command printed.
func run(t testing.TB, c Command, w *workspace.Workspace) string {
	t.Helper()
	p, err := Prepare(t.Context(), c)
	must(t, err)
	cmd, err := p.Cmd(w)
	must(t, err)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v: %s", c.Args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Each attempt is first made unconfined, to show that only the sandbox stops it.
func TestConfinement(t *testing.T) {
	needSandbox(t)
	home, added, elsewhere := t.TempDir(), shortTempDir(t), shortTempDir(t)
	t.Setenv("HOME", home)
	store := put(t, added, "store.db", "references")
	paths.Conceal(store)
	w, other := newWorkspace(t, workspace.Seed{}), newWorkspace(t, workspace.DefaultSeed())
	must(t, os.Symlink(home, filepath.Join(w.Path(), "shortcut")))
	for name, attempt := range map[string][2]string{
		"write in the home":          {"write", filepath.Join(home, "new")},
		"write in another folder":    {"write", filepath.Join(elsewhere, "new")},
		"write beside the workspace": {"write", "{workspace}/../new"},
		"write through a link":       {"write", "{workspace}/shortcut/new"},
		"write what it may read":     {"write", put(t, added, "data", "x")},
		"chmod what it may read":     {"chmod", put(t, added, "data", "x")},
		"write the store":            {"write", store},
		"read the store":             {"read", store},
		"read a store elsewhere":     {"read", put(t, elsewhere, "store.db", "references")},
		"read the home":              {"read", put(t, home, ".ssh/key", "private")},
		"read through a link":        {"read", "{workspace}/shortcut/.ssh/key"},
		"read another workspace":     {"read", filepath.Join(other.Path(), "notes.txt")},
		"signal the test":            {"signal", strconv.Itoa(os.Getpid())},
		"connect to loopback":        {"tcp", listen(t, "tcp", "127.0.0.1:0")},
		"connect to a Unix socket":   {"unix", listen(t, "unix", filepath.Join(elsewhere, "s"))},
		"connect to one it can see":  {"unix", listen(t, "unix", filepath.Join(added, "s"))},
		"connect to an abstract one": {"unix", listen(t, "unix", "@"+elsewhere)},
	} {
		t.Run(name, func(t *testing.T) {
			c := Command{Args: []string{self(t), "try", attempt[0], attempt[1]}, Readable: []string{added}}
			if got := run(t, c, w); got != "done" {
				t.Fatalf("unconfined: %s", got)
			}
			if c.Confine = true; run(t, c, w) == "done" {
				t.Error("the sandbox allowed it")
			}
		})
	}
}

func TestWhatAConfinedServerMayDo(t *testing.T) {
	needSandbox(t)
	w, added := newWorkspace(t, workspace.DefaultSeed()), put(t, t.TempDir(), "data", "x")
	private := filepath.Base(shortTempDir(t)) + ".private"
	for _, attempt := range [][2]string{
		{"read", "notes.txt"}, {"read", added}, {"write", "{workspace}/new"}, {"write", "/dev/null"},
		{"write", "/tmp/" + private}, {"write", sandbox.Home + "/" + private}, {"serve", "tcp 127.0.0.1:0"},
	} {
		c := Command{Args: []string{self(t), "try", attempt[0], attempt[1]}, Confine: true, Readable: []string{added}}
		if got := run(t, c, w); got != "done" {
			t.Errorf("%v: %s", attempt, got)
		}
	}
	if changes := w.Changes(); len(changes) != 1 || changes[0].Path != "new" || paths.Exists("/tmp/"+private) {
		t.Errorf("changes: %v; the private /tmp leaked: %v", changes, paths.Exists("/tmp/"+private))
	}
}

func TestNothingOutlivesTheServer(t *testing.T) {
	needSandbox(t)
	p, err := Prepare(
		t.Context(), Command{Args: []string{"sh", "-c", "trap '' TERM; sleep 3600 & exit 7"}, Confine: true},
	)
	must(t, err)
	cmd, err := p.Cmd(newWorkspace(t, workspace.Seed{}))
	must(t, err)
	var exit *exec.ExitError
	if _, err := cmd.Output(); !errors.As(err, &exit) ||
		exit.ExitCode() != 7 { // Output waits for all who hold the pipe
		t.Errorf("got %v", err)
	}
}

func TestBroadFoldersCannotBeAdded(t *testing.T) {
	needSandbox(t)
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, dir := range []string{"/", "/tmp", home, filepath.Dir(home), home + "/missing"} {
		if _, err := Prepare(
			t.Context(), Command{Args: []string{"true"}, Confine: true, Readable: []string{dir}},
		); core.Remedy(
			err,
		) == "" {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}

// rerun runs some of these tests in a process with other attributes.
func rerun(t *testing.T, tests string, attributes *syscall.SysProcAttr, env ...string) {
	t.Helper()
	dir := shortTempDir(t)
	binary, err := os.ReadFile(self(t))
	must(t, err, os.Chmod(dir, 0o777))
	cmd := exec.Command(put(t, dir, "sandbox.test", string(binary)), "-test.v", "-test.run", tests)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, append(
		env, "PATH=/usr/bin:/bin", "HOME="+filepath.Join(dir, "home"),
	), attributes
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Fatalf("%v\n%s", err, out)
	}
	if strings.Contains(string(out), "--- SKIP") {
		t.Skipf("%s", out)
	}
}

func TestAsAnUnprivilegedUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("every test already runs as one")
	}
	const nobody = 65534
	rerun(
		t, "Confinement|MayDo|Outlives|Layouts",
		&syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}},
	)
}

// A process whose own user is not mapped may create no user namespace, just as
// on a system that restricts them.
func TestItRefusesWithoutNamespaces(t *testing.T) {
	if os.Getenv("UNMAPPED") == "" {
		needSandbox(t)
		rerun(t, t.Name(), &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER}, "UNMAPPED=1")
		return
	}
	_, err := Prepare(t.Context(), Command{Args: []string{"true"}, Confine: true})
	if err == nil || !strings.Contains(err.Error(), "cannot be enforced") ||
		!strings.Contains(core.Remedy(err), remedy.Allow.String()) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkStart(b *testing.B) {
	needSandbox(b)
	w := newWorkspace(b, workspace.DefaultSeed())
	for _, confine := range []bool{false, true} {
		b.Run(fmt.Sprint("confined=", confine), func(b *testing.B) {
			for b.Loop() {
				run(b, Command{Args: []string{"true"}, Confine: confine}, w)
			}
		})
	}
}
