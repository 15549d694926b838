package app

import (
	"strings"
	"testing"
	"time"

	"touchstone/core"
)

func TestPruneRemovesAGuardsChecks(t *testing.T) {
	const own = "a guard's check, on a fresh copy of the server"
	store := newStore(t)
	for i, s := range []core.Session{
		{ID: "verification"},
		{ID: "refusal", Guard: true, Note: own, Progress: core.Progress{Verdict: core.Refused}},
		{ID: "noted", Guard: true, Note: "look into this"},
		{ID: "old", Guard: true, Note: own},
		{ID: "serving", Guard: true, Note: "a guard's check, on the connection that serves its agent"},
		{ID: "latest", Guard: true, Note: own},
	} {
		s.Subject, s.Done, s.Started = "ref", true, time.Now().Add(time.Duration(i-10)*time.Minute)
		if err := store.CreateSession(s, []byte("{}")); err != nil {
			t.Fatal(err)
		}
	}
	old, err := New(store).Prune(PruneRequest{Keep: 1})
	var removed []string
	for _, s := range old {
		removed = append(removed, s.ID)
	}
	left, _ := store.Sessions()
	if got := strings.Join(removed, " "); got != "old serving" || len(left) != 4 {
		t.Errorf("removed %q and left %d: %v", got, len(left), err)
	}
}
