package guard

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
)

// A server with a session asks for input by sending a request, while its call
// stays open. A stateless one answers the call with its questions, and expects
// it again with the answers. This file turns each into the other.

const (
	// maxRounds is how often a stateless server may ask in one call.
	maxRounds = 32
	// inputTimeout is how long a call stays open for a stateless agent's answer.
	inputTimeout = time.Hour
	// statePrefix starts the request states that are the guard's own.
	statePrefix = "parked:"
	// inputKey names the one request for input of a round.
	inputKey = "input"
)

// relay sends an agent's request to a server, and returns the answer.
func (g *guard) relay(ctx context.Context, l *connection, r request) (mcp.Reply, error) {
	switch agent, server := g.agent.stateless(), l.stateless(); {
	case agent && !server:
		return g.relayToSession(ctx, l, r)
	case server && !agent:
		return g.relayToStateless(ctx, l, r)
	}
	return l.forward(ctx, r)
}

// forward sends an agent's request to the server, and counts it as in flight until it returns.
func (l *connection) forward(ctx context.Context, r request) (mcp.Reply, error) {
	l.calls.Add(1)
	defer l.calls.Add(-1)
	defer l.markUsed()
	return l.Forward(ctx, r.Method, r.Params, r.releaseTurn)
}

// relayToStateless sends a request to a stateless server, and asks the agent for each input that it needs.
func (g *guard) relayToStateless(ctx context.Context, l *connection, r request) (mcp.Reply, error) {
	if level := g.interests.current().level; level != "" {
		r.Params = withMeta(r.Params, mcp.MetaLogLevel, mcp.Quote(level))
	}
	for round := range maxRounds {
		reply, err := l.forward(ctx, r)
		if round > 0 && errors.Is(err, mcp.ErrNotRun) {
			return reply, failure.New(failure.Closed, err.Error()) // its earlier rounds did run
		}
		if err != nil || !mcp.NeedsInput(reply.Result) {
			return reply, err
		}
		var answers, failed json.RawMessage
		_ = mcp.Members(mcp.Member(reply.Result, "inputRequests"),
			func(key string, asked json.RawMessage) { // there may be none
				if method := mcp.Text(mcp.Member(asked, "method")); method != "" && failed == nil {
					answer := g.agent.ask(ctx, method, mcp.Member(asked, "params"))
					answers, failed = mcp.With(answers, key, answer.Result), answer.Error
				}
			})
		if failed != nil {
			return mcp.Reply{Error: failed}, nil
		}
		r.Params = mcp.With(mcp.With(r.Params, "inputResponses", answers), "requestState",
			mcp.Member(reply.Result, "requestState"))
	}
	return mcp.Reply{}, fmt.Errorf("%w after %d requests for input", failure.Incomplete, maxRounds)
}

// withMeta sets a key of a request's _meta, or removes it if value is nil.
func withMeta(params json.RawMessage, key string, value json.RawMessage) json.RawMessage {
	meta := mcp.With(mcp.Member(params, "_meta"), key, value)
	if len(meta) == len("{}") {
		meta = nil
	}
	return mcp.With(params, "_meta", meta)
}

// inputRequest is a request of a server with a session.
type inputRequest struct {
	method string
	params json.RawMessage
	answer chan mcp.Reply
}

// askStatelessAgent passes a server's request to a stateless agent, as the reply to any of its open calls, and
// returns the answer. The protocol does not say which call a request belongs to.
func (l *connection) askStatelessAgent(ctx context.Context, method string, params json.RawMessage) mcp.Reply {
	q := inputRequest{method, params, make(chan mcp.Reply, 1)}
	for inputRequests := l.inputRequests; ; inputRequests = nil {
		select {
		case inputRequests <- q:
		case reply := <-q.answer:
			return reply
		case <-ctx.Done():
			return unanswered()
		}
	}
}

// openCall is a call to a server with a session. It may span several requests of
// a stateless agent.
type openCall struct {
	connection *connection
	cancel     func()
	done       chan struct{}
	reply      mcp.Reply
	err        error
	// asked and expiry are set while it waits for the agent's input.
	asked  inputRequest
	expiry *time.Timer
}

// waitingCalls holds the calls that await the agent's input, by request state.
type waitingCalls struct{ byState sync.Map }

// relayToSession sends a stateless agent's request to a server that has a session.
func (g *guard) relayToSession(ctx context.Context, l *connection, r request) (mcp.Reply, error) {
	if level := mcp.Text(mcp.Member(r.Params, "_meta", mcp.MetaLogLevel)); level != "" {
		g.updateInterests(func(i *interests) { i.level = level })
	}
	var meta json.RawMessage
	_ = mcp.Members(mcp.Member(r.Params, "_meta"),
		func(key string, value json.RawMessage) { // acceptRequest has parsed it
			if key != mcp.MetaVersion && key != mcp.MetaClient && key != mcp.MetaCapabilities &&
				key != mcp.MetaLogLevel {
				meta = mcp.With(meta, key, value)
			}
		})
	r.Params = mcp.With(r.Params, "_meta", meta)
	if r.Method != "tools/call" && r.Method != "prompts/get" && r.Method != "resources/read" {
		return l.forward(ctx, r)
	}
	callCtx, cancel := context.WithCancel(g.lifetime)
	f := &openCall{connection: l, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer cancel()
		defer close(f.done)
		f.reply, f.err = l.forward(callCtx, r)
	}()
	return g.waitingCalls.await(ctx, f)
}

// await returns a call's answer. If the server asks for input first, it keeps the call open and returns that request.
func (p *waitingCalls) await(ctx context.Context, f *openCall) (mcp.Reply, error) {
	select {
	case <-f.done:
		return f.reply, f.err
	case <-ctx.Done():
		f.cancel()
		return mcp.Reply{}, ctx.Err()
	case f.asked = <-f.connection.inputRequests:
	}
	state, q := statePrefix+rand.Text(), f.asked
	f.expiry = time.AfterFunc(inputTimeout, func() {
		if _, parked := p.byState.LoadAndDelete(state); parked {
			q.answer <- unanswered()
			f.cancel()
		}
	})
	p.byState.Store(state, f)
	if q.params == nil {
		q.params = []byte("{}")
	}
	return mcp.Reply{Result: fmt.Appendf(nil,
		`{"resultType":"input_required","inputRequests":{%q:{"method":%s,"params":%s}},"requestState":%q}`,
		inputKey, mcp.Quote(q.method), q.params, state)}, nil
}

// resume continues a call that waits for input, if the request brings that input.
func (g *guard) resume(ctx context.Context, r request) (reply mcp.Reply, resumed bool) {
	if !g.agent.stateless() {
		return reply, false
	}
	state := mcp.Text(mcp.Member(r.Params, "requestState"))
	if !strings.HasPrefix(state, statePrefix) {
		return reply, false
	}
	parked, ok := g.waitingCalls.byState.LoadAndDelete(state)
	if !ok {
		return mcp.ErrorReply(mcp.CodeInvalidParams, "The call that asked for this input has ended"), true
	}
	f, answer := parked.(*openCall), unanswered()
	f.expiry.Stop()
	r.progress.stop()
	if given := mcp.Member(r.Params, "inputResponses", inputKey); given != nil {
		answer = mcp.Reply{Result: given}
	}
	f.asked.answer <- answer
	r.releaseTurn()
	reply, err := g.waitingCalls.await(ctx, f)
	if err != nil {
		return noAnswer(err), true
	}
	return reply, true
}

func noAnswer(err error) mcp.Reply {
	return mcp.ErrorReply(mcp.CodeInternal, "The server did not answer: "+failureText(err))
}
