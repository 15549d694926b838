package iris

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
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
	return templateTokens + r.PromptBytes()/bytesPerToken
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

// meter keeps a run within its allowance. A call in flight is taken to cost the most that it can, judged by
// its request and by what the endpoints have billed so far, so the cap holds with any concurrency.
type meter struct {
	Allowance

	mu    sync.Mutex
	calls int
	spent float64
	// inFlight holds the size of each call in flight.
	inFlight      []size
	input, output billing
	// callEnded is closed, and replaced, whenever a call ends.
	callEnded chan struct{}
}

// size is the tokens that an honest endpoint bills for a request whose answer uses the whole cap.
type size struct{ input, output int }

func sizeOf(r llm.Request) size { return size{promptTokens(r), r.Cap()} }

// billing is what the replies have shown of how one kind of token is billed.
type billing struct {
	// highest is the most tokens billed for a call, and largest the size of the largest call that was billed.
	highest, largest int
}

// add notes that a call of this size was billed so many tokens.
func (b *billing) add(size, billed int) {
	if billed > 0 {
		b.highest, b.largest = max(b.highest, billed), max(b.largest, size)
	}
}

// worst returns the most tokens that a call of this size is expected to be billed. An endpoint may multiply
// its counts, so a call that is larger than any before is scaled up.
func (b billing) worst(size int) float64 {
	scale := 1.0
	if b.largest > 0 {
		scale = max(scale, float64(size)/float64(b.largest))
	}
	return max(float64(size), scale*float64(b.highest))
}

// worstCost is the most that calls of these sizes are expected to cost.
func (m *meter) worstCost(sizes ...size) (cost float64) {
	for _, s := range sizes {
		cost += (m.Price.Input*m.input.worst(s.input) + m.Price.Output*m.output.worst(s.output)) / 1e6
	}
	return cost
}

// reserve counts a call and sets its worst cost aside. It waits while calls in flight may yet leave
// room for it, and fails when they cannot.
func (m *meter) reserve(ctx context.Context, r llm.Request) error {
	for {
		wait, err := m.tryReserve(sizeOf(r))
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

// tryReserve reserves a call and returns nothing, or returns a channel to wait on before trying again,
// or fails because the allowance is spent.
func (m *meter) tryReserve(call size) (wait <-chan struct{}, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.Calls > 0 && m.calls >= m.Calls:
		return nil, fmt.Errorf("the budget of %s %w", prose.Counted(m.Calls, "call"), ErrAllowance)
	case m.MaxCost == 0 || m.spent+m.worstCost(m.inFlight...)+m.worstCost(call) <= m.MaxCost:
		m.calls, m.inFlight = m.calls+1, append(m.inFlight, call)
		return nil, nil
	case len(m.inFlight) == 0:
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
	call := sizeOf(r)
	i := slices.Index(m.inFlight, call)
	m.inFlight = slices.Delete(m.inFlight, i, i+1)
	m.input.add(call.input, used.Input)
	m.output.add(call.output, used.Output)
	m.spent += m.Price.cost(used.Input, used.Output)
	if m.callEnded != nil {
		close(m.callEnded)
		m.callEnded = nil
	}
}

// reset grants the whole allowance again, and leaves the meter as its log would. No call may be in flight.
func (m *meter) reset() { m.calls, m.spent, m.input.largest, m.output.largest = 0, 0, 0, 0 }

// countLogged adds a logged observation's calls and cost to the totals. A logged stop for a spent allowance resets
// them, so that a resumed run gets the allowance again.
func (m *meter) countLogged(o core.Observation) {
	r := recordOf(o)
	m.calls, m.spent = m.calls+o.Calls, m.spent+m.Price.cost(r.Input, r.Output)
	if o.Calls > 0 { // a log does not hold the sizes of its calls
		m.input.add(0, r.Input/o.Calls)
		m.output.add(0, r.Output/o.Calls)
	}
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
