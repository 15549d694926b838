package guard

import (
	"encoding/json"
	"fmt"
	"slices"

	"touchstone/core/internal/mcp"
)

// initialize answers the agent's initialize request. No other message is read meanwhile, so those that follow find the
// session open.
func (g *guard) initialize(m mcp.Message) {
	protocol := mcp.Text(mcp.Member(m.Params, "protocolVersion"))
	if protocol >= mcp.Stateless || !slices.Contains(mcp.Versions(), protocol) {
		protocol = mcp.Handshake
	}
	h := g.recordHello(protocol, mcp.Member(m.Params, "clientInfo"), mcp.Member(m.Params, "capabilities"))
	result, identity := g.describe()
	result = mcp.With(mcp.With(result, "protocolVersion", mcp.Quote(protocol)), "serverInfo", identity)
	g.agent.reply(m.ID, mcp.Reply{Result: result})
	close(h.ready)
}

// acceptRequest checks that a request fits the agent's protocol version, and returns the reply to give
// if it does not. From a stateless agent's first request it also records who the agent is.
func (g *guard) acceptRequest(m mcp.Message) (refusal mcp.Reply, ok bool) {
	h := g.agent.hello.Load()
	if h != nil && h.protocol < mcp.Stateless {
		ok = m.Method != "server/discover" && m.Method != "subscriptions/listen"
		return mcp.ErrorReply(mcp.CodeNoMethod, "Method not found"), ok
	}
	meta := mcp.Member(m.Params, "_meta")
	switch version := mcp.Text(mcp.Member(meta, mcp.MetaVersion)); {
	case m.Method == "ping":
		return empty(), false
	case version == "":
		return mcp.ErrorReply(mcp.CodeInvalidRequest,
			"Send initialize first, or name the protocol version in _meta"), false
	case version != mcp.Stateless:
		refusal = mcp.ErrorReply(mcp.CodeVersion, "Unsupported protocol version")
		refusal.Error = mcp.With(refusal.Error, "data",
			mcp.With(mcp.With(nil, "supported", versions()), "requested", mcp.Quote(version)))
		return refusal, false
	case h == nil:
		close(g.recordHello(version, mcp.Member(meta, mcp.MetaClient), mcp.Member(meta, mcp.MetaCapabilities)).ready)
	}
	return mcp.Reply{}, true
}

// recordHello records who the agent is, and closes every connection so that
// each server is dialled again in its name.
func (g *guard) recordHello(protocol string, info, capabilities json.RawMessage) *hello {
	if mcp.Member(info, "name") == nil {
		info = []byte(mcp.Anonymous)
	}
	if len(capabilities) == 0 || capabilities[0] != '{' {
		capabilities = []byte("{}")
	}
	h := &hello{info: info, capabilities: capabilities, protocol: protocol, ready: make(chan struct{})}
	g.agent.hello.Store(h)
	for _, u := range g.upstreams {
		u.disconnect()
	}
	return h
}

// discover answers server/discover.
func (g *guard) discover() mcp.Reply {
	result, identity := g.describe()
	return mcp.Reply{
		Result: mcp.With(mcp.With(result, "supportedVersions", versions()), "_meta",
			mcp.With(nil, mcp.MetaServer, identity)),
	}
}

// describe returns the server's capabilities and instructions, and its name, for the handshake. If no server can be
// reached it still offers tools, so that a call can tell the agent why.
func (g *guard) describe() (result, identity json.RawMessage) {
	identity = fmt.Appendf(nil, `{"name":%s,"version":"0"}`, mcp.Quote(g.Reference))
	capabilities, instructions := json.RawMessage(`{"tools":{}}`), g.Servers[0].Instructions("")
	if l, err := g.current(); err == nil {
		instructions = l.upstream.Instructions(l.Info().Instructions)
		if l.Info().Capabilities != nil {
			capabilities = l.Info().Capabilities
		}
		if l.Identity() != nil {
			identity = l.Identity()
		}
		if l.stateless() != g.agent.stateless() { // the two kinds of task do not translate
			capabilities = mcp.With(mcp.With(capabilities, "tasks", nil), "extensions", nil)
		}
	}
	result = mcp.With(nil, "capabilities", capabilities)
	if instructions != "" {
		result = mcp.With(result, "instructions", mcp.Quote(instructions))
	}
	return result, identity
}

// versions returns the supported MCP versions as a JSON array.
func versions() json.RawMessage { return stringList(mcp.Versions()) }

// stringList encodes texts as a JSON array.
func stringList(texts []string) json.RawMessage {
	values := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		values[i] = mcp.Quote(text)
	}
	return list(values)
}

// list joins JSON values into a JSON array.
func list(values []json.RawMessage) json.RawMessage {
	array := []byte("[")
	for i, value := range values {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, value...)
	}
	return append(array, ']')
}
