package chart

import (
	"cmp"
	"fmt"
	"slices"

	"touchstone/core/internal/view"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
)

// heatmapFigure plots the distances as a grid of tools and candidates.
func heatmapFigure(s page, snap core.Snapshot, o Options) (*figure, error) {
	checks, err := checksOf(snap, o.Tool)
	if err != nil {
		return nil, err
	}
	type place struct {
		tool      string
		candidate int
	}
	var tools []string
	var candidates []int
	cells, listed := map[place]cell{}, map[any]bool{}
	for _, c := range checks {
		cells[place{c.Tool, c.candidate}] = checkCell(c.ToolCheck)
		if !listed[c.Tool] {
			tools = append(tools, c.Tool)
		}
		if !listed[c.candidate] {
			candidates = append(candidates, c.candidate)
		}
		listed[c.Tool], listed[c.candidate] = true, true
	}
	v := snap.Verification
	f := &figure{title: distanceTitle(v) + " by tool and candidate", subtitle: view.Of(snap).Headline()}
	f.legend = append(shadeEntries("distance", number), legendEntry{"refused", mark{color: textColor, shape: cross{}}})
	candidates = keepWorstCandidates(f, v, candidates, s.itemLimit(36, 24), identity)
	tools = keepWorst(f, tools, s.itemLimit(40, 14), "tools")
	slices.Sort(candidates)

	// Few names stand side by side; more stand upright, under the plot.
	room, below := 0.66*s.innerWidth()/vg.Length(len(candidates))-0.5*s.em, vg.Length(0)
	if room < 6*s.em {
		room = vg.Length(s.itemLimit(12, 6)) * s.em
		below = room
	}
	all, names := s.candidateNames(v, room), []string{}
	for _, i := range candidates {
		names = append(names, all[i])
	}
	f.bodyHeight = s.rowsHeight(len(tools)) + below
	f.body = func(c draw.Canvas) {
		rows := categoryAxis("Tool", shorten(s.small(), tools, 0.25*s.innerWidth()), true)
		s.grid(c, categoryAxis("Candidate", names, false), rows, func(row, column int) cell {
			return cmp.Or(cells[place{tools[row], candidates[column]}], cell{share: -1})
		})
	}
	return f, nil
}

// checkCell returns the heatmap cell for one tool of one candidate: shaded by distance, and crossed if refused.
func checkCell(t core.ToolCheck) cell {
	c := cell{share: -1, text: view.CheckSummary(t), crossed: t.Verdict == core.Refused}
	if t.Probes > 0 && t.Verdict != core.Skipped {
		if c.share, c.text = t.Distance, fmt.Sprintf("%.3f", t.Distance); t.Card == core.Changed {
			c.text += ", card"
		}
	}
	return c
}
