package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"touchstone/core/endpoint"
	"touchstone/core/internal/redirect"
)

// Limits on what an endpoint sends.
const (
	// MaxReplyBytes bounds a reply's body, and MaxAnswerBytes the text kept of it.
	MaxReplyBytes    = 4 << 20
	MaxAnswerBytes   = 64 << 10
	maxNameBytes     = 200
	maxDetailBytes   = 300
	maxArgumentBytes = 4 << 10
	// maxTokenCount keeps sums of claimed usage from overflowing.
	maxTokenCount = 1 << 24
	idleConns     = 64
)

// vendorAPI is one vendor's API.
type vendorAPI interface {
	// encode returns the path below the base URL, and the body.
	encode(model string, r Request, s paramStyle) (path string, body any)
	authorize(h http.Header, key string)
	decode(body []byte) (decoded, error)
	// eventDecoder returns a function that reads the events of one stream, in order.
	eventDecoder() func(event []byte) (decoded, error)
}

// remote is a Client over HTTP.
type remote struct {
	endpoint  endpoint.Resolved
	vendorAPI vendorAPI
	http      *http.Client
	cache     cacheDetector
	styles    styleLearner
}

func newRemote(e endpoint.Resolved, timeout time.Duration) *remote {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: idleConns,
		IdleConnTimeout: time.Minute,
	}
	redirects := redirect.Policy{ReturnResponse: true}
	return &remote{
		endpoint:  e,
		vendorAPI: apiFor(e),
		styles:    styleLearner{style: paramStyle{largeCap: LargeCap}},
		http:      &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: redirects.Check},
	}
}

// apiFor returns the request and reply format of an endpoint's vendor. The default is Chat Completions.
func apiFor(e endpoint.Resolved) vendorAPI {
	switch e.Transport {
	case endpoint.Responses:
		return responses{azure: isAzure(e.URL)}
	case endpoint.Anthropic:
		return anthropic{}
	case endpoint.Gemini:
		return gemini{}
	case endpoint.Ollama:
		return ollama{}
	}
	return chat{
		openRouter:          e.Transport == endpoint.OpenRouter,
		azure:               isAzure(e.URL),
		maxCompletionTokens: strings.HasPrefix(e.URL, "https://api.openai.com/"),
		provider:            e.Options["provider"],
	}
}

func (c *remote) Close() { c.http.CloseIdleConnections() }

// Ask queries the model, and hides secrets in its reply or failure.
func (c *remote) Ask(ctx context.Context, r Request) (Reply, error) {
	reply, failed := c.attempt(ctx, r)
	switch {
	case failed == nil:
		reply.Text = c.redact(reply.Text, MaxAnswerBytes)
		reply.Model = c.redact(reply.Model, maxNameBytes)
		reply.Provider = c.redact(reply.Provider, maxNameBytes)
		reply.ID = c.redact(reply.ID, maxNameBytes)
		reply.Call = ToolCall{c.redact(reply.Call.Name, maxNameBytes), c.redact(reply.Call.Arguments, maxArgumentBytes)}
		return reply, nil
	case ctx.Err() != nil:
		return Reply{}, ctx.Err()
	}
	failed.Detail = c.redact(strings.Join(strings.Fields(failed.Detail), " "), maxDetailBytes)
	return Reply{Usage: reply.Usage}, failed
}

