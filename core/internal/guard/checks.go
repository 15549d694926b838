package guard

import (
	"context"
	"time"

	"touchstone/core"
)

// cachedFinding is the outcome of a check. If it passed, it lets its tool's calls through on one connection.
type cachedFinding struct {
	Finding
	// renews is when the background should check again. It is zero if that could not end before expires.
	renews, expires time.Time
	cardVersion     int64
	// calls counts the calls that it has let through. othersChecked is set on a skipped tool's once the tools to check
	// first have been. Both are guarded by upstream.mu.
	calls         int
	othersChecked bool
}

// passed reports whether the finding is one that may let calls through.
func (f Finding) passed() bool { return f.Verdict == core.Verified || f.Verdict == core.Skipped }

// toolState is what a connection knows of one tool. It is guarded by upstream.mu.
type toolState struct {
	// finding is the latest, or nil unless that passed.
	finding *cachedFinding
	running *runningCheck
	// calls counts the calls that were let through.
	calls int
	// tries counts the background checks since the last call or timely renewal.
	tries int
}

// runningCheck is a check that has begun.
type runningCheck struct {
	// onServing marks a background check that probes the serving connection.
	background, onServing bool
	cancel                context.CancelFunc
	// needed is set once a call has waited for it, and givenUp if it was cancelled before that. Both are guarded by
	// upstream.mu.
	needed, givenUp bool
	// done closes once result is set.
	done   chan struct{}
	result *cachedFinding
}

// state returns what is known of a tool. The caller holds upstream.mu.
func (l *connection) state(tool string) *toolState {
	if l.tools[tool] == nil {
		l.tools[tool] = &toolState{}
	}
	return l.tools[tool]
}

// isCurrent reports whether p exists, is for the present cards, and has time and calls left.
func (l *connection) isCurrent(p *cachedFinding) bool {
	limit := l.upstream.guard.EveryCalls
	return p != nil && p.cardVersion == l.cardVersion.Load() && time.Now().Before(p.expires) &&
		(limit == 0 || p.calls < limit)
}

// currentFinding returns a tool's finding, after a check if none is current. The check runs to its end even if ctx does
// not, so that the agent's next try finds it done.
func (l *connection) currentFinding(ctx context.Context, tool string) *cachedFinding {
	u := l.upstream
	for {
		u.mu.Lock()
		if refusal, refused := u.refused[tool]; refused {
			u.mu.Unlock()
			return &cachedFinding{Finding: refusal}
		}
		state := l.state(tool)
		if p := state.finding; l.isCurrent(p) {
			u.mu.Unlock()
			return p
		}
		check, joined := state.running, state.running != nil
		if !joined {
			check = l.startCheck(tool, nil)
		}
		check.needed = true
		givenUp := check.givenUp
		u.mu.Unlock()

		select {
		case <-check.done:
		case <-ctx.Done():
			return &cachedFinding{Finding: Finding{Verdict: core.Abstained, Reason: "the call was cancelled"}}
		}
		// A check that began before the call may be out of date already.
		if !joined || !check.result.passed() && !givenUp {
			return check.result
		}
	}
}

// startCheck begins a check of a tool, which is a background one if ahead is set. The caller holds upstream.mu.
func (l *connection) startCheck(tool string, ahead *Ahead) *runningCheck {
	check := &runningCheck{background: ahead != nil, onServing: ahead != nil && ahead.OnServing}
	check.done = make(chan struct{})
	if l.lifetime.Err() != nil {
		check.result = &cachedFinding{Finding: Finding{Verdict: core.Abstained, Reason: unreachable}}
		close(check.done)
		return check
	}
	state := l.state(tool)
	state.running = check
	callsBefore := state.calls
	ctx, cancel := context.WithCancel(l.lifetime)
	check.cancel = cancel
	l.checks.Go(func() {
		defer close(check.done)
		defer cancel()
		check.result = l.runCheck(ctx, tool, check)
		if ctx.Err() == nil || check.result.Verdict != core.Abstained {
			l.upstream.report(tool, check.result.Finding)
		}
		l.keep(tool, check.result, callsBefore)
	})
	return check
}

// runCheck verifies a tool. A background check gives way to the agent between its steps.
func (l *connection) runCheck(ctx context.Context, tool string, check *runningCheck) *cachedFinding {
	probing := int64(1)
	var giveWay func()
	var paused time.Duration
	if check.background {
		if !check.onServing {
			probing = 0
		}
		l.awaitTurn(ctx, check)
		giveWay = func() {
			from := time.Now()
			l.probing.Add(-probing)
			l.awaitTurn(ctx, check)
			l.probing.Add(probing)
			paused += time.Since(from)
		}
	}
	l.firstListing.Do(l.listCards)
	p, began := &cachedFinding{cardVersion: l.cardVersion.Load()}, time.Now()
	l.probing.Add(probing)
	p.Finding = l.upstream.Check(ctx, tool, giveWay)
	l.probing.Add(-probing)

	// Evidence ages while a check is paused.
	now := time.Now()
	stands := l.upstream.guard.Every - paused
	p.expires = now.Add(stands)
	if after, ok := renewAfter(stands, now.Sub(began)-paused); ok {
		p.renews = now.Add(after)
	}
	return p
}

// report tells the operator of a check's outcome.
func (u *upstream) report(tool string, f Finding) {
	u.logf("%s: %s", tool, f)
	u.guard.Activity.Record(core.Event{Tool: u.Hide(tool), Verdict: f.Verdict, Reason: f.Reason, Session: f.Session})
}

// keep makes the outcome of a check the tool's finding. The calls that were let through while it ran count against it.
func (l *connection) keep(tool string, p *cachedFinding, callsBefore int) {
	u := l.upstream
	u.mu.Lock()
	defer u.mu.Unlock()
	state := l.state(tool)
	state.finding, state.running = nil, nil
	switch {
	case p.passed():
		state.finding, p.calls = p, state.calls-callsBefore
	case p.Verdict == core.Refused:
		u.refused[tool] = p.Finding
		if u.firstRefused == "" {
			u.firstRefused = tool
		}
	default:
		state.tries = maxTries // only a call asks again
	}
	l.wakeBackground()
}

// close stops the connection's checks, and then closes it.
func (l *connection) close() {
	l.upstream.mu.Lock()
	l.stop()
	l.upstream.mu.Unlock()
	l.checks.Wait()
	l.Close()
}
