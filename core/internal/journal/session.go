// Package journal stores a run as it goes, so that it can be shown and resumed.
// It knows nothing of what the run asks.
package journal

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"time"

	"touchstone/core"
)

// ErrClosed is the error of using a session after Close.
var ErrClosed = errors.New("the session is closed")

// Run is a run whose result can be stored.
type Run interface {
	core.Run
	// SaveResult stores what a finished run made, given its whole log. It is called before the session is
	// committed as done, and again if the session is resumed after a failure.
	SaveResult(log []core.Observation) error
}

// Session steps a run and stores its log. It is safe for concurrent use, and
// reading it never waits for an endpoint.
type Session struct {
	// CommitEveryStep is for answers that cost money. It is set before the first step.
	CommitEveryStep bool

	log *sessionLog

	// closing is cancelled by Close, to end a step that is in flight.
	closing context.Context
	cancel  context.CancelFunc

	stepping sync.Mutex // guards the three below
	run      Run
	closed   bool
	unsaved  error // why the last step could not be stored

	mu       sync.Mutex
	snapshot core.Snapshot
}

// WithNewID returns s with a random id, and the present as its starting time.
func WithNewID(s core.Session) core.Session {
	var id [5]byte
	_, _ = rand.Read(id[:]) // crypto/rand does not fail
	s.ID, s.Started = hex.EncodeToString(id[:]), time.Now().UTC()
	return s
}

// Open returns the session s, whose stored log run has already folded. It calls and stores nothing.
func Open(store core.SessionStore, s core.Session, run Run, log []core.Observation) *Session {
	j := &Session{run: run, snapshot: run.Snapshot()}
	j.log = &sessionLog{store: store, id: s.ID, log: log, committed: len(log), progress: s.Progress}
	j.closing, j.cancel = context.WithCancel(context.Background())
	if !s.Done {
		j.snapshot = unfinished(j.snapshot)
	}
	j.snapshot.Session = s
	return j
}

// Create stores a new session with its run's settings, before its first step. If that fails, it closes the session.
func (j *Session) Create(settings []byte) error {
	if err := j.log.store.CreateSession(j.Snapshot().Session, settings); err != nil {
		return errors.Join(err, j.Close())
	}
	return nil
}

// Snapshot returns the state after the latest step, at once.
func (j *Session) Snapshot() core.Snapshot {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.snapshot
}

// Log returns the observations so far, which must not be changed.
func (j *Session) Log() []core.Observation { return j.log.observations() }

// CheckCallable fails for an imported session. Its settings name commands and
// URLs that someone else chose, so it can be read but never run.
func (j *Session) CheckCallable() error {
	if s := j.Snapshot().Session; s.Imported {
		return core.WithRemedy(
			fmt.Errorf("session %s was imported, so the endpoints that it names are not called", s.ID),
			"start a run of your own, and name its endpoint")
	}
	return nil
}

// UntilClosed returns a context that ends with ctx or when the session is closed. The caller must call release.
func (j *Session) UntilClosed(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(j.closing, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Closed reports whether Close has been called.
func (j *Session) Closed() bool { return j.closing.Err() != nil }

// Step advances the run, and does nothing once it is done. A verdict is
// committed before any snapshot shows it. After an error, what was observed
// is kept and the session can be resumed.
func (j *Session) Step(ctx context.Context, pace core.Pace) error {
	ctx, release := j.UntilClosed(ctx)
	defer release()

	j.stepping.Lock()
	defer j.stepping.Unlock()
	if j.closed {
		return ErrClosed
	}
	if j.Snapshot().Done {
		return nil
	}
	if err := j.CheckCallable(); err != nil {
		return err
	}

	var log []core.Observation
	var err error
	if !j.run.Done() {
		log, err = j.run.Step(ctx, pace)
	}
	snap := j.run.Snapshot()
	if snap.Done && err == nil {
		err = j.run.SaveResult(append(j.Log(), log...))
	}
	if err != nil {
		// The session is done only once its result is stored. Resuming it tries that again.
		snap = unfinished(snap)
	}

	saveErr := j.log.add(log, snap.Progress())
	if snap.Done || j.CommitEveryStep || pace == core.Stepping || err != nil {
		saveErr = j.log.commit()
	}
	if j.unsaved = saveErr; saveErr != nil {
		snap = unfinished(snap)
	}
	j.publish(snap)
	return errors.Join(err, saveErr)
}

// unfinished returns snap with its verdict removed and Done cleared.
func unfinished(snap core.Snapshot) core.Snapshot {
	snap.Done, snap.Verdict = false, core.Undecided
	return snap
}

// publish makes snap the one that Snapshot returns.
func (j *Session) publish(snap core.Snapshot) {
	j.mu.Lock()
	defer j.mu.Unlock()
	snap.Session = j.snapshot.Session
	snap.Session.Progress = snap.Progress()
	j.snapshot = snap
}

// Finish runs to the end, and calls progress, if it is not nil, after each
// step. It returns the last snapshot, with an error too.
func (j *Session) Finish(ctx context.Context, progress func(core.Snapshot)) (core.Snapshot, error) {
	for !j.Snapshot().Done {
		if err := j.Step(ctx, core.Running); err != nil {
			return j.Snapshot(), err
		}
		if progress != nil {
			progress(j.Snapshot())
		}
	}
	return j.Snapshot(), nil
}

// ChangeRun calls change between two steps, unless the session is closed. If
// change reports that it changed the run, the snapshot is brought up to date.
func (j *Session) ChangeRun(change func() bool) bool {
	j.stepping.Lock()
	defer j.stepping.Unlock()
	if j.closed || !change() {
		return false
	}
	j.publish(j.run.Snapshot())
	return true
}

// Replay applies the log to an empty fold, up to and including step.
func (j *Session) Replay(fold core.Fold, step int) core.Snapshot {
	for _, o := range j.Log() {
		if o.Step > step {
			break
		}
		fold.Apply(o)
	}
	snap := fold.Snapshot()
	snap.Session = j.Snapshot().Session
	return snap
}

// Label sets the session's name and note.
func (j *Session) Label(name, note string) error {
	if err := j.log.store.Label(j.log.id, name, note); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.snapshot.Session.Name, j.snapshot.Session.Note = name, note
	return nil
}

// Close ends a step in flight, closes the run and commits the log. Snapshots
// and the log can still be read afterwards. It does not repeat a failure to
// store that the last step has returned.
func (j *Session) Close() error {
	j.cancel()
	j.stepping.Lock()
	defer j.stepping.Unlock()
	if j.closed {
		return nil
	}
	j.closed = true
	late, err := j.run.Close()
	if len(late) > 0 {
		_ = j.log.add(late, j.Snapshot().Progress()) // the commit below reports
	}
	if saveErr := j.log.commit(); j.unsaved == nil {
		return errors.Join(err, saveErr)
	}
	return err
}
