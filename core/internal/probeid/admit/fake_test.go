package admit

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
)

// fakeTool takes one integer. It answers with a text, or with no answer at all.
type fakeTool struct {
	name     string
	readOnly bool
	answer   func(p *process, n int) (string, error)
}

// process is what one start of a simulated server knows.
type process struct {
	*world
	env   map[string]string
	state map[string]int
}

// world is a simulated server, however often it is started.
type world struct {
	mu     sync.Mutex
	tools  []fakeTool
	random *rand.Rand
	// calls counts by tool, and starts the processes.
	calls         map[string]int
	total, starts int
	// unused holds further properties of every schema.
	unused string
	// description is every card's, given the calls so far.
	description func(calls int) string
}

func newWorld(tools ...fakeTool) *world {
	return &world{
		tools:       tools,
		random:      rand.New(rand.NewPCG(1, 1)),
		calls:       map[string]int{},
		description: func(int) string { return "" },
	}
}

func (w *world) open(_ Setup, env map[string]string) server { return &process{world: w, env: env} }

func (p *process) Cards(context.Context) (target.Cards, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	cards := target.Cards{Info: mcp.Info{Name: "simulated", Version: "1.2.3"}}
	for _, t := range p.tools {
		cards.Tools = append(cards.Tools, mcp.ParseTool(fmt.Appendf(
			nil,
			`{"name":%q,"description":%q,"annotations":{"readOnlyHint":%v},"inputSchema":{"type":"object",`+
				`"properties":{"n":{"type":"integer"}%s},"required":["n"]}}`,
			t.name,
			p.description(p.total),
			t.readOnly,
			p.unused,
		)))
	}
	return cards, nil
}

func (p *process) Play(ctx context.Context, calls []core.Call, iso core.Isolation) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if p.state == nil || iso == core.IsolateProcess {
		p.state = map[string]int{}
		p.starts++
	}
	var replies []string
	for _, c := range calls {
		reply, err := p.call(c)
		if err != nil {
			return nil, err
		}
		replies = append(replies, reply)
	}
	if iso == core.IsolateProcess {
		p.state = nil
	}
	return []byte(`{"replies":[` + strings.Join(replies, ",") + `]}`), nil
}

func (p *process) call(c core.Call) (string, error) {
	p.calls[c.Tool]++
	p.total++
	var args struct{ N *int }
	if json.Unmarshal(c.Arguments, &args) != nil || args.N == nil {
		return `{"error":{"code":-32602,"message":"n must be an integer"}}`, nil
	}
	for _, t := range p.tools {
		if t.name == c.Tool {
			text, err := t.answer(p, *args.N)
			return textResult(text), err
		}
	}
	return "", fmt.Errorf("no tool %q", c.Tool)
}

func textResult(text string) string {
	return fmt.Sprintf(
		`{"result":{"content":[{"type":"text","text":%s}],"isError":%v}}`,
		mcp.Quote(text),
		strings.HasPrefix(text, "error"),
	)
}

func (p *process) Outside(context.Context, time.Duration) (target.Outside, error) {
	return target.Outside{}, nil
}

func (p *process) Resources(context.Context) []target.Resource { return nil }

func (p *process) Restart() { p.state = nil }

func (p *process) Close() error { return nil }

func double(name string, readOnly bool) fakeTool {
	return fakeTool{
		name,
		readOnly,
		func(_ *process, n int) (string, error) { return fmt.Sprint("twice that is ", 2*n), nil },
	}
}

func testSetup() Setup {
	return Setup{
		Name:     "sim",
		Endpoint: endpoint.Endpoint{Transport: endpoint.Stdio, Command: []string{"sim"}},
		Bank:     24,
		Seed:     1,
	}
}

type outcome struct {
	core.Snapshot
	ref *reference.Reference
	log []core.Observation
}

// finish resumes an admission from a log and runs it to its end.
func (w *world) finish(setup Setup, log []core.Observation) (outcome, error) {
	run := resume(setup, log, w.open)
	defer run.Close()
	for !run.Done() {
		more, err := run.Step(context.Background(), core.Running)
		if log = append(log, more...); err != nil {
			return outcome{Snapshot: run.Snapshot(), log: log}, err
		}
	}
	ref, err := run.Reference()
	return outcome{run.Snapshot(), ref, log}, err
}

func (w *world) admit(t testing.TB, setup Setup) outcome {
	t.Helper()
	o, err := w.finish(setup, nil)
	if err != nil {
		t.Fatal(err)
	}
	return o
}
