package mcp

import (
	"context"
	"encoding/json"
	"fmt"
)

// maxListed bounds the prompts, the resources and the resource templates that are read from a server.
const maxListed = 2000

// errLongList means that a list has more than maxListed entries, or does not end.
var errLongList = fmt.Errorf("the list is longer than the limit of %d entries", maxListed)

// List returns the entries under key in every page of a list such as prompts/list. A server that answers with an error
// has listed nothing more.
func (c *Client) List(ctx context.Context, method, key string) ([]json.RawMessage, error) {
	var all []json.RawMessage
	var cursor json.RawMessage
	for pages, size := 0, 0; pages < MaxPages && len(all) <= maxListed && size <= MaxMessage; pages++ {
		reply, err := c.Call(ctx, method, With(nil, "cursor", cursor))
		if err != nil {
			return nil, err
		}
		all, size = append(all, Elements(Member(reply.Result, key))...), size+len(reply.Result)
		next := Member(reply.Result, "nextCursor")
		// Many servers end their last page with an empty cursor, and then repeat themselves.
		if len(all) <= maxListed && (!notNull(next) || string(next) == string(cursor)) {
			return all, nil
		}
		cursor = next
	}
	return nil, errLongList
}
