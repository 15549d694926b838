package reference

import (
	"bytes"
	"slices"

	"touchstone/core/internal/canon"
	"touchstone/core/internal/mcp"
)

// ContainsCard reports whether a card, with secrets and folders hidden, is one of cards.
func ContainsCard(cards []mcp.Tool, card mcp.Tool) bool {
	return slices.ContainsFunc(cards, func(known mcp.Tool) bool {
		return known.Name == card.Name && (bytes.Equal(known.Raw, card.Raw) || canon.SameJSON(known.Raw, card.Raw))
	})
}

// CardNamed returns the first of cards that has the given name.
func CardNamed(cards []mcp.Tool, name string) (mcp.Tool, bool) {
	if i := slices.IndexFunc(cards, func(card mcp.Tool) bool { return card.Name == name }); i >= 0 {
		return cards[i], true
	}
	return mcp.Tool{}, false
}

// WithoutHosted returns cards as they would be listed to a client that offers no sampling, elicitation or roots.
func (r *Reference) WithoutHosted(cards []mcp.Tool) (plain []mcp.Tool) {
	for _, card := range cards {
		if !ContainsCard(r.Hosted, card) {
			plain = append(plain, card)
		} else if base, ok := CardNamed(r.Cards.Tools, card.Name); ok {
			plain = append(plain, base)
		}
	}
	return plain
}
