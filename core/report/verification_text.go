package report

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/rivo/uniseg"

	"touchstone/core"
)

// What the text report shows of a witness. JSON and HTML hold all of it.
const (
	diffLinesShown = 12
	lineWidthShown = 200
	effectsShown   = 6
)

func verificationText(b *strings.Builder, s core.Snapshot) {
	for _, c := range s.Verification.Candidates {
		candidateText(b, c)
	}
	closingText(b, s)
}

// closingText ends a report with its notes, its session and its verdict.
func closingText(b *strings.Builder, s core.Snapshot) {
	for _, note := range s.Notes {
		fmt.Fprintf(b, "note: %s\n", core.Visible(note))
	}
	fmt.Fprintf(b, "session %s, %d calls\n", s.Session.ID, s.Calls)
	fmt.Fprintf(b, "%s: %s\n", strings.ToUpper(verdictWord(s.Verdict)), core.Visible(s.Reason))
}

func verdictWord(v core.Verdict) string {
	if v == core.Undecided {
		return "undecided"
	}
	return string(v)
}

// withCoverage adds to a verdict's text how many tools were exercised, if the run is about tools.
func withCoverage(text string, c core.Coverage) string {
	if c.Tools == 0 {
		return text
	}
	return fmt.Sprintf("%s (%s)", text, c)
}

// exercisedText is empty for the server as a whole, which is no tool.
func exercisedText(t core.ToolCheck) string {
	if t.Tool == core.WholeServer {
		return ""
	}
	return yesOrNo(t.Exercised)
}

func candidateText(b *strings.Builder, c core.Candidate) {
	fmt.Fprintf(b, "%s: %s\n", core.Visible(c.Endpoint), withCoverage(verdictWord(c.Verdict), c.Coverage()))
	if c.Failure != "" {
		for line := range strings.Lines(c.Failure) {
			fmt.Fprintf(b, "  %s\n", core.Visible(strings.TrimRight(line, "\n")))
		}
		if !answered(c) {
			b.WriteString("\n")
			return
		}
	}
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  TOOL\tVERDICT\tCARD\tBEHAVIOUR\tPROBES\tDISTANCE\tEXERCISED\tWHY")
	for _, t := range c.Tools {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\t%d\t%.3f\t%s\t%s\n", core.Visible(t.Tool), verdictWord(t.Verdict),
			t.Card, t.Behaviour, t.Probes, t.Distance, exercisedText(t), core.Visible(t.Reason))
	}
	_ = table.Flush() // a strings.Builder does not fail
	reachText(b, each(c.Tools, checkedReach))

	if len(c.Instructions) > 0 {
		b.WriteString("\n  the server's instructions changed\n")
		diffText(b, c.Instructions)
	}
	for _, t := range c.Tools {
		evidenceText(b, t)
	}
	b.WriteString("\n")
}

// answered reports whether the candidate gave any evidence at all.
func answered(c core.Candidate) bool {
	for _, t := range c.Tools {
		if t.Probes > 0 || t.Verdict == core.Refused {
			return true
		}
	}
	return false
}

func evidenceText(b *strings.Builder, t core.ToolCheck) {
	if len(t.CardDiff) > 0 {
		fmt.Fprintf(b, "\n  card of %s\n", core.Visible(t.Tool))
		diffText(b, t.CardDiff)
	}
	if t.Witness == nil {
		return
	}
	fmt.Fprintf(b, "\n  witness for %s, at step %d\n", core.Visible(t.Tool), t.Witness.Step)
	if len(t.Witness.Calls) == 0 {
		fmt.Fprintf(b, "    > %s\n", AtStartUp)
	}
	for _, call := range t.Witness.Calls {
		fmt.Fprintf(b, "    > %s\n", clipLine(call.Tool+" "+string(call.Arguments)))
		if condition := Condition(call); condition != "" {
			fmt.Fprintf(b, "      %s\n", condition)
		}
	}
	rest, effects := SplitEffects(t.Witness.Diff, t.Witness.Want)
	diffText(b, rest)
	effectsText(b, effects)
}

// effectsText writes the effects that differ, each with its lines that do.
func effectsText(b *strings.Builder, effects []EffectDiff) {
	effects = slices.DeleteFunc(effects, func(e EffectDiff) bool { return !e.Differs() })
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

// diffSign marks a line that differs, and otherwise the place where others do.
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
		if !lineDiffers(line) {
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
