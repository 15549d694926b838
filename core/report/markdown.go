package report

import (
	"cmp"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/view"
	"touchstone/core/remedy"
)

// verdict starts the page.
func (p *markdownPage) verdict(outcome, title, reason string) {
	if outcome != "" {
		title = strings.ToUpper(outcome) + ": " + title
	}
	p.add(rankVerdict, "## "+p.words(title)+"\n")
	p.add(rankVerdict, p.words(reason)+"\n")
}

// changes adds why a section's endpoint failed, and each change with its witness.
func (p *markdownPage) changes(s view.Section) {
	p.add(rankChange, p.fence("text", s.Failure))
	for i, e := range s.Evidence {
		text := "#### " + p.words(capitalized(e.Title)) + "\n"
		if e.Detail != "" {
			text += "\n" + p.words(e.Detail) + "\n"
		}
		var body textWriter
		for _, call := range e.Calls { // whole, so that a reader can repeat it
			lineText(&body, "> ", call.Text)
			lineText(&body, "  ", call.Condition)
		}
		e.Title, e.Calls = "", nil
		evidenceText(&body, []view.Evidence{e})
		var lines []string
		for line := range strings.Lines(body.String()) {
			lines = append(lines, strings.TrimPrefix(strings.TrimSuffix(line, "\n"), "    "))
		}
		if len(lines) > 0 {
			text += "\n" + p.fence("diff", lines)
		}
		p.blocks = append(p.blocks, markdownBlock{text, rankChange + i, true})
	}
}

// details adds the rest of a section.
func (p *markdownPage) details(s view.Section) {
	var facts, remarks []string
	for _, f := range s.Facts {
		if !f.Detail {
			facts = append(facts, f.Name+": "+f.Value)
		}
	}
	p.list(rankDetail, facts)
	for _, t := range s.Tables {
		p.table(rankDetail, t)
	}
	var text textWriter
	remarksText(&text, s.Remarks)
	unreachedText(&text, s.Unreached)
	for line := range strings.Lines(text.String()) {
		if line = strings.TrimSpace(line); line != "" {
			remarks = append(remarks, line)
		}
	}
	p.list(rankDetail, remarks)
}

func (p *markdownPage) notes(notes []string) {
	shown, rest := p.first(len(notes))
	for _, note := range append(notes[:shown:shown], rest) {
		if note != "" {
			p.add(rankChange, "**Note:** "+p.words(note)+"\n")
		}
	}
}

// sessionMarkdown lays out a session: the verdict, each change with its witness, and then the figures.
func sessionMarkdown(s core.Snapshot) string {
	d := view.DocumentOf(s)
	seeAll := remedy.Reword(remedy.Show.With(cmp.Or(s.Session.ID, "last")))
	return markdown("`"+seeAll+"` prints everything.", func(p *markdownPage) {
		p.verdict(d.Outcome, d.Title, d.Reason)
		for _, section := range d.Sections {
			if section.Heading != "" {
				p.add(rankHeading, "### "+p.words(section.Heading)+"\n")
			}
			if len(d.Sections) > 1 {
				p.add(rankChange, p.words(section.Reason)+"\n")
			}
			p.changes(section)
			p.details(section)
		}
		p.notes(d.Notes)
		if d.Next != "" {
			p.add(rankHeading, "Next: "+p.code(d.Next)+"\n")
		}
		p.add(rankVerdict, p.words(capitalized(d.Usage))+"\n")
	})
}

// scanMarkdown lays out a scan: the verdict, a table of the servers, and the changes of each, worst first.
func scanMarkdown(scan Scan) string {
	entries := slices.Clone(scan.Entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return severity(b.Verdict) - severity(a.Verdict) })
	servers := view.Table{Columns: []view.Column{
		{Title: "server", Kind: view.Name}, {Title: "verdict", Kind: view.Verdict}, {Title: "why"},
	}}
	for _, e := range entries {
		servers.Rows = append(servers.Rows, []string{e.Name, view.VerdictWord(e.Verdict), remedy.Reword(e.Message)})
	}
	return markdown("The SARIF report of this scan has every change that refuses.", func(p *markdownPage) {
		p.verdict(view.VerdictWord(scan.Verdict), "Scan of MCP servers", remedy.Reword(scan.Reason))
		p.table(rankVerdict, servers)
		for _, e := range entries {
			if e.Snapshot != nil {
				p.scanned(e)
			}
		}
	})
}

// scanned adds what a scan found of one server, if that is more than its row says.
func (p *markdownPage) scanned(e Entry) {
	d, start := view.DocumentOf(e.Snapshot.Reworded(nil)), len(p.blocks)
	p.add(rankHeading, "### "+p.code(e.Name)+": "+view.VerdictWord(e.Verdict)+"\n")
	for _, s := range d.Sections {
		for _, t := range s.Tables {
			t.Rows = slices.DeleteFunc(t.Rows, func(row []string) bool { return rowSeverity(t, row) == 0 })
			p.table(rankDetail, t)
		}
		p.changes(s)
	}
	if p.notes(d.Notes); len(p.blocks) == start+1 {
		p.blocks = p.blocks[:start]
	}
}
