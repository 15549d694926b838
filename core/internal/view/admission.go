package view

import (
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/prose"
)

func admittedReach(t core.AdmittedTool) reach {
	return reach{t.Tool, t.CommonestError, t.Remedy, t.Hosts}
}

// admissionSection shows what was recorded, or before the end what will be called.
func admissionSection(s core.Snapshot) Section {
	a := s.Admission
	section := Section{Heading: a.Endpoint}
	if a.Server != "" {
		section.Heading += " (" + a.Server + ")"
	}
	planned := newTable(columns(Name, "tool"), columns("", "read-only"), columns(Number, "calls at most"))
	recorded := newTable(columns(Name, "tool"), columns(Number, "probes"), columns("", "reached"),
		columns(Number, "self distance", "compared", "masks"), columns("", "isolation", "exercised"),
		detailColumn(Name, "hosts"))
	masks := newTable(detailColumn(Name, "tool"), detailColumn(Name, "masked part"), detailColumn("", "why"))
	var tools []reach
	for _, t := range a.Tools {
		if tools = append(tools, admittedReach(t)); t.Skipped != "" {
			continue
		}
		planned.add(t.Tool, yesOrNo(t.ReadOnly), fmt.Sprint(t.PlannedCalls))
		recorded.add(t.Tool, fmt.Sprint(t.Probes), yesOrNo(t.Reached), fmt.Sprintf("%.3f", t.SelfDistance),
			prose.Percent(t.Compared), fmt.Sprint(len(t.Masks)), string(t.Isolation), yesOrNo(t.Exercised),
			strings.Join(t.Hosts, ", "))
		for _, m := range t.Masks {
			masks.add(t.Tool, m.Path, m.Why)
		}
	}
	if s.Calls == 0 || !s.Done {
		recorded = planned
	}
	for _, table := range []Table{recorded, masks} {
		if len(table.Rows) > 0 {
			section.Tables = append(section.Tables, table)
		}
	}
	section.Remarks, section.Unreached = append(SkippedRemarks(a.Tools), hostRemarks(tools)...), unreached(tools)
	return section
}

// SkippedRemarks lists the skipped tools, once for each reason.
func SkippedRemarks(tools []core.AdmittedTool) (facts []Fact) {
	for _, group := range groupBy(tools, func(t core.AdmittedTool) string { return t.Skipped }) {
		var names []string
		for _, t := range group {
			names = append(names, t.Tool)
		}
		if why := group[0].Skipped; why != "" {
			facts = append(facts, Fact{Name: "skipped (" + why + ")", Value: strings.Join(names, ", ")})
		}
	}
	return facts
}

// Shortfall returns "skipped", "not exercised" or "exercised, not reached" for a tool on which too few probes
// succeeded. It is empty if enough did, or that is not yet known.
func (v View) Shortfall(t core.AdmittedTool) string {
	switch {
	case t.Skipped != "":
		return "skipped"
	case t.Reached || !v.snap.Done && t.HeldOut == 0:
		return ""
	case t.Exercised:
		return "exercised, not reached"
	}
	return "not exercised"
}

// AdmittedFacts returns the figures of one admitted tool.
func (View) AdmittedFacts(t core.AdmittedTool) []Fact {
	remedy := admittedReach(t).facts()
	if t.Skipped != "" {
		facts := append([]Fact{{Name: "skipped", Value: t.Skipped}}, remedy...)
		return append(facts, fact("card", "pinned all the same: a change to it refuses"))
	}
	facts := []Fact{
		fact("reach", "%s of %d succeeded; isolation: %s", prose.Counted(t.Successes, "probe"), t.Probes, t.Isolation),
	}
	if t.Exercised || t.HeldOut > 0 {
		exercised := Fact{Name: "exercised", Value: yesOrNo(t.Exercised), Warning: !t.Exercised, Quoted: true}
		if len(t.Hosts) > 0 {
			exercised.Value += " · calls " + strings.Join(t.Hosts, ", ")
		}
		facts = append(facts, exercised)
	}
	if facts = append(facts, remedy...); t.HeldOut > 0 {
		facts = append(facts, fact("noise", "%s of %s differed; %s of each reply is compared",
			prose.Percent(t.SelfDistance), prose.Counted(t.HeldOut, "held-out call"), prose.Percent(t.Compared)))
	}
	return facts
}
