package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/remedy"
)

// DefaultTimeout is the wait for an answer when Config names none.
const DefaultTimeout = 30 * time.Second

// Config says how to reach a server: by Cmd, or else by URL.
type Config struct {
	// Cmd builds the process of a stdio server. The client starts it in a
	// process group of its own, keeping any SysProcAttr, and kills the group.
	Cmd func() (*exec.Cmd, error)
	// Stderr, if set, gets a copy of what the process prints there.
	Stderr io.Writer

	URL     string
	Headers map[string]string
	// SSE skips streamable HTTP, from which the client otherwise falls back.
	SSE bool
	// Auth supplies bearer tokens, unless Headers has an Authorization. Where
	// a reply repeats one, it reads ${OAUTH_TOKEN}.
	Auth Authorizer

	// Timeout bounds each call. Starting gets twice as long.
	Timeout time.Duration

	// Host is set by a client that serves an agent.
	Host *Host
}

// Authorizer supplies the bearer token of a remote server.
type Authorizer interface {
	// Token returns the token to send, or "" when there is none. If rejected
	// is not empty, the server has just turned that token down.
	Token(ctx context.Context, rejected string) (string, error)
}

// Host is the side of a client that a server can ask and tell things.
type Host struct {
	// Info and Capabilities are sent as the client's own.
	Info, Capabilities json.RawMessage
	// Protocol is the version to ask for first.
	Protocol string
	// Notified gets each notification before any later message is read.
	Notified func(method string, params json.RawMessage)
	// Asked answers a request. The context ends if the server withdraws it.
	Asked func(ctx context.Context, method string, params json.RawMessage) Reply
}

// transport carries messages to a server, and hands those that come back to
// Client.receive.
type transport interface {
	// send may return before the answer arrives, or only after it.
	send(ctx context.Context, m Message) error
	close()
}

// Client is a session with one server. It is safe for concurrent use.
type Client struct {
	cfg  Config
	wire transport
	info Info
	// identity is the whole of the server's name, version, title and so on.
	identity json.RawMessage
	// meta holds what each request carries in the stateless protocol.
	meta    json.RawMessage
	printed tail
	// life ends with the connection, and its cause says why.
	life    context.Context
	end     context.CancelCauseFunc
	closing sync.Once

	mu      sync.Mutex
	lastID  int64
	pending map[int64]chan outcome
	asked   map[string]context.CancelFunc
	// schemas holds the input schemas that copy arguments into HTTP headers.
	schemas map[string]json.RawMessage
	// tokens are the last two that Config.Auth gave.
	tokens [2][]byte
}

type outcome struct {
	reply Reply
	err   error
}

// Info describes the server as it introduced itself.
func (c *Client) Info() Info { return c.info }

// Identity returns the server's serverInfo as it was sent, or nil.
func (c *Client) Identity() json.RawMessage { return c.identity }

// Printed returns the last lines of the server's stderr, and of its stdout
// that were not messages, safe to print.
func (c *Client) Printed() []string { return c.printed.lines() }

// Err returns nil while the connection is usable, and then why it is not.
func (c *Client) Err() error { return context.Cause(c.life) }

// Done closes when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.life.Done() }

// Close ends the session. When it returns, the server's processes have been killed.
func (c *Client) Close() error {
	c.closing.Do(func() {
		c.end(failure.Closed)
		c.wire.close()
	})
	return nil
}

// Call sends a request and waits for its answer, for the client's time-out at
// most. An error means that there is no answer.
func (c *Client) Call(ctx context.Context, method string, params json.RawMessage) (Reply, error) {
	return c.callWithin(ctx, c.cfg.Timeout, method, params)
}

func (c *Client) callWithin(ctx context.Context, limit time.Duration, method string, params json.RawMessage) (Reply, error) {
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reply, err := c.Forward(timed, method, params, nil)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("%w: no answer to %s in %v%s", failure.Timeout, method, limit, c.printed.suffix())
		err = core.WithRemedy(err, fmt.Sprintf("if the server is only slow, raise %s", remedy.Timeout))
	}
	return reply, err
}

