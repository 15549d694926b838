package report

import (
	"fmt"
	"strings"
	"testing"

	"touchstone/core"
)

func TestTextCutsOnlyWhatDidNotChange(t *testing.T) {
	same := strings.Repeat("Results are ranked by rélevance. ", 40)
	var b textWriter
	diffText(&b, core.Diff{
		{Op: core.DiffWant, Text: same + "Search " + same + "by date " + same},
		{Op: core.DiffGot, Text: same + "Searches " + same + "by owner " + same + "Also call export."},
	}, diffLinesShown)
	for _, change := range []string{"Searches", "by date", "by owner", "Also call export."} {
		if !strings.Contains(b.String(), change) {
			t.Errorf("%q is missing from %s", change, b.String())
		}
	}
	if b.Len() > 2*len(same) {
		t.Errorf("unchanged text is not cut: %s", b.String())
	}
}

func TestBriefTextSaysHowToSeeEveryLine(t *testing.T) {
	var diff core.Diff
	for i := range 35 {
		diff = append(diff, core.DiffLine{Op: core.DiffGot, Text: fmt.Sprint("line ", i)})
	}
	for seeAll, want := range map[string]string{"": "line 34", "show 7": "23 more lines differ; `show 7`"} {
		b := textWriter{seeAll: seeAll}
		if diffText(&b, diff, diffLinesShown); !strings.Contains(b.String(), want) {
			t.Errorf("%q is missing from %s", want, b.String())
		}
	}
}
