package admit

import (
	"context"
	"encoding/json"
	"slices"

	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
)

// roleHosted is the role of the observation that holds a hostedCards.
const roleHosted = "hosted"

// hostedCards are the cards that a server shows only to a client which offers
// sampling, elicitation and roots, or else why they could not be listed.
type hostedCards struct {
	Tools   []mcp.Tool `json:"tools,omitempty"`
	Failure string     `json:"failure,omitempty"`
}

// listHostedCards lists the tools once more, as an agent's client would. A
// failure does not stop the admission, and becomes a note.
func (s *script) listHostedCards() error {
	// A log that goes on without this step was written before the step existed.
	if s.SkipHosted || len(s.past) > 0 && s.past[0].Role != roleHosted {
		return nil
	}
	return s.replayOrCompute(roleHosted, &s.hosted, func() (any, int, error) {
		server := s.openAsAgent()
		defer server.Close()
		cards, err := server.Cards(s.ctx)
		if err != nil {
			return hostedCards{Failure: err.Error()}, 0, s.ctx.Err()
		}
		known := func(card mcp.Tool) bool { return reference.ContainsCard(s.cards.Tools, card) }
		return hostedCards{Tools: slices.DeleteFunc(cards.Tools, known)}, 0, nil
	})
}

// notes returns a warning if the tools offered to clients with sampling, elicitation or roots could not be listed.
func (h hostedCards) notes() []string {
	if h.Failure == "" {
		return nil
	}
	return []string{"A guard will hide any tool that the server offers only to clients with sampling, elicitation " +
		"or roots, because those could not be listed: " + h.Failure}
}

// agentHost returns an MCP client identity that offers sampling, elicitation and roots, as an agent might, and answers
// each such request with an error.
func agentHost() *mcp.Host {
	const offers = `{"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}},"roots":{"listChanged":true}}`
	return &mcp.Host{
		Info: []byte(mcp.Anonymous), Capabilities: []byte(offers), Protocol: mcp.Handshake,
		Notified: func(string, json.RawMessage) {},
		Asked: func(context.Context, string, json.RawMessage) mcp.Reply {
			return mcp.ErrorReply(mcp.CodeInternal, "The client did not answer")
		},
	}
}
