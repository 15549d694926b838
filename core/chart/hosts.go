package chart

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
	"touchstone/core/internal/view"
)

// The shades of a host that a tool called, and of one that it sent a credential to.
const (
	calledShade     = 2
	credentialShade = 4
)

// hostColumn is one host of the plot, with a cell for each tool that called it.
type hostColumn struct {
	name  string
	cells map[string]cell
}

// hostsFigure plots a review as a grid of tools and hosts.
func hostsFigure(s page, snap core.Snapshot, _ Options) (*figure, error) {
	r := snap.Review
	if len(r.Tools)+len(r.Hosts) == 0 {
		return nil, errNothingToPlot(snap)
	}
	f := &figure{
		title:    "Hosts that each tool of “" + cmp.Or(r.Server, r.Endpoint) + "” calls",
		subtitle: view.Of(snap).Headline(),
		legend: []legendEntry{
			{"times called", mark{color: shades()[calledShade].color, area: true}},
			{"with the server's credential", mark{color: shades()[credentialShade].color, area: true}},
			{"witness of a refusal", mark{color: vermilion, shape: cross{}}},
		},
	}
	blank := map[string]string{}
	for _, t := range r.Tools {
		if !t.Exercised {
			blank[t.Tool] = "?"
		}
	}
	if len(blank) > 0 {
		f.note = "? not exercised"
	}
	columns := hostColumns(r)
	tools := keepWorst(f, hostRows(r, columns), s.itemLimit(40, 12), "tools")
	columns = keepWorst(f, columns, s.itemLimit(30, 20), "hosts")

	// Few names stand side by side; more stand upright, under the plot.
	room, below := 0.66*s.innerWidth()/vg.Length(len(columns))-0.5*s.em, vg.Length(0)
	if room < 9*s.em {
		room = vg.Length(s.itemLimit(14, 7)) * s.em
		below = room
	}
	var hosts []string
	for _, c := range columns {
		hosts = append(hosts, c.name)
	}
	f.bodyHeight = s.rowsHeight(len(tools)) + below
	f.body = func(c draw.Canvas) {
		rows := categoryAxis("Tool", shorten(s.small(), tools, 0.25*s.innerWidth()), true)
		s.grid(c, categoryAxis("Host", shorten(s.small(), hosts, room), false), rows, func(row, column int) cell {
			return cmp.Or(columns[column].cells[tools[row]], cell{share: -1, text: blank[tools[row]]})
		})
	}
	return f, nil
}

// hostColumns returns a column for each host, those of a refusal first. With no host, one empty column says so.
func hostColumns(r *core.Review) []hostColumn {
	var refused, others []hostColumn
	for _, h := range r.Hosts {
		culprits := view.RefusedFor(r, h.Name)
		column := hostColumn{name: h.Name, cells: map[string]cell{}}
		for _, use := range h.Uses {
			shade := calledShade
			if len(use.Credentials) > 0 {
				shade = credentialShade
			}
			refused := slices.Contains(culprits, use.Tool)
			column.cells[use.Tool] = cell{
				share: shades()[shade].upTo, text: strconv.Itoa(use.Count), crossed: refused, alarming: refused,
			}
		}
		if len(culprits) > 0 {
			refused = append(refused, column)
		} else {
			others = append(others, column)
		}
	}
	if len(r.Hosts) == 0 {
		return []hostColumn{{name: "none was called"}}
	}
	return append(refused, others...)
}

// hostRows names the tools, and the server itself if it called a host. Those of a refusal come first, and then those
// that call the most hosts.
func hostRows(r *core.Review, columns []hostColumn) []string {
	weight := map[string]int{}
	for _, column := range columns {
		for tool, c := range column.cells {
			if weight[tool]++; c.crossed {
				weight[tool] += len(columns)
			}
		}
	}
	var tools []string
	if weight[core.WholeServer] > 0 || len(r.Tools) == 0 {
		tools = append(tools, core.WholeServer)
	}
	for _, t := range r.Tools {
		tools = append(tools, t.Tool)
	}
	slices.SortStableFunc(tools, func(a, b string) int { return weight[b] - weight[a] })
	return tools
}
