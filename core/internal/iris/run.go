package iris

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/time/rate"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

const (
	// stepsAtOnce bounds the steps of one call of Step.
	stepsAtOnce = 512
	// shutdownWait is how long a run that ends waits for the answers in flight, which are already paid
	// for.
	shutdownWait = time.Second
)

// Script is a fold that knows what is left to ask.
type Script interface {
	core.Fold
	// pendingQueries lists, in order, the queries that are known to be needed.
	pendingQueries() []query
	// wants reports whether a query that was pending is still of use.
	wants(query) bool
	done() bool
	runTotals() *totals
}

// Access is how a run reaches its endpoints.
type Access struct {
	// Names are the endpoints as they are shown.
	Names []string
	// Open connects to an endpoint, which has so far given as many replies to
	// each probe as served counts.
	Open func(endpoint int, served map[string]int) (llm.Client, error)
	// Concurrency is the most queries in flight.
	Concurrency int
	// Recorded says that all answers are at hand, and cost nothing.
	Recorded bool
	Limiter  *rate.Limiter
	Allowance
}

// Run sends the queries that a Script needs. Queries may be in flight ahead of the fold, but it takes
// their answers in the order drawn.
type Run struct {
	script Script
	access Access
	meter  meter

	clients []llm.Client
	served  []map[string]int
	// hasAnswered marks the endpoints that have answered. The first query to each is sent alone, so
	// that a wrong address or key costs one call.
	hasAnswered []bool

	queue []query
	// inFlight holds a channel for each query in flight, in the order drawn.
	inFlight             []chan outcome
	calls, retries       context.Context
	endCalls, endRetries context.CancelFunc
}

// Resume returns a run that has folded log into script. It opens nothing
// before its first step.
func Resume(script Script, access Access, log []core.Observation) *Run {
	n := len(access.Names)
	r := &Run{script: script, access: access, clients: make([]llm.Client, n), hasAnswered: make([]bool, n)}
	r.meter.Allowance = access.Allowance
	for range n {
		r.served = append(r.served, map[string]int{})
	}
	for _, o := range log {
		script.Apply(o)
		r.meter.countLogged(o)
		if o.Endpoint >= 0 && o.Endpoint < n {
			r.served[o.Endpoint][o.Subject] += o.Calls
		}
	}
	return r
}

// Script returns the enrolment, audit or comparison that the run carries out.
func (r *Run) Script() Script { return r.script }

// Done implements core.Run.
func (r *Run) Done() bool { return r.script.done() }

// Snapshot implements core.Run.
func (r *Run) Snapshot() core.Snapshot { return r.script.Snapshot() }

// Revive lets a run continue that stopped only because its endpoint failed or its allowance ran out.
// It reports whether this was such a run.
func (r *Run) Revive() bool {
	totals := r.script.runTotals()
	wasStopped := totals.stopped != ""
	totals.stopped, totals.remedy = "", ""
	return wasStopped
}

// Step implements core.Run.
func (r *Run) Step(ctx context.Context, pace core.Pace) ([]core.Observation, error) {
	width, steps := max(r.access.Concurrency, 1), stepsAtOnce
	if pace == core.Stepping {
		width, steps = 1, 1
	}
	var log []core.Observation
	for len(log) < steps && !r.Done() {
		if err := ctx.Err(); err != nil {
			return log, err
		}
		if err := r.startQueries(width); err != nil {
			return log, err
		}
		if len(log) > 0 && !r.access.Recorded && len(r.inFlight[0]) == 0 {
			break
		}
		select {
		case <-ctx.Done():
			return log, ctx.Err()
		case out := <-r.inFlight[0]:
			r.inFlight = r.inFlight[1:]
			if role := roleOf(out); role != roleStop {
				log = append(log, r.logOutcome(out, role))
				continue
			}
			return r.stop(ctx, log, out)
		}
	}
	if r.Done() {
		log = append(log, r.finishInFlight(shutdownWait)...)
	}
	return log, nil
}

// roleOf returns the role under which an outcome is logged.
func roleOf(out outcome) string {
	switch failure := llm.AsFailure(out.err); {
	case out.err == nil, out.checkup.isResult(failure):
		return roleAnswer
	case failure != nil && failure.Cause == llm.CauseExhausted:
		return roleSpent
	}
	return roleStop
}