// redact hides the secrets in text and cuts it to limit bytes, in that order so that no part of a
// secret is left.
func (c *remote) redact(text string, limit int) string {
	text = c.endpoint.Secrets.HideString(text)
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// attempt sends a request once, and checks that the reply is a fresh answer.
func (c *remote) attempt(ctx context.Context, r Request) (Reply, *Failure) {
	used := c.styles.styleFor(r)
	r = r.shaped(used)
	got, failed := c.post(ctx, r, used)
	if failed != nil {
		return Reply{}, failed
	}
	d, err := got.decode(c.vendorAPI)
	if failed := responseFailure(got); failed != nil {
		_, isChat := c.vendorAPI.(chat)
		return d.Reply, c.styles.adapt(failed, r, used, isChat)
	}
	c.styles.accept(r.Shape)
	d.Sent, d.Unstreamed = r.Shape, r.Shape.Stream && got.stream == nil
	switch {
	case errors.Is(err, errCutOff):
		return d.Reply, &Failure{Cause: CauseNetwork, Detail: err.Error()}
	case err != nil:
		// Some gateways state an error in a form of their own, inside a 200.
		cause := causeOf(got.status, apiError{Message: string(got.body)})
		return Reply{}, &Failure{Cause: cause, Detail: err.Error() + ": " + string(got.body)}
	case d.refusal != "":
		return d.Reply, &Failure{Cause: CauseDeclined, Detail: d.refusal}
	}
	if d.Text = StripReasoning(d.Text); d.Text == "" && (!r.CallTool || d.Call.Name == "") {
		detail := "the reply holds no text"
		if d.Truncated {
			detail = fmt.Sprintf("reasoning used the whole cap of %d tokens", r.MaxTokens)
		}
		return d.Reply, &Failure{Cause: CauseEmpty, Detail: detail}
	}
	if c.endpoint.Options["cache"] != "ignore" {
		if sign := c.cache.cacheSign(got.header, d); sign != "" {
			return d.Reply, &Failure{Cause: CauseCached, Detail: sign}
		}
	}
	return d.Reply, nil
}

// httpResponse is a whole HTTP response.
type httpResponse struct {
	status int
	header http.Header
	body   []byte
	// stream is the body's events, if it has any.
	stream *stream
}

// decode parses the response, streamed or not, in the vendor's format.
func (r httpResponse) decode(api vendorAPI) (decoded, error) {
	if r.stream != nil {
		return r.stream.decode(api)
	}
	return api.decode(r.body)
}

// post sends one HTTP request, and reads a response of at most MaxReplyBytes.
func (c *remote) post(ctx context.Context, r Request, s paramStyle) (httpResponse, *Failure) {
	request, err := c.request(ctx, r, s)
	if err != nil {
		return httpResponse{}, &Failure{Cause: CauseRejected, Detail: err.Error()}
	}
	response, err := c.http.Do(request)
	if err != nil {
		return httpResponse{}, networkFailure(err, c.http.Timeout)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
	if err != nil {
		return httpResponse{}, networkFailure(err, c.http.Timeout)
	}
	if len(body) > MaxReplyBytes {
		return httpResponse{}, &Failure{
			Cause: CauseMalformed, Detail: fmt.Sprintf("it is longer than %d bytes", MaxReplyBytes),
		}
	}
	return httpResponse{response.StatusCode, response.Header, body, parseStream(body)}, nil
}

// request builds the HTTP request for a query, with the key, the user's headers and headers that ask gateways not to
// cache.
func (c *remote) request(ctx context.Context, r Request, s paramStyle) (*http.Request, error) {
	path, body := c.vendorAPI.encode(c.endpoint.Model, r, s)
	payload, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(c.endpoint.URL)
	if err != nil {
		return nil, err
	}
	address.Path = joinPath(address.Path, path, c.endpoint.Transport)
	if s.stream && c.endpoint.Transport == endpoint.Gemini {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&alt=sse", "&")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Cache-Control", "no-cache, no-store")
	request.Header.Set("X-OpenRouter-Cache", "false")
	request.Header.Set("cf-aig-skip-cache", "true")
	if r.Shape.CommonClient {
		request.Header.Set("User-Agent", commonClient(c.endpoint.Transport))
	}
	c.vendorAPI.authorize(request.Header, c.endpoint.Key)
	for name, value := range c.endpoint.Headers {
		request.Header.Set(name, value)
	}
	return request, nil
}

// joinPath appends a route to a base URL's path, which may be empty, the versioned root, or the whole
// route.
func joinPath(base, route string, t endpoint.Transport) string {
	base = strings.TrimRight(base, "/")
	if t == endpoint.Gemini {
		return geminiBase(base) + route
	}
	base = strings.TrimSuffix(base, route)
	switch {
	case t == endpoint.Ollama:
		base = strings.TrimSuffix(strings.TrimSuffix(base, "/v1"), "/api")
	case t == endpoint.Anthropic && !strings.HasSuffix(base, "/v1"):
		// Anthropic's own clients take a base with no version, so gateways publish that.
		base += "/v1"
	case base == "":
		base = "/v1"
	}
	return base + route
}

// networkFailure describes a time-out or another transport error, without the request's URL.
func networkFailure(err error, timeout time.Duration) *Failure {
	var timed interface{ Timeout() bool }
	if errors.As(err, &timed) && timed.Timeout() {
		return &Failure{Cause: CauseNetwork, Detail: fmt.Sprintf("no reply within %s", timeout)}
	}
	var wrapped *url.Error
	if errors.As(err, &wrapped) {
		err = wrapped.Err
	}
	return &Failure{Cause: CauseNetwork, Detail: err.Error()}
}

func setBearer(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}
