package report

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"touchstone/core"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/view"
)

// markdownBytes bounds a report, apart from its last line. A comment on GitHub holds 65,536 characters, and this leaves
// room for a few of the poster's own.
const markdownBytes = 64_000

// markdownLimits says how much a report shows of each table or block of code, of each line of code, and of each
// sentence or cell.
type markdownLimits struct{ lines, lineBytes, textBytes int }

// The ranks of blocks. A report that is still too long at the lowest limits loses the highest ranks first. The changes
// of a section count up from rankChange, so one server's many changes do not crowd out another's first.
const (
	rankVerdict = iota
	rankHeading
	rankChange
	rankDetail = 1 << 30
)

type markdownBlock struct {
	text     string
	rank     int
	isChange bool
}

// markdownPage gathers the blocks of a report, and counts what its limits cut.
type markdownPage struct {
	markdownLimits
	blocks             []markdownBlock
	cutLines, cutTexts int
}

// markdown lays a report out at the most generous limits under which it fits. seeAll says where to find what was cut.
func markdown(seeAll string, layOut func(*markdownPage)) string {
	var p markdownPage
	for _, limits := range []markdownLimits{
		{2000, markdownBytes, 3000}, {200, 4000, 2000}, {60, 1000, 600}, {16, 300, 300},
	} {
		p = markdownPage{markdownLimits: limits}
		if layOut(&p); p.lastRank() > rankDetail {
			break
		}
	}
	var kept []string
	last, changes, others := p.lastRank(), 0, 0
	room := markdownBytes - p.size(last)
	for _, b := range p.blocks {
		if b.rank == last {
			room -= len(b.text) + 1
		}
		switch {
		case b.rank < last, b.rank == last && room >= 0:
			kept = append(kept, b.text)
		case b.isChange:
			changes++
		default:
			others++
		}
	}
	var cuts []string
	for _, cut := range []struct {
		n    int
		what string
	}{{changes, "whole change"}, {others, "other part"}, {p.cutLines, "line"}, {p.cutTexts, "line ending"}} {
		if cut.n > 0 {
			cuts = append(cuts, prose.Counted(cut.n, cut.what))
		}
	}
	if len(cuts) > 0 {
		kept = append(kept, fmt.Sprintf("**Cut to fit a comment:** %s. %s\n",
			strings.Join(cuts, ", "), markdownWords(seeAll)))
	}
	return strings.Join(kept, "\n")
}

// size returns the length of the blocks below a rank.
func (p *markdownPage) size(below int) (n int) {
	for _, b := range p.blocks {
		if b.rank < below {
			n += len(b.text) + 1
		}
	}
	return n
}

// lastRank returns the lowest rank whose blocks do not all fit, or one above rankDetail if all do.
func (p *markdownPage) lastRank() int {
	return sort.Search(rankDetail+1, func(rank int) bool { return p.size(rank+1) > markdownBytes })
}

func (p *markdownPage) add(rank int, text string) {
	if strings.TrimSpace(text) != "" {
		p.blocks = append(p.blocks, markdownBlock{text: text, rank: rank})
	}
}

// clip makes text safe to print, and cuts it to limit bytes.
func (p *markdownPage) clip(s string, limit int) string {
	if s = core.Visible(s); len(s) <= limit {
		return s
	}
	for !utf8.RuneStart(s[limit]) {
		limit--
	}
	p.cutTexts++
	return s[:limit] + " …"
}

func (p *markdownPage) words(s string) string { return markdownWords(p.clip(s, p.textBytes)) }
func (p *markdownPage) code(s string) string  { return markdownCode(p.clip(s, p.textBytes)) }

// first returns how many of n lines are shown, and the words that stand for the others.
func (p *markdownPage) first(n int) (shown int, rest string) {
	if n <= p.lines {
		return n, ""
	}
	p.cutLines += n - p.lines
	return p.lines, fmt.Sprintf("… and %d more", n-p.lines)
}

func (p *markdownPage) fence(language string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	shown, rest := p.first(len(lines))
	lines = each(lines[:shown], func(line string) string { return p.clip(line, p.lineBytes) })
	if rest != "" {
		lines = append(lines, rest)
	}
	return markdownFence(language, lines)
}

func (p *markdownPage) list(rank int, items []string) {
	var b strings.Builder
	shown, rest := p.first(len(items))
	for _, item := range append(items[:shown:shown], rest) {
		if item != "" {
			b.WriteString("- " + p.words(item) + "\n")
		}
	}
	p.add(rank, b.String())
}

// table adds a table without the columns that are details. Rows with a verdict come worst first.
func (p *markdownPage) table(rank int, t view.Table) {
	if len(t.Rows) == 0 || !slices.ContainsFunc(t.Columns, func(c view.Column) bool { return !c.Detail }) {
		return
	}
	row := func(cell func(int, view.Column) string) string {
		var cells []string
		for i, c := range t.Columns {
			if !c.Detail {
				cells = append(cells, cell(i, c))
			}
		}
		return markdownRow(cells)
	}
	var b strings.Builder
	b.WriteString(row(func(_ int, c view.Column) string { return p.words(capitalized(c.Title)) }))
	b.WriteString(row(func(int, view.Column) string { return "---" }))
	rows := slices.Clone(t.Rows)
	slices.SortStableFunc(rows, func(a, b []string) int { return rowSeverity(t, b) - rowSeverity(t, a) })
	shown, rest := p.first(len(rows))
	for _, cells := range rows[:shown] {
		b.WriteString(row(func(i int, c view.Column) string {
			switch {
			case i >= len(cells) || cells[i] == "-" && c.Kind != view.Name:
				return ""
			case c.Kind == view.Name:
				return p.code(cells[i])
			case c.Kind == view.Verdict && cells[i] == string(core.Refused):
				return "**" + cells[i] + "**"
			}
			return p.words(cells[i])
		}))
	}
	if rest != "" {
		b.WriteString("\n" + rest + "\n")
	}
	p.add(rank, b.String())
}

// severity is positive for a verdict that fails a run, and highest for a refusal.
func severity(v core.Verdict) int {
	return slices.Index([]core.Verdict{core.Abstained, core.Refused}, v) + 1
}

func rowSeverity(t view.Table, row []string) int {
	i := slices.IndexFunc(t.Columns, func(c view.Column) bool { return c.Kind == view.Verdict })
	if i < 0 || i >= len(row) {
		return 0
	}
	return severity(core.Verdict(row[i]))
}

func capitalized(s string) string {
	if s == "" || s[0] >= utf8.RuneSelf {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}
