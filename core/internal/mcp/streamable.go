package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"touchstone/core/internal/failure"
)

const (
	// resumeWait is the pause before a stream is reopened, unless it names another.
	resumeWait = time.Second
	// farewell bounds the requests whose outcome does not matter.
	farewell = time.Second
)

var errEndpointEvent = errors.New("the server answered as an HTTP+SSE server does")

// streamable is the streamable HTTP transport: one POST for each message.
type streamable struct {
	remote
	session atomic.Pointer[string]
}

func openStreamable(_ context.Context, c *Client) error {
	r, err := newRemote(c)
	c.wire = &streamable{remote: r}
	return err
}

func (s *streamable) header() http.Header {
	header := http.Header{"Accept": {"application/json, text/event-stream"}}
	if version := s.client.protocol(); version != "" {
		header.Set("Mcp-Protocol-Version", version)
	}
	if session := s.session.Load(); session != nil {
		header.Set("Mcp-Session-Id", *session)
	}
	return header
}

func (s *streamable) send(ctx context.Context, m Message) error {
	header := s.header()
	header.Set("Content-Type", "application/json")
	if m.Method == "server/discover" || s.client.protocol() >= Stateless {
		if m.Method == "notifications/cancelled" {
			return nil // dropping the request's connection has said it
		}
		s.client.mirror(header, m)
	}
	// The request outlives ctx once it is answered, so that the end of its
	// stream can be read and the connection used again.
	exchange, drop := context.WithCancel(s.client.life)
	detach := context.AfterFunc(ctx, drop)
	defer detach()
	response, err := s.do(exchange, http.MethodPost, s.url, header, m.Append(nil)) //nolint:bodyclose // release closes it
	if err != nil {
		drop()
		return err
	}
	defer release(response, drop)
	if session := response.Header.Get("Mcp-Session-Id"); session != "" && m.Method == "initialize" && succeeded(response) {
		s.session.Store(&session)
	}
	if isRequest := m.ID != nil && m.Method != ""; !isRequest && succeeded(response) {
		return nil
	}
	if isStream(response) {
		return s.follow(exchange, response.Body, m.ID)
	}
	return s.take(response, m)
}

// release reads a response to its end in the background.
func release(response *http.Response, drop func()) {
	go func() {
		defer drop()
		defer time.AfterFunc(farewell, drop).Stop()
		_, _ = io.CopyN(io.Discard, response.Body, readBuffer)
		response.Body.Close()
	}()
}

// take reads a response that is not a stream.
func (s *streamable) take(response *http.Response, m Message) error {
	body, err := s.readBody(response)
	if err != nil {
		return err
	}
	code := response.StatusCode
	if code == http.StatusNotFound && s.session.Load() != nil && m.ID != nil {
		s.client.end(fmt.Errorf("%w: the server has ended the session", failure.Closed))
		return s.client.Err()
	}
	if succeeded(response) {
		if s.client.receive(body); s.client.awaits(m.ID) {
			return fmt.Errorf("%w: HTTP %d holds no answer to %s: %s", failure.Malformed, code, m.Method, excerpt(body))
		}
		return nil
	}
	// The stateless protocol gives these codes to ordinary JSON-RPC errors.
	if code == http.StatusBadRequest || code == http.StatusNotFound {
		if reply, err := parseOne(body); err == nil && reply.Error != nil && string(reply.ID) == string(m.ID) {
			s.client.settle(m.ID, outcome{reply: reply.Reply})
			return nil
		}
	}
	return statusError(response, body)
}

// follow reads a request's stream until its answer, and resumes the stream if
// the server breaks it off and has numbered its events.
func (s *streamable) follow(ctx context.Context, body io.Reader, id []byte) error {
	stream := newEvents(body)
	err := s.pump(stream, id)
	for err != nil && stream.lastID != "" && !errors.Is(err, ErrTooLarge) {
		response, failed := s.reopen(ctx, stream, stream.pause())
		if failed != nil {
			return failed
		}
		err = s.pump(stream, id)
		response.Body.Close()
	}
	if err != nil && !errors.Is(err, errEndpointEvent) {
		return unreachable(fmt.Errorf("the reply broke off: %w", err))
	}
	return err
}

// pump receives events until the request id, if there is one, is answered.
func (s *streamable) pump(stream *events, id []byte) error {
	for id == nil || s.client.awaits(id) {
		e, err := stream.next()
		switch {
		case err != nil:
			return err
		case e.name == "endpoint":
			return errEndpointEvent
		case e.name == "" || e.name == "message":
			s.client.receive(s.client.hideTokens(e.data))
		}
	}
	return nil
}

func (s *events) pause() time.Duration {
	if ms, err := strconv.ParseUint(s.retry, 10, 20); err == nil {
		return time.Duration(max(ms, 10)) * time.Millisecond
	}
	return resumeWait
}

// reopen points stream at a new GET request that continues it.
func (s *streamable) reopen(ctx context.Context, stream *events, pause time.Duration) (*http.Response, error) {
	if within(pause, ctx.Done()) {
		return nil, ctx.Err()
	}
	header := s.header()
	if stream.lastID != "" {
		header.Set("Last-Event-Id", stream.lastID)
	}
	response, err := s.do(ctx, http.MethodGet, s.url, header, nil)
	if err != nil {
		return nil, err
	}
	if !isStream(response) {
		response.Body.Close()
		return nil, fmt.Errorf("%w: the reply broke off and cannot be resumed: %w", failure.Closed, statusError(response, nil))
	}
	stream.lines = newEvents(response.Body).lines
	return response, nil
}

// listen keeps open the stream on which a server speaks unasked, if it has
// one. It returns once that is known, so that nothing said there is missed.
func (s *streamable) listen(ctx context.Context) {
	opened, announce := context.WithCancel(ctx)
	go func() {
		stream := &events{}
		for pause := time.Duration(0); s.client.Err() == nil; pause = stream.pause() {
			response, err := s.reopen(s.client.life, stream, pause)
			announce()
			var status *StatusError
			if errors.As(err, &status) && status.Code < 500 && status.Code != http.StatusConflict {
				return
			}
			if err == nil {
				_ = s.pump(stream, nil) // however it ends, it is opened again
				response.Body.Close()
			}
		}
	}()
	within(farewell, opened.Done())
}

func (s *streamable) close() {
	defer s.http.CloseIdleConnections()
	if s.session.Load() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	if response, err := s.do(ctx, http.MethodDelete, s.url, s.header(), nil); err == nil {
		response.Body.Close()
	}
}
