package reference

import (
	"slices"

	"touchstone/core/internal/canon"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/target"
)

// CardNoise holds the masks of each tool's card, and under the empty name those of the instructions.
// Every comparison of cards goes through it. Cards are given with secrets and folders hidden.
type CardNoise map[string]canon.CardMasks

// LearnCardNoise compares the pinned cards with those that other processes of the server listed.
func LearnCardNoise(pinned target.Cards, others []target.Cards) CardNoise {
	seen := map[string][][]byte{}
	for _, other := range others {
		seen[""] = append(seen[""], mcp.Quote(other.Info.Instructions))
		for _, card := range other.Tools {
			seen[card.Name] = append(seen[card.Name], card.Raw)
		}
	}
	noise := CardNoise{}
	for _, card := range append([]mcp.Tool{{Raw: mcp.Quote(pinned.Info.Instructions)}}, pinned.Tools...) {
		if len(seen[card.Name]) != len(others) {
			continue // it is listed twice, or not always
		}
		if masks := canon.LearnCard(card.Raw, seen[card.Name]); len(masks) > 0 {
			noise[card.Name] = masks
		}
	}
	return noise
}

// Find returns the one of cards that a card equals, noise aside.
func (n CardNoise) Find(cards []mcp.Tool, card mcp.Tool) (mcp.Tool, bool) {
	for _, known := range cards {
		if known.Name == card.Name && n[card.Name].Match(known.Raw, card.Raw) {
			return known, true
		}
	}
	return mcp.Tool{}, false
}

// SameInstructions reports whether two texts of instructions are equal, noise aside.
func (n CardNoise) SameInstructions(want, got string) bool {
	return want == got || n[""].Match(mcp.Quote(want), mcp.Quote(got))
}

// CardNamed returns the first of cards that has the given name.
func CardNamed(cards []mcp.Tool, name string) (mcp.Tool, bool) {
	if i := slices.IndexFunc(cards, func(card mcp.Tool) bool { return card.Name == name }); i >= 0 {
		return cards[i], true
	}
	return mcp.Tool{}, false
}

// AdmittedCard returns the card, as some client was shown it at admission, that a card equals.
func (r *Reference) AdmittedCard(card mcp.Tool) (mcp.Tool, bool) {
	if known, ok := r.CardNoise.Find(r.Cards.Tools, card); ok {
		return known, true
	}
	return r.CardNoise.Find(r.Hosted, card)
}

// AdmittedInstructions returns the instructions, as some client was given them at admission, that a text
// equals. If there are none, it returns those of the plain client, and false.
func (r *Reference) AdmittedInstructions(text string) (string, bool) {
	for _, known := range append([]string{r.Cards.Info.Instructions}, r.HostedInstructions...) {
		if r.CardNoise.SameInstructions(known, text) {
			return known, true
		}
	}
	return r.Cards.Info.Instructions, false
}

// WithoutHosted returns cards as they would be listed to the plain client that an admission probes with.
func (r *Reference) WithoutHosted(cards target.Cards) target.Cards {
	var plain []mcp.Tool
	for _, card := range cards.Tools {
		if _, hosted := r.CardNoise.Find(r.Hosted, card); !hosted {
			plain = append(plain, card)
		} else if base, ok := CardNamed(r.Cards.Tools, card.Name); ok {
			plain = append(plain, base)
		}
	}
	if _, ok := r.AdmittedInstructions(cards.Info.Instructions); ok {
		cards.Info.Instructions = r.Cards.Info.Instructions
	}
	cards.Tools = plain
	return cards
}

// Manual returns the masks that the operator added.
func (n CardNoise) Manual() CardNoise {
	manual := CardNoise{}
	for name, masks := range n {
		for _, m := range masks {
			if m.Manual {
				manual[name] = append(manual[name], m)
			}
		}
	}
	return manual
}

// Remove takes away the mask of a card that has the given id.
func (n CardNoise) Remove(name, id string) {
	if len(n[name]) > 0 {
		n[name] = slices.DeleteFunc(n[name], func(m canon.Mask) bool { return m.Describe(name).ID == id })
	}
}
