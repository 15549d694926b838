package canon

import (
	"slices"
	"strings"
)

// varies stands in a card for a value that is another in each process.
const varies = "{varies}"

// SortedCard returns a card with its members, and the lists of its schemas that are sets, in a fixed order.
func SortedCard(card []byte) []byte { return CardMasks(nil).Steady(card) }

// Steady returns the card that the masks were learned from, in a form that is the same whichever process listed it:
// sorted, and with a placeholder for each value that varies.
func (masks CardMasks) Steady(card []byte) []byte {
	root := parseCard(card)
	walkCards(nil, root, root, func(at path, n, _ *node) {
		here := slices.DeleteFunc(slices.Clone(masks), func(m Mask) bool { return m.Manual || !m.isAt(at) })
		switch {
		case len(here) == 0:
		case n.kind == array:
			sortItems(n)
		case n.isLeaf():
			n.kind, n.text = str, steadyText(here, n.text)
		}
	})
	return root.appendJSON(nil)
}

// steadyText sorts the words that come in any order, and replaces the values that vary.
func steadyText(masks []Mask, text string) string {
	tokens := tokensOfCard(text)
	for _, m := range masks {
		for _, site := range m.Sites {
			switch from, to := site[2], site[3]; {
			case from < 0 || from >= to || to > len(tokens):
			case m.Kind == Order:
				sortWords(tokens[from:to])
			default:
				tokens[from] = varies
			}
		}
	}
	return strings.Join(tokens, "")
}

// sortWords sorts the words and numbers among tokens, and leaves the marks between them in their places.
func sortWords(tokens []string) {
	var places []int
	var words []string
	for i, token := range tokens {
		if len(token) > 1 || !strings.ContainsAny(token, " \t\r\n,;|'\"`()[]{}-*") {
			places, words = append(places, i), append(words, token)
		}
	}
	slices.Sort(words)
	for k, i := range places {
		tokens[i] = words[k]
	}
}
