// Package guard is an MCP server that stands between an agent and its real
// servers, and forwards a tool call only to one on which the tool is verified.
//
// Messages pass as raw bytes. Only what differs between the protocol version
// of the agent and that of the server is rewritten.
package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/internal/activity"
	"touchstone/core/internal/frames"
	"touchstone/core/internal/mcp"
)

const (
	// maxOpen is how many of the agent's requests may await an answer.
	maxOpen = 1024
	// drainLimit is how long they may still take once its input has ended.
	drainLimit = time.Minute
)

// Config describes a guard.
type Config struct {
	// Reference names what the servers are compared with.
	Reference string
	// Servers are tried in order. There is at least one.
	Servers []Server
	// A finding is renewed after Every, and after EveryCalls calls of its tool
	// unless that is zero.
	Every      time.Duration
	EveryCalls int
	// Background checks tools before calls need them, and again before their findings expire.
	Background bool
	// ProgressEvery is how often a waiting call gets a progress notification. Zero means every second.
	ProgressEvery time.Duration
	// RefuseSkipped refuses the tools whose behaviour cannot be checked.
	// Otherwise they are forwarded while their cards are as admitted and
	// no other tool of the same server has been refused.
	RefuseSkipped bool
	// Log gets a line for the operator about each check and connection.
	Log func(line string)
	// Activity, if set, records each check and whatever is blocked.
	Activity *activity.Recorder
	// Confinement is that of the servers, if they have one.
	Confinement *Confinement
}

// Server is one endpoint that calls may go to.
type Server interface {
	// String names it, with secrets hidden.
	String() string
	// Hide returns text with its secrets hidden.
	Hide(text string) string
	// Dial opens the connection that serves the agent.
	Dial(ctx context.Context, host *mcp.Host) (*mcp.Client, error)
	// AdmittedCards returns the cards that the agent may read in place of those listed.
	// Given nil, it returns the admitted ones.
	AdmittedCards(listed []mcp.Tool) []json.RawMessage
	// Instructions does the same for the server's instructions.
	Instructions(given string) string
	// Check verifies a tool, for the connection that was dialled last. Several checks may run at once.
	// A background check is given giveWay, which it calls between its steps.
	Check(ctx context.Context, tool string, giveWay func()) Finding
	// ToolsToCheckAhead lists the tools to check in the background, in order.
	ToolsToCheckAhead() []Ahead
	// OnlyReads reports whether a tool is known not to write.
	OnlyReads(tool string) bool
	// Disables reports whether the client's config switches a tool off.
	Disables(tool string) bool
	// ToolsToCheckFirst names the tools to check before a skipped one is first forwarded.
	ToolsToCheckFirst(skipped string) []string
	// Forwarded is told of each call that the server has answered.
	Forwarded(tool string, params json.RawMessage)
}

// Finding is the outcome of a check. Skipped means that the tool's card is the
// admitted one, and that its behaviour cannot be checked.
type Finding struct {
	Verdict core.Verdict
	// Reason goes to the agent, so it quotes nothing that the server wrote.
	Reason string
	// Detail goes only to the log.
	Detail string
	// Session is the stored session that holds the evidence, if there is one.
	Session string
}

// guard is the state of one agent's session.
type guard struct {
	Config
	// lifetime ends when the guard does.
	lifetime     context.Context
	agent        *agent
	upstreams    []*upstream
	interests    interests
	waitingCalls waitingCalls
	requests     sync.WaitGroup
	// progress holds the *waitingProgress of each open call, by its token.
	progress sync.Map

	mu sync.Mutex
	// preferred indexes the upstream that last took a call.
	preferred int
	// lastCallSent closes once the latest tool call has been sent or turned down.
	lastCallSent chan struct{}
	open         map[string]context.CancelFunc
}

// Serve speaks MCP with an agent over in and out, until in or ctx ends. It
// leaves no server running.
func Serve(ctx context.Context, cfg Config, in io.Reader, out io.Writer) error {
	lifetime, stop := context.WithCancel(ctx)
	defer stop()
	g := &guard{
		Config: cfg, lifetime: lifetime, agent: newAgent(out, stop), lastCallSent: make(chan struct{}),
		open: map[string]context.CancelFunc{},
	}
	close(g.lastCallSent)
	for _, server := range cfg.Servers {
		g.upstreams = append(g.upstreams, newUpstream(g, server))
	}

	ended := make(chan error, 1)
	go func() {
		err := g.read(in)
		g.agent.markGone()
		defer time.AfterFunc(drainLimit, stop).Stop()
		g.requests.Wait()
		ended <- err
	}()
	var err error
	select {
	case err = <-ended:
	case <-lifetime.Done():
	}
	stop()
	var closing sync.WaitGroup
	for _, u := range g.upstreams {
		closing.Go(u.disconnect)
	}
	closing.Wait()
	return err
}

