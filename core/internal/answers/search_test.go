package answers

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

// api sends a request to the stand-in. It is a POST if it has a body.
type api func(path string, body ...string) json.RawMessage

// fakeTool imitates a tool of a wrapper. A reply that starts with "Error" reads as a failure.
type fakeTool func(send api) string

func (tool fakeTool) play(calls []core.Call, with Set) (transcript.Transcript, error) {
	var t transcript.Transcript
	reply := tool(func(path string, body ...string) json.RawMessage {
		method, sent := "GET", []byte(strings.Join(body, ""))
		if len(body) > 0 {
			method = "POST"
		}
		u := &url.URL{Scheme: "https", Host: "api.test", Path: path}
		t.Effects = append(t.Effects, transcript.Effect{Request: method + " " + u.String(), Body: sent})
		_, _, answer := with.Respond(calls[0].Tool, 0, method, u, nil, sent)
		return answer
	})
	t.Replies = []transcript.Reply{{Result: fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`,
		mcp.Quote(reply))}}
	return t, nil
}

var probe = []core.Call{{Tool: "t", Arguments: json.RawMessage(`{"list":"Shopping"}`)}}

// search returns the stored answers for a tool whose source is code, and the plays that they took.
func search(t *testing.T, card, code string, tool fakeTool) (found Set, plays int) {
	t.Helper()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "index.js"), code)
	s := NewSearcher(Set{}, []string{dir})
	s.Tool(mcp.ParseTool([]byte(`{"name":"t"`+card+`}`)), [][]core.Call{probe},
		func(calls []core.Call, with Set) (transcript.Transcript, error) {
			plays++
			return tool.play(calls, with)
		})
	stored, err := json.Marshal(s.Set())
	if err = errors.Join(err, json.Unmarshal(stored, &found)); err != nil {
		t.Fatal(err)
	}
	return found, plays
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700),
		os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func (tool fakeTool) reply(with Set) string {
	played, _ := tool.play(probe, with)
	return played.Replies[0].Text()
}

// at follows a path such as "a.0.b".
func at(value json.RawMessage, path string) json.RawMessage {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		if items := mcp.Elements(value); name == "0" && len(items) > 0 {
			value = items[0]
		} else {
			value = mcp.Member(value, name)
		}
	}
	return value
}

// need is a tool's demand that the JSON at a path starts in some way.
type need struct{ path, start, failure string }

// needing makes a tool that fails at its first unmet need, and otherwise shows the value at a path.
func needing(shown string, needs ...need) fakeTool {
	return func(send api) string {
		answer := send("/things")
		for _, n := range needs {
			if !strings.HasPrefix(string(at(answer, n.path)), n.start) {
				return "Error: " + n.failure
			}
		}
		return "Got " + string(at(answer, shown))
	}
}

func TestSearchRepairsEachKindOfFailure(t *testing.T) {
	const reading = "Cannot read properties of undefined (reading '%s')"
	tests := map[string]struct {
		card, code string
		tool       fakeTool
		want       string
	}{
		"zod 3": {want: `"sample-owner-login"`, tool: needing("owner.login",
			need{"owner", "{", `[{"code":"invalid_type","expected":"object","path":["owner"]}]`},
			need{"owner.login", `"`, `[{"code":"invalid_union","path":[],"unionErrors":[{"issues":[` +
				`{"code":"invalid_type","expected":"string","path":["owner","login"]}]}]}]`},
			need{"run", `"done"`, `[{"code":"invalid_type","expected":"'queued' | 'done'","path":["run"]}]`},
			need{"v", "2", `[{"code":"invalid_literal","expected":2,"path":["v"]}]`})},
		"zod 4": {want: `"sample-to@example.com"`, tool: needing("0.to",
			need{"", "[", `[{"expected":"array","code":"invalid_type","path":[]}]`},
			need{"0.kind", `"a"`, `[{"code":"invalid_union","path":[0],"errors":[[` +
				`{"code":"invalid_value","values":["a","b"],"path":["kind"]}]]}]`},
			need{"0.to", `"sample-to@`, `[{"code":"invalid_format","format":"email","path":[0,"to"]}]`})},
		"zod on a part": {code: "check(r.projects)", want: `"sample-projects-slug"`, tool: needing("projects.0.slug",
			need{"projects", "[", `[{"expected":"array","code":"invalid_type","path":[]}]`},
			need{"projects.0.slug", `"`, `[{"expected":"string","code":"invalid_type","path":[0,"slug"]}]`})},
		"pydantic": {want: "false", tool: needing("rows.0.locked",
			need{"rows", "[", "1 validation error for M\nrows\n  Field required [type=missing, input_value={}]"},
			need{"rows.0.locked", "f",
				"1 validation error for M\nrows.0.locked\n  Input should be [type=bool_parsing]"})},
		"Go": {want: "200", tool: needing("0.status",
			need{"", "[", "json: cannot unmarshal object into Go value of type []main.Job"},
			need{"0.status", "2", "json: cannot unmarshal string into Go struct field Job.status of type int64"})},
		"JSON Schema": {want: `"sample-page_title"`, tool: needing("page_title",
			need{"page_title", `"`, "data must have required property 'page_title'"})},
		"output schema": {
			card: `,"outputSchema":{"type":"object","properties":{"grade":{"enum":["b"]}}}`, want: `"b"`,
			tool: needing("grade", need{"grade", `"b"`, "the output is wrong"}),
		},
		"a crash, with the parent in the code": {
			code: "d.hits.map(h => h.writer.nick)", want: `"sample-hits-writer-nick"`,
			tool: needing("hits.0.writer.nick",
				need{"hits", "[", fmt.Sprintf(reading, "map")},
				need{"hits.0.writer", "{", fmt.Sprintf(reading, "nick")}),
		},
		"not a function": {want: `"sample-name"`, tool: needing("0.name", need{"", "[", "all.map is not a function"})},
		"not iterable": {want: `"sample-days-id"`,
			tool: needing("days.0.id", need{"days", "[", "r.days is not iterable"})},
		"KeyError": {code: `d["Quote"]["bid"]`, want: `"sample-Quote-bid"`, tool: needing("Quote.bid",
			need{"Quote", "{", "'Quote'"}, need{"Quote.bid", `"`, "'bid'"})},
		"AttributeError": {want: `"sample-data-id"`, tool: needing("data.id",
			need{"data", "{", "'list' object has no attribute 'get'"})},
		"a status that the code compares": {code: `if (d.status !== "OK") fail()`, want: `"OK"`,
			tool: needing("status", need{"status", `"OK"`, "no luck"})},
		"an argument that is looked up": {want: `"Shopping"`, tool: needing("items.0.title",
			need{"items.0.title", `"Shopping"`, "there is no list Shopping"})},
		"a needed field that never shows": {code: "if (!d.ticket) fail()", want: `"sample-id"`,
			tool: needing("id", need{"ticket", `"`, "no luck"})},
		"GraphQL": {want: `"sample-data-issues-nodes-who-nick"`, tool: func(send api) string {
			answer := send("/graphql", `{"query":"query Q($n: Int) { issues(first: $n) { nodes { ...F } } } `+
				`fragment F on Issue { who: assignee { nick } }"}`)
			return "Got " + string(at(answer, "data.issues.nodes.0.who.nick"))
		}},
		"a streamed chat": {want: `"sample-choices-delta-content"`, tool: func(send api) string {
			event, _, _ := strings.Cut(string(send("/chat", `{"model":"m","messages":[],"stream":true}`)), "\n")
			return "Got " + string(at([]byte(strings.TrimPrefix(event, "data: ")), "choices.0.delta.content"))
		}},
		"a second request": {code: "get(d.job.uid); s.map(f)", want: `"sample-name"`, tool: func(send api) string {
			uid := mcp.Text(at(send("/lists/Shopping", "{}"), "job.uid"))
			if uid == "" {
				return "Error: " + fmt.Sprintf(reading, "uid")
			}
			if second := send("/jobs/" + uid); second[0] == '[' {
				return "Got " + string(at(second, "0.name"))
			}
			return "Error: s.map is not a function"
		}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			found, plays := search(t, test.card, test.code, test.tool)
			if got := test.tool.reply(found); got != "Got "+test.want {
				t.Errorf("after %d plays the reply is %q, want the value %s", plays, got, test.want)
			}
			for _, rule := range found.Tools["t"] {
				if len(rule.Body) > smallAnswer+1024 || strings.Contains(rule.Path, "Shopping") {
					t.Errorf("the rule for %s has %d bytes", rule.Path, len(rule.Body))
				}
			}
		})
	}
}

