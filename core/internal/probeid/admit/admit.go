// Package admit records a trusted MCP server as a reference.
//
// An admission pins the server's cards, searches it for a bank of probes, plays
// the bank again in fresh processes to learn its noise, and measures its self
// distance on a pass that trained nothing. It is written as one sequential
// script, which depends only on its [Setup] and on the answers that it gets. A
// run resumes by feeding the script its log before it asks anything new.
package admit

import (
	"context"
	"errors"
	"iter"
	"time"

	"golang.org/x/time/rate"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
	"touchstone/core/internal/workspace"
)

// Setup is all that an admission is told. It holds no secret.
type Setup struct {
	Name     string            `json:"name"`
	Endpoint endpoint.Endpoint `json:"endpoint"`
	Sandbox  bool              `json:"sandbox,omitempty"`
	// Files seeds the workspace, and is nil when the server has none.
	Files    workspace.Seed `json:"files,omitempty"`
	Readable []string       `json:"readable,omitempty"`
	// OwnFiles marks Files as the operator's, to which nothing is added.
	OwnFiles bool `json:"own_files,omitempty"`
	// Notes say what was decided for the operator, and are repeated in the report.
	Notes []string `json:"notes,omitempty"`
	// Watch says which effects are recorded, and is nil when none can be.
	Watch *target.Watch `json:"watch,omitempty"`
	// Credentialed means that the endpoint is unconfined and carries a
	// credential, so that only the tools in Only and Allow may be called.
	Credentialed bool `json:"credentialed,omitempty"`
	// Only limits the tools that are probed. Allow names tools that may be
	// called outside a sandbox although they are not marked read-only.
	Only      []string `json:"only,omitempty"`
	Allow     []string `json:"allow,omitempty"`
	CardsOnly bool     `json:"cards_only,omitempty"`
	DryRun    bool     `json:"dry_run,omitempty"`
	// Review logs every effect that is seen, for a [Reader]. With no Name it makes no reference.
	Review bool `json:"review,omitempty"`
	// Bank is the most probes that a tool gets; zero means the default.
	Bank int `json:"bank,omitempty"`
	// Probes are the operator's own. Carried are those of an earlier reference,
	// which are dropped without complaint when their tool is gone.
	Probes  []bank.Probe `json:"probes,omitempty"`
	Carried []bank.Probe `json:"carried,omitempty"`
	// Renewal marks the settings of an earlier reference, whose Only and Allow
	// may name tools that are gone.
	Renewal bool `json:"renewal,omitempty"`
	// Edits are the operator's changes to the masks of an earlier reference, by tool.
	Edits map[string]Edits `json:"edits,omitempty"`
	// CardMasks are the masks that the operator gave its cards.
	CardMasks reference.CardNoise `json:"card_masks,omitempty"`
	Seed      uint64              `json:"seed"`
	// Timeout bounds each call, Rate the calls a second, and Budget the calls
	// in all. Zero means the default, which for the last two is no bound.
	Timeout time.Duration `json:"timeout,omitempty"`
	Rate    float64       `json:"rate,omitempty"`
	Budget  int           `json:"budget,omitempty"`
	// Time bounds the whole admission; zero means DefaultTime.
	Time time.Duration `json:"time,omitempty"`
	// Suspect, if set, is compared with the server during the search.
	Suspect *Suspect `json:"suspect,omitempty"`
	// SkipHosted leaves out the listing of the cards that only a guard needs.
	SkipHosted bool `json:"-"`

	// host, if set, is how the client introduces itself to the server.
	host *mcp.Host
	// late names the tools that the server was found to list late.
	late []string
}

// Edits are masks to add, and the ids of masks to remove.
type Edits struct {
	Add    []canon.Mask `json:"add,omitempty"`
	Remove []string     `json:"remove,omitempty"`
}

// Run is an admission. It implements core.Run.
type Run struct {
	fold   *Fold
	script *script
	next   func() (event, bool)
	stop   func()
	// failed is why the script ended without a reference.
	failed error
}

// event is what the script hands to a step: an observation, or an error that
// interrupts it. After an interruption it asks the same thing again.
type event struct {
	core.Observation
	err error
	// pause ends a step whatever its pace.
	pause bool
}

// Resume returns a run that has folded log. It starts nothing before its first step.
func Resume(setup Setup, log []core.Observation, limiter *rate.Limiter) *Run {
	r := resume(setup, log, func(s Setup, env map[string]string) server {
		options := s.targetOptions(env, limiter)
		options.Host = s.host
		return target.New(s.Endpoint, options)
	})
	r.script.limiter = limiter
	return r
}

// resume returns an admission that continues from log, and starts servers with open.
func resume(setup Setup, log []core.Observation, open func(Setup, map[string]string) server) *Run {
	r := &Run{fold: NewFold(setup), script: newScript(setup, log, open)}
	r.script.openWith = open
	for _, o := range log {
		r.fold.Apply(o)
	}
	return r
}

// events runs the admission's script as an iterator, and stops the server when it ends. The script's error goes to
// r.failed.
func (r *Run) events() iter.Seq[event] {
	return func(yield func(event) bool) {
		r.script.yield = yield
		defer r.script.stopServer()
		r.failed = r.script.run()
	}
}

// stride is how long one step of a running admission goes on.
const stride = 100 * time.Millisecond

// Step plays one probe, or as many as fit a moment when running. The first
// step lists the tools and plans the calls, and makes none of them.
func (r *Run) Step(ctx context.Context, pace core.Pace) ([]core.Observation, error) {
	if r.next == nil {
		r.next, r.stop = iter.Pull(r.events())
	}
	r.script.ctx = ctx
	var log []core.Observation
	for began := time.Now(); !r.Done(); {
		e, more := r.next()
		if !more {
			return log, r.failed
		}
		if e.err != nil {
			return log, e.err
		}
		log = append(log, e.Observation)
		r.fold.Apply(e.Observation)
		if e.pause || e.Calls > 0 && (pace == core.Stepping || time.Since(began) > stride) {
			break
		}
	}
	return log, nil
}

// Done reports whether the reference is complete.
func (r *Run) Done() bool { return r.fold.done }

// Snapshot returns the state so far.
func (r *Run) Snapshot() core.Snapshot { return r.fold.Snapshot() }

// Reference returns what a finished admission recorded, which for a dry run is nil, as it may be for a review.
func (r *Run) Reference() (*reference.Reference, error) {
	if !r.Done() {
		return nil, errors.New("the admission is not finished")
	}
	if r.next == nil {
		// The log was complete, so the script needs no answer and yields nothing.
		r.script.ctx = context.Background()
		r.script.yield = func(event) bool { return false }
		r.failed = r.script.run()
		r.next, r.stop = func() (event, bool) { return event{}, false }, func() {}
	}
	return r.script.result, r.failed
}

// Close stops the server.
func (r *Run) Close() ([]core.Observation, error) {
	if r.stop != nil {
		r.stop()
	}
	return nil, nil
}