// read dispatches the agent's messages until its input or the guard ends.
func (g *guard) read(in io.Reader) error {
	for lines := frames.NewLines(in); g.lifetime.Err() == nil; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("reading from the agent: %w", err)
		}
		messages, err := mcp.Parse(line)
		if err != nil && len(line) > 0 {
			g.agent.reply([]byte("null"), mcp.ErrorReply(mcp.CodeParse, err.Error()))
		}
		for _, m := range messages {
			g.dispatch(m)
		}
	}
	return nil
}

// dispatch hands a message from the agent to the handler for a response, a notification, initialize or another request.
func (g *guard) dispatch(m mcp.Message) {
	switch {
	case m.Method == "":
		g.agent.deliverAnswer(m)
	case m.ID == nil:
		g.notify(m)
	case m.Method == "initialize":
		g.initialize(m)
	default:
		if refusal, ok := g.acceptRequest(m); !ok {
			g.agent.reply(m.ID, refusal)
			return
		}
		g.startRequest(m)
	}
}

// startRequest answers a request in the background. Tool calls take turns, so that a
// server gets them in the order in which the agent sent them.
func (g *guard) startRequest(m mcp.Message) {
	id := string(m.ID)
	g.mu.Lock()
	if len(g.open) >= maxOpen || g.open[id] != nil {
		g.mu.Unlock()
		g.agent.reply(m.ID, mcp.ErrorReply(mcp.CodeInvalidRequest,
			fmt.Sprintf("its id is in use, or %d requests are open", maxOpen)))
		return
	}
	ctx, cancel := context.WithCancel(g.lifetime)
	g.open[id] = cancel
	var previous <-chan struct{}
	releaseTurn := func() {}
	if m.Method == "tools/call" {
		mine := make(chan struct{})
		previous, g.lastCallSent, releaseTurn = g.lastCallSent, mine, sync.OnceFunc(func() { close(mine) })
	}
	g.mu.Unlock()

	g.requests.Go(func() {
		defer cancel()
		progress, endProgress := g.startProgress(m)
		if previous != nil {
			<-previous
		}
		reply := g.answer(ctx, request{m, releaseTurn, progress})
		endProgress()
		releaseTurn()
		g.mu.Lock()
		delete(g.open, id)
		g.mu.Unlock()
		if ctx.Err() == nil {
			g.agent.reply(m.ID, g.agent.addStatelessFields(m.Method, g.Confinement.tell(m.Method, reply)))
		}
	})
}

// request is a message from the agent. Calling releaseTurn lets the next tool call be sent.
type request struct {
	mcp.Message
	releaseTurn func()
	progress    *waitingProgress
}

// answer returns the reply to a request, from the guard itself or from a server.
func (g *guard) answer(ctx context.Context, r request) mcp.Reply {
	if reply, resumed := g.resume(ctx, r); resumed {
		return reply
	}
	switch r.Method {
	case "tools/call":
		return g.callTool(ctx, r)
	case "tools/list":
		return g.listTools(ctx)
	case "ping":
		return empty()
	case "server/discover":
		return g.discover()
	case "subscriptions/listen":
		return g.listen(ctx, r)
	}
	reply := mcp.ErrorReply(mcp.CodeInternal, unreachable)
	_ = g.onCurrent(func(l *connection) (err error) { // reply tells of any error
		if reply, err = g.relayOther(ctx, l, r); err != nil {
			l.upstream.logf("%s: %v", r.Method, err)
			reply = noAnswer(err)
		}
		return err
	})
	return reply
}

// empty returns a successful reply with an empty result.
func empty() mcp.Reply { return mcp.Reply{Result: []byte("{}")} }

// notify handles a notification from the agent.
func (g *guard) notify(m mcp.Message) {
	switch m.Method {
	case "notifications/cancelled":
		g.mu.Lock()
		defer g.mu.Unlock()
		if cancel := g.open[string(mcp.Member(m.Params, "requestId"))]; cancel != nil {
			cancel()
		}
	case "notifications/roots/list_changed", "notifications/progress", "notifications/tasks/status":
		for _, u := range g.upstreams {
			if l := u.connection.Load(); l != nil && !l.stateless() {
				_ = l.Notify(g.lifetime, m.Method, m.Params) // a broken connection shows in the next call
			}
		}
	}
}
