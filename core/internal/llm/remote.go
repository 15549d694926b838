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
	"sync/atomic"
	"time"

	"golang.org/x/text/unicode/norm"

	"touchstone/core/endpoint"
	"touchstone/core/internal/redirect"
)

// Limits on what an endpoint sends.
const (
	// MaxReplyBytes bounds a reply's body, and MaxAnswerBytes the text kept of it.
	MaxReplyBytes  = 4 << 20
	MaxAnswerBytes = 64 << 10
	maxNameBytes   = 200
	maxDetailBytes = 300
	// maxTokenCount keeps sums of claimed usage from overflowing.
	maxTokenCount = 1 << 24
	idleConns     = 64
)

// dialect is one vendor's API.
type dialect interface {
	// encode returns the path below the base URL, and the body.
	encode(model string, r Request, s spelling) (path string, body any)
	authorize(h http.Header, key string)
	decode(body []byte) (decoded, error)
}

// decoded is a reply before it is judged to be an answer.
type decoded struct {
	Reply
	// metered says that the reply stated its usage; cut that the cap ended it.
	metered, cut bool
}

// spelling holds the ways in which models of one API differ. None of them
// changes the distribution of the answers.
type spelling struct {
	// otherCap swaps max_tokens and max_completion_tokens.
	otherCap bool
	// noTemperature leaves out a temperature that equals the default.
	noTemperature bool
}

// remote is a Client over HTTP.
type remote struct {
	endpoint endpoint.Resolved
	dialect  dialect
	http     *http.Client
	cache    cacheWatch

	otherCap, noTemperature atomic.Bool
}

func newRemote(e endpoint.Resolved, timeout time.Duration) *remote {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: idleConns, IdleConnTimeout: time.Minute}
	redirects := redirect.Policy{ReturnResponse: true}
	return &remote{
		endpoint: e,
		dialect:  dialectOf(e),
		http:     &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: redirects.Check},
	}
}

func dialectOf(e endpoint.Resolved) dialect {
	switch e.Transport {
	case endpoint.Responses:
		return responses{}
	case endpoint.Anthropic:
		return anthropic{}
	case endpoint.Gemini:
		return gemini{}
	case endpoint.Ollama:
		return ollama{}
	}
	return chat{
		openRouter:    e.Transport == endpoint.OpenRouter,
		completionCap: strings.HasPrefix(e.URL, "https://api.openai.com/"),
		provider:      e.Options["provider"],
	}
}

func (c *remote) Close() { c.http.CloseIdleConnections() }

func (c *remote) Ask(ctx context.Context, r Request) (Reply, error) {
	reply, failed := c.attempt(ctx, r)
	switch {
	case failed == nil:
		reply.Text = c.clean(reply.Text, MaxAnswerBytes)
		reply.Model, reply.Provider, reply.ID = c.clean(reply.Model, maxNameBytes), c.clean(reply.Provider, maxNameBytes), c.clean(reply.ID, maxNameBytes)
		return reply, nil
	case ctx.Err() != nil:
		return Reply{}, ctx.Err()
	}
	failed.Detail = c.clean(strings.Join(strings.Fields(failed.Detail), " "), maxDetailBytes)
	return Reply{Usage: reply.Usage}, failed
}

