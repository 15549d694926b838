package chart

import (
	"slices"
	"testing"

	"touchstone/core"
)

func TestTheEvidencePlotReachesTheFinalTest(t *testing.T) {
	snap := core.Snapshot{Done: true, Verdict: core.Refused, Audit: &core.Audit{
		Plan: core.Plan{Claimed: "a", Alpha: 0.01, Queries: 1}, Threshold: 2, PValue: new(1e-8),
		Curve: []core.EvidencePoint{{Step: 1, Evidence: 0.5}},
	}}
	texts, _, _ := textBoxes(t, snap, Options{Kind: "evidence"})
	if !slices.Contains(texts, "the final test, of all the answers") || !slices.Contains(texts, "8") {
		t.Errorf("a p-value of 1e-8 is not drawn at 8: %q", texts)
	}
}
