package answers

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"touchstone/core/internal/paths"
)

var (
	// entryImport finds the package in a command that pip or uv wrote.
	entryImport = regexp.MustCompile(`(?m)^\s*from (\w+)[\w.]* import`)
	interpreter = regexp.MustCompile(`^(python|node|bun|deno|uv|npm|env|sh|bash)[\d.]*$`)
)

// OwnCode picks out a server's own code for [NewSearcher], without its runtime and its dependencies.
// command is the command line as it is run, and installs holds the folders that it runs from.
func OwnCode(command, installs []string) (code []string) {
	for i, arg := range command {
		switch {
		case i > 0 && command[i-1] == "-m":
			module, _, _ := strings.Cut(arg, ".")
			code = append(code, pythonPackage(module, installs)...)
		case filepath.IsAbs(arg) && paths.IsFile(arg):
			code = append(code, codeOfFile(paths.Real(arg), i == 0, installs)...)
		}
	}
	if len(code) > 0 {
		return code
	}
	return slices.DeleteFunc(slices.Clone(installs), func(dir string) bool {
		return !paths.Exists(filepath.Join(dir, "package.json")) && !paths.Exists(filepath.Join(dir, "pyproject.toml"))
	})
}

// codeOfFile returns the package that a script belongs to, or a compiled program itself.
func codeOfFile(file string, isProgram bool, installs []string) []string {
	start := readStart(file, 1024)
	if !sourceTypes[filepath.Ext(file)] {
		if !bytes.HasPrefix(start, []byte("#!")) {
			if isProgram && !interpreter.MatchString(filepath.Base(file)) {
				return []string{file}
			}
			return nil
		}
		if m := entryImport.FindSubmatch(start); m != nil {
			return pythonPackage(string(m[1]), installs)
		}
	}
	deepest := ""
	for _, dir := range installs {
		if paths.Within(file, dir) && len(dir) > len(deepest) {
			deepest = dir
		}
	}
	if deepest == "" {
		return []string{file}
	}
	return []string{deepest}
}

// pythonPackage returns the paths at which a Python package or module is found under the install folders.
func pythonPackage(name string, installs []string) (found []string) {
	for _, dir := range installs {
		sites, _ := filepath.Glob(filepath.Join(dir, "lib", "python3*", "site-packages"))
		for _, site := range append(sites, dir) {
			found = append(found, filepath.Join(site, name), filepath.Join(site, name+".py"))
		}
	}
	return slices.DeleteFunc(found, func(path string) bool { return !paths.Exists(path) })
}
