package endpoint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// recordOrigin records the working folder if the command names a file in it.
func (e *Endpoint) recordOrigin() {
	dir, err := os.Getwd()
	if err != nil || e.Origin != "" || e.Dir != "" || e.baseFolder() != "" {
		return
	}
	for i := range e.Command {
		if e.namesFile(i, dir) {
			e.Origin = dir
		}
	}
}

// makeFilesAbsolute makes the command's files absolute when it is started elsewhere.
func (e *Endpoint) makeFilesAbsolute() {
	if dir, _ := os.Getwd(); e.Origin == "" || e.Origin == dir {
		return
	}
	for i, word := range e.Command {
		if e.namesFile(i, e.Origin) {
			e.Command[i] = filepath.Join(e.Origin, word)
		}
	}
}

// namesFile reports whether a word of the command is a path relative to dir. A
// bare word is one only as an argument, and only of a plain file: a program is
// looked for on PATH, and a package may share its name with a folder.
func (e *Endpoint) namesFile(word int, dir string) bool {
	path := e.Command[word]
	info, err := os.Stat(filepath.Join(dir, path))
	if err != nil || filepath.IsAbs(path) {
		return false
	}
	return strings.Contains(filepath.ToSlash(path), "/") || word > 0 && info.Mode().IsRegular()
}

// projectFolder returns the folder that e's relative paths start from.
func (e Endpoint) projectFolder() (string, error) {
	if folder := e.ownProject(); folder != "" {
		return folder, nil
	}
	return os.Getwd()
}

// baseFolder returns e's project folder if it has one that exists, and otherwise "".
func (e Endpoint) baseFolder() string {
	if info, err := os.Stat(e.ownProject()); err != nil || !info.IsDir() {
		return ""
	}
	return e.ownProject()
}

// ownProject returns the project that e's entry belongs to, or "" for an entry that serves every project.
func (e Endpoint) ownProject() string {
	if e.Project != "" || e.Source == "" || isInstalledPlugin(e.Source) {
		return e.Project
	}
	folder, name := filepath.Dir(e.Source), filepath.Base(e.Source)
	if name == ".mcp.json" || strings.HasPrefix(name, "opencode.json") &&
		strings.TrimPrefix(filepath.Base(folder), ".") != "opencode" {
		return folder
	}
	if sub := filepath.Base(folder); sub == "mcpServers" || sub == "settings" {
		folder = filepath.Dir(folder)
	}
	clientFolders := []string{
		".cursor", ".vscode", ".gemini", ".codex", ".zed", ".opencode", ".continue", ".roo", ".kiro", ".github",
	}
	if home, _ := os.UserHomeDir(); slices.Contains(clientFolders, filepath.Base(folder)) &&
		filepath.Dir(folder) != home {
		return filepath.Dir(folder)
	}
	return ""
}

// isInstalledPlugin reports whether a file lies where a client unpacks its plugins.
func isInstalledPlugin(path string) bool {
	return slices.ContainsFunc([]string{"/.claude/plugins/", "/plugins/cache/", "/installed-plugins/"},
		func(part string) bool { return strings.Contains(filepath.ToSlash(path), part) })
}
