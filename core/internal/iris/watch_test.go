package iris

import (
	"math/rand/v2"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

// watcher makes the rounds of a watch as its caller does.
type watcher struct {
	*Watch
	t          testing.TB
	sequential bool
	control    llm.Client
	seed       uint64
	// single is the plan of the rounds' audits, which share their preparation.
	single *Plan
	audits func(AuditOptions) Script
}

func watcherOf(t testing.TB, p *Plan) *watcher {
	single := *p
	w := &watcher{Watch: p.Watch(WatchState{}), t: t, seed: p.Seed << 16, single: &single}
	var err error
	if w.audits, err = w.single.confirmedAs(p); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *watcher) audit(level float64, client llm.Client) (core.Snapshot, []core.Observation) {
	w.single.Alpha, w.seed = level, w.seed+1
	script := w.audits(AuditOptions{Sequential: w.sequential, Seed: w.seed})
	skipCountCurve(script)
	run := Resume(script, reach(client), nil)
	log, err := finish(run)
	if err != nil {
		w.t.Fatal(err)
	}
	return run.Snapshot(), log
}

func (w *watcher) round(suspect llm.Client) WatchVerdict {
	r := WatchRound{Seed: w.seed}
	r.Snapshot, r.Log = w.audit(w.Level(), suspect)
	if w.control != nil {
		r.Control, r.AskControl = "trusted", func() []core.Observation {
			_, log := w.audit(w.plan.Alpha, w.control)
			return log
		}
	}
	v, err := w.Add(r)
	if err != nil {
		w.t.Fatal(err)
	}
	return v
}

// until makes up to so many rounds, and returns the first verdict that is not a quiet one, or else the last.
func (w *watcher) until(rounds int, suspect llm.Client) (v WatchVerdict) {
	for range rounds {
		if v = w.round(suspect); v.Verdict != core.Verified && !v.ByChance {
			break
		}
	}
	return v
}

var watchedModel, watchedRival = favouring(0), favouring(30)

// newWatcher enrolls afresh, and plans audits that are too small to catch 12% on their own.
func newWatcher(t *testing.T, seed uint64) *watcher {
	l := simulatedLibrary(rand.New(rand.NewPCG(seed, 2)), "int100", 300, watchedModel, watchedRival)
	return watcherOf(t, mustPlan(t, l, PlanOptions{Claimed: "a", Queries: 30, Seed: seed}))
}

func TestWatchLevelsAddUp(t *testing.T) {
	total := 0.0
	for n := range 1_000_000 {
		total += roundShare(n) + lookShare(n)
	}
	if total > watchAlphas || total < 0.99*watchAlphas {
		t.Errorf("the levels add up to %g alphas, and the bound is %d", total, watchAlphas)
	}
}

func TestWatchAddsEvidenceUp(t *testing.T) {
	rng := seeded()
	var atOnce, inTime, alerts proportion
	for seed := range uint64(5) {
		w, diluted := newWatcher(t, seed), watchedModel.dilutedBy(watchedRival, 0.12).client(rng)
		w.sequential = seed == 0
		atOnce.add(w.round(diluted).Verdict == core.Refused)
		inTime.add(w.until(11, diluted).Verdict == core.Refused)
		v := newWatcher(t, seed).until(16, watchedModel.client(rng))
		alerts.add(v.Verdict != core.Verified && !v.ByChance)
	}
	if atOnce.hits > 3 || inTime.hits < 5 || alerts.hits > 1 {
		t.Errorf("refused at once %v and in 12 rounds %v; honest alerts %v", atOnce, inTime, alerts)
	}
}

func TestWatchRefusalStandsUntilMended(t *testing.T) {
	rng := seeded()
	w, diluted := newWatcher(t, 1), watchedModel.dilutedBy(watchedRival, 0.15).client(rng)
	w.until(12, diluted)
	for range 8 {
		if v := w.round(diluted); v.Verdict != core.Refused {
			t.Fatalf("the refusal did not stand: %+v", v)
		}
	}
	var v WatchVerdict
	for range 14 {
		v = w.round(watchedModel.client(rng))
	}
	if v.Verdict == core.Refused {
		t.Errorf("a mended endpoint stays refused: %s", v.Reason)
	}
}

func TestWatchCatchesALateSubstitute(t *testing.T) {
	rng := seeded()
	w := newWatcher(t, 1)
	w.Rounds, w.Blocks = 100_000, 100_000
	if v := w.round(watchedRival.client(rng)); v.Verdict != core.Refused {
		t.Errorf("a substitute: %+v", v)
	}
	if v := w.round(watchedModel.client(rng)); v.Verdict != core.Verified {
		t.Errorf("the model itself again: %+v", v)
	}
}

func TestWatchConfirmsAPooledRefusal(t *testing.T) {
	moved := watchedModel.dilutedBy(watchedRival, 0.15)
	for want, trusted := range map[core.Verdict]source{core.Refused: watchedModel, core.Abstained: moved} {
		w, rng := newWatcher(t, 1), seeded()
		w.Rounds, w.control = 100_000, trusted.client(rng)
		if v := w.until(12, moved.client(rng)); v.Verdict != want || !strings.Contains(v.Reason, "judged together") {
			t.Errorf("want %s: %+v", want, v)
		}
	}
}