// Forward is Call with no time-out but ctx's. When ctx ends first, the server
// is told that the request is cancelled. It calls queued, if that is not nil,
// as soon as no later request can overtake this one on a transport with an order.
func (c *Client) Forward(ctx context.Context, method string, params json.RawMessage, queued func()) (Reply, error) {
	if err := errors.Join(c.Err(), ctx.Err()); err != nil {
		return Reply{}, err
	}
	answer := make(chan outcome, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.pending[id] = answer
	c.mu.Unlock()
	defer c.claim(id)

	request := Message{ID: strconv.AppendInt(nil, id, 10), Method: method, Params: c.withMeta(params)}
	_, ordered := c.wire.(*stdio)
	if queued != nil && !ordered {
		queued()
	}
	err := c.wire.send(ctx, request)
	if queued != nil && ordered {
		queued()
	}
	if err == nil {
		select {
		case o := <-answer:
			return o.reply, o.err
		case <-ctx.Done():
		case <-c.life.Done():
		}
	}
	switch {
	case len(answer) > 0:
		o := <-answer
		return o.reply, o.err
	case c.Err() != nil:
		return Reply{}, c.Err()
	case ctx.Err() != nil:
		if method != "initialize" {
			go c.tell(Message{Method: "notifications/cancelled", Params: With(nil, "requestId", request.ID)})
		}
		return Reply{}, ctx.Err()
	}
	return Reply{}, err
}

// Notify sends a notification.
func (c *Client) Notify(ctx context.Context, method string, params json.RawMessage) error {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.Timeout)
	defer cancel()
	return c.wire.send(ctx, Message{Method: method, Params: params})
}

// tell sends a message that nobody waits on; a broken connection shows in the next call.
func (c *Client) tell(m Message) {
	ctx, cancel := context.WithTimeout(c.life, c.cfg.Timeout)
	defer cancel()
	_ = c.wire.send(ctx, m)
}

// claim ends the wait for a request. It returns nil if nobody was waiting.
func (c *Client) claim(id int64) chan outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.pending[id]
	delete(c.pending, id)
	return answer
}

// settle gives a request its outcome. Some servers echo a number as a string.
func (c *Client) settle(id []byte, o outcome) bool {
	answer := c.claim(idNumber(id))
	if answer != nil {
		answer <- o
	}
	return answer != nil
}

func (c *Client) awaits(id []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pending[idNumber(id)] != nil
}

// idNumber returns zero, which no request has, for an id that is not a number.
func idNumber(id []byte) int64 {
	n, _ := strconv.ParseInt(string(bytes.Trim(id, `"`)), 10, 64)
	return n
}

// receive takes one frame from the server, and keeps its bytes.
func (c *Client) receive(frame []byte) {
	messages, err := Parse(frame)
	if err != nil {
		c.stray(frame, err)
	}
	for _, m := range messages {
		switch {
		case m.Method == "":
			if !c.settle(m.ID, outcome{reply: m.Reply}) && !present(m.ID) {
				c.stray(frame, errNotRPC)
			}
		case present(m.ID):
			c.answer(m)
		default:
			c.notified(m)
		}
	}
}

// edgeID finds the id at the start or the end of a response that does not parse.
var edgeID = sync.OnceValue(func() *regexp.Regexp {
	const version = `(?:"jsonrpc":\s*"2.0",\s*)?`
	return regexp.MustCompile(`^\{` + version + `"id":\s*(\d+),\s*` + version + `"(?:result|error)"|"jsonrpc":\s*"2.0",\s*"id":\s*(\d+)\}$`)
})

// stray takes a frame that is no message. A broken response fails its call at
// once, and anything else is kept for diagnosis.
func (c *Client) stray(frame []byte, why error) {
	const edge = 64
	if bytes.HasPrefix(frame, []byte("{")) {
		edges := append(bytes.Clone(frame[:min(edge, len(frame))]), frame[max(0, len(frame)-edge):]...)
		if m := edgeID().FindSubmatch(edges); m != nil {
			err := fmt.Errorf("%w: %w: %s", failure.Malformed, why, excerpt(frame))
			if c.settle(bytes.Join(m[1:], nil), outcome{err: err}) {
				return
			}
		}
	}
	fmt.Fprintf(&c.printed, "%s\n", frame[:min(len(frame), maxExcerpt+1)])
}

func (c *Client) notified(m Message) {
	if m.Method == "notifications/cancelled" {
		c.mu.Lock()
		defer c.mu.Unlock()
		if withdraw := c.asked[string(Member(m.Params, "requestId"))]; withdraw != nil {
			withdraw()
		}
	} else if c.cfg.Host != nil {
		c.cfg.Host.Notified(m.Method, m.Params)
	}
}

// maxAsked is how many of a server's requests may be open; more are dropped.
const maxAsked = 256

func (c *Client) answer(m Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := string(m.ID)
	if len(c.asked) >= maxAsked || c.asked[id] != nil {
		return
	}
	ctx, withdraw := context.WithCancel(c.life)
	c.asked[id] = withdraw
	go func() {
		defer withdraw()
		reply := Failure(CodeNoMethod, "Method not found")
		if m.Method == "ping" {
			reply = Reply{Result: []byte("{}")}
		} else if c.cfg.Host != nil {
			reply = c.cfg.Host.Asked(ctx, m.Method, m.Params)
		}
		if ctx.Err() == nil {
			c.tell(Message{ID: m.ID, Reply: reply})
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.asked, id)
	}()
}
