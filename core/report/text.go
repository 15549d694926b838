package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"touchstone/core/internal/view"

	"github.com/rivo/uniseg"

	"touchstone/core"
)

// What a brief text report shows of a witness's replies and effects. Cards are always shown whole.
const (
	diffLinesShown = 12
	lineBytesShown = 2000
	effectsShown   = 6
)

// lineWidthShown bounds a line that is no change, such as a call.
const lineWidthShown = 200

// textWriter lays out a text report.
type textWriter struct {
	strings.Builder
	// seeAll is the command that shows every change. If it is empty, this report does.
	seeAll string
}

// shown returns how many of n things are shown, of which a brief report shows limit.
func (b *textWriter) shown(n, limit int) int {
	if b.seeAll == "" {
		return n
	}
	return min(n, limit)
}

// leftOut says that n things which differ are not shown, and how to see them.
func (b *textWriter) leftOut(indent string, n int, things string) {
	if n > 0 {
		fmt.Fprintf(b, "%s… %d more %s differ; `%s` prints them all\n", indent, n, things, b.seeAll)
	}
}

// documentText lays a document out briefly: without the facts and columns that are details.
// With gaps, a blank line follows each section.
func documentText(d view.Document, gaps bool, seeAll string) string {
	b := textWriter{seeAll: seeAll}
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
func lineText(b *textWriter, prefix, text string) {
	if text != "" {
		b.WriteString(prefix + core.Visible(text) + "\n")
	}
}

// sectionText writes a section of a report as plain text, without the facts that are marked as details.
func sectionText(b *textWriter, s view.Section) {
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
		if !t.Long || b.seeAll == "" {
			tableText(b, t)
		}
	}
	remarksText(b, s.Remarks)
	unreachedText(b, s.Unreached)
	evidenceText(b, s.Evidence)
}

// tableText writes a table as aligned text, without the columns that are marked as details.
func tableText(b *textWriter, t view.Table) {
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

func remarksText(b *textWriter, remarks []view.Fact) {
	for _, f := range remarks {
		lineText(b, "  ", f.Name+": "+f.Value)
	}
}

// unreachedText writes the tools that no probe exercised, with their commonest errors and the remedy.
func unreachedText(b *textWriter, all []view.Unreached) {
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
func evidenceText(b *textWriter, all []view.Evidence) {
	for _, e := range all {
		lineText(b, "\n  ", e.Title)
		for _, call := range e.Calls {
			fmt.Fprintf(b, "    > %s\n", clipLine(call.Text))
			lineText(b, "      ", call.Condition)
		}
		if len(e.Calls) == 0 {
			diffText(b, e.Diff, math.MaxInt)
		} else {
			diffText(b, e.Diff, diffLinesShown)
		}
		effectsText(b, e.Effects)
	}
}

// effectsText writes the effects that differ, each with its lines that do.
func effectsText(b *textWriter, effects []EffectDiff) {
	effects = slices.DeleteFunc(slices.Clone(effects), func(e EffectDiff) bool { return !e.Differs() })
	shown := b.shown(len(effects), effectsShown)
	for _, e := range effects[:shown] {
		for i, heading := range e.Headings {
			changeText(b, diffSign(heading.Op)+" ", e.Headings, i, true)
		}
		lines := b.shown(len(e.Changed), diffLinesShown)
		for i, line := range e.Changed[:lines] {
			changeText(b, diffSign(line.Op)+"   "+line.Path+": ", e.Changed, i, true)
		}
		b.leftOut("        ", len(e.Changed)-lines, "lines")
	}
	b.leftOut("    ", len(effects)-shown, "effects")
}

// changeText writes one line of a diff without its long unchanged parts. With mayCut, a brief report
// also cuts a change that is very long, and says so.
func changeText(b *textWriter, prefix string, diff core.Diff, i int, mayCut bool) {
	before, changed, after, _ := view.ShortLine(diff, i)
	text := before + changed + after
	end := len(text)
	if mayCut {
		end = b.shown(end, lineBytesShown)
	}
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	lineText(b, "    ", prefix+text[:end])
	b.leftOut("    ", len(text)-end, "bytes")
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

// diffText writes the lines that differ, under their paths. A brief report stops after limit of them.
func diffText(b *textWriter, diff core.Diff, limit int) {
	differing, path, most := 0, "", b.shown(len(diff), limit)
	for i, line := range diff {
		if !view.LineDiffers(line) {
			continue
		}
		if differing++; differing > most {
			continue
		}
		if line.Path != path {
			path = line.Path
			fmt.Fprintf(b, "    @ %s\n", core.Visible(path))
		}
		changeText(b, diffSign(line.Op)+" ", diff, i, limit == diffLinesShown)
	}
	b.leftOut("    ", differing-most, "lines")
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