// startQueries sends pending queries until width are in flight. Unless it fails, at least one is in
// flight afterwards.
func (r *Run) startQueries(width int) error {
	if r.calls == nil {
		r.calls, r.endCalls = context.WithCancel(context.Background())
		r.retries, r.endRetries = context.WithCancel(r.calls)
	}
	for len(r.inFlight) < width {
		for len(r.queue) > 0 && !r.script.wants(r.queue[0]) {
			r.queue = r.queue[1:]
		}
		if len(r.inFlight) > 0 && (len(r.queue) == 0 || !r.hasAnswered[r.queue[0].endpoint]) {
			break
		}
		if len(r.queue) == 0 {
			r.queue = r.script.pendingQueries()
		}
		q := withSoundCap(r.script, r.queue[0])
		if r.clients[q.endpoint] == nil {
			client, err := r.access.Open(q.endpoint, r.served[q.endpoint])
			if err != nil {
				return err
			}
			r.clients[q.endpoint] = client
		}
		r.queue = r.queue[1:]
		result := make(chan outcome, 1)
		r.inFlight = append(r.inFlight, result)
		calls, retries, client, hasAnswered := r.calls, r.retries, r.clients[q.endpoint], r.hasAnswered[q.endpoint]
		go func() { result <- r.askWithRetries(calls, retries, q, client, hasAnswered) }()
	}
	return nil
}

// logOutcome makes an observation of an outcome, and applies it to the script. An answer that the
// script no longer wants does not count as a new step.
func (r *Run) logOutcome(out outcome, role string) core.Observation {
	o := core.Observation{
		Step: max(r.script.runTotals().step, 1), Role: role, Endpoint: out.endpoint, Subject: out.question.ID,
		Probe: r.served[out.endpoint][out.question.ID], Calls: out.calls, At: out.at.UTC(), Elapsed: out.elapsed,
	}
	if role == roleAnswer && r.script.wants(out.query) || role == roleStop {
		o.Step = r.script.runTotals().step + 1
	}
	if out.err != nil {
		o.Failure = out.err.Error()
	}
	if failure := llm.AsFailure(out.err); failure != nil && role == roleAnswer {
		out.Cause = failure.Cause
	}
	o.Reply, _ = json.Marshal(out.record) // strings and integers always encode
	r.hasAnswered[out.endpoint] = r.hasAnswered[out.endpoint] || role == roleAnswer
	r.served[out.endpoint][o.Subject] += out.calls
	r.script.Apply(o)
	return o
}

// stop logs the answers that were in flight, and then the failure. A script
// with a verdict to give ends there; any other returns the error.
func (r *Run) stop(ctx context.Context, log []core.Observation, failed outcome) ([]core.Observation, error) {
	failed.err = failed.withRemedy(r.access.Names[failed.endpoint])
	wait := shutdownWait
	if failed.Cause == causeAllowance || failed.Cause == llm.CauseQuota {
		wait = maxRetryAfter // the endpoint works, so what is in flight will come
	}
	defer context.AfterFunc(ctx, r.endCalls)()
	log = append(log, r.finishInFlight(wait)...)
	if !r.script.wants(failed.query) {
		return append(log, r.logOutcome(failed, roleLost)), nil
	}
	log = append(log, r.logOutcome(failed, roleStop))
	if failed.Cause == causeAllowance {
		r.meter.reset()
	}
	if r.Done() {
		return log, nil
	}
	return log, failed.err
}

// finishInFlight waits up to wait for the queries in flight, cancels the rest, and returns the
// observations of all that made a call.
func (r *Run) finishInFlight(wait time.Duration) []core.Observation {
	if r.calls == nil {
		return nil
	}
	r.endRetries()
	defer time.AfterFunc(wait, r.endCalls).Stop()
	var log []core.Observation
	for _, result := range r.inFlight {
		if out := <-result; out.err == nil {
			log = append(log, r.logOutcome(out, roleAnswer))
		} else if out.calls > 0 {
			log = append(log, r.logOutcome(out, roleLost))
		}
	}
	r.endCalls()
	r.inFlight, r.queue, r.calls = nil, nil, nil
	return log
}

// Close implements core.Run.
func (r *Run) Close() ([]core.Observation, error) {
	late := r.finishInFlight(shutdownWait)
	for _, client := range r.clients {
		if client != nil {
			client.Close()
		}
	}
	return late, nil
}
