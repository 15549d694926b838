package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/paths"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/workspace"
)

// requirements collects, from a command line alone, what the command must be able
// to read. It looks for code: a path that is merely an argument stays hidden.
type requirements struct {
	given Command
	base  string // what relative paths are relative to
	homes []string

	reads, installs, bins []string
	env                   map[string]string
	packages              []Package
	// code lists the folders of the server itself and of its dependencies, but not those of its runtime.
	code []string
	// needsBaseDir marks a command that finds its code by its working folder.
	needsBaseDir bool
	seen         map[string]bool
}

func newRequirements(c Command) *requirements {
	base := cmp.Or(c.Dir, c.Base)
	if strings.Contains(base, workspace.Placeholder) {
		base = ""
	}
	return &requirements{
		given: c, base: paths.Real(base), homes: paths.Homes(), env: map[string]string{},
		seen: map[string]bool{},
	}
}

// addCommand adds what a command line needs, and returns it as it should be run: with
// fetched packages in place, and the paths of its code made absolute.
func (s *requirements) addCommand(ctx context.Context, args []string) ([]string, error) {
	if s.given.Confine {
		if fetched, ok, err := s.fetch(ctx, args); ok {
			return fetched, err
		}
		s.addSearchPaths()
	}
	if strings.Contains(args[0], workspace.Placeholder) {
		return args, nil
	}
	program, err := s.lookPath(args[0])
	if err != nil {
		return nil, err
	}
	s.addProgram(program)
	out := append([]string{program}, args[1:]...)
	for i := 1; i < len(out); i++ {
		if s.startsCommand(out, i) {
			inner, err := s.addCommand(ctx, out[i:])
			return append(out[:i], inner...), err
		}
		out[i] = s.addArgument(out, i)
	}
	if slices.Contains([]string{"npm", "npx", "pnpm", "yarn", "uv", "poetry", "go", "cargo"}, programName(program)) ||
		isPython(program) && slices.Contains(out, "-m") {
		s.startInProject(program)
	}
	return out, nil
}

// startsCommand reports whether args[i] is a program that args[0] wraps.
func (s *requirements) startsCommand(args []string, i int) bool {
	wrapped := args[i-1] == "--" ||
		programName(args[0]) == "env" && !strings.Contains(args[i], "=") && !strings.HasPrefix(args[i], "-")
	if !wrapped {
		return false
	}
	_, err := s.lookPath(args[i])
	return err == nil
}

// addArgument makes args[i] readable if it is code, and then returns it as an absolute path.
func (s *requirements) addArgument(args []string, i int) string {
	arg, before := args[i], args[i-1]
	abs := s.abs(arg)
	operand := i == 1 && isInterpreter(args[0])
	switch {
	case before == "-c" && isShell(args[0]):
		s.addShellLine(arg)
	case paths.IsFile(abs) && (operand || isSource(abs)):
		s.addScript(abs)
		return abs
	case isProject(abs) && (operand || slices.Contains([]string{"--directory", "--project", "--prefix"}, before)):
		s.addProject(abs)
		return abs
	case strings.HasPrefix(arg, ".") && !s.given.Confine && s.given.NeedsWorkspace() && paths.Exists(abs):
		return abs // the server will start in the workspace
	}
	return arg
}

// addShellLine makes readable the scripts and interpreters that a shell command names.
func (s *requirements) addShellLine(line string) {
	for _, word := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n;&|'\"", r) }) {
		if abs := s.abs(word); isSource(abs) && paths.IsFile(abs) {
			s.addScript(abs)
			s.needsBaseDir = s.needsBaseDir || !filepath.IsAbs(word)
		} else if isInterpreter(word) {
			s.addProgramNamed(word)
		}
	}
}

