package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"touchstone/core/internal/failure"
)

// The newest protocol version of each kind. Versions sort as strings.
const (
	// Handshake opens a session with initialize.
	Handshake = "2025-11-25"
	// Stateless has no session: each request says who is asking.
	Stateless = "2026-07-28"
)

// Keys of _meta in the stateless protocol.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaClient       = "io.modelcontextprotocol/clientInfo"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaServer       = "io.modelcontextprotocol/serverInfo"
	MetaLogLevel     = "io.modelcontextprotocol/logLevel"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// Anonymous is a clientInfo that does not mark its requests as probes.
const Anonymous = `{"name":"mcp-client","version":"1.0.0"}`

// Versions lists the protocol versions that are spoken, newest first.
func Versions() []string {
	return []string{Stateless, Handshake, "2025-06-18", "2025-03-26", "2024-11-05"}
}

// Info is how a server introduced itself.
type Info struct {
	Name         string          `json:"name"`
	Version      string          `json:"version"`
	Protocol     string          `json:"protocol"`
	Instructions string          `json:"instructions,omitempty"`
	Capabilities json.RawMessage `json:"capabilities,omitempty"`
}

// Dial starts or reaches a server and agrees on a protocol version. The
// context bounds only that.
//
// It opens with initialize, because older servers may ignore or die of
// anything else, while one that speaks only the stateless protocol says so at
// once. Neither kind is therefore kept waiting.
func Dial(ctx context.Context, cfg Config) (*Client, error) {
	cfg.Timeout = cmp.Or(cfg.Timeout, DefaultTimeout)
	switch {
	case cfg.Cmd != nil:
		return dial(ctx, cfg, openStdio)
	case cfg.SSE:
		return dial(ctx, cfg, openSSE)
	}
	c, err := dial(ctx, cfg, openStreamable)
	if mayBeSSE(err) {
		if c, sseErr := dial(ctx, cfg, openSSE); !errors.Is(sseErr, errNoStream) {
			return c, sseErr
		}
	}
	return c, err
}

func mayBeSSE(err error) bool {
	var status *StatusError
	return errors.Is(err, errEndpointEvent) || errors.As(err, &status) && status.Code < 500 && status.Unwrap() == nil
}

// dial runs open, which must set the client's transport before anything can
// be received, and then negotiates.
func dial(ctx context.Context, cfg Config, open func(context.Context, *Client) error) (*Client, error) {
	c := &Client{cfg: cfg, pending: map[int64]chan outcome{}, asked: map[string]context.CancelFunc{}}
	c.life, c.end = context.WithCancelCause(context.Background())
	if err := open(ctx, c); err != nil {
		c.end(err)
		return nil, err
	}
	if err := c.negotiate(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) negotiate(ctx context.Context) error {
	host := Host{Info: []byte(Anonymous), Capabilities: []byte("{}"), Protocol: Handshake}
	if c.cfg.Host != nil {
		host = *c.cfg.Host
	}
	first, second := c.initialize, c.discover
	if _, remote := c.wire.(*streamable); remote && host.Protocol >= Stateless {
		first, second = second, first
	}
	err := first(ctx, host)
	if !declined(err) {
		return err
	}
	if again := second(ctx, host); again == nil || errors.Is(again, errVersion) || errors.Is(again, failure.Login) {
		return again
	}
	return err
}

var errVersion = errors.New("no protocol version in common")

// declined reports whether the server is there but turned the opening down.
func declined(err error) bool {
	var rejected *rejection
	var status *StatusError
	return errors.As(err, &rejected) || errors.Is(err, errVersion) || errors.As(err, &status) && status.Unwrap() == nil
}

func (c *Client) opening(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	reply, err := c.callWithin(ctx, 2*c.cfg.Timeout, method, params)
	if err == nil && reply.Error != nil {
		err = &rejection{method, reply.Error}
	}
	return reply.Result, err
}

func (c *Client) initialize(ctx context.Context, host Host) error {
	params := fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":%s,"clientInfo":%s}`,
		min(host.Protocol, Handshake), host.Capabilities, host.Info)
	result, err := c.opening(ctx, "initialize", params)
	if err != nil {
		return err
	}
	version := Text(Member(result, "protocolVersion"))
	// A draft date between the known versions is spoken as they are.
	if version == "" || version >= Stateless {
		return fmt.Errorf("%w: the server answered initialize with %s", errVersion, excerpt(result))
	}
	c.agree(version, result, Member(result, "serverInfo"))
	err = c.Notify(ctx, "notifications/initialized", nil)
	if declined(err) {
		// Either the server has no use for the notification, or it answered
		// with a version that it does not in fact speak.
		_ = c.discover(ctx, host)
		return nil
	}
	if remote, ok := c.wire.(*streamable); ok && err == nil && c.cfg.Host != nil {
		remote.listen(ctx)
	}
	return err
}

func (c *Client) discover(ctx context.Context, host Host) error {
	meta := With(With(With(nil, MetaVersion, Quote(Stateless)), MetaClient, host.Info), MetaCapabilities, host.Capabilities)
	result, err := c.opening(ctx, "server/discover", With(nil, "_meta", meta))
	var rejected *rejection
	if errors.As(err, &rejected) && string(Member(rejected.raw, "code")) == fmt.Sprint(CodeVersion) {
		return fmt.Errorf("%w: the server speaks %s", errVersion, excerpt(Member(rejected.raw, "data", "supported")))
	}
	if err != nil {
		return err
	}
	offered := Member(result, "supportedVersions")
	if !slices.ContainsFunc(Elements(offered), func(v json.RawMessage) bool { return Text(v) == Stateless }) {
		return fmt.Errorf("%w: the server speaks %s", errVersion, excerpt(offered))
	}
	server := Member(result, "_meta", MetaServer)
	if server == nil {
		server = Member(result, "serverInfo")
	}
	c.meta = meta
	c.agree(Stateless, result, server)
	return nil
}

func (c *Client) agree(version string, result, server json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.identity = server
	c.info = Info{
		Name:         Text(Member(server, "name")),
		Version:      Text(Member(server, "version")),
		Protocol:     version,
		Instructions: Text(Member(result, "instructions")),
		Capabilities: Member(result, "capabilities"),
	}
}

// protocol is for goroutines that may run while the version is being agreed.
func (c *Client) protocol() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.info.Protocol
}

// withMeta adds what the stateless protocol wants of a request, where params
// does not have it.
func (c *Client) withMeta(params json.RawMessage) json.RawMessage {
	if c.meta == nil {
		return params
	}
	meta := c.meta
	_ = Members(Member(params, "_meta"), func(key string, value json.RawMessage) { // there may be none
		meta = With(meta, key, value)
	})
	return With(params, "_meta", meta)
}
