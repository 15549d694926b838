package iris

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"touchstone/core"
	"touchstone/core/internal/llm"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// Where an endpoint states no usage, tokens are estimated from text.
const (
	bytesPerToken  = 3
	templateTokens = 12
)

// promptTokens estimates the input tokens of a request.
func promptTokens(r llm.Request) int {
	return templateTokens + (len(r.Prompt)+len(r.System))/bytesPerToken
}

// Price is what a million tokens cost.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
}

// cost returns the price of so many input and output tokens.
func (p Price) cost(input, output int) float64 {
	return (p.Input*float64(input) + p.Output*float64(output)) / 1e6
}

// check returns an error unless both prices are valid amounts.
func (p Price) check() error {
	if !isAmount(p.Input) || !isAmount(p.Output) {
		return core.WithRemedy(fmt.Errorf("the price %g,%g is not two amounts", p.Input, p.Output),
			"give what a million tokens cost, such as "+remedy.Price.With("2.5,10"))
	}
	return nil
}

// isAmount reports whether x is finite and not negative.
func isAmount(x float64) bool { return x >= 0 && !math.IsInf(x, 1) }

// Allowance bounds what a run spends. A bound of zero means no limit.
type Allowance struct {
	Calls   int
	MaxCost float64
	Price   Price
}

// Check reports an allowance that cannot be enforced.
func (a Allowance) Check() error {
	switch {
	case !isAmount(a.MaxCost):
		return core.WithRemedy(fmt.Errorf("the cost cap %g is not an amount", a.MaxCost),
			"give one such as "+remedy.MaxCost.With("0.50"))
	case a.MaxCost > 0 && a.Price == Price{}:
		return core.WithRemedy(fmt.Errorf("%s needs a price", remedy.MaxCost),
			fmt.Sprintf("add %s, per million tokens", remedy.Price.With("IN,OUT")))
	}
	return a.Price.check()
}

// causeAllowance is the cause of a stop that the user's own bounds made.
const causeAllowance llm.Cause = "allowance"

// ErrAllowance is wrapped by the error of a run that its budget or its cost
// cap has stopped.
var ErrAllowance = errors.New("is spent")

// meter keeps a run within its allowance. A call in flight is taken to cost the most that it can, so
// the cap holds with any concurrency.
type meter struct {
	Allowance

	mu              sync.Mutex
	calls, inFlight int
	spent, reserved float64
	// callEnded is closed, and replaced, whenever a call ends.
	callEnded chan struct{}
}

// worstCost is what a request costs if its answer uses the whole token cap.
func (m *meter) worstCost(r llm.Request) float64 { return m.Price.cost(promptTokens(r), r.MaxTokens) }

// reserve counts a call and sets its worst cost aside. It waits while calls in flight may yet leave
// room for it, and fails when they cannot.
func (m *meter) reserve(ctx context.Context, r llm.Request) error {
	for {
		wait, err := m.tryReserve(m.worstCost(r))
		if wait == nil {
			return err
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tryReserve reserves cost and returns nothing, or returns a channel to wait on before trying again,
// or fails because the allowance is spent.
func (m *meter) tryReserve(cost float64) (wait <-chan struct{}, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.Calls > 0 && m.calls >= m.Calls:
		return nil, fmt.Errorf("the budget of %s %w", prose.Counted(m.Calls, "call"), ErrAllowance)
	case m.MaxCost == 0 || m.spent+m.reserved+cost <= m.MaxCost:
		m.calls, m.inFlight, m.reserved = m.calls+1, m.inFlight+1, m.reserved+cost
		return nil, nil
	case m.inFlight == 0:
		return nil, fmt.Errorf("the cost cap of %g %w", m.MaxCost, ErrAllowance)
	}
	if m.callEnded == nil {
		m.callEnded = make(chan struct{})
	}
	return m.callEnded, nil
}

// release replaces a call's reservation by what it really used.
func (m *meter) release(r llm.Request, used llm.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.inFlight, m.reserved = m.inFlight-1, m.reserved-m.worstCost(r)
	m.spent += m.Price.cost(used.Input, used.Output)
	if m.callEnded != nil {
		close(m.callEnded)
		m.callEnded = nil
	}
}

// reset grants the whole allowance again. No call may be in flight.
func (m *meter) reset() { m.calls, m.spent = 0, 0 }

// countLogged adds a logged observation's calls and cost to the totals. A logged stop for a spent allowance resets
// them, so that a resumed run gets the allowance again.
func (m *meter) countLogged(o core.Observation) {
	r := recordOf(o)
	m.calls, m.spent = m.calls+o.Calls, m.spent+m.Price.cost(r.Input, r.Output)
	if o.Role == roleStop && r.Cause == causeAllowance {
		m.reset()
	}
}

// Used returns what a log has used of the allowance.
func (a Allowance) Used(log []core.Observation) (calls int, cost float64) {
	m := meter{Allowance: a}
	for _, o := range log {
		m.countLogged(o)
	}
	return m.calls, m.spent
}
