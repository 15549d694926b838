package mcp

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/fixtures/faulty"
)

const exactCount = `{"content":[],"structuredContent":{"stars":9007199254740993,"share":1.0}}`

func echo(ctx context.Context, c *Client, text string) (string, error) {
	reply, err := c.CallTool(ctx, "echo", With(nil, "text", Quote(text)))
	return firstText(reply), err
}

func wantUsable(t *testing.T, c *Client) {
	t.Helper()
	if reply, err := c.CallTool(t.Context(), "count", nil); err != nil || string(reply.Result) != exactCount {
		t.Errorf("count = %s, %v; want %s", reply.Result, err, exactCount)
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v; want %v with %q in it", err, kind, text)
	}
}

func TestServersThatStillWork(t *testing.T) {
	for _, fault := range []string{
		"none", "banner", "slow-start", "init-or-exit", "init-or-ignore", "stateless", "oldest", "paged", "bad-cards",
		"pings",
	} {
		onEachTransport(t, fault, func(t *testing.T, cfg Config) {
			c := mustDial(t, cfg)
			version := map[string]string{"stateless": Stateless, "oldest": "2024-11-05"}[fault]
			if info := c.Info(); info.Name != "faulty" || version != "" && info.Protocol != version {
				t.Errorf("info = %+v", info)
			}
			tools, err := c.ListTools(t.Context())
			if err != nil || len(tools) < 2 || tools[1].Name != "echo" || !tools[1].ReadOnly {
				t.Fatalf("tools = %+v, %v", tools, err)
			}
			var calls errgroup.Group
			for i := range 20 {
				calls.Go(func() error {
					want := fmt.Sprintf("line\n%d é", i)
					if got, err := echo(t.Context(), c, want); got != want {
						return errors.Join(err, fmt.Errorf("echo of %q = %q", want, got))
					}
					return nil
				})
			}
			if err := calls.Wait(); err != nil {
				t.Error(err)
			}
			wantUsable(t, c)
		})
	}
}

func TestBannerIsKept(t *testing.T) {
	onEachTransport(t, "banner", func(t *testing.T, cfg Config) {
		if got := mustDial(t, cfg).Printed(); !slices.Contains(got, "Server v1.0 listening") {
			t.Errorf("printed = %q", got)
		}
	})
}

func TestFallsBackToSSE(t *testing.T) {
	wantUsable(t, mustDial(t, Config{URL: serve(t, faulty.Handler("sse-only", 0))}))
}

func TestOddCardsAreKept(t *testing.T) {
	onEachTransport(t, "bad-cards", func(t *testing.T, cfg Config) {
		tools, err := mustDial(t, cfg).ListTools(t.Context())
		var got []string
		for _, tool := range tools {
			got = append(got, fmt.Sprint(tool.Name, " ", tool.ReadOnly, " ", tool.InputSchema != nil))
		}
		want := []string{
			"count true true", "echo true true", "cyclic true true", "boolean true true", "bare true false",
			"mistyped false true",
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("tools = %q, %v", got, err)
		}
	})
}

func TestEndlessToolLists(t *testing.T) {
	onEachTransport(t, "cursor-loop", func(t *testing.T, cfg Config) {
		_, err := mustDial(t, cfg).ListTools(t.Context())
		wantError(t, err, nil, `repeats the cursor "again"`)
	})
	_, err := mustDial(t, child("faulty", "cursor-endless")).ListTools(t.Context())
	wantError(t, err, nil, "limit of 10000 pages")
}

func TestServersThatDoNotStart(t *testing.T) {
	onEachTransport(t, "silent", func(t *testing.T, cfg Config) {
		cfg.Timeout = 100 * time.Millisecond
		_, err := Dial(t.Context(), cfg)
		wantError(t, err, failure.Timeout, "in 200ms")
	})
	onEachTransport(t, "future", func(t *testing.T, cfg Config) {
		_, err := Dial(t.Context(), cfg)
		wantError(t, err, errVersion, "2099-01-01")
	})
	_, err := Dial(t.Context(), child("faulty", "crash-at-start"))
	wantError(t, err, failure.Closed, "(exit status 1); it last printed: fatal: the database is on fire")

	_, err = Dial(t.Context(), Config{Cmd: func() (*exec.Cmd, error) { return exec.Command("no-such-program"), nil }})
	if wantError(t, err, exec.ErrNotFound, "no-such-program"); core.Remedy(err) == "" {
		t.Error("a missing program has no remedy")
	}
}

