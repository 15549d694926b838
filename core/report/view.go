package report

import (
	"encoding/json"

	"touchstone/core"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/view"
)

// This file is what a front end sees of the internal view, from which every report is made.

type (
	// View gives the facts and sentences of a snapshot, each when it is asked for.
	View = view.View
	// Fact is a value with its label.
	Fact = view.Fact
	// EffectDiff is the part of a diff that is about one effect.
	EffectDiff = view.EffectDiff
	// GateCell is a few words on a gate, for a table.
	GateCell = view.GateCell
	// GateCells is what a table says about the two gates of one tool.
	GateCells = view.GateCells
)

// ViewOf returns what a snapshot says, for a front end to lay out. Its text is not escaped.
func ViewOf(s core.Snapshot) View { return view.Of(s) }

// GatesOf words the gates of one tool of a candidate.
func GatesOf(c core.Candidate, t core.ToolCheck) GateCells { return view.GatesOf(c, t) }

// Percent writes a share from 0 to 1 as every report does.
func Percent(share float64) string { return prose.Percent(share) }

// SplitLine divides the text of diff[i] around the part that differs from the line which it
// replaced, or which replaced it. If there is no such line, paired is false and before is the whole text.
func SplitLine(diff core.Diff, i int) (before, changed, after string, paired bool) {
	return view.SplitLine(diff, i)
}

// ShortLine is SplitLine with long runs of unchanged text replaced by "…". It cuts nothing that changed.
func ShortLine(diff core.Diff, i int) (before, changed, after string, paired bool) {
	return view.ShortLine(diff, i)
}

// SplitEffects takes the lines about effects out of a diff, floods and decoys first.
// The trusted transcript, want, supplies the headings that a long diff leaves out. It may be nil.
func SplitEffects(diff core.Diff, want json.RawMessage) (rest core.Diff, effects []EffectDiff) {
	return view.SplitEffects(diff, want)
}

// AtStartUp stands in the place of the calls of a witness that has none.
const AtStartUp = view.AtStartUp

// Condition says how the stand-in network answered a call's requests, if that was part of the probe.
func Condition(c core.Call) string { return view.Condition(c) }

// ScoringWords says in plain words how a verification is judged, in phrases of falling importance.
func ScoringWords(s core.Scoring) []string { return view.ScoringWords(s) }
