//go:build interop && linux

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The stock memory server keeps its notes beside its own code.
func TestInteropStateBesideTheCodeIsScratch(t *testing.T) {
	rig := newGuardRig(t)
	modules, own := rig.installed("TOUCHSTONE_NPM", "node_modules"), filepath.Join(rig.dir, "memory")
	err := os.CopyFS(own, os.DirFS(filepath.Join(modules, "memory-new")))
	if err == nil {
		err = os.Symlink(modules, filepath.Join(rig.dir, "node_modules"))
	}
	if err != nil {
		t.Fatal(err)
	}
	store := filepath.Join(rig.dir, "store.db")
	admitted := rig.run("inspect", "admit", "memory", "cmd:node "+filepath.Join(own, "dist", "index.js"),
		"--sandbox", "--bank", "24", "--seed", "1", "--store", store, "--json")
	if reached := strings.Count(admitted, `"reached": true`); reached != 9 {
		t.Errorf("%d of 9 tools were reached", reached)
	}

	const note = "the-agents-own-note"
	agent := rig.agent("inspect", "guard", "memory", "--every-calls", "1", "--resolution", "0.3", "--store", store)
	agent.wantAnswer("create_entities", `{"entities":[{"name":"`+note+`","entityType":"t","observations":[]}]}`, note)
	agent.wantAnswer("read_graph", `{}`, note)
	rig.run("inspect", "verify", "memory", "--resolution", "0.3", "--store", store)
	if stored, err := os.ReadFile(store); err != nil || bytes.Contains(stored, []byte(note)) {
		t.Errorf("the store holds the agent's note, or cannot be read: %v", err)
	}
}
