package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"touchstone/core/remedy"

	"touchstone/core"
	"touchstone/core/internal/prose"
)

// likeliestShown is how many models a fact ranks.
const likeliestShown = 3

// addEnrolment fills in the document for an enrolment: its models, its cost and the next command to run.
func (d *Document) addEnrolment(s core.Snapshot) {
	e := s.Enrolment
	table := newTable(columns(Name, "model"), columns(Number, "answers"), detailColumn(Number, "planned"),
		detailColumn(Number, "failures"), columns("", "from"))
	for _, m := range e.Models {
		table.add(m.Label, fmt.Sprint(m.Answers), fmt.Sprint(m.Planned), fmt.Sprint(m.Failures), m.Endpoint)
	}
	heading := fmt.Sprintf("library %s, probes %s", e.Library, strings.Join(e.Probes, ", "))
	d.Title, d.Sections = "Enrolment of "+e.Library, []Section{{Heading: heading, Tables: []Table{table}}}
	if e.Spend != (core.Spend{}) {
		d.Usage += ", " + spendText(e.Spend)
	}
	if s.Done {
		d.Next = remedy.Reword(remedy.Plan.With(e.Library, remedy.Claimed.With("LABEL")))
	}
}

// addAudit fills in the document for an audit or a comparison.
func (d *Document) addAudit(s core.Snapshot) {
	a := s.Audit
	if a.Checkup != nil {
		d.addCheckup(s)
		return
	}
	d.Title, d.Outcome = "Audit of "+cmp.Or(a.Plan.Claimed, a.Endpoint), VerdictWord(s.Verdict)
	section := Section{Facts: Of(s).AuditFacts()}
	section.Heading = fmt.Sprintf("%s, claimed to be %s, by plan %s", a.Endpoint, a.Plan.Claimed, a.Plan.ID)
	if s.Session.Kind == core.KindCompare {
		d.Title, section.Heading = "Comparison of two endpoints", a.Plan.Claimed+" beside "+a.Endpoint
	}
	if len(a.Plan.Candidates) > 0 {
		section.Tables = []Table{rivalTable(a.Plan)}
		for i := range section.Tables[0].Columns {
			section.Tables[0].Columns[i].Detail = true
		}
	}
	section.Tables = append(section.Tables, requestTables(a.Requests)...)
	d.Sections = []Section{section}
}

// AuditFacts returns what an audit or a comparison has found so far.
func (v View) AuditFacts() []Fact {
	a := v.snap.Audit
	if a.Checkup != nil {
		return append(checkFacts(a.Checkup.Checks), v.checkupFacts()...)
	}
	facts := []Fact{
		detail("endpoint", a.Endpoint), detail("claimed", a.Plan.Claimed),
		detail("served as", strings.Join(a.Served, ", ")), fact("answers", "%d of %d", a.Queries, a.Plan.Queries),
	}
	if a.PValue != nil {
		facts = append(facts, fact("p-value", "%.3g, against a level of %g", *a.PValue, a.Plan.Alpha))
	}
	facts = append(facts, detail("substitute", a.Substitute), Fact{Name: "fraction", Value: v.fractionText()},
		Fact{Name: "mixture", Value: oddsText(a.Mixture)})
	if ranking, _ := v.Ranking(); v.snap.Verdict == core.Refused && len(ranking) > 1 {
		facts = append(facts, Fact{Name: "most like", Value: oddsText(ranking[:min(len(ranking), likeliestShown)])})
	}
	if facts = append(facts, paperAuditFacts(a.Paper)...); a.Spend != (core.Spend{}) {
		facts = append(facts, Fact{Name: "used", Value: spendText(a.Spend)})
	}
	facts = append(facts, Fact{Name: "reference", Value: referenceText(a.Reference, v.snap.Session.Started)},
		Fact{Name: "request ids", Value: requestIDsText(a.Requests), Detail: v.snap.Verdict != core.Refused})
	facts = append(facts, findingFacts(a.Findings)...)
	return withValues(append(facts, cannotRuleOut(a.CannotRuleOut))...)
}

