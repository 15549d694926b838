package admit

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"touchstone/core"
)

// inOrderOfValue sorts probes for cutting from the end: the user's and a witness first, and then three successes to
// each error in turn.
func inOrderOfValue(all []*probe) []*probe {
	var ordered, successes, errs []*probe
	for _, p := range all {
		switch {
		case p.Supplied || p.witness:
			ordered = append(ordered, p)
		case p.Success:
			successes = append(successes, p)
		default:
			errs = append(errs, p)
		}
	}
	successes = oneOfEachShapeFirst(successes)
	for len(successes)+len(errs) > 0 {
		s, e := min(3, len(successes)), min(1, len(errs))
		ordered = append(append(ordered, successes[:s]...), errs[:e]...)
		successes, errs = successes[s:], errs[e:]
	}
	return ordered
}

// oneOfEachShapeFirst reorders probes so that each sequence of tools comes once before any comes twice. Otherwise a cut
// would drop the sequences of several calls, which the search finds last.
func oneOfEachShapeFirst(probes []*probe) []*probe {
	turn, taken := map[*probe]int{}, map[string]int{}
	for _, p := range probes {
		key := episodeShape(p.Calls)
		turn[p] = taken[key]
		taken[key]++
	}
	slices.SortStableFunc(probes, func(a, b *probe) int { return turn[a] - turn[b] })
	return probes
}

// episodeShape names an episode's tools and, where one is called twice running, the
// arguments that changed.
func episodeShape(calls []core.Call) string {
	var words []string
	for i, c := range calls {
		words = append(words, c.Tool)
		if i == 0 || calls[i-1].Tool != c.Tool {
			continue
		}
		var before, after map[string]json.RawMessage
		if json.Unmarshal(calls[i-1].Arguments, &before) != nil || json.Unmarshal(c.Arguments, &after) != nil {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(after)) {
			if !bytes.Equal(before[name], after[name]) {
				words = append(words, "~"+name)
			}
		}
	}
	return strings.Join(words, " ")
}
