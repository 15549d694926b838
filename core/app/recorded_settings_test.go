package app

import (
	"os"
	"path/filepath"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/iris"
)

func TestRecordingsTakeTheSettingsGiven(t *testing.T) {
	own := filepath.Join(t.TempDir(), "probes.jsonl")
	probe := `{"id": "p", "prompt": "Pick.", "parser": "word", "max_tokens": 33}`
	if err := os.WriteFile(own, []byte(probe), 0o600); err != nil {
		t.Fatal(err)
	}
	base := &iris.Library{
		Probes: []feature.Probe{{ID: "p", Prompt: "Pick.", Parser: feature.Number}},
		Models: []iris.Model{{Label: "m", Samples: map[string]iris.Sample{"p": {MaxTokens: 16}}}},
	}
	req := EnrollRequest{Questions: Questions{ProbesFile: own, Reasoning: "low", Untruncated: true}}
	if err := req.applyToRecorded(base, &iris.Enrolment{}); err != nil {
		t.Fatal(err)
	}
	r := base.Questions()[0].Request()
	if r.MaxTokens != 33 || r.Reasoning != "low" || !r.Untruncated || base.Probes[0].Parser != feature.Word {
		t.Errorf("an audit would ask %+v, and read it as %+v", r, base.Probes[0])
	}
}

// spentScript is an audit that has made 5 calls.
type spentScript struct{ iris.Script }

func (spentScript) Snapshot() core.Snapshot {
	return core.Snapshot{Calls: 5, Audit: &core.Audit{Spend: core.Spend{InputTokens: 100, OutputTokens: 10}}}
}

func TestAnAuditsCostIncludesItsEnrolment(t *testing.T) {
	used := enrolmentUse{Used: iris.Tally{Calls: 60, Input: 1200, Output: 120}}
	s := withEnrolment{spentScript{}, used, iris.Price{Input: 1e6, Output: 2e6}}.Snapshot()
	if want := (core.Spend{InputTokens: 1300, OutputTokens: 130, Cost: 1560}); s.Calls != 65 || s.Audit.Spend != want {
		t.Errorf("%d calls for %+v", s.Calls, s.Audit.Spend)
	}
}
