package tui

import (
	"slices"
	"testing"
	"time"

	"touchstone/core"
)

func someActivity(h *harness, name namer) {
	h.tab, h.polling, h.activity.Loaded, h.activity.Zone = onActivity, true, true, time.UTC
	changed := name("it no longer behaves as it did when it was admitted: one probe differed 3 times running")
	h.activity.Events = []core.Event{
		{Tool: name("move_file"), Blocked: "a call", Reason: changed, Session: "0000000002", Times: 3},
		{Blocked: name("a connection to drop.example:443"), Reason: name("its reference never called it"), Times: 1},
		{Tool: name("move_file"), Verdict: core.Refused, Reason: changed, Session: "0000000002", Times: 1},
		{Tool: name("read_file"), Verdict: core.Verified, Reason: name("256 probes matched"), Times: 12},
		{Verdict: core.Abstained, Reason: name("It cannot be reached."), Times: 1},
	}
	for i := range h.activity.Events {
		e := &h.activity.Events[i]
		e.At, e.By, e.Reference = someDay.Add(-time.Duration(i)*time.Minute), core.ByGuard, name("files")
	}
	h.activity.Events[4].By = core.ByWatch
}

func TestTheSelectedEventStaysSelectedAsOthersArrive(t *testing.T) {
	h := atHomeWith(someActivity)(t, plainly)
	arrive := func(reason string) {
		h.activity.Events = slices.Insert(h.activity.Events, 0, core.Event{Verdict: core.Verified, Reason: reason})
	}
	h.sees("14 checks, of which 1 refused", "blocked 4 attempts").press("down enter").sees("has no session")
	arrive("the first newcomer")
	h.sees("never called it").misses("newcomer").press("home")
	arrive("the second newcomer")
	h.sees("the second newcomer").press("/ blocked enter").misses("read_file").sees("drop.example")
}

func TestActivityIsReadOnlyWhileItIsOnScreen(t *testing.T) {
	h := newHarness(t, nil).press("4").sees("Nothing has been checked")
	if h.tick(); len(h.timers) != 1 {
		t.Errorf("%d timers on the screen", len(h.timers))
	}
	if h.press("1").tick(); len(h.timers) != 0 {
		t.Errorf("%d timers after leaving it", len(h.timers))
	}
}
