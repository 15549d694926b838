package bank

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// maxMerges bounds the subschemas merged to make one value.
const maxMerges = 64

// flatten picks one branch of each anyOf, oneOf and if in n, and merges all that then applies into one schema. It
// ignores "not" and the exclusiveness of "oneOf", so a value made from it must still be validated.
func flatten(rng *rand.Rand, n *schemaNode) *schemaNode {
	if n == nil || !n.work.spend(n.steps) {
		return anySchema()
	}
	if n.allOf == nil && n.anyOf == nil && n.oneOf == nil && n.ifSchema == nil {
		return n
	}
	flat, parts := anySchema(), []*schemaNode{n}
	for i := 0; i < len(parts) && i < maxMerges; i++ {
		part := parts[i]
		if part == nil || slices.Contains(parts[:i], part) {
			continue
		}
		// Merging goes through the properties so far again, and compares every pair of values of two enums.
		if !n.work.spend(stepsPerValue + part.steps + 8*int64(len(flat.names)+len(part.names)+len(flat.prefix)) +
			flat.countSteps() + int64(len(flat.enum))*sizeOf(part.enum)/bytesPerStep) {
			return anySchema()
		}
		flat.merge(part)
		parts = append(parts, part.allOf...)
		parts = append(parts, pickBranch(rng, part.anyOf), pickBranch(rng, part.oneOf))
		if part.ifSchema != nil && rng.IntN(2) == 0 {
			parts = append(parts, part.ifSchema, part.thenSchema)
		} else if part.ifSchema != nil {
			parts = append(parts, part.elseSchema)
		}
	}
	flat.work, flat.steps = n.work, flat.countSteps()
	return flat
}

// pickBranch picks a random branch of a schema, or nil if there is none. A null branch tests little, so it is seldom
// picked.
func pickBranch(rng *rand.Rand, branches []*schemaNode) *schemaNode {
	i := pickWeighted(rng, len(branches), func(i int) float64 {
		if branches[i].rejectsAll || slices.Equal(branches[i].types, []string{"null"}) {
			return 0.1
		}
		return 1
	})
	if i < 0 {
		return nil
	}
	return branches[i]
}

// intersectSchemas returns a schema that demands a and b, of which either may be nil.
func intersectSchemas(a, b *schemaNode) *schemaNode {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	n := anySchema()
	n.allOf, n.work = []*schemaNode{a, b}, cmp.Or(a.work, b.work)
	return n
}

// merge adds the constraints of o to n. It changes n, which must not be shared.
func (n *schemaNode) merge(o *schemaNode) {
	n.rejectsAll = n.rejectsAll || o.rejectsAll
	n.types = commonTypes(n.types, o.types)
	if n.enum == nil {
		n.enum = o.enum
	} else if o.enum != nil {
		n.enum = slices.DeleteFunc(slices.Clone(n.enum), func(v any) bool { return !containsValue(o.enum, v) })
	}
	n.examples = append(n.examples, o.examples...)
	n.description, n.format = cmp.Or(n.description, o.description), cmp.Or(n.format, o.format)
	n.patterns, n.length = append(n.patterns, o.patterns...), n.length.intersect(o.length)

	n.raiseMinimum(o.low, o.lowOpen)
	n.lowerMaximum(o.high, o.highOpen)
	n.multipleOf = max(n.multipleOf, o.multipleOf)

	properties := map[string]*schemaNode{}
	for _, name := range slices.Concat(n.names, o.names) {
		properties[name] = intersectSchemas(n.property(name), o.property(name))
	}
	n.names, n.properties = sortedKeys(properties), properties
	n.required = append(n.required, o.required...)
	n.patternProperties = append(n.patternProperties, o.patternProperties...)
	n.additional = intersectSchemas(n.additional, o.additional)
	n.propertyNames = intersectSchemas(n.propertyNames, o.propertyNames)
	n.propertyCount = n.propertyCount.intersect(o.propertyCount)

	prefix := make([]*schemaNode, max(len(n.prefix), len(o.prefix)))
	for i := range prefix {
		prefix[i] = intersectSchemas(n.item(i), o.item(i))
	}
	n.prefix, n.items, n.contains = prefix, intersectSchemas(n.items, o.items), cmp.Or(n.contains, o.contains)
	n.itemCount, n.unique = n.itemCount.intersect(o.itemCount), n.unique || o.unique
}

// commonTypes returns the types that both lists allow. If they share none, it returns a.
func commonTypes(a, b []string) []string {
	if len(a) == 0 {
		return b
	}
	allows := func(types []string, t string) bool {
		return slices.Contains(types, t) || t == "integer" && slices.Contains(types, "number")
	}
	common := slices.DeleteFunc(slices.Concat(a, b), func(t string) bool { return !allows(a, t) || !allows(b, t) })
	if len(common) == 0 {
		return a
	}
	slices.Sort(common)
	return slices.Compact(common)
}
