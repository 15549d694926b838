package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"touchstone/core/internal/prose"

	"gonum.org/v1/plot/vg"

	"touchstone/core"
)

const distanceLabel = "Distance from the trusted replies"

// check is one tool of one candidate.
type check struct {
	core.ToolCheck
	candidate int
}

// compareBySeverity orders checks from refused to skipped, and then by falling distance.
func compareBySeverity(a, b check) int {
	rank := func(c check) int {
		return slices.Index([]core.Verdict{core.Refused, core.Abstained, core.Undecided, core.Verified, core.Skipped},
			c.Verdict)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Distance, a.Distance))
}

// checksOf returns the checks of one tool, or of all, the most worrying first.
func checksOf(s core.Snapshot, tool string) ([]check, error) {
	var checks []check
	var tools []string
	for i, c := range s.Verification.Candidates {
		for _, t := range c.Tools {
			if tool == "" || t.Tool == tool {
				checks = append(checks, check{t, i})
			} else if i == 0 {
				tools = append(tools, t.Tool)
			}
		}
	}
	switch {
	case len(checks) > 0:
		slices.SortStableFunc(checks, compareBySeverity)
		return checks, nil
	case len(tools) == 0:
		return nil, errNothingToPlot(s)
	}
	return nil, core.WithRemedy(fmt.Errorf("this session has no tool %q", tool),
		"its tools are "+strings.Join(tools, ", "))
}

// candidateNames returns the candidates' endpoints, shortened to fit a width of room.
func (s page) candidateNames(v *core.Verification, room vg.Length) []string {
	names := make([]string, len(v.Candidates))
	for i, c := range v.Candidates {
		names[i] = c.Endpoint
	}
	return shorten(s.small(), names, room)
}

func hasGate(c check) bool { return c.Probes > 0 && c.DistanceGate.State != core.GateUnused }

func intervalLabel(v *core.Verification) string {
	return prose.Percent(1-v.Scoring.Delta) + " interval"
}

func distanceTitle(v *core.Verification) string {
	return "Distance from the reference “" + v.Reference + "”"
}

// keepWorstCandidates is keepWorst, but never leaves out the candidate that was selected.
func keepWorstCandidates[T any](f *figure, v *core.Verification, all []T, n int, candidate func(T) int) []T {
	kept := keepWorst(f, all, n, "candidates")
	if i := slices.IndexFunc(
		all, func(item T) bool { return v.Candidates[candidate(item)].Endpoint == v.Selected },
	); i >= n {
		kept[n-1], f.note = all[i], fmt.Sprintf("the verified one and the worst %d of %d candidates", n-1, len(all))
	}
	return kept
}

func (c check) candidateIndex() int { return c.candidate }

func identity(i int) int { return i }
