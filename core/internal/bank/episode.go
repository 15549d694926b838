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

// setUpBy returns calls that end in a success of w. With rename, the things
// made get names not used before: a server that keeps its state in memory still
// has the old ones.
func (t *tool) setUpBy(w *tool, rename bool) []core.Call {
	made := pick(t.rng, w.plain)
	for range 2 {
		if other := pick(t.rng, w.plain); other.clutter < made.clutter {
			made = other
		}
	}
	calls := slices.Clone(made.Calls[:made.Focus+1])
	if rename && !w.writesFiles {
		suffix := strconv.FormatUint(t.rng.Uint64N(36*36*36), 36)
		for i, c := range calls {
			calls[i] = t.search.byName[c.Tool].renamed(c, suffix)
		}
	}
	return calls
}

var plainName = lazyRegexp(`^[A-Za-z][\w .-]{0,40}$`)

// clutterOf counts the odd strings among arguments, odd names several times
// over. Having no arguments counts too: such a call seldom makes anything.
func clutterOf(arguments []leaf) int {
	clutter := 4 * count(len(arguments) == 0)
	for _, l := range arguments {
		if s, ok := l.value.(string); ok && !recall.IsMark(s) && !plainName().MatchString(s) {
			clutter += 1 + 3*count(stemsOf(l.name).hasAny(keyWords+placeWords) && !plainName().MatchString(path.Base(s)))
		}
	}
	return clutter
}

func (t *tool) renamed(c core.Call, suffix string) core.Call {
	arguments, _ := decode(c.Arguments)
	for i, l := range leavesOf(arguments) {
		if s, _ := l.value.(string); plainName().MatchString(s) && !t.formatted[l.name] && stemsOf(l.name).hasAny(keyWords) {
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
func (t *tool) episodeShare() float64 {
	// State kept in memory outlives its episode, and so can make lone calls vary.
	varied := len(t.loneReplies) >= variedReplies && !slices.ContainsFunc(t.setUps, func(s setUp) bool { return s.by.hidden() })
	switch {
	case t.hidden():
		return 0.45
	case len(t.setUps) == 0, t.readOnly && varied, t.wraps() && len(t.plain) > 0 && t.loneTries < leastValid:
		return 0
	case t.loneTries < t.search.cfg.Size/4 && t.stale < maxStale/4 && len(t.loneReplies) > 1:
		return 0
	case t.writesFiles && t.stores:
		return 0.25
	}
	return 0.6
}

// tryEpisode sets up state, calls the tool on it and, if the workspace cannot
// show what the call did, reads back.
func (t *tool) tryEpisode() {
	var calls []core.Call
	var choices []choice
	keeper := t
	if len(t.setUps) > 0 && (!t.hidden() || t.rng.IntN(2) == 0) {
		first, second := t.chooseSetUp(), t.chooseSetUp()
		calls, choices = t.setUpBy(first.by, t.rng.IntN(2) == 0), []choice{{source: first.source}}
		if !t.hidden() {
			keeper = first.by
		}
		switch luck := t.rng.IntN(6); {
		case len(calls) >= maxSetUp:
		case second != first || luck == 0:
			calls, choices = second.by.extend(calls), append(choices, choice{source: second.source})
		case luck == 1:
			calls = first.by.revise(calls)
		}
	}
	g := t.tidyGenerator(t.search.castOf(calls), 0.6)
	arguments, ok := g.arguments()
	if !ok || len(calls) > maxSetUp {
		t.stale++
		return
	}
	focus := len(calls)
	calls = append(calls, t.call(arguments))
	t.try(Probe{Calls: t.readBack(calls, keeper), Focus: focus, Source: fromEpisode}, append(choices, g.used...))
}

// readBack adds a call that can show what t did to the state that keeper makes,
// if one is needed and known.
func (t *tool) readBack(calls []core.Call, keeper *tool) []core.Call {
	if t.reads() || !keeper.hidden() {
		return calls
	}
	i := pickWeighted(t.rng, len(keeper.readers), func(i int) float64 {
		r := keeper.readers[i]
		if r == t || r.nameWords.hasAny(unmakingWords) {
			return 0
		}
		return 1 + 20*float64(count(r.reads()))
	})
	if i < 0 {
		return calls
	}
	return keeper.readers[i].extend(calls)
}

// extend adds a call of t that works on the values in play.
func (t *tool) extend(calls []core.Call) []core.Call {
	arguments, ok := t.tidyGenerator(t.search.castOf(calls), 1).arguments()
	if !ok {
		return calls
	}
	return append(calls, t.call(arguments))
}

// repeatShare is the share of a tool's new probes that call it twice. One with
// no known effect gets only a couple.
func (t *tool) repeatShare() float64 {
	switch {
	case t.readOnly || len(t.plain) == 0 || t.wraps():
		return 0
	case t.hidden():
		return 0.45
	case t.repeats < 2 || t.writesFiles || len(t.setUps) > 0 && !t.reads():
		return 0.05
	}
	return 0
}

// tryTwice repeats a call that succeeded, as it was or with an argument changed,
// to meet what it left behind.
func (t *tool) tryTwice() {
	t.repeats++
	calls := t.setUpBy(t, t.hidden() && t.rng.IntN(2) == 0)
	focus := len(calls)
	if t.rng.IntN(3) == 0 {
		calls = append(calls, calls[focus-1])
	} else {
		calls = t.revise(calls)
	}
	t.try(Probe{Calls: t.readBack(calls, t), Focus: focus, Source: fromRepeat}, nil)
}

// revise adds the last call, which is of t, once more with an argument changed:
// by preference one that does not say what the call is about.
func (t *tool) revise(calls []core.Call) []core.Call {
	last := calls[len(calls)-1]
	value, _ := decode(last.Arguments)
	arguments, _ := value.(object)
	g := t.tidyGenerator(nil, 0.7)
	g.suspects = slices.DeleteFunc(sortedKeys(arguments), func(name string) bool { return stemsOf(name).hasAny(keyWords) })
	if changed, ok := g.mutation(arguments); ok {
		last = t.call(changed)
	}
	return append(calls, last)
}
