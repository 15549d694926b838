package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"touchstone/core"
	"touchstone/core/chart"
)

//go:embed page.html
var pageSource string

// Every piece of an endpoint's text goes through "visible", and the template
// escapes it.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"visible":           func(text any) string { return core.Visible(fmt.Sprintf("%s", text)) },
		"lines":             func(text string) string { return visibleLines(strings.Split(strings.TrimSpace(text), "\n")) },
		"word":              verdictWord,
		"percent":           func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
		"answered":          answered,
		"differs":           differs,
		"hunks":             hunks,
		"witnessHunks":      witnessHunks,
		"condition":         Condition,
		"atStartUp":         func() string { return AtStartUp },
		"exercised":         exercisedText,
		"unreachedAdmitted": func(tools []core.AdmittedTool) []group { return unreached(each(tools, admittedReach)) },
		"unreachedChecked":  func(tools []core.ToolCheck) []group { return unreached(each(tools, checkedReach)) },
	}).Parse(pageSource))
})

type page struct {
	core.Snapshot
	Title string
	Facts []fact
	Plots []template.HTML
}

// writeHTML writes one page that needs no other file, and runs no script.
func writeHTML(w io.Writer, s core.Snapshot) error {
	p := page{Snapshot: s, Title: titleOf(s), Facts: factsOf(s)}
	for _, kind := range chart.Kinds(s) {
		if kind == "drift" || kind == "heatmap" && len(s.Verification.Candidates) < 2 {
			continue
		}
		// A plot that has no data yet is left out. The chart escapes its own text.
		if svg, err := chart.Draw(s, chart.SVG, chart.Options{Kind: kind}); err == nil {
			p.Plots = append(p.Plots, template.HTML(svg[bytes.Index(svg, []byte("<svg")):]))
		}
	}
	var out bytes.Buffer
	if err := pageTemplate().Execute(&out, p); err != nil {
		return fmt.Errorf("encode the report: %w", err)
	}
	_, err := out.WriteTo(w)
	return err
}

func titleOf(s core.Snapshot) string {
	switch {
	case s.Verification != nil:
		return "Verification of " + s.Verification.Reference
	case s.Admission != nil:
		return "Admission of " + s.Admission.Reference
	case s.Enrolment != nil:
		return "Enrolment of " + s.Enrolment.Library
	case s.Audit != nil && s.Session.Kind != core.KindCompare:
		return "Audit of " + cmp.Or(s.Audit.Plan.Claimed, s.Audit.Endpoint)
	}
	return "Comparison of two endpoints"
}

func factsOf(s core.Snapshot) []fact {
	facts := []fact{
		{"Session", strings.TrimSpace(s.Session.ID + " " + s.Session.Name)},
		{"Started", s.Session.Started.UTC().Format("2006-01-02 15:04 UTC")},
		{"Calls", fmt.Sprint(s.Calls)},
	}
	switch {
	case s.Verification != nil:
		scoring := s.Verification.Scoring
		facts = append(facts, fact{"Method", fmt.Sprintf("rule %s, comparison %s", scoring.Rule, scoring.Compare)},
			fact{"Error levels", fmt.Sprintf("α %g, δ %g, resolution %g", scoring.Alpha, scoring.Delta, scoring.Resolution)})
	case s.Audit != nil:
		facts = append(facts, auditFacts(s.Audit)...)
	case s.Admission != nil:
		facts = append(facts, fact{"Endpoint", s.Admission.Endpoint}, fact{"Server", s.Admission.Server})
	}
	if coverage := s.Coverage(); coverage.Tools > 0 {
		facts = append(facts, fact{"Coverage", coverage.String()})
	}
	if s.Session.Demo != "" {
		facts = append(facts, fact{"Demo", s.Session.Demo + ", on simulated endpoints"})
	}
	if s.Session.Note != "" {
		facts = append(facts, fact{"Operator's note", s.Session.Note})
	}
	return facts
}

// differs reports whether there is a difference to show for a candidate.
func differs(c core.Candidate) bool {
	return len(c.Instructions) > 0 || slices.ContainsFunc(c.Tools, func(t core.ToolCheck) bool { return t.Witness != nil || len(t.CardDiff) > 0 })
}

// hunk is the lines of a diff that follow each other under one path.
type hunk struct {
	Path string
	// Headings stand in the place of the path over the lines of an effect.
	Headings core.Diff
	Lines    []hunkLine
}

// hunkLine splits a line around the part that its counterpart lacks.
type hunkLine struct {
	Op                          core.DiffOp
	Key, Before, Changed, After string
}

func hunks(diff core.Diff) []hunk {
	var all []hunk
	for i, line := range diff {
		if len(all) == 0 || line.Path != "" && line.Path != all[len(all)-1].Path {
			all = append(all, hunk{Path: line.Path})
		}
		all[len(all)-1].Lines = append(all[len(all)-1].Lines, splitLine(diff, i))
	}
	return all
}

func splitLine(diff core.Diff, i int) hunkLine {
	split := hunkLine{Op: diff[i].Op, Before: diff[i].Text}
	if other := counterpart(diff, i); other != nil {
		split.Before, split.Changed, split.After = around(diff[i].Text, other.Text)
	}
	return split
}

// witnessHunks gives each effect a hunk of its own, after those of the replies.
func witnessHunks(w *core.Witness) []hunk {
	rest, effects := SplitEffects(w.Diff, w.Want)
	all := hunks(rest)
	for _, e := range effects {
		h, lines := hunk{Headings: e.Headings}, slices.Concat(e.Changed, e.Unchanged)
		for i, line := range lines {
			h.Lines = append(h.Lines, splitLine(lines, i))
			h.Lines[i].Key = line.Path
		}
		all = append(all, h)
	}
	return all
}

// counterpart returns the line that replaced diff[i], or that it replaced.
func counterpart(diff core.Diff, i int) *core.DiffLine {
	other, op := i+1, core.DiffGot
	if diff[i].Op == core.DiffGot {
		other, op = i-1, core.DiffWant
	} else if diff[i].Op != core.DiffWant {
		return nil
	}
	if other < 0 || other == len(diff) || diff[other].Op != op || diff[other].Path != diff[i].Path {
		return nil
	}
	return &diff[other]
}

// around splits text into what it starts and ends with as other does, and the rest.
func around(text, other string) (before, changed, after string) {
	start, end := 0, len(text)
	for start < min(len(text), len(other)) && text[start] == other[start] {
		start++
	}
	for cut := len(other); end > start && cut > start && text[end-1] == other[cut-1]; cut-- {
		end--
	}
	for start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		start--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return text[:start], text[start:end], text[end:]
}
