package view

import (
	"slices"

	"touchstone/core"
)

// EarlyEvidence returns a witness that a diff found while it was still recording the old server. It keeps only
// the start of the difference, since the report that follows has the whole.
func EarlyEvidence(w core.EarlyWitness) Evidence {
	const lines = 4
	e := ToolEvidence(core.ToolCheck{Tool: w.Tool, Witness: &w.Witness})[0]
	e.Title = "early witness for " + w.Tool
	e.Diff = slices.DeleteFunc(slices.Clone(e.Diff), func(l core.DiffLine) bool { return !LineDiffers(l) })
	e.Effects = slices.DeleteFunc(e.Effects, func(d EffectDiff) bool { return !d.Differs() })
	e.Diff, e.Effects = e.Diff[:min(len(e.Diff), lines)], e.Effects[:min(len(e.Effects), 1)]
	for i, d := range e.Effects {
		e.Effects[i].Changed = d.Changed[:min(len(d.Changed), lines)]
	}
	return e
}
