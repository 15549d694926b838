//go:build linux

package launch

import (
	"os"
	"path/filepath"
	"testing"

	"touchstone/core/internal/workspace"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func newWorkspace(t testing.TB, seed workspace.Seed) *workspace.Workspace {
	t.Helper()
	w, err := workspace.NewWorkspace(seed)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}

func put(t testing.TB, dir, name, text string) string {
	t.Helper()
	file := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o755))
	return file
}
