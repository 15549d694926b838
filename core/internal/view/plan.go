package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// PlanDocument returns all that a plan says.
func PlanDocument(p core.Plan) Document {
	v := Of(core.Snapshot{Audit: &core.Audit{Plan: p}})
	heading := fmt.Sprintf("plan %s: catch %s of %s, by the %s method", p.ID, v.Threat(), p.Claimed, p.Method)
	d := Document{
		Title: "Plan " + p.ID, Sections: []Section{{Heading: heading, Facts: v.PlanFacts()}}, Notes: p.Notes,
		Next: remedy.Reword(remedy.Audit.With(p.ID, "ENDPOINT")),
	}
	if len(p.Candidates) > 0 {
		d.Sections = append(d.Sections, Section{Tables: []Table{rivalTable(p)}})
	}
	if p.Paper != nil {
		d.Sections = append(d.Sections, paperPlanSections(p)...)
	}
	return d
}

// Threat says what kind of cheating the audit's number of queries was chosen to detect: "a substitution", or a phrase
// such as "a dilution of 30%".
func (v View) Threat() string {
	if p := &v.snap.Audit.Plan; p.Mode != core.ModeSubstitution && p.Epsilon > 0 {
		return "a dilution of " + prose.Percent(p.Epsilon)
	}
	return "a substitution"
}

// PlanFacts returns what an audit's plan will ask, and what it promises.
func (v View) PlanFacts() []Fact {
	p := &v.snap.Audit.Plan
	probes := make([]string, len(p.Probes))
	for i, probe := range p.Probes {
		if probes[i] = probe; i < len(p.Counts) {
			probes[i] = fmt.Sprintf("%d × %s", p.Counts[i], probe)
		}
	}
	claimed := p.Claimed
	if p.Library != "" {
		claimed += ", of the library " + p.Library
	}
	facts := []Fact{
		detail("claimed", claimed), detail("to catch", v.Threat()),
		fact("queries", "%d: %s", p.Queries, strings.Join(probes, ", ")),
		{Name: "expected", Value: spendText(p.Expected)},
		fact("errors", `false alarm at most %g, wrong "verified" at most %g`, p.Alpha, p.Delta),
		cannotRuleOut(p.CannotRuleOut),
	}
	facts = append(facts, publishedFacts(*p, time.Now())...)
	if p.EnrollMore > 0 {
		more := "to reach its goal: " + prose.Counted(p.EnrollMore, "answer") + " to each probe"
		facts = append(facts, Fact{Name: "enroll more", Value: more, Detail: true, Warning: true})
	}
	if len(p.Candidates) > 0 {
		facts = append(facts, fact("power", "%.2f", p.Power))
	}
	return withValues(facts...)
}

// Promise says in a sentence what an audit's plan can find.
func (v View) Promise() string {
	p := &v.snap.Audit.Plan
	budget := fmt.Sprintf("With %d queries", p.Queries)
	if p.Queries == 1 {
		budget = "With 1 query"
	}
	if !slices.ContainsFunc(p.Candidates, func(c core.Rival) bool { return c.Separable }) {
		return budget + " this plan can notice a difference, but can rule no other model out, so it cannot verify."
	}
	return fmt.Sprintf("%s, %s by another enrolled model is caught %s of the time. Nothing has been asked yet.",
		budget, v.Threat(), prose.Percent(p.Power))
}

// rivalTable lists the plan's candidate models, and how well the audit can tell each from the claimed one.
func rivalTable(p core.Plan) Table {
	table := newTable(columns(Name, "candidate"), columns(Number, "separation", "power"),
		columns("", "can be ruled out"))
	for _, c := range p.Candidates {
		table.add(c.Model, twoDecimals(c.Separation), twoDecimals(c.Power), yesOrNo(c.Separable))
	}
	return table
}

func twoDecimals(v float64) string { return fmt.Sprintf("%.2f", v) }
