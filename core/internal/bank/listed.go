package bank

import (
	"slices"

	"touchstone/core/internal/recall"
)

const (
	// maxListedTries bounds the calls that are made from the values that errors list.
	maxListedTries = 20
	// enoughListedWins is how many of those calls must work before the usual search takes over.
	enoughListedWins = 3
)

// listedValues holds the valid values that a tool's errors have listed, as in "Known units: m, km or mi".
type listedValues struct {
	// rejected is the first call whose error had such a list.
	rejected *playedProbe
	// byParameter holds the list for each parameter that an error pointed at, and under "" the list
	// from an error that pointed at none.
	byParameter map[string][]string
}

// noteListedValues remembers the longest list in a failed call's error, for the parameters that the error points at.
func (t *toolSearch) noteListedValues(c *playedProbe, o outcome, arguments []leaf) {
	lists, _ := listsInError(o)
	if len(lists) == 0 {
		return
	}
	if t.listed.rejected == nil {
		t.listed = listedValues{rejected: c, byParameter: map[string][]string{}}
	}
	list := slices.MaxFunc(lists, func(a, b []string) int { return len(a) - len(b) })
	blamed := slices.DeleteFunc(slices.Clone(arguments), func(l leaf) bool { return !o.blames(l) })
	for _, l := range blamed {
		t.listed.byParameter[l.name] = list
	}
	if len(blamed) == 0 {
		t.listed.byParameter[""] = list
	}
}

// tryListedValues repeats a rejected call with values that the errors listed, if no call of the tool works yet.
// It draws all such parameters again each time, since values that are each valid may not be valid together.
func (t *toolSearch) tryListedValues() {
	if t.working > 0 || t.listed.rejected == nil {
		return
	}
	g, rejected := t.newGenerator(nil), t.listed.rejected
	for tries := 0; tries < maxListedTries && t.working < enoughListedWins && !t.mustStop(); tries++ {
		arguments, ok := g.retryUntilValid(func() any { return mapLeaves("", rejected.arguments(), g.listedValue) })
		if ok {
			t.try(t.withArguments(rejected, arguments, fromMutation), nil)
		}
	}
}

// listedValue returns a value that an error listed for an argument, or else the argument's own value. A list that
// was given for no particular parameter is used for each string most of the time.
func (g *generator) listedValue(l leaf) any {
	list := g.listed.byParameter[l.name]
	if list == nil && typeOf(l.value) == "string" && g.rng.IntN(3) > 0 {
		list = g.listed.byParameter[""]
	}
	if len(list) == 0 || g.formatted[l.name] || recall.IsMark(l.value) {
		return l.value
	}
	if value := asType(pick(g.rng, list), typeOf(l.value)); value != nil {
		return g.makeSafe(stemsOf(l.name), value)
	}
	return l.value
}
