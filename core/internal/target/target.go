// Package target plays probes on one MCP endpoint.
//
// A [Target] starts or reaches the server, gives each probe the isolation that
// it asks for, and returns what happened as a transcript, in which secrets and
// the folders of this machine are replaced by names.
package target

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"touchstone/core/endpoint"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/launch"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/offers"
	"touchstone/core/internal/workspace"
)

// Options say how a Target runs its server.
type Options struct {
	// Sandbox confines the server, which may then also read Readable.
	Sandbox  bool
	Readable []string
	// Seed fills the workspace; nil means the built-in seed.
	Seed workspace.Seed
	// Timeout bounds each call, and Limiter, if set, paces them.
	Timeout time.Duration
	Limiter *rate.Limiter
	// Env sets variables that the endpoint itself does not.
	Env map[string]string
	// Host, if set, is how the client introduces itself.
	Host *mcp.Host
	// Late names the tools that each new connection waits for.
	Late []string
	// Folder, for Attach and Confine, is the real folder that stands where the workspace stood.
	Folder string
	// Watch, if set, has the server's effects recorded. NoteMissing also keeps
	// the workspace paths that it looked for in vain.
	Watch       *Watch
	NoteMissing bool
	// serve is set only by Confine.
	serve *launch.Service
}

// Cards is what a server says about itself.
type Cards struct {
	Info  mcp.Info   `json:"info"`
	Tools []mcp.Tool `json:"tools"`
	// Offers are its prompts and resources. They are nil where they were not asked for, as in older references.
	Offers offers.Offers `json:"offers,omitzero"`
	// LeftOut says which tools are not among them, and why.
	LeftOut []string `json:"left_out,omitempty"`
	// Late names the tools that the server lists only a moment after it has started. An admission finds them.
	Late []string `json:"late,omitempty"`
	// Packages are the releases that the sandbox fetched to run it.
	Packages []launch.Package `json:"packages,omitempty"`
	// Versions are known only in the sandbox.
	Versions Versions `json:"versions,omitzero"`
	// StartTime is how long the present process took to start, once its package was fetched.
	StartTime time.Duration `json:"-"`
}

// Target is one MCP endpoint. It is safe for concurrent use.
type Target struct {
	endpoint endpoint.Endpoint
	options  Options
	attached names
	// life ends with Close, which so need not wait for a start or a call.
	life context.Context
	end  context.CancelFunc

	// turn is shared by plays without isolation, and held alone by the others.
	turn sync.RWMutex

	mu       sync.Mutex // guards what follows
	server   *server    // nil until first used
	client   *mcp.Client
	borrowed bool // the client is somebody else's
	used     bool // the client has called a tool
	// spent says that the process must not serve another play.
	spent bool
	pace  pacing
}

// New returns a Target that connects on first use, and again after a crash or
// a time-out.
func New(e endpoint.Endpoint, o Options) *Target {
	life, end := context.WithCancel(context.Background())
	return &Target{endpoint: e, options: o, life: life, end: end}
}

// Attach returns a Target that plays on a connection to e that somebody else
// owns and closes. Its plays can run alone, but get no workspace and no fresh process.
func Attach(ctx context.Context, c *mcp.Client, e endpoint.Endpoint, o Options) (*Target, error) {
	s, err := describe(ctx, e, Options{})
	if err != nil {
		return nil, err
	}
	return attach(ctx, c, s, e, o), nil
}

// attach returns the Target for a connection to s.
func attach(ctx context.Context, c *mcp.Client, s *server, e endpoint.Endpoint, o Options) *Target {
	if o.Folder != "" {
		s.names.add(o.Folder, workspace.Placeholder, false)
	}
	awaitTools(ctx, c, o.Late)
	t := New(e, o)
	t.server, t.client, t.borrowed, t.attached = s, c, true, s.names
	return t
}

