package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"touchstone/core/internal/failure"
	"touchstone/core/internal/redirect"
	"touchstone/fixtures/faulty"
)

func sdkServer(versions ...string) func(*http.Request) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "sdk", Version: "1"},
		&sdk.ServerOptions{SupportedProtocolVersions: versions})
	schema := `{"type":"object","properties":{"text":{"type":"string","x-mcp-header":"Text"},` +
		`"more":{"type":"object","properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}}`
	server.AddTool(&sdk.Tool{Name: "echo", InputSchema: json.RawMessage(schema)},
		func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			text := Text(Member(r.Params.Arguments, "text"))
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil
		})
	return func(*http.Request) *sdk.Server { return server }
}

func TestEveryVersionOfTheSDKServer(t *testing.T) {
	for _, version := range Versions() {
		handlers := map[string]http.Handler{
			"events": sdk.NewStreamableHTTPHandler(sdkServer(version),
				&sdk.StreamableHTTPOptions{Stateless: version == Stateless}),
			"json": sdk.NewStreamableHTTPHandler(sdkServer(version),
				&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}),
		}
		if version != Stateless {
			handlers["sse"] = sdk.NewSSEHandler(sdkServer(version), nil)
		}
		for name, handler := range handlers {
			t.Run(version+"/"+name, func(t *testing.T) {
				c := mustDial(t, Config{URL: serve(t, handler)})
				if _, err := c.ListTools(t.Context()); err != nil || c.Info().Protocol != version ||
					c.Info().Name != "sdk" {
					t.Fatalf("info = %+v, %v", c.Info(), err)
				}
				for _, text := range []string{"plain", " é\n", "=?base64?eA==?="} {
					args := With([]byte(`{"more":{"n":1.0}}`), "text", Quote(text))
					reply, err := c.CallTool(t.Context(), "echo", args)
					if firstText(reply) != text {
						t.Errorf("echo of %q = %s%s, %v", text, reply.Result, reply.Error, err)
					}
				}
			})
		}
	}
}

func TestAnotherHostIsNeverFollowed(t *testing.T) {
	other := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the other host got a request with %q", r.Header)
	}))
	pointers := map[string]http.Handler{
		"302": http.RedirectHandler(other, http.StatusFound),
		"307": http.RedirectHandler(other, http.StatusTemporaryRedirect),
		"endpoint event": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other)
		}),
	}
	for name, pointer := range pointers {
		t.Run(name, func(t *testing.T) {
			_, err := Dial(t.Context(), Config{URL: serve(t, pointer), Headers: map[string]string{"X-Key": "secret"}})
			wantError(t, err, redirect.ErrOtherHost, strings.TrimSuffix(other, "/mcp"))
		})
	}
}

func TestRedirectOnTheSameHostKeepsTheCall(t *testing.T) {
	for _, code := range []int{http.StatusMovedPermanently, http.StatusTemporaryRedirect} {
		mux, server := http.NewServeMux(), faulty.Handler("none", 0)
		mux.Handle("/mcp", http.RedirectHandler("/moved", code))
		mux.HandleFunc("/moved", func(w http.ResponseWriter, r *http.Request) {
			dump, _ := httputil.DumpRequest(r, true)
			if text := strings.ToLower(string(dump)); !strings.Contains(text, "x-key: secret") ||
				strings.Contains(text, "touchstone") || strings.Contains(text, "inspect") {
				t.Errorf("the request lacks its key, or names the product:\n%s", dump)
			}
			server.ServeHTTP(w, r)
		})
		wantUsable(t, mustDial(t, Config{URL: serve(t, mux), Headers: map[string]string{"X-Key": "secret"}}))
	}
}

// onCalls serves tool calls with a handler of their own.
func onCalls(call func(w http.ResponseWriter, id []byte)) http.HandlerFunc {
	server := faulty.Handler("none", 0)
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if Text(Member(body, "method")) == "tools/call" {
			call(w, Member(body, "id"))
			return
		}
		w.Header().Set("Mcp-Session-Id", "s")
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		server.ServeHTTP(w, r)
	}
}

func TestBrokenStreamIsResumed(t *testing.T) {
	var id atomic.Value
	mux := http.NewServeMux()
	mux.Handle("/", onCalls(func(w http.ResponseWriter, call []byte) {
		id.Store(call)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "id: 7\rretry: 1\rdata:\r\r")
	}))
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Last-Event-Id") == "7" && r.Header.Get("Mcp-Session-Id") == "s" {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, "data: {\"id\":%s,\ndata: \"result\":%s}\n\n", id.Load(), exactCount)
		}
	})
	wantUsable(t, mustDial(t, Config{URL: serve(t, mux)}))
}

func TestHTTPFailuresAreNoAnswers(t *testing.T) {
	for _, tc := range []struct {
		code       int
		body, text string
		kind       error
	}{
		{
			500, `{"jsonrpc":"2.0","id":2,"error":{"code":-32603,"message":"upstream is down"}}`,
			"HTTP 500: upstream is down", nil,
		},
		{404, "", "ended the session", failure.Closed},
		{200, "<html>Sign in</html>", "<html>Sign in", failure.Malformed},
		{202, "", "no answer", failure.Malformed},
	} {
		c := mustDial(t,
			Config{URL: serve(t, onCalls(func(w http.ResponseWriter, _ []byte) { http.Error(w, tc.body, tc.code) }))})
		_, err := echo(t.Context(), c, "")
		wantError(t, err, tc.kind, tc.text)
	}
}

func TestErrorsOmitTheURL(t *testing.T) {
	url := serve(t, faulty.Handler("crash-at-start", 0))
	_, err := Dial(t.Context(), Config{URL: url + "?key=hunter2"})
	if wantError(t, err, failure.Closed, ""); strings.Contains(err.Error(), "hunter2") {
		t.Errorf("error = %v", err)
	}
}
