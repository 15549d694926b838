package app

import (
	"context"
	"sync"

	"touchstone/core"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/journal"
	"touchstone/core/internal/probeid/verifysession"
)

// Live is an open session: a run that is stored as it goes. It is safe for
// concurrent use, and reading it never waits for an endpoint.
type Live struct {
	session *journal.Session
	engine  engine
	// verification is set for a verification, and models for a run that calls language models.
	verification *verifysession.Session
	models       *iris.Run

	inquiring sync.Mutex // held while the operator's own probes are in flight
}

// engine is what differs between the kinds of session, beside the run itself.
type engine interface {
	// newFold returns the state before the first step.
	newFold() core.Fold
	// next starts the run that follows the finished one, or returns nil.
	next() (*Live, error)
	// restart starts a new session that asks the same question.
	restart() (*Live, error)
}

// Snapshot returns the state after the latest step, at once.
func (l *Live) Snapshot() core.Snapshot { return l.session.Snapshot() }

// Step advances the run, and does nothing once it is done. A verdict is
// committed before any snapshot shows it. After an error, what was observed
// is kept and the session can be resumed.
func (l *Live) Step(ctx context.Context, pace core.Pace) error { return l.session.Step(ctx, pace) }

// Finish runs to the end, and calls progress, if it is not nil, after each
// step. It returns the last snapshot, with an error too.
func (l *Live) Finish(ctx context.Context, progress func(core.Snapshot)) (core.Snapshot, error) {
	l.Revive()
	return l.session.Finish(ctx, progress)
}

// Revive reopens a session that abstained only because its endpoint failed or
// its budget ran out, so that the next step carries on. It reports whether
// this was such a session.
func (l *Live) Revive() bool { return l.models != nil && l.session.ChangeRun(l.models.Revive) }

// At returns the state as it was after the given step, with no new calls.
func (l *Live) At(step int) (core.Snapshot, error) {
	if now := l.Snapshot(); step >= now.Step {
		return now, nil
	}
	return l.session.Replay(l.engine.newFold(), step), nil
}

// Label sets the session's name and note.
func (l *Live) Label(name, note string) error { return l.session.Label(name, note) }

// Next starts the run that follows a finished one, such as the verification
// that follows the admission of a diff. It returns nil when none does.
func (l *Live) Next(_ context.Context) (*Live, error) {
	if snap := l.Snapshot(); !snap.Done || snap.Session.Imported {
		return nil, nil
	}
	return l.engine.next()
}

// Restart starts a new session that asks the same question. The receiver is
// left as it is.
func (l *Live) Restart(_ context.Context) (*Live, error) {
	if err := l.session.CheckCallable(); err != nil {
		return nil, err
	}
	return l.engine.restart()
}

// Close ends a step in flight, stops every child process and commits the log.
// Snapshots and the log can still be read afterwards. It does not repeat a
// failure to store that the last step has returned.
func (l *Live) Close() error {
	err := l.session.Close()
	// Closing has cancelled the operator's own probes. Wait until their servers have stopped.
	l.inquiring.Lock()
	defer l.inquiring.Unlock()
	return err
}
