package endpoint

import (
	"os"
	"path/filepath"
	"strings"
)

// recordOrigin records the working folder if the command names a file in it.
func (e *Endpoint) recordOrigin() {
	dir, err := os.Getwd()
	if err != nil || e.Origin != "" || e.Dir != "" {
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
