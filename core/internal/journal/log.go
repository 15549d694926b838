package journal

import (
	"fmt"
	"sync"
	"time"

	"touchstone/core"
)

// commitDelay is how long observations of a running session may wait, so that
// many share one commit.
const commitDelay = 200 * time.Millisecond

// sessionLog holds a session's log in memory, and commits it in groups.
type sessionLog struct {
	store core.SessionStore
	id    string

	committing sync.Mutex // held for the length of a commit; guards committed
	committed  int

	mu       sync.Mutex
	log      []core.Observation
	progress core.Progress
	dirty    bool
	timer    *time.Timer
	failed   error // why the last commit failed
}

// add extends the log and arranges for a commit. It returns the error of an
// earlier commit, so that a run stops when it cannot be stored.
func (l *sessionLog) add(log []core.Observation, p core.Progress) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(log) == 0 && p == l.progress {
		return l.failed
	}
	l.log, l.progress, l.dirty = append(l.log, log...), p, true
	if l.timer == nil {
		l.timer = time.AfterFunc(commitDelay, func() { _ = l.commit() }) // kept in l.failed
	}
	return l.failed
}

// commit stores all that was added. What fails to be stored stays pending.
func (l *sessionLog) commit() error {
	l.committing.Lock()
	defer l.committing.Unlock()

	l.mu.Lock()
	if l.timer != nil {
		l.timer.Stop()
	}
	pending, progress, dirty := l.log[l.committed:], l.progress, l.dirty
	l.timer, l.dirty = nil, false
	l.mu.Unlock()
	if !dirty {
		return nil
	}

	err := l.store.Append(l.id, l.committed, pending, progress)
	if err == nil {
		l.committed += len(pending)
	} else {
		err = fmt.Errorf("save session %s: %w", l.id, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.failed, l.dirty = err, l.dirty || err != nil
	return err
}

// observations returns the log so far. It must not be changed.
func (l *sessionLog) observations() []core.Observation {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.log[:len(l.log):len(l.log)]
}
