package bank

import (
	"encoding/json"
	"math"
	"strings"

	"touchstone/core/internal/recall"
)

// scalar returns a string or a number, of the type asked for even when it
// cannot satisfy n.
func (g *generator) scalar(n *schemaNode, at position, valueType string) any {
	s := g.parameterAt(at, n, valueType)
	// least is the value nearest to zero that the bounds allow.
	least := max(n.low+float64(oneIf(n.lowOpen)), min(n.high-float64(oneIf(n.highOpen)), 0))
	for draws, looks := 0, 0; draws < maxDraws && looks < 8*maxDraws && g.schema.work.spend(stepsPerValue); looks++ {
		var value any
		var from *valueSource
		if len(g.earlier) > 0 && looks < 2 {
			if value, from = g.reuseEarlierValue(s, valueType); value == nil || recall.IsMark(value) {
				g.used, looks = append(g.used, drawnValue{from, leaf{at.name, value}}), 2
			}
		}
		if recall.IsMark(value) {
			return recall.As(value.(string), valueType != "string")
		}
		if value == nil {
			from = s.chooseSource(g)
			value = from.draw(g, n)
		}
		if value = asType(value, valueType); value == nil {
			continue
		}
		g.schema.work.spend(sizeOf(value) / 4)
		if value, draws = g.fitToSchema(n, s, value, least), draws+1; value == nil || !n.accepts(value) {
			continue
		}
		g.used = append(g.used, drawnValue{from, leaf{at.name, value}})
		if name, ok := value.(string); ok && g.search.files.text[name] != "" {
			g.file = name
		}
		return value
	}
	if valueType == "string" {
		return g.makeSafe(s.name, strings.Repeat("a", min(n.length.clamp(1), maxLength)))
	}
	return number(least)
}

// fitToSchema adjusts a value's length or step to the schema and makes it safe. It returns nil for a number
// that is too great to be safe.
func (g *generator) fitToSchema(n *schemaNode, into *parameter, value any, least float64) any {
	if s, ok := value.(string); ok {
		if g.mayPassUnchanged(s) {
			return s
		}
		if runes := []rune(s); len(n.patterns) == 0 && n.format == "" && !n.length.contains(len(runes)) {
			s = string(runes[:min(len(runes), n.length.max)]) +
				strings.Repeat("a", max(min(n.length.min, maxLength)-len(runes), 0))
		}
		// The workspace is somewhere else on each run. A tool that hashes or
		// clips a text must not be given its path by chance.
		if s = g.search.files.confine(into.name, s); !into.takesPaths || g.remotePaths[into.key] {
			s = relative(s)
		}
		return s
	}
	f, _ := floatOf(value)
	if math.Abs(f) > max(g.maxMagnitude(into.name), math.Abs(least)) {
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

// hintedValue returns a value that one of the tool's errors listed, or nil.
func (g *generator) hintedValue(*schemaNode) any {
	if len(g.hints) == 0 {
		return nil
	}
	if g.hintList == nil || g.rng.IntN(5) == 0 {
		g.hintList = pick(g.rng, g.hints)
	}
	return pick(g.rng, g.hintList)
}

// ownURI returns the URI of one of the server's resources, or nil.
func (g *generator) ownURI(*schemaNode) any {
	if s, _ := g.search.harvest.draw(g.rng, stems{"uri"}).(string); strings.Contains(s, "://") &&
		g.mayPassUnchanged(s) {
		return s
	}
	return nil
}

// excerpt returns a line or a word of the file that the call names, or nil.
func (g *generator) excerpt(*schemaNode) any {
	if text := g.search.files.excerpt(g.rng, g.file); text != "" {
		return text
	}
	return nil
}

// sample returns a random string of a kind.
func (g *generator) sample(k stringKind) string {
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

func (g *generator) numberBetween(low, high float64, decimals int) json.Number {
	scale, share := math.Pow10(decimals), g.rng.Float64()
	f := low*(1-share) + high*share
	if math.Abs(f) < 1e12 {
		f = math.Round(f*scale) / scale
	}
	return number(f)
}
