package view

import (
	"strings"
	"testing"

	"touchstone/core"
)

func TestWhatWasNotMeasuredIsNotShownAsAFigure(t *testing.T) {
	unprobed := candidateSection(core.Candidate{Tools: []core.ToolCheck{{Tool: "delete", Verdict: core.Skipped}}})
	if row := strings.Join(unprobed.Tables[0].Rows[0], " "); strings.Contains(row, "0.000") {
		t.Errorf("a tool with no probes has a distance: %s", row)
	}
	unknown := Of(core.Snapshot{Audit: &core.Audit{Fraction: &core.Interval{Low: 0.2, Estimate: 0.4, High: 1}}})
	if share, interval, _ := unknown.Fraction(); share != "at least 20%" || interval != "" {
		t.Errorf("a lower bound is shown as %s (%s)", share, interval)
	}
}

func TestAroundCutsBetweenCharacters(t *testing.T) {
	for _, c := range [][3]string{
		{"aéb", "aèb", "é"}, {"aЖb", "aÖb", "Ж"}, {"aa", "a", "a"}, {"a", "aa", ""}, {"", "x", ""},
	} {
		if before, changed, after := around(c[0], c[1]); changed != c[2] || before+changed+after != c[0] {
			t.Errorf("around(%q, %q) = %q, %q, %q", c[0], c[1], before, changed, after)
		}
	}
}
