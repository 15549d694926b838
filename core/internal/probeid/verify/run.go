package verify

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"touchstone/core"
	"touchstone/core/internal/prose"
)

const (
	// maxAhead is the most probes of one candidate in flight at once.
	maxAhead = 64
	// stepLength is how long a running step goes on before it reports back.
	stepLength = 25 * time.Millisecond
)

// Run carries out a verification. It implements core.Run.
type Run struct {
	q       *Question
	fold    *Fold
	servers servers
	budget  budget
	// For each candidate, outside holds the strays that the log lacks, and
	// resumedAt counts the probes that were sent before this run took over.
	outside   []strays
	resumedAt []int
	// controlTurn lets one candidate's strays at a time be put to the control.
	controlTurn sync.Mutex

	// What follows belongs to the tool being probed.
	tool      *tool
	drawOrder *drawOrder
}

// Resume returns a run that carries on from a log, which may be empty. It
// connects to nothing before its first step.
func (q *Question) Resume(log []core.Observation, connect Connect) *Run {
	r := &Run{q: q, fold: q.Fold(), servers: servers{connect: connect}}
	for _, o := range log {
		r.fold.Apply(o)
	}
	r.fold.judgePendingStep()
	r.outside = make([]strays, len(r.fold.candidates))
	for _, suspect := range r.fold.candidates {
		r.resumedAt = append(r.resumedAt, len(suspect.sent))
	}
	return r
}

// Done implements core.Run.
func (r *Run) Done() bool { return r.fold.closed }

// Snapshot implements core.Run.
func (r *Run) Snapshot() core.Snapshot { return r.fold.Snapshot() }

// Close implements core.Run. No call is in flight between steps.
func (r *Run) Close() ([]core.Observation, error) { return nil, r.servers.close() }

// Step implements core.Run. A step that is interrupted leaves nothing in the
// log, and starts again whole.
func (r *Run) Step(ctx context.Context, pace core.Pace) ([]core.Observation, error) {
	var log []core.Observation
	for until := time.Now().Add(stepLength); !r.Done(); {
		more, err := r.advance(ctx, pace)
		log = append(log, more...)
		if err != nil || pace == core.Stepping || time.Now().After(until) {
			return log, err
		}
	}
	return log, nil
}

// advance takes the next step of a verification: listing the cards, sending the current tool's next probes, or listing
// the cards again at the end.
func (r *Run) advance(ctx context.Context, pace core.Pace) ([]core.Observation, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !r.fold.opened {
		return r.observeCards(ctx, roleCards)
	}
	t := r.fold.current()
	if t != r.tool || r.fold.stopped != "" {
		if r.leaveTool(ctx); ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if t == nil || r.fold.stopped != "" {
		return r.observeCards(ctx, roleRecheck)
	}
	if t != r.tool {
		r.tool, r.drawOrder = t, newDrawOrder(r.q.set.Seed, t)
	}
	r.budget.reset(r.q.set.Budget, r.fold.calls)

	candidates := r.fold.candidatesToProbe(t, nil)
	probes := r.drawWithinBudget(r.probesInFlight(candidates, pace), len(candidates))
	if len(probes) == 0 {
		return r.commitStep(
			nil,
			core.Observation{Role: roleStop, Endpoint: -1, Failure: r.budget.spent(), At: time.Now()},
		), nil
	}
	return r.probe(ctx, probes, candidates)
}

// probesInFlight returns how many probes to send at once. It grows only as probes match, and never exceeds the planned
// number, so that sending ahead wastes few calls.
func (r *Run) probesInFlight(candidates []int, pace core.Pace) int {
	t := r.tool
	if pace == core.Stepping || !t.ref.Pipelined || t.ref.Isolation != core.IsolateNone || t.plan.WithReplacement() {
		return 1
	}
	n := min(maxAhead, t.plan.Probes-t.drawn)
	for _, i := range candidates {
		test := t.checks[i].test
		n = min(n, test.Probes/(1+test.Mismatches))
	}
	return max(1, n)
}

// drawWithinBudget draws up to n probes, and takes their calls from the budget.
// Under a budget it draws one, since where the budget ends must not depend
// on the pace.
func (r *Run) drawWithinBudget(n, candidates int) []int {
	if r.q.set.Budget > 0 {
		n = 1
	}
	var probes []int
	for i := range n {
		probe := r.drawOrder.at(r.tool.drawn + i)
		if !r.budget.take(candidates * len(r.tool.ref.Probes[probe].Calls)) {
			break
		}
		probes = append(probes, probe)
	}
	return probes
}

// commitStep makes one step of some observations, folds it and adds it to log.
func (r *Run) commitStep(log []core.Observation, step ...core.Observation) []core.Observation {
	number := r.fold.step + 1
	for _, o := range step {
		o.Step = number
		r.fold.Apply(o)
		log = append(log, o)
	}
	r.fold.judgePendingStep()
	return log
}

// observeCards lists every candidate's tools in parallel, as one step. At the final listing it first traces stray
// effects.
func (r *Run) observeCards(ctx context.Context, role string) ([]core.Observation, error) {
	step := make([]core.Observation, len(r.fold.candidates))
	traces := make([][]core.Observation, len(step))
	r.budget.reset(r.q.set.Budget, r.fold.calls)
	var starting sync.WaitGroup
	if role == roleCards && r.q.expectsWitness() {
		starting.Go(func() { r.servers.startSpares(ctx, 0, 1, 1) })
	}
	defer starting.Wait()
	inParallel(len(step), func(i int) {
		if role == roleRecheck {
			traces[i] = r.traceStrays(ctx, i)
		}
		o := core.Observation{Role: role, Endpoint: i, At: time.Now(), Failure: r.fold.candidates[i].failure}
		if o.Failure == "" {
			cards, err := r.listCards(ctx, i, role)
			if err == nil {
				o.Reply, err = r.q.encodeCards(cards)
			}
			if err != nil {
				o.Failure = describeFailure(err)
			}
		}
		o.Elapsed = time.Since(o.At)
		step[i] = o
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return r.commitStep(nil, append(slices.Concat(traces...), step...)...), nil
}

// describeFailure formats an error for the log: its message, and then its remedy as a "hint:" line.
func describeFailure(err error) string {
	if remedy := core.Remedy(err); remedy != "" {
		return fmt.Sprintf("%v\nhint: %s", err, remedy)
	}
	return err.Error()
}

// inParallel runs n jobs at once, and waits for them.
func inParallel(n int, job func(i int)) {
	var group sync.WaitGroup
	for i := 1; i < n; i++ {
		group.Go(func() { job(i) })
	}
	if n > 0 {
		job(0)
	}
	group.Wait()
}

// budget counts the calls that may still be made.
type budget struct {
	mu          sync.Mutex // candidates are traced at once
	limit, used int
}

func (b *budget) reset(limit, used int) { b.limit, b.used = limit, used }

// take reserves calls from the budget, and reports whether they fit. A limit of 0 means no limit.
func (b *budget) take(calls int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.limit == 0 {
		return true
	}
	if b.used+calls > b.limit {
		return false
	}
	b.used += calls
	return true
}

// spent returns the message for a budget that has run out.
func (b *budget) spent() string {
	return fmt.Sprintf("the budget of %s is spent", prose.Counted(b.limit, "call"))
}
