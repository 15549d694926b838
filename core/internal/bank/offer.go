package bank

import (
	"encoding/json"
	"math"
	"path"
	"slices"
	"strings"
)

// cued returns how strongly the words around a slot point to any of cues.
func (t *tool) cued(name, description stems, cues string) float64 {
	switch {
	case name.hasAny(cues):
		return 5
	case description.hasAny(cues):
		return 2
	case t.nameWords.hasAny(cues):
		return 1.5
	case t.proseWords.hasAny(cues):
		return 0.3
	}
	return 0
}

func (t *tool) addTextSources(s *slot, at site) {
	description := stemsOf(at.description)
	for _, k := range dictionary {
		s.addKind(t.cued(s.name, description, k.cues), k).tidy = s.name.hasAny(k.cues) && !s.name.hasAny(idWords)
	}
	if named := kindsNamed(description); len(named) > 0 && len(kindsNamed(s.name)) == 0 {
		s.add(2, func(g *generator, _ *node) any { return g.sample(pick(g.rng, named)) }).tidy = true
	}
	if s.name.hasAny(idWords) {
		s.addKind(2, identifiers).tidy = true
	}
	s.add(8, func(g *generator, _ *node) any { return g.complained(at.name) }).tidy = true
	s.addKind(1.5, plainWords).tidy = true
	s.addKind(0.3, sentences)
	s.addList(6, mentions(at.description))
	s.addList(1.5, t.mentioned)
	s.add(20, samplePattern).tidy = true
	s.add(5, (*generator).hint)
	s.add(0.5, func(g *generator, _ *node) any { return g.sample(pick(g.rng, dictionary)) })
	s.addHarvest(0.5, stems{anyWord})
	s.addHarvest(0.7, slices.Concat(description, t.nameWords))
	s.add(1, func(g *generator, _ *node) any { return pick(g.rng, awkwardTexts) }).awkward = true
	s.add(0.3, func(g *generator, n *node) any {
		if n.length.max > maxLength {
			return strings.Repeat("a", min(n.length.min, maxLength))
		}
		return strings.Repeat("z", pick(g.rng, []int{min(n.length.min, maxLength), n.length.max}))
	}).awkward = true
	if !s.name.hasAny(pathWords) {
		s.add(5, (*generator).excerpt)
	}
}

func samplePattern(g *generator, n *node) any {
	if len(n.patterns) == 0 {
		return nil
	}
	return pick(g.rng, n.patterns).sample(g.rng, 4+2*min(n.length.min, maxLength))
}

// pathLikeness says how strongly the words around a slot point to a path.
func (t *tool) pathLikeness(name, description stems) float64 {
	switch {
	case name.namesPath():
		return 12
	case slices.ContainsFunc(dictionary, func(k kind) bool { return name.hasAny(k.cues) }) && !description.hasAny(" path ") && !name.hasAny(placeWords):
		return 0.1
	case description.hasAny(pathWords), name.hasAny(placeWords) && slices.Concat(t.nameWords, t.proseWords).hasAny(pathWords):
		return 4
	case t.search.cfg.Files != nil:
		return 0.1
	}
	return 0
}

func (t *tool) addPathSources(s *slot, at site) {
	w, description := t.search.files, stemsOf(at.description)
	prior := t.pathLikeness(s.name, description)
	s.takesPaths = prior > 1 || s.name.hasAny(placeWords) && !s.name.hasAny(" input output source target ") && len(description) == 0
	folderPrior := prior / 2
	if slices.Concat(s.name, t.nameWords).hasAny(folderWords) {
		folderPrior = prior * 2
	}
	extensions := []string{".txt", ".txt", ".md", ".json", ""}
	for _, m := range slices.Concat(mentions(at.description), strings.Fields(at.description)) {
		if extension := path.Ext(strings.TrimRight(m, ".,;)'\"")); len(extension) > 2 && len(extension) < 7 && !strings.ContainsAny(extension, " /") {
			extensions = append(extensions, extension, extension)
		}
	}
	sorts := extensionsFor(slices.Concat(s.name, description, t.nameWords))
	for _, extension := range sorts {
		if len(w.byExtension[extension]) > 0 {
			extensions = append(extensions, "."+extension, "."+extension, "."+extension)
		}
	}
	s.add(prior*1.5, func(g *generator, _ *node) any { return w.file(g.rng) })
	s.add(folderPrior, func(g *generator, _ *node) any { return w.folder(g.rng) })
	s.add(prior/6, func(g *generator, _ *node) any { return relative(w.file(g.rng)) })
	s.add(prior/2, func(g *generator, _ *node) any {
		return path.Join(w.folder(g.rng), g.sample(plainWords)+pick(g.rng, extensions))
	}).tidy = true
	s.add(prior/3, func(g *generator, _ *node) any { return pick(g.rng, w.awkward(g.rng, w.file(g.rng))) }).awkward = true
	s.addList(2*prior, w.named(sorts))
	s.addList(prior/4, w.named(extensionsFor(t.proseWords)))
}

func (t *tool) addNumberSources(s *slot, at site) {
	between := func(low, high float64, decimals int) func(*generator, *node) any {
		return func(g *generator, _ *node) any { return g.between(low, high, decimals) }
	}
	if s.name.hasAny(waitWords) {
		s.add(20, between(0, 0.02, 3))
		s.add(20, func(_ *generator, n *node) any { return number(max(n.low, 0) + float64(count(n.lowOpen))) })
	}
	description := stemsOf(at.description)
	for _, q := range quantities {
		if prior := t.cued(s.name, description, q.cues); prior >= 2 {
			s.add(prior, between(q.low, q.high, q.decimals)).tidy = true
		}
	}
	s.addList(2, slices.DeleteFunc(mentions(at.description), func(m string) bool { return asType(m, "number") == nil }))
	s.add(3, between(1, 10, 0)).tidy = true
	s.add(1.5, between(0, 100, 0))
	s.add(1, between(-50, 500, 2))
	s.add(2, func(g *generator, n *node) any {
		if math.IsInf(n.low, 0) && math.IsInf(n.high, 0) {
			return nil
		}
		// A bound as wide as a machine's integers says nothing of what is usual.
		low := max(n.low, min(n.high, 0)-1000)
		high := min(n.high, max(low, 0)+1e6)
		return g.between(low, high, g.rng.IntN(3)+int(min(max(1-math.Log10(max(high-low, 0)), 0), 12)))
	})
	s.add(1, func(g *generator, n *node) any {
		edge := pick(g.rng, []float64{n.low, n.low, n.low + 1, n.high, n.high, n.high - 1, n.low/2 + n.high/2})
		if math.IsInf(edge, 0) || math.IsNaN(edge) {
			return nil
		}
		return number(edge)
	}).awkward = true
	s.add(1, func(g *generator, _ *node) any {
		return pick(g.rng, pick(g.rng, [][]json.Number{awkwardNumbers, awkwardNumbers, hugeNumbers}))
	}).awkward = true
}

// ceiling is the greatest magnitude that a number so named is given, unless its
// schema demands more. Each unanswered probe lowers it.
func (t *tool) ceiling(name stems) float64 {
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

func (t *tool) exceedsCeiling(l leaf) bool {
	f, _ := floatOf(l.value)
	return math.Abs(f) > t.ceiling(stemsOf(l.name))
}
