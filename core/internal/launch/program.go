// Package launch turns a server's command line into a process.
//
// [Prepare] works out what a command needs in order to run, and fetches its
// package if it names one. The resulting [Program] starts it plainly, confined,
// or confined and watched.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/sandbox"
	"touchstone/core/internal/workspace"
)

// Command is a server as its entry describes it, with variables expanded.
type Command struct {
	Args []string
	Env  map[string]string
	Dir  string
	// Base, if set, takes the place of this process's working folder.
	Base string
	// Confine asks for the sandbox, and Readable adds to what it may read.
	Confine  bool
	Readable []string
	// Serve, with Confine, prepares a server that does real work; see [Program.Serving].
	Serve *Service
}

// NeedsWorkspace reports whether the command is confined or names the workspace.
func (c Command) NeedsWorkspace() bool {
	parts := slices.Concat(c.Args, slices.Collect(maps.Values(c.Env)), []string{c.Dir})
	return c.Confine ||
		slices.ContainsFunc(parts, func(s string) bool { return strings.Contains(s, workspace.Placeholder) })
}

// Program is a command that is ready to start, any number of times.
type Program struct {
	// Packages are those that were fetched for it.
	Packages []Package
	// Installs and Homes are the folders whose names its replies may give away.
	Installs, Homes []string

	args    []string
	env     map[string]string
	dir     string
	confine bool
	reads   []string
	code    []string
	// writes are the real paths that it may change as it serves.
	writes []string
}

// Prepare finds everything that a command needs. For a confined npx or uvx
// command that includes fetching the package, unless it is cached.
func Prepare(ctx context.Context, c Command) (*Program, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("the server has no command")
	}
	if c.Confine {
		if err := sandbox.Available(); err != nil {
			return nil, err
		}
	}
	needs := newRequirements(c)
	if c.Serve != nil {
		c.Args = needs.spellPaths()
	}
	args, err := needs.addCommand(ctx, c.Args)
	if err != nil {
		return nil, err
	}
	p := &Program{
		Packages: needs.packages, Installs: needs.installs, Homes: needs.homes, args: args, dir: c.Dir,
		confine: c.Confine,
	}
	if !c.Confine {
		p.env = inheritedEnv()
		if p.dir == "" && c.NeedsWorkspace() && !needs.needsBaseDir {
			p.dir = workspace.Placeholder
		}
		p.dir = cmp.Or(p.dir, c.Base)
		maps.Copy(p.env, c.Env)
		return p, nil
	}
	if err := needs.allowNamed(c.Readable); err != nil {
		return nil, err
	}
	p.dir, p.env = needs.confinedDir(), needs.confinedEnv()
	p.reads, p.code, p.Homes = needs.reads, needs.code, append(p.Homes, sandbox.Home)
	if c.Serve != nil {
		return p, needs.prepareToServe(p)
	}
	return p, nil
}

// Args returns the command line as it is run.
func (p *Program) Args() []string { return p.args }

// WorkspacePath returns where the program finds w.
func (p *Program) WorkspacePath(w *workspace.Workspace) string {
	if p.confine {
		return w.ConfinedPath()
	}
	return w.Path()
}

// Cmd returns the process, not yet started. w is nil for a command that needs
// no workspace.
func (p *Program) Cmd(w *workspace.Workspace) (*exec.Cmd, error) {
	spec := p.spec(w)
	if p.confine {
		return sandbox.Command(spec)
	}
	cmd := exec.Command(spec.Args[0], spec.Args[1:]...)
	cmd.Env, cmd.Dir = spec.Env, spec.Dir
	return cmd, nil
}

// Watched returns one confined process, not yet started, and the monitor of what it does.
// The caller closes the monitor.
func (p *Program) Watched(w *workspace.Workspace, watch sandbox.Watch) (*exec.Cmd, *sandbox.Monitor, error) {
	if !p.confine {
		return nil, nil, errors.New("only a server in the sandbox can be watched")
	}
	return sandbox.Watched(p.spec(w), watch)
}

// spec returns the sandbox's description of the process, with {workspace} replaced by w's path.
func (p *Program) spec(w *workspace.Workspace) sandbox.Spec {
	expand := func(s string) string { return s }
	if w != nil {
		expand = strings.NewReplacer(workspace.Placeholder, p.WorkspacePath(w)).Replace
	}
	spec := sandbox.Spec{Dir: expand(p.dir), Workspace: w, Readable: p.reads, Code: p.code}
	for _, arg := range p.args {
		spec.Args = append(spec.Args, expand(arg))
	}
	spec.Env = make([]string, 0, len(p.env))
	for _, name := range slices.Sorted(maps.Keys(p.env)) {
		spec.Env = append(spec.Env, name+"="+expand(p.env[name]))
	}
	return spec
}

// inheritedEnv returns what an unconfined server inherits: what programs need
// in order to run at all and to check certificates, and no credential.
func inheritedEnv() map[string]string {
	env := map[string]string{}
	for _, name := range []string{
		"HOME", "LOGNAME", "PATH", "SHELL", "TMPDIR", "USER",
		"NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE",
		"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROGRAMFILES",
		"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
	} {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	return env
}

// confinedEnv returns a sandboxed server's environment: fixed defaults, the entry's variables and a PATH. Nothing is
// inherited from this process, so that the server behaves the same whoever starts it.
func (s *requirements) confinedEnv() map[string]string {
	env := map[string]string{
		"HOME": sandbox.Home, "USER": "user", "LOGNAME": "user", "SHELL": "/bin/sh", "LANG": "C.UTF-8", "TZ": "UTC",
	}
	maps.Copy(env, s.env)
	maps.Copy(env, s.given.Env)
	system := []string{"/usr/local/bin", "/usr/bin", "/bin"}
	own := slices.DeleteFunc(slices.Clone(s.bins), func(dir string) bool { return slices.Contains(system, dir) })
	if given := s.given.Env["PATH"]; given != "" {
		system = filepath.SplitList(given)
	}
	env["PATH"] = strings.Join(append(own, system...), ":")
	return env
}

// confinedDir returns the folder that a confined server starts in: the
// workspace, unless it was given another or must start in its project.
func (s *requirements) confinedDir() string {
	switch {
	case strings.Contains(s.given.Dir, workspace.Placeholder):
		return s.given.Dir
	case s.needsBaseDir && s.canRead(s.base), s.given.Dir != "" && s.canRead(s.base):
		return s.base
	}
	return workspace.Placeholder
}

// allowNamed makes the paths that the user named readable in the sandbox. It fails for one that is missing or holds a
// private folder.
func (s *requirements) allowNamed(named []string) error {
	for _, p := range named {
		abs, err := filepath.Abs(p)
		if err == nil {
			_, err = os.Stat(abs)
		}
		if err == nil && s.holdsPrivateFolder(abs) {
			err = errors.New("it holds a home folder or a place that the sandbox keeps private")
		}
		if err != nil {
			return core.WithRemedy(fmt.Errorf("cannot let the sandbox read %s: %w", p, err),
				"name only the files and folders that the server needs")
		}
		s.allowRead(abs)
	}
	return nil
}
