package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"touchstone/core/internal/failure"
	"touchstone/core/internal/frames"
	"touchstone/core/internal/redirect"
)

var errNoStream = errors.New("the server offers no HTTP+SSE stream")

// sse is the HTTP+SSE transport of 2024-11-05: every message from the server
// comes on one stream, whose first event says where to post.
type sse struct {
	remote
	postURL *url.URL
}

// openSSE connects by the older HTTP+SSE transport, and waits for its event stream to open.
func openSSE(ctx context.Context, c *Client) error {
	r, err := newRemote(c)
	if err != nil {
		return err
	}
	s := &sse{remote: r}
	c.transport = s
	opened := make(chan struct{})
	go func() { c.end(s.read(opened)) }()
	timed, cancel := context.WithTimeout(ctx, 2*c.cfg.Timeout)
	defer cancel()
	select {
	case <-opened:
		return nil
	case <-c.lifetime.Done():
		s.close()
		return c.Err()
	case <-timed.Done():
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("%w: the server's event stream did not open in %v", failure.Timeout, 2*c.cfg.Timeout)
	}
}

// read opens the event stream and receives from it until it fails. It closes opened once postURL is
// known.
func (s *sse) read(opened chan<- struct{}) error {
	response, err := s.do(s.client.lifetime, http.MethodGet, s.url, http.Header{"Accept": {"text/event-stream"}}, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if !isStream(response) {
		body, _ := s.readBody(response) // the status says enough without it
		if err = statusError(response, body); errors.Is(err, failure.Login) {
			return err
		}
		return fmt.Errorf("%w: %w", errNoStream, err)
	}
	for stream := frames.NewEventReader(response.Body); ; {
		e, err := stream.Next()
		switch {
		case err != nil:
			return fmt.Errorf("%w: the event stream ended: %w", failure.Closed, err)
		case e.Name == "endpoint" && s.postURL == nil:
			if s.postURL, err = response.Request.URL.Parse(strings.TrimSpace(string(e.Data))); err != nil {
				return fmt.Errorf("%w: the address for messages is %s", failure.Malformed, excerpt(e.Data))
			}
			if err := redirect.CheckOrigin(response.Request.URL, s.postURL); err != nil {
				return err
			}
			close(opened)
		case s.postURL != nil && (e.Name == "" || e.Name == "message"):
			s.client.receive(s.client.hideTokens(e.Data))
		}
	}
}

// send posts a message. Any reply arrives on the event stream.
func (s *sse) send(ctx context.Context, m Message) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.client.lifetime, cancel)()
	header := http.Header{"Content-Type": {"application/json"}}
	response, err := s.do(ctx, http.MethodPost, s.postURL, header, m.Append(nil))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := s.readBody(response)
	if response.StatusCode == http.StatusNotFound && m.ID != nil && m.Method != "" && s.client.protocol() != "" {
		return s.client.endSession(m.ID)
	}
	if !succeeded(response) {
		return statusError(response, body)
	}
	return err
}

func (s *sse) close() { s.http.CloseIdleConnections() }
