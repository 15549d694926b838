package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/target"
)

// call is what a fake server is asked: its tool's argument, and how many calls
// this connection has had.
type call struct {
	tool   string
	n, nth int
}

// fake describes a server whose tools take a number and double it.
type fake struct {
	reply func(call) ([]byte, error)
	cards func(nth int) (target.Cards, error)
	calls atomic.Int64
}

func text(format string, args ...any) []byte {
	return fmt.Appendf(
		nil,
		`{"replies":[{"result":{"content":[{"type":"text","text":%s}]}}]}`,
		mcp.Quote(fmt.Sprintf(format, args...)),
	)
}

func double(c call) ([]byte, error) { return text("%d", 2*c.n), nil }

func honest() *fake { return &fake{reply: double} }

// wrongIf is off by one on the calls that it picks.
func wrongIf(pick func(call) bool) *fake {
	return &fake{reply: func(c call) ([]byte, error) {
		if pick(c) {
			return text("%d", 2*c.n+1), nil
		}
		return double(c)
	}}
}

func card(name, description string) mcp.Tool {
	schema := `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`
	return mcp.Tool{
		Name:        name,
		Description: description,
		ReadOnly:    true,
		InputSchema: json.RawMessage(schema),
		Raw: fmt.Appendf(
			nil,
			`{"name":%q,"description":%q,"inputSchema":%s,"annotations":{"readOnlyHint":true}}`,
			name,
			description,
			schema,
		),
	}
}

func (f *fake) listing(tools ...mcp.Tool) *fake {
	f.cards = func(int) (target.Cards, error) { return target.Cards{Tools: tools}, nil }
	return f
}

type fakeConnection struct {
	*fake
	ref *reference.Reference
	nth atomic.Int64
}

func (c *fakeConnection) Cards(context.Context) (target.Cards, error) {
	if c.cards == nil {
		return c.ref.Cards, nil
	}
	return c.cards(int(c.nth.Load()))
}

func (c *fakeConnection) Play(_ context.Context, calls []core.Call, iso core.Isolation) ([]byte, error) {
	if iso == core.IsolateProcess {
		c.Restart()
	}
	var args struct{ N int }
	_ = json.Unmarshal(calls[0].Arguments, &args) // a bad argument reads as zero
	c.calls.Add(1)
	return c.reply(call{calls[0].Tool, args.N, int(c.nth.Add(1))})
}

func (c *fakeConnection) Start(context.Context) error { return nil }

func (c *fakeConnection) Outside(context.Context, time.Duration) (target.Outside, error) {
	return target.Outside{}, nil
}

func (c *fakeConnection) Restart()     { c.nth.Store(0) }
func (c *fakeConnection) Close() error { return nil }

// admitted is the reference of an honest server with the named tools.
func admitted(bank int, tools ...string) *reference.Reference {
	ref := &reference.Reference{Name: "ref"}
	for _, name := range tools {
		probes := make([]reference.Probe, bank)
		for n := range probes {
			reply := reference.Reply{Transcript: text("%d", 2*n), At: time.Unix(1e9, 0)}
			probes[n] = reference.Probe{
				Calls: []core.Call{{Tool: name, Arguments: fmt.Appendf(nil, `{"n":%d}`, n)}}, Success: true,
				Replies: []reference.Reply{reply, reply, reply}, HeldOut: []reference.Reply{reply},
			}
		}
		t := reference.NewTool(name, probes, nil)
		t.ReadOnly, t.Pipelined = true, true
		ref.Tools, ref.Cards.Tools = append(ref.Tools, t), append(ref.Cards.Tools, card(name, "doubles"))
	}
	return ref
}

// trial is a question with fake endpoints. A control comes after the candidates.
type trial struct {
	*Question
	connect Connect
}

func newTrial(t testing.TB, ref *reference.Reference, set Settings, servers ...*fake) trial {
	t.Helper()
	set.Reference = ref.Name
	for i := range servers {
		if !set.Control || i < len(servers)-1 {
			set.Candidates = append(set.Candidates, fmt.Sprintf("server%d", i))
		}
	}
	q, err := NewQuestion(ref, set)
	if err != nil {
		t.Fatal(err)
	}
	return trial{q, func(i int, _ bool) Server { return &fakeConnection{fake: servers[i], ref: ref} }}
}

// finish carries a log on to the end.
func (tr trial) finish(t testing.TB, pace core.Pace, log []core.Observation) (core.Snapshot, []core.Observation) {
	t.Helper()
	run := tr.Resume(log, tr.connect)
	for !run.Done() {
		more, err := run.Step(context.Background(), pace)
		if err != nil {
			t.Fatal(err)
		}
		log = append(log, more...)
	}
	return run.Snapshot(), log
}

func verdictOf(t testing.TB, ref *reference.Reference, set Settings, servers ...*fake) core.Snapshot {
	t.Helper()
	snap, _ := newTrial(t, ref, set, servers...).finish(t, core.Running, nil)
	return snap
}

func firstTool(s core.Snapshot) core.ToolCheck { return s.Verification.Candidates[0].Tools[0] }

func coarse() Settings { return Settings{Scoring: core.Scoring{Resolution: 0.2}} }