// findingFacts returns a fact for each finding, named after its kind.
func findingFacts(findings []core.Finding) []Fact {
	facts := make([]Fact, len(findings))
	for i, f := range findings {
		facts[i] = Fact{Name: string(f.Kind), Value: f.Reason, Warning: f.Refuses}
	}
	return facts
}

func cannotRuleOut(models []string) Fact {
	return Fact{Name: "cannot rule out", Value: strings.Join(models, ", "), Detail: true, Warning: true}
}

// Ranking orders the enrolled models as the sole source of the answers, or says why it does not.
// Beside a dilution, or a refusal of the model that it puts first or of its twin, such a ranking misleads,
// so it is left out.
func (v View) Ranking() (models []core.ModelOdds, whyNone string) {
	switch a := v.snap.Audit; {
	case len(a.Likeliest) == 0:
		return nil, "No other model is enrolled."
	case a.Substitute != "" && a.Substitute != a.Likeliest[0].Model:
		return nil, "No single model explains the answers."
	case v.snap.Verdict == core.Refused && a.Substitute == "" &&
		(a.Likeliest[0].Model == a.Plan.Claimed || slices.Contains(a.CannotRuleOut, a.Likeliest[0].Model)):
		return nil, "No other enrolled model explains this refusal."
	default:
		return a.Likeliest, ""
	}
}

// fractionText says what share of the answers is estimated to come from another model, or "" if there is no estimate.
func (v View) fractionText() string {
	switch a, f := v.snap.Audit, v.snap.Audit.Fraction; {
	case f == nil:
		return ""
	case a.Diluent != "":
		return fmt.Sprintf("%.2f (%.2f to %.2f) like %s", f.Estimate, f.Low, f.High, a.Diluent)
	case v.snap.Session.Kind == core.KindCompare:
		return fmt.Sprintf("at least %.2f of the second's answers are unlike the first's", f.Low)
	default:
		return fmt.Sprintf("at least %.2f, from a model that is not enrolled", f.Low)
	}
}

// Fraction words the share of answers from another model for a gauge or a legend; the audit must have one.
// With no diluent only a lower bound is known, so there is no interval.
func (v View) Fraction() (share, interval, source string) {
	a, f := v.snap.Audit, v.snap.Audit.Fraction
	if a.Diluent == "" {
		return "at least " + prose.Percent(f.Low), "", "an unknown model"
	}
	return prose.Percent(f.Estimate), prose.Percent(f.Low) + " to " + prose.Percent(f.High), a.Diluent
}

// oddsText lists models with their shares, such as "a 0.70, b 0.30".
func oddsText(odds []core.ModelOdds) string {
	parts := make([]string, len(odds))
	for i, o := range odds {
		parts[i] = fmt.Sprintf("%s %.2f", o.Model, o.Share)
	}
	return strings.Join(parts, ", ")
}

// spendText says how many tokens were used, and what they cost if that is known.
func spendText(s core.Spend) string {
	text := fmt.Sprintf("%d tokens in, %d out", s.InputTokens, s.OutputTokens)
	if s.Cost > 0 {
		text += fmt.Sprintf(", costing %.4g", s.Cost)
	}
	return text
}

// AnswerShare is one answer's share among the reference's answers and among the suspect's.
type AnswerShare struct {
	Value              string
	Reference, Suspect float64
}

// Larger returns the larger of the two shares.
func (a AnswerShare) Larger() float64 { return max(a.Reference, a.Suspect) }

// Shares turns a histogram's counts into shares, and also returns how many answers each side has.
func (View) Shares(h core.Histogram) (shares []AnswerShare, reference, suspect int) {
	for _, b := range h.Bins {
		reference, suspect = reference+b.Reference, suspect+b.Suspect
	}
	shares = make([]AnswerShare, len(h.Bins))
	for i, b := range h.Bins {
		shares[i] = AnswerShare{
			cmp.Or(b.Value, "(none)"),
			float64(b.Reference) / float64(max(reference, 1)), float64(b.Suspect) / float64(max(suspect, 1)),
		}
	}
	return shares, reference, suspect
}
