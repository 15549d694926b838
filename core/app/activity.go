package app

import (
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/activity"
)

// Activity returns what the guards and watches of this store have checked and blocked, newest first.
func (a *App) Activity() ([]core.Event, error) {
	record, err := activity.List(a.store)
	slices.Reverse(record)
	slices.SortStableFunc(record, func(a, b core.Event) int { return b.At.Compare(a.At) })
	return record, err
}

// pruneActivity removes the entries that a request does not spare. For Keep, a reference's blocks and refusals count
// apart from its other checks.
func (a *App) pruneActivity(req PruneRequest) error {
	type group struct {
		by, reference string
		alarming      bool
	}
	seen := map[group]int{}
	return activity.Remove(a.store, func(entry core.Event) bool {
		g := group{entry.By, entry.Reference, entry.Alarming()}
		seen[g]++
		return seen[g] > req.Keep && time.Since(entry.At) >= req.OlderThan
	})
}
