package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
)

const (
	unreachable = "The server cannot be reached; the guard's log says why"
	// A server that was slow to fail is left alone for this many times as long,
	// so that it does not hold up every call.
	redialFactor = 4
	// maxSends is how often a request is sent to a server that does not run it.
	maxSends = 2
)

// upstream is one server and what is known of it, which outlasts any one connection.
type upstream struct {
	Server
	guard      *guard
	connection atomic.Pointer[connection]

	// busy is held while dialling or closing, and guards the two fields below.
	busy       sync.Mutex
	dialErr    error
	redialFrom time.Time

	// mu guards the fields below, and what each connection knows of its tools.
	mu sync.Mutex
	// refused holds the refusals, which stand until the guard ends: a server
	// that is asked again until it passes would pass in the end.
	refused      map[string]Finding
	firstRefused string
	// written is set once a call that may write has been let through.
	written bool
}

// connection is one connection to a server.
type connection struct {
	*mcp.Client
	upstream *upstream
	// lifetime ends when it is closed, which waits for checks.
	lifetime context.Context
	stop     context.CancelFunc
	checks   sync.WaitGroup
	// wake tells the background that a check may have fallen due.
	wake chan struct{}
	// usedAfter is how long after opened the agent last used it.
	opened       time.Time
	usedAfter    atomic.Int64
	firstListing sync.Once
	// cardVersion counts the changes of its cards, and cards is their last digest.
	cardVersion atomic.Int64
	cards       atomic.Value
	// calls counts the agent's requests in flight, and probing the checks that may be sending probes on it.
	calls, probing atomic.Int64
	// missedNotifications is set from the end of a subscriptions/listen until the next is acknowledged.
	missedNotifications atomic.Bool
	// inputRequests carries its requests for input to a call of a stateless agent.
	inputRequests chan inputRequest
	// tools is guarded by upstream.mu.
	tools map[string]*toolState
	sent  sentInterests
}

func newUpstream(g *guard, server Server) *upstream {
	return &upstream{Server: server, guard: g, refused: map[string]Finding{}}
}

// logf logs a line under the server's name, with its secrets hidden.
func (u *upstream) logf(format string, args ...any) {
	u.guard.Log(u.String() + ": " + u.Hide(fmt.Sprintf(format, args...)))
}

// stateless reports whether the server speaks the stateless version of MCP.
func (l *connection) stateless() bool { return l.Info().Protocol >= mcp.Stateless }

// connect returns the server's connection, and dials if there is none that works.
func (u *upstream) connect() (*connection, error) {
	if l := u.connection.Load(); l != nil && l.Err() == nil {
		return l, nil
	}
	u.busy.Lock()
	defer u.busy.Unlock()
	g := u.guard
	switch old := u.connection.Load(); {
	case old != nil && old.Err() == nil:
		return old, nil
	case g.lifetime.Err() != nil:
		return nil, g.lifetime.Err()
	case old != nil:
		u.logf("%v", old.Err())
		u.connection.Store(nil)
		old.close()
	case time.Now().Before(u.redialFrom):
		return nil, u.dialErr
	}
	h, started := g.agent.hello.Load(), time.Now()
	l := &connection{
		upstream: u, inputRequests: make(chan inputRequest), tools: map[string]*toolState{},
		wake: make(chan struct{}, 1),
	}
	host := &mcp.Host{
		Info: h.info, Capabilities: h.capabilities, Protocol: h.protocol, Notified: l.handleNotification,
		Asked: l.handleRequest,
	}
	if l.Client, u.dialErr = u.Dial(g.lifetime, host); u.dialErr != nil {
		u.logf("%s", withRemedy(u.dialErr))
		u.redialFrom = time.Now().Add(redialFactor * time.Since(started))
		return nil, u.dialErr
	}
	l.lifetime, l.stop = context.WithCancel(g.lifetime)
	l.opened = time.Now()
	u.connection.Store(l)
	l.sendInterests(g.interests.current())
	if g.Background {
		l.checks.Go(func() { l.checkAhead(h.ready) })
	}
	return l, nil
}

// sessionEnded reports whether the server has ended the session of its latest connection.
func (u *upstream) sessionEnded() bool {
	l := u.connection.Load()
	return l != nil && errors.Is(l.Err(), mcp.ErrSessionEnded)
}

// disconnect waits for any dial, stops any check, and closes the connection.
func (u *upstream) disconnect() {
	u.busy.Lock()
	defer u.busy.Unlock()
	if l := u.connection.Swap(nil); l != nil {
		l.close()
	}
}

// inOrder returns the upstreams, starting with the one that last took a call:
// a server may hold state, so the agent stays with it for as long as it can.
func (g *guard) inOrder(yield func(*upstream) bool) {
	g.mu.Lock()
	first := g.preferred
	g.mu.Unlock()
	for i := range g.upstreams {
		if !yield(g.upstreams[(first+i)%len(g.upstreams)]) {
			return
		}
	}
}

// prefer makes u the first upstream that the next call tries.
func (g *guard) prefer(u *upstream) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.upstreams[g.preferred] != u {
		g.preferred = (g.preferred + 1) % len(g.upstreams)
		if l := g.upstreams[g.preferred].connection.Load(); l != nil {
			l.wakeBackground()
		}
	}
}

// prefers reports whether u is the server that the next call tries first.
func (g *guard) prefers(u *upstream) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.upstreams[g.preferred] == u
}

// current returns the connection for requests that are not tool calls.
func (g *guard) current() (l *connection, err error) {
	for u := range g.inOrder {
		if l, err = u.connect(); err == nil {
			g.prefer(u)
			break
		}
	}
	return l, err
}

// onCurrent calls send with the current connection, and again with a new one if its request was not run.
func (g *guard) onCurrent(send func(*connection) error) error {
	for n := 1; ; n++ {
		l, err := g.current()
		if err != nil {
			return err
		}
		if err = send(l); n == maxSends || !errors.Is(err, mcp.ErrNotRun) {
			return err
		}
	}
}

// handleRequest passes a server's request to the agent. While only probes are running, any request but roots/list is
// rejected, as it was at admission.
func (l *connection) handleRequest(ctx context.Context, method string, params json.RawMessage) mcp.Reply {
	agent := l.upstream.guard.agent
	if method != "roots/list" && l.probing.Load() > 0 && l.calls.Load() == 0 {
		return mcp.ErrorReply(mcp.CodeNoMethod, "Method not found")
	}
	if agent.stateless() {
		return l.askStatelessAgent(ctx, method, params)
	}
	return agent.ask(ctx, method, params)
}

// failureText says why a call has no answer, without quoting any text from the server.
func failureText(err error) string {
	if errors.Is(err, mcp.ErrTooLarge) {
		return mcp.ErrTooLarge.Error()
	}
	if kind := failure.KindOf(err); kind != failure.Other {
		return kind.Error()
	}
	return "the request failed"
}
