package bank

import (
	"encoding/json"
	"math"
	"path"
	"slices"
	"strings"
)

// keywordWeight returns how strongly the words around a parameter match any of the keywords.
func (t *toolSearch) keywordWeight(name, description stems, keywords string) float64 {
	switch {
	case name.hasAny(keywords):
		return 5
	case description.hasAny(keywords):
		return 2
	case t.nameWords.hasAny(keywords):
		return 1.5
	case t.descriptionWords.hasAny(keywords):
		return 0.3
	}
	return 0
}

// addTextSources gives a string parameter its sources of values, paths aside.
func (t *toolSearch) addTextSources(s *parameter, at position) {
	description := stemsOf(at.description)
	for _, k := range stringKinds {
		s.addKind(t.keywordWeight(s.name, description, k.keywords), k).ordinary = s.name.hasAny(k.keywords) &&
			!s.name.hasAny(idWords)
	}
	if named := kindsNamedBy(description); len(named) > 0 && len(kindsNamedBy(s.name)) == 0 {
		s.addSource(2, func(g *generator, _ *schemaNode) any { return g.sample(pick(g.rng, named)) }).ordinary = true
	}
	if s.name.hasAny(idWords) {
		s.addKind(2, identifiers).ordinary = true
	}
	s.addSource(8, func(g *generator, _ *schemaNode) any { return g.valueAskedFor(at.name) }).ordinary = true
	s.addKind(1.5, plainWords).ordinary = true
	s.addKind(0.3, sentences)
	s.addList(6, valuesMentioned(at.description))
	s.addList(1.5, t.mentioned)
	s.addSource(20, samplePattern).ordinary = true
	s.addSource(5, (*generator).hintedValue)
	s.addSource(0.5, func(g *generator, _ *schemaNode) any { return g.sample(pick(g.rng, stringKinds)) })
	s.addHarvest(0.5, stems{anyWord})
	s.addHarvest(0.7, slices.Concat(description, t.nameWords))
	s.addSource(1, func(g *generator, _ *schemaNode) any { return pick(g.rng, awkwardTexts) }).awkward = true
	s.addSource(0.3, func(g *generator, n *schemaNode) any {
		if n.length.max > maxLength {
			return strings.Repeat("a", min(n.length.min, maxLength))
		}
		return strings.Repeat("z", pick(g.rng, []int{min(n.length.min, maxLength), n.length.max}))
	}).awkward = true
	if !s.name.hasAny(pathWords) {
		s.addSource(5, (*generator).excerpt)
	}
}

func samplePattern(g *generator, n *schemaNode) any {
	if len(n.patterns) == 0 {
		return nil
	}
	return pick(g.rng, n.patterns).sample(g.rng, 4+2*min(n.length.min, maxLength))
}

// pathWeight says how strongly the words around a parameter point to a path.
func (t *toolSearch) pathWeight(name, description stems) float64 {
	switch {
	case name.namesPath():
		return 12
	case slices.ContainsFunc(stringKinds, func(k stringKind) bool { return name.hasAny(k.keywords) }) &&
		!description.hasAny(" path ") && !name.hasAny(locationWords):
		return 0.1
	case description.hasAny(pathWords),
		name.hasAny(locationWords) && slices.Concat(t.nameWords, t.descriptionWords).hasAny(pathWords):
		return 4
	case t.search.cfg.Files != nil:
		return 0.1
	}
	return 0
}

