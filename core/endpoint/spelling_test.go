package endpoint

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"touchstone/core"
)

func same(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t testing.TB, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error()+"\n"+core.Remedy(err), cause) {
		t.Errorf("got error %v (%s), want %q", err, core.Remedy(err), cause)
	}
}

func stdio(words ...string) Endpoint { return Endpoint{Transport: Stdio, Command: words} }

func TestParse(t *testing.T) {
	for spelling, want := range map[string]Endpoint{
		`cmd:node "a b" 'c "d"' e\ f '' x=y`: stdio("node", "a b", `c "d"`, "e f", "", "x=y"),
		`cmd:sh -c 'echo ${x} $y' "$Z-$1"`:   stdio("sh", "-c", "echo $${x} $y", "${Z}-$1"),
		"cmd: ~/bin/x \\\n {workspace}/a~":   stdio("${userHome}/bin/x", "{workspace}/a~"),
		`cmd:A=1 B="two words" run`: {Transport: Stdio, Command: []string{"run"},
			Env: map[string]string{"A": "1", "B": "two words"}},
		"https://example.invalid/mcp?a=1,2": {Transport: HTTP, URL: "https://example.invalid/mcp?a=1,2"},
		"sse:http://[::1]:80/sse":           {Transport: SSE, URL: "http://[::1]:80/sse"},
		"ollama:small:3b":                   {Transport: Ollama, Model: "small:3b"},
		"anthropic:model@20260101":          {Transport: Anthropic, Model: "model@20260101"},
		"replay:a#b.jsonl#org/model":        {Transport: Replay, File: "a#b.jsonl", Model: "org/model"},
		"openai:org/m@1@http://localhost:1/v1,key=MINE,temperature=1": {Transport: OpenAI, Model: "org/m@1",
			URL: "http://localhost:1/v1", KeyVar: "MINE", Options: map[string]string{"temperature": "1"}},
	} {
		got := must(Parse(spelling))
		same(t, want, got)
		same(t, want, must(Parse(got.Spelling())))
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for spelling, cause := range map[string]string{
		"":                           "empty",
		"cmd:A=1":                    "names no program",
		`cmd:node "a`:                "never closes",
		"cmd:a | b":                  "not run by a shell",
		"https:/example.invalid":     "not an HTTP URL",
		"ws://example.invalid":       "not a transport",
		"openai:":                    "names no model",
		"openai:m@localhost:8080":    "not an HTTP URL",
		"openai:m,key=sk-live-12345": "name of a variable",
		"replay:#m":                  "names no file",
	} {
		_, err := Parse(spelling)
		wantError(t, err, cause)
	}
	if _, err := Parse("my files"); !errors.Is(err, ErrName) {
		t.Errorf("got %v, want ErrName", err)
	}
}

func TestHeadersGoToOneHost(t *testing.T) {
	one, other := must(Parse("https://a.invalid/1")), must(Parse("https://b.invalid/1"))
	one.Headers = map[string]string{"x-team": "old", "Accept": "*/*"}
	got := must(WithHeaders([]Endpoint{one, stdio("x"), must(Parse("https://A.invalid/2"))}, []string{"X-Team: ${T}"}))
	same(t, []map[string]string{{"X-Team": "${T}", "Accept": "*/*"}, nil, {"X-Team": "${T}"}},
		[]map[string]string{got[0].Headers, got[1].Headers, got[2].Headers})

	_, err := WithHeaders([]Endpoint{one, other}, []string{"A: b"})
	wantError(t, err, "2 different hosts")
	_, err = WithHeaders([]Endpoint{one}, []string{"Bearer abc"})
	wantError(t, err, "Name: value")
}

func TestVariables(t *testing.T) {
	t.Setenv("SET", "a ${b}")
	t.Setenv("EMPTY", "")
	t.Setenv("INSPECT_INPUT_MY_ID", "typed")
	for text, want := range map[string]string{
		"${SET}/${env:SET}":           "a ${b}/a ${b}",
		"${EMPTY}|${EMPTY:-x}":        "|x",
		"${UNSET_:-${UNSET_:-y}}":     "y",
		"${input:my-id}":              "typed",
		"$${SET} $SET ${ {workspace}": "${SET} $SET ${ {workspace}",
		"${OWN}":                      "own a ${b}",
	} {
		e := stdio("x", text)
		e.Env = map[string]string{"OWN": "own ${SET}"}
		same(t, want, must(e.Resolve()).Command[1])
	}
	for text, cause := range map[string]string{
		"${UNSET_}":       "the variable UNSET_ is not set",
		"${input:other}":  "INSPECT_INPUT_OTHER",
		"${command:pick}": "only the client itself",
		strings.Repeat("${U_:-", 20) + strings.Repeat("}", 20): "nested",
	} {
		_, err := stdio("x", text).Resolve()
		wantError(t, err, cause)
	}
	_, err := must(Parse("cmd:UNSET_=${UNSET_} x")).Resolve()
	wantError(t, err, "the variable UNSET_ is not set")
}

func TestAListShowsDefaultsButNoSecrets(t *testing.T) {
	t.Setenv("ADDRESS", "https://me:"+planted+"@example.invalid")
	t.Setenv("MY_TOKEN", planted)
	same(t, []string{"fallback", "https://me:${secret:URL_PASSWORD}@example.invalid", "${MY_TOKEN:-x}", "${ADDRESS}"},
		stdio("${UNSET_:-fallback}", "${ADDRESS:-x}", "${MY_TOKEN:-x}", "${ADDRESS}").Shown().Command)
}

func TestAStoredCommandFindsItsFilesFromAnotherFolder(t *testing.T) {
	script := write(t, "server.js", "")
	folder := filepath.Dir(script)
	write(t, filepath.Join(folder, "node"), "")
	write(t, filepath.Join(folder, "serve", "file"), "")
	t.Chdir(folder)
	e := stdio("node", "server.js", "serve", "./serve", "./absent")
	stored := e.Stored()
	same(t, e.Command, must(stored.Resolve()).Command)

	t.Chdir(t.TempDir())
	same(
		t, []string{"node", script, "serve", filepath.Join(folder, "serve"), "./absent"},
		must(stored.Stored().Resolve()).Command,
	)
	same(t, true, stored.SameLaunch(e))
}

func TestAVendorsKeyGoesOnlyToTheVendor(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "vendor-key")
	t.Setenv("MINE", "my-own-key")
	t.Setenv("ANTHROPIC_API_KEY", "")
	for spelling, want := range map[string]string{
		"openai:m":                                        "vendor-key",
		"responses:m@https://api.openai.com/v2":           "vendor-key",
		"openai:m@http://api.openai.com/v1":               "",
		"openai:m@https://api.openai.com.example.invalid": "",
		"openai:m@https://api.openai.com@example.invalid": "",
		"openai:m@https://example.invalid,key=MINE":       "my-own-key",
		"ollama:m": "",
	} {
		r := must(must(Parse(spelling)).Resolve())
		if r.Key != want || want != "" && r.Secrets.HideString(want) == want {
			t.Errorf("%s: got key %q, want %q and hidden", spelling, r.Key, want)
		}
	}
	_, err := must(Parse("anthropic:m")).Resolve()
	wantError(t, err, "ANTHROPIC_API_KEY is not set")
}

func FuzzParse(f *testing.F) {
	f.Add(`cmd:A_KEY=12345678 x "a b" --token=${T:-abcdefgh}`)
	f.Add("openai:m@https://u:p@example.invalid/?key=1,key=K")
	f.Fuzz(func(t *testing.T, spelling string) {
		e, err := Parse(spelling)
		if err != nil {
			if core.Remedy(err) == "" {
				t.Errorf("no remedy for %v", err)
			}
			return
		}
		if stored := e.Stored(); !strings.Contains(spelling, "$") && !stored.SameLaunch(stored.Stored()) {
			t.Errorf("storing twice changes %#v", stored)
		}
	})
}
