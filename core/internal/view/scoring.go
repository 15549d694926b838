package view

import (
	"fmt"
	"math"
	"strconv"

	"touchstone/core"
)

// comparisonWords say in a few words how each comparison sets two replies side by side.
var comparisonWords = map[core.Comparison]string{
	core.CompareLearned:    "ignores noise",
	core.CompareStructural: "compares field by field",
	core.CompareEquality:   "compares whole replies",
	core.CompareVote:       "compares the usual replies",
	core.CompareMMD:        "compares the spread of replies",
}

// ScoringWords says in plain words how a verification is judged. The phrases that a reader can least do without come
// first.
func ScoringWords(s core.Scoring) []string {
	sure, compares := exactPercent(1-s.Delta)+" sure", comparisonWords[s.Compare]
	switch {
	case s.Rule == core.RuleStrict || s.Rule == core.RuleFixed:
		return []string{fmt.Sprintf("ProbeID's %s rule", s.Rule), compares, "no error bound"}
	case s.Rule != core.RuleAnytime:
		return []string{fmt.Sprintf("ProbeID's %s rule", s.Rule), compares, sure}
	}
	catches := fmt.Sprintf("%s to catch a change in >%s of probes", sure, exactPercent(s.Resolution))
	if s.Compare != core.CompareLearned {
		return []string{compares, catches}
	}
	return []string{catches, compares}
}

// exactPercent writes a share that someone chose, such as 99.9%, without rounding it to a whole number.
func exactPercent(share float64) string {
	return strconv.FormatFloat(math.Round(share*1e8)/1e6, 'f', -1, 64) + "%"
}
