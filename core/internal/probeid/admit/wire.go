package admit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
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

// patience says how long an admission waits for one tool.
type patience struct {
	// timeout bounds a call, and one that takes longer than slow is no probe.
	timeout, slow time.Duration
	// wasted bounds the time spent on calls that turn out too slow or unanswered.
	wasted time.Duration
}

func (s Setup) patience() patience {
	switch {
	case s.Timeout > 0:
		return patience{s.Timeout, s.Timeout, max(3*s.Timeout, 15*time.Second)}
	case s.Endpoint.Transport == endpoint.Stdio && !s.Credentialed:
		return patience{10 * time.Second, 2 * time.Second, 15 * time.Second}
	}
	return patience{20 * time.Second, 5 * time.Second, 40 * time.Second}
}

func (s Setup) targetOptions(env map[string]string, limiter *rate.Limiter) target.Options {
	o := target.Options{
		Sandbox: s.Sandbox, Seed: s.Files, Readable: s.Readable, Timeout: s.patience().timeout, Limiter: limiter, Env: env,
	}
	if s.Watch != nil {
		watch := *s.Watch
		watch.Paced = true // to find out whether it is
		o.Watch = &watch
	}
	return o
}

// wire is the live side of an admission: one server at a time, started only
// when something that the log does not hold is asked.
type wire struct {
	open   func(env map[string]string) server
	env    map[string]string
	server server
	// warm means that the server is known to be up, so that a call's time and
	// its failure are the tool's own.
	warm bool
	// backoff is how long to hold the next call back.
	backoff time.Duration
	// standby, if set, serves the plays that need a fresh process.
	standby *standby
}

// reopen makes the next call go to a fresh process, on a fresh workspace path.
func (w *wire) reopen(env map[string]string) {
	w.hangUp()
	w.env = env
}

func (w *wire) hangUp() {
	if w.standby != nil {
		w.standby.close()
		w.standby = nil
	}
	if w.server != nil {
		_ = w.server.Close() // at worst a scratch folder is left behind
	}
	w.server, w.warm = nil, false
}

func (w *wire) warmUp(ctx context.Context) (target.Cards, error) {
	if w.server == nil {
		w.server = w.open(w.env)
	}
	cards, err := w.server.Cards(ctx)
	w.warm = err == nil
	return cards, err
}

func (w *wire) observeCards(ctx context.Context) ([]core.Observation, error) {
	cards, err := w.warmUp(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := json.Marshal(cards)
	return []core.Observation{{Role: roleCards, Reply: reply, At: now(), Elapsed: cards.StartTime}}, err
}

// now has the precision that a reference keeps.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// The pause after a throttled call doubles between these.
const (
	firstBackoff   = 250 * time.Millisecond
	longestBackoff = 30 * time.Second
)

// play makes episodes at once. A call that gets no answer is a failure in its
// observation; an error means that the server cannot be asked at all just now.
func (w *wire) play(ctx context.Context, episodes [][]core.Call, iso core.Isolation) ([]core.Observation, error) {
	var on server
	if iso == core.IsolateProcess && w.standby != nil {
		on = w.standby.take(ctx)
	}
	if on != nil {
		defer w.standby.giveBack(on)
	} else {
		if !w.warm {
			if _, err := w.warmUp(ctx); err != nil {
				return nil, err
			}
		}
		on = w.server
	}
	if w.backoff > 0 {
		select {
		case <-time.After(w.backoff):
		case <-ctx.Done():
		}
	}
	log, errs := make([]core.Observation, len(episodes)), make([]error, len(episodes))
	var group sync.WaitGroup
	for i := range episodes[1:] {
		group.Go(func() { log[i+1], errs[i+1] = observe(ctx, on, episodes[i+1], iso) })
	}
	log[0], errs[0] = observe(ctx, on, episodes[0], iso)
	group.Wait()

	err := errors.Join(errs...)
	if err != nil && ctx.Err() != nil {
		w.hangUp() // an abandoned call may still be at work
		return nil, ctx.Err()
	}
	w.heed(err)
	return log, nil
}

// heed prepares the next play for how the last one went.
func (w *wire) heed(err error) {
	var status *mcp.StatusError
	switch {
	case errors.As(err, &status) && status.RetryAfter > 0:
		w.backoff = min(status.RetryAfter, longestBackoff)
	case errors.Is(err, mcp.ErrThrottled):
		w.backoff = min(cmp.Or(2*w.backoff, firstBackoff), longestBackoff)
	default:
		w.backoff = 0
	}
	if errors.Is(err, mcp.ErrTimeout) || errors.Is(err, mcp.ErrClosed) || errors.Is(err, mcp.ErrTooLarge) {
		w.warm = false
	}
}

func observe(ctx context.Context, on server, calls []core.Call, iso core.Isolation) (core.Observation, error) {
	began := time.Now()
	stored, err := on.Play(ctx, calls, iso)
	o := core.Observation{Role: rolePlay, Calls: len(calls), At: now(), Elapsed: time.Since(began)}
	if err != nil {
		o.Failure = err.Error()
		return o, err
	}
	played := transcript.Parse(stored)
	if transcript.Flooded(played.Effects) {
		o.Failure = "the server " + played.Effects[0].String()
		return o, mcp.ErrClosed
	}
	if o.Failure = played.Unanswered(); o.Failure == "" {
		o.Reply = stored
	} else if throttled(o.Failure) {
		err = mcp.ErrThrottled
	}
	return o, err
}
