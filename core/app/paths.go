package app

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core/endpoint"
)

// absolutePaths makes paths mean the same from whichever folder a session is resumed.
func absolutePaths(paths []string) ([]string, error) {
	var out []string
	for _, p := range paths {
		abs, err := filepath.Abs(p)
		if err != nil {
			return nil, fmt.Errorf("locate %s: %w", p, err)
		}
		out = append(out, abs)
	}
	return out, nil
}

// withAbsolutePaths returns a typed command with the relative paths in it made absolute,
// so that it starts the same program from any folder. A config entry is left as
// it is: its client decides where it starts.
func withAbsolutePaths(e endpoint.Endpoint, hasWorkspace bool) endpoint.Endpoint {
	if e.Name != "" || e.Dir != "" {
		return e
	}
	e.Command = slices.Clone(e.Command)
	for i, word := range e.Command {
		info, err := os.Stat(word)
		if err != nil || filepath.IsAbs(word) {
			continue
		}
		// A bare word is a program on the PATH, and may be a subcommand that
		// happens to share a folder's name.
		isPath := strings.Contains(filepath.ToSlash(word), "/") || word == "." && !hasWorkspace
		if abs, err := filepath.Abs(word); err == nil && !strings.Contains(abs, "$") &&
			(isPath || i > 0 && info.Mode().IsRegular() && filepath.Ext(word) != "") {
			e.Command[i] = abs
		}
	}
	return e
}
