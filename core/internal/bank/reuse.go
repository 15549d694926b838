package bank

import (
	"slices"

	"touchstone/core"
	"touchstone/core/internal/recall"
)

// earlierValues holds the values that an episode has used so far for one parameter of one tool, or for one id
// in one tool's replies.
type earlierValues struct {
	origin string
	// words say what the values are. The "name" given to create_project has
	// the word "project" too.
	words  stems
	values []any
}

// earlierValuesOf returns the arguments of calls and the ids in their replies, for a later call to reuse.
func (s *serverSearch) earlierValuesOf(calls []core.Call) (earlier []earlierValues) {
	add := func(t *toolSearch, name string, value any) {
		origin := t.name + " " + name
		i := slices.IndexFunc(earlier, func(r earlierValues) bool { return r.origin == origin })
		if i < 0 {
			i = len(earlier)
			earlier = append(earlier, earlierValues{origin: origin, words: t.qualifyName(stemsOf(name))})
		}
		earlier[i].values = append(earlier[i].values, value)
	}
	for i, c := range calls {
		t := s.byName[c.Tool]
		arguments, _ := decode(c.Arguments)
		for _, l := range leavesOf(arguments) {
			add(t, l.name, l.value)
		}
		for _, label := range t.idLabels {
			add(t, "id "+label, recall.Mark(i, label))
		}
	}
	return earlier
}

// qualifyName adds the nouns of the tool's name to a generic parameter name, such as "name" or "id".
func (t *toolSearch) qualifyName(name stems) stems {
	if len(specificWords(name)) > 0 {
		return name
	}
	return slices.Concat(name, specificWords(t.nameWords))
}

// specificWords returns words without generic ones such as "name", "id", "create" and "get".
func specificWords(words stems) stems {
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return stems{word}.hasAny(nameLikeWords + idWords + createWords + deleteWords + readWords)
	})
}

// reusePrior returns a weight for reusing these earlier values in a parameter. It is higher the more words their names
// share.
func (r earlierValues) reusePrior(words stems, valueType string) float64 {
	shared, sharedNouns := words.countShared(r.words), specificWords(words).countShared(r.words)
	switch {
	case recall.IsMark(r.values[0]) && !words.hasAny(idWords):
		return 0.5 * float64(sharedNouns)
	case sharedNouns > 0 && (shared == len(words) || r.words.hasAny(nameLikeWords)):
		return 30 * float64(shared) / float64(len(words))
	case shared > 0:
		return 8
	case valueType != "string" || typeOf(r.values[0]) != "string":
		return 0
	case r.words.hasAny(nameLikeWords):
		return 2
	}
	return 0.4
}

// reuseEarlierValue returns a value from earlier in the episode, or nil for a new one, and
// the source to credit for that choice.
func (g *generator) reuseEarlierValue(s *parameter, valueType string) (any, *valueSource) {
	words := g.qualifyName(s.name)
	groups := append(slices.Clone(g.earlier), earlierValues{})
	for _, r := range groups {
		if s.reuses[r.origin] == nil {
			s.reuses[r.origin] = &valueSource{prior: 1}
			if r.values != nil {
				s.reuses[r.origin].prior = r.reusePrior(words, valueType)
			}
		}
	}
	r := groups[pickWeighted(g.rng, len(groups), func(i int) float64 { return s.reuses[groups[i].origin].weight() })]
	if r.values == nil {
		return nil, s.reuses[r.origin]
	}
	return pick(g.rng, r.values), s.reuses[r.origin]
}
