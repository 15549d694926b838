package bank

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"touchstone/core/internal/recall"
)

// mutation returns arguments that differ from parent in a place or two.
func (g *generator) mutation(parent object) (object, bool) {
	return g.retryUntilValid(func() any {
		for _, l := range leavesOf(parent) {
			if name, ok := l.value.(string); ok && g.search.files.text[name] != "" {
				g.file = name
			}
		}
		changed := g.mutateObject(flatten(g.rng, g.schema), position{}, parent)
		if g.rng.IntN(3) == 0 {
			changed = g.mutateObject(flatten(g.rng, g.schema), position{}, changed)
		}
		return changed
	})
}

// mutate changes a value a little, or replaces it with a new one.
func (g *generator) mutate(schema *schemaNode, at position, value any) any {
	n := flatten(g.rng, schema)
	at.description = cmp.Or(n.description, at.description)
	if len(n.enum) == 0 && g.rng.IntN(5) > 0 {
		switch v := value.(type) {
		case object:
			return g.mutateObject(n, at, v)
		case []any:
			return g.mutateArray(n, at, v)
		case bool:
			return !v
		case string:
			if n.format == "" && len(v) < maxLength && !recall.IsMark(v) && g.rng.IntN(5) == 0 {
				return g.makeSafe(stemsOf(at.name), pick(g.rng, stringEdits)(v))
			}
		}
	}
	return g.value(schema, at)
}

// mutateObject returns a copy of o with a random change, usually one property added, removed or altered. It favours the
// properties in toChange.
func (g *generator) mutateObject(n *schemaNode, at position, o object) object {
	if len(n.names) == 0 {
		return g.object(n, at)
	}
	o, name := maps.Clone(o), pick(g.rng, n.names)
	if len(g.toChange) > 0 && g.rng.IntN(5) > 0 {
		if g.repairing && at.depth == 0 && g.rng.IntN(2) == 0 {
			return g.repairedArguments(n, o)
		}
		if suspect := pick(g.rng, g.toChange); n.properties[suspect] != nil {
			o[suspect] = g.value(n.property(suspect), at.property(suspect))
			return o
		}
	}
	switch old, present := o[name]; {
	case !present:
		o[name] = g.value(n.property(name), at.property(name))
	case g.rng.IntN(3) == 0 && !g.mustGive(n, name):
		delete(o, name)
	default:
		o[name] = g.mutate(n.property(name), at.property(name), old)
	}
	return o
}

// mutateArray returns a copy of items with one item removed, repeated, added or altered. An empty or full array is
// generated anew.
func (g *generator) mutateArray(n *schemaNode, at position, items []any) []any {
	if len(items) == 0 || len(items) >= maxItems {
		return g.array(n, at)
	}
	items, i := slices.Clone(items), g.rng.IntN(len(items))
	switch g.rng.IntN(6) {
	case 0:
		return slices.Delete(items, i, i+1)
	case 1:
		return append(items, items[i])
	case 2:
		return append(items, g.value(n.item(len(items)), at.item()))
	}
	items[i] = g.mutate(n.item(i), at.item(), items[i])
	return items
}

// replacement is an awkward value for one leaf of a played probe's arguments.
type replacement struct {
	base        *playedProbe
	rank, index int
	value       any
}

// awkwardReplacements lists edge-case values to try for each parameter, those likeliest to matter first, each with the
// first of bases that has the parameter. It also counts the parameters.
func (g *generator) awkwardReplacements(bases []*playedProbe) (changes []replacement, names int) {
	seen := map[string]bool{}
	for _, base := range bases {
		for index, l := range leavesOf(base.arguments()) {
			if seen[l.name] || len(seen) >= maxItems {
				continue
			}
			seen[l.name] = true
			for rank, value := range g.awkwardFor(l) {
				changes = append(changes, replacement{base, rank, index, value})
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b replacement) int { return a.rank - b.rank })
	return changes, len(seen)
}

// awkwardFor returns the awkward values to try in place of an argument, the likeliest to matter first.
func (g *generator) awkwardFor(l leaf) (values []any) {
	name := stemsOf(l.name)
	s, isText := l.value.(string)
	switch {
	case g.formatted[l.name] || recall.IsMark(l.value):
		return nil
	case !isText:
		numbers := slices.Concat(awkwardNumbers, hugeNumbers)
		if g.sendsRequests {
			numbers = slices.Concat(apiTestNumbers, numbers)
		}
		for _, n := range numbers {
			values = append(values, g.makeSafe(name, n))
		}
		return values
	case strings.HasPrefix(s, workspaceMark) || g.isPath(l.name) && !g.remotePaths[l.name] && !g.isAPIWrapper():
		for _, p := range g.search.files.awkwardPaths(g.rng, s) {
			values = append(values, g.makeSafe(name, p))
		}
		return values
	}
	for _, text := range awkwardTexts {
		values = append(values, g.makeSafe(name, text))
	}
	shuffle(g.rng, values[firstAwkwardTexts:])
	return values
}

// invalidArguments returns base with one thing wrong, or nil if the change that it tried
// left it valid.
func (g *generator) invalidArguments(base object) object {
	n := flatten(g.rng, g.schema)
	broken := object{}
	maps.Copy(broken, base)
	if len(n.names) == 0 {
		return nil
	}
	name := pick(g.rng, n.names)
	p := flatten(g.rng, n.property(name))
	switch way := g.rng.IntN(4); {
	case way == 0 && slices.Contains(n.required, name):
		delete(broken, name)
	case way == 1 && !math.IsInf(p.low, 0):
		broken[name] = g.makeSafe(stemsOf(name), number(p.low-1))
	case way == 2 && len(p.enum) > 0:
		broken[name] = g.makeSafe(stemsOf(name), "other")
	default:
		broken[name] = g.makeSafe(stemsOf(name), pick(g.rng, []any{"text", true, []any{}, object{}}))
	}
	if g.schema.accepts(broken) {
		return nil
	}
	return broken
}
