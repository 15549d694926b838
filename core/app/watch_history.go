package app

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/internal/activity"
)

// Check is one entry in the history of a watched target.
type Check struct {
	Target  string       `json:"target"`
	At      time.Time    `json:"at"`
	Verdict core.Verdict `json:"verdict"`
	// Previous is the verdict of the check before, or Undecided for the first.
	Previous core.Verdict `json:"previous"`
	Reason   string       `json:"reason"`
	// Session is "" when no run could be started.
	Session string  `json:"session,omitempty"`
	Drift   float64 `json:"drift"`
}

// checksKept bounds the history of each target. Its sessions are kept apart.
const checksKept = 1000

// The memos of a watch: the list of targets, and for each its checks and the
// verdict that was last announced.
const watchTargetsKey = "watch/targets"

func checksKey(target string) string    { return "watch/checks/" + core.Digest([]byte(target)) }
func announcedKey(target string) string { return "watch/announced/" + core.Digest([]byte(target)) }

// decodeList decodes a stored JSON list. It passes on err, which is the error from reading the record.
func decodeList[T any](record []byte, err error) (list []T, _ error) {
	if err != nil || record == nil {
		return nil, err
	}
	if err := json.Unmarshal(record, &list); err != nil {
		return nil, fmt.Errorf("read the history of a watch: %w", err)
	}
	return list, nil
}

// updateList replaces the JSON list stored under key with what update returns for it.
func updateList[T any](store core.MemoStore, key string, update func([]T) []T) error {
	return store.UpdateMemo(key, func(record []byte) ([]byte, error) {
		list, err := decodeList[T](record, nil)
		if err != nil {
			return nil, err
		}
		return json.Marshal(update(list))
	})
}

// recordCheck appends an outcome to the target's watch history, which keeps the last checksKept checks.
func (a *App) recordCheck(target string, o Outcome) (Check, error) {
	check := Check{Target: target, At: time.Now().UTC(), Verdict: o.Verdict, Reason: o.Reason}
	if o.Snapshot != nil {
		check.Session, check.Drift = o.Snapshot.Session.ID, o.Snapshot.Session.Drift
	}
	err := updateList(a.store, watchTargetsKey, func(targets []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(append(targets, target))))
	})
	if err != nil {
		return check, err
	}
	err = updateList(a.store, checksKey(target), func(checks []Check) []Check {
		if len(checks) > 0 {
			check.Previous = checks[len(checks)-1].Verdict
		}
		return append(checks[max(0, len(checks)+1-checksKept):], check)
	})
	if err != nil {
		return check, err
	}
	return check, activity.Add(a.store, core.Event{
		At: check.At, By: core.ByWatch, Reference: target, Verdict: o.Verdict, Reason: o.Reason, Session: check.Session,
	})
}

// reportChange calls changed if a check's verdict is not the last one announced. A
// first verdict is reported only if it is not Verified, and an abstention by chance only if it ends a refusal.
func (a *App) reportChange(
	ctx context.Context, check Check, byChance bool, changed func(context.Context, Check) error,
) error {
	announced, err := a.store.Memo(announcedKey(check.Target))
	if check.Previous = core.Verdict(announced); err != nil || check.Previous == check.Verdict {
		return err
	}
	if byChance && check.Previous != core.Refused {
		return nil
	}
	isNews := check.Previous != core.Undecided || check.Verdict != core.Verified
	if isNews && changed(ctx, check) != nil {
		return ctx.Err()
	}
	return a.store.UpdateMemo(announcedKey(check.Target),
		func([]byte) ([]byte, error) { return []byte(check.Verdict), nil })
}

// WatchHistory returns the checks of every watched target, oldest first. Names,
// if there are any, limit it to the targets of those references and plans.
func (a *App) WatchHistory(names ...string) ([]Check, error) {
	targets, err := decodeList[string](a.store.Memo(watchTargetsKey))
	if err != nil {
		return nil, err
	}
	all := []Check{}
	for _, target := range targets {
		matches := func(name string) bool { return target == name || strings.HasPrefix(target, name+"=") }
		if len(names) > 0 && !slices.ContainsFunc(names, matches) {
			continue
		}
		checks, err := decodeList[Check](a.store.Memo(checksKey(target)))
		if err != nil {
			return nil, err
		}
		all = append(all, checks...)
	}
	slices.SortStableFunc(all, func(a, b Check) int { return a.At.Compare(b.At) })
	return all, nil
}
