package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"touchstone/core/internal/failure"
)

var (
	// ErrSessionEnded is why a connection ends when the server no longer knows its session.
	ErrSessionEnded = fmt.Errorf("%w: the server has ended the session", failure.Closed)
	// ErrNotRun is matched by the error of a request that the server cannot have acted on, so that
	// it is safe to send again. Other requests that fail with the same connection do not match it.
	ErrNotRun = errors.New("the request was not run")
)

// notRun adds ErrNotRun to an error, and keeps its text.
type notRun struct{ error }

func (e notRun) Unwrap() []error { return []error{e.error, ErrNotRun} }

// markIfUnsent adds ErrNotRun to the error of a POST for which no connection could be made.
func markIfUnsent(err error) error {
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return notRun{err}
	}
	return err
}

// endSession ends the connection because the server turned away the request id for its session. The
// other open requests first get a moment to learn their own outcomes.
func (c *Client) endSession(id []byte) error {
	c.removePending(idNumber(id))
	for deadline := time.Now().Add(cleanupTimeout); c.hasPending() && time.Now().Before(deadline); {
		time.Sleep(cleanupTimeout / 100)
	}
	c.end(ErrSessionEnded)
	return notRun{ErrSessionEnded}
}

func (c *Client) hasPending() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.pending) > 0
}

// sessionIsLost reports whether a response means that the server no longer knows the session. The
// protocol's status for that is 404. Many servers use another, which could also be about the request,
// so it counts only if a ping is turned away alike.
func (s *streamable) sessionIsLost(ctx context.Context, m Message, status int, body []byte) bool {
	version := s.client.protocol()
	switch {
	case m.ID == nil || m.Method == "" || m.Method == "server/discover" || version == "" || version >= Stateless:
		return false
	case string(Member(body, "error", "code")) == strconv.Itoa(CodeNoMethod):
		return false
	case status == http.StatusNotFound:
		return s.session.Load() != nil
	case status/100 != 4 || (&StatusError{Code: status}).Unwrap() != nil && !mentionsSession(body):
		return false
	}
	header := s.header()
	header.Set("Content-Type", "application/json")
	ping := Message{ID: Quote("ping-" + string(m.ID)), Method: "ping"}
	response, err := s.do(ctx, http.MethodPost, s.url, header, ping.Append(nil))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	if response.StatusCode != status {
		return false
	}
	again, err := s.readBody(response)
	return err == nil &&
		(bytes.Equal(errorMessage(body), errorMessage(again)) || mentionsSession(body) && mentionsSession(again))
}

func mentionsSession(body []byte) bool {
	return bytes.Contains(bytes.ToLower(body[:min(len(body), smallMessage)]), []byte("session"))
}
