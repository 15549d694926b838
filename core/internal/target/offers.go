package target

import (
	"context"

	"touchstone/core/internal/mcp"
	"touchstone/core/internal/oauth"
	"touchstone/core/internal/offers"
)

// Offers lists the prompts and resources of a server that has given info. In the sandbox it asks a process of its own,
// so that what the listing fetches or caches changes no play's effects.
func (t *Target) Offers(ctx context.Context, info mcp.Info) offers.Offers {
	if t.options.Sandbox {
		return t.freshOffers(ctx, info)
	}
	return t.readOffers(ctx, info)
}

// SteadyOffers is Offers for a trusted server. It asks two processes, to find what varies by itself.
func (t *Target) SteadyOffers(ctx context.Context, info mcp.Info) offers.Offers {
	listed := t.freshOffers(ctx, info)
	if !listed.Empty() {
		listed.NoteUnsteady(t.freshOffers(ctx, info))
	}
	return listed
}

func (t *Target) freshOffers(ctx context.Context, info mcp.Info) offers.Offers {
	own := New(t.endpoint, t.options)
	defer own.Close()
	return own.readOffers(ctx, info)
}

func (t *Target) readOffers(ctx context.Context, info mcp.Info) offers.Offers {
	if !offers.Declared(info.Capabilities) {
		return offers.Offers{}
	}
	t.turn.RLock()
	defer t.turn.RUnlock()
	client, s, err := t.connect(ctx, false)
	if err != nil {
		return offers.Unread(err)
	}
	return offers.Read(ctx, client, s.names.hide, !s.confined && oauth.Credentialed(s.resolved))
}
