package bank

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// Limits on generated arguments.
const (
	maxDepth      = 24        // of nesting
	optionalDepth = 5         // below which nothing optional is added
	maxValues     = 2000      // in one call
	maxItems      = 128       // in one array or map
	maxLength     = 4096      // of a string made to fit a length
	maxBytes      = 256 << 10 // in one call
	maxDraws      = 12        // to fill one slot
	maxAttempts   = 24        // to satisfy a whole schema
)

// generator makes the arguments of one call.
type generator struct {
	*toolSearch
	// earlier holds the values of the episode so far, which the call should mostly reuse.
	earlier []earlierValues
	// ordinary asks for ordinary values, which make a good set-up.
	ordinary bool
	// hintList is the one list from an error that this call takes values from: values that are listed together tend
	// to work together.
	hintList []string
	// file is the last path given, whose content other arguments may quote.
	file       string
	used       []drawnValue
	valueCount int
	byteCount  int64
	// tooLarge says that the present attempt has passed a limit on size, and is given up.
	tooLarge bool
	// toChange holds the parameters that a mutation should change first. repairing says that an error pointed at
	// them.
	toChange  []string
	repairing bool
	// preferHarvested asks for values that the server itself has given.
	preferHarvested bool
	// optional says which optional properties to give, beside the wanted options.
	optional      optionals
	wantedOptions []string
}

type optionals int

const (
	someOptionals optionals = iota
	noOptionals
	allOptionals
)

// retryUntilValid calls attempt until it returns arguments that satisfy the schema. If none do, it returns the
// last that were within the limits on size.
func (g *generator) retryUntilValid(attempt func() any) (arguments object, ok bool) {
	for range maxAttempts {
		g.used, g.valueCount, g.byteCount, g.tooLarge, g.file = nil, 0, 0, false, ""
		made, isObject := attempt().(object)
		if g.givenUp() {
			continue
		}
		if arguments = made; isObject && g.schema.accepts(arguments) {
			return arguments, true
		}
	}
	return arguments, false
}

// givenUp reports whether the present attempt has passed a limit on size or work.
func (g *generator) givenUp() bool { return g.tooLarge || g.schema.work.isSpent() }

// fits gives up the present attempt unless a size is within its limit, and reports whether the attempt goes on.
func (g *generator) fits(size, limit int) bool {
	g.tooLarge = g.tooLarge || size > limit
	return !g.givenUp()
}

// counted adds a value to the size of the present attempt, and returns it.
func (g *generator) counted(value any) any {
	size := sizeOf(value)
	g.byteCount += size
	g.tooLarge = g.tooLarge || g.byteCount > maxBytes
	g.schema.work.spend(size / bytesPerStep)
	return value
}

// arguments makes arguments that satisfy the schema, and reports whether it could.
func (g *generator) arguments() (object, bool) {
	arguments, ok := g.retryUntilValid(func() any { return g.object(flatten(g.rng, g.schema), position{}) })
	if arguments == nil && g.optional == noOptionals && g.calls == 0 {
		g.schema.work.left = -1 // Even the least that the schema allows is too large, so the search ends.
	}
	return arguments, ok
}

// value makes a value for a schema at a position in the arguments.
func (g *generator) value(schema *schemaNode, at position) any {
	if g.valueCount++; !g.fits(g.valueCount, maxValues) || at.depth > maxDepth ||
		!g.schema.work.spend(stepsPerValue+int64(len(at.path)+len(at.description))/bytesPerStep) {
		return nil
	}
	n := flatten(g.rng, schema)
	at.description = cmp.Or(n.description, at.description)
	if len(n.enum) > 0 {
		return g.counted(g.pickOption(at.path, n.enum))
	}
	switch valueType := chooseType(g.rng, n); valueType {
	case "object", "array":
		if whole := g.example(n, at, valueType); whole != nil && !g.wantsOptionAt(at.path) {
			return g.counted(whole)
		}
		if valueType == "array" {
			return g.array(n, at)
		}
		return g.object(n, at)
	case "boolean":
		return g.pickOption(at.path, []any{true, false})
	case "null":
		return nil
	default:
		if valueType == "string" && !g.fits(n.length.min, maxLength) {
			return nil
		}
		return g.counted(g.scalar(n, at, valueType))
	}
}

// chooseType picks one of the types that a schema allows, or that its keywords imply.
func chooseType(rng *rand.Rand, n *schemaNode) string {
	switch {
	case len(n.types) > 0:
		if t := pick(rng, n.types); t != "null" {
			return t
		}
		return pick(rng, n.types)
	case len(n.names)+len(n.required) > 0 || n.additional != nil:
		return "object"
	case n.items != nil || len(n.prefix) > 0:
		return "array"
	case !math.IsInf(n.low, 0) || !math.IsInf(n.high, 0):
		return "number"
	case len(n.patterns) > 0 || n.format != "":
		return "string"
	}
	return pick(rng, []string{"string", "string", "string", "string", "integer", "integer", "number", "boolean",
		"array", "object"})
}

// example sometimes returns an object or an array from the schema's examples,
// its description or, when the schema leaves its content open, the built-in strings.
func (g *generator) example(n *schemaNode, at position, valueType string) any {
	open := len(n.names)+len(n.prefix) == 0 && n.items == nil
	var whole any
	switch roll := g.rng.IntN(8); {
	case roll == 0 && len(n.examples) > 0:
		whole = pick(g.rng, n.examples)
	case roll == 1 && strings.ContainsAny(at.description, "{[") || roll > 3 && open:
		whole, _ = decode([]byte(g.scalar(anySchema(), at, "string").(string)))
	}
	if !hasType(whole, valueType) {
		return nil
	}
	return mapLeaves(at.name, whole, func(l leaf) any { return g.makeSafe(stemsOf(l.name), l.value) })
}

