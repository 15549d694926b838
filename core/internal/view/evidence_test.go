package view

import (
	"math"
	"testing"

	"touchstone/core"
)

// ended is an audit of the model "a" at the level 0.01, whose running evidence ended at running.
func ended(verdict core.Verdict, sequential bool, running, p float64) core.Snapshot {
	a := &core.Audit{
		Plan: core.Plan{Claimed: "a", Alpha: 0.01}, Sequential: sequential, Threshold: 2, PValue: &p,
		Curve:     []core.EvidencePoint{{Evidence: running}},
		Likeliest: []core.ModelOdds{{Model: "a", Share: 1}, {Model: "b"}},
	}
	if sequential {
		a.Threshold = 2.3
	}
	return core.Snapshot{Done: true, Verdict: verdict, Audit: a}
}

func TestTheFinalTestIsOnTheScaleOfTheThreshold(t *testing.T) {
	for name, c := range map[string]struct {
		snap core.Snapshot
		want float64
	}{
		"refused by the fixed-size test":  {ended(core.Refused, false, 0.5, 0.001), 3},
		"refused at the level":            {ended(core.Refused, false, 0.5, 0.01), 2},
		"verified above the guide":        {ended(core.Verified, false, 2.5, 0.1), 1},
		"sequential, refused at its end":  {ended(core.Refused, true, 0.5, 0.001), 3.3},
		"sequential, refused on its way":  {ended(core.Refused, true, 2.4, 0.008), 0},
		"sequential, undone by a control": {ended(core.Abstained, true, 2.4, 0.1), 1.3},
	} {
		if got, found := Of(c.snap).FinalEvidence(); math.Abs(got-c.want) > 1e-9 || found != (c.want != 0) {
			t.Errorf("%s: %g, %t, want %g", name, got, found, c.want)
		}
	}
}

func TestARefusedModelIsNotRankedAsTheSource(t *testing.T) {
	for verdict, want := range map[core.Verdict]int{core.Refused: 0, core.Verified: 2} {
		if ranking, _ := Of(ended(verdict, false, 0, 0.5)).Ranking(); len(ranking) != want {
			t.Errorf("%s: %v", verdict, ranking)
		}
	}
	twin := ended(core.Refused, false, 0, 0.5)
	twin.Audit.Plan.Claimed, twin.Audit.CannotRuleOut = "b", []string{"a"}
	if ranking, _ := Of(twin).Ranking(); ranking != nil {
		t.Errorf("its twin is ranked: %v", ranking)
	}
}