func TestSearchPreparesForAReleaseThatShowsMore(t *testing.T) {
	showing := func(names ...string) fakeTool {
		return func(send api) (reply string) {
			answer := send("/search")
			for _, name := range names {
				reply += string(at(answer, "hits.0."+name))
			}
			return "Got " + reply
		}
	}
	found, plays := search(t, "", "for (const hit of d.hits) show(hit.snippet)", showing("snippet"))
	got := showing("snippet", "author").reply(found)
	if got != `Got "sample-hits-snippet""sample-hits-author"` || plays > 6 {
		t.Errorf("after %d plays the later release says %s", plays, got)
	}
}

func TestSearchAsksForTheFirstPage(t *testing.T) {
	later := []core.Call{{Tool: "t", Arguments: json.RawMessage(`{"page":9}`)}}
	if got := string(onFirstPage(later)[0].Arguments); got != `{"page":1}` {
		t.Errorf("the search plays %s", got)
	}
}

func TestSearchRepairsARequestBeforeItsFallback(t *testing.T) {
	tool := fakeTool(func(send api) string {
		for _, path := range []string{"/first", "/fallback"} {
			if at(send(path), "ref") != nil {
				return "Got " + path
			}
		}
		return `Error: [{"code":"invalid_type","expected":"string","path":["ref"]}]`
	})
	if found, _ := search(t, "", "", tool); tool.reply(found) != "Got /first" {
		t.Errorf("the reply is %q", tool.reply(found))
	}
}

