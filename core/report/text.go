package report

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"touchstone/core/internal/view"

	"github.com/rivo/uniseg"

	"touchstone/core"
)

// What the text report shows of a witness. JSON and HTML hold all of it.
const (
	diffLinesShown = 12
	lineWidthShown = 200
	effectsShown   = 6
)

// documentText lays a document out briefly: without the facts and columns that are details.
// With gaps, a blank line follows each section.
func documentText(d view.Document, gaps bool) string {
	var b strings.Builder
	for _, s := range d.Sections {
		if sectionText(&b, s); gaps {
			b.WriteString("\n")
		}
	}
	for _, note := range d.Notes {
		lineText(&b, "note: ", note)
	}
	lineText(&b, "", d.Usage)
	if d.Outcome != "" {
		d.Reason = strings.ToUpper(d.Outcome) + ": " + d.Reason
	}
	lineText(&b, "", d.Reason)
	lineText(&b, "next: ", d.Next)
	return b.String()
}

// lineText writes text, escaped, after a prefix. It writes nothing if the text is empty.
func lineText(b *strings.Builder, prefix, text string) {
	if text != "" {
		b.WriteString(prefix + core.Visible(text) + "\n")
	}
}

// sectionText writes a section of a report as plain text, without the facts that are marked as details.
func sectionText(b *strings.Builder, s view.Section) {
	lineText(b, "", s.Heading)
	for _, line := range s.Failure {
		fmt.Fprintf(b, "  %s\n", core.Visible(line))
	}
	facts := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	for _, f := range s.Facts {
		if !f.Detail {
			fmt.Fprintf(facts, "  %s\t%s\n", core.Visible(f.Name), core.Visible(f.Value))
		}
	}
	_ = facts.Flush() // a strings.Builder does not fail
	for _, t := range s.Tables {
		tableText(b, t)
	}
	remarksText(b, s.Remarks)
	unreachedText(b, s.Unreached)
	evidenceText(b, s.Evidence)
}

// tableText writes a table as aligned text, without the columns that are marked as details.
func tableText(b *strings.Builder, t view.Table) {
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	titles := each(t.Columns, func(c view.Column) string { return strings.ToUpper(c.Title) })
	for _, row := range append([][]string{titles}, t.Rows...) {
		var cells []string
		for i, cell := range row {
			if !t.Columns[i].Detail {
				cells = append(cells, core.Visible(cell))
			}
		}
		if len(cells) > 0 {
			fmt.Fprintln(table, "  "+strings.Join(cells, "\t"))
		}
	}
	_ = table.Flush() // a strings.Builder does not fail
}

func remarksText(b *strings.Builder, remarks []view.Fact) {
	for _, f := range remarks {
		lineText(b, "  ", f.Name+": "+f.Value)
	}
}

// unreachedText writes the tools that no probe exercised, with their commonest errors and the remedy.
func unreachedText(b *strings.Builder, all []view.Unreached) {
	for _, u := range all {
		b.WriteString("\n")
		for _, g := range u.Groups {
			lineText(b, "  not reached: ", g.Tools)
			if g.Error != "" {
				fmt.Fprintf(b, "    commonest error: %s\n", clipLine(g.Error))
			}
		}
		lineText(b, "    remedy: ", u.Remedy)
	}
}

// evidenceText writes each piece of evidence: its title, its calls and how the replies and effects differ.
func evidenceText(b *strings.Builder, all []view.Evidence) {
	for _, e := range all {
		lineText(b, "\n  ", e.Title)
		for _, call := range e.Calls {
			fmt.Fprintf(b, "    > %s\n", clipLine(call.Text))
			lineText(b, "      ", call.Condition)
		}
		diffText(b, e.Diff)
		effectsText(b, e.Effects)
	}
}

// effectsText writes the effects that differ, each with its lines that do.
func effectsText(b *strings.Builder, effects []EffectDiff) {
	effects = slices.DeleteFunc(slices.Clone(effects), func(e EffectDiff) bool { return !e.Differs() })
	for _, e := range effects[:min(len(effects), effectsShown)] {
		for _, heading := range e.Headings {
			fmt.Fprintf(b, "    %s %s\n", diffSign(heading.Op), clipLine(heading.Text))
		}
		for _, line := range e.Changed[:min(len(e.Changed), diffLinesShown)] {
			fmt.Fprintf(b, "    %s   %s: %s\n", diffSign(line.Op), clipLine(line.Path), clipLine(line.Text))
		}
		if more := len(e.Changed) - diffLinesShown; more > 0 {
			fmt.Fprintf(b, "        … %d more lines differ\n", more)
		}
	}
	if more := len(effects) - effectsShown; more > 0 {
		fmt.Fprintf(b, "    … %d more effects differ\n", more)
	}
}

// diffSign returns "-" for a trusted line, "+" for the candidate's, and "@" for any other.
func diffSign(op core.DiffOp) string {
	switch op {
	case core.DiffWant:
		return "-"
	case core.DiffGot:
		return "+"
	}
	return "@"
}

// diffText writes the lines that differ, under their paths.
func diffText(b *strings.Builder, diff core.Diff) {
	shown, path := 0, ""
	for _, line := range diff {
		if !view.LineDiffers(line) {
			continue
		}
		if shown++; shown > diffLinesShown {
			continue
		}
		if line.Path != path {
			path = line.Path
			fmt.Fprintf(b, "    @ %s\n", clipLine(path))
		}
		fmt.Fprintf(b, "    %s %s\n", diffSign(line.Op), clipLine(line.Text))
	}
	if shown > diffLinesShown {
		fmt.Fprintf(b, "    … %d more lines differ\n", shown-diffLinesShown)
	}
}

// clipLine makes s safe to print, and cuts it between characters.
func clipLine(s string) string {
	rest, state := s, -1
	for n := 0; n < lineWidthShown && rest != ""; n++ {
		_, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
	}
	if rest != "" {
		s = s[:len(s)-len(rest)] + "…"
	}
	return core.Visible(s)
}
