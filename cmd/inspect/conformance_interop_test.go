//go:build interop

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

// TestInteropConformance runs the official suite's client scenarios, except those of extensions, through
// login, admit and guard. A scenario may fail only if the manual names it.
func TestInteropConformance(t *testing.T) {
	const total, required = 38, 36
	cache := "NODE_COMPILE_CACHE=" + t.TempDir()
	rig := newGuardRig(t, cache)
	node := rig.installed("TOUCHSTONE_NODE", "bin", "node")
	suite := rig.npmServer("@modelcontextprotocol/conformance")
	client, err := filepath.Abs(filepath.Join("testdata", "conformance", "client.mjs"))
	if err != nil {
		t.Fatal(err)
	}
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "reference", "remote.md"))
	if err != nil {
		t.Fatal(err)
	}
	// An extension's scenario is listed without protocol versions.
	scenarios := regexp.MustCompile(`(?m)^  - (\S+) \[\d`).
		FindAllStringSubmatch(rig.run(node, suite, "list", "--client"), -1)
	if len(scenarios) != total {
		t.Fatalf("the suite lists %d scenarios; want %d", len(scenarios), total)
	}
	var passed atomic.Int32
	var runs errgroup.Group
	runs.SetLimit(4)
	for _, match := range scenarios {
		name := match[1]
		cmd := newGuardRig(t, cache).command(node, suite, "client",
			"--scenario", name, "--command", node+" "+client)
		runs.Go(func() error {
			out, err := cmd.CombinedOutput()
			switch {
			case err == nil && strings.Contains(string(out), "OVERALL: PASSED"):
				passed.Add(1)
			case strings.Contains(string(manual), "| `"+name+"` |"):
				t.Logf("%s fails, as the manual says", name)
			default:
				t.Errorf("%s: %v\n%s", name, err, out)
			}
			return nil
		})
	}
	_ = runs.Wait() // failures are reported above
	t.Logf("%d of %d scenarios pass", passed.Load(), total)
	if passed.Load() < required {
		t.Errorf("at least %d must pass", required)
	}
}
