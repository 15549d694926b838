package chart

import (
	"fmt"
	"slices"

	"touchstone/core/internal/view"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"touchstone/core"
)

// row is a check, or a heading over one candidate's checks.
type row struct {
	check
	name    string
	heading bool
}

// distancesFigure plots the distance of each tool of each candidate, with its interval and its gate.
func distancesFigure(s page, snap core.Snapshot, o Options) (*figure, error) {
	checks, err := checksOf(snap, o.Tool)
	if err != nil {
		return nil, err
	}
	v := snap.Verification
	f := &figure{title: distanceTitle(v), subtitle: view.Of(snap).Headline()}
	label, rows := s.distanceRows(f, v, checks)

	occurs, farthest := map[core.Verdict]bool{}, 0.02
	names, remarks := make([]string, len(rows)), make([]string, len(rows))
	for i, r := range rows {
		if !r.heading {
			names[i], remarks[i] = r.name, view.CheckSummary(r.ToolCheck)
		}
		if r.Probes > 0 {
			occurs[r.Verdict], farthest = true, max(farthest, r.Distance, r.High, min(r.DistanceGate.Threshold, 1))
		}
	}
	gate := mark{color: textColor, shape: verticalBar{}}
	f.legend = append(verdictEntries(occurs), legendEntry{intervalLabel(v), mark{color: muted, line: 1.6}})
	if slices.ContainsFunc(checks, hasGate) {
		f.legend = append(f.legend, legendEntry{fmt.Sprintf("distance gate (%s rule)", v.Scoring.Rule), gate})
	}
	f.bodyHeight = s.rowsHeight(len(rows))
	f.body = func(c draw.Canvas) {
		s.rows(c, linearAxis(distanceLabel, 0, farthest, 0, number), label, names, remarks, func(f frame) {
			for i, r := range rows {
				y, m := -float64(i), verdictEntry(r.Verdict).mark
				if r.heading {
					from := vg.Point{X: c.Min.X + 2*s.em, Y: f.at(0, y-0.45).Y}
					fillBox(c, gridGrey, from, vg.Point{X: c.Max.X, Y: f.at(0, y+0.45).Y})
					c.FillText(aligned(s.bold(0.9), text.XLeft, text.YCenter),
						vg.Point{X: from.X + s.em/2, Y: f.at(0, y).Y}, r.name)
				}
				if hasGate(r.check) {
					gate.dot(s, f.Canvas, f.at(r.DistanceGate.Threshold, y))
				}
				if m.line = 1.6; r.Probes > 0 {
					m.stroke(s, f.Canvas, f.at(r.Low, y), f.at(r.High, y))
					m.dot(s, f.Canvas, f.at(r.Distance, y))
				}
			}
		})
	}
	return f, nil
}

// distanceRows returns the rows of the distances plot and the label of their axis: one row per candidate if there is a
// single tool, and otherwise the tools grouped by candidate.
func (s page) distanceRows(f *figure, v *core.Verification, checks []check) (label string, rows []row) {
	most, room := s.itemLimit(44, 14), 0.3*s.innerWidth()
	if !slices.ContainsFunc(checks, func(c check) bool { return c.Tool != checks[0].Tool }) {
		f.title += ": " + checks[0].Tool
		names := s.candidateNames(v, room)
		for _, c := range keepWorstCandidates(f, v, checks, most, check.candidateIndex) {
			rows = append(rows, row{check: c, name: names[c.candidate]})
		}
		return "Candidate", rows
	}
	// Each candidate gets a heading and an equal share of the rows, so that a
	// sound one is not crowded out.
	var order []int
	byCandidate := map[int][]check{}
	for _, c := range checks {
		if byCandidate[c.candidate] == nil {
			order = append(order, c.candidate)
		}
		byCandidate[c.candidate] = append(byCandidate[c.candidate], c)
	}
	order = keepWorstCandidates(f, v, order, most/3, identity)
	names, each, all := s.candidateNames(v, 0.72*s.innerWidth()), most/len(order)-1, 0
	for _, i := range order {
		rows = append(rows, row{name: names[i] + ": " + verdictEntry(v.Candidates[i].Verdict).label, heading: true})
		for _, c := range byCandidate[i][:min(each, len(byCandidate[i]))] {
			rows = append(rows, row{check: c, name: clip(s.small(), c.Tool, room)})
		}
		all = max(all, len(byCandidate[i]))
	}
	f.noteLeftOut(each, all, "tools")
	return "Tool", rows
}
