package mcp

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// withSession opens a session, and leaves every other request to answer.
func withSession(answer func(w http.ResponseWriter, r *http.Request, m Message)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch m, _ := parseMessage(body); {
		case m.Method == "initialize":
			w.Header().Set("Mcp-Session-Id", "s")
			http.SetCookie(w, &http.Cookie{Name: "node", Value: "b"})
			fmt.Fprintf(w, `{"id":%s,"result":{"protocolVersion":"2025-06-18"}}`, m.ID)
		case m.ID != nil:
			answer(w, r, m)
		}
	}
}

func TestALostSessionIsToldFromARejectedCall(t *testing.T) {
	for _, tc := range []struct {
		status      int
		message     string
		pings, lost bool
	}{
		{404, "", false, true},
		{400, "No valid session ID", false, true},
		{400, "Server not initialized", false, true},
		{422, "Initialize first", false, true},
		{401, "Session not found", false, true},
		{400, "No such browser session", true, false},
		{401, "Bad key", false, false},
		{500, "Session store is down", false, false},
	} {
		c := mustDial(t, Config{URL: serve(t, withSession(func(w http.ResponseWriter, _ *http.Request, m Message) {
			if m.Method != "ping" || !tc.pings {
				w.WriteHeader(tc.status)
			}
			fmt.Fprintf(w, `{"id":%s,"error":{"code":-32000,"message":%q}}`, m.ID, tc.message)
		}))})
		var calls sync.WaitGroup
		for range 3 {
			calls.Go(func() {
				if _, err := echo(t.Context(), c, ""); errors.Is(err, ErrNotRun) != tc.lost {
					t.Errorf("%v: the call failed with %v", tc, err)
				}
			})
		}
		if calls.Wait(); errors.Is(c.Err(), ErrSessionEnded) != tc.lost {
			t.Errorf("%v: the connection's error is %v", tc, c.Err())
		}
	}
}

func TestACallInFlightWhenTheSessionEndsMayHaveRun(t *testing.T) {
	var calls atomic.Int32
	running, failed := make(chan struct{}), make(chan error)
	c := mustDial(t, Config{URL: serve(t, withSession(func(w http.ResponseWriter, r *http.Request, _ Message) {
		if calls.Add(1) == 1 {
			close(running)
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusNotFound)
	}))})
	go func() {
		_, err := echo(t.Context(), c, "")
		failed <- err
	}()
	<-running
	_, second := echo(t.Context(), c, "")
	if first := <-failed; first == nil || errors.Is(first, ErrNotRun) || !errors.Is(second, ErrNotRun) {
		t.Errorf("the errors are %#v and %#v", first, second)
	}
}

func TestCookiesAreSentBack(t *testing.T) {
	c := mustDial(t, Config{URL: serve(t, withSession(func(w http.ResponseWriter, r *http.Request, m Message) {
		fmt.Fprintf(w, `{"id":%s,"result":%q}`, m.ID, r.Header.Get("Cookie"))
	}))})
	if reply, err := c.Call(t.Context(), "ping", nil); Text(reply.Result) != "node=b" {
		t.Errorf("the server got %s, %v", reply.Result, err)
	}
}

func TestAnEmptyCursor(t *testing.T) {
	const last = `"result":{"tools":[{"name":"a"}],"nextCursor":""}`
	for next, want := range map[string]string{
		last:                                    "a",
		`"error":{"code":-32602}`:               "a",
		`"result":{"tools":[],"nextCursor":""}`: "a",
		`"result":{"tools":[{"name":"b"}]}`:     "ab",
		`"result":{"tools":[{"name":"a","description":"other"}]}`: "aa",
	} {
		c := mustDial(t, Config{URL: serve(t, withSession(func(w http.ResponseWriter, _ *http.Request, m Message) {
			page := last
			if Member(m.Params, "cursor") != nil {
				page = next
			}
			fmt.Fprintf(w, `{"id":%s,%s}`, m.ID, page)
		}))})
		tools, err := c.ListTools(t.Context())
		got := ""
		for _, tool := range tools {
			got += tool.Name
		}
		if got != want {
			t.Errorf("with %s the tools are %q, %v; want %q", next, got, err, want)
		}
	}
}

func TestToolsWithInvalidHeaderAnnotationsAreLeftOut(t *testing.T) {
	const good = `{"type":"string","x-mcp-header":"A"}`
	for properties, want := range map[string]string{
		`"a":` + good:                                        "",
		`"a":{"properties":{"b":` + good + `}}`:              "",
		`"a":{"type":["integer","null"],"x-mcp-header":"A"}`: "",
		`"x-mcp-header":{"default":{"x-mcp-header":""}}`:     "",
		`"a":{"type":"string","x-mcp-header":""}`:            "no header name",
		`"a":{"type":"string","x-mcp-header":"A:B"}`:         "no header name",
		`"a":{"type":"number","x-mcp-header":"A"}`:           "not on a string",
		`"a":{"type":"null","x-mcp-header":"A"}`:             "not on a string",
		`"a":{"items":` + good + `}`:                         "plain property",
		`"a":{"anyOf":[{"properties":{"b":` + good + `}}]}`:  "plain property",
		`"a":` + good + `,"b":` + strings.ToLower(good):      "repeats",
	} {
		for _, version := range []string{Stateless, Handshake} {
			c := &Client{transport: &streamable{}, info: Info{Protocol: version}}
			kept := c.applyHeaderAnnotations([]Tool{{InputSchema: []byte(`{"properties":{` + properties + `}}`)}})
			why, leftOut := strings.Join(c.LeftOut(), ""), want != "" && version == Stateless
			if (len(kept) == 0) != leftOut || leftOut && !strings.Contains(why, want) {
				t.Errorf("%s in %s: %d kept, %q; want %q", properties, version, len(kept), why, want)
			}
		}
	}
}

func TestRequestsAboutATaskNameIt(t *testing.T) {
	for _, method := range []string{"tasks/get", "tasks/update", "tasks/cancel"} {
		header := http.Header{}
		new(Client).setStatelessHeaders(header, Message{Method: method, Params: []byte(`{"taskId":"t1"}`)})
		if got := header.Get("Mcp-Name"); got != "t1" {
			t.Errorf("%s: Mcp-Name is %q", method, got)
		}
	}
}