// clean hides secrets, and only then cuts, so that no part of one is left.
func (c *remote) clean(text string, limit int) string {
	text = c.endpoint.Secrets.HideString(text)
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

func (c *remote) attempt(ctx context.Context, r Request) (Reply, *Failure) {
	used := spelling{c.otherCap.Load(), c.noTemperature.Load()}
	got, failed := c.post(ctx, r, used)
	if failed != nil {
		return Reply{}, failed
	}
	d, err := c.dialect.decode(got.body)
	d.Input, d.Output = min(max(d.Input, 0), maxTokenCount), min(max(d.Output, 0), maxTokenCount)
	if failed := refusal(got); failed != nil {
		return d.Reply, c.respell(failed, r, used)
	}
	if err != nil {
		return Reply{}, &Failure{Cause: CauseMalformed, Detail: err.Error() + ": " + string(got.body)}
	}
	if d.Text = answerIn(d.Text); d.Text == "" {
		detail := "the reply holds no text"
		if d.cut {
			detail = fmt.Sprintf("reasoning used the whole cap of %d tokens", r.MaxTokens)
		}
		return d.Reply, &Failure{Cause: CauseEmpty, Detail: detail}
	}
	if c.endpoint.Options["cache"] != "ignore" {
		if sign := c.cache.hit(got.header, d); sign != "" {
			return d.Reply, &Failure{Cause: CauseCached, Detail: sign}
		}
	}
	return d.Reply, nil
}

// received is a whole HTTP response.
type received struct {
	status int
	header http.Header
	body   []byte
}

func (c *remote) post(ctx context.Context, r Request, s spelling) (received, *Failure) {
	request, err := c.request(ctx, r, s)
	if err != nil {
		return received{}, &Failure{Cause: CauseRejected, Detail: err.Error()}
	}
	response, err := c.http.Do(request)
	if err != nil {
		return received{}, networkFailure(err, c.http.Timeout)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
	if err != nil {
		return received{}, networkFailure(err, c.http.Timeout)
	}
	if len(body) > MaxReplyBytes {
		return received{}, &Failure{Cause: CauseMalformed, Detail: fmt.Sprintf("it is longer than %d bytes", MaxReplyBytes)}
	}
	return received{response.StatusCode, response.Header, body}, nil
}

func (c *remote) request(ctx context.Context, r Request, s spelling) (*http.Request, error) {
	path, body := c.dialect.encode(c.endpoint.Model, r, s)
	payload, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(c.endpoint.URL)
	if err != nil {
		return nil, err
	}
	address.Path = joinPath(address.Path, path, c.endpoint.Transport)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Cache-Control", "no-cache, no-store")
	request.Header.Set("X-OpenRouter-Cache", "false")
	request.Header.Set("cf-aig-skip-cache", "true")
	c.dialect.authorize(request.Header, c.endpoint.Key)
	for name, value := range c.endpoint.Headers {
		request.Header.Set(name, value)
	}
	return request, nil
}

// joinPath accepts a base URL in each form that people copy: the bare host,
// the versioned root, or the whole route.
func joinPath(base, route string, t endpoint.Transport) string {
	base = strings.TrimSuffix(strings.TrimRight(base, "/"), route)
	switch {
	case t == endpoint.Ollama:
		base = strings.TrimSuffix(strings.TrimSuffix(base, "/v1"), "/api")
	case t == endpoint.Anthropic && !strings.HasSuffix(base, "/v1"):
		// Anthropic's own clients take a base with no version, so gateways publish that.
		base += "/v1"
	case base == "" && t == endpoint.Gemini:
		base = "/v1beta"
	case base == "":
		base = "/v1"
	}
	return base + route
}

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

// respell adapts to a model that rejects the name of a parameter. A setting
// that moves the answers is never given up.
func (c *remote) respell(f *Failure, r Request, used spelling) *Failure {
	if f.Cause != CauseRejected {
		return f
	}
	_, isChat := c.dialect.(chat)
	said := strings.ToLower(f.Detail)
	switch {
	case isChat && !used.otherCap && strings.Contains(said, "max_completion_tokens"):
		c.otherCap.Store(true)
	case !used.noTemperature && r.Temperature == DefaultTemperature && strings.Contains(said, "temperature"):
		c.noTemperature.Store(true)
	default:
		return f
	}
	f.Cause = CauseRespelled
	return f
}

func (s spelling) temperature(r Request) *float64 {
	if s.noTemperature && r.Temperature == DefaultTemperature {
		return nil
	}
	return &r.Temperature
}

func bearer(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}

// answerIn drops the reasoning that some models write into their text, and
// spells accents in one way. The opening tag may be in the chat template, and
// the cap may cut off the closing one.
func answerIn(text string) string {
	for _, tag := range []string{"think", "thinking"} {
		if end := strings.LastIndex(text, "</"+tag+">"); end >= 0 {
			text = text[end+len(tag)+len("</>"):]
		}
		text, _, _ = strings.Cut(text, "<"+tag+">")
	}
	return norm.NFC.String(strings.TrimSpace(text))
}
