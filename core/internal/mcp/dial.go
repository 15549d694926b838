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

// mayBeSSE reports whether an error of streamable HTTP suggests a server that speaks HTTP+SSE.
func mayBeSSE(err error) bool {
	var status *StatusError
	return errors.Is(err, errEndpointEvent) || errors.As(err, &status) && status.Code < 500 && status.Unwrap() == nil
}

// dial runs open, which must set the client's transport before anything can
// be received, and then negotiates.
func dial(ctx context.Context, cfg Config, open func(context.Context, *Client) error) (*Client, error) {
	c := &Client{cfg: cfg, pending: map[int64]chan outcome{}, serverRequests: map[string]context.CancelFunc{}}
	c.lifetime, c.end = context.WithCancelCause(context.Background())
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

// negotiate agrees on a protocol version. If the server rejects one way of opening, it tries the
// other.
func (c *Client) negotiate(ctx context.Context) error {
	host := Host{Info: []byte(Anonymous), Capabilities: []byte("{}"), Protocol: Handshake}
	if c.cfg.Host != nil {
		host = *c.cfg.Host
	}
	first, second := c.initialize, c.discover
	if _, remote := c.transport.(*streamable); remote && host.Protocol >= Stateless {
		first, second = second, first
	}
	err := first(ctx, host)
	if !isRejection(err) {
		return err
	}
	if again := second(ctx, host); again == nil || errors.Is(again, errVersion) || errors.Is(again, failure.Login) {
		return again
	}
	return err
}

var errVersion = errors.New("no protocol version in common")

// isRejection reports whether err shows that the server was reached, and rejected the opening request.
func isRejection(err error) bool {
	var rejected *rejection
	var status *StatusError
	return errors.As(err, &rejected) || errors.Is(err, errVersion) || errors.As(err, &status) && status.Unwrap() == nil
}

// openingCall sends an opening request with twice the usual time-out. A JSON-RPC error is an error.
func (c *Client) openingCall(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	reply, err := c.callWithin(ctx, 2*c.cfg.Timeout, method, params)
	if err == nil && reply.Error != nil {
		err = &rejection{method, reply.Error}
	}
	return reply.Result, err
}

// initialize opens a session with the handshake protocol.
func (c *Client) initialize(ctx context.Context, host Host) error {
	params := fmt.Appendf(nil, `{"protocolVersion":%q,"capabilities":%s,"clientInfo":%s}`,
		min(host.Protocol, Handshake), host.Capabilities, host.Info)
	result, err := c.openingCall(ctx, "initialize", params)
	if err != nil {
		return err
	}
	version := Text(Member(result, "protocolVersion"))
	// A draft date between the known versions is spoken as they are.
	if version == "" || version >= Stateless {
		return fmt.Errorf("%w: the server answered initialize with %s", errVersion, excerpt(result))
	}
	c.setServerInfo(version, result, Member(result, "serverInfo"))
	err = c.Notify(ctx, "notifications/initialized", nil)
	if isRejection(err) {
		// Either the server has no use for the notification, or it answered
		// with a version that it does not in fact speak.
		_ = c.discover(ctx, host)
		return nil
	}
	if remote, ok := c.transport.(*streamable); ok && err == nil && c.cfg.Host != nil {
		remote.listen(ctx)
	}
	return err
}

// discover checks that the server speaks the stateless protocol, and switches to it.
func (c *Client) discover(ctx context.Context, host Host) error {
	meta := With(nil, MetaVersion, Quote(Stateless))
	meta = With(With(meta, MetaClient, host.Info), MetaCapabilities, host.Capabilities)
	result, err := c.openingCall(ctx, "server/discover", With(nil, "_meta", meta))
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
	c.setServerInfo(Stateless, result, server)
	return nil
}

func (c *Client) setServerInfo(version string, result, server json.RawMessage) {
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

// protocol returns the agreed version, or "". It is safe to call during the negotiation.
func (c *Client) protocol() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.info.Protocol
}

// withMeta adds to params the _meta members that the stateless protocol requires and params lacks.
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
