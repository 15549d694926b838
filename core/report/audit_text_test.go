package report

import (
	"strings"
	"testing"

	"touchstone/core"
)

func TestARankingIsNotShownAgainstTheDiluent(t *testing.T) {
	for substitute, shown := range map[string]bool{"twin": true, "": true, "cheap": false} {
		text := writtenAs(t, Text, core.Snapshot{Verdict: core.Refused, Audit: &core.Audit{
			Substitute: substitute,
			Likeliest:  []core.ModelOdds{{Model: "twin", Share: 0.9}, {Model: "cheap", Share: 0.1}},
		}})
		if strings.Contains(string(text), "most like") != shown {
			t.Errorf("with the substitute %q:\n%s", substitute, text)
		}
	}
}
