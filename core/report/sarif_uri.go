package report

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"touchstone/core/internal/paths"
)

// sarifURI returns the location of a config file, relative to the repository that holds it or else to the working
// folder. Code scanning services need a file, so without one it gives the subject's name.
func sarifURI(file, subject string) string {
	if !filepath.IsAbs(file) {
		return (&url.URL{Path: filepath.ToSlash(cmp.Or(file, subject, "endpoint"))}).String()
	}
	folder := paths.Real(filepath.Dir(file))
	roots := []string{repositoryOf(folder)}
	if dir, err := os.Getwd(); err == nil {
		dir = paths.Real(dir)
		roots = []string{repositoryOf(dir), roots[0], dir}
	}
	for _, root := range roots {
		if rel, err := filepath.Rel(root, folder); err == nil && filepath.IsLocal(rel) {
			return (&url.URL{Path: filepath.ToSlash(filepath.Join(rel, filepath.Base(file)))}).String()
		}
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/")}).String()
}

// repositoryOf returns the top of the git repository that holds a folder, or "".
func repositoryOf(dir string) string {
	for !paths.Exists(filepath.Join(dir, ".git")) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}
