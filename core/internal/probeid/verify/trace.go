package verify

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/background"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
)

const (
	// maxTraced bounds the strays of one candidate that are traced.
	maxTraced = 4
	// firstLook is the first wait for a late effect. It doubles up to target.Linger.
	firstLook = 30 * time.Millisecond
)

// traceStrays leaves a candidate alone for a moment, and then finds the cause
// of each effect that belongs to no probe. It returns observations for the last step.
func (r *Run) traceStrays(ctx context.Context, candidate int) []core.Observation {
	who := r.fold.candidates[candidate]
	if r.q.ref.Watch == nil || who.failure != "" {
		return nil
	}
	var strays []*stray
	for _, s := range who.strays {
		copied := *s
		strays = append(strays, &copied)
	}
	for _, server := range r.servers.probers(candidate) {
		outside, _ := server.Outside(ctx, target.Linger) // an interruption ends the step
		for _, seen := range outside.Effects {
			strays = withStrays(strays, []transcript.Effect{seen.Effect}, len(who.sent))
		}
	}

	var log []core.Observation
	refused, reported := len(who.witnessed) > 0, 0
	for _, s := range strays {
		if who.witnessed[s.outline] || refused && reported >= maxTraced {
			continue
		}
		tr := &tracer{run: r, ctx: ctx, candidate: candidate, stray: *s}
		found, culprits := traced{Effect: s.effect}, []sentProbe(nil)
		if reported < maxTraced {
			found, culprits = tr.trace(who.sent[:s.sent])
		}
		o := core.Observation{Role: roleStray, Endpoint: candidate, Calls: tr.calls, At: time.Now()}
		// One of the trusted server's own effects that only came late, or twice, is no finding unless it repeats.
		if found.Repeats >= strayRepeats || !r.q.ref.Did(s.effect) {
			o.Reply, _ = json.Marshal(found) // it was read from JSON
			o.Request, _ = json.Marshal(r.q.calls(firstCalls(culprits)))
			refused, reported = refused || found.Repeats >= strayRepeats, reported+1
		}
		log = append(log, o)
	}
	return log
}

func firstCalls(probes []sentProbe) []core.Call {
	if len(probes) == 0 {
		return nil
	}
	return probes[0].tool.ref.Probes[probes[0].probe].Calls
}

// tracer looks for the fewest probes that make a fresh process have one stray.
type tracer struct {
	run       *Run
	ctx       context.Context
	candidate int
	stray     stray
	calls     int
}

// trace tries a start with no probe, then all that were sent, and then halves those.
func (tr *tracer) trace(sent []sentProbe) (traced, []sentProbe) {
	var culprits []sentProbe
	if _, again := tr.provoke(nil); !again {
		played, again := tr.provoke(sent)
		if !again {
			return traced{Effect: tr.stray.effect}, nil
		}
		culprits = tr.narrow(sent[:played])
	}
	repeats := tr.repeat(culprits)
	if repeats < strayRepeats && len(culprits) < len(sent) {
		// It comes at random, so only many probes bring it every time.
		culprits, repeats = sent, tr.repeat(sent)
	}
	found := traced{Effect: tr.stray.effect, Repeats: repeats, Probes: len(culprits)}
	if len(culprits) > 0 && !slices.ContainsFunc(culprits, func(p sentProbe) bool { return p.tool != culprits[0].tool }) {
		found.Tool, found.Probe = culprits[0].tool.ref.Name, culprits[0].probe
	}
	return found, culprits
}

// narrow halves probes for as long as one half is enough.
func (tr *tracer) narrow(probes []sentProbe) []sentProbe {
	for len(probes) > 1 {
		first, second := probes[:len(probes)/2], probes[len(probes)/2:]
		if played, again := tr.provoke(first); again {
			probes = first[:played]
		} else if played, again := tr.provoke(second); again {
			probes = second[:played]
		} else {
			break
		}
	}
	return probes
}

// repeat counts the fresh processes in a row on which probes bring the stray.
func (tr *tracer) repeat(probes []sentProbe) (repeats int) {
	for ; repeats < strayRepeats; repeats++ {
		if _, again := tr.provoke(probes); !again {
			break
		}
	}
	return repeats
}

// provoke plays probes on a fresh process until the stray shows. It returns how many it played.
func (tr *tracer) provoke(probes []sentProbe) (played int, again bool) {
	r, server := tr.run, tr.run.servers.tracer(tr.candidate)
	server.Restart()
	_, _ = server.Outside(tr.ctx, 0) // those of the process before
	if err := server.Start(tr.ctx); err != nil {
		return 0, false
	}
	for _, p := range probes {
		calls := r.q.calls(p.tool.ref.Probes[p.probe].Calls)
		if tr.ctx.Err() != nil || !r.budget.take(len(calls)) {
			return played, false
		}
		played, tr.calls = played+1, tr.calls+len(calls)
		// A play that fails leaves its effects outside.
		if got, err := server.Play(tr.ctx, calls, core.IsolateWorkspace); err == nil {
			if extra, _ := p.tool.ref.Extra(p.probe, got, time.Now()); slices.ContainsFunc(extra, tr.recognise) {
				return played, true
			}
		}
	}
	for wait := firstLook; ; wait = min(2*wait, target.Linger) {
		outside, err := server.Outside(tr.ctx, wait)
		if slices.ContainsFunc(outside.Effects, func(seen background.Sighting) bool { return tr.recognise(seen.Effect) }) {
			return played, true
		}
		if err != nil || wait == target.Linger {
			return played, false
		}
	}
}

// recognise reports whether an effect is the stray, and keeps it as the latest example.
func (tr *tracer) recognise(e transcript.Effect) bool {
	if background.Outline(e) != tr.stray.outline {
		return false
	}
	tr.stray.effect = e
	return true
}
