// Package paths answers questions about paths of the real file system, and lists the files that no server may see.
package paths

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

var concealed struct {
	sync.Mutex
	paths []string
}

// Conceal keeps a file from every server that this process confines, and out
// of every seed, even when it lies in a folder that they may read.
func Conceal(file string) {
	concealed.Lock()
	defer concealed.Unlock()
	if abs, err := filepath.Abs(file); err == nil && !slices.Contains(concealed.paths, abs) {
		concealed.paths = append(concealed.paths, abs)
	}
}

// Concealed returns the real paths of what was passed to [Conceal].
func Concealed() []string {
	concealed.Lock()
	defer concealed.Unlock()
	paths := make([]string, len(concealed.paths))
	for i, p := range concealed.paths {
		paths[i] = Real(p)
	}
	return paths
}

// Homes returns the home folder by the environment and by the account.
func Homes() []string {
	var homes []string
	if home, err := os.UserHomeDir(); err == nil {
		homes = append(homes, Real(home))
	}
	if account, err := user.Current(); err == nil && account.HomeDir != "" {
		homes = append(homes, Real(account.HomeDir))
	}
	return slices.Compact(homes)
}

// Real returns the absolute path with links resolved, as far as it exists.
func Real(p string) string {
	if abs, err := filepath.Abs(p); err == nil {
		p = abs
	}
	if resolved, err := filepath.EvalSymlinks(p); err == nil {
		return resolved
	}
	return p
}

// Within reports whether p is dir or lies under it. Both are clean.
func Within(p, dir string) bool {
	const separator = string(filepath.Separator)
	return p == dir || strings.HasPrefix(p, strings.TrimSuffix(dir, separator)+separator)
}

// WithinAny reports whether p is within one of dirs.
func WithinAny(p string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(p, dir) })
}

// Exists reports whether there is anything at p.
func Exists(p string) bool {
	_, err := os.Stat(p)
	return err == nil
}

// IsFile reports whether p leads to a file.
func IsFile(p string) bool {
	info, err := os.Stat(p)
	return err == nil && info.Mode().IsRegular()
}

// IsDir reports whether p leads to a folder.
func IsDir(p string) bool {
	info, err := os.Stat(p)
	return err == nil && info.IsDir()
}
