package target

import (
	"context"
	"slices"
	"time"

	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
)

// A connection waits this long for the tools that its server lists late, and asks for them this often.
const (
	lateToolsTimeout = 10 * time.Second
	lateToolsPoll    = 100 * time.Millisecond
)

// awaitTools returns once the server lists all the named tools, or the time is up. It reports no error,
// since the next listing shows what is wrong.
func awaitTools(ctx context.Context, client *mcp.Client, names []string) {
	missing := slices.Clone(names)
	for deadline := time.Now().Add(lateToolsTimeout); len(missing) > 0 && time.Now().Before(deadline); {
		listed, err := client.ListTools(ctx)
		missing = slices.DeleteFunc(missing, func(name string) bool {
			return slices.ContainsFunc(listed, func(card mcp.Tool) bool { return card.Name == name })
		})
		if err != nil || len(missing) > 0 && failure.Sleep(ctx, lateToolsPoll) != nil {
			return
		}
	}
}
