package published

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// These are invented, in the layout of the published files.
const (
	prompts = `{"system_prompts": {"en": "One word."}, "tasks": [
		{"id": "digit", "answer_space": "integer 1-9", "normalize_as": "integer", "prompts": {"en": "A digit?"}}]}`
	cell = `{"model": "a", "task_id": "digit", "lang": "en", "temperature": 1, "n_valid": 3,
		"dist": {"7": 0.6667, "3": 0.3333}}`
	distributions = `{"generated_utc": "2026-01-02T03:04:05Z", "distributions": [` + cell + `], "determinism_t0": []}`
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSharesBecomeAnswers(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	if _, err := z.Write([]byte(distributions)); err != nil || z.Close() != nil {
		t.Fatal("cannot zip")
	}
	for _, text := range []string{distributions, "\ufeff" + distributions, zipped.String()} {
		path := write(t, text)
		set, err := Read(path, write(t, prompts))
		if err != nil || !IsDistributions(path) {
			t.Fatalf("not read as distributions: %v", err)
		}
		p, answers := set.Probes[0], slices.Sorted(slices.Values(set.Cells[0].Answers))
		if set.Date != "2026-01-02" || p.ID != "digit:en" || p.System != "One word." || p.Max != 9 ||
			!slices.Equal(answers, []string{"3", "7", "7"}) {
			t.Errorf("read %+v", set)
		}
	}
	if IsDistributions(write(t, `{"model": "a", "text": "distributions"}`+"\n"+`{"model": "b"}`)) {
		t.Error("a recording is taken for distributions")
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, c := range []struct{ old, replacement, cause string }{
		{distributions, "", "is empty"},
		{distributions, "<!DOCTYPE html>", "not a JSON object"},
		{"0.3333}", "0.3333,}", "line 2"},
		{"0.6667", "66.67", "not from 0 to 1"},
		{"0.6667", "0.2", "sum to 0.533"},
		{`"n_valid": 3`, `"n": 3`, `"n_valid" is missing`},
		{`"temperature": 1`, `"temperature": 0`, "holds no answers"},
		{cell, cell + "," + cell, "1 and 2 are both"},
		{"2026-01-02T", "02/01/2026 ", "generated_utc"},
		{`"normalize_as": "integer"`, `"normalize_as": "date"`, `"normalize_as" is "date"`},
		{`"normalize_as": "integer"`, `"normalize_as": "binary"`, "two choices"},
		{`{"en": "One`, `{"de": "One`, `none for the language "en"`},
	} {
		_, err := Read(write(t, strings.Replace(distributions, c.old, c.replacement, 1)),
			write(t, strings.Replace(prompts, c.old, c.replacement, 1)))
		if err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("with %q: %v, want %q", c.replacement, err, c.cause)
		}
	}
}
