package bank

import (
	"encoding/json"
	"math"
	"strings"

	"touchstone/core/internal/recall"
)

// scalar returns a string or a number, of the type asked for even when it
// cannot satisfy n.
func (g *generator) scalar(n *node, at site, valueType string) any {
	s := g.slot(at, n, valueType)
	// least is the value nearest to zero that the bounds allow.
	least := max(n.low+float64(count(n.lowOpen)), min(n.high-float64(count(n.highOpen)), 0))
	for draws, looks := 0, 0; draws < maxDraws && looks < 8*maxDraws; looks++ {
		var value any
		var from *source
		if len(g.cast) > 0 && looks < 2 {
			if value, from = g.reuse(s, valueType); value == nil || recall.IsMark(value) {
				g.used, looks = append(g.used, choice{from, leaf{at.name, value}}), 2
			}
		}
		if recall.IsMark(value) {
			return recall.As(value.(string), valueType != "string")
		}
		if value == nil {
			from = s.choose(g)
			value = from.draw(g, n)
		}
		if value = asType(value, valueType); value == nil {
			continue
		}
		if value, draws = g.fit(n, s, value, least), draws+1; value == nil || !n.accepts(value) {
			continue
		}
		g.used = append(g.used, choice{from, leaf{at.name, value}})
		if name, ok := value.(string); ok && g.search.files.text[name] != "" {
			g.file = name
		}
		return value
	}
	if valueType == "string" {
		return g.tame(s.name, strings.Repeat("a", min(n.length.clamp(1), maxLength)))
	}
	return number(least)
}

// fit bends a value towards the schema, and returns nil for a number that is
// too great to be safe.
func (g *generator) fit(n *node, into *slot, value any, least float64) any {
	if s, ok := value.(string); ok {
		if g.takesAsItIs(s) {
			return s
		}
		if runes := []rune(s); len(n.patterns) == 0 && n.format == "" && !n.length.holds(len(runes)) {
			s = string(runes[:min(len(runes), n.length.max)]) + strings.Repeat("a", max(min(n.length.min, maxLength)-len(runes), 0))
		}
		// The workspace is somewhere else on each run. A tool that hashes or
		// clips a text must not be given its path by chance.
		if s = g.search.files.confine(into.name, s); !into.takesPaths || g.remotePaths[into.parameter] {
			s = relative(s)
		}
		return s
	}
	f, _ := floatOf(value)
	if math.Abs(f) > max(g.ceiling(into.name), math.Abs(least)) {
		return nil
	}
	if n.multipleOf > 0 && math.Abs(f) < 1e9 {
		return number(math.Round(math.Round(f/n.multipleOf)*n.multipleOf*1e9) / 1e9)
	}
	return value
}

// asType converts between strings and numbers, and returns nil where it cannot.
func asType(value any, valueType string) any {
	if n, ok := value.(json.Number); ok && valueType == "string" {
		return string(n)
	}
	if s, ok := value.(string); ok && valueType != "string" {
		value, _ = decode([]byte(s))
	}
	f, numeric := floatOf(value)
	switch {
	case numeric && valueType == "integer" && strings.ContainsAny(string(value.(json.Number)), ".eE"):
		return number(math.Round(f))
	case numeric || typeOf(value) == "string" && valueType == "string":
		return value
	}
	return nil
}

func (g *generator) hint(*node) any {
	if len(g.hints) == 0 {
		return nil
	}
	if g.theme == nil || g.rng.IntN(5) == 0 {
		g.theme = pick(g.rng, g.hints)
	}
	return pick(g.rng, g.theme)
}

// ownURI returns the URI of one of the server's resources, or nil.
func (g *generator) ownURI(*node) any {
	if s, _ := g.search.harvest.draw(g.rng, stems{"uri"}).(string); strings.Contains(s, "://") && g.takesAsItIs(s) {
		return s
	}
	return nil
}

func (g *generator) excerpt(*node) any {
	if text := g.search.files.excerpt(g.rng, g.file); text != "" {
		return text
	}
	return nil
}

func (g *generator) sample(k kind) string {
	value := pick(g.rng, k.values)
	source, ok := strings.CutPrefix(value, "~")
	if !ok {
		return value
	}
	if g.search.patterns[source] == nil {
		g.search.patterns[source] = &pattern{source: source}
	}
	return g.search.patterns[source].sample(g.rng, 8)
}

func (g *generator) between(low, high float64, decimals int) json.Number {
	scale, share := math.Pow10(decimals), g.rng.Float64()
	f := low*(1-share) + high*share
	if math.Abs(f) < 1e12 {
		f = math.Round(f*scale) / scale
	}
	return number(f)
}
