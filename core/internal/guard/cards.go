package guard

import (
	"encoding/json"
	"slices"
	"strings"

	"touchstone/core/internal/canon"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/workspace"
)

func (s *candidate) isAdmittedCard(card mcp.Tool) bool {
	_, ok := s.Reference.AdmittedCard(card)
	return ok
}

// cardStatus reports whether a tool is among cards, and whether every card of
// its name is an admitted one.
func (s *candidate) cardStatus(cards []mcp.Tool, tool string) (listed, allAdmitted bool) {
	_, listed = reference.CardNamed(cards, tool)
	return listed, !slices.ContainsFunc(cards,
		func(card mcp.Tool) bool { return card.Name == tool && !s.isAdmittedCard(card) })
}

// AdmittedCards returns the cards to show the agent, given those that the server lists. A new tool is left out, and a
// changed one gets its admitted card, so that a call of it tells the agent what happened. A nil list gives all admitted
// cards.
func (s *candidate) AdmittedCards(listed []mcp.Tool) (cards []json.RawMessage) {
	if listed == nil {
		for _, card := range s.Reference.Cards.Tools {
			cards = append(cards, card.Raw)
		}
	}
	for _, card := range listed {
		hidden := mcp.ParseTool(s.attached.Load().Hide(card.Raw))
		if known, ok := s.Reference.AdmittedCard(hidden); ok {
			if s.Reference.CardNoise[card.Name] != nil && canon.HasNewWords(known.Raw, hidden.Raw) {
				card = known // an operator's mask excuses the words, but the agent does not read them
			}
			cards = append(cards, card.Raw)
		} else if admitted, ok := reference.CardNamed(s.Reference.Cards.Tools, card.Name); ok {
			cards = append(cards, admitted.Raw)
		}
	}
	return cards
}

// Instructions returns the server's instructions if they are the admitted ones, noise aside, and hold no
// new word. Otherwise it returns the admitted ones.
func (s *candidate) Instructions(given string) string {
	admitted := s.Reference.Cards.Info.Instructions
	if live := s.attached.Load(); live != nil {
		hidden := string(live.Hide([]byte(given)))
		var same bool
		admitted, same = s.Reference.AdmittedInstructions(hidden)
		if same && !canon.HasNewWords(mcp.Quote(admitted), mcp.Quote(hidden)) {
			return given
		}
	}
	return strings.ReplaceAll(admitted, workspace.Placeholder, s.Folder)
}
