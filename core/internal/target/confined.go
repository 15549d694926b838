package target

import (
	"context"
	"io"
	"os/exec"
	"strings"

	"touchstone/core/endpoint"
	"touchstone/core/internal/launch"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/sandbox"
)

// Confinement says how a server does real work in the sandbox.
type Confinement struct {
	// Network gets all its traffic.
	Network sandbox.Network
	// Watch is the reference's, which knows the state beside the code.
	Watch *Watch
	// Host and Stderr are as in an [mcp.Config].
	Host   *mcp.Host
	Stderr io.Writer
}

// Confined is a server that does real work in the sandbox.
type Confined struct {
	Client *mcp.Client
	// Attached plays on the client's connection.
	Attached *Target
	// Monitor is closed by the caller, once the client has ended.
	Monitor *sandbox.Monitor
	// Writable lists the real files and folders that the server may change.
	Writable []string
}

// CheckConfinement returns why a stdio server cannot do real work in the sandbox, with folder as its workspace. It
// starts and fetches nothing.
func CheckConfinement(e endpoint.Endpoint, folder string) error {
	if err := sandbox.Available(); err != nil {
		return err
	}
	return launch.CheckService(launch.Command{
		Args: e.Command, Env: e.Env, Dir: e.Dir, Serve: &launch.Service{Folder: folder},
	})
}

// Confine starts a stdio server in the sandbox, with o.Folder and the paths that its command names.
func Confine(ctx context.Context, e endpoint.Endpoint, o Options, c Confinement) (*Confined, error) {
	service := &launch.Service{Folder: o.Folder}
	for _, state := range c.Watch.State {
		if rel, ok := strings.CutPrefix(state, InstallPlaceholder+"/"); ok {
			service.State = append(service.State, rel)
		}
	}
	s, err := describe(ctx, e, Options{
		Sandbox: true, Readable: o.Readable, Timeout: o.Timeout, Host: c.Host, serve: service,
	})
	if err != nil {
		return nil, err
	}
	served, config := &Confined{Writable: s.program.Writable()}, s.config
	closeMonitor := func() {
		if served.Monitor != nil {
			served.Monitor.Close()
		}
	}
	config.Stderr, config.Cmd = c.Stderr, func() (cmd *exec.Cmd, err error) {
		closeMonitor() // a handshake may need a second process
		cmd, served.Monitor, err = s.program.Serving(c.Network)
		return cmd, err
	}
	if served.Client, err = mcp.Dial(ctx, config); err != nil {
		closeMonitor()
		return nil, s.names.hideError(err)
	}
	served.Attached = attach(ctx, served.Client, s, e, o)
	return served, nil
}
