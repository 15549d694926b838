package guard

import (
	"context"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"touchstone/core/internal/mcp"
)

// keptBuffer is the largest buffer that is kept between messages.
const keptBuffer = 64 << 10

// agent is the guard's side of the connection with the agent.
type agent struct {
	// hello is how the agent introduced itself, or nil before it has.
	hello atomic.Pointer[hello]
	// gone closes when its input ends.
	gone chan struct{}

	writing sync.Mutex
	out     io.Writer
	buffer  []byte
	broken  func()

	mu      sync.Mutex
	lastID  int
	pending map[string]chan mcp.Reply
}

// hello is what an agent says of itself when it connects.
type hello struct {
	info, capabilities json.RawMessage
	protocol           string
	// ready closes once the agent may be spoken to.
	ready chan struct{}
}

// newAgent returns the guard's connection to an agent. It writes to out, and calls broken if a write fails.
func newAgent(out io.Writer, broken func()) *agent {
	return &agent{out: out, broken: broken, gone: make(chan struct{}), pending: map[string]chan mcp.Reply{}}
}

func (a *agent) markGone() { close(a.gone) }

// stateless reports whether the agent speaks the stateless version of MCP.
func (a *agent) stateless() bool { return a.hello.Load().protocol >= mcp.Stateless }

// send writes one message to the agent, and calls broken if the write fails. It is safe for concurrent use.
func (a *agent) send(m mcp.Message) {
	a.writing.Lock()
	defer a.writing.Unlock()
	a.buffer = append(m.Append(a.buffer[:0]), '\n')
	if _, err := a.out.Write(a.buffer); err != nil {
		a.broken()
	}
	if cap(a.buffer) > keptBuffer {
		a.buffer = nil
	}
}

func (a *agent) reply(id json.RawMessage, reply mcp.Reply) { a.send(mcp.Message{ID: id, Reply: reply}) }

func (a *agent) notify(method string, params json.RawMessage) {
	a.send(mcp.Message{Method: method, Params: params})
}

// ask sends a request to an agent that has a session, and awaits its answer.
func (a *agent) ask(ctx context.Context, method string, params json.RawMessage) mcp.Reply {
	answer := make(chan mcp.Reply, 1)
	a.mu.Lock()
	a.lastID++
	id := strconv.Itoa(a.lastID)
	a.pending[id] = answer
	a.mu.Unlock()
	defer a.takePending(id)

	select {
	case <-a.hello.Load().ready:
	case <-ctx.Done():
		return unanswered()
	}
	a.send(mcp.Message{ID: []byte(id), Method: method, Params: params})
	select {
	case reply := <-answer:
		return reply
	case <-ctx.Done():
		a.notify("notifications/cancelled", mcp.With(nil, "requestId", []byte(id)))
	case <-a.gone:
		if len(answer) > 0 {
			return <-answer
		}
	}
	return unanswered()
}

// unanswered returns the error reply for a request that the agent did not answer.
func unanswered() mcp.Reply { return mcp.ErrorReply(mcp.CodeInternal, "The client did not answer") }

// takePending removes and returns the channel that awaits the answer to a request, or nil.
func (a *agent) takePending(id string) chan mcp.Reply {
	a.mu.Lock()
	defer a.mu.Unlock()
	answer := a.pending[id]
	delete(a.pending, id)
	return answer
}

// deliverAnswer hands the agent's answer to the request that awaits it.
func (a *agent) deliverAnswer(m mcp.Message) {
	if answer := a.takePending(string(m.ID)); answer != nil {
		answer <- m.Reply
	}
}

// addStatelessFields adds the fields that the stateless protocol requires of a result, if
// the agent speaks it and they are missing.
func (a *agent) addStatelessFields(method string, reply mcp.Reply) mcp.Reply {
	if reply.Result == nil || !a.stateless() || mcp.Member(reply.Result, "resultType") != nil {
		return reply
	}
	reply.Result = mcp.With(reply.Result, "resultType", mcp.Quote("complete"))
	if strings.HasSuffix(method, "/list") || method == "resources/read" || method == "server/discover" {
		reply.Result = mcp.With(mcp.With(reply.Result, "ttlMs", []byte("0")), "cacheScope", mcp.Quote("private"))
	}
	return reply
}