var searchPathVariables = []string{"NODE_PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "CLASSPATH"}

// addSearchPaths makes readable the code that the entry's variables point to.
func (s *requirements) addSearchPaths() {
	for _, name := range searchPathVariables {
		for _, dir := range filepath.SplitList(s.given.Env[name]) {
			if abs := s.abs(dir); dir != "" && s.allowRead(abs) {
				s.addInstall(abs)
				s.needsBaseDir = s.needsBaseDir || !filepath.IsAbs(dir)
			}
		}
	}
}

// startInProject handles a program that finds its code by the working folder, such as npm or python -m.
func (s *requirements) startInProject(program string) {
	if programName(program) == "npx" && !paths.IsDir(filepath.Join(s.base, "node_modules")) {
		return
	}
	if isProject(s.base) {
		s.addProject(s.base)
		s.needsBaseDir = true
	} else if isPython(program) && s.addSources(s.base, ".py") {
		s.env["PYTHONPATH"] = s.base
		s.needsBaseDir = !s.given.Confine
	}
	if programName(program) == "uv" {
		s.env["UV_OFFLINE"], s.env["UV_NO_SYNC"] = "1", "1"
	}
}

// abs makes p absolute, starting from the command's working folder.
func (s *requirements) abs(p string) string {
	if filepath.IsAbs(p) {
		return filepath.Clean(p)
	}
	return filepath.Join(s.base, p)
}

// lookPath finds a program by the entry's PATH, or else by this process's.
func (s *requirements) lookPath(name string) (string, error) {
	candidates := []string{s.abs(name)}
	if filepath.Base(name) == name {
		candidates = nil
		for _, dir := range filepath.SplitList(s.given.Env["PATH"]) {
			candidates = append(candidates, filepath.Join(s.abs(dir), name))
		}
		candidates = append(candidates, name)
	}
	var err error
	for _, candidate := range candidates {
		var found string
		if found, err = exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	return "", core.WithRemedy(fmt.Errorf("cannot start the server: %w", err),
		"check the command's spelling, and that the program is installed and on PATH")
}

// holdsPrivateFolder reports whether dir holds a home folder or a place that the sandbox
// replaces, and so is never shown whole.
func (s *requirements) holdsPrivateFolder(dir string) bool {
	private := append(
		[]string{sandbox.Home, "/tmp", "/var/tmp", "/run", "/proc", "/dev", paths.Real(os.TempDir())},
		s.homes...)
	dir = paths.Real(dir)
	return slices.ContainsFunc(private, func(p string) bool { return paths.Within(p, dir) })
}

// allowRead makes p readable, and reports whether it is.
func (s *requirements) allowRead(p string) bool {
	if !paths.Exists(p) || s.holdsPrivateFolder(p) {
		return false
	}
	if !slices.Contains(s.reads, p) {
		s.reads = append(s.reads, p)
	}
	return true
}

func (s *requirements) canRead(p string) bool {
	return slices.ContainsFunc(s.reads, func(dir string) bool { return paths.Within(paths.Real(p), paths.Real(dir)) })
}

// addInstall records dir as a folder whose name may appear in the server's replies.
func (s *requirements) addInstall(dir string) {
	for _, p := range []string{dir, paths.Real(dir)} {
		if !s.holdsPrivateFolder(p) && filepath.Dir(p) != "/" && !slices.Contains(s.installs, p) {
			s.installs = append(s.installs, p)
		}
	}
}

// firstVisit reports whether the step named what sees p for the first time.
func (s *requirements) firstVisit(what, p string) bool {
	seen := s.seen[what+p]
	s.seen[what+p] = true
	return !seen
}

func programName(program string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(program), ".exe"), ".cmd")
}

func isPython(program string) bool {
	return strings.TrimRight(programName(program), "0123456789.") == "python"
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, programName(program))
}

func isInterpreter(program string) bool {
	return isPython(program) || isShell(program) ||
		slices.Contains([]string{"node", "nodejs", "bun", "deno", "tsx", "ruby", "perl", "php"}, programName(program))
}

func isSource(file string) bool {
	return slices.Contains(
		[]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".pyz", ".rb", ".pl", ".php", ".sh", ".jar"},
		filepath.Ext(file),
	)
}

func isProject(dir string) bool {
	return holdsAny(
		dir, "package.json", "deno.json", "pyproject.toml", "setup.py", "requirements.txt", "Gemfile",
		"composer.json",
	)
}

func holdsAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return paths.Exists(filepath.Join(dir, name)) })
}
