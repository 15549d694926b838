package guard

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"touchstone/core"
	"touchstone/core/internal/mcp"
)

// started returns a channel that names each check as it starts. A check then runs hold, if there is one.
func (s *scripted) started(hold func(ctx context.Context, tool string, giveWay func())) <-chan string {
	names := make(chan string, 100)
	s.during = func(ctx context.Context, tool string, giveWay func()) {
		if giveWay == nil {
			names <- tool + " for a call"
		} else {
			names <- tool
		}
		if hold != nil {
			hold(ctx, tool, giveWay)
		}
	}
	return names
}

func wantStarts(t *testing.T, started <-chan string, names ...string) {
	t.Helper()
	for _, want := range names {
		if got := await(t, started, nil); got != want {
			t.Fatalf("the next check is of %s; want %s", got, want)
		}
	}
}

func TestToolsAreCheckedBeforeTheyAreCalled(t *testing.T) {
	server := plain(t)
	server.ahead = []Ahead{{Tool: "paid", OnceCalled: true}, {Tool: "echo", OnServing: true}, {Tool: "count"}}
	server.verdicts["count"] = core.Refused
	started := server.started(nil)
	session := connect(t, Config{Servers: []Server{server}, Background: true}, nil, mcp.Handshake)
	wantStarts(t, started, "echo", "count")
	if _, err := session.ListTools(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	wantIn(t, call(t, session, "echo"), "hi")
	wantIn(t, call(t, session, "count"), "error: ", "It is refused")
	server.want(t, "echo count", "echo")
}

func TestACalledToolGoesFirstAndExitStopsTheBackground(t *testing.T) {
	server := plain(t)
	server.ahead = []Ahead{{Tool: "endless"}, {Tool: "echo"}}
	stopped := make(chan bool, 1)
	started := server.started(func(ctx context.Context, tool string, _ func()) {
		if tool == "endless" {
			<-ctx.Done()
			stopped <- true
		}
	})
	session := connect(t, Config{Servers: []Server{server}, Background: true}, nil, mcp.Handshake)
	wantStarts(t, started, "endless")
	wantIn(t, call(t, session, "echo"), "hi")
	wantStarts(t, started, "echo for a call")
	session.Close()
	await(t, stopped, nil)
}

func TestAFindingIsRenewedWhileCallsGoOn(t *testing.T) {
	server := plain(t)
	server.ahead = []Ahead{{Tool: "echo"}}
	finish := make(chan bool, 1)
	finish <- true
	started := server.started(func(ctx context.Context, _ string, _ func()) {
		select {
		case <-finish:
		case <-ctx.Done():
		}
	})
	session := connect(t, Config{Servers: []Server{server}, Background: true, EveryCalls: 4}, nil, mcp.Handshake)
	wantStarts(t, started, "echo")
	for range 3 {
		wantIn(t, call(t, session, "echo"), "hi")
	}
	wantStarts(t, started, "echo")
	wantIn(t, call(t, session, "echo"), "hi") // the renewal has not ended
	server.judgeEcho(core.Refused)
	finish <- true
	wantIn(t, call(t, session, "echo"), "error: ", "It is refused")
}

func TestAWriteEndsTheBackgroundCheckOfAToolThatMayReadIt(t *testing.T) {
	server := plain(t)
	server.ahead = []Ahead{{Tool: "echo", OnServing: true}}
	server.judgeEcho(core.Abstained)
	stopped := make(chan bool, 1)
	started := server.started(func(ctx context.Context, _ string, giveWay func()) {
		if giveWay != nil {
			<-ctx.Done()
			stopped <- true
		}
	})
	session := connect(t, Config{Servers: []Server{server}, Background: true}, nil, mcp.Handshake)
	wantStarts(t, started, "echo")
	call(t, session, "count")
	await(t, stopped, nil)
	call(t, session, "echo")
	wantStarts(t, started, "count for a call", "echo for a call")
}

func idleConnection() *connection {
	return &connection{upstream: newUpstream(&guard{}, nil), tools: map[string]*toolState{},
		opened: time.Now().Add(-time.Minute)}
}

func TestTheBackgroundGivesWay(t *testing.T) {
	l, check := idleConnection(), &runningCheck{}
	want := func(when string, onServing, onCopy bool) {
		t.Helper()
		serving := &runningCheck{needed: check.needed, onServing: true}
		if s, c := l.hasTurn(serving), l.hasTurn(check); s != onServing || c != onCopy {
			t.Errorf("%s: may probe the serving connection: %v, a copy: %v", when, s, c)
		}
	}
	want("when idle", true, true)
	l.calls.Add(1)
	want("during a request", false, true)
	l.state("other").running = &runningCheck{needed: true}
	want("while a call waits for another check", false, false)
	check.needed = true
	want("once a call waits for this one", true, true)
}

func TestWhatFallsDue(t *testing.T) {
	l := idleConnection()
	now := l.lastUsed()
	l.upstream.written = true
	good, outdated := &cachedFinding{renews: now.Add(time.Minute)}, &cachedFinding{cardVersion: -1}
	for name, tc := range map[string]struct {
		tool  Ahead
		state toolState
		now   time.Time
		want  time.Time
	}{
		"unchecked":                       {now: now, want: now},
		"before it expires":               {state: toolState{finding: good}, now: now, want: good.renews},
		"not for an agent that has gone":  {state: toolState{finding: good}, now: now.Add(2 * idleLimit)},
		"after new cards":                 {state: toolState{finding: outdated}, now: now, want: now},
		"not again and again":             {state: toolState{tries: maxTries}, now: now},
		"not on live data that is unused": {tool: Ahead{OnServing: true}, state: toolState{finding: good}, now: now},
		"on live data that is used": {
			Ahead{OnServing: true}, toolState{finding: good, calls: 1}, now, good.renews,
		},
	} {
		if at, ok := l.dueAt(tc.tool, &tc.state, tc.now); ok == tc.want.IsZero() || ok && !at.Equal(tc.want) {
			t.Errorf("%s: due at %v, %v; want %v", name, at, ok, tc.want)
		}
	}
	for takes, want := range map[time.Duration]time.Duration{1: 900, 100: 700, 400: 500, 900: 900, 1000: 0} {
		if after, ok := renewAfter(1000, takes); ok != (want > 0) || ok && after != want {
			t.Errorf("a check of %d is renewed after %d, %v; want %d", takes, after, ok, want)
		}
	}
}

func TestProgressRisesFromTheWaitIntoTheServersOwn(t *testing.T) {
	backend := sdk.NewServer(&sdk.Implementation{Name: "slow", Version: "1"}, nil)
	heardLast := make(chan bool)
	sdk.AddTool(backend, &sdk.Tool{Name: "work"},
		func(ctx context.Context, r *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
			for step := range 3 {
				err := r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
					ProgressToken: r.Params.GetProgressToken(), Progress: float64(step), Total: 2,
				})
				if err != nil {
					return nil, nil, err
				}
			}
			select {
			case <-heardLast:
			case <-ctx.Done():
			}
			return &sdk.CallToolResult{}, nil, nil
		})
	server := serveHTTP(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return backend }, nil))
	heardTwo := make(chan bool)
	server.during = func(ctx context.Context, _ string, _ func()) {
		select {
		case <-heardTwo:
		case <-ctx.Done():
		}
	}
	var mu sync.Mutex
	var heard []float64
	client := sdk.NewClient(&sdk.Implementation{Name: "agent", Version: "1"}, &sdk.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) {
			mu.Lock()
			defer mu.Unlock()
			if heard = append(heard, r.Params.Progress); len(heard) == 2 {
				close(heardTwo)
			}
			if r.Params.Progress == 2 && r.Params.Total == 2 {
				close(heardLast)
			}
		},
	})
	session := connect(t, Config{Servers: []Server{server}, ProgressEvery: time.Millisecond}, client, mcp.Handshake)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if _, err := session.CallTool(ctx,
		&sdk.CallToolParams{Name: "work", Meta: sdk.Meta{"progressToken": "é<1>"}}); err != nil {
		t.Fatal(err)
	}
	mu.Lock()
	defer mu.Unlock()
	n := len(heard)
	if n < 5 || !slices.IsSorted(heard) || len(slices.Compact(slices.Clone(heard))) != n || heard[n-2] != 1 {
		t.Errorf("progress = %v", heard)
	}
}
