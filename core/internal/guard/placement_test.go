package guard

import (
	"bytes"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/policy"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/workspace"
)

func parse(t *testing.T, spelling string) endpoint.Endpoint {
	e, err := endpoint.Parse(spelling)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestWhereProbesGo(t *testing.T) {
	t.Setenv("INSPECT_TOKENS", t.TempDir())
	tool := func(readOnly bool, iso core.Isolation, arguments, reply string) *reference.Tool {
		t := reference.NewTool("tool", []reference.Probe{{
			Calls: []core.Call{{Tool: "tool", Arguments: []byte(arguments)}}, Success: true,
			Replies: []reference.Reply{{Transcript: []byte(`{"replies":[{"result":"` + reply + `"}]}`)}},
		}}, nil)
		t.ReadOnly, t.Isolation = readOnly, iso
		return t
	}
	var (
		reader  = tool(true, core.IsolateNone, `{"text":"{workspace}/a.txt"}`, "{workspace}/a.txt")
		opener  = tool(true, core.IsolateNone, `{"path":"a.txt"}`, "The first line of a seed file")
		counter = tool(true, core.IsolateProcess, `{}`, "1")
		writer  = tool(false, core.IsolateNone, `{}`, "done")
	)
	const confined, open = true, false
	for _, tc := range []struct {
		tool             *reference.Tool
		sandbox          bool
		admitted, served string
		want             policy.Site
	}{
		{reader, open, "cmd:s", "cmd:s", policy.Serving},
		{reader, confined, "cmd:s", "cmd:s", policy.Serving},
		{reader, confined, "cmd:s", "https://a.invalid", policy.Serving},
		{opener, confined, "cmd:s", "cmd:s", policy.Fresh},
		{counter, open, "cmd:s", "cmd:s", policy.Fresh},
		{reader, confined, "cmd:s {workspace}", "cmd:s /real", policy.Fresh},
		{reader, confined, "cmd:s {workspace}", "https://a.invalid", policy.Nowhere},
		{reader, confined, "cmd:s", "cmd:API_KEY=0123456789 s", policy.Fresh},
		{reader, open, "cmd:s", "cmd:API_KEY=0123456789 s", policy.Nowhere},
		{writer, confined, "cmd:s", "cmd:s", policy.Fresh},
		{writer, confined, "cmd:s", "https://a.invalid", policy.Nowhere},
		{writer, open, "cmd:s", "cmd:s", policy.Nowhere},
		{writer, open, "cmd:s /real", "cmd:s /real", policy.Nowhere},
		{writer, open, "cmd:s {workspace}", "cmd:s /real", policy.Fresh},
		{writer, open, "cmd:s {workspace}", "cmd:s /real /other", policy.Nowhere},
	} {
		ref := &reference.Reference{
			Endpoint: parse(t, tc.admitted), Sandbox: tc.sandbox,
			Seed: workspace.Seed{{Path: "a.txt", Data: []byte("The first line of a seed file")}},
		}
		server, err := NewServer(parse(t, tc.served), Trust{Reference: ref})
		if err != nil {
			t.Fatal(err)
		}
		got, why := server.(*candidate).probeSite(tc.tool)
		if got != tc.want || (got == policy.Nowhere) != (why != "") {
			t.Errorf("%s as %s, sandbox %v, read-only %v: site %d %q; want %d", tc.admitted, tc.served, tc.sandbox,
				tc.tool.ReadOnly, got, why, tc.want)
		}
	}
}

func TestTheWorkspaceTakesTheRealFoldersPlace(t *testing.T) {
	for _, tc := range []struct{ admitted, served, want, folder string }{
		{"cmd:s {workspace}", "cmd:npx -y s /real/", "cmd:npx -y s {workspace}", "/real"},
		{"cmd:s --db={workspace}/x.db -v", "cmd:s --db=/real/x.db -v", "cmd:s --db={workspace}/x.db -v", "/real"},
		{"cmd:FILE={workspace}/m s", "cmd:FILE=/real/other s", "cmd:FILE={workspace}/m s", ""},
		{"cmd:FILE={workspace}/m s", "cmd:s", "cmd:FILE={workspace}/m s", ""},
		{"cmd:s {workspace}", "cmd:s", "", ""},
		{"cmd:s {workspace}", "cmd:s /real --verbose", "", ""},
	} {
		got, folder, err := withWorkspace(parse(t, tc.served), parse(t, tc.admitted))
		if (err != nil) != (tc.want == "") ||
			err == nil && (!got.SameLaunch(parse(t, tc.want)) || folder != tc.folder) {
			t.Errorf("%s: %s in %q, %v; want %s in %q", tc.served, got, folder, err, tc.want, tc.folder)
		}
	}
}

func TestStderrHidesSecretsAcrossWrites(t *testing.T) {
	resolved, err := parse(t, "cmd:API_KEY=0123456789x s").Resolve()
	if err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	lines := &redactingWriter{to: &log, secrets: resolved.Secrets}
	for _, part := range []string{"key 01234", "56789x\x1b[2J\r\n", strings.Repeat("y", 2*maxLogLine), "\nend\n"} {
		_, _ = lines.Write([]byte(part))
	}
	if want := "key ${API_KEY}\\x1b[2J\n(a line of over 16 KB)\nend\n"; log.String() != want {
		t.Errorf("log = %q; want %q", &log, want)
	}
}
