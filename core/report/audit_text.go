package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"touchstone/core"
	"touchstone/core/remedy"
)

// likeliestShown is how many models the text report ranks.
const likeliestShown = 3

// rows writes an indented table, with every cell made visible.
func rows(b *strings.Builder, lines [][]string) {
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	for _, cells := range lines {
		for i, cell := range cells {
			cells[i] = core.Visible(cell)
		}
		fmt.Fprintln(table, "  "+strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a strings.Builder does not fail
}

func spendText(s core.Spend) string {
	text := fmt.Sprintf("%d tokens in, %d out", s.InputTokens, s.OutputTokens)
	if s.Cost > 0 {
		text += fmt.Sprintf(", costing %.4g", s.Cost)
	}
	return text
}

func enrolmentText(b *strings.Builder, s core.Snapshot) {
	e := s.Enrolment
	fmt.Fprintf(b, "library %s, probes %s\n", core.Visible(e.Library), core.Visible(strings.Join(e.Probes, ", ")))
	lines := [][]string{{"MODEL", "ANSWERS", "FROM"}}
	for _, m := range e.Models {
		lines = append(lines, []string{m.Label, fmt.Sprint(m.Answers), m.Endpoint})
	}
	rows(b, lines)
	for _, note := range s.Notes {
		fmt.Fprintf(b, "note: %s\n", core.Visible(note))
	}
	fmt.Fprintf(b, "session %s, %d calls", s.Session.ID, s.Calls)
	if e.Spend != (core.Spend{}) {
		fmt.Fprintf(b, ", %s", spendText(e.Spend))
	}
	fmt.Fprintf(b, "\n%s\n", core.Visible(s.Reason))
	if s.Done {
		fmt.Fprintf(b, "next: %s\n", remedy.Reword(remedy.Plan.With(core.Visible(e.Library), remedy.Claimed.With("LABEL"))))
	}
}

// WritePlan writes a plan as Text or as JSON.
func WritePlan(w io.Writer, f Format, p core.Plan) error {
	p = p.Reworded(nil)
	if f == JSON {
		return WriteJSON(w, planDocument(p))
	}
	var b strings.Builder
	planText(&b, p)
	_, err := io.WriteString(w, b.String())
	return err
}

func planText(b *strings.Builder, p core.Plan) {
	threat := "a substitution"
	if p.Mode == core.ModeDilution {
		threat = fmt.Sprintf("a dilution of %.3g%%", 100*p.Epsilon)
	}
	fmt.Fprintf(b, "plan %s: catch %s of %s, by the %s method\n", p.ID, threat, core.Visible(p.Claimed), p.Method)
	var probes []string
	for i, probe := range p.Probes {
		probes = append(probes, fmt.Sprintf("%d × %s", p.Counts[i], probe))
	}
	lines := [][]string{
		{"queries", fmt.Sprintf("%d: %s", p.Queries, strings.Join(probes, ", "))},
		{"expected", spendText(p.Expected)},
		{"errors", fmt.Sprintf("false alarm at most %g, wrong \"verified\" at most %g", p.Alpha, p.Delta)},
	}
	if len(p.Candidates) > 0 {
		lines = append(lines, []string{"power", fmt.Sprintf("%.2f", p.Power)})
	}
	rows(b, lines)
	if len(p.Candidates) > 0 {
		lines = [][]string{{"CANDIDATE", "SEPARATION", "POWER", "CAN BE RULED OUT"}}
		for _, c := range p.Candidates {
			lines = append(lines, []string{c.Model, fmt.Sprintf("%.2f", c.Separation), fmt.Sprintf("%.2f", c.Power), map[bool]string{true: "yes", false: "no"}[c.Separable]})
		}
		b.WriteString("\n")
		rows(b, lines)
	}
	if p.Paper != nil {
		b.WriteString("\n")
		paperPlanText(b, p)
	}
	b.WriteString("\n")
	for _, note := range p.Notes {
		fmt.Fprintf(b, "note: %s\n", core.Visible(note))
	}
	fmt.Fprintf(b, "next: %s\n", remedy.Reword(remedy.Audit.With(p.ID, "ENDPOINT")))
}

func auditText(b *strings.Builder, s core.Snapshot) {
	a := s.Audit
	if s.Session.Kind == core.KindCompare {
		fmt.Fprintf(b, "%s beside %s\n", core.Visible(a.Plan.Claimed), core.Visible(a.Endpoint))
	} else {
		fmt.Fprintf(b, "%s, claimed to be %s, by plan %s\n", core.Visible(a.Endpoint), core.Visible(a.Plan.Claimed), core.Visible(a.Plan.ID))
	}
	lines := [][]string{{"answers", fmt.Sprintf("%d of %d", a.Queries, a.Plan.Queries)}}
	if a.PValue != nil {
		lines = append(lines, []string{"p-value", fmt.Sprintf("%.3g, against a level of %g", *a.PValue, a.Plan.Alpha)})
	}
	switch f := a.Fraction; {
	case f == nil:
	case a.Diluent != "":
		lines = append(lines, []string{"fraction", fmt.Sprintf("%.2f (%.2f to %.2f) like %s", f.Estimate, f.Low, f.High, a.Diluent)})
	case s.Session.Kind == core.KindCompare:
		lines = append(lines, []string{"fraction", fmt.Sprintf("at least %.2f of the second's answers are unlike the first's", f.Low)})
	default:
		lines = append(lines, []string{"fraction", fmt.Sprintf("at least %.2f, from a model that is not enrolled", f.Low)})
	}
	if len(a.Mixture) > 0 {
		lines = append(lines, []string{"mixture", oddsText(a.Mixture)})
	}
	// The ranking supposes one source of all answers, so beside a dilution it misleads.
	if s.Verdict == core.Refused && len(a.Likeliest) > 1 && (a.Substitute == "" || a.Substitute == a.Likeliest[0].Model) {
		lines = append(lines, []string{"most like", oddsText(a.Likeliest[:min(len(a.Likeliest), likeliestShown)])})
	}
	lines = append(lines, paperAuditLines(a.Paper)...)
	if a.Spend != (core.Spend{}) {
		lines = append(lines, []string{"used", spendText(a.Spend)})
	}
	rows(b, lines)
	b.WriteString("\n")
	closingText(b, s)
}

func oddsText(odds []core.ModelOdds) string {
	parts := make([]string, len(odds))
	for i, o := range odds {
		parts[i] = fmt.Sprintf("%s %.2f", o.Model, o.Share)
	}
	return strings.Join(parts, ", ")
}
