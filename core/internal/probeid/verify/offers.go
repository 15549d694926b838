package verify

import (
	"context"
	"fmt"

	"touchstone/core/internal/mcp"
	"touchstone/core/internal/offers"
	"touchstone/core/internal/target"
)

// offering is a Server that can list its prompts and resources. A guard's connection is none, since a guard decides
// about tools.
type offering interface {
	Offers(context.Context, mcp.Info) offers.Offers
}

// listCards lists a candidate's cards, and the first time also the prompts and resources that are pinned.
func (r *Run) listCards(ctx context.Context, candidate int, role string) (target.Cards, error) {
	server := r.servers.main(candidate)
	cards, err := server.Cards(ctx)
	if lister, ok := server.(offering); ok && err == nil && role == roleCards && r.q.ref.Cards.Offers != nil {
		cards.Offers = lister.Offers(ctx, cards.Info)
	}
	return cards, err
}

// compareOffers returns how a candidate's prompts, resources and capabilities differ from the reference's.
func (q *Question) compareOffers(got target.Cards) (c offers.Comparison) {
	want := q.ref.Cards
	if want.Offers == nil || got.Offers == nil {
		return c
	}
	c = offers.Compare(want.Offers, got.Offers, q.ref.Sandbox && q.set.Confined)
	c.Changes = append(c.Changes, offers.CompareCapabilities(want.Info.Capabilities, got.Info.Capabilities)...)
	if q.set.BehaviourOnly {
		c.Withheld = ""
		for i := range c.Changes {
			c.Changes[i].Refuses = false
		}
	}
	return c
}

// offerNotes mentions the changes that do not refuse, and the lists that were not compared.
func (c *candidate) offerNotes() (notes []string) {
	if noted := offers.Describe(c.offers.Changes, false); noted != "" {
		notes = append(notes, fmt.Sprintf("%s: %s. That does not refuse it.", c.name, noted))
	}
	for _, why := range c.offers.Unread {
		notes = append(notes, fmt.Sprintf("%s: %s. They were not compared.", c.name, why))
	}
	return notes
}
