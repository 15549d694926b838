package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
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
	// Forbidden is told of an HTTP 403 in answer to a token. It returns an error
	// if a new sign-in would help, and otherwise nil.
	Forbidden(ctx context.Context, response *http.Response) error
}

// Host is what a client needs to stand in for an agent: how to introduce itself, and the handlers of
// the server's requests and notifications.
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
	cfg       Config
	transport transport
	info      Info
	// identity is the whole of the server's name, version, title and so on.
	identity json.RawMessage
	// meta holds what each request carries in the stateless protocol.
	meta    json.RawMessage
	printed outputTail
	// lifetime is cancelled by end when the connection ends, and its cause says why.
	lifetime context.Context
	end      context.CancelCauseFunc
	closing  sync.Once

	mu     sync.Mutex
	lastID int64
	// pending holds the channel on which each unanswered request waits, by id.
	pending map[int64]chan outcome
	// serverRequests cancels each of the server's requests that is being handled, by id.
	serverRequests map[string]context.CancelFunc
	// schemas holds the input schemas that copy arguments into HTTP headers.
	schemas map[string]json.RawMessage
	// leftOut says why each tool was left out of the last list.
	leftOut []string
	// tokens are the last two that Config.Auth gave.
	tokens [2][]byte
}

// outcome is a request's answer, or the reason why it has none.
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
func (c *Client) Err() error { return context.Cause(c.lifetime) }

// Done closes when the connection has ended.
func (c *Client) Done() <-chan struct{} { return c.lifetime.Done() }

// Close ends the session. When it returns, the server's processes have been killed.
func (c *Client) Close() error {
	c.closing.Do(func() {
		c.end(failure.Closed)
		c.transport.close()
	})
	return nil
}

// Call sends a request and waits for its answer, for the client's time-out at
// most. An error means that there is no answer.
func (c *Client) Call(ctx context.Context, method string, params json.RawMessage) (Reply, error) {
	return c.callWithin(ctx, c.cfg.Timeout, method, params)
}

// callWithin is Call with the given time-out.
func (c *Client) callWithin(ctx context.Context, limit time.Duration, method string, params json.RawMessage) (
	Reply, error,
) {
	timed, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reply, err := c.Forward(timed, method, params, nil)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("%w: no answer to %s in %v%s", failure.Timeout, method, limit, c.printed.errorSuffix())
		err = core.WithRemedy(err, fmt.Sprintf("if the server is only slow, raise %s", remedy.Timeout))
	}
	return reply, err
}

// Forward is Call with no time-out but ctx's. When ctx ends first, the server is told that the request
// is cancelled. If queued is not nil, it is called once the request has its place in the order of
// sending, which over HTTP is at once.
func (c *Client) Forward(ctx context.Context, method string, params json.RawMessage, queued func()) (Reply, error) {
	if err := errors.Join(c.Err(), ctx.Err()); err != nil {
		return Reply{}, notRun{err}
	}
	answer := make(chan outcome, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.pending[id] = answer
	c.mu.Unlock()
	defer c.removePending(id)

	request := Message{ID: strconv.AppendInt(nil, id, 10), Method: method, Params: c.withMeta(params)}
	_, ordered := c.transport.(*stdio)
	if queued != nil && !ordered {
		queued()
	}
	err := c.transport.send(ctx, request)
	if queued != nil && ordered {
		queued()
	}
	if err == nil {
		select {
		case o := <-answer:
			return o.reply, o.err
		case <-ctx.Done():
		case <-c.lifetime.Done():
		}
	}
	switch {
	case len(answer) > 0:
		o := <-answer
		return o.reply, o.err
	case errors.Is(err, ErrNotRun) && ctx.Err() == nil:
		return Reply{}, err
	case c.Err() != nil:
		return Reply{}, c.Err()
	case ctx.Err() != nil:
		if method != "initialize" {
			go c.sendBestEffort(Message{Method: "notifications/cancelled", Params: With(nil, "requestId", request.ID)})
		}
		return Reply{}, ctx.Err()
	}
	return Reply{}, err
}

// Notify sends a notification.
func (c *Client) Notify(ctx context.Context, method string, params json.RawMessage) error {
	ctx, cancel := context.WithTimeout(ctx, c.cfg.Timeout)
	defer cancel()
	return c.transport.send(ctx, Message{Method: method, Params: params})
}

// sendBestEffort sends a message that nobody waits on; a broken connection shows in the next call.
func (c *Client) sendBestEffort(m Message) {
	ctx, cancel := context.WithTimeout(c.lifetime, c.cfg.Timeout)
	defer cancel()
	_ = c.transport.send(ctx, m)
}

// removePending forgets a request, and returns the channel on which it waits, or nil if there is none.
func (c *Client) removePending(id int64) chan outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.pending[id]
	delete(c.pending, id)
	return answer
}

