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
	// isSought is shown each effect that the trusted server did not have.
	isSought func(transcript.Effect) bool
	calls    int
}

// tracer returns a tracer that searches an endpoint for the cause of the effects that isSought accepts.
func (r *Run) tracer(ctx context.Context, endpoint int, isSought func(transcript.Effect) bool) *tracer {
	return &tracer{run: r, ctx: ctx, endpoint: endpoint, isSought: isSought}
}

// findCauses returns the probes that reproduce the effect, and how often it repeated. It tries a start with no probes,
// then all that were sent, and then bisects those.
func (tr *tracer) findCauses(sent []sentProbe) (causes []sentProbe, repeats int) {
	if _, again := tr.playUntilSeen(nil); !again {
		played, again := tr.playUntilSeen(sent)
		if !again {
			return nil, 0
		}
		causes = tr.narrowCauses(sent[:played])
	}
	if repeats = tr.repeat(causes); repeats < strayRepeats && len(causes) < len(sent) {
		return sent, tr.repeat(sent) // it comes at random, so only many probes bring it every time
	}
	return causes, repeats
}

// narrowCauses halves probes for as long as one half is enough.
func (tr *tracer) narrowCauses(probes []sentProbe) []sentProbe {
	for len(probes) > 1 {
		first, second := probes[:len(probes)/2], probes[len(probes)/2:]
		if played, again := tr.playUntilSeen(first); again {
			probes = first[:played]
		} else if played, again := tr.playUntilSeen(second); again {
			probes = second[:played]
		} else {
			break
		}
	}
	return probes
}

// repeat counts the fresh processes in a row, up to strayRepeats, on which the probes reproduce the effect.
func (tr *tracer) repeat(probes []sentProbe) (repeats int) {
	for ; repeats < strayRepeats; repeats++ {
		if _, again := tr.playUntilSeen(probes); !again {
			break
		}
	}
	return repeats
}

// playUntilSeen plays probes on a fresh process until the sought effect shows. It returns how many it played, and
// whether the effect showed.
func (tr *tracer) playUntilSeen(probes []sentProbe) (played int, again bool) {
	r, server := tr.run, tr.run.servers.tracer(tr.endpoint)
	if !tr.restart(server) {
		return 0, false
	}
	for i, p := range probes {
		// A tool that needs a process of its own may have changed this one.
		if i > 0 && probes[i-1].tool != p.tool && probes[i-1].tool.ref.Isolation == core.IsolateProcess {
			if again = tr.waitUntilSeen(server); again || !tr.restart(server) {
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
			if extra, _ := p.tool.ref.Extra(p.probe, got, time.Now()); slices.ContainsFunc(extra, tr.isSought) {
				return played, true
			}
		}
	}
	return played, tr.waitUntilSeen(server)
}

// restart starts a fresh process, discards the effects of the old one, and reports whether the start succeeded.
func (tr *tracer) restart(server Server) bool {
	server.Restart()
	_, _ = server.Outside(tr.ctx, 0) // those of the process before
	return server.Start(tr.ctx) == nil
}

// waitUntilSeen reports whether the effect comes while the server is left alone.
func (tr *tracer) waitUntilSeen(server Server) bool {
	for wait := firstLook; ; wait = min(2*wait, target.Linger) {
		outside, err := server.Outside(tr.ctx, wait)
		if slices.ContainsFunc(
			outside.Effects,
			func(seen background.Sighting) bool { return tr.isSought(seen.Effect) },
		) {
			return true
		}
		if err != nil || wait == target.Linger {
			return false
		}
	}
}
