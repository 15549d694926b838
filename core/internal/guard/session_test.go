package guard

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/fixtures/faulty"
)

// restartable answers an earlier session with status once the number that it returns has been raised.
func restartable(t *testing.T, status int) (*scripted, *atomic.Int32) {
	var starts atomic.Int32
	server := faulty.Handler("none", 0)
	return serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		session := fmt.Sprint(starts.Load())
		if given := r.Header.Get("Mcp-Session-Id"); given != "" && given != session {
			http.Error(w, "no valid session", status)
			return
		}
		w.Header().Set("Mcp-Session-Id", session)
		server.ServeHTTP(w, r)
	})), &starts
}

func TestACallThatNeverRanIsSentOnANewCheckedSession(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound} {
		server, starts := restartable(t, status)
		session := connect(t, Config{Servers: []Server{server}}, nil, mcp.Handshake)
		call(t, session, "echo")
		starts.Add(1)
		wantIn(t, call(t, session, "echo"), "hi")
		server.want(t, "echo echo", "echo echo")

		starts.Add(1)
		server.judgeEcho(core.Refused)
		wantIn(t, call(t, session, "echo"), "it was not run")
		server.want(t, "echo", "")
	}
}

// listing is a Server whose checks need a working session.
type listing struct{ *scripted }

func (s listing) Check(ctx context.Context, tool string, giveWay func()) Finding {
	if _, err := s.client.ListTools(ctx); err != nil {
		return Finding{Verdict: core.Abstained, Reason: "no list"}
	}
	return s.scripted.Check(ctx, tool, giveWay)
}

func TestACheckOrAListThatFindsTheSessionGoneGetsANewOne(t *testing.T) {
	server, starts := restartable(t, http.StatusBadRequest)
	session := connect(t, Config{Servers: []Server{listing{server}}}, nil, mcp.Handshake)
	starts.Add(1)
	wantIn(t, call(t, session, "echo"), "hi")
	starts.Add(1)
	if listed, err := session.ListTools(t.Context(), nil); err != nil || len(listed.Tools) == 0 {
		t.Errorf("listed %v, %v", listed, err)
	}
}

func TestADroppedListenIsReopenedAndNewCardsAreAnnounced(t *testing.T) {
	var listens atomic.Int32
	tools := sdk.NewServer(&sdk.Implementation{Name: "sdk", Version: "1"},
		&sdk.ServerOptions{SupportedProtocolVersions: []string{mcp.Stateless}})
	tools.AddTool(&sdk.Tool{Name: "echo", InputSchema: map[string]any{"type": "object"}}, nil)
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools },
		&sdk.StreamableHTTPOptions{Stateless: true})
	server := serveHTTP(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "subscriptions/listen" && listens.Add(1) == 1 {
			w.Header().Set("Content-Type", "text/event-stream")
			return
		}
		handler.ServeHTTP(w, r)
	}))
	announced := make(chan struct{}, 8)
	agent := sdk.NewClient(&sdk.Implementation{Name: "agent", Version: "1"}, &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { announced <- struct{}{} },
	})
	connect(t, Config{Servers: []Server{server}}, agent, mcp.Handshake)
	if await(t, announced, nil); listens.Load() != 2 {
		t.Errorf("it listened %d times", listens.Load())
	}
}
