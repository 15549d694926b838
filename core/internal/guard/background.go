package guard

import (
	"context"
	"time"

	"touchstone/core/internal/failure"
)

const (
	// quietGap is how long the agent must have left its connection alone before the background sends probes on it.
	quietGap = 250 * time.Millisecond
	// turnPoll is how often a paused check asks whether it may go on.
	turnPoll = 20 * time.Millisecond
	// idleLimit is how long after the agent's last call findings are still renewed.
	idleLimit = time.Hour
	// maxTries bounds the background checks of a tool on a server that keeps announcing new cards.
	maxTries = 3
)

// Ahead is a tool that can be checked before a call needs it.
type Ahead struct {
	Tool string
	// OnServing means that its probes go on the connection that serves the agent.
	OnServing bool
	// OnceCalled leaves it alone until the agent has called it.
	OnceCalled bool
}

// checkAhead checks one tool after another as each falls due, until the connection ends.
func (l *connection) checkAhead(agentReady <-chan struct{}) {
	select {
	case <-agentReady:
	case <-l.lifetime.Done():
		return
	}
	tools := l.upstream.ToolsToCheckAhead()
	for l.lifetime.Err() == nil && l.Err() == nil {
		check, wait := l.startDue(tools)
		if check != nil {
			<-check.done
			continue
		}
		select {
		case <-l.wake:
		case <-time.After(wait):
		case <-l.lifetime.Done():
		}
	}
}

// wakeBackground makes checkAhead look again at what is due.
func (l *connection) wakeBackground() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// startDue starts the check of a tool that is due, preferring one that the agent uses. If there is none, it says how
// long that will last.
func (l *connection) startDue(tools []Ahead) (_ *runningCheck, wait time.Duration) {
	u, now := l.upstream, time.Now()
	if wait = idleLimit; !u.guard.prefers(u) {
		return nil, wait
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	var next *Ahead
	for i, t := range tools {
		if _, refused := u.refused[t.Tool]; refused {
			continue
		}
		state := l.state(t.Tool)
		switch at, ok := l.dueAt(t, state, now); {
		case !ok:
		case at.After(now):
			wait = min(wait, at.Sub(now))
		case next == nil || state.calls > l.state(next.Tool).calls:
			next = &tools[i]
		}
	}
	if next == nil {
		return nil, wait
	}
	state := l.state(next.Tool)
	if state.tries++; state.finding != nil && state.finding.cardVersion == l.cardVersion.Load() {
		state.tries = 0
	}
	return l.startCheck(next.Tool, next), 0
}

// dueAt returns when the background should check a tool, if it should at all.
func (l *connection) dueAt(t Ahead, state *toolState, now time.Time) (at time.Time, ok bool) {
	p, limit := state.finding, l.upstream.guard.EveryCalls
	switch {
	case state.running != nil, t.OnceCalled && state.calls == 0, now.Sub(l.lastUsed()) > idleLimit:
		return at, false
	case t.OnServing && state.calls == 0 && l.upstream.written:
		// Its answers may follow what the agent has written, and a refusal would stop other tools too.
		return at, false
	case p == nil || p.cardVersion != l.cardVersion.Load():
		return now, state.tries < maxTries
	case limit > 0 && p.calls >= limit-limit/4:
		return now, true
	}
	return p.renews, !p.renews.IsZero()
}

// beforeFirstWrite gives up any background check that dueAt would no longer start. The caller holds upstream.mu.
func (l *connection) beforeFirstWrite() {
	l.upstream.written = true
	for _, state := range l.tools {
		if check := state.running; check != nil && check.onServing && !check.needed && state.calls == 0 {
			check.givenUp = true
			check.cancel()
		}
	}
}

// renewAfter returns how long after a check the next should begin, given how long a finding stands and a check takes.
// It leaves the server alone for at least half the time, and reports false if a renewal would come too late.
func renewAfter(stands, takes time.Duration) (after time.Duration, ok bool) {
	lead := min(stands/2, max(stands/10, 3*takes))
	after = max(stands-lead, takes)
	return after, after < stands
}

// awaitTurn returns once a background check may take its next step, or ctx ends.
func (l *connection) awaitTurn(ctx context.Context, check *runningCheck) {
	for !l.hasTurn(check) && failure.Sleep(ctx, turnPoll) == nil {
	}
}

// hasTurn reports whether a call waits for this check, or else none waits for another and its probes are in no
// request's way.
func (l *connection) hasTurn(check *runningCheck) bool {
	l.upstream.mu.Lock()
	defer l.upstream.mu.Unlock()
	if check.needed {
		return true
	}
	for _, state := range l.tools {
		if state.running != nil && state.running.needed {
			return false
		}
	}
	return !check.onServing || l.calls.Load() == 0 && time.Since(l.lastUsed()) >= quietGap
}

// markUsed notes that the agent is using the connection now.
func (l *connection) markUsed() { l.usedAfter.Store(int64(time.Since(l.opened))) }

// lastUsed returns when the agent last used the connection, or else when that was opened.
func (l *connection) lastUsed() time.Time { return l.opened.Add(time.Duration(l.usedAfter.Load())) }

// listCards notes the server's cards, so that the agent's first listing does not undo the checks that came before it.
func (l *connection) listCards() {
	if !l.upstream.guard.Background {
		return
	}
	if tools, err := l.ListTools(l.lifetime); err == nil { // the check reports a failure
		l.trackCards(tools)
	}
}

// outdateFindings makes every finding on the connection out of date.
func (l *connection) outdateFindings() {
	l.cardVersion.Add(1)
	l.wakeBackground()
}
