package view

import (
	"math"
	"slices"

	"touchstone/core"
)

// smallestPValue stands for a p-value of zero, which has no logarithm.
const smallestPValue = 1e-300

// FinalEvidence returns the test at the end of an audit on the scale of its curve, where it reaches the threshold
// just when its p-value is within the level. There is none before the end, or if the curve itself refused.
func (v View) FinalEvidence() (evidence float64, found bool) {
	a := v.snap.Audit
	if !v.snap.Done || a.PValue == nil || len(a.Curve) == 0 || a.Plan.Alpha <= 0 || v.curveRefused() {
		return 0, false
	}
	return a.Threshold + math.Log10(a.Plan.Alpha/max(*a.PValue, smallestPValue)), true
}

// curveRefused reports whether a sequential audit was refused because its running evidence reached the threshold.
func (v View) curveRefused() bool {
	a := v.snap.Audit
	reached := func(p core.EvidencePoint) bool { return max(p.Evidence, p.Counts) >= a.Threshold }
	return a.Sequential && v.snap.Verdict == core.Refused && slices.ContainsFunc(a.Curve, reached)
}

// RefusedFor names the kind of finding that refused an endpoint whose answers the test did not refuse. It returns ""
// in any other case.
func (v View) RefusedFor() string {
	a := v.snap.Audit
	i := slices.IndexFunc(a.Findings, func(f core.Finding) bool { return f.Refuses })
	if i < 0 || v.snap.Verdict != core.Refused || a.PValue != nil && *a.PValue <= a.Plan.Alpha {
		return ""
	}
	return string(a.Findings[i].Kind)
}
