package guard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"time"

	"touchstone/core/internal/mcp"
)

// Progress must rise with every notification, and a server's own may start at zero. So the guard counts in steps
// that are too small to show, and lifts any value of the server's that would not be above its own.
const (
	progressStep         = 1e-6
	defaultProgressEvery = time.Second
)

// waitingProgress tells the agent that a call is still waiting. A nil one does nothing.
type waitingProgress struct {
	agent *agent
	token json.RawMessage

	mu sync.Mutex
	// timer is nil once the wait is over. sent counts the steps that the agent has been told of.
	timer *time.Timer
	sent  int
}

// startProgress starts to report on a tool call, if it has a progress token. The caller calls end before it replies.
func (g *guard) startProgress(m mcp.Message) (p *waitingProgress, end func()) {
	if m.Method != "tools/call" {
		return nil, func() {}
	}
	token := mcp.Member(m.Params, "_meta", "progressToken")
	if token == nil || string(token) == "null" {
		return nil, func() {}
	}
	p = &waitingProgress{agent: g.agent, token: token}
	every := cmp.Or(g.ProgressEvery, defaultProgressEvery)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(every, func() { p.report(every) })
	g.progress.Store(tokenKey(token), p)
	return p, func() {
		p.stop()
		g.progress.CompareAndDelete(tokenKey(token), p)
	}
}

// tokenKey is the same for any two spellings of a token that is a string.
func tokenKey(token json.RawMessage) string {
	if len(token) > 0 && token[0] == '"' {
		return `"` + mcp.Text(token)
	}
	return string(token)
}

// report sends a notification, and arranges for the next.
func (p *waitingProgress) report(next time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil {
		return
	}
	p.agent.notify("notifications/progress", fmt.Appendf(nil, `{"progressToken":%s,"progress":%s,"message":%s}`,
		p.token, p.nextStep(), mcp.Quote("Touchstone is checking the server before it forwards this call")))
	p.timer.Reset(next)
}

func (p *waitingProgress) nextStep() json.RawMessage {
	p.sent++
	return strconv.AppendFloat(nil, float64(p.sent)*progressStep, 'f', 6, 64)
}

// stop ends the guard's own notifications.
func (p *waitingProgress) stop() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
}

// risingProgress returns a server's progress notification, changed only if it would not rise above the guard's own.
func (g *guard) risingProgress(params json.RawMessage) json.RawMessage {
	found, _ := g.progress.Load(tokenKey(mcp.Member(params, "progressToken")))
	p, ok := found.(*waitingProgress)
	if !ok {
		return params
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	value, err := strconv.ParseFloat(string(mcp.Member(params, "progress")), 64)
	if err != nil || p.sent == 0 || value >= float64(p.sent+1)*progressStep {
		return params
	}
	return mcp.With(params, "progress", p.nextStep())
}
