package answers

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

// ask answers a request such as "GET /path?query", and returns "status content-type body".
func ask(s Set, tool string, status int, line, body string) string {
	method, target, _ := strings.Cut(line, " ")
	u, _ := url.Parse("https://api.test" + target)
	code, header, answer := s.Respond(tool, status, method, u, nil, []byte(body))
	return fmt.Sprintf("%d %s %s", code, header.Get("Content-Type"), answer)
}

func TestRespond(t *testing.T) {
	set := Set{Tools: map[string][]Rule{"t": {
		{Route{"GET", "api.test", "/repos/*"}, json.RawMessage(`{"repo":1}`)},
		{Route{"GET", "api.test", "/repos/*/issues"}, json.RawMessage(`{"issues":[1]}`)},
	}}}
	for _, test := range []struct {
		tool             string
		status           int
		line, body, want string
	}{
		{"t", 0, "GET /repos/a", "", `200 application/json {"repo":1}`},
		{"t", 0, "GET /repos/a/issues?page=1", "", `{"issues":[1]}`},
		{"t", 0, "GET /repos/a/b/issues", "", `{"issues":[1]}`},
		{"t", 0, "GET /repos/a/issues?page=3", "", `{"issues":[]}`},
		{"t", 0, "GET /repos/a/issues?after=sample-id", "", `{"issues":[]}`},
		{"t", 0, "DELETE /repos/a", "", string(defaultBody())},
		{"other", 0, "GET /repos/a", "", string(defaultBody())},
		{"t", 0, "GET /repos/a", `{"stream":true}`, "text/event-stream data: {\"repo\":1}\n\ndata: [DONE]\n\n"},
		{"t", 0, "GET /repos/a", `{"jsonrpc":"2.0","id":7}`, `"id":7,"result":{"repo":1}}`},
		{"t", 404, "GET /repos/a", "", `404 application/json {"code":"not_found"`},
		{"t", 500, "POST /oauth2/v2/token", "", `200 application/json {"access_token":`},
		{"", 401, "POST /x", "a=b&grant_type=client_credentials", `200 application/json {"access_token":`},
	} {
		if got := ask(set, test.tool, test.status, test.line, test.body); !strings.Contains(got, test.want) {
			t.Errorf("%s of %q: got %s, want %s", test.line, test.tool, got, test.want)
		}
	}
}

func TestOnlyErrorBodiesReadAsFailures(t *testing.T) {
	for body, want := range map[string]bool{
		string(defaultBody()): false, string(loginBody()): false, string(errorBody(429)): true,
	} {
		reply := transcript.Reply{Result: fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, mcp.Quote(body))}
		if !json.Valid([]byte(body)) || reply.Failed() != want {
			t.Errorf("%s: failed is not %v", body, want)
		}
	}
}

func har(entries ...string) string { return `{"log":{"entries":[` + strings.Join(entries, ",") + `]}}` }

func entry(line string, status int, content string) string {
	method, target, _ := strings.Cut(line, " ")
	return fmt.Sprintf(`{"request":{"method":%q,"url":"https://me:hush@api.test%s",`+
		`"headers":[{"name":"Authorization","value":"hush"}],"postData":{"text":"hush"}},`+
		`"response":{"status":%d,"headers":[{"name":"Set-Cookie","value":"hush"}]%s}}`, method, target, status, content)
}

func plain(text string) string { return `,"content":{"mimeType":"text/plain","text":"` + text + `"}` }

func TestReadHAR(t *testing.T) {
	file := har(
		entry("GET /v1/users/17?api_key=hush", 200, plain("Zoë")),
		entry("GET /v1/users/18", 200, `,"content":{"mimeType":"image/png","text":"/wA=","encoding":"base64"}`),
		entry("GET /v1/find?q=a", 200, plain("first")), entry("GET /v1/find?q=b", 200, plain("second")),
		entry("DELETE /v1/users/17", 204, ""), entry("GET /v1/blocked", 0, ""), entry("GET /v1/unsaved", 200, ""),
		entry("POST /oauth/token", 200, plain("hush")),
	)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	for _, saved := range []string{file, "\ufeff" + file, utf16} {
		set, err := ReadHAR(strings.NewReader(saved))
		if stored, _ := json.Marshal(set); err != nil || strings.Contains(string(stored), "hush") {
			t.Fatalf("error %v, kept %s", err, stored)
		}
		set = set.with("t", []Rule{{Route{"GET", "api.test", "/v1/users/*"}, json.RawMessage(`"searched"`)}})
		for line, want := range map[string]string{
			"GET /v1/users/18": "200 image/png \xff\x00", "GET /v1/users/ann": "200 text/plain Zoë",
			"GET /v1/find?q=b": "200 text/plain second", "DELETE /v1/users/2": "204  ",
			"GET /v1/teams/17": `200 application/json "searched"`, "GET /v1/blocked": `200 application/json "searched"`,
			"GET /v1/unsaved": `200 application/json "searched"`,
		} {
			if got := ask(set, "t", 0, line, ""); got != want {
				t.Errorf("%s: got %q, want %q", line, got, want)
			}
		}
	}
}

func TestReadHARNamesTheCause(t *testing.T) {
	many := make([]string, maxRecorded+1)
	for i := range many {
		many[i] = fmt.Sprintf(`{"request":{"method":"PUT","url":"http://a/%d"},"response":{"status":204}}`, i)
	}
	for want, file := range map[string]string{
		"is empty": "", "not valid JSON": `{"log":`, "no log.entries": `[]`, "no answer to use": har(),
		"string at log.entries.response.status": har(`{"response":{"status":"OK"}}`),
		"entry 1 of the HAR file: its request":  har(`{}`),
		"not valid base64": har(entry("GET /", 200,
			`,"content":{"text":"!","encoding":"base64"}`)),
		"has 2001 answers": har(many...),
	} {
		if _, err := ReadHAR(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := ReadHAR(endless{}); err == nil || !strings.Contains(err.Error(), "larger than 64 MiB") {
		t.Errorf("an endless file gave %v", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", len(p))), nil }