// makeSafe rewrites a value so that it names no real host or outside path, and is not too great a number.
func (g *generator) makeSafe(name stems, value any) any {
	if s, ok := value.(string); ok {
		return g.search.files.confine(name, s)
	}
	if f, ok := floatOf(value); ok && math.Abs(f) > g.maxMagnitude(name) {
		return number(g.maxMagnitude(name))
	}
	return value
}

// object makes an object with the required properties and some of the optional ones.
func (g *generator) object(n *schemaNode, at position) object {
	o := object{}
	if !g.fits(n.propertyCount.min, len(n.names)+len(n.required)+maxItems) ||
		!g.schema.work.spend(stepsPerValue*int64(len(n.names)+len(n.required))) {
		return o
	}
	share := pick(g.rng, []float64{0, 0.3, 0.5, 0.5, 0.9})
	if at.depth >= optionalDepth || g.optional == noOptionals {
		share = 0
	} else if g.optional == allOptionals && at.depth == 0 {
		share = 1
	}
	// Paths come first, so that other arguments can quote their files.
	names := slices.Concat(n.names, n.required)
	if len(names) > 1 && g.search.cfg.Files != nil {
		isPath := make(map[string]int, len(names))
		for _, name := range names {
			isPath[name] = oneIf(g.isPath(name))
		}
		slices.SortStableFunc(names, func(a, b string) int { return isPath[b] - isPath[a] })
	}
	for _, name := range names {
		schema := n.property(name)
		if _, done := o[name]; done || g.givenUp() || schema != nil && schema.rejectsAll {
			continue
		}
		needed := g.mustGive(n, name) || len(g.wantedOptions) > 0 && g.wantsOptionAt(at.path+"/"+name)
		if needed || len(o) < n.propertyCount.max && (g.rng.Float64() < share || len(o) < n.propertyCount.min) {
			g.counted(name)
			o[name] = g.value(schema, at.property(name))
		}
	}
	extra := n.propertyCount.min - len(o)
	if len(n.names) == 0 && at.depth < optionalDepth &&
		(at.depth > 0 || !g.schemaStated || len(n.patternProperties) > 0) {
		extra = n.propertyCount.clamp(g.rng.IntN(4)) - len(o)
	}
	for range min(extra, maxItems) {
		name := g.propertyName(n, at)
		g.counted(name)
		if schema := n.property(name); schema == nil || !schema.rejectsAll {
			o[name] = g.value(schema, position{name: cmp.Or(at.name, name), parent: at.parent, depth: at.depth + 1})
		}
	}
	return o
}

func (g *generator) isPath(name string) bool { return stemsOf(name).namesPath() }

// mustGive reports whether a property must always be given: it is required, or its default may reach a real host or
// take long.
func (g *generator) mustGive(n *schemaNode, name string) bool {
	if slices.Contains(n.required, name) {
		return true
	}
	p := flatten(g.rng, n.property(name))
	for _, example := range p.examples {
		if s, ok := example.(string); ok && strings.Contains(s, "://") {
			return true
		}
	}
	numeric := slices.Contains(p.types, "number") || slices.Contains(p.types, "integer")
	return numeric && (g.unanswered > 0 || stemsOf(name).hasAny(waitWords)) ||
		strings.Contains(p.description, "://") && stemsOf(p.description).hasAny(" default ")
}

// propertyName makes up the name of a property.
func (g *generator) propertyName(n *schemaNode, at position) string {
	switch {
	case len(n.patternProperties) > 0:
		return pick(g.rng, n.patternProperties).name.sample(g.rng, 4)
	case n.propertyNames != nil:
		text := anySchema()
		text.types = []string{"string"}
		name, _ := g.value(intersectSchemas(text, n.propertyNames), at.property("key")).(string)
		return name
	case at.depth > 0:
		return g.sample(plainWords)
	}
	// With no schema, the description and the errors may name the parameters.
	return pick(g.rng, slices.Concat([]string{"text", "value", "query", "name", "id"}, g.mentioned,
		slices.Concat(g.hints...)))
}

// array makes an array, usually a short one.
func (g *generator) array(n *schemaNode, at position) []any {
	if !g.fits(n.itemCount.min, maxItems) {
		return nil
	}
	length := pick(g.rng, []int{1, 1, 1, 1, 2, 2, 2, 3, 3, 5, 0})
	if n.itemCount.max <= 16 && g.rng.IntN(8) == 0 {
		length = n.itemCount.max
	}
	if g.ordinary {
		length = 1 + g.rng.IntN(2)
	}
	if at.depth >= optionalDepth {
		length = 0
	}
	length = min(n.itemCount.clamp(max(length, len(n.prefix), oneIf(n.contains != nil))), maxItems)
	items := []any{}
	for tries := 0; len(items) < length && tries < 4*length && !g.givenUp(); tries++ {
		schema := n.item(len(items))
		if schema != nil && schema.rejectsAll {
			break
		}
		if len(items) == length-1 {
			schema = intersectSchemas(schema, n.contains)
		}
		if item := g.value(schema, at.item()); !n.unique || !containsValue(items, item) {
			items = append(items, item)
		}
	}
	return items
}
