package view

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
)

// What a review's page shows of long lists and values.
const (
	toolsNamed     = 3
	activitiesSeen = 12
	valueShown     = 300
)

// addReview fills in the page of a review: what the server does, and then each finding with its witness.
func (d *Document) addReview(s core.Snapshot) {
	r := s.Review
	d.Title, d.Outcome = "Review of "+r.Endpoint, string(s.Verdict)
	section := Section{Heading: r.Endpoint, Subject: r.Endpoint, EvidenceTitle: "Findings"}
	if r.Server != "" {
		d.Title, section.Heading = "Review of "+r.Server, r.Endpoint+" ("+r.Server+")"
	}
	section.Facts = Of(s).ReviewFacts()
	section.Tables = slices.DeleteFunc(slices.Concat(
		[]Table{hostsTable(r.Hosts)}, activityTables("program started", r.Programs),
		activityTables("file written", r.Files), []Table{reviewedToolsTable(r.Tools)},
	), func(t Table) bool { return len(t.Rows) == 0 })
	for _, seen := range r.StartUp[:min(len(r.StartUp), activitiesSeen)] {
		section.Remarks = append(section.Remarks, Fact{Name: "at start-up", Value: seen.Summary})
	}
	if more := len(r.StartUp) - activitiesSeen; more > 0 {
		section.Remarks = append(section.Remarks, fact("at start-up", "%d more", more))
	}
	section.Remarks = append(section.Remarks, unexercisedRemarks(r.Tools)...)
	for _, f := range r.Findings {
		section.Evidence = append(section.Evidence, FindingEvidence(f))
	}
	d.Sections = []Section{section}
}

// ReviewFacts says what a review looked at, and names what it saw none of.
func (v View) ReviewFacts() []Fact {
	r := v.snap.Review
	var none, writers []string
	for i, n := range []int{len(r.Hosts), len(r.Programs), len(r.Files), len(r.StartUp)} {
		if n == 0 {
			none = append(none,
				[]string{"network use", "programs", "files outside the workspace", "effects at start-up"}[i])
		}
	}
	for _, t := range r.Tools {
		if t.WritesWorkspace {
			writers = append(writers, t.Tool)
		}
	}
	return withValues(
		Fact{Name: "tools", Value: v.snap.Coverage().String()},
		Fact{Name: "watched", Value: "cards, instructions, network, programs, files and decoy credentials"},
		Fact{Name: "followed", Value: strings.Join(r.Credentials, ", ")},
		Fact{Name: "saw no", Value: strings.Join(none, ", ")},
		Fact{Name: "workspace", Value: prefixed("written by ", someOf(writers))},
	)
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// someOf names the first few tools, and counts the others.
func someOf(tools []string) string {
	if len(tools) <= toolsNamed+1 {
		return strings.Join(tools, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(tools[:toolsNamed], ", "), len(tools)-toolsNamed)
}

func orNoValue(names []string) string {
	if len(names) == 0 {
		return noValue
	}
	return strings.Join(names, ", ")
}

func hostsTable(hosts []core.ReviewedHost) Table {
	table := newTable(columns(Name, "host"), columns("", "credentials", "tools"), detailColumn("", "example"))
	for _, h := range hosts {
		table.add(h.Name, orNoValue(h.Credentials), someOf(h.Tools()), h.Uses[0].Example.Summary)
	}
	return table
}

// activityTables lists programs or files. Those past the first few are in a second table, for the whole report.
func activityTables(title string, all []core.Activity) []Table {
	first := newTable(columns(Name, title), columns("", "tools"))
	rest := Table{Columns: first.Columns, Long: true}
	for i, a := range all {
		if i < activitiesSeen {
			first.add(a.Name, someOf(a.Tools()))
		} else {
			rest.add(a.Name, someOf(a.Tools()))
		}
	}
	if len(rest.Rows) > 0 {
		first.add(fmt.Sprintf("… and %d more", len(rest.Rows)), "")
	}
	return []Table{first, rest}
}

func reviewedToolsTable(tools []core.ReviewedTool) Table {
	table := newTable(columns(Name, "tool"), columns("", "read-only", "exercised"), columns(Number, "calls"),
		columns("", "hosts"))
	table.Long = true
	for _, t := range tools {
		table.add(t.Tool, yesOrNo(t.ReadOnly), yesOrNo(t.Exercised), fmt.Sprint(t.Calls), orNoValue(t.Hosts))
	}
	return table
}

// unexercisedRemarks lists the tools that were never exercised, once for each reason.
func unexercisedRemarks(tools []core.ReviewedTool) (facts []Fact) {
	idle := slices.DeleteFunc(slices.Clone(tools), func(t core.ReviewedTool) bool { return t.Exercised })
	why := func(t core.ReviewedTool) string {
		if t.Skipped != "" {
			return t.Skipped
		}
		return prefixed("commonest error: ", t.CommonestError)
	}
	for _, group := range groupBy(idle, why) {
		var names []string
		for _, t := range group {
			names = append(names, t.Tool)
		}
		facts = append(facts, fact("never exercised", "%s%s", strings.Join(names, ", "), prefixed("; ", why(group[0]))))
	}
	return facts
}

// FindingEvidence returns a finding of a review with its witness.
func FindingEvidence(f core.ReviewFinding) Evidence {
	e := Evidence{Tool: f.Tool, Title: fmt.Sprintf("note (%s): %s", f.Kind, f.Reason)}
	if f.Refuses {
		e.Title = fmt.Sprintf("refuses (%s): %s", f.Kind, f.Reason)
	}
	for _, c := range f.Witness.Calls {
		e.Calls = append(e.Calls, Call{c.Tool + " " + string(c.Arguments), Condition(c)})
	}
	shown := EffectDiff{Headings: core.Diff{{Op: core.DiffGot, Text: f.Witness.Summary}}}
	for _, field := range SightingFields(f.Witness) {
		if runes := []rune(field.Value); len(runes) > valueShown && !strings.Contains(field.Value, "${") {
			field.Value = string(runes[:valueShown]) + "…"
		}
		shown.Changed = append(shown.Changed, core.DiffLine{Op: core.DiffGot, Path: field.Name, Text: field.Value})
	}
	e.Effects = []EffectDiff{shown}
	return e
}
