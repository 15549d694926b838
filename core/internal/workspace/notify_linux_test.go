package workspace

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// cleanWorkspace returns a workspace that is no longer scanned unless a change is detected.
func cleanWorkspace(t testing.TB, seed Seed) *Workspace {
	t.Helper()
	w := newWorkspace(t, seed)
	for range 100 {
		must(t, w.Reset())
		if w.detector.broken {
			t.Skip("inotify is not to be had")
		}
		if w.clean && !w.detector.changed() {
			return w
		}
		time.Sleep(clockTick / 2)
	}
	t.Fatal("the workspace is still scanned although nothing touches it")
	return nil
}

func TestChangesToACalmWorkspaceAreSeen(t *testing.T) {
	for name, change := range map[string]func(file string) error{
		"write":  func(file string) error { return os.WriteFile(file, []byte("new"), 0o644) },
		"add":    func(file string) error { return os.Mkdir(file+"2", 0o755) },
		"chmod":  func(file string) error { return os.Chmod(file, 0o600) },
		"remove": os.Remove,
		"write by another name": func(file string) error {
			other := filepath.Join(t.TempDir(), "other")
			must(t, os.Link(file, other))
			return os.WriteFile(other, []byte("new"), 0o644)
		},
		"write to mapped memory": func(file string) error {
			f, err := os.OpenFile(file, os.O_RDWR, 0)
			must(t, err)
			data, err := unix.Mmap(int(f.Fd()), 0, 3, unix.PROT_WRITE, unix.MAP_SHARED)
			must(t, err)
			t.Cleanup(func() { must(t, unix.Munmap(data), f.Close()) })
			copy(data, "new")
			return f.Sync()
		},
	} {
		w := cleanWorkspace(t, Seed{{Path: "a/b/file", Data: []byte("old")}})
		file := filepath.Join(w.Path(), "a/b/file")
		before := stampNow(t, file)
		must(t, change(file))
		if name == "write to mapped memory" && stampNow(t, file) == before {
			continue // this file system hides it from a scan too
		}
		if changes := w.Changes(); len(changes) != 1 {
			t.Errorf("%s: got %v", name, changes)
		}
		must(t, w.Reset())
		if changes := w.Changes(); len(changes) != 0 {
			t.Errorf("%s: after Reset, got %v", name, changes)
		}
	}
}

func stampNow(t *testing.T, file string) stamp {
	t.Helper()
	info, err := os.Lstat(file)
	must(t, err)
	return stampOf(info)
}

func BenchmarkCalmWorkspace(b *testing.B) {
	w := cleanWorkspace(b, DefaultSeed())
	for b.Loop() {
		w.Changes()
		if err := w.Reset(); err != nil {
			b.Fatal(err)
		}
	}
}
