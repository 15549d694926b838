package bank

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"touchstone/core"
)

const (
	loneProbe    = `{"tool": "get", "arguments": {"n": 9007199254740993, "a": 1.0}}`
	episodeProbe = `{"calls": [{"name": "put"}, {"tool": "get", "arguments": null}], "focus": 0.0}`
)

func TestReadProbes(t *testing.T) {
	const want = `[{"calls":[{"tool":"get","arguments":{"n":9007199254740993,"a":1.0}}],"focus":0,"source":"user"},` +
		`{"calls":[{"tool":"put","arguments":{}},{"tool":"get","arguments":{}}],"focus":0,"source":"user"}]`
	lines := loneProbe + "\n" + episodeProbe
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	for _, file := range []string{lines, "\ufeff" + loneProbe + "\r\n\r\n" + episodeProbe + "\r\n", wide,
		" [\n" + loneProbe + ",\n" + episodeProbe + "\n]\n"} {
		if probes, err := ReadProbes(strings.NewReader(file)); err != nil || string(encode(probes)) != want {
			t.Errorf("%q gave %s, %v", file, encode(probes), err)
		}
	}
}

func TestBadProbeFilesNameTheCause(t *testing.T) {
	for file, want := range map[string]string{
		"":                                       "no probes",
		loneProbe + "\n\n{\"tool\":":             "line 3",
		loneProbe + "\n}":                        "line 2",
		"[" + loneProbe:                          "line 1",
		"[" + loneProbe + "]\n" + loneProbe:      "line 2",
		`"get"`:                                  "not a JSON object",
		`{"tool":7}`:                             "cannot be a JSON number",
		`{"tool":"a","args":{}}`:                 `"args"`,
		`{"tool":"a","arguments":"{}"}`:          "not an object",
		`{"arguments":{}}`:                       `"tool"`,
		`{"tool":"a","api_status":200}`:          "from 400 to 599",
		`{"calls":[{"tool":"a"}],"focus":1}`:     "from 0 to 0",
		`{"calls":[{"tool":"a"}],"tool":"a"}`:    "both",
		"{\"tool\":\"caf\xe9\",\"arguments\":1}": "UTF-8",
	} {
		if _, err := ReadProbes(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) ||
			core.Remedy(err) == "" {
			t.Errorf("%q gave %v, want %q", file, err, want)
		}
	}
}

func TestUserProbesAreKeptAsWritten(t *testing.T) {
	const arguments = `{"v":"open sesame","extra":1.0}`
	user, err := ReadProbes(strings.NewReader(`{"tool":"door","arguments":` + arguments + `}`))
	if err != nil {
		t.Fatal(err)
	}
	s := server{{name: "door", schema: takes("v"), answer: only(`sesame|1`, "shut")}}
	if p := s.search(t, Config{Size: 1, User: user})["door"]; len(p) != 1 ||
		string(p[0].Calls[0].Arguments) != arguments || !p[0].Success {
		t.Errorf("the bank is %s", encode(p))
	}

	user = append(user, Probe{Calls: []core.Call{{Tool: "door"}, {Tool: "wipe"}}})
	_, err = Search(Config{Tools: s.cards(), Size: 1, User: user}, func(string, []core.Call) ([]byte, error) {
		t.Error("something was called")
		return nil, ErrStop
	})
	if err == nil || !strings.Contains(err.Error(), `probe 2 calls "wipe"`) {
		t.Errorf("a probe of a tool that may not be called gave %v", err)
	}
}

func FuzzReadProbes(f *testing.F) {
	f.Add(loneProbe + episodeProbe)
	f.Add("[" + episodeProbe + "]")
	f.Fuzz(func(t *testing.T, file string) {
		probes, _ := ReadProbes(strings.NewReader(file))
		for _, p := range probes {
			if c := p.Calls[p.Focus]; c.Tool == "" || c.Arguments[0] != '{' {
				t.Fatalf("read %+v", p)
			}
		}
	})
}
