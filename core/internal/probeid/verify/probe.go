package verify

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

// attempts is how often a probe is sent before it counts as unanswered.
// A time-out uses up two, since each costs so long.
const attempts = 4

// backoff is the wait before a probe is sent again to a server that turned it away.
var backoff = failure.Backoff{
	First: 250 * time.Millisecond, Max: 30 * time.Second, MaxRequested: 30 * time.Second,
	Applies: func(err error) bool {
		var status *mcp.StatusError
		return errors.As(err, &status) || errors.Is(err, failure.Throttled) || errors.Is(err, failure.Login)
	},
}

// attempt is one playing of a probe.
type attempt struct {
	core.Observation
	err error
}

// probe sends probes to candidates, all at once, and then folds the answers in
// drawn order, one step for each probe.
func (r *Run) probe(ctx context.Context, probes, candidates []int) ([]core.Observation, error) {
	first := make([]attempt, len(probes)*len(candidates))
	inParallel(len(first), func(i int) {
		first[i] = r.firstAttempt(ctx, candidates[i%len(candidates)], probes[i/len(candidates)])
	})

	var log, step []core.Observation
	var wanted []int
	for n := range probes {
		if wanted = r.fold.candidatesToProbe(r.tool, wanted[:0]); len(wanted) == 0 {
			break
		}
		step = step[:0]
		for i, candidate := range candidates {
			if a := &first[n*len(candidates)+i]; slices.Contains(wanted, candidate) {
				step = append(
					step,
					r.retryUntilAnswered(ctx, r.servers.forProbes(candidate, r.tool.ref.Isolation), *a)...)
				a.Calls = 0
			}
		}
		step = r.confirmMismatches(ctx, step)
		if err := ctx.Err(); err != nil {
			return log, err
		}
		log = r.commitStep(log, step...)
	}

	// Calls whose answers came too late to matter were made all the same.
	unused := core.Observation{
		Step:     r.fold.step,
		Role:     roleUnused,
		Endpoint: -1,
		Subject:  r.tool.ref.Name,
		At:       time.Now(),
	}
	for _, a := range first {
		unused.Calls += a.Calls
	}
	if unused.Calls > 0 {
		r.fold.Apply(unused)
		r.fold.judgePendingStep()
		log = append(log, unused)
	}
	return log, nil
}

// firstAttempt plays a probe on a candidate. It reuses a known answer, and leaves out a probe that calls a tool which
// may not be called.
func (r *Run) firstAttempt(ctx context.Context, candidate, probe int) attempt {
	o := core.Observation{Role: roleProbe, Endpoint: candidate, Subject: r.tool.ref.Name, Probe: probe}
	if known, ok := r.tool.checks[candidate].known[probe]; ok {
		known.Calls, known.Elapsed = 0, 0
		return attempt{Observation: known}
	}
	for _, call := range r.tool.ref.Probes[probe].Calls {
		if r.fold.candidates[candidate].uncallable[call.Tool] {
			o.Role, o.At = roleOmit, time.Now()
			return attempt{Observation: o}
		}
	}
	return r.play(ctx, r.servers.forProbes(candidate, r.tool.ref.Isolation), o)
}

// play sends the probe that o names once, and scores the reply.
func (r *Run) play(ctx context.Context, server Server, o core.Observation) attempt {
	t := r.tool.ref
	calls := t.Probes[o.Probe].Calls
	if o.Role != roleControl {
		calls = r.q.calls(calls)
	}
	o.Calls, o.At = len(calls), time.Now()
	got, err := server.Play(ctx, calls, t.Isolation)
	o.Elapsed = time.Since(o.At)
	if err != nil || bytes.Equal(got, t.Want(o.Probe)) {
		return attempt{o, err}
	}

	o.Reply, o.ScoredBy = got, canon.Version
	o.Score = r.q.measure(t, r.fold.scoring.Compare, o.Probe, got, o.At)
	// A login error that the trusted server gives too is behaviour, not a failure.
	if o.Score > 0 {
		err = transcript.Parse(got).Unanswered()
		if err != nil && transcript.Parse(t.Want(o.Probe)).Unanswered() != nil {
			err = nil
		}
	}
	return attempt{o, err}
}

