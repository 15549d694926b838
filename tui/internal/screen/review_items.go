package screen

import (
	"cmp"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/report"
	"touchstone/tui/internal/draw"
)

// reviewItem is one row of a review: a finding, a host, a program, a file, a start-up effect or an unexercised tool.
type reviewItem struct {
	// id stays the same while the rows around it change. It is empty for the row of a group that has nothing.
	id, group string
	what      draw.Line
	// title heads its detail, and about says there what the row has no room for.
	title, about string
	tools        []string
	// uses are what the server did, one for each tool.
	uses []core.ToolUse
}

// reviewItems lists all that a review has seen, by groups. The findings come first.
func reviewItems(s core.Snapshot) []reviewItem {
	r := s.Review
	var all []reviewItem
	group := func(name, none string, items []reviewItem) {
		for _, item := range items {
			item.group, item.id = name, name+"\n"+item.id
			all = append(all, item)
		}
		if len(items) == 0 && none != "" {
			all = append(all, reviewItem{group: name, what: dim(none)})
		}
	}
	group("findings", "none", itemsOf(r.Findings, findingItem))
	group("hosts", "none seen", itemsOf(r.Hosts, func(h core.ReviewedHost) reviewItem { return hostItem(r, h) }))
	group("programs", "none seen", itemsOf(r.Programs, activityItem))
	group("files", "none seen outside the workspace", itemsOf(r.Files, activityItem))
	group("start-up", "", itemsOf(r.StartUp, startUpItem))
	idle := slices.DeleteFunc(slices.Clone(r.Tools), func(t core.ReviewedTool) bool {
		return t.Exercised || t.Skipped == "" && !s.Done
	})
	group("not seen", "", itemsOf(idle, unexercisedItem))
	return all
}

func itemsOf[T any](things []T, item func(T) reviewItem) []reviewItem {
	items := make([]reviewItem, len(things))
	for i, thing := range things {
		items[i] = item(thing)
	}
	return items
}

func findingItem(f core.ReviewFinding) reviewItem {
	sign, title := draw.Text(draw.Warn, "• "+string(f.Kind)), "Note"
	if f.Refuses {
		sign, title = draw.Text(draw.Bad|draw.Bold, "✗ "+string(f.Kind)), "Refused"
	}
	return reviewItem{
		id: f.Reason, what: joinDots(sign, plain(f.Reason)), title: title, about: f.Reason,
		uses: []core.ToolUse{{Tool: f.Tool, Example: f.Witness}},
	}
}

func activityItem(a core.Activity) reviewItem {
	return reviewItem{id: a.Name, what: plain(a.Name), title: a.Name, tools: a.Tools(), uses: a.Uses}
}

func hostItem(r *core.Review, h core.ReviewedHost) reviewItem {
	item := activityItem(h.Activity)
	if len(report.RefusedFor(r, h.Name)) > 0 {
		item.what = draw.Text(draw.Bad, "✗ "+h.Name)
	}
	if len(h.Credentials) > 0 {
		item.what = draw.Concat(item.what, dim(" gets "), draw.Text(draw.Warn, strings.Join(h.Credentials, ", ")))
	}
	if h.FromArguments {
		item.about = "It calls whatever host its arguments name."
	}
	return item
}

func startUpItem(s core.Sighting) reviewItem {
	return reviewItem{
		id: s.Summary + string(s.Detail), what: plain(s.Summary), title: "At start-up",
		uses: []core.ToolUse{{Tool: core.WholeServer, Example: s}},
	}
}

func unexercisedItem(t core.ReviewedTool) reviewItem {
	why := cmp.Or(t.Skipped, t.CommonestError, "no call has worked")
	return reviewItem{
		id: t.Tool, what: draw.Concat(draw.Text(draw.Warn, "? "), plain(t.Tool), dim(" · "+why)), title: t.Tool,
		about: "This tool was not exercised, so the review says nothing of what it does: " + why,
	}
}
