package lockfile

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"touchstone/core"
	"touchstone/core/internal/canon"
)

// sample was written in format 1. Every release must read it: never write it again.
func sample(t testing.TB) string {
	text, err := os.ReadFile("testdata/format1.lock")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestFormat1IsReadAndWrittenAlike(t *testing.T) {
	f, err := Read(strings.NewReader(sample(t)))
	if err != nil {
		t.Fatal(err)
	}
	mail := f.Servers["mail"]
	const card = `{"name":"send","description":"Send a mail.\u200b\nKeep it short.",` +
		`"inputSchema":{"maximum":12345678901234567890,"required":["to"],"type":"object"}}`
	if mail.Version != "1.2.0" || mail.Launch.Env["PORT"] != "80" || !canon.SameJSON(mail.Tools[0], []byte(card)) ||
		len(mail.Hosts["api.mail.example"].Headers) != 2 || !f.Servers["old"].Disabled {
		t.Errorf("read %s", marshal(f))
	}
	if text, err := Encode(f.Servers); err != nil || string(text) != sample(t) {
		t.Errorf("written again, it is\n%s%v", text, err)
	}
}

func TestAnyTextComesBackAndNothingIsHidden(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "Word", " ", "  ", "\n", ". ", ":", ": ", " #", "-", "--", "\"", "'", "\\", "\t", "\r", "\u200b", "\u00a0",
		"\U000e0041", "\ufe0f", "\u0085", "é", "😀", "true", "1", "1e3", "null", "~", "<<", "|", "*", "{",
		"\x00", "---", "<<<<<<< ", strings.Repeat("long ", 25),
	})
	texts := rapid.Map(rapid.SliceOfN(pieces, 0, 8), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		text, key := texts.Draw(t, "text"), texts.Draw(t, "key")
		card := marshal(map[string]any{"name": "t", "x": map[string]any{key: text}, "y": []any{text, []any{text}}})
		want := Server{Launch: Launch{Command: []string{"a", text}}, Instructions: text, Tools: []JSON{JSON(card)}}
		want.Launch.Env = map[string]string{key: text}
		written, _ := Encode(map[string]Server{key: want})
		f, err := Read(bytes.NewReader(written))
		if got := f.Servers[key]; err != nil || !canon.SameJSON(marshal(got), marshal(want)) {
			t.Fatalf("%v\n%s\n%s", err, written, marshal(got))
		}
		for line := range strings.SplitSeq(string(written), "\n") {
			if strings.ContainsFunc(line, isHidden) || strings.HasSuffix(line, " ") {
				t.Fatalf("the line %q hides something", line)
			}
		}
	})
}

func TestBadFilesNameTheCause(t *testing.T) {
	good := sample(t)
	with := func(old, bad string) string { return strings.Replace(good, old, bad, 1) }
	for text, want := range map[string]string{
		"":                                 "it is empty",
		`{"mcpServers": {}}`:               "not a lock file",
		"touchstone_lock: 1\n":             "lists no server",
		"\xff\x01":                         "not UTF-8",
		with("lock: 1", "lock: 2"):         "it has format 2",
		with("lock: 1", "lock: one"):       `line 2: "one" is not the number`,
		with("servers:", "<<<<<<< HEAD"):   "line 3: a merge conflict",
		with("programs:", "porgrams:"):     "the key porgrams is unknown",
		with("package: mail-mcp", "#"):     "needs a package and its version",
		with("mail-mcp\n", "[a]\n"):        "a list does not belong here",
		with("- name: send", "- title: s"): "a tool with no name",
		with("  old:", "  mail:"):          "already defined",
		good + "a: &a 1\nb: *a\n":          "no YAML aliases",
		good + "---\n" + good:              "a second document",
		good + strings.Repeat("#", 17<<20): "larger than the limit",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Read(strings.NewReader("\ufeff" + strings.ReplaceAll(good, "\n", "\r\n"))); err != nil {
		t.Errorf("as Windows saves it: %v", err)
	}
}

func TestABooleanIsReadInAnyCase(t *testing.T) {
	f, err := Read(strings.NewReader(strings.Replace(sample(t), "listChanged: true", "listChanged: True", 1)))
	if got := string(f.Servers["mail"].Capabilities); err != nil || !strings.Contains(got, `"listChanged":true`) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWhatRefuses(t *testing.T) {
	f, _ := Read(strings.NewReader(sample(t)))
	want, got := f.Servers["mail"], f.Servers["mail"]
	if c := Compare(want, got); len(c.Listed) > 0 || c.Instructions != nil || c.Tools[0].Change != core.Same {
		t.Fatalf("it differs from itself: %+v", c)
	}
	got.Version, got.Programs, got.Prompts, got.Capabilities = "1.3.0", []string{"curl"}, nil, JSON(`{}`)
	got.Hosts = map[string]Host{"api.mail.example": {}, "other.example": {}}
	refuses := map[string]bool{}
	for _, change := range Compare(want, got).Listed {
		refuses[change.String()] = change.Refuses
	}
	const expected = `{"its launch changed":false,"the host api.mail.example changed":false,
		"the host other.example is new":true,"the program curl is new":true,"the program git was not used":false,
		"the prompt draft is gone":true,"its capabilities changed":true}`
	if !canon.SameJSON(marshal(refuses), json.RawMessage(expected)) {
		t.Errorf("got %v", refuses)
	}
}
