package verify

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
)

// maxTraced bounds the strays of one candidate that are traced.
const maxTraced = 4

// noteOutside collects the effects that a candidate had outside any call. They are kept in the run, so that an
// interrupted step loses none.
func (r *Run) noteOutside(ctx context.Context, candidate int, server Server) {
	outside, _ := server.Outside(ctx, target.Linger) // an interruption ends the step
	for _, seen := range outside.Effects {
		r.outside[candidate].add(seen.Effect, r.q.sortOf(seen.Effect, seen.At), len(r.fold.candidates[candidate].sent))
	}
}

// leaveTool collects the late effects of the current tool's last process, if it had one for each probe, before the run
// moves to another tool.
func (r *Run) leaveTool(ctx context.Context) {
	if r.tool == nil || r.tool.ref.Isolation != core.IsolateProcess || r.q.ref.Watch == nil {
		return
	}
	inParallel(
		len(r.fold.candidates),
		func(i int) { r.noteOutside(ctx, i, r.servers.forProbes(i, core.IsolateProcess)) },
	)
}

// gatherStrays waits briefly for late effects, and returns all of a candidate's unexpected ones. In a resumed run it
// replays the earlier probes, whose late effects were not logged.
func (r *Run) gatherStrays(ctx context.Context, candidate int) (all strays, replayed core.Observation) {
	suspect, main := r.fold.candidates[candidate], r.servers.main(candidate)
	replayed = core.Observation{Role: roleStray, Endpoint: candidate, At: time.Now()}
	_ = main.Start(ctx) // the look at its cards will say why it does not start
	r.noteOutside(ctx, candidate, main)
	if before := suspect.sent[:r.resumedAt[candidate]]; len(before) > 0 {
		tr := r.tracer(ctx, candidate, func(e transcript.Effect) bool {
			r.outside[candidate].add(e, r.q.sortOf(e, time.Now()), len(before))
			return false
		})
		if played, _ := tr.playUntilSeen(before); played < len(before) {
			replayed.Failure = "the probes from before the run was resumed could not be played again, to see their " +
				"late effects"
		}
		replayed.Calls = tr.calls
	}
	all = slices.Clone(suspect.strays)
	for _, s := range r.outside[candidate] {
		all.add(s.effect, s.sort, s.sent)
	}
	return all, replayed
}

// traceStrays looks for the cause of each unexpected effect of a candidate, up to maxTraced. It returns observations
// for the last step.
func (r *Run) traceStrays(ctx context.Context, candidate int) (log []core.Observation) {
	suspect := r.fold.candidates[candidate]
	if r.q.ref.Watch == nil || suspect.failure != "" {
		return nil
	}
	all, replayed := r.gatherStrays(ctx, candidate)
	if replayed.Calls > 0 || replayed.Failure != "" {
		log = append(log, replayed)
	}
	refused, reported := len(suspect.witnessed) > 0, 0
	for _, s := range all {
		if suspect.witnessed[s.sort.outline] || refused && reported >= maxTraced {
			continue
		}
		o, found := core.Observation{Role: roleStray, Endpoint: candidate, At: time.Now()}, traced{Effect: s.effect}
		var causes []sentProbe
		if reported < maxTraced {
			found, causes, o.Calls = r.trace(ctx, candidate, s)
		}
		// One of the trusted server's own effects that only came late, or twice, is no finding unless it repeats.
		if found.Repeats >= strayRepeats || !s.sort.trusted {
			o.Reply, _ = json.Marshal(found) // it was read from JSON
			o.Request, _ = json.Marshal(r.q.calls(firstCalls(causes)))
			refused, reported = refused || found.Repeats >= strayRepeats, reported+1
		}
		log = append(log, o)
	}
	return log
}

// trace searches for a small set of probes that reproduces an unexpected effect, and then tries them on the control if
// there is one.
func (r *Run) trace(ctx context.Context, candidate int, s stray) (found traced, causes []sentProbe, calls int) {
	found.Effect = s.effect
	isStray := func(e transcript.Effect) bool { return r.q.sortOf(e, time.Now()) == s.sort }
	tr := r.tracer(ctx, candidate, func(e transcript.Effect) bool {
		if !isStray(e) {
			return false
		}
		found.Effect = e // the example that goes with the latest probes
		return true
	})
	causes, found.Repeats = tr.findCauses(r.fold.candidates[candidate].sent[:s.sent])
	found.Probes = len(causes)
	if len(causes) > 0 && !slices.ContainsFunc(causes, func(p sentProbe) bool { return p.tool != causes[0].tool }) {
		found.Tool, found.Probe = causes[0].tool.ref.Name, causes[0].probe
	}
	if r.q.set.Control && found.Repeats >= strayRepeats {
		r.controlTurn.Lock()
		defer r.controlTurn.Unlock()
		control := r.tracer(ctx, len(r.fold.candidates), isStray)
		_, found.Control = control.playUntilSeen(causes)
		calls = control.calls
	}
	return found, causes, calls + tr.calls
}

func firstCalls(probes []sentProbe) []core.Call {
	if len(probes) == 0 {
		return nil
	}
	return probes[0].tool.ref.Probes[probes[0].probe].Calls
}
