package endpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"touchstone/core"
)

// configReader reads config files, and the settings that clients keep beside them.
type configReader struct {
	machine
	settings map[string]object
	// problems name the settings that exist and could not be read.
	problems []error
}

func newConfigReader() *configReader {
	home, _ := os.UserHomeDir() // without one, the project's files remain
	dir, _ := os.Getwd()
	return &configReader{machine: machine{runtime.GOOS, home, dir, os.Getenv}}
}

// ReadConfig reads the config file of any known client. It fails when the file
// as a whole cannot be read; a bad entry is only one of the Problems.
func ReadConfig(path string) (Config, error) {
	path, err := filepath.Abs(expandHome(path))
	if err != nil {
		return Config{}, err
	}
	r := newConfigReader()
	config, err := r.read(path)
	config.Problems = append(config.Problems, r.problems...)
	return config, err
}

func (r *configReader) read(path string) (Config, error) {
	text, err := readText(path, sizeLimit(path))
	if err != nil {
		return Config{}, core.WithRemedy(err, "name the config file of an MCP client")
	}
	return r.parse(path, text)
}

// readSettings returns a client's file of settings, or nil if it is absent or cannot be read.
func (r *configReader) readSettings(pathParts ...string) object {
	path := filepath.Join(pathParts...)
	top, known := r.settings[path]
	if known || !filepath.IsAbs(path) {
		return top
	}
	text, err := readText(path, sizeLimit(path))
	if err == nil {
		if top, err = parseFile(path, text); err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		r.problems = append(r.problems, fileError{err, path})
	}
	if r.settings == nil {
		r.settings = map[string]object{}
	}
	r.settings[path] = top
	return top
}
