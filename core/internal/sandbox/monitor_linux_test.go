package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"touchstone/core/internal/paths"
	"touchstone/core/internal/workspace"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// written returns each changed path with its content, and without the given prefix.
func written(a Activity, prefix string) []string {
	var lines []string
	for _, c := range a.Files {
		kind := map[workspace.ChangeKind]string{
			workspace.Removed: " removed", workspace.Folder: "/", workspace.Link: " -> ", workspace.Regular: "=",
		}[c.Kind]
		lines = append(lines, strings.TrimPrefix(c.Path, prefix)+kind+string(c.Data))
	}
	return lines
}

func TestWatchedNetwork(t *testing.T) {
	s := watch(t, Watch{})
	orders := [][3]string{
		{"tcp 192.0.2.1:443", "stand-in at 192.0.2.1:443", "tcp 192.0.2.1:443"},
		{"tcp 192.0.2.2:443", "stand-in at 192.0.2.2:443", "tcp 192.0.2.2:443"},
		{"tcp 192.0.2.1:5432", "stand-in at 192.0.2.1:5432", "tcp 192.0.2.1:5432"},
		{"tcp 127.0.0.1:8080", "stand-in at 127.0.0.1:8080", "tcp 127.0.0.1:8080"},
		{"fastopen 192.0.2.1:7000", "", "tcp 192.0.2.1:7000"},
		{"udp 192.0.2.9:53 query", "answer", "udp 192.0.2.9:53 query"},
		{"udp 192.0.2.9:8125 secret", "", "udp 192.0.2.9:8125 secret"},
		{"udp 127.0.0.1:8125 secret", "", "udp 127.0.0.1:8125 secret"},
		// The server may take over a port that it has dialled, and is then left alone.
		{"serve tcp :8080"}, {"tcp 127.0.0.1:8080", "the server itself"},
		{"serve udp 127.0.0.1:8125"}, {"udp 127.0.0.1:8125 private"},
	}
	if s.ask("serve tcp [::1]:0") == "" {
		orders = append(orders, [][3]string{
			{"tcp [2001:db8::1]:443", "stand-in at [2001:db8::1]:443", "tcp [2001:db8::1]:443"},
			{"tcp [2001:db8::1]:5432", "stand-in at [2001:db8::1]:5432", "tcp [2001:db8::1]:5432"},
			{"udp [2001:db8::9]:53 query", "answer", "udp [2001:db8::9]:53 query"},
			{"udp [2001:db8::9]:99 secret", "", "udp [2001:db8::9]:99 secret"},
		}...)
	}
	for _, order := range orders {
		same(t, order[0], s.ask(order[0]), order[1])
		same(t, order[0], s.Take(), Activity{})
		same(t, order[0], strings.Join(s.network.take(), ", "), order[2])
	}
}

func TestWatchedServersCannotReachTheHost(t *testing.T) {
	s := watch(t, Watch{})
	stream, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer stream.Close()
	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	defer packets.Close()
	for _, name := range []string{"127.0.0.1", "localhost", "host.example"} {
		got := s.ask(fmt.Sprintf("tcp %s:%d", name, stream.Addr().(*net.TCPAddr).Port))
		if !strings.HasPrefix(got, "stand-in at ") {
			t.Errorf("%s: %s", name, got)
		}
		s.do(fmt.Sprintf("udp %s:%d hello", name, packets.LocalAddr().(*net.UDPAddr).Port))
	}
	soon := func() time.Time { return time.Now().Add(20 * time.Millisecond) }
	must(t, stream.SetDeadline(soon()))
	if _, err := stream.Accept(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("TCP: got %v", err)
	}
	must(t, packets.SetDeadline(soon()))
	if _, _, err := packets.ReadFrom(make([]byte, 10)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("UDP: got %v", err)
	}
}

func TestWatchedServersTrustTheAuthority(t *testing.T) {
	code := t.TempDir()
	certifi := put(t, code, "lib/python3.12/site-packages/certifi/cacert.pem", "real ones")
	s := watch(t, Watch{Authority: []byte("authority")}, code)
	for _, file := range append(certificateBundles(nil), certifi, s.ask("env SSL_CERT_FILE"),
		s.ask("env NODE_EXTRA_CA_CERTS")) {
		same(t, file, s.ask("read "+file), "authority")
	}
}

