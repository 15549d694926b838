package verify

import (
	"context"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/background"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
)

// firstLook is the first wait for a late effect. It doubles up to target.Linger.
const firstLook = 30 * time.Millisecond

// tracer plays probes on fresh processes of one endpoint, and looks for an effect.
type tracer struct {
	run      *Run
	ctx      context.Context
	endpoint int
	// sought is shown each effect that the trusted server did not have.
	sought func(transcript.Effect) bool
	calls  int
}

func (r *Run) tracer(ctx context.Context, endpoint int, sought func(transcript.Effect) bool) *tracer {
	return &tracer{run: r, ctx: ctx, endpoint: endpoint, sought: sought}
}

// culprits tries a start with no probe, then all that were sent, and then halves those.
func (tr *tracer) culprits(sent []sentProbe) (culprits []sentProbe, repeats int) {
	if _, again := tr.provoke(nil); !again {
		played, again := tr.provoke(sent)
		if !again {
			return nil, 0
		}
		culprits = tr.narrow(sent[:played])
	}
	if repeats = tr.repeat(culprits); repeats < strayRepeats && len(culprits) < len(sent) {
		return sent, tr.repeat(sent) // it comes at random, so only many probes bring it every time
	}
	return culprits, repeats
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

// provoke plays probes on a fresh process until the effect shows. It returns how many it played.
func (tr *tracer) provoke(probes []sentProbe) (played int, again bool) {
	r, server := tr.run, tr.run.servers.tracer(tr.endpoint)
	if !tr.restart(server) {
		return 0, false
	}
	for i, p := range probes {
		// A tool that needs a process of its own may have changed this one.
		if i > 0 && probes[i-1].tool != p.tool && probes[i-1].tool.ref.Isolation == core.IsolateProcess {
			if again = tr.linger(server); again || !tr.restart(server) {
				return played, again
			}
		}
		calls := p.tool.ref.Probes[p.probe].Calls
		if tr.endpoint < len(r.fold.candidates) {
			calls = r.q.calls(calls)
		}
		if tr.ctx.Err() != nil || !r.budget.take(len(calls)) {
			return played, false
		}
		played, tr.calls = played+1, tr.calls+len(calls)
		// A play that fails leaves its effects outside.
		if got, err := server.Play(tr.ctx, calls, core.IsolateWorkspace); err == nil {
			if extra, _ := p.tool.ref.Extra(p.probe, got, time.Now()); slices.ContainsFunc(extra, tr.sought) {
				return played, true
			}
		}
	}
	return played, tr.linger(server)
}

func (tr *tracer) restart(server Server) bool {
	server.Restart()
	_, _ = server.Outside(tr.ctx, 0) // those of the process before
	return server.Start(tr.ctx) == nil
}

// linger reports whether the effect comes while the server is left alone.
func (tr *tracer) linger(server Server) bool {
	for wait := firstLook; ; wait = min(2*wait, target.Linger) {
		outside, err := server.Outside(tr.ctx, wait)
		if slices.ContainsFunc(outside.Effects, func(seen background.Sighting) bool { return tr.sought(seen.Effect) }) {
			return true
		}
		if err != nil || wait == target.Linger {
			return false
		}
	}
}
