package admit

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"touchstone/core"
)

// inOrderOfValue puts the operator's probes first, and then three successes to each
// error. A bank is cut from the end of this order.
func inOrderOfValue(all []*probe) []*probe {
	var ordered, successes, errs []*probe
	for _, p := range all {
		switch {
		case p.Supplied:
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

// oneOfEachShapeFirst takes one probe of each shape before a second of any. The search finds
// episodes last, and they are all that shows what a tool does to its state.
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
