package tui

import (
	"strings"

	"touchstone/core"
)

// endedAudit is scriptedAudit, with its last snapshot changed by end.
func endedAudit(end func(*core.Audit, namer)) func(namer) *scripted {
	return func(name namer) *scripted {
		s := scriptedAudit(name)
		at := s.at
		s.at = func(step int) core.Snapshot {
			snap := at(step)
			for i := range snap.Audit.Curve {
				snap.Audit.Curve[i].Evidence /= 4 // it never reaches the threshold
			}
			if snap.Done {
				end(snap.Audit, name)
			}
			return snap
		}
		return s
	}
}

func overbilled(a *core.Audit, name namer) {
	a.PValue, a.Findings = new(0.4), []core.Finding{
		{Kind: core.FindingBilling, Refuses: true, Reason: name(strings.Repeat("Each prompt is billed "+
			"about 2,000 tokens more than was enrolled, which is 69 times the planned cost. ", 4))},
		{Kind: core.FindingName, Reason: name("4 of 40 replies name small, where the enrolled ones named large.")},
		{Kind: core.FindingBackends, Reason: name("Two prompt counts under one name show two back ends, " +
			"which is not yet a cheat.")},
	}
}

func countsRise(a *core.Audit, _ namer) {
	for i := range a.Curve {
		a.Curve[i].Counts = float64(i) / 25
	}
}
