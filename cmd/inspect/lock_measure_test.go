//go:build measure && linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// This test fetches a real server with npx, and runs it only in the sandbox.
func TestALockFileCatchesARealUpdate(t *testing.T) {
	f, dir := newFetching(t), t.TempDir()
	config, lock := filepath.Join(dir, ".mcp.json"), filepath.Join(dir, "touchstone.lock")
	configure := func(version string) {
		entry := fmt.Sprintf(`{"mcpServers": {"perplexity": {"command": "npx",
			"args": ["-y", "@perplexity-ai/mcp-server@%s"],
			"env": {"PERPLEXITY_API_KEY": "${NEVER_SET_KEY}"}}}}`, version)
		if err := os.WriteFile(config, []byte(entry), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	locked := func(name string) []byte {
		f.expect(exitOK, "Wrote", "lock", "--config", config, "-o", filepath.Join(dir, name))
		text, _ := os.ReadFile(filepath.Join(dir, name)) // the comparisons below fail without it
		return text
	}

	configure("0.8.4")
	before := locked("touchstone.lock")
	if again := locked("again.lock"); !bytes.Equal(before, again) {
		t.Errorf("locked twice:\n%s\n%s", before, again)
	}
	f.expect(exitOK, "behaves as the locked launch does", "scan", "--config", config, "--lock", lock)

	configure("0.8.5")
	f.expect(exitRefused, `\+.*x-source: mcp-server`, "scan", "--config", config, "--lock", lock,
		"--format", "markdown")
	after := locked("after.lock")
	for _, line := range []string{`version: "0.8.5"`, "- x-source"} {
		if bytes.Contains(before, []byte(line)) || !bytes.Contains(after, []byte(line)) {
			t.Errorf("the update does not add %q:\n%s", line, after)
		}
	}
	if _, err := os.Stat(f.store); err == nil {
		t.Error("a store was made")
	}
}
