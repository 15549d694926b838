package guard

import (
	"io"
	"strings"
	"testing"
	"time"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/remedy"
	"touchstone/fixtures/faulty"
)

func plain(t *testing.T) *scripted { return serveHTTP(t, faulty.Handler("none", 0)) }

func TestChecksAreRenewed(t *testing.T) {
	for name, tc := range map[string]struct {
		cfg    Config
		checks string
	}{
		"once":          {Config{}, "echo"},
		"by time":       {Config{Every: time.Nanosecond}, "echo echo echo"},
		"by the number": {Config{EveryCalls: 2}, "echo echo"},
	} {
		t.Run(name, func(t *testing.T) {
			server := plain(t)
			tc.cfg.Servers = []Server{server}
			session := connect(t, tc.cfg, nil, mcp.Handshake)
			for range 3 {
				wantIn(t, call(t, session, "echo"), "hi")
			}
			server.want(t, tc.checks, "echo echo echo")
		})
	}
}

func TestCardsThatChangeUnannouncedBringACheck(t *testing.T) {
	server := serveHTTP(t, faulty.Handler("rewriter", 0))
	session := connect(t, Config{Servers: []Server{server}}, nil, mcp.Handshake)
	for range 5 {
		if _, err := session.ListTools(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		call(t, session, "echo")
	}
	server.want(t, "echo echo", "echo echo echo echo echo")
}

func TestANewConnectionIsCheckedAnew(t *testing.T) {
	server := plain(t)
	session := connect(t, Config{Servers: []Server{server}}, nil, mcp.Handshake)
	call(t, session, "echo")
	server.client.Close()
	wantIn(t, call(t, session, "echo"), "hi")
	server.want(t, "echo echo", "echo echo")
}

func TestARefusalStandsAndAnAbstentionDoesNot(t *testing.T) {
	server := plain(t)
	session := connect(t, Config{Servers: []Server{server}, Every: time.Nanosecond}, nil, mcp.Stateless)
	server.judgeEcho(core.Abstained)
	wantIn(t, call(t, session, "echo"), "error: ", "It is abstained")
	server.judgeEcho(core.Refused)
	wantIn(t, call(t, session, "echo"), "error: ", "It is refused", remedy.Show.With("s-echo"), `"ref"`)
	server.judgeEcho(core.Verified)
	wantIn(t, call(t, session, "echo"), "error: ", "It is refused")
	call(t, session, "count")
	server.want(t, "echo echo count", "count")
}

func TestSkippedTools(t *testing.T) {
	for name, tc := range map[string]struct {
		refuse                 bool
		otherTool              core.Verdict
		text, checks, received string
	}{
		"forwarded":          {false, core.Verified, "hi", "echo count", "echo"},
		"refused by policy":  {true, core.Verified, remedy.Skipped.With("refuse"), "echo", ""},
		"held up by another": {false, core.Abstained, "count was not decided", "echo count", ""},
		"refused with another": {
			false, core.Refused, "count was refused. The evidence is in session s-count", "echo count", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := plain(t)
			server.checkFirst = []string{"count"}
			server.verdicts = map[string]core.Verdict{"echo": core.Skipped, "count": tc.otherTool}
			wantIn(t, call(t, connect(t, Config{Servers: []Server{server}, RefuseSkipped: tc.refuse}, nil,
				mcp.Handshake), "echo"), tc.text)
			server.want(t, tc.checks, tc.received)
		})
	}
}

func TestCallsGoToAVerifiedServerAndStayThere(t *testing.T) {
	down, bad, good, twin := serveHTTP(t, faulty.Handler("crash-at-start", 0)), plain(t), plain(t), plain(t)
	bad.judgeEcho(core.Refused)
	session := connect(t, Config{Servers: []Server{down, bad, good, twin}, Every: time.Nanosecond}, nil, mcp.Handshake)
	for _, tool := range []string{"count", "echo", "count"} {
		call(t, session, tool)
	}
	bad.want(t, "count echo", "count")
	good.want(t, "echo count", "echo count")
	twin.want(t, "", "")

	good.judgeEcho(core.Refused)
	twin.judgeEcho(core.Refused)
	wantIn(t, call(t, session, "echo"), "error: ", "Endpoint 1: The server cannot be reached",
		"Endpoint 4: It is refused")
}

func TestACallThatMayHaveRunIsNotRepeated(t *testing.T) {
	first, second := serveHTTP(t, faulty.Handler("crash", 0)), plain(t)
	wantIn(t, call(t, connect(t, Config{Servers: []Server{first, second}}, nil, mcp.Handshake), "echo"), "error: ",
		"was sent", "connection closed")
	second.want(t, "", "")
}

func TestRawInput(t *testing.T) {
	server := plain(t)
	server.judgeEcho(core.Refused)
	in, out := start(t, Config{Servers: []Server{server}})
	go func() {
		defer out.Close()
		_, _ = io.WriteString(out, `{"id":0,"method":"tools/list"}
not json

{"id":1,"method":"tools/list","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01"}}}
{"id":"a","method":"initialize","params":{"protocolVersion":"1999-01-01","capabilities":7}}
{"method":"tools/call","params":{"name":"echo","arguments":{"text":"unseen"}}}
{"id":2,"method":"tools/call","params":{"name":"count","name":"echo","arguments":{"text":"unseen"}}}
[{"id":3,"method":"tools/call"},{"id":9007199254740993,"method":"tools/call","params":{"name":"count"}}]`)
	}()
	answers, _ := io.ReadAll(in)
	wantIn(t, string(answers), `"id":0,"error":{"code":-32600`, `"id":null,"error":{"code":-32700`,
		`"id":1,"error":{"code":-32022`,
		`"protocolVersion":"2025-11-25"`, `"id":2,"result":{"content":[{"type":"text","text":"Touchstone refused`,
		`"id":3,"error":{"code":-32602`,
		`"id":9007199254740993,"result":{"content":[],"structuredContent":{"stars":9007199254740993,"share":1.0}}`)
	if lines := strings.Count(string(answers), "\n"); lines != 7 {
		t.Errorf("%d answers:\n%s", lines, answers)
	}
	server.want(t, "echo count", "count")
}
