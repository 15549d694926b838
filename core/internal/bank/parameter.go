package bank

import (
	"slices"
	"strings"
)

// position says where in the arguments a value goes: in the property name, which
// lies in the property parent.
type position struct {
	name, parent string
	// description is that of the nearest schema around it that has one.
	description string
	// path leads to it from the top, as in an option.
	path  string
	depth int
}

// property returns the position of a property of the object at s.
func (s position) property(name string) position {
	return position{name: name, parent: s.name, path: s.path + "/" + name, depth: s.depth + 1}
}

// item returns the position of an item of the array at s.
func (s position) item() position {
	s.depth++
	return s
}

type parameterKey struct {
	name, parent, description, format, valueType string
}

// parameter is a string or a number in a tool's arguments, with the sources that can give it a value.
type parameter struct {
	// key is the name as the schema spells it, and name holds its words.
	key        string
	name       stems
	takesPaths bool
	sources    []*valueSource
	// reuses holds a source for each group of earlier values that it could reuse in an episode, and one under ""
	// for reusing none.
	reuses map[string]*valueSource
}

// chooseSource picks a source at random, favouring those that have succeeded and those that g asks for.
func (s *parameter) chooseSource(g *generator) *valueSource {
	return s.sources[pickWeighted(g.rng, len(s.sources), func(i int) float64 {
		switch src := s.sources[i]; {
		case src.givesPaths && g.remotePaths[s.key] && !s.name.hasAny(" path file filename "):
			return src.weight() / 100
		case g.preferHarvested && src.harvested:
			return 40 * src.weight()
		case g.ordinary && src.ordinary:
			return 20 * src.weight()
		case g.ordinary && src.awkward:
			return src.weight() / 100
		default:
			return src.weight()
		}
	})]
}

// addSource adds a source, unless its prior weight is zero.
func (s *parameter) addSource(prior float64, draw func(*generator, *schemaNode) any) *valueSource {
	src := &valueSource{prior: prior, draw: draw}
	if prior > 0 {
		s.sources = append(s.sources, src)
	}
	return src
}

func (s *parameter) addList(prior float64, values []string) {
	if len(values) > 0 {
		s.addSource(prior, func(g *generator, _ *schemaNode) any { return pick(g.rng, values) })
	}
}

func (s *parameter) addKind(prior float64, k stringKind) *valueSource {
	return s.addSource(prior, func(g *generator, _ *schemaNode) any { return g.sample(k) })
}

func (s *parameter) addHarvest(prior float64, words stems) {
	s.addSource(prior, func(g *generator, _ *schemaNode) any {
		return g.search.harvest.draw(g.rng, words)
	}).harvested = true
}

// parameterAt returns the parameter at a position, and sets up its sources on first use.
func (t *toolSearch) parameterAt(at position, n *schemaNode, valueType string) *parameter {
	key := parameterKey{at.name, at.parent, at.description, n.format, valueType}
	if t.parameters[key] != nil {
		return t.parameters[key]
	}
	t.schema.work.spend(stepsPerParameter + 10*int64(min(len(at.description), maxProse)))
	s := &parameter{key: at.name, name: stemsOf(at.name), reuses: map[string]*valueSource{}}
	t.parameters[key] = s
	t.formatted[at.name] = t.formatted[at.name] || valueType == "string" && n.format != ""
	s.addSource(2, func(g *generator, n *schemaNode) any {
		if len(n.examples) == 0 {
			return nil
		}
		return pick(g.rng, n.examples)
	})
	hasFormat := func(k stringKind) bool { return (stems{n.format}).hasAny(k.format) }
	if valueType != "string" {
		t.addNumberSources(s, at)
	} else if i := slices.IndexFunc(stringKinds, hasFormat); i >= 0 {
		s.addKind(4, stringKinds[i])
		s.addSource(0.5, samplePattern)
		if strings.HasPrefix(n.format, "uri") {
			s.addSource(2, (*generator).ownURI).harvested = true
		}
		return s
	} else {
		t.addTextSources(s, at)
		first := len(s.sources)
		t.addPathSources(s, at)
		for _, src := range s.sources[first:] {
			src.givesPaths = true
		}
	}
	related := slices.Concat(s.name, stemsOf(at.parent))
	s.addHarvest(2.5, related)
	s.addSource(3, func(g *generator, _ *schemaNode) any {
		return g.search.harvest.draw(g.rng, stems{workingKey(at.name)})
	})
	return s
}
