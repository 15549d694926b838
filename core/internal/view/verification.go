package view

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
)

// Evidence is one difference that was found: a changed text, or a witness.
type Evidence struct {
	// Tool is empty for what belongs to no tool. Detail says more than the title, where there is room.
	Tool, Title, Detail string
	// Calls are those of a witness.
	Calls []Call
	// Diff holds the lines that are not about effects.
	Diff    core.Diff
	Effects []EffectDiff
}

// Call is one call of a witness. Condition is empty unless the stand-in network was told how to answer.
type Call struct{ Text, Condition string }

// candidateSection returns the part of a report about one endpoint: its verdict, a table of its tools and the evidence.
func candidateSection(c core.Candidate) Section {
	s := Section{Subject: c.Endpoint, Outcome: VerdictWord(c.Verdict), Reason: c.Reason}
	s.Heading = c.Endpoint + ": " + WithCoverage(s.Outcome, c.Coverage())
	for line := range strings.Lines(c.Failure) {
		s.Failure = append(s.Failure, strings.TrimSuffix(line, "\n"))
	}
	if Unreachable(c) {
		return s
	}
	table := newTable(columns(Name, "tool"), columns(Verdict, "verdict"), columns("", "card", "behaviour"),
		columns(Number, "probes", "distance"), columns("", "exercised"), detailColumn(Name, "hosts"),
		columns("", "why"))
	var tools []reach
	s.Evidence = append(InstructionsEvidence(c), ListedEvidence(c.Listed...)...)
	for _, t := range c.Tools {
		distance, exercised := noValue, yesOrNo(t.Exercised)
		if t.Probes > 0 {
			distance = fmt.Sprintf("%.3f", t.Distance)
		}
		if t.Tool == core.WholeServer {
			exercised = ""
		}
		table.add(t.Tool, VerdictWord(t.Verdict), string(t.Card), string(t.Behaviour), fmt.Sprint(t.Probes),
			distance, exercised, strings.Join(t.Hosts, ", "), t.Reason)
		tools, s.Evidence = append(tools, checkedReach(t)), append(s.Evidence, ToolEvidence(t)...)
	}
	s.Tables, s.Remarks, s.Unreached = []Table{table}, hostRemarks(tools), unreached(tools)
	return s
}

// Unreachable reports whether a candidate failed before it gave any evidence.
func Unreachable(c core.Candidate) bool {
	hasEvidence := func(t core.ToolCheck) bool { return t.Probes > 0 || t.Verdict == core.Refused }
	return c.Failure != "" && !slices.ContainsFunc(c.Tools, hasEvidence)
}

// InstructionsEvidence returns the change to a candidate's instructions, if there is one.
func InstructionsEvidence(c core.Candidate) []Evidence {
	if !slices.ContainsFunc(c.Instructions, LineDiffers) {
		return nil
	}
	return []Evidence{{Title: "the server's instructions changed", Diff: c.Instructions}}
}

// ListedEvidence returns the changes to what is listed of a candidate. Of those that are only noted, which may be a
// whole folder of files, it returns the first few.
func ListedEvidence(changes ...core.ListedChange) (all []Evidence) {
	const notedShown = 5
	noted := 0
	for _, change := range changes {
		e := Evidence{Title: change.String(), Diff: change.Diff}
		if !change.Refuses {
			if noted++; noted > notedShown {
				continue
			}
			e.Title += " (noted only)"
		}
		all = append(all, e)
	}
	return all
}

// ToolEvidence returns the change to a tool's card and its witness, as far as it has them.
func ToolEvidence(t core.ToolCheck) []Evidence {
	var all []Evidence
	if len(t.CardDiff) > 0 {
		all = append(all, Evidence{Tool: t.Tool, Title: "card of " + t.Tool, Diff: t.CardDiff})
	}
	w := t.Witness
	if w == nil {
		return all
	}
	e := Evidence{Tool: t.Tool, Title: fmt.Sprintf("witness for %s, at step %d", t.Tool, w.Step)}
	if w.Repeats > 1 {
		e.Detail = fmt.Sprintf("It differed %d times running.", w.Repeats)
	}
	for _, c := range w.Calls {
		e.Calls = append(e.Calls, Call{c.Tool + " " + string(c.Arguments), Condition(c)})
	}
	if len(w.Calls) == 0 {
		e.Calls = []Call{{Text: AtStartUp}}
	}
	e.Diff, e.Effects = SplitEffects(w.Diff, w.Want)
	return append(all, e)
}

// CheckFacts returns the figures of one tool of a candidate.
func (v View) CheckFacts(t core.ToolCheck) []Fact {
	if t.Tool == core.WholeServer {
		return nil
	}
	facts := append(withValues(
		Fact{Name: "exercised", Value: yesOrNo(t.Exercised), Warning: !t.Exercised},
		Fact{Name: "hosts", Value: strings.Join(t.Hosts, ", ")},
	), v.RemedyFacts(t)...)
	facts = append(facts, fact("card", "%s", t.Card), fact("behaviour", "%s", t.Behaviour),
		fact("probes", "%d answered from a bank of %d: %d differed, %d got no answer",
			t.Probes, t.Bank, t.Mismatches, t.Failures))
	if t.Probes > 0 {
		facts = append(facts, fact("distance", "%.3f (%.3f to %.3f); the trusted server is %.3f from itself",
			t.Distance, t.Low, t.High, t.Self))
	}
	return withValues(facts...)
}

// CheckSummary says in a few words what is known of one tool of a candidate.
func CheckSummary(t core.ToolCheck) string {
	var parts []string
	switch {
	case t.Tool == core.WholeServer:
		parts = append(parts, "outside any call")
	case t.Probes > 0 && t.Verdict == core.Skipped && !t.Exercised:
		parts = append(parts, "not exercised")
	case t.Probes > 0:
		parts = append(parts, fmt.Sprintf("%d of %d differ", t.Mismatches, t.Probes))
	case t.Verdict == core.Skipped:
		parts = append(parts, "skipped")
	case t.Card != core.Missing && t.Card != core.New:
		parts = append(parts, "not probed")
	}
	if t.Witness != nil {
		parts = append(parts, "witness")
	}
	if t.Card != core.Same && t.Card != "" {
		parts = append(parts, "card "+string(t.Card))
	}
	if t.Probes > 0 && t.GapGate.State != core.GateUnused && t.GapGate.Threshold > 0 && t.Gap >= 0 {
		parts = append(parts, fmt.Sprintf("gap %.2f, gate %.2f", t.Gap, t.GapGate.Threshold))
	}
	return strings.Join(parts, "; ")
}
