// Package view decides what a snapshot says: its facts, tables, diffs and
// sentences. The reports, the plots and the UI only lay these out.
//
// Strings hold an endpoint's text as it came, so each layout must escape them.
package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
)

// View reads one snapshot. Each method builds only the part that it returns,
// so a screen pays for no more than it shows.
type View struct{ snap core.Snapshot }

// Of returns the view of a snapshot.
func Of(s core.Snapshot) View { return View{s} }

// Document is all that a snapshot or a plan says. An output format is a layout of it.
type Document struct {
	Title string
	// Outcome is the verdict as a word. It is empty for a run that only records, and for a plan.
	Outcome, Reason string
	// About describes the session in full, and Usage in one line.
	About    []Fact
	Usage    string
	Sections []Section
	Notes    []string
	// Next is the command to run next, if there is a usual one.
	Next string
}

// Section is about one thing, such as a candidate. Its parts are shown in this order, and any may be empty.
type Section struct {
	Heading string
	// Subject, Outcome and Reason are those of a candidate. The heading holds the first two as well.
	Subject, Outcome, Reason string
	// Failure holds the lines that say why an endpoint gave no answer.
	Failure []string
	Facts   []Fact
	Tables  []Table
	// Remarks are about groups of the tools in the tables.
	Remarks   []Fact
	Unreached []Unreached
	Evidence  []Evidence
	// EvidenceTitle is set when the evidence is no comparison of two servers.
	EvidenceTitle string
}

// Fact is a value with its label.
type Fact struct {
	Name, Value string
	// Detail marks what a brief layout leaves out, and Warning what limits the result.
	Detail, Warning bool
	// Quoted marks an endpoint's own text, which a layout may cut short.
	Quoted bool
}

// Table has one cell in each row for each column.
type Table struct {
	Columns []Column
	Rows    [][]string
	// Long marks a table that a brief layout leaves out.
	Long bool
}

// Column describes the cells under one title.
type Column struct {
	Title string
	Kind  CellKind
	// Detail marks what a brief layout leaves out.
	Detail bool
}

// CellKind says what a column holds. The zero kind is plain words.
type CellKind string

// The kinds of cell.
const (
	Number  CellKind = "number"
	Name    CellKind = "name"
	Verdict CellKind = "verdict"
)

// noValue stands in a cell for a figure that was not measured.
const noValue = "-"

// columns returns a column of the given kind for each title.
func columns(kind CellKind, titles ...string) []Column {
	all := make([]Column, len(titles))
	for i, title := range titles {
		all[i] = Column{Title: title, Kind: kind}
	}
	return all
}

func detailColumn(kind CellKind, title string) []Column { return []Column{{title, kind, true}} }

func newTable(groups ...[]Column) Table { return Table{Columns: slices.Concat(groups...)} }

// add appends a row.
func (t *Table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

// fact returns a Fact with a formatted value.
func fact(name, format string, args ...any) Fact {
	return Fact{Name: name, Value: fmt.Sprintf(format, args...)}
}

// detail returns a Fact that brief reports leave out.
func detail(name, value string) Fact { return Fact{Name: name, Value: value, Detail: true} }

// withValues drops the facts that have no value.
func withValues(facts ...Fact) []Fact {
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Value == "" })
}

func yesOrNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

// VerdictWord names a verdict, also the one that has not been reached.
func VerdictWord(v core.Verdict) string { return cmp.Or(string(v), "undecided") }

// WithCoverage adds to a verdict's text how many tools were exercised, if the run is about tools.
func WithCoverage(text string, c core.Coverage) string {
	if c.Tools == 0 {
		return text
	}
	return fmt.Sprintf("%s (%s)", text, c)
}

// Headline gives the verdict and its reason. The coverage comes first, since a long reason may be cut.
func (v View) Headline() string {
	s := v.snap
	if s.Verdict == core.Undecided {
		return s.Reason
	}
	verdict := strings.ToUpper(string(s.Verdict))
	if coverage := s.Coverage(); coverage.Tools > 0 {
		verdict += ", " + coverage.String()
	}
	return verdict + ": " + s.Reason
}

// DocumentOf returns all that a snapshot says.
func DocumentOf(s core.Snapshot) Document {
	d := Document{
		Reason: s.Reason, Notes: s.Notes, About: about(s),
		Usage: fmt.Sprintf("session %s, %d calls", s.Session.ID, s.Calls),
	}
	if s.Session.ID == "" && s.Verification != nil {
		d.Usage = fmt.Sprintf("%d calls", s.Calls)
	}
	switch {
	case s.Verification != nil:
		d.Title, d.Outcome = "Verification of "+s.Verification.Reference, VerdictWord(s.Verdict)
		for _, c := range s.Verification.Candidates {
			d.Sections = append(d.Sections, candidateSection(c))
		}
	case s.Enrolment != nil:
		d.addEnrolment(s)
	case s.Audit != nil:
		d.addAudit(s)
	case s.Identification != nil:
		d.addIdentification(s)
	case s.Review != nil:
		d.addReview(s)
	case s.Admission != nil:
		d.Title, d.Sections = "Admission of "+s.Admission.Reference, []Section{admissionSection(s)}
	default:
		return Document{Title: "Session " + s.Session.ID, About: d.About}
	}
	return d
}

// about returns the facts about the session itself: its id, start, calls, method and coverage.
func about(s core.Snapshot) []Fact {
	facts := []Fact{
		{Name: "session", Value: strings.TrimSpace(s.Session.ID + " " + s.Session.Name)},
		{Name: "started", Value: s.Session.Started.UTC().Format("2006-01-02 15:04 UTC")},
		fact("calls", "%d", s.Calls),
	}
	if s.Verification != nil {
		c := s.Verification.Scoring
		facts = append(facts, fact("method", "rule %s, comparison %s", c.Rule, c.Compare),
			fact("error levels", "α %g, δ %g, resolution %g", c.Alpha, c.Delta, c.Resolution))
	}
	if coverage := s.Coverage(); coverage.Tools > 0 {
		facts = append(facts, fact("coverage", "%s", coverage))
	}
	if s.Session.Demo != "" {
		facts = append(facts, fact("demo", "%s, on simulated endpoints", s.Session.Demo))
	}
	return withValues(append(facts, Fact{Name: "operator's note", Value: s.Session.Note})...)
}
