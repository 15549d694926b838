package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"touchstone/core/internal/canon"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
	"touchstone/core/internal/workspace"
)

// Hosted lists a reference's server as an agent would, and returns the cards
// that it shows only then. Probes offer a server nothing, and some servers
// hold back the tools that need sampling, elicitation or roots.
func Hosted(ctx context.Context, ref *reference.Reference, options target.Options) ([]mcp.Tool, error) {
	options.Sandbox, options.Readable, options.Seed, options.Watch = ref.Sandbox, ref.Readable, ref.Seed, ref.Watch
	options.Host = &mcp.Host{
		Info:         []byte(mcp.Anonymous),
		Capabilities: []byte(`{"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}},"roots":{"listChanged":true}}`),
		Protocol:     mcp.Handshake,
		Notified:     func(string, json.RawMessage) {},
		Asked:        func(context.Context, string, json.RawMessage) mcp.Reply { return unanswered() },
	}
	server := target.New(ref.Endpoint, options)
	defer server.Close()
	cards, err := server.Cards(ctx)
	return slices.DeleteFunc(cards.Tools, func(card mcp.Tool) bool { return among(ref.Cards.Tools, card) }), err
}

// among reports whether a card, with secrets and folders hidden, is one of cards.
func among(cards []mcp.Tool, card mcp.Tool) bool {
	return slices.ContainsFunc(cards, func(known mcp.Tool) bool {
		return known.Name == card.Name && (bytes.Equal(known.Raw, card.Raw) || canon.SameJSON(known.Raw, card.Raw))
	})
}

func byName(cards []mcp.Tool, name string) (mcp.Tool, bool) {
	if i := slices.IndexFunc(cards, func(card mcp.Tool) bool { return card.Name == name }); i >= 0 {
		return cards[i], true
	}
	return mcp.Tool{}, false
}

func (s *suspect) pinned(card mcp.Tool) bool {
	return among(s.Reference.Cards.Tools, card) || among(s.Reference.Hosted, card)
}

// standing reports whether a tool is among cards, and whether every card of
// its name is an admitted one.
func (s *suspect) standing(cards []mcp.Tool, tool string) (listed, pinned bool) {
	_, listed = byName(cards, tool)
	return listed, !slices.ContainsFunc(cards, func(card mcp.Tool) bool { return card.Name == tool && !s.pinned(card) })
}

// withoutHosted returns cards as they would be listed to a client that offers nothing.
func (s *suspect) withoutHosted(cards []mcp.Tool) (plain []mcp.Tool) {
	for _, card := range cards {
		if !among(s.Reference.Hosted, card) {
			plain = append(plain, card)
		} else if base, ok := byName(s.Reference.Cards.Tools, card.Name); ok {
			plain = append(plain, base)
		}
	}
	return plain
}

// Screen leaves out a new tool, and shows a changed one by its admitted card,
// so that a call of it tells the agent what has happened.
func (s *suspect) Screen(listed []mcp.Tool) (cards []json.RawMessage) {
	if listed == nil {
		for _, card := range s.Reference.Cards.Tools {
			cards = append(cards, card.Raw)
		}
	}
	for _, card := range listed {
		if s.pinned(mcp.ParseTool(s.attached.Load().Hide(card.Raw))) {
			cards = append(cards, card.Raw)
		} else if admitted, ok := byName(s.Reference.Cards.Tools, card.Name); ok {
			cards = append(cards, admitted.Raw)
		}
	}
	return cards
}

func (s *suspect) Instructions(given string) string {
	admitted := s.Reference.Cards.Info.Instructions
	if live := s.attached.Load(); live != nil && string(live.Hide([]byte(given))) == admitted {
		return given
	}
	return strings.ReplaceAll(admitted, workspace.Placeholder, s.Folder)
}
