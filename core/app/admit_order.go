package app

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"touchstone/core/endpoint"
	"touchstone/core/internal/failure"
)

// countTimeout is short, so that a server that hangs does not keep the others waiting. A start may take twice as long.
const countTimeout = 3 * time.Second

// admissionOrder returns the indexes of the entries to admit, in the order in which to start them. If some must wait
// for a free job, those with the most tools go first: a long admission that started last would run on alone.
func (a *App) admissionOrder(ctx context.Context, entries []EntryAdmission, req AdmitRequest, jobs int) []int {
	var order []int
	for i, entry := range entries {
		if entry.State == EntryWaiting && entry.twin == nil {
			order = append(order, i)
		}
	}
	if jobs == 1 || len(order) <= jobs || req.DryRun {
		return order
	}
	tools := make([]int, len(entries))
	sideBySide(jobs, len(order), func(n int) {
		i, each := order[n], req
		each.Name = entries[i].name
		tools[i] = a.countTools(ctx, entries[i].Endpoint, each)
	})
	slices.SortStableFunc(order, func(i, j int) int { return tools[j] - tools[i] })
	return order
}

// countTools starts a server as its admission would, and counts the tools that it lists. It returns 0 for one that
// will not be probed, and for one that fails, whose admission will say why. One that is too slow to count will be
// slow to admit, so it gets the highest number.
func (a *App) countTools(ctx context.Context, e endpoint.Endpoint, req AdmitRequest) int {
	settings, _, err := a.planEntryAdmission(e, req)
	if err != nil || settings.CardsOnly || ctx.Err() != nil {
		return 0
	}
	server := serverToList(settings.Setup, countTimeout)
	defer server.Close()
	cards, err := server.Cards(ctx)
	if errors.Is(err, failure.Timeout) {
		return math.MaxInt
	}
	return len(cards.Tools)
}
