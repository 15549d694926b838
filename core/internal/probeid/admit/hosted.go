package admit

import (
	"context"
	"encoding/json"
	"slices"

	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
)

// roleHosted is the role of the observation that holds a hostedCards.
const roleHosted = "hosted"

// hostedCards are the cards and instructions that a server shows only to some agents' clients, and why
// any could not be listed.
type hostedCards struct {
	Tools        []mcp.Tool `json:"tools,omitempty"`
	Instructions []string   `json:"instructions,omitempty"`
	Failure      string     `json:"failure,omitempty"`
}

// What an agent's client may offer, as members of its capabilities: answers to requests, and MCP Apps.
const (
	offersInput = `"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}},"roots":{"listChanged":true}`
	offersApps  = `"extensions":{"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}`
	offersAll   = offersInput + "," + offersApps
)

// listHostedCards lists the tools as the clients of agents would, in whose name a guard dials.
// A failure does not stop the admission, and becomes a note.
func (s *script) listHostedCards() error {
	s.skipAsides()
	// A log that goes on without this step was written before the step existed.
	if s.SkipHosted || len(s.past) > 0 && s.past[0].Role != roleHosted {
		return nil
	}
	return s.replayOrCompute(roleHosted, &s.hosted, func() (any, int, error) {
		found, err := s.listAsAgents()
		if err != nil {
			found.Failure = err.Error()
		}
		return found, 0, s.ctx.Err()
	})
}

// listAsAgents tries the clients that are least like the plain one, and those in between only if that matters.
// Only the first must succeed, since a server need not speak every version of the protocol.
func (s *script) listAsAgents() (found hostedCards, err error) {
	offers := []string{""}
	byOffer, err := s.listAs(agentHost(mcp.Handshake, offersAll), &found)
	if err != nil {
		return found, err
	}
	if byOffer {
		offers = append(offers, offersAll, offersInput, offersApps)
		for _, offer := range offers[2:] {
			_, _ = s.listAs(agentHost(mcp.Handshake, offer), &found)
		}
	}
	matters := func(protocol string) (added bool) {
		for _, offer := range offers {
			more, _ := s.listAs(agentHost(protocol, offer), &found)
			added = added || more
		}
		return added
	}
	if s.Endpoint.Transport != endpoint.Stdio {
		matters(mcp.Stateless) // a local server is always opened with initialize
	}
	older := slices.DeleteFunc(mcp.Versions(), func(v string) bool {
		return v >= min(s.cards.Info.Protocol, mcp.Handshake)
	})
	if last := len(older) - 1; last >= 0 && matters(older[last]) {
		for _, protocol := range older[:last] {
			matters(protocol)
		}
	}
	return found, nil
}

// listAs adds to found what one client is shown, and reports whether any of it is new.
func (s *script) listAs(host *mcp.Host, found *hostedCards) (added bool, err error) {
	server := s.openAs(host)
	defer server.Close()
	cards, err := server.Cards(s.ctx)
	if err != nil {
		return false, err
	}
	known := slices.Concat(s.cards.Tools, found.Tools)
	for _, card := range cards.Tools {
		if _, ok := s.cardNoise.Find(known, card); !ok {
			found.Tools, added = append(found.Tools, card), true
		}
	}
	same := func(text string) bool { return s.cardNoise.SameInstructions(text, cards.Info.Instructions) }
	if !same(s.cards.Info.Instructions) && !slices.ContainsFunc(found.Instructions, same) {
		found.Instructions, added = append(found.Instructions, cards.Info.Instructions), true
	}
	return added, nil
}

// notes returns a warning if the tools offered to agents could not be listed.
func (h hostedCards) notes() []string {
	if h.Failure == "" {
		return nil
	}
	return []string{"A guard will hide any tool that the server offers only to clients with sampling, elicitation, " +
		"roots or MCP Apps, because those could not be listed: " + h.Failure}
}

// agentHost introduces a client that makes the given offers, and answers no request.
func agentHost(protocol, offers string) *mcp.Host {
	return &mcp.Host{
		Info: []byte(mcp.Anonymous), Capabilities: []byte("{" + offers + "}"), Protocol: protocol,
		Notified: func(string, json.RawMessage) {},
		Asked: func(context.Context, string, json.RawMessage) mcp.Reply {
			return mcp.ErrorReply(mcp.CodeInternal, "The client did not answer")
		},
	}
}
