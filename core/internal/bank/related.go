package bank

import (
	"cmp"
	"slices"
)

const (
	// maxRelated bounds the other tools that one is tried with, which keeps a
	// search linear in the number of tools.
	maxRelated = 4
	// maxToolsPerWord bounds the tools listed under one word.
	maxToolsPerWord = 32
)

// relatedTools finds the tools that are likely to work on the same things, from the
// words of their names, parameters and descriptions.
type relatedTools struct {
	all   []*toolSearch
	words map[*toolSearch]stems
	// readers and writers list the tools that use each word.
	readers, writers map[string][]*toolSearch
}

func newRelatedTools(tools []*toolSearch) *relatedTools {
	k := &relatedTools{all: tools, words: map[*toolSearch]stems{}, readers: map[string][]*toolSearch{},
		writers: map[string][]*toolSearch{}}
	for _, t := range tools {
		words := slices.Concat(t.nameWords, t.descriptionWords, parameterWords(t.schema, 3), stems{anyWord})
		slices.Sort(words)
		k.words[t] = slices.Compact(words)
		index := k.writers
		if t.readOnly {
			index = k.readers
		}
		for _, word := range k.words[t] {
			if len(index[word]) < maxToolsPerWord {
				index[word] = append(index[word], t)
			}
		}
	}
	return k
}

// parameterWords returns the word stems of a schema's property names, down to depth levels and for 16 names a level.
func parameterWords(n *schemaNode, depth int) (words stems) {
	if n == nil || depth == 0 {
		return nil
	}
	for _, name := range n.names[:min(len(n.names), 16)] {
		words = slices.Concat(words, stemsOf(name), parameterWords(n.properties[name], depth-1))
	}
	return append(words, parameterWords(n.items, depth-1)...)
}

// nearest returns the tools of an index that are most related to t, scored by the rare words that they share and by
// weight. A weight of zero rules a tool out.
func (k *relatedTools) nearest(t *toolSearch, index map[string][]*toolSearch,
	weight func(*toolSearch) float64) []*toolSearch {
	var related []*toolSearch
	score := map[*toolSearch]float64{}
	for _, word := range k.words[t] {
		for _, other := range index[word] {
			if m := weight(other); other != t && m > 0 {
				if score[other] == 0 {
					related = append(related, other)
				}
				score[other] += m / float64(len(index[word]))
			}
		}
	}
	slices.SortStableFunc(related, func(a, b *toolSearch) int { return cmp.Compare(score[b], score[a]) })
	return related[:min(len(related), maxRelated)]
}

// withHelpers returns wanted with the tools that may set up, read back or
// supply values for them.
func (k *relatedTools) withHelpers(wanted []*toolSearch) []*toolSearch {
	active := map[*toolSearch]bool{}
	for _, t := range wanted {
		active[t] = true
		readers := k.nearest(t, k.readers, func(o *toolSearch) float64 { return 1 / float64(1+len(o.schema.required)) })
		for _, helper := range append(readers, k.nearest(t, k.writers, (*toolSearch).setUpScore)...) {
			active[helper] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(k.all), func(t *toolSearch) bool { return !active[t] })
}

// setUpScore says how likely a tool is to make state that others can use.
func (t *toolSearch) setUpScore() float64 {
	switch {
	case t.nameWords.hasAny(deleteWords):
		return 0.1
	case t.nameWords.hasAny(createWords):
		return 4 + 4*float64(oneIf(t.storesState))
	case t.onlyReads():
		return 0
	}
	return 1 + 4*float64(oneIf(t.storesState))
}

// onlyReads reports whether a tool is marked, or named, as one that only reads.
func (t *toolSearch) onlyReads() bool {
	return t.readOnly || t.nameWords.hasAny(readWords) && !t.nameWords.hasAny(createWords+deleteWords)
}