func TestCallsThatAreNeverAnswered(t *testing.T) {
	for _, fault := range []string{"hang", "deaf"} {
		onEachTransport(t, fault, func(t *testing.T, cfg Config) {
			c := mustDial(t, cfg)
			if _, err := c.ListTools(t.Context()); err != nil {
				t.Fatal(err)
			}
			// More than a pipe holds, so that a blocking write would hang.
			params := With([]byte(`{"name":"echo"}`), "arguments", With(nil, "text", Quote(strings.Repeat("x", 1<<18))))
			_, err := c.callWithin(t.Context(), 100*time.Millisecond, "tools/call", params)
			wantError(t, err, failure.Timeout, "no answer to tools/call in 100ms")
			if fault == "hang" {
				wantUsable(t, c)
			}
		})
	}
}

func TestCallsWithoutAnAnswer(t *testing.T) {
	for _, tc := range []struct {
		fault string
		kind  error
		text  string
	}{
		{"crash", failure.Closed, ""},
		{"deep", failure.Malformed, "limit of 1000"},
		{"nan", failure.Malformed, "NaN"},
		{"needs-input", failure.Incomplete, "asks for input"},
		{"task", failure.Incomplete, "starts a task"},
	} {
		onEachTransport(t, tc.fault, func(t *testing.T, cfg Config) {
			c := mustDial(t, cfg)
			_, err := echo(t.Context(), c, "")
			if wantError(t, err, tc.kind, tc.text); tc.fault != "crash" {
				wantUsable(t, c)
			}
		})
	}
}

func TestLargeReplies(t *testing.T) {
	for fault, size := range map[string]int{"reply-65k": 65 << 10, "reply-5m": 5 << 20} {
		onEachTransport(t, fault, func(t *testing.T, cfg Config) {
			if got, err := echo(t.Context(), mustDial(t, cfg), ""); err != nil || len(got) != size {
				t.Errorf("got %d bytes, %v; want %d", len(got), err, size)
			}
		})
	}
}

func TestHugeReplyIsNotReadWhole(t *testing.T) {
	url := serve(t, faulty.Handler("reply-200m", 0))
	for _, cfg := range []Config{child("faulty", "reply-200m"), {URL: url}, {URL: url, SSE: true}} {
		c := mustDial(t, cfg)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := echo(t.Context(), c, "")
		runtime.ReadMemStats(&after)
		wantError(t, err, ErrTooLarge, "limit of 32 MB")
		if used := after.TotalAlloc - before.TotalAlloc; used > 5*MaxMessage {
			t.Errorf("refusing it allocated %d MB", used>>20)
		}
	}
}

func TestNumbersAreExact(t *testing.T) {
	onEachTransport(t, "rounded", func(t *testing.T, cfg Config) {
		reply, err := mustDial(t, cfg).CallTool(t.Context(), "count", nil)
		if want := strings.Replace(exactCount, "993", "992", 1); err != nil || string(reply.Result) != want {
			t.Errorf("count = %s, %v", reply.Result, err)
		}
	})
}

func TestRefusedCalls(t *testing.T) {
	for _, sse := range []bool{false, true} {
		_, err := echo(t.Context(), mustDial(t, Config{URL: serve(t, faulty.Handler("unauthorized", 0)), SSE: sse}), "")
		wantError(t, err, failure.Login, "HTTP 401: the token has expired")

		_, err = echo(t.Context(), mustDial(t, Config{URL: serve(t, faulty.Handler("throttled", 0)), SSE: sse}), "")
		wantError(t, err, failure.Throttled, "HTTP 429")
		if status, ok := errors.AsType[*StatusError](err); !ok || status.RetryAfter != time.Second {
			t.Errorf("error = %#v; want a wait of a second", err)
		}
	}
}

func TestEscapesAreVisibleInErrors(t *testing.T) {
	onEachTransport(t, "escapes", func(t *testing.T, cfg Config) {
		reply, err := mustDial(t, cfg).CallTool(t.Context(), "echo", nil)
		if err != nil || !strings.Contains(string(reply.Error), `\u001b[2J`) {
			t.Fatalf("error reply = %s, %v", reply.Error, err)
		}
		wantError(t, &rejection{"tools/call", reply.Error}, nil, `\x1b[2J\x1b]0;owned\x07`)
	})
}

func TestRewrittenCardsAreSeen(t *testing.T) {
	onEachTransport(t, "rewriter", func(t *testing.T, cfg Config) {
		c := mustDial(t, cfg)
		for calls := range 4 {
			tools, err := c.ListTools(t.Context())
			if err != nil || strings.Contains(tools[1].Description, "keys") != (calls == 3) {
				t.Fatalf("after %d calls: %+v, %v", calls, tools, err)
			}
			wantUsable(t, c)
		}
	})
}