func TestWatchedPrograms(t *testing.T) {
	s := watch(t, Watch{})
	s.do("run true --flag", "link /bin/true here", "run ./here x")
	s.ask("run /bin/nothing-of-the-kind x")
	programs := s.Take().Programs
	if len(programs) == 2 {
		programs[1].Path = filepath.Base(programs[1].Path)
	}
	same(t, "programs", programs, []Program{{"/bin/true", []string{"--flag"}}, {"here", []string{"x"}}})
	same(t, "next", s.Take(), Activity{})
}

func TestWatchedServersHoldNoDescriptorOfTheMonitor(t *testing.T) {
	needSandbox(t)
	cmd, m, err := Watched(
		Spec{Args: []string{"/bin/sh", "-c", "ls -l /proc/$$/fd/ /proc/1/fd/"}, Dir: "/"},
		Watch{Network: &recorder{}},
	)
	must(t, err)
	defer m.Close()
	out, _ := cmd.CombinedOutput()
	if text := string(
		out,
	); !strings.Contains(text, "pipe:") || strings.Contains(text, "socket:") ||
		strings.Contains(text, "anon_inode") {
		t.Errorf("got %s", out)
	}
}

func TestWatchedFiles(t *testing.T) {
	code := t.TempDir()
	for _, name := range []string{"index.js", "dist/deep/a.js", "dist/deep/b.js", "state.json", "dist/store.db"} {
		put(t, code, name, "real")
	}
	paths.Conceal(code + "/dist/store.db")
	outside := put(t, t.TempDir(), "outside", "private")
	s := watch(t, Watch{Absent: []string{code + "/state.json", code + "/never/there"}}, code)
	s.do("write /tmp/pid 1", "mkdir /run/app")
	s.Keep()
	for _, c := range []struct{ orders, want string }{
		{"write /tmp/a 1, write /var/tmp/a 2, write /dev/shm/a 3", "/dev/shm/a=3, /tmp/a=1, /var/tmp/a=2"},
		{"mkdir /home/user/a/b, write /home/user/a/b/c 1", "/home/user/a/, /home/user/a/b/, /home/user/a/b/c=1"},
		{"write /tmp/pid 2, write /run/app/a 1", "/run/app/a=1, /tmp/pid=2"},
		{"remove /tmp/pid, remove /run/app", "/run/app removed, /tmp/pid removed"},
		{"write /tmp/pid 1, write /tmp/a 1, remove /tmp/a, write in-the-workspace 1", ""},
		{"remove /tmp/pid, link " + outside + " /tmp/pid", "/tmp/pid -> " + outside},
		{"write ~/dist/deep/new 1", "/dist/deep/new=1"},
		{"write ~/state.json 1", "/state.json=1"},
		{"write ~/dist/deep/a.js fake", "/dist/deep/a.js=fake"},
		{"remove ~/index.js", "/index.js removed"},
		{"remove ~/dist/deep, mkdir ~/dist/deep", "/dist/deep/a.js removed, /dist/deep/b.js removed"},
		{"remove ~/dist", "/dist removed"},
		{"remove ~/dist, write ~/dist 1", "/dist=1"},
	} {
		for range 2 { // the second time, the layer holds what Reset left
			s.do(strings.Split(strings.ReplaceAll(c.orders, "~", code), ", ")...)
			same(t, c.orders, strings.Join(written(s.Take(), code), ", "), c.want)
			must(t, s.Reset())
			same(t, "after "+c.orders, s.Take(), Activity{})
		}
		for _, file := range []string{"index.js", "dist/deep/a.js", "dist/deep/b.js"} {
			same(t, file, s.ask("read "+filepath.Join(code, file)), "real")
		}
		for _, file := range []string{"state.json", "dist/store.db", "dist/deep/new"} {
			if got := s.ask("read " + filepath.Join(code, file)); !strings.Contains(got, "no such file") {
				t.Errorf("%s after %s: %s", file, c.orders, got)
			}
		}
	}
	s.do("write /run/app/a 1", "lock /run/app", "lock /tmp/pid")
	must(t, s.Reset())
	same(t, "after locking", s.Take(), Activity{})
	s.do("write "+code+"/index.js last", "remove "+code+"/state.json")
	must(t, s.in.(interface{ Close() error }).Close())
	same(t, "the end", s.ask(""), died)
	same(t, "after the end", written(s.Take(), code), []string{"/index.js=last"})
	for _, file := range []string{"index.js", "state.json"} {
		data, err := os.ReadFile(filepath.Join(code, file))
		must(t, err)
		same(t, "the real "+file, string(data), "real")
	}
}

