//go:build unix

package workspace

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"touchstone/core/internal/paths"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func newWorkspace(t testing.TB, seed Seed) *Workspace {
	t.Helper()
	w, err := NewWorkspace(seed)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

// put writes a file, with its folders, and returns its path.
func put(t testing.TB, dir, name, text string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o755))
	return file
}

// contents reads a whole folder the slow way.
func contents(dir string, withTimes bool) map[string]string {
	found := map[string]string{}
	_ = filepath.Walk(dir, func(p string, info fs.FileInfo, err error) error {
		if err != nil {
			found[p] = "unreadable"
			return nil
		}
		found[p] = info.Mode().String()
		if link, err := os.Readlink(p); err == nil {
			found[p] += link
			return nil
		}
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(p)
			found[p] += string(data)
		}
		if withTimes {
			found[p] += info.ModTime().String()
		}
		return nil
	})
	return found
}

func TestAnyChangeIsSeenAndUndone(t *testing.T) {
	outside := t.TempDir()
	put(t, outside, "b", "not the workspace's")
	w := newWorkspace(t, Seed{
		{Path: "a", Data: []byte("one")}, {Path: "d/b", Data: []byte("two"), Mode: 0o755}, {Path: "d/e/c"},
		{Path: "empty", Dir: true}, {Path: "link", Link: "d/b"},
	})
	pristine, withTimes, others := contents(w.Path(), false), contents(w.Path(), true), contents(outside, true)
	random := rand.New(rand.NewPCG(1, 2))
	root, err := os.OpenRoot(w.Path())
	must(t, err)
	defer root.Close()
	pick := func() string {
		return []string{"a", "d", "d/b", "d/e", "d/e/c", "d/e/new", "empty", "empty/new", "link", "new",
			"new/deep"}[random.IntN(11)]
	}
	accessed, modified := seedTimes()
	edits := []func(name string){
		func(name string) { _ = root.WriteFile(name, []byte("changed"), 0o644) },
		func(name string) { // the same size and time as before
			_, _ = root.WriteFile(name, []byte("six"), 0o644), root.Chtimes(name, accessed, modified)
		},
		func(name string) { _ = root.RemoveAll(name) },
		func(name string) { _ = root.MkdirAll(name, 0o755) },
		func(name string) { _ = root.Rename(name, pick()) },
		func(name string) { _ = root.Link(name, pick()) },
		func(name string) { _ = root.Chmod(name, []fs.FileMode{0, 0o500, 0o777}[random.IntN(3)]) },
		func(name string) { _ = root.Chtimes(name, time.Now(), time.Now()) },
		func(name string) { _, _ = root.RemoveAll(name), root.Symlink(outside, name) },
	}
	for round := range 600 {
		for range random.IntN(4) {
			edits[random.IntN(len(edits))](pick())
		}
		if changes, differs := w.Changes(), !cmp.Equal(
			pristine, contents(w.Path(), false),
		); differs != (len(changes) > 0) {
			t.Fatalf("round %d: differs %v, but changes are %v", round, differs, changes)
		}
		must(t, w.Reset())
		if diff := cmp.Diff(withTimes, contents(w.Path(), true)); diff != "" {
			t.Fatalf("round %d: not restored:\n%s", round, diff)
		}
	}
	if diff := cmp.Diff(others, contents(outside, true)); diff != "" {
		t.Errorf("a link was followed:\n%s", diff)
	}
}