// retryUntilAnswered tries a probe again until it is answered, and returns every attempt.
func (r *Run) retryUntilAnswered(ctx context.Context, server Server, a attempt) []core.Observation {
	var log []core.Observation
	left := attempts
	// The last attempt's observation holds the failure, and the caller checks ctx.
	_ = failure.Retry(ctx, backoff, func(n int) (bool, error) {
		if n > 1 {
			if !r.budget.take(a.Calls) {
				return false, a.err
			}
			again := core.Observation{Role: a.Role, Endpoint: a.Endpoint, Subject: a.Subject, Probe: a.Probe}
			a.Role = roleRetry
			log = append(log, a.Observation)
			a = r.play(ctx, server, again)
		}
		if a.err == nil {
			return false, nil
		}
		a.Failure = describeFailure(a.err)
		if left--; errors.Is(a.err, failure.Timeout) {
			left--
		}
		return left > 0 && !errors.Is(a.err, failure.TooLarge), a.err
	})
	return append(log, a.Observation)
}

// confirmMismatches sends a probe that differed to the control, if there is one. Unless that differs too, it repeats
// the probe on fresh connections to each candidate that differed. It returns step with those observations added.
func (r *Run) confirmMismatches(ctx context.Context, step []core.Observation) []core.Observation {
	var differed []core.Observation
	for _, o := range step {
		if o.Role == roleProbe && o.Failure == "" && r.differs(o) &&
			r.tool.checks[o.Endpoint].test.Verdict == core.Undecided {
			differed = append(differed, o)
		}
	}
	if len(differed) == 0 {
		return step
	}
	if r.q.set.Control && slices.ContainsFunc(differed, func(o core.Observation) bool { return r.tool.wrong(&o) > 0 }) {
		control := len(r.fold.candidates)
		step = append(step, r.repeat(ctx, r.servers.main(control), roleControl, control, differed[0].Probe)...)
		if last := step[len(step)-1]; last.Failure != "" || last.Score > 0 && r.tool.wrong(&last) > 0 {
			return step
		}
	}
	for _, o := range differed {
		if r.fold.onlyKnownStrays(r.tool, o) || !r.tool.takesWitness(o.Probe) {
			continue
		}
		for n, wrong := 1, r.tool.wrong(&o); r.tool.plan.Confirms(n, wrong); n++ {
			if n == 2 && r.q.set.Confined && !r.q.set.Serving { // it differed twice, so the rest are likely needed
				r.servers.startSpares(ctx, o.Endpoint, n, r.tool.plan.Repeats-1)
			}
			step = append(
				step,
				r.repeat(ctx, r.servers.spare(o.Endpoint, n, o.Subject), roleConfirm, o.Endpoint, o.Probe)...)
			last := step[len(step)-1]
			if last.Failure != "" || !r.differs(last) {
				break
			}
			wrong += r.tool.wrong(&last)
		}
	}
	return step
}

// differs reports whether a reply's distance is above what is allowed for the current tool.
func (r *Run) differs(o core.Observation) bool {
	return o.Score > r.fold.allowedDistance(r.tool)
}

// repeat sends a probe that differed to another connection.
func (r *Run) repeat(ctx context.Context, server Server, role string, endpoint, probe int) []core.Observation {
	o := core.Observation{Role: role, Endpoint: endpoint, Subject: r.tool.ref.Name, Probe: probe}
	if !r.budget.take(len(r.tool.ref.Probes[probe].Calls)) {
		o.Failure, o.At = r.budget.spent(), time.Now()
		return []core.Observation{o}
	}
	return r.retryUntilAnswered(ctx, server, r.play(ctx, server, o))
}
