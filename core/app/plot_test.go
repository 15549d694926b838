package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/storage"
)

func TestSavePlotNeverReplacesAFile(t *testing.T) {
	store, err := storage.Open(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	const tool = "../read/\x1bfile"
	snap := core.Snapshot{
		Session: core.Session{Subject: "files"},
		Verification: &core.Verification{
			Candidates: []core.Candidate{{Tools: []core.ToolCheck{{Tool: tool, Probes: 1}}}},
		},
	}
	dir := t.TempDir()
	taken := filepath.Join(dir, "files-read-file-distances.png")
	if err := os.WriteFile(taken, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	path, err := New(store).SavePlot(snap, PlotRequest{Tool: tool}, dir)
	if err != nil || path != filepath.Join(dir, "files-read-file-distances-2.png") {
		t.Fatalf("got %q, %v", path, err)
	}
	for file, start := range map[string]string{taken: "mine", path: "\x89PNG"} {
		if data, _ := os.ReadFile(file); !strings.HasPrefix(string(data), start) {
			t.Errorf("%s starts with %.8q", file, data)
		}
	}
	if _, err := New(store).SavePlot(snap, PlotRequest{}, filepath.Join(dir, "missing")); core.Remedy(err) == "" {
		t.Errorf("a missing folder: %v", err)
	}
}
