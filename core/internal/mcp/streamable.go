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
	"touchstone/core/internal/frames"
)

const (
	// resumeWait is the pause before a stream is reopened, unless it names another.
	resumeWait = time.Second
	// cleanupTimeout bounds a wait whose outcome does not matter, such as that for the end of a session.
	cleanupTimeout = time.Second
)

var errEndpointEvent = errors.New("the server answered as an HTTP+SSE server does")

// streamable is the streamable HTTP transport: one POST for each message.
type streamable struct {
	remote
	session atomic.Pointer[string]
}

func openStreamable(_ context.Context, c *Client) error {
	r, err := newRemote(c)
	c.transport = &streamable{remote: r}
	return err
}

// header returns the HTTP headers of every request: Accept, and the protocol version and session id once known.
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

// send posts a message, and reads any answer from the response, which is plain JSON or an event stream.
func (s *streamable) send(ctx context.Context, m Message) error {
	header := s.header()
	header.Set("Content-Type", "application/json")
	if m.Method == "server/discover" || s.client.protocol() >= Stateless {
		if m.Method == "notifications/cancelled" {
			return nil // closing the request's connection cancels it
		}
		s.client.setStatelessHeaders(header, m)
	}
	// The request outlives ctx once it is answered, so that the end of its
	// stream can be read and the connection used again.
	exchange, drop := context.WithCancel(s.client.lifetime)
	detach := context.AfterFunc(ctx, drop)
	defer detach()
	//nolint:bodyclose // drainAndClose closes it
	response, err := s.do(exchange, http.MethodPost, s.url, header, m.Append(nil))
	if err != nil {
		drop()
		return markIfUnsent(err)
	}
	defer drainAndClose(response, drop)
	session := response.Header.Get("Mcp-Session-Id")
	if session != "" && m.Method == "initialize" && succeeded(response) {
		s.session.Store(&session)
	}
	if isRequest := m.ID != nil && m.Method != ""; !isRequest && succeeded(response) {
		return nil
	}
	if isStream(response) {
		return s.readAnswerStream(exchange, response.Body, m.ID)
	}
	return s.readPlainResponse(exchange, response, m)
}

// drainAndClose reads a response to its end in the background.
func drainAndClose(response *http.Response, drop func()) {
	go func() {
		defer drop()
		defer time.AfterFunc(cleanupTimeout, drop).Stop()
		_, _ = io.CopyN(io.Discard, response.Body, smallMessage)
		response.Body.Close()
	}()
}

// readPlainResponse reads a response that is not a stream.
func (s *streamable) readPlainResponse(ctx context.Context, response *http.Response, m Message) error {
	body, err := s.readBody(response)
	if err != nil {
		return err
	}
	code := response.StatusCode
	if succeeded(response) {
		if s.client.receive(body); s.client.isPending(m.ID) {
			return fmt.Errorf("%w: HTTP %d holds no answer to %s: %s", failure.Malformed, code, m.Method, excerpt(body))
		}
		return nil
	}
	if s.sessionIsLost(ctx, m, code, body) {
		return s.client.endSession(m.ID)
	}
	// The stateless protocol gives these codes to ordinary JSON-RPC errors.
	if code == http.StatusBadRequest || code == http.StatusNotFound {
		if reply, err := parseMessage(body); err == nil && reply.Error != nil && string(reply.ID) == string(m.ID) {
			s.client.deliver(m.ID, outcome{reply: reply.Reply})
			return nil
		}
	}
	return statusError(response, body)
}

// readAnswerStream reads a request's stream until its answer, and resumes the stream if
// the server breaks it off and has numbered its events.
func (s *streamable) readAnswerStream(ctx context.Context, body io.Reader, id []byte) error {
	stream := frames.NewEventReader(body)
	err := s.receiveEvents(stream, id)
	for err != nil && stream.LastID != "" && !errors.Is(err, ErrTooLarge) {
		response, failed := s.reopen(ctx, stream, resumeDelay(stream))
		if failed != nil {
			return failed
		}
		err = s.receiveEvents(stream, id)
		response.Body.Close()
	}
	if err != nil && !errors.Is(err, errEndpointEvent) {
		return connectionError(fmt.Errorf("the reply broke off: %w", err))
	}
	return err
}

// receiveEvents receives events until the request id, if there is one, is answered.
func (s *streamable) receiveEvents(stream *frames.EventReader, id []byte) error {
	for id == nil || s.client.isPending(id) {
		e, err := stream.Next()
		switch {
		case err != nil:
			return err
		case e.Name == "endpoint":
			return errEndpointEvent
		case e.Name == "" || e.Name == "message":
			s.client.receive(s.client.hideTokens(e.Data))
		}
	}
	return nil
}

// resumeDelay returns the wait before the stream is opened again.
func resumeDelay(s *frames.EventReader) time.Duration {
	if ms, err := strconv.ParseUint(s.Retry, 10, 20); err == nil {
		return time.Duration(max(ms, 10)) * time.Millisecond
	}
	return resumeWait
}

// reopen points stream at a new GET request that continues it.
func (s *streamable) reopen(
	ctx context.Context, stream *frames.EventReader, pause time.Duration,
) (*http.Response, error) {
	if closesWithin(pause, ctx.Done()) {
		return nil, ctx.Err()
	}
	header := s.header()
	if stream.LastID != "" {
		header.Set("Last-Event-Id", stream.LastID)
	}
	response, err := s.do(ctx, http.MethodGet, s.url, header, nil)
	if err != nil {
		return nil, err
	}
	if !isStream(response) {
		response.Body.Close()
		return nil, fmt.Errorf("%w: the reply broke off and cannot be resumed: %w", failure.Closed,
			statusError(response, nil))
	}
	stream.Resume(response.Body)
	return response, nil
}

// listen keeps open the stream that carries the server's own requests and notifications, if it offers
// one. It returns once the first attempt has ended or cleanupTimeout has passed, so that early
// messages are not missed.
func (s *streamable) listen(ctx context.Context) {
	opened, markOpened := context.WithCancel(ctx)
	go func() {
		stream := &frames.EventReader{}
		for pause := time.Duration(0); s.client.Err() == nil; pause = resumeDelay(stream) {
			response, err := s.reopen(s.client.lifetime, stream, pause)
			markOpened()
			var status *StatusError
			if errors.As(err, &status) && status.Code < 500 && status.Code != http.StatusConflict {
				return
			}
			if err == nil {
				_ = s.receiveEvents(stream, nil) // however it ends, it is opened again
				response.Body.Close()
			}
		}
	}()
	closesWithin(cleanupTimeout, opened.Done())
}

// close asks the server to end the session, if there is one, and closes idle connections.
func (s *streamable) close() {
	defer s.http.CloseIdleConnections()
	if s.session.Load() == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	if response, err := s.do(ctx, http.MethodDelete, s.url, s.header(), nil); err == nil {
		response.Body.Close()
	}
}
