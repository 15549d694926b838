package admit

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
)

// server is what an admission needs of a target.Target.
type server interface {
	Cards(context.Context) (target.Cards, error)
	Play(context.Context, []core.Call, core.Isolation) ([]byte, error)
	Outside(ctx context.Context, quiet time.Duration) (target.Outside, error)
	Resources(context.Context) []target.Resource
	Restart()
	Close() error
}

// waitLimits says how long an admission waits for one tool.
type waitLimits struct {
	// timeout bounds a call, and one that takes longer than slow is no probe.
	timeout, slow time.Duration
	// wasted bounds the time spent on calls that turn out too slow or unanswered.
	wasted time.Duration
}

// waitLimits returns the time-outs for calls: from the user's, if one is set, or else shorter for a local server
// without credentials.
func (s Setup) waitLimits() waitLimits {
	switch {
	case s.Timeout > 0:
		return waitLimits{s.Timeout, s.Timeout, max(3*s.Timeout, 15*time.Second)}
	case s.Endpoint.Transport == endpoint.Stdio && !s.Credentialed:
		return waitLimits{10 * time.Second, 2 * time.Second, 15 * time.Second}
	}
	return waitLimits{20 * time.Second, 5 * time.Second, 40 * time.Second}
}

func (s Setup) targetOptions(env map[string]string, limiter *rate.Limiter) target.Options {
	o := target.Options{
		Sandbox:  s.Sandbox,
		Seed:     s.Files,
		Readable: s.Readable,
		Timeout:  s.waitLimits().timeout,
		Limiter:  limiter,
		Env:      env,
		Late:     s.late,
	}
	if s.Watch != nil {
		watch := *s.Watch
		watch.Paced = true // to find out whether it is
		o.Watch = &watch
	}
	return o
}

// connection is the live side of an admission: one server at a time, started only
// when something that the log does not hold is asked.
type connection struct {
	// openWith returns a server that is no part of this connection.
	openWith func(Setup, map[string]string) server

	open   func(env map[string]string) server
	env    map[string]string
	server server
	// warm means that the server is known to be up, so that a call's time and
	// its failure are the tool's own.
	warm bool
	// delay is the wait before the next play. It grows with delayed, which counts
	// the plays in a row that were followed by one.
	delay   time.Duration
	delayed int
	// firstListings holds the cards that each process listed before any call, up to a limit.
	firstListings []target.Cards
	// processPool, if set, serves the plays that need a fresh process.
	processPool *processPool
}

// useFreshProcess makes the next call go to a fresh process, on a fresh workspace path.
func (w *connection) useFreshProcess(env map[string]string) {
	w.stopServer()
	w.env = env
}

func (w *connection) stopServer() {
	if w.processPool != nil {
		w.processPool.close()
		w.processPool = nil
	}
	if w.server != nil {
		_ = w.server.Close() // at worst a scratch folder is left behind
	}
	w.server, w.warm = nil, false
}

// ensureStarted starts the server if it is not running, and returns its tool cards.
func (w *connection) ensureStarted(ctx context.Context) (target.Cards, error) {
	fresh := w.server == nil
	if fresh {
		w.server = w.open(w.env)
	}
	cards, err := w.server.Cards(ctx)
	if fresh && err == nil && len(w.firstListings) < noisyListings {
		w.firstListings = append(w.firstListings, cards)
	}
	w.warm = err == nil
	return cards, err
}

// now returns the time in UTC, cut to the milliseconds that a reference stores.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// backoff is the wait before the play that follows a throttled one.
var backoff = failure.Backoff{
	First: 250 * time.Millisecond, Max: 30 * time.Second, MaxRequested: 30 * time.Second,
	Applies: func(err error) bool { return errors.Is(err, failure.Throttled) },
}

// play plays several probes concurrently, and returns an observation for each. A call that gets no answer is a failure
// in its observation. An error means that the server could not be started, or that ctx ended.
func (w *connection) play(ctx context.Context, episodes [][]core.Call, iso core.Isolation) ([]core.Observation, error) {
	var on server
	if iso == core.IsolateProcess && w.processPool != nil {
		on = w.processPool.take(ctx)
	}
	if on != nil {
		defer w.processPool.giveBack(on)
	} else {
		if !w.warm {
			if _, err := w.ensureStarted(ctx); err != nil {
				return nil, err
			}
		}
		on = w.server
	}
	_ = failure.Sleep(ctx, w.delay) // if ctx has ended, the plays fail and say so
	log, errs := make([]core.Observation, len(episodes)), make([]error, len(episodes))
	var group sync.WaitGroup
	for i := range episodes[1:] {
		group.Go(func() { log[i+1], errs[i+1] = observe(ctx, on, episodes[i+1], iso) })
	}
	log[0], errs[0] = observe(ctx, on, episodes[0], iso)
	group.Wait()

	err := errors.Join(errs...)
	if err != nil && ctx.Err() != nil {
		w.stopServer() // an abandoned call may still be at work
		return nil, ctx.Err()
	}
	w.noteOutcome(err)
	return log, nil
}

// noteOutcome sets the back-off before the next play, and marks the connection for a fresh check if err may have broken
// it.
func (w *connection) noteOutcome(err error) {
	w.delayed++
	if w.delay = backoff.Delay(err, w.delayed); w.delay == 0 {
		w.delayed = 0
	}
	if errors.Is(err, failure.Timeout) || errors.Is(err, failure.Closed) || errors.Is(err, failure.TooLarge) {
		w.warm = false
	}
}

// observe plays one probe and returns the observation to log. If it gets no answer, both the observation and the error
// say why.
func observe(ctx context.Context, on server, calls []core.Call, iso core.Isolation) (core.Observation, error) {
	began := time.Now()
	stored, err := on.Play(ctx, calls, iso)
	o := core.Observation{Role: rolePlay, Calls: len(calls), At: now(), Elapsed: time.Since(began)}
	if err == nil {
		err = checkAnswered(transcript.Parse(stored))
	}
	if o.Reply = stored; err != nil {
		recordFailure(&o, err)
	}
	return o, err
}