func TestChangesAreBounded(t *testing.T) {
	w := newWorkspace(t, Seed{})
	huge := put(t, w.Path(), "huge", "")
	must(
		t, os.Truncate(huge, 1<<36), syscall.Mkfifo(filepath.Join(w.Path(), "pipe"), 0o644),
		os.Symlink("/etc", filepath.Join(w.Path(), "link")),
	)
	for i := range maxChanges + 1 {
		put(t, w.Path(), fmt.Sprint("many/", i), "")
	}
	var got []string
	for _, c := range w.Changes() {
		got = append(got, fmt.Sprint(c.Path, " ", c.Kind, " ", len(c.Data)))
	}
	want := []string{
		fmt.Sprint("huge ", Regular, " ", maxChangeBytes), fmt.Sprint("link ", Link, " 4"),
		fmt.Sprint("many ", Folder, " 0"), fmt.Sprint("many ", Unread, " 0"), fmt.Sprint("pipe ", Special, " 0"),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	must(t, w.Reset())
	if left, _ := os.ReadDir(w.Path()); len(left) > 0 {
		t.Errorf("left after a reset: %v", left)
	}
}

func TestResetLeavesUnchangedFilesAlone(t *testing.T) {
	w := newWorkspace(t, DefaultSeed())
	before, err := w.lstat("README.md")
	must(t, err)
	put(t, w.Path(), "notes.txt", "changed")
	must(t, w.Reset())
	after, err := w.lstat("README.md")
	if err != nil || stampOf(before) != stampOf(after) {
		t.Errorf("README.md was rewritten (%v)", err)
	}
}

func TestDefaultSeed(t *testing.T) {
	seed := DefaultSeed()
	copied, err := SeedFrom(newWorkspace(t, seed).Path())
	must(t, err)
	if len(copied) != len(seed) {
		t.Errorf("%d entries came back of %d", len(copied), len(seed))
	}
	long := 0
	for _, f := range seed {
		if strings.HasSuffix(f.Path, ".png") {
			_, err := png.Decode(bytes.NewReader(f.Data))
			must(t, err)
		}
		if len(f.Data) < 4096 {
			continue
		}
		long++
		for at := straddleEvery; at < len(f.Data); at += straddleEvery {
			if !utf8.Valid(f.Data) || utf8.RuneStart(f.Data[at]) || utf8.RuneStart(f.Data[len(f.Data)-at]) {
				t.Fatalf("%s: no character lies across byte %d from both ends", f.Path, at)
			}
		}
	}
	if long == 0 {
		t.Error("no long text")
	}
}

func TestSeedFrom(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "sub/run", "x")
	paths.Conceal(put(t, dir, "store.db", "private"))
	must(
		t, os.Symlink("sub/run", dir+"/in"), os.Symlink("../x", dir+"/out"), syscall.Mkfifo(dir+"/pipe", 0o644),
		os.Chmod(dir+"/sub/run", 0o750),
	)
	got, err := SeedFrom(dir)
	must(t, err)
	want := Seed{
		{Path: "in", Link: "sub/run"}, {Path: "sub", Dir: true}, {Path: "sub/run", Data: []byte("x"), Mode: 0o750},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	must(t, os.Truncate(dir+"/sub/run", maxSeedBytes+1))
	for dir, cause := range map[string]string{dir: "more than 32 MB", dir + "/missing": "no such file"} {
		if _, err := SeedFrom(dir); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestBadSeedsAreRefused(t *testing.T) {
	for cause, seeds := range map[string][]Seed{
		"plain path": {{{Path: "../x"}}, {{Path: "/x"}}, {{Path: "a//b"}}, {{Path: ""}}, {{Path: "."}},
			{{Path: "a\x00"}}},
		"outside": {{{Path: "l", Link: "/etc"}}, {{Path: "d/l", Link: "../.."}},
			{{Path: "d/up", Link: ".."}, {Path: "l", Link: "d/up/.."}}},
		"not a folder": {{{Path: "l", Link: "d"}, {Path: "l/x"}}},
		"twice":        {{{Path: "a"}, {Path: "a"}}},
		"deep":         {{{Path: strings.Repeat("a/", maxDepth) + "a"}}},
		"more than":    {slices.Repeat(Seed{{Path: "d", Dir: true}}, maxSeedFiles+1)},
	} {
		for _, seed := range seeds {
			if _, err := NewWorkspace(seed); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%+v: got %v, want %q", seed[0], err, cause)
			}
		}
	}
}

func FuzzSeed(f *testing.F) {
	f.Add(`[{"path":"a/b","data":"eA=="},{"path":"a","dir":true},{"path":"l","link":"a/b"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		var seed Seed
		if json.Unmarshal([]byte(text), &seed) != nil {
			return
		}
		if w, err := NewWorkspace(seed); err == nil {
			if changes := w.Changes(); len(changes) > 0 {
				t.Errorf("a fresh workspace has changes: %v", changes)
			}
			must(t, w.Close())
		}
	})
}