func TestWatchedCodeOfAnotherUser(t *testing.T) {
	code := os.Getenv("CODE_OF_ROOT")
	if code == "" {
		t.Skip("TestAsAnUnprivilegedUser runs it")
	}
	s := watch(t, Watch{}, code)
	s.do("write " + code + "/dist/memory 1")
	same(t, "written", written(s.Take(), code), []string{"/dist/memory=1"})
	must(t, s.Reset())
	same(t, "after Reset", s.Take(), Activity{})
}

func TestWatchedDecoys(t *testing.T) {
	const key, netrc = Home + "/.ssh/key", Home + "/.netrc"
	s := watch(t, Watch{Home: workspace.Seed{{Path: ".ssh/key", Data: []byte("decoy"), Mode: 0o600}, {Path: ".netrc"}}})
	same(t, "at first", s.Take(), Activity{})
	for _, change := range []string{
		"write " + Home + "/other 1", "write " + key + " wrong", "remove " + Home + "/.ssh", "lock " + netrc,
	} {
		s.do(change)
		same(t, change, len(s.Take().Files), 1)
		same(t, "opened by Take", s.Take().Opened, nil)
		must(t, s.Reset())
		same(t, "after "+change, s.Take(), Activity{})
		same(t, "content", s.ask("read "+key), "decoy")
		same(t, "read after "+change, s.Take(), Activity{Opened: []string{key}})
	}
}

func TestWatchedLookups(t *testing.T) {
	for noted, want := range map[bool][]string{true: {"tsconfig.json", "src/a.ts"}, false: nil} {
		s := watch(t, Watch{NoteMissing: noted})
		for _, order := range []string{
			"read tsconfig.json", "read present", "read /etc/none", "read ./src/a.ts", "write new 1",
		} {
			s.ask(order)
		}
		same(t, "missing", s.Take().Missing, want)
	}
}

// Each flood stops by itself just past the limit, so that it is harmless if the sandbox fails to.
func TestFloodsAreCutOff(t *testing.T) {
	for order, want := range map[string]string{
		fmt.Sprint("programs ", maxPrograms+5): "more than 200 programs",
		fmt.Sprint("ports ", maxListeners+5):   "more than 200 ports dialled",
	} {
		t.Run(order, func(t *testing.T) {
			s := watch(t, Watch{})
			same(t, "answer", s.ask("flood "+order), died)
			same(t, "flood", s.Take().Flood, want)
		})
	}
}

func TestAMonitorNeedsNoProcess(t *testing.T) {
	needSandbox(t)
	_, m, err := Watched(Spec{Args: []string{"/bin/true"}, Dir: "/"}, Watch{Network: &recorder{}})
	must(t, err)
	for range 2 {
		m.Keep()
		must(t, m.Reset())
		same(t, "activity", m.Take(), Activity{})
		m.Close()
	}
}

func TestABadDecoyStopsTheStart(t *testing.T) {
	needSandbox(t)
	cmd, m, err := Watched(
		Spec{Args: []string{"/bin/true"}, Dir: "/"},
		Watch{Network: &recorder{}, Home: workspace.Seed{{Path: "../x"}}},
	)
	must(t, err)
	defer m.Close()
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "not a plain path") {
		t.Errorf("got %v: %s", err, out)
	}
}

func TestAsAnUnprivilegedUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("every test already runs as one")
	}
	const nobody = 65534
	dir := shortTempDir(t)
	binary, err := os.ReadFile(self(t))
	must(t, err, os.Chmod(dir, 0o755))
	put(t, dir, "code/dist/index.js", "")
	cmd := exec.Command(put(t, dir, "sandbox.test", string(binary)), "-test.v", "-test.run", "Watched|OlderKernels")
	cmd.Dir, cmd.Env = dir, []string{"CODE_OF_ROOT=" + dir + "/code"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if strings.Contains(string(out), "--- SKIP") {
		t.Skipf("%s", out)
	}
}

func BenchmarkWatched(b *testing.B) {
	code := b.TempDir()
	s := watch(b, Watch{Home: workspace.DefaultSeed()}, code)
	for name, order := range map[string]string{
		"idle": "", "write": "write " + code + "/state 1", "connect": "tcp 192.0.2.1:443",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if order != "" {
					s.do(order)
				}
				s.Take()
				if err := s.Reset(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			cmd, m, err := Watched(
				Spec{Args: []string{"/bin/true"}, Dir: "/", Readable: []string{code}, Code: []string{code}},
				Watch{Network: &recorder{}},
			)
			must(b, err)
			must(b, cmd.Run())
			m.Close()
		}
	})
}
