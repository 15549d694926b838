//go:build linux

package launch

import (
	"testing"

	"touchstone/core/internal/workspace"
)

func newWorkspace(t testing.TB, seed workspace.Seed) *workspace.Workspace {
	t.Helper()
	w, err := workspace.NewWorkspace(seed)
	must(t, err)
	t.Cleanup(func() { must(t, w.Close()) })
	return w
}
