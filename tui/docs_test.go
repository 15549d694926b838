package tui

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func screenNames(set screens) string {
	if set == everywhere {
		return "all"
	}
	var names []string
	if set&inSession == inSession {
		names, set = append(names, "any run"), set&^inSession
	}
	const all = "endpoints sessions demos activity run gates admission enrolment audit plan identify review"
	for i, name := range strings.Fields(all) {
		if set&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func TestTheDocsListEveryKey(t *testing.T) {
	const path, heading = "../docs/reference/ui.md", "| Keys | Screens | Action |\n|---|---|---|\n"
	var want strings.Builder
	for _, a := range actionTable() {
		fmt.Fprintf(&want, "| `%s` | %s | %s |\n", strings.ReplaceAll(a.shown, " ", "` `"), screenNames(a.on), a.help)
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), heading)
	got, after, _ := strings.Cut(rest, "\n\n")
	if *update {
		if err := os.WriteFile(path, []byte(before+heading+want.String()+"\n"+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want.String(), got+"\n"); diff != "" {
		t.Errorf("go test ./tui -update rewrites the table of keys:\n%s", diff)
	}
}

func TestNoKeyMeansTwoThingsOnOneScreen(t *testing.T) {
	taken := map[string]screens{}
	for _, a := range actionTable() {
		for _, key := range a.keys {
			if both := taken[key] & a.on; both != 0 {
				t.Errorf("%q has two actions on %s", key, screenNames(both))
			}
			taken[key] |= a.on
		}
	}
}
