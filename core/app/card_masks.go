package app

import (
	"errors"
	"fmt"

	"touchstone/core"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
)

// InstructionsPath is the path of a mask on the server's instructions, which belongs to no tool.
const InstructionsPath = canon.InstructionsPath

// cardMasks describes the masks of a tool's card, or for the empty name those of the instructions.
func cardMasks(ref *reference.Reference, name string) (masks []core.Mask) {
	for _, m := range ref.CardNoise[name] {
		masks = append(masks, m.Describe(name))
	}
	return masks
}

// coversCard reports whether a mask with a pattern applies to a tool's card, or to the instructions.
func coversCard(ref *reference.Reference, name string, m canon.Mask) bool {
	card, _ := reference.CardNamed(ref.Cards.Tools, name)
	if name == "" {
		card.Raw = mcp.Quote(ref.Cards.Info.Instructions)
	}
	return m.Pattern != "" && card.Raw != nil && m.CoversCard(card.Raw)
}

// addCardMask stores the next version of a reference, with a mask on a tool's card or on the instructions.
func (a *App) addCardMask(ref loadedReference, name string, m canon.Mask) (core.Mask, error) {
	if !coversCard(ref.Reference, name, m) {
		return core.Mask{}, core.WithRemedy(
			errors.New("that mask would cover nothing in the server's instructions"),
			fmt.Sprintf(`give the path %s and a pattern for the part that varies, such as \d+`, InstructionsPath))
	}
	added := m.Describe(name)
	if ref.CardNoise == nil {
		ref.CardNoise = reference.CardNoise{}
	}
	ref.CardNoise.Remove(name, added.ID)
	ref.CardNoise[name] = append(ref.CardNoise[name], m)
	return added, a.putEdited(ref, "added", name, added)
}
