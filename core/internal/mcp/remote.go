package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/redirect"
	"touchstone/core/remedy"
)

// maxIdle connections are kept, so that pipelined calls reuse theirs.
const maxIdle = 64

// remote makes the HTTP requests of both remote transports.
type remote struct {
	client *Client
	url    *url.URL
	http   *http.Client
}

func newRemote(c *Client) (remote, error) {
	address, err := url.Parse(c.cfg.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return remote{}, errors.New("the server's address is not an http or https URL")
	}
	pool := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: maxIdle,
		IdleConnTimeout: time.Minute,
	}
	// A load balancer may tie the session to one node by a cookie. Cookies last as long as the connection.
	jar, err := cookiejar.New(nil)
	return remote{c, address, &http.Client{Transport: pool, Jar: jar, CheckRedirect: redirect.Policy{}.Check}}, err
}

// do sends a request with the endpoint's credentials. A token that is turned
// down is renewed once.
func (r remote) do(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) (
	*http.Response, error,
) {
	for rejected := ""; ; {
		request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
		if err != nil {
			return nil, connectionError(err)
		}
		for name, value := range r.client.cfg.Headers {
			request.Header.Set(name, value)
		}
		maps.Copy(request.Header, header)
		token, err := r.authorize(request, rejected)
		if err != nil {
			return nil, err
		}
		response, err := r.http.Do(request)
		if err != nil {
			return nil, connectionError(err)
		}
		if response.StatusCode == http.StatusForbidden && token != "" {
			if err := r.client.cfg.Auth.Forbidden(ctx, response); err != nil {
				response.Body.Close()
				return nil, err
			}
		}
		if response.StatusCode != http.StatusUnauthorized || token == "" || rejected != "" {
			return response, nil
		}
		response.Body.Close()
		rejected = token
	}
}

// authorize adds a bearer token to a request that has no Authorization header, and returns the token.
func (r remote) authorize(request *http.Request, rejected string) (token string, err error) {
	if r.client.cfg.Auth == nil || request.Header.Get("Authorization") != "" {
		return "", nil
	}
	if token, err = r.client.cfg.Auth.Token(request.Context(), rejected); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
		r.client.rememberToken(token)
	}
	return token, err
}

// minToken is the length below which a token could be ordinary text.
const minToken = 8

// rememberToken keeps a token for hideTokens.
func (c *Client) rememberToken(token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(token) >= minToken && token != string(c.tokens[0]) {
		c.tokens = [2][]byte{[]byte(token), c.tokens[0]}
	}
}

// hideTokens replaces the last two bearer tokens in text with ${OAUTH_TOKEN}. The client does this
// itself because tokens change while it is connected.
func (c *Client) hideTokens(text []byte) []byte {
	if c.cfg.Auth == nil {
		return text
	}
	c.mu.Lock()
	tokens := c.tokens
	c.mu.Unlock()
	for _, token := range tokens {
		if token != nil && bytes.Contains(text, token) {
			text = bytes.ReplaceAll(text, token, []byte("${OAUTH_TOKEN}"))
		}
	}
	return text
}

// connectionError marks a network error as a closed connection, and drops its URL, which may hold a
// secret.
func connectionError(err error) error {
	var withURL *url.Error
	if errors.As(err, &withURL) {
		err = withURL.Err
	}
	if errors.Is(err, redirect.ErrOtherHost) || errors.Is(err, ErrTooLarge) {
		return err
	}
	return fmt.Errorf("%w: %w", failure.Closed, err)
}

// errorMessage returns the message of the JSON-RPC error in a body, or else the whole body.
func errorMessage(body []byte) []byte {
	if message := unquote(Member(body, "error", "message")); len(message) > 0 {
		return message
	}
	return body
}

// statusError describes a response that is not a success, given its body.
func statusError(response *http.Response, body []byte) error {
	body = errorMessage(body)
	err := &StatusError{
		Code:   response.StatusCode,
		Detail: excerpt(bytes.Join(bytes.Fields(body[:min(len(body), 2*maxExcerpt)]), []byte(" "))),
	}
	err.RetryAfter = failure.RetryAfter(response.Header, time.Now())
	switch {
	case errors.Is(err, failure.Login):
		return core.WithRemedy(err, fmt.Sprintf("sign in with `%s`, or pass a credential with %s",
			remedy.Login.With("ENDPOINT"), remedy.Header.With("'Authorization: Bearer ${TOKEN}'")))
	case errors.Is(err, failure.Throttled):
		return core.WithRemedy(err, fmt.Sprintf("slow down with %s", remedy.Rate))
	}
	return err
}

// readBody reads a response of at most MaxMessage bytes, and hides OAuth tokens in it.
func (r remote) readBody(response *http.Response) ([]byte, error) {
	if response.ContentLength > MaxMessage {
		return nil, ErrTooLarge
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxMessage+1))
	switch {
	case err != nil:
		return nil, connectionError(err)
	case len(body) > MaxMessage:
		return nil, ErrTooLarge
	}
	return r.client.hideTokens(body), nil
}

// succeeded reports whether the response has a 2xx status.
func succeeded(response *http.Response) bool { return response.StatusCode/100 == 2 }

func isStream(response *http.Response) bool {
	return succeeded(response) &&
		strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
}
