package chart

import (
	"cmp"
	"slices"

	"touchstone/core/internal/prose"
	"touchstone/core/internal/view"

	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
)

// reachFigure plots how many of each tool's probes succeed.
func reachFigure(s page, snap core.Snapshot, _ Options) (*figure, error) {
	tools := slices.Clone(snap.Admission.Tools)
	if len(tools) == 0 {
		return nil, errNothingToPlot(snap)
	}
	succeeded, failed := mark{color: blue, area: true}, mark{color: amber, area: true}
	f := &figure{
		title: "Reach of the probes of “" + snap.Admission.Reference + "”", subtitle: snap.Reason,
		legend: []legendEntry{{"probes that succeed", succeeded}, {"probes that end in an error", failed}},
	}
	slices.SortStableFunc(tools, func(a, b core.AdmittedTool) int { return a.Successes - b.Successes })
	tools = keepWorst(f, tools, s.itemLimit(40, 14), "tools")
	var names, remarks []string
	most := 1
	for _, t := range tools {
		remark := view.Of(snap).Shortfall(t)
		if remark == "" && t.HeldOut == 0 {
			remark = "not measured yet"
		}
		remark = cmp.Or(remark, prose.Percent(t.Compared)+" of each reply compared")
		names, remarks, most = append(names, t.Tool), append(remarks, remark), max(most, t.Probes)
	}
	f.bodyHeight = s.rowsHeight(len(tools))
	f.body = func(c draw.Canvas) {
		x := countAxis("Probes in the bank", most)
		x.min = 0
		s.rows(c, x, "Tool", shorten(s.small(), names, 0.3*s.innerWidth()), remarks, func(f frame) {
			for i, t := range tools {
				y := -float64(i)
				f.box(succeeded, point{0, y - 0.32}, point{float64(t.Successes), y + 0.32})
				f.box(failed, point{float64(t.Successes), y - 0.32}, point{float64(t.Probes), y + 0.32})
			}
		})
	}
	return f, nil
}
