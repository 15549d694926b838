package target

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"touchstone/core/internal/mcp"
)

// Versions are the version numbers of a server's own, which its requests often
// carry in a header. Either may be empty.
type Versions struct {
	// Package is the release that is installed, and Server what the server calls itself.
	Package string `json:"package,omitempty"`
	Server  string `json:"server,omitempty"`
}

// String returns the package's version, with the one that the server reports if that differs.
func (v Versions) String() string {
	if v.Package == "" || v.Server == "" || v.Package == v.Server {
		return cmp.Or(v.Package, v.Server, "unknown")
	}
	return v.Package + " (calling itself " + v.Server + ")"
}

// versionNumber is strict, so that a server cannot call other text its version.
var versionNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{1,8}(\.\d{1,8}){1,3}(-(alpha|beta|rc|next|dev|canary)\.?\d{0,8})?`)
})

// versions returns the version numbers of a sandboxed server, from its package and from what it reports. An unconfined
// one gives none.
func (s *server) versions(info mcp.Info) Versions {
	if !s.confined {
		return Versions{}
	}
	installed := ""
	if len(s.packages) > 0 {
		installed = s.packages[0].Version
	}
	for _, dir := range s.program.Installs {
		if manifest, err := os.ReadFile(filepath.Join(dir, "package.json")); err == nil {
			installed = cmp.Or(installed, mcp.Text(mcp.Member(manifest, "version")))
		}
	}
	return Versions{Package: versionNumber().FindString(installed), Server: versionNumber().FindString(info.Version)}
}

// replaceIn returns headers with each of v's numbers replaced by its counterpart in trusted.
func (v Versions) replaceIn(headers json.RawMessage, trusted Versions) json.RawMessage {
	if v == trusted || trusted == (Versions{}) {
		return headers
	}
	return versionNumber().ReplaceAllFunc(headers, func(number []byte) []byte {
		switch found := string(number); found {
		case trusted.Package, trusted.Server:
		case v.Package:
			return []byte(cmp.Or(trusted.Package, found))
		case v.Server:
			return []byte(cmp.Or(trusted.Server, found))
		}
		return number
	})
}
