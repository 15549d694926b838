package bank

import (
	"path"
	"slices"
	"strconv"

	"touchstone/core"
	"touchstone/core/internal/recall"
)

// maxSetUp bounds the calls that come before the one under test.
const maxSetUp = 3

// setUpCalls returns calls that are known to end in a success of w, to prepare state for t. With rename, names in their
// arguments get a random suffix, since a server that keeps state in memory still has the old ones.
func (t *toolSearch) setUpCalls(w *toolSearch, rename bool) []core.Call {
	made := pick(t.rng, w.ordinarySuccesses)
	for range 2 {
		if other := pick(t.rng, w.ordinarySuccesses); other.oddness < made.oddness {
			made = other
		}
	}
	calls := slices.Clone(made.Calls[:made.Focus+1])
	if rename && !w.writesFiles {
		suffix := strconv.FormatUint(t.rng.Uint64N(36*36*36), 36)
		for i, c := range calls {
			calls[i] = t.search.byName[c.Tool].withNameSuffix(c, suffix)
		}
	}
	return calls
}

var plainName = lazyRegexp(`^[A-Za-z][\w .-]{0,40}$`)

// oddnessOf scores how poorly these arguments suit a call that prepares state. Unusual strings add to it, most of all
// in names and locations, and so does having no arguments.
func oddnessOf(arguments []leaf) int {
	oddness := 4 * oneIf(len(arguments) == 0)
	for _, l := range arguments {
		if s, ok := l.value.(string); ok && !recall.IsMark(s) && !plainName().MatchString(s) {
			oddness += 1 + 3*oneIf(stemsOf(l.name).hasAny(nameLikeWords+locationWords) &&
				!plainName().MatchString(path.Base(s)))
		}
	}
	return oddness
}

// withNameSuffix returns the call with a suffix on each argument that is a name or a key, where the schema
// allows that.
func (t *toolSearch) withNameSuffix(c core.Call, suffix string) core.Call {
	arguments, _ := decode(c.Arguments)
	for i, l := range leavesOf(arguments) {
		if s, _ := l.value.(string); plainName().MatchString(s) && !t.formatted[l.name] &&
			stemsOf(l.name).hasAny(nameLikeWords) {
			if changed := withLeaf(arguments, i, s+suffix); t.schema.accepts(changed) {
				arguments = changed
			}
		}
	}
	return core.Call{Tool: c.Tool, Arguments: encode(arguments)}
}

// episodeShare is the share of a tool's new probes that are episodes. Those
// cost more, and a change in any of their tools shows as a change in this one,
// so a tool that shows its behaviour alone gets few.
func (t *toolSearch) episodeShare() float64 {
	// State kept in memory outlives its episode, and so can make single calls vary.
	varied := len(t.singleReplyLengths) >= variedReplies &&
		!slices.ContainsFunc(t.setUps, func(s setUp) bool { return s.by.hasHiddenState() })
	switch {
	case t.hasHiddenState():
		return 0.45
	case len(t.setUps) == 0, t.readOnly && varied,
		t.isAPIWrapper() && len(t.ordinarySuccesses) > 0 && t.singleCalls < minWorking:
		return 0
	case t.singleCalls < t.search.cfg.Size/4 && t.repeatsInARow < maxRepeats/4 && len(t.singleReplyLengths) > 1:
		return 0
	case t.writesFiles && t.storesState:
		return 0.25
	}
	return 0.6
}

// tryEpisode plays a sequence of calls: some that set up state, the tool under test and, if files cannot show what it
// did, one that reads the result back.
func (t *toolSearch) tryEpisode() {
	var calls []core.Call
	var drawn []drawnValue
	stateOwner := t
	if len(t.setUps) > 0 && (!t.hasHiddenState() || t.rng.IntN(2) == 0) {
		first, second := t.chooseSetUp(), t.chooseSetUp()
		calls, drawn = t.setUpCalls(first.by, t.rng.IntN(2) == 0), []drawnValue{{valueSource: first.valueSource}}
		if !t.hasHiddenState() {
			stateOwner = first.by
		}
		switch roll := t.rng.IntN(6); {
		case len(calls) >= maxSetUp:
		case second != first || roll == 0:
			calls, drawn = second.by.appendCall(calls), append(drawn, drawnValue{valueSource: second.valueSource})
		case roll == 1:
			calls = first.by.appendChangedCall(calls)
		}
	}
	g := t.ordinaryGenerator(t.search.earlierValuesOf(calls), 0.6)
	arguments, ok := g.arguments()
	if !ok || len(calls) > maxSetUp {
		t.repeatsInARow++
		return
	}
	focus := len(calls)
	calls = append(calls, t.call(arguments))
	t.try(Probe{Calls: t.appendReadBack(calls, stateOwner), Focus: focus, Source: fromEpisode},
		append(drawn, g.used...))
}

// appendReadBack adds a call that can show what t did to the state that stateOwner makes, if one is needed and
// known.
func (t *toolSearch) appendReadBack(calls []core.Call, stateOwner *toolSearch) []core.Call {
	if t.onlyReads() || !stateOwner.hasHiddenState() {
		return calls
	}
	i := pickWeighted(t.rng, len(stateOwner.readers), func(i int) float64 {
		r := stateOwner.readers[i]
		if r == t || r.nameWords.hasAny(deleteWords) {
			return 0
		}
		return 1 + 20*float64(oneIf(r.onlyReads()))
	})
	if i < 0 {
		return calls
	}
	return stateOwner.readers[i].appendCall(calls)
}

// appendCall adds a call of t that reuses the values of the earlier calls.
func (t *toolSearch) appendCall(calls []core.Call) []core.Call {
	arguments, ok := t.ordinaryGenerator(t.search.earlierValuesOf(calls), 1).arguments()
	if !ok {
		return calls
	}
	return append(calls, t.call(arguments))
}

// repeatShare returns the share of a tool's new probes that call it twice. A tool with no known effect gets only a
// couple, and a read-only one none.
func (t *toolSearch) repeatShare() float64 {
	switch {
	case t.readOnly || len(t.ordinarySuccesses) == 0 || t.isAPIWrapper():
		return 0
	case t.hasHiddenState():
		return 0.45
	case t.repeats < 2 || t.writesFiles || len(t.setUps) > 0 && !t.onlyReads():
		return 0.05
	}
	return 0
}

// tryTwice repeats a call that succeeded, as it was or with an argument changed,
// to meet what it left behind.
func (t *toolSearch) tryTwice() {
	t.repeats++
	calls := t.setUpCalls(t, t.hasHiddenState() && t.rng.IntN(2) == 0)
	focus := len(calls)
	if t.rng.IntN(3) == 0 {
		calls = append(calls, calls[focus-1])
	} else {
		calls = t.appendChangedCall(calls)
	}
	t.try(Probe{Calls: t.appendReadBack(calls, t), Focus: focus, Source: fromRepeat}, nil)
}

// appendChangedCall repeats the last call, which is of t, with one argument changed. It prefers an argument
// that is not a name or a key.
func (t *toolSearch) appendChangedCall(calls []core.Call) []core.Call {
	last := calls[len(calls)-1]
	value, _ := decode(last.Arguments)
	arguments, _ := value.(object)
	g := t.ordinaryGenerator(nil, 0.7)
	g.toChange = slices.DeleteFunc(sortedKeys(arguments), func(name string) bool {
		return stemsOf(name).hasAny(nameLikeWords)
	})
	if changed, ok := g.mutation(arguments); ok {
		last = t.call(changed)
	}
	return append(calls, last)
}
