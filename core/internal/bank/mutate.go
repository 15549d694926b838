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
	return g.valid(func() any {
		for _, l := range leavesOf(parent) {
			if name, ok := l.value.(string); ok && g.search.files.text[name] != "" {
				g.file = name
			}
		}
		changed := g.mutateObject(flatten(g.rng, g.schema), site{}, parent)
		if g.rng.IntN(3) == 0 {
			changed = g.mutateObject(flatten(g.rng, g.schema), site{}, changed)
		}
		return changed
	})
}

func (g *generator) mutate(schema *node, at site, value any) any {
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
				return g.tame(stemsOf(at.name), pick(g.rng, tweaks)(v))
			}
		}
	}
	return g.value(schema, at)
}

func (g *generator) mutateObject(n *node, at site, o object) object {
	if len(n.names) == 0 {
		return g.object(n, at)
	}
	o, name := maps.Clone(o), pick(g.rng, n.names)
	if len(g.suspects) > 0 && g.rng.IntN(5) > 0 {
		if g.mending && at.depth == 0 && g.rng.IntN(2) == 0 {
			return g.mended(n, o)
		}
		if suspect := pick(g.rng, g.suspects); n.properties[suspect] != nil {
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

func (g *generator) mutateArray(n *node, at site, items []any) []any {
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

// replacement is an awkward value for one leaf of a candidate's arguments.
type replacement struct {
	base        *candidate
	rank, index int
	value       any
}

// sweep returns each awkward value for each parameter, in the first of bases
// that has it, those likeliest to matter first. It also counts the parameters.
func (g *generator) sweep(bases []*candidate) (changes []replacement, names int) {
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

func (g *generator) awkwardFor(l leaf) (values []any) {
	name := stemsOf(l.name)
	s, isText := l.value.(string)
	switch {
	case g.formatted[l.name] || recall.IsMark(l.value):
		return nil
	case !isText:
		numbers := slices.Concat(awkwardNumbers, hugeNumbers)
		if g.sends {
			numbers = slices.Concat(telltaleNumbers, numbers)
		}
		for _, n := range numbers {
			values = append(values, g.tame(name, n))
		}
		return values
	case strings.HasPrefix(s, workspaceMark) || g.isPath(l.name) && !g.remotePaths[l.name] && !g.wraps():
		for _, p := range g.search.files.awkward(g.rng, s) {
			values = append(values, g.tame(name, p))
		}
		return values
	}
	for _, text := range awkwardTexts {
		values = append(values, g.tame(name, text))
	}
	shuffle(g.rng, values[leadingTexts:])
	return values
}

// breach returns base with one thing wrong, or nil if the change that it tried
// left it valid.
func (g *generator) breach(base object) object {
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
		broken[name] = g.tame(stemsOf(name), number(p.low-1))
	case way == 2 && len(p.enum) > 0:
		broken[name] = g.tame(stemsOf(name), "other")
	default:
		broken[name] = g.tame(stemsOf(name), pick(g.rng, []any{"text", true, []any{}, object{}}))
	}
	if g.schema.accepts(broken) {
		return nil
	}
	return broken
}
