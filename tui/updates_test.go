//go:build unix

package tui

import (
	"os"
	"path/filepath"
	"testing"
)

func TestNewerReleasesAreShownOnRequest(t *testing.T) {
	dir := t.TempDir()
	const npm = "#!/bin/sh\necho '[{\"version\": \"2.0.0\"}]'\n"
	const config = `{"mcpServers": {"behind": {"command": "npx", "args": ["a@1.0.0"]},
		"current": {"command": "npx", "args": ["b@2.0.0"]}, "local": {"command": "node", "args": ["s.js"]}}}`
	for name, text := range map[string]string{"npm": npm, "npx": npm, "mcp.json": config} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	h := newHarness(t, nil)
	t.Setenv("PATH", dir)
	t.Setenv("XDG_CACHE_HOME", dir)
	h.config = filepath.Join(dir, "mcp.json")
	h.run(h.reload())
	h.sees("behind").misses("2.0.0").press("U").sees("↑ 2.0.0", "Packages with a newer release: 1 of 2.")
}