// Hide returns b with the secrets and folders of an attached server replaced by names.
func (t *Target) Hide(b []byte) []byte { return t.attached.hide(b) }

// Start connects to the server, unless that is done.
func (t *Target) Start(ctx context.Context) error {
	t.turn.RLock()
	defer t.turn.RUnlock()
	_, _, err := t.connect(ctx, false)
	return err
}

// Cards lists the server's tools as they are now.
func (t *Target) Cards(ctx context.Context) (Cards, error) {
	t.turn.RLock()
	defer t.turn.RUnlock()
	client, s, err := t.connect(ctx, false)
	if err != nil {
		return Cards{}, err
	}
	tools, err := client.ListTools(ctx)
	if err != nil {
		t.failed(client, err)
		return Cards{}, s.names.hideError(err)
	}
	for i, tool := range tools {
		tools[i] = mcp.ParseTool(s.names.hide(tool.Raw))
	}
	var leftOut []string
	for _, why := range client.LeftOut() {
		leftOut = append(leftOut, string(s.names.hide([]byte(why)))+".")
	}
	info := client.Info()
	for _, text := range []*string{&info.Name, &info.Version, &info.Instructions} {
		*text = string(s.names.hide([]byte(*text)))
	}
	info.Capabilities = s.names.hide(info.Capabilities)
	t.mu.Lock()
	defer t.mu.Unlock()
	return Cards{
		Info:      info,
		Tools:     tools,
		LeftOut:   leftOut,
		Packages:  s.packages,
		Versions:  s.versions(info),
		StartTime: t.pace.startTime,
	}, nil
}

// connect returns the connection, making a new one if there is none or it is broken. calling says that a tool will be
// called on it, so that it no longer counts as fresh.
func (t *Target) connect(ctx context.Context, calling bool) (*mcp.Client, *server, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.life.Err() != nil {
		return nil, nil, failure.Closed
	}
	if t.client != nil && (t.client.Err() != nil || t.spent && calling) {
		t.disconnect()
	}
	if t.client == nil {
		if err := t.start(ctx); err != nil {
			return nil, nil, err
		}
	}
	t.used = t.used || calling
	return t.client, t.server, nil
}

// start prepares the server on first use and opens a new connection to it.
func (t *Target) start(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.life, cancel)()
	if t.server == nil {
		if t.server, err = prepare(ctx, t.endpoint, t.options); err != nil {
			return err
		}
	}
	t.used = false
	began := time.Now()
	if t.client, err = t.server.dial(ctx); err == nil {
		awaitTools(ctx, t.client, t.options.Late)
	}
	t.pace.started(time.Since(began))
	return err
}

// failed drops the connection if err is a time-out or says that it is closed.
func (t *Target) failed(client *mcp.Client, err error) {
	if errors.Is(err, failure.Timeout) || errors.Is(err, failure.Closed) {
		t.drop(client)
	}
}

// drop disconnects, unless client has already been replaced.
func (t *Target) drop(client *mcp.Client) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.client == client {
		t.disconnect()
	}
}

// disconnect closes the connection, unless it is borrowed, and collects the server's last effects. The caller holds mu.
func (t *Target) disconnect() {
	t.spent = false
	if t.client != nil && !t.borrowed {
		release := t.server.recorder.stopping()
		_ = t.client.Close() // how a discarded server ended is of no interest
		release()
		t.client = nil
	}
}

// Restart makes the next use start on a fresh connection and a fresh workspace.
// It waits for the plays that are under way.
func (t *Target) Restart() {
	t.turn.Lock()
	defer t.turn.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.disconnect()
}

// Close stops the server, failing any play under way, and removes the workspace.
func (t *Target) Close() error {
	t.end()
	t.mu.Lock()
	t.disconnect()
	s := t.server
	t.server = nil
	t.mu.Unlock()
	if s == nil || s.workspace == nil {
		return nil
	}
	t.turn.Lock()
	defer t.turn.Unlock()
	return s.workspace.Close()
}
