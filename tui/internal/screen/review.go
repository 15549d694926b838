package screen

import (
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/report"
	"touchstone/tui/internal/draw"
)

// Review is the screen of a run that looks at what an MCP server does, with no reference.
type Review struct {
	Snapshot core.Snapshot
	// Item is the id of the selected row, and Use says whose request is shown when several tools share it.
	Item   string
	Use    int
	Filter string
	Story  string
}

// items returns the rows that pass the filter.
func (r Review) items() []reviewItem {
	return slices.DeleteFunc(reviewItems(r.Snapshot), func(item reviewItem) bool {
		return !Matches(r.Filter, item.group, item.what.String(), strings.Join(item.tools, " "))
	})
}

// Items returns the ids of the rows that can be selected.
func (r Review) Items() []string {
	var ids []string
	for _, item := range r.items() {
		if item.id != "" {
			ids = append(ids, item.id)
		}
	}
	return ids
}

// selected returns the row under the cursor with its index, which is -1 if there is none. Until a row is chosen it is
// the first, so a finding takes the cursor as it appears.
func (r Review) selected(items []reviewItem) (reviewItem, int) {
	i := slices.IndexFunc(items, func(item reviewItem) bool { return item.id != "" && item.id == r.Item })
	if i < 0 {
		i = slices.IndexFunc(items, func(item reviewItem) bool { return item.id != "" })
	}
	if i < 0 {
		return reviewItem{}, i
	}
	return items[i], i
}

// Uses returns how many tools have a request to show for the selected row.
func (r Review) Uses() int {
	item, _ := r.selected(r.items())
	return len(item.uses)
}

// Draw returns the screen.
func (r Review) Draw(s draw.Size) draw.Block {
	review, box := r.Snapshot.Review, draw.Box{Title: plain("What it does"), Active: true}
	switch {
	case r.Snapshot.Step == 0 && r.Story != "":
		return demoIntro(r.Story, s)
	case r.Snapshot.Step == 0 && !r.Snapshot.Done:
		return box.Draw(s, emptyMessage("The server has not shown anything yet.",
			"It runs in the sandbox, with made-up credentials in its home and a stand-in network.", s.Inner()))
	}
	box.Note = joinDots(dim(review.Server).Clip(s.W/3), dim("in the sandbox"))
	if box.Foot = dim(r.Snapshot.Coverage().String()); review.Omitted > 0 {
		box.Foot = joinDots(draw.Textf(draw.Warn, "%d more left out", review.Omitted), box.Foot)
	}
	items := r.items()
	if len(items) == 0 {
		return box.Draw(s, emptyMessage("Nothing fits the filter.", "Esc clears it.", s.Inner()))
	}
	item, cursor := r.selected(items)
	b := draw.Blank(s)
	list, detail := listLayout(s, len(items)-1, 9)
	b.Put(list, reviewTable(items, cursor).In(box, list.Size))
	b.Put(detail, r.detail(item, detail.Size))
	return b
}

// reviewTable lays the rows out. A group is named on its first row, and on the selected one.
func reviewTable(items []reviewItem, cursor int) draw.Table {
	return draw.Table{
		NoTitles: true, Rows: len(items), Cursor: cursor,
		Columns: []draw.Column{{Width: 8}, {Width: 20, Grow: 1}},
		Row: func(i int, widths []int) []draw.Line {
			item := items[i]
			var group draw.Line
			if i == 0 || i == cursor || items[i-1].group != item.group {
				group = bold(item.group)
			}
			if len(item.tools) == 0 {
				return []draw.Line{group, item.what}
			}
			tools := firstAndCount(item.tools, max(widths[1]-item.what.Width()-2, widths[1]/4)).In(draw.Dim)
			tools = tools.Clip(widths[1] / 2)
			what := item.what.ClipMiddle(widths[1] - tools.Width() - 2)
			return []draw.Line{group, draw.SpaceBetween(what, tools, widths[1])}
		},
	}
}

// detail draws the start of the selected row's evidence, or else the run's notes.
func (r Review) detail(item reviewItem, s draw.Size) draw.Block {
	if item.id == "" {
		return notes(r.Snapshot.Notes, s)
	}
	in := s.Inner()
	box, body := draw.Box{Title: plain(item.title).ClipMiddle(in.W / 2)}, wrapText(draw.Plain, item.about, in.W)
	if n := len(item.uses); n > 0 {
		use := item.uses[r.Use%n]
		if box.Note = dim(use.Tool).Clip(in.W / 4); n > 1 {
			box.Note = joinDots(box.Note, dim(outOf(r.Use%n+1, n)+" tools"))
		}
		body = append(body.Head(draw.Size{W: in.W, H: in.H / 2}), sightingLines(use.Example, in)...)
	}
	if len(body) > in.H {
		box.Foot = dim("enter shows all")
	}
	return box.Draw(s, body.Head(in))
}

// sightingLines draws the calls that led to an effect, and then the effect, in about s.H rows or fewer.
func sightingLines(seen core.Sighting, s draw.Size) draw.Block {
	var b draw.Block
	if len(seen.Calls) > 0 {
		b = callLines(seen.Calls, s)
	}
	b = append(b, draw.WrapBeside(plain("• "), bold(cutToArea(seen.Summary, s)), s.W)...)
	fields := report.SightingFields(seen)
	for i, f := range fields {
		if len(b) > s.H {
			return append(b, dim("… "+Count(len(fields)-i, "more line")))
		}
		line := draw.Concat(dim(cutToArea(f.Name, s)+": "), plain(cutToArea(f.Value, s)))
		b = append(b, draw.WrapBeside(draw.Space(4), line, s.W)...)
	}
	return b
}

// Details is the whole of the selected row's request, and what the review looked at, as a page.
func (r Review) Details(w int) draw.Block {
	item, _ := r.selected(r.items())
	var request, users draw.Block
	if n := len(item.uses); n > 0 {
		request = sightingLines(item.uses[r.Use%n].Example, draw.Size{W: w, H: maxPageRows})
	}
	for _, use := range item.uses {
		if use.Count > 0 {
			line := joinDots(plain(use.Tool), dim(Count(use.Count, "time")),
				draw.Text(draw.Warn, strings.Join(use.Credentials, ", ")))
			users = append(users, line.Wrap(w)...)
		}
	}
	return paragraphs(wrapText(draw.Plain, item.about, w), request, section("Tools", users),
		Summary(r.Snapshot, r.Story, w))
}