// addPathSources gives a string parameter its sources of workspace paths.
func (t *toolSearch) addPathSources(s *parameter, at position) {
	w, description := t.search.files, stemsOf(at.description)
	prior := t.pathWeight(s.name, description)
	s.takesPaths = prior > 1 ||
		s.name.hasAny(locationWords) && !s.name.hasAny(" input output source target ") && len(description) == 0
	folderPrior := prior / 2
	if slices.Concat(s.name, t.nameWords).hasAny(folderWords) {
		folderPrior = prior * 2
	}
	extensions := []string{".txt", ".txt", ".md", ".json", ""}
	for _, m := range slices.Concat(valuesMentioned(at.description), strings.Fields(at.description)) {
		if extension := path.Ext(strings.TrimRight(m, ".,;)'\"")); len(extension) > 2 && len(extension) < 7 &&
			!strings.ContainsAny(extension, " /") {
			extensions = append(extensions, extension, extension)
		}
	}
	sorts := extensionsFor(slices.Concat(s.name, description, t.nameWords))
	for _, extension := range sorts {
		if len(w.byExtension[extension]) > 0 {
			extensions = append(extensions, "."+extension, "."+extension, "."+extension)
		}
	}
	s.addSource(prior*1.5, func(g *generator, _ *schemaNode) any { return w.randomFile(g.rng) })
	s.addSource(folderPrior, func(g *generator, _ *schemaNode) any { return w.randomFolder(g.rng) })
	s.addSource(prior/6, func(g *generator, _ *schemaNode) any { return relative(w.randomFile(g.rng)) })
	s.addSource(prior/2, func(g *generator, _ *schemaNode) any {
		return path.Join(w.randomFolder(g.rng), g.sample(plainWords)+pick(g.rng, extensions))
	}).ordinary = true
	s.addSource(prior/3, func(g *generator, _ *schemaNode) any {
		return pick(g.rng, w.awkwardPaths(g.rng, w.randomFile(g.rng)))
	}).awkward = true
	s.addList(2*prior, w.withExtensions(sorts))
	s.addList(prior/4, w.withExtensions(extensionsFor(t.descriptionWords)))
}

// addNumberSources gives a numeric parameter its sources of values.
func (t *toolSearch) addNumberSources(s *parameter, at position) {
	between := func(low, high float64, decimals int) func(*generator, *schemaNode) any {
		return func(g *generator, _ *schemaNode) any { return g.numberBetween(low, high, decimals) }
	}
	if s.name.hasAny(waitWords) {
		s.addSource(20, between(0, 0.02, 3))
		s.addSource(20, func(_ *generator, n *schemaNode) any {
			return number(max(n.low, 0) + float64(oneIf(n.lowOpen)))
		})
	}
	description := stemsOf(at.description)
	for _, q := range numberKinds {
		if prior := t.keywordWeight(s.name, description, q.keywords); prior >= 2 {
			s.addSource(prior, between(q.low, q.high, q.decimals)).ordinary = true
		}
	}
	s.addList(2, slices.DeleteFunc(valuesMentioned(at.description), func(m string) bool {
		return asType(m, "number") == nil
	}))
	s.addSource(3, between(1, 10, 0)).ordinary = true
	s.addSource(1.5, between(0, 100, 0))
	s.addSource(1, between(-50, 500, 2))
	s.addSource(2, func(g *generator, n *schemaNode) any {
		if math.IsInf(n.low, 0) && math.IsInf(n.high, 0) {
			return nil
		}
		// A bound as wide as a machine's integers says nothing of what is usual.
		low := max(n.low, min(n.high, 0)-1000)
		high := min(n.high, max(low, 0)+1e6)
		return g.numberBetween(low, high, g.rng.IntN(3)+int(min(max(1-math.Log10(max(high-low, 0)), 0), 12)))
	})
	s.addSource(1, func(g *generator, n *schemaNode) any {
		edge := pick(g.rng, []float64{n.low, n.low, n.low + 1, n.high, n.high, n.high - 1, n.low/2 + n.high/2})
		if math.IsInf(edge, 0) || math.IsNaN(edge) {
			return nil
		}
		return number(edge)
	}).awkward = true
	s.addSource(1, func(g *generator, _ *schemaNode) any {
		return pick(g.rng, pick(g.rng, [][]json.Number{awkwardNumbers, awkwardNumbers, hugeNumbers}))
	}).awkward = true
}

// maxMagnitude is the greatest magnitude that a number so named is given, unless its
// schema demands more. Each unanswered probe lowers it.
func (t *toolSearch) maxMagnitude(name stems) float64 {
	switch {
	case name.hasAny(waitWords) && t.unanswered == 0:
		return 0.02
	case name.hasAny(waitWords):
		return 0
	case t.unanswered > 1:
		return 3
	case t.unanswered > 0:
		return 100
	case name.hasAny(workWords) && !name.hasAny(" amount time "):
		return 1000
	}
	return math.Inf(1)
}

func (t *toolSearch) exceedsMaxMagnitude(l leaf) bool {
	f, _ := floatOf(l.value)
	return math.Abs(f) > t.maxMagnitude(stemsOf(l.name))
}
