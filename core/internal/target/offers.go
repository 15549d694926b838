package target

import (
	"context"

	"touchstone/core/internal/mcp"
	"touchstone/core/internal/oauth"
	"touchstone/core/internal/offers"
)

// Offers lists the prompts and resources of a server that has given info. It asks a process of its own, so that what
// the listing fetches or caches changes no play.
func (t *Target) Offers(ctx context.Context, info mcp.Info) offers.Offers {
	if !offers.Declared(info.Capabilities) {
		return offers.Offers{}
	}
	own := New(t.endpoint, t.options)
	defer own.Close()
	client, s, err := own.connect(ctx, false)
	if err != nil {
		return offers.Unread(err)
	}
	return offers.Read(ctx, client, s.names.hide, !s.confined && oauth.Credentialed(s.resolved))
}

// SteadyOffers is Offers for a trusted server. It asks twice, to find what varies by itself.
func (t *Target) SteadyOffers(ctx context.Context, info mcp.Info) offers.Offers {
	listed := t.Offers(ctx, info)
	if !listed.Empty() {
		listed.NoteUnsteady(t.Offers(ctx, info))
	}
	return listed
}
