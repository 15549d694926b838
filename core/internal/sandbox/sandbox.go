// Package sandbox confines a stdio server, and can watch what it does.
//
// [Command] starts a server so that it can write only to its workspace and to
// private folders, and reach no network. [Watched] also gives it a stand-in
// network, and reports the programs that it starts and the files that it writes.
// [Serving] lets it do real work, in the folders that it is given.
// Confinement re-executes the running binary, which must therefore call [Main]
// before anything else.
package sandbox

import (
	"cmp"
	"fmt"
	"os/exec"

	"touchstone/core"
	"touchstone/core/internal/paths"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

// Home is a confined server's home folder.
const Home = "/home/user"

// system is the part of the sandbox that differs between operating systems. Each has one, named host.
type system interface {
	// main runs the launcher, if this process is one, and then does not return.
	main()
	available() error
	command(plan) (*exec.Cmd, error)
	watched(Spec, Watch) (*exec.Cmd, observer, error)
	monitored(plan, Watch) (*exec.Cmd, observer, error)
}

// Spec is a server to confine.
type Spec struct {
	Args, Env []string
	Dir       string
	Workspace *workspace.Workspace
	// Readable is what it may read besides the system.
	Readable []string
	// Code lists the folders that it is installed in. A watched server may write there, into a throwaway layer.
	Code []string
	// limits is set only by tests, to lower them.
	limits limits
}

// limits bound what a server has at any one time, watched or not.
type limits struct {
	// Memory is in bytes, and Tasks counts processes and threads.
	Memory, Tasks int64
	// Files and Bytes apply to the workspace, and to all other folders together.
	Files, Bytes int64
}

var defaultLimits = limits{Memory: 2 << 30, Tasks: 1000, Files: 20_000, Bytes: 400 << 20}

// Main must be the first call of main, and of TestMain. In a process that was
// re-executed as the launcher it runs the confined server and never returns.
func Main() { host.main() }

// Available returns nil when the sandbox can be enforced, and otherwise says
// why not and what to do instead. It finds out by building one.
func Available() error { return host.available() }

// Command returns the confined process, not yet started.
func Command(s Spec) (*exec.Cmd, error) { return host.command(s.plan()) }

// plan converts the spec to the instructions that are passed to the launcher process.
func (s Spec) plan() plan {
	p := plan{Args: s.Args, Env: s.Env, Dir: s.Dir, Mounts: planMounts(s.Readable), Concealed: paths.Concealed()}
	p.Limits = cmp.Or(s.limits, defaultLimits)
	if s.Workspace != nil {
		p.Workspace, p.WorkspaceAt = s.Workspace.Path(), s.Workspace.ConfinedPath()
	}
	return p
}

// unavailable returns the error, with its remedy, for a sandbox that cannot be enforced.
func unavailable(cause error) error {
	return core.WithRemedy(fmt.Errorf("the sandbox cannot be enforced here: %w", cause),
		fmt.Sprintf("drop %s, make the endpoint a container, such as %q, and name the tools to probe with %s",
			remedy.Sandbox, "cmd:docker run -i --rm --network none IMAGE", remedy.Allow))
}
