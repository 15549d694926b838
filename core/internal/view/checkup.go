package view

import (
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/prose"
)

// addCheckup fills in the document for an audit that has no reference.
func (d *Document) addCheckup(s core.Snapshot) {
	a := s.Audit
	d.Title, d.Outcome = "Audit of "+a.Endpoint, VerdictWord(s.Verdict)
	checks := newTable(columns(Name, "check"), columns("", "result", "what was seen"))
	for _, c := range a.Checkup.Checks {
		checks.add(string(c.Kind), string(c.State), c.Reason)
	}
	section := Section{
		Heading: a.Endpoint + ", with no reference", Facts: Of(s).checkupFacts(), Tables: []Table{checks},
	}
	if len(a.Checkup.Prompts) > 0 {
		prompts := newTable(detailColumn(Number, "bytes sent"), detailColumn(Number, "tokens reported"))
		for _, p := range a.Checkup.Prompts {
			prompts.add(fmt.Sprint(p.Bytes), reportedTokens(p))
		}
		section.Tables = append(section.Tables, prompts)
	}
	d.Sections = []Section{section}
}

// reportedTokens words the count of a prompt for a table.
func reportedTokens(p core.PromptCount) string {
	if p.Tokens == 0 {
		return noValue
	}
	return fmt.Sprint(p.Tokens)
}

// checkupFacts returns what a checkup has asked and spent so far.
func (v View) checkupFacts() []Fact {
	a := v.snap.Audit
	facts := []Fact{
		detail("endpoint", a.Endpoint), detail("claimed", a.Plan.Claimed),
		detail("served as", strings.Join(a.Served, ", ")), fact("answers", "%d of %d", a.Queries, a.Plan.Queries),
		detail("planned", v.CheckupCost()),
	}
	if a.Spend != (core.Spend{}) {
		facts = append(facts, Fact{Name: "used", Value: spendText(a.Spend)})
	}
	return withValues(facts...)
}

// CheckupCost says what a checkup may use at an endpoint that counts honestly.
func (v View) CheckupCost() string {
	p := v.snap.Audit.Plan
	text := fmt.Sprintf("up to %s, about %d tokens in and at most %d out", prose.Counted(p.Queries, "call"),
		p.Expected.InputTokens, p.Expected.OutputTokens)
	if p.Expected.Cost > 0 {
		text += fmt.Sprintf(", costing up to %.4g", p.Expected.Cost)
	}
	return text
}

// checkFacts returns a fact for each check.
func checkFacts(checks []core.CheckResult) []Fact {
	facts := make([]Fact, len(checks))
	for i, c := range checks {
		facts[i] = fact(string(c.Kind), "%s: %s", c.State, c.Reason)
		facts[i].Warning = c.State == core.CheckFailed
	}
	return facts
}
