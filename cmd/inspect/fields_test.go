package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// A flag's field has the flag's name, unless this says otherwise. A key may start with the command.
var fieldOfFlag = map[string]string{
	"alpha": "α", "delta": "δ", "behaviour-only": "Cards", "compare": "Comparison", "epsilon": "Dilution",
	"map": "Renamed", "max-tokens": "Token cap", "price": "Price in", "probe": "Probes", "save": "Save as",
	"shape": "Shapes", "tool": "Tools", "workspace-from": "Workspace", "plan budget": "Queries",
	"enroll probes": "Own probes", "audit probes": "Own probes", "compare probes": "Own probes",
}

// flagsWithNoField says what the UI has in the place of each flag that needs no field.
var flagsWithNoField = map[string]string{
	"config":          "the UI's own flag",
	"all":             "it starts many runs, and the UI one at a time",
	"jobs":            "it changes no result",
	"dry-run":         "every run opens paused",
	"list-probes":     "it starts no run",
	"accept-changed":  "a question",
	"audit reference": "the first marked endpoint",
	"audit against":   "the other marked endpoints",
}

func TestEveryFlagThatChangesAResultHasAFormField(t *testing.T) {
	listed, err := os.ReadFile("../../tui/testdata/fields.txt") // the UI's tests keep it true
	if err != nil {
		t.Fatal(err)
	}
	fields := strings.FieldsFunc(strings.ToLower(string(listed)), func(r rune) bool { return r == '\n' || r == '\r' })
	root := new(cli).rootCommand()
	for name := range strings.FieldsSeq("admit verify diff review enroll plan audit compare identify") {
		cmd, _, err := root.Find([]string{name})
		if err != nil {
			t.Fatal(err)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			label := strings.ReplaceAll(f.Name, "-", " ")
			for _, key := range []string{f.Name, name + " " + f.Name} {
				if f.Hidden || flagsWithNoField[key] != "" {
					return
				}
				if other, ok := fieldOfFlag[key]; ok {
					label = other
				}
			}
			if !slices.Contains(fields, name+": "+strings.ToLower(label)) {
				t.Errorf("%s --%s has no field %q in the UI's form", name, f.Name, label)
			}
		})
	}
}
