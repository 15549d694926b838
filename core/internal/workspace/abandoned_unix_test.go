//go:build unix

package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAbandonedWorkspacesAreSwept(t *testing.T) {
	temp, outside := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	seed := Seed{{Path: "a/b.txt", Data: []byte("b")}}
	inUse, abandoned := newWorkspace(t, seed), newWorkspace(t, seed)
	must(
		t, os.Symlink(outside, filepath.Join(abandoned.Path(), "link")),
		os.Chmod(filepath.Join(abandoned.Path(), "a"), 0o500),
	)
	abandoned.release() // as the end of its process would
	kept := []string{
		filepath.Join(inUse.Path(), "a/b.txt"),
		put(t, temp, "wsunclaimed0/workspace/notes", "somebody's"),
		put(t, temp, "other/"+claimFile, ""),
		put(t, outside, claimFile, ""),
	}
	must(t, os.Symlink(outside, filepath.Join(temp, "wsaaaaaaaaaa")))

	removeAbandoned(temp)
	if _, err := os.Lstat(abandoned.scratch); err == nil {
		t.Error("the abandoned workspace is still there")
	}
	for _, file := range kept {
		if _, err := os.Stat(file); err != nil {
			t.Error(err)
		}
	}
}
