package view

import (
	"fmt"

	"touchstone/core"
)

// GateCell is a few words on a gate, for a table.
type GateCell struct {
	// State is GateUnused where the gate takes no part. Text may then be empty.
	State core.GateState
	Text  string
	// Warning says that the gate could not be tried.
	Warning bool
}

// GateCells is what a table says about the two gates of one tool.
type GateCells struct {
	// Distance and Gap say how the tool stands. DistanceLimit and GapLimit say what each gate asks for.
	Distance, Gap, DistanceLimit, GapLimit GateCell
}

// GatesOf words the gates of one tool of a candidate.
func GatesOf(c core.Candidate, t core.ToolCheck) GateCells {
	gap := GateCell{State: core.GateUnused}
	if t.Probes > 0 {
		gap = gateCell(t.GapGate, "%+.2f", t.Gap)
	}
	return GateCells{
		Distance: distanceCell(c, t), Gap: gap,
		DistanceLimit: gateCell(t.DistanceGate, "≤ %.2f", t.DistanceGate.Threshold),
		GapLimit:      gateCell(t.GapGate, "≥ %.2f", t.GapGate.Threshold),
	}
}

// gateCell returns a cell in the gate's state, which has no text if the gate is unused.
func gateCell(g core.Gate, format string, values ...any) GateCell {
	if g.State == core.GateUnused {
		return GateCell{State: g.State}
	}
	return GateCell{State: g.State, Text: fmt.Sprintf(format, values...)}
}

// distanceCell says how a tool stands against the distance gate, or what decided it instead.
func distanceCell(c core.Candidate, t core.ToolCheck) GateCell {
	switch g := t.DistanceGate; {
	case t.Witness != nil:
		return GateCell{State: core.GateFailed, Text: fmt.Sprintf("witness #%d", t.Witness.Step)}
	case t.Card == core.Changed || t.Card == core.Missing || t.Card == core.New:
		return GateCell{State: core.GateFailed, Text: "card " + string(t.Card)}
	case t.Verdict == core.Skipped && t.Probes > 0 && !t.Exercised:
		return GateCell{State: core.GateUnused, Text: "not exercised"}
	case t.Verdict == core.Skipped:
		return GateCell{State: core.GateUnused, Text: "skipped"}
	case c.Failure != "" && t.Probes == 0:
		return GateCell{State: core.GateUnused, Text: "unreachable", Warning: true}
	case g.State == core.GatePassed:
		return gateCell(g, "within %.3f", g.Threshold)
	case g.State == core.GateFailed:
		return gateCell(g, "over %.3f", g.Threshold)
	case t.Needs > 0:
		return gateCell(g, "%d of %d", t.Probes, t.Probes+t.Needs)
	case t.Planned > 0:
		return gateCell(g, "%d of %d", t.Probes, t.Planned)
	}
	return gateCell(t.DistanceGate, "%d", t.Probes)
}
