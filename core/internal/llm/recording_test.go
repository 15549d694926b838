package llm

import (
	"bytes"
	"compress/gzip"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const (
	firstLine  = `{"model":"a","probe":"p","prompt":"Pick é.","text":"7"}`
	secondLine = `{"model":"b","probe":"p","prompt":"Pick é.","text":42,"temperature":0.5,"system":"s","more":[]}`
	twoLines   = firstLine + "\n" + secondLine + "\n"
)

func zipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(text))
	_ = z.Close()
	return b.String()
}

func TestReadsEverySaving(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoLines)
	want := []Record{
		{Line: 1, Model: "a", Probe: "p", Prompt: "Pick é.", Text: "7", Temperature: 1},
		{Line: 2, Model: "b", Probe: "p", Prompt: "Pick é.", System: "s", Text: "42", Temperature: 0.5},
	}
	for name, text := range map[string]string{
		"plain": twoLines, "gzip": zipped(twoLines), "UTF-16": wide, "no last newline": strings.TrimSpace(twoLines),
		"CRLF": strings.ReplaceAll(twoLines, "\n", "\r\n"), "CR": strings.ReplaceAll(twoLines, "\n", "\r"),
		"an array": "[" + firstLine + ",\n" + secondLine + "]", "a float": strings.Replace(twoLines, "42", "42.0", 1),
		"joined, with marks": "\ufeff" + firstLine + "\n\ufeff" + secondLine + "\n \n",
	} {
		got, err := read(strings.NewReader(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(name, err, diff)
		}
	}
}

func TestAccentsAreSpelledOneWay(t *testing.T) {
	got, err := read(strings.NewReader(`{"model":"e\u0301","probe":"e\u0301","prompt":"x","text":"cafe\u0301"}`))
	if err != nil || got[0].Model != "\u00e9" || got[0].Probe != "\u00e9" || got[0].Text != "caf\u00e9" {
		t.Errorf("%+v: %v", got, err)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	truncated := zipped(twoLines)
	for text, want := range map[string]string{
		twoLines + "\n" + firstLine[:30]:                                "line 4: not one JSON object",
		twoLines + `{"model":"a","probe":"p","prompt":"x"}`:             `line 3: "text" is missing`,
		`{"model":" ","probe":"p","prompt":"x","text":"7"}`:             `line 1: "model" is missing`,
		`{"model":"a","probe":"p","prompt":"x","text":["7"]}`:           `line 1: "text" is a list`,
		strings.Replace(twoLines, "0.5", `"0,5"`, 1):                    `line 2: "temperature" is "0,5"`,
		strings.Replace(twoLines, "é", "\xe9", 1):                       "line 1: not UTF-8",
		"[[" + firstLine + "]]":                                         "line 1: not a JSON object",
		zipped(firstLine + "\n{" + strings.Repeat(" ", 2*MaxLineBytes)): "line 2: longer than",
		truncated[:len(truncated)-12]:                                   "cannot be read on",
		"\n":                                                            "no answers",
	} {
		if _, err := read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReplayServesEachAnswerOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "answers.jsonl")
	if err := os.WriteFile(path, []byte(twoLines+strings.Replace(firstLine, "7", "8", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		model, prompt string
		served        int
		want          string
	}{
		{"", "Pick é.", 0, "7 42 8 exhausted"},
		{"a", "Pick é.", 0, "7 8 exhausted"},
		{"a", "Pick é.", 1, "8 exhausted"},
		{"a", "Choose.", 0, "other prompt"},
	} {
		client, err := openReplay(path, c.model, map[string]int{"p": c.served})
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for err == nil {
			var r Reply
			r, err = client.Ask(context.Background(), Request{Probe: "p", Prompt: c.prompt})
			got += r.Text + " "
		}
		if got = strings.TrimSpace(strings.TrimSpace(got) + " " + string(AsFailure(err).Cause)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if _, err := openReplay(path, "c", nil); err == nil {
		t.Error("a model that is not recorded was opened")
	}
}

func FuzzRecording(f *testing.F) {
	f.Add(twoLines)
	f.Add(zipped(twoLines))
	f.Fuzz(func(t *testing.T, text string) {
		records, _ := read(strings.NewReader(text))
		for _, r := range records {
			if r.Model == "" || r.Probe == "" || r.Line < 1 || !ValidTemperature(r.Temperature) {
				t.Errorf("read %+v", r)
			}
		}
	})
}