// deliver gives a request its outcome, and reports whether it was still waiting.
func (c *Client) deliver(id []byte, o outcome) bool {
	answer := c.removePending(idNumber(id))
	if answer != nil {
		answer <- o
	}
	return answer != nil
}

func (c *Client) isPending(id []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pending[idNumber(id)] != nil
}

// idNumber reads a request's id, which some servers echo as a string. It returns zero, which no
// request has, for an id that is not a number.
func idNumber(id []byte) int64 {
	n, _ := strconv.ParseInt(string(bytes.Trim(id, `"`)), 10, 64)
	return n
}

// receive handles the messages in one frame from the server. The caller must not reuse the frame.
func (c *Client) receive(frame []byte) {
	messages, err := Parse(frame)
	if err != nil {
		c.handleBadFrame(frame, err)
	}
	for _, m := range messages {
		switch {
		case m.Method == "":
			if !c.deliver(m.ID, outcome{reply: m.Reply}) && !notNull(m.ID) {
				c.handleBadFrame(frame, errNotRPC)
			}
		case notNull(m.ID):
			c.handleRequest(m)
		default:
			c.handleNotification(m)
		}
	}
}

// responseID finds the id at the start or the end of a response that does not parse.
var responseID = sync.OnceValue(func() *regexp.Regexp {
	const version = `(?:"jsonrpc":\s*"2.0",\s*)?`
	return regexp.MustCompile(`^\{` + version + `"id":\s*(\d+),\s*` + version + `"(?:result|error)"|` +
		`"jsonrpc":\s*"2.0",\s*"id":\s*(\d+)\}$`)
})

// handleBadFrame takes a frame that is no message. If it shows the id of a pending request, that fails
// at once. Anything else is kept for Printed.
func (c *Client) handleBadFrame(frame []byte, why error) {
	const edge = 64
	if bytes.HasPrefix(frame, []byte("{")) {
		edges := append(bytes.Clone(frame[:min(edge, len(frame))]), frame[max(0, len(frame)-edge):]...)
		if m := responseID().FindSubmatch(edges); m != nil {
			err := fmt.Errorf("%w: %w: %s", failure.Malformed, why, excerpt(frame))
			if c.deliver(bytes.Join(m[1:], nil), outcome{err: err}) {
				return
			}
		}
	}
	fmt.Fprintf(&c.printed, "%s\n", frame[:min(len(frame), maxExcerpt+1)])
}

// handleNotification cancels the server's request that a cancellation names, and passes any other notification to the
// host.
func (c *Client) handleNotification(m Message) {
	if m.Method == "notifications/cancelled" {
		c.mu.Lock()
		defer c.mu.Unlock()
		if cancel := c.serverRequests[string(Member(m.Params, "requestId"))]; cancel != nil {
			cancel()
		}
	} else if c.cfg.Host != nil {
		c.cfg.Host.Notified(m.Method, m.Params)
	}
}

// maxServerRequests is how many of a server's requests may be open; more are dropped.
const maxServerRequests = 256

// handleRequest answers a request from the server in the background.
func (c *Client) handleRequest(m Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := string(m.ID)
	if len(c.serverRequests) >= maxServerRequests || c.serverRequests[id] != nil {
		return
	}
	ctx, cancel := context.WithCancel(c.lifetime)
	c.serverRequests[id] = cancel
	go func() {
		defer cancel()
		reply := ErrorReply(CodeNoMethod, "Method not found")
		if m.Method == "ping" {
			reply = Reply{Result: []byte("{}")}
		} else if c.cfg.Host != nil {
			reply = c.cfg.Host.Asked(ctx, m.Method, m.Params)
		}
		if ctx.Err() == nil {
			c.sendBestEffort(Message{ID: m.ID, Reply: reply})
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.serverRequests, id)
	}()
}