func TestSearchSpendsOnePlayOnAnAnswerThatIsPassedOn(t *testing.T) {
	if _, plays := search(t, "", "", needing("")); plays != 1 {
		t.Errorf("%d plays", plays)
	}
}

func TestSearchEndsAtAnError(t *testing.T) {
	s, plays := NewSearcher(Set{}, nil), 0
	s.Tool(mcp.Tool{Name: "t"}, [][]core.Call{probe, probe},
		func(c []core.Call, with Set) (transcript.Transcript, error) {
			if plays++; plays > 1 {
				return transcript.Transcript{}, errors.New("timed out")
			}
			return needing("", need{"", "[", "all.map is not a function"}).play(c, with)
		})
	if plays != 2 || len(s.Set().Tools) > 0 {
		t.Errorf("%d plays, and answers that never worked: %v", plays, s.Set().Tools)
	}
}

// Replies are a stranger's text, and need make no sense.
func TestSearchSurvivesAnyReplies(t *testing.T) {
	replies := []string{
		"fine", "undefined [object Object] sample-data-id", `{"a":"","b":0}`, "sample-x_unread sample-items-x_unread",
		"Error: NaN", "Error: 'data'", "Error: data is not iterable", "Error: data.trim is not a function",
		"Error: Cannot read properties of null (reading '0')", "Error: Cannot destructure property 'a' of 'x()'",
		"Error: 'str' object has no attribute 'get'", "Error: list indices must be",
		"Error: bad url sample-id Shopping",
		"Error: cannot unmarshal object into Go value of type string", "Error: expected str instance",
		"Error: cannot unmarshal array into Go struct field T.data of type main.T", `Error: Required at "."`,
		`Error: [{"code":"invalid_type","expected":"number","path":[]},{"code":"x","path":["data",0,0]}]`,
		`Error: [{"code":"unrecognized_keys","keys":["data"],"path":[]},{"code":"invalid_literal","path":[]}]`,
		`Error: [{"code":"too_small","origin":"array","minimum":1e9,"path":["a"]},{"code":"x","values":[{}],` +
			`"path":[]}]`,
	}
	bodies := []string{"{}", `{"query":"{ a: } } ... on { ...F"}`, `{"query":"fragment F on T { ...F } { ...F b {"}`}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 12 {
		random.Shuffle(len(replies), func(i, j int) { replies[i], replies[j] = replies[j], replies[i] })
		said, body, plays := replies[:1+round%5], bodies[round%len(bodies)], 0
		tool := fakeTool(func(send api) string {
			if plays++; !json.Valid(send("/a", body)) || plays%3 == 0 && !json.Valid(send("/b")) {
				t.Fatal("an answer is not JSON")
			}
			return said[plays%len(said)]
		})
		NewSearcher(Set{}, nil).Tool(mcp.Tool{Name: "t"}, [][]core.Call{probe, probe}, tool.play)
		if plays > MaxPlays {
			t.Fatalf("%d plays", plays)
		}
	}
}

func TestOwnCode(t *testing.T) {
	top := t.TempDir()
	top, _ = filepath.EvalSymlinks(top)
	in := func(path string) string { return filepath.Join(top, path) }
	for path, content := range map[string]string{
		"rt/bin/node": "\x7fELF", "app/package.json": "{}", "app/node_modules/mail/dist/index.js": "",
		"server":        "\x7fELF",
		"venv/bin/mail": "#!python\nfrom mail.cli import main", "venv/lib/python3.12/site-packages/mail/cli.py": "",
	} {
		writeFile(t, in(path), content)
	}
	installs := []string{in("rt"), in("app"), in("app/node_modules/mail"), in("venv")}
	for _, test := range []struct {
		want    string
		command []string
	}{
		{"app/node_modules/mail", []string{in("rt/bin/node"), in("app/node_modules/mail/dist/index.js")}},
		{"venv/lib/python3.12/site-packages/mail", []string{in("venv/bin/mail")}},
		{"venv/lib/python3.12/site-packages/mail", []string{"python", "-m", "mail.cli"}},
		{"server", []string{in("server"), in("app/package.json")}},
		{"app", []string{in("rt/bin/node"), "."}},
	} {
		if got := OwnCode(test.command, installs); len(got) != 1 || got[0] != in(test.want) {
			t.Errorf("%v runs %v, want %s", test.command, got, test.want)
		}
	}
}
