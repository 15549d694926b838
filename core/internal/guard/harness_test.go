package guard

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"touchstone/core"
	"touchstone/core/internal/mcp"
)

// scripted is a Server whose findings the test dictates. Every tool is
// verified unless it is told otherwise.
type scripted struct {
	url   string
	ahead []Ahead
	// during, if set, is the work of each check.
	during func(ctx context.Context, tool string, giveWay func())

	mu               sync.Mutex
	verdicts         map[string]core.Verdict
	checks, received []string
	checkFirst       []string
	client           *mcp.Client
}

func serveHTTP(t *testing.T, h http.Handler) *scripted {
	web := httptest.NewServer(h)
	t.Cleanup(func() {
		web.CloseClientConnections()
		web.Close()
	})
	return &scripted{url: web.URL + "/mcp", verdicts: map[string]core.Verdict{}}
}

func (s *scripted) String() string                    { return s.url }
func (s *scripted) ToolsToCheckAhead() []Ahead        { return s.ahead }
func (s *scripted) Disables(string) bool              { return false }
func (s *scripted) OnlyReads(tool string) bool        { return tool != "count" }
func (s *scripted) Hide(text string) string           { return text }
func (s *scripted) Instructions(given string) string  { return given }
func (s *scripted) ToolsToCheckFirst(string) []string { return s.checkFirst }

func (s *scripted) Dial(ctx context.Context, host *mcp.Host) (client *mcp.Client, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.client, err = mcp.Dial(ctx, mcp.Config{URL: s.url, Host: host})
	return s.client, err
}

func (s *scripted) AdmittedCards(listed []mcp.Tool) (cards []json.RawMessage) {
	for _, tool := range listed {
		cards = append(cards, tool.Raw)
	}
	return cards
}

func (s *scripted) Check(ctx context.Context, tool string, giveWay func()) Finding {
	if s.during != nil {
		s.during(ctx, tool, giveWay)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checks = append(s.checks, tool)
	verdict := s.verdicts[tool]
	if verdict == core.Undecided {
		verdict = core.Verified
	}
	return Finding{Verdict: verdict, Reason: "it is " + string(verdict), Session: "s-" + tool}
}

func (s *scripted) Forwarded(tool string, _ json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.received = append(s.received, tool)
}

func (s *scripted) judgeEcho(verdict core.Verdict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.verdicts["echo"] = verdict
}

// want compares the tools checked and those forwarded since it was last called.
func (s *scripted) want(t *testing.T, checks, received string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if c, r := strings.Join(s.checks, " "), strings.Join(s.received, " "); c != checks || r != received {
		t.Errorf("checked %q and forwarded %q; want %q and %q", c, r, checks, received)
	}
	s.checks, s.received = nil, nil
}

// start runs a guard until the test ends, and returns the agent's ends of it.
func start(t *testing.T, cfg Config) (io.ReadCloser, io.WriteCloser) {
	cfg.Reference, cfg.Log = "ref", func(string) {}
	if cfg.Every == 0 {
		cfg.Every = time.Hour
	}
	fromAgent, toGuard := io.Pipe()
	fromGuard, toAgent := io.Pipe()
	done := make(chan error)
	go func() {
		err := Serve(t.Context(), cfg, fromAgent, toAgent)
		toAgent.Close()
		done <- err
	}()
	t.Cleanup(func() {
		toGuard.Close()
		fromGuard.Close()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return fromGuard, toGuard
}

func connect(t *testing.T, cfg Config, client *sdk.Client, version string) *sdk.ClientSession {
	t.Helper()
	if client == nil {
		client = sdk.NewClient(&sdk.Implementation{Name: "agent", Version: "1"}, nil)
	}
	in, out := start(t, cfg)
	session, err := client.Connect(t.Context(), &sdk.IOTransport{Reader: in, Writer: out},
		&sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

// call returns a result's text, which starts with "error: " for a tool error.
func call(t *testing.T, session *sdk.ClientSession, tool string) string {
	t.Helper()
	result, err := session.CallTool(t.Context(),
		&sdk.CallToolParams{Name: tool, Arguments: map[string]string{"text": "hi"}})
	if err != nil {
		t.Fatal(err)
	}
	var text string
	if result.IsError {
		text = "error: "
	}
	for _, block := range result.Content {
		text += block.(*sdk.TextContent).Text
	}
	return text
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

// await returns what comes next on a channel. It calls poke, if there is one,
// for as long as nothing does.
func await[T any](t *testing.T, from <-chan T, poke func()) (value T) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); {
		if poke != nil {
			poke()
		}
		select {
		case value = <-from:
			return value
		case <-time.After(50 * time.Millisecond):
		}
	}
	t.Fatal("nothing came")
	return value
}
