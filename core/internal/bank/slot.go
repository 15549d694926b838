package bank

import (
	"slices"
	"strings"
)

// site says where in the arguments a value goes: in the property name, which
// lies in the property parent.
type site struct {
	name, parent string
	// description is that of the nearest schema around it that has one.
	description string
	// path leads to it from the top, as in an option.
	path  string
	depth int
}

func (s site) property(name string) site {
	return site{name: name, parent: s.name, path: s.path + "/" + name, depth: s.depth + 1}
}

func (s site) item() site {
	s.depth++
	return s
}

type slotKey struct {
	name, parent, description, format, valueType string
}

// slot is a place for a string or a number, with what is known of the sources
// that can fill it.
type slot struct {
	parameter  string
	name       stems
	takesPaths bool
	sources    []*source
	// reuses holds a source for each role that it has been offered in an
	// episode, and one under "" for taking none.
	reuses map[string]*source
}

func (s *slot) choose(g *generator) *source {
	return s.sources[pickWeighted(g.rng, len(s.sources), func(i int) float64 {
		switch src := s.sources[i]; {
		case src.local && g.remotePaths[s.parameter] && !s.name.hasAny(" path file filename "):
			return src.weight() / 100
		case g.harvesting && src.harvested:
			return 40 * src.weight()
		case g.tidy && src.tidy:
			return 20 * src.weight()
		case g.tidy && src.awkward:
			return src.weight() / 100
		default:
			return src.weight()
		}
	})]
}

func (s *slot) add(prior float64, draw func(*generator, *node) any) *source {
	src := &source{prior: prior, draw: draw}
	if prior > 0 {
		s.sources = append(s.sources, src)
	}
	return src
}

func (s *slot) addList(prior float64, values []string) {
	if len(values) > 0 {
		s.add(prior, func(g *generator, _ *node) any { return pick(g.rng, values) })
	}
}

func (s *slot) addKind(prior float64, k kind) *source {
	return s.add(prior, func(g *generator, _ *node) any { return g.sample(k) })
}

func (s *slot) addHarvest(prior float64, words stems) {
	s.add(prior, func(g *generator, _ *node) any { return g.search.harvest.draw(g.rng, words) }).harvested = true
}

func (t *tool) slot(at site, n *node, valueType string) *slot {
	key := slotKey{at.name, at.parent, at.description, n.format, valueType}
	if t.slots[key] != nil {
		return t.slots[key]
	}
	s := &slot{parameter: at.name, name: stemsOf(at.name), reuses: map[string]*source{}}
	t.slots[key] = s
	t.formatted[at.name] = t.formatted[at.name] || valueType == "string" && n.format != ""
	s.add(2, func(g *generator, n *node) any {
		if len(n.examples) == 0 {
			return nil
		}
		return pick(g.rng, n.examples)
	})
	if valueType != "string" {
		t.addNumberSources(s, at)
	} else if i := slices.IndexFunc(dictionary, func(k kind) bool { return (stems{n.format}).hasAny(k.format) }); i >= 0 {
		s.addKind(4, dictionary[i])
		s.add(0.5, samplePattern)
		if strings.HasPrefix(n.format, "uri") {
			s.add(2, (*generator).ownURI).harvested = true
		}
		return s
	} else {
		t.addTextSources(s, at)
		first := len(s.sources)
		t.addPathSources(s, at)
		for _, src := range s.sources[first:] {
			src.local = true
		}
	}
	related := slices.Concat(s.name, stemsOf(at.parent))
	s.addHarvest(2.5, related)
	s.add(3, func(g *generator, _ *node) any { return g.search.harvest.draw(g.rng, stems{workingWord(at.name)}) })
	return s
}
