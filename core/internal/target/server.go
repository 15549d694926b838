package target

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/launch"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/oauth"
	"touchstone/core/internal/workspace"
	"touchstone/core/remedy"
)

// selfPlaceholder stands for the running binary in a command.
const selfPlaceholder = "{inspect}"

// server is an endpoint that is ready to be dialled, again and again.
type server struct {
	resolved endpoint.Resolved
	config   mcp.Config
	names    names
	packages []launch.Package
	confined bool
	// program is nil for a remote server, workspace also for one that needs none.
	program   *launch.Program
	workspace *workspace.Workspace
	recorder  *recorder
}

// HasWorkspace reports whether a Target gives e a workspace.
func HasWorkspace(e endpoint.Endpoint, confined bool) bool {
	return e.Transport == endpoint.Stdio &&
		launch.Command{Args: e.Command, Env: e.Env, Dir: e.Dir, Confine: confined}.NeedsWorkspace()
}

// Live returns how to reach e for real work: unconfined, in a minimal
// environment. Errors of the connection may hold the secrets that it returns.
func Live(ctx context.Context, e endpoint.Endpoint) (mcp.Config, endpoint.Resolved, error) {
	if HasWorkspace(e, false) {
		return mcp.Config{}, endpoint.Resolved{}, core.WithRemedy(
			fmt.Errorf("%s would work in %s, a scratch folder that is thrown away", e, workspace.Placeholder),
			"spell the endpoint with the folder that it should really use")
	}
	s, err := describe(ctx, e, Options{})
	if err != nil {
		return mcp.Config{}, endpoint.Resolved{}, err
	}
	return s.config, s.resolved, nil
}

// prepare works out how to reach e, and creates its workspace if it needs one.
func prepare(ctx context.Context, e endpoint.Endpoint, o Options) (*server, error) {
	s, err := describe(ctx, e, o)
	if err != nil || !HasWorkspace(s.resolved.Endpoint, o.Sandbox) {
		return s, err
	}
	if o.Seed == nil {
		o.Seed = workspace.DefaultSeed()
	}
	if s.workspace, err = workspace.NewWorkspace(o.Seed); err != nil {
		return nil, err
	}
	s.names.setWorkspace(s.program.WorkspacePath(s.workspace))
	return s, nil
}

// describe resolves e and works out how to start or reach it. For a sandboxed server that includes fetching its
// package.
func describe(ctx context.Context, e endpoint.Endpoint, o Options) (*server, error) {
	switch {
	case e.IsLLM():
		return nil, fmt.Errorf("%s is a language model, not an MCP server", e)
	case o.Sandbox && e.Transport != endpoint.Stdio:
		return nil, core.WithRemedy(fmt.Errorf("%s is a remote server, which no sandbox can confine", e),
			fmt.Sprintf("drop %s, and name the tools that are safe to probe with %s", remedy.Sandbox, remedy.Allow))
	}
	r, err := e.Resolve()
	if err != nil {
		return nil, err
	}
	s := &server{resolved: r, names: names{secrets: r.Secrets}, confined: o.Sandbox}
	s.recorder = &recorder{server: s, watch: o.Watch, noteMissing: o.NoteMissing}
	if o.Watch != nil {
		s.recorder.answers.Store(&o.Watch.Answers)
	}
	s.config = mcp.Config{Timeout: o.Timeout, Host: o.Host}
	if r.Transport != endpoint.Stdio {
		s.config.URL, s.config.Headers, s.config.SSE = r.URL, r.Headers, r.Transport == endpoint.SSE
		s.config.Auth = oauth.NewAuthorizer(r.URL, r.Headers)
		return s, nil
	}
	command, err := commandOf(r, o)
	if err != nil {
		return nil, err
	}
	if s.program, err = launch.Prepare(ctx, command); err != nil {
		return nil, s.names.hideError(err)
	}
	s.packages = s.program.Packages
	s.names.setFolders(s.program.Installs, s.program.Homes)
	s.config.Cmd = s.recorder.command
	return s, nil
}

// commandOf returns the command that starts a resolved endpoint, with {inspect} replaced by this binary's path.
func commandOf(r endpoint.Resolved, o Options) (launch.Command, error) {
	c := launch.Command{Env: map[string]string{}, Dir: r.Dir, Base: r.Base, Confine: o.Sandbox, Readable: o.Readable}
	c.Serve = o.serve
	maps.Copy(c.Env, o.Env)
	maps.Copy(c.Env, r.Env)
	for _, arg := range r.Command {
		if strings.Contains(arg, selfPlaceholder) {
			self, err := os.Executable()
			if err != nil {
				return c, fmt.Errorf("finding %s: %w", selfPlaceholder, err)
			}
			arg = strings.ReplaceAll(arg, selfPlaceholder, self)
		}
		c.Args = append(c.Args, arg)
	}
	return c, nil
}

// dial starts the server on a fresh workspace. What it writes there as it
// starts counts as part of that workspace.
func (s *server) dial(ctx context.Context) (*mcp.Client, error) {
	if err := s.recorder.renew(); err != nil {
		return nil, err
	}
	client, err := mcp.Dial(ctx, s.config)
	if err != nil {
		cutOff := s.recorder.cutOff()
		s.recorder.stopping()()
		if cutOff != "" {
			err = fmt.Errorf("as it started, the server %s: %w", cutOff, err)
		} else if s.confined && ctx.Err() == nil {
			err = core.WithRemedy(err, "in the sandbox a server reaches no real network and reads only the system "+
				"and its own code: add what else it needs with "+remedy.SandboxRead.With("PATH"))
		}
		return nil, s.names.hideError(err)
	}
	if flooded := s.recorder.started(s.versions(client.Info())); flooded != nil {
		go func() {
			select {
			case <-flooded:
				_ = client.Close() // the play that it fails reports the flood
			case <-client.Done():
			}
		}()
	}
	return client, nil
}
