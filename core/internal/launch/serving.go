package launch

import (
	"cmp"
	"fmt"
	"maps"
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

// Service says what a confined server works on, beside the paths that its command names.
type Service struct {
	// Folder is its real workspace, if it has one.
	Folder string
	// State lists the files that it keeps beside its code, relative to one of its install folders.
	State []string
}

// Serving returns the confined process for real work, not yet started, and its monitor, which the caller closes.
func (p *Program) Serving(network sandbox.Network) (*exec.Cmd, *sandbox.Monitor, error) {
	return sandbox.Serving(p.spec(nil), p.writes, network)
}

// Writable returns the real files and folders that the program may change as it serves.
func (p *Program) Writable() []string { return p.writes }

// CheckService returns an error if a command could serve only with a whole home folder in view.
func CheckService(c Command) error {
	s := newRequirements(c)
	s.spellPaths()
	return s.checkNamedFolders()
}

// pathIn splits an argument or a variable's value into an option such as "--root=" and the absolute form of the path
// that follows. The path is empty unless the text is spelled as one, and something is there.
func (s *requirements) pathIn(text string) (option, p string) {
	if name, _, found := strings.Cut(text, "="); found && strings.HasPrefix(name, "-") {
		option = name + "="
	}
	p = text[len(option):]
	if rest, ok := strings.CutPrefix(p+"/", "~/"); ok && len(s.homes) > 0 {
		p = filepath.Join(s.homes[0], rest)
	}
	if p != "." && !strings.Contains(p, "/") || !paths.IsDir(s.abs(p)) && !paths.IsFile(s.abs(p)) {
		return "", ""
	}
	return option, s.abs(p)
}

// spellPaths makes the paths in the command absolute, since the sandbox has another home and working folder. It
// returns the arguments.
func (s *requirements) spellPaths() []string {
	spell := func(text string) string {
		if option, p := s.pathIn(text); p != "" && !filepath.IsAbs(text[len(option):]) {
			return option + p
		}
		return text
	}
	s.given.Args, s.given.Env = slices.Clone(s.given.Args), maps.Clone(s.given.Env)
	for i := 1; i < len(s.given.Args); i++ {
		s.given.Args[i] = spell(s.given.Args[i])
	}
	for name, value := range s.given.Env {
		s.given.Env[name] = spell(value)
	}
	return s.given.Args
}

// checkNamedFolders fails if the workspace or an argument holds a private folder.
func (s *requirements) checkNamedFolders() error {
	for _, text := range append([]string{s.given.Serve.Folder}, s.given.Args[1:]...) {
		if _, p := s.pathIn(text); p != "" && s.holdsPrivateFolder(p) {
			return core.WithRemedy(
				fmt.Errorf("a confined server cannot work in %s: it holds a home folder or a place that the sandbox "+
					"keeps private", p), "give it only the folders that it needs")
		}
	}
	return nil
}

// certificateVariables locate the authorities that TLS clients trust.
func certificateVariables() []string {
	return []string{"NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"}
}

// prepareToServe gives a confined program its real folders and the user's certificates.
func (s *requirements) prepareToServe(p *Program) error {
	if err := s.checkNamedFolders(); err != nil {
		return err
	}
	for _, name := range certificateVariables() {
		if file := cmp.Or(p.env[name], os.Getenv(name)); file != "" && s.allowRead(s.abs(file)) {
			p.env[name] = s.abs(file)
		}
	}
	p.writes = s.showNamedPaths()
	for _, state := range s.given.Serve.State {
		if dir := s.stateFolder(state); dir != "" {
			p.writes = append(p.writes, dir)
		}
	}
	folder := s.given.Serve.Folder
	if folder != "" {
		p.writes = append(p.writes, folder)
	}
	slices.Sort(p.writes)
	p.reads, p.writes = s.reads, slices.Compact(p.writes)
	if p.dir == workspace.Placeholder {
		if p.dir = cmp.Or(folder, sandbox.Home); s.given.Dir != "" && paths.WithinAny(s.base, p.writes) {
			p.dir = s.base
		}
	}
	return nil
}

// showNamedPaths finds the paths that the command names as its arguments, variables or working folder. It returns
// those that the server may change, and makes the others readable.
func (s *requirements) showNamedPaths() (writable []string) {
	named := slices.Clone(s.given.Args[1:])
	if s.given.Dir != "" {
		named = append(named, s.base)
	}
	for name, value := range s.given.Env {
		if name != "PATH" {
			named = append(named, value)
		}
	}
	for _, text := range named {
		switch _, file := s.pathIn(text); {
		case file == "", s.holdsPrivateFolder(file), paths.WithinAny(file, []string{"/dev", "/proc", "/sys"}):
		case s.staysReadOnly(file):
			s.allowRead(file)
		default:
			writable = append(writable, file)
		}
	}
	return writable
}

// staysReadOnly reports whether a path that the command names is code or part of the system, or was named for reading.
func (s *requirements) staysReadOnly(p string) bool {
	info, err := os.Stat(p)
	return err != nil || sandbox.IsSystem(paths.Real(p)) || paths.Within(p, "/etc") || slices.Contains(s.reads, p) ||
		!info.IsDir() && (isSource(p) || info.Mode()&0o111 != 0)
}

// stateFolder returns the folder that must be writable for a file beside the code to be kept, or "". It lies in the
// install folder that has most of the file's path, and among those in the innermost.
func (s *requirements) stateFolder(state string) (folder string) {
	most, within := -1, ""
	for _, install := range s.installs {
		install = paths.Real(install)
		isCode := func(code string) bool { return paths.Within(install, paths.Real(code)) }
		if !filepath.IsLocal(state) || !slices.ContainsFunc(s.code, isCode) {
			continue
		}
		found := filepath.Join(install, state)
		for found != install && !paths.Exists(found) {
			found = filepath.Dir(found)
		}
		length := len(found) - len(install)
		if !paths.IsDir(found) {
			found = filepath.Dir(found)
		}
		if paths.Within(paths.Real(found), install) && (length > most || length == most && len(install) > len(within)) {
			folder, most, within = paths.Real(found), length, install
		}
	}
	return folder
}
