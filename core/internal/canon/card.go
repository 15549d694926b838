package canon

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"touchstone/core"
)

// InstructionsPath is the path of a mask on a server's instructions.
const InstructionsPath = "instructions"

// CardMasks is the noise of one tool's card, or of a server's instructions, which are given as a JSON string.
// A learned mask never excuses a new word. Its Sites hold ranges of tokens, not of bytes.
type CardMasks []Mask

// Match reports whether a card equals the trusted one, apart from the masks and the order of a schema's sets.
func (masks CardMasks) Match(want, got []byte) bool {
	return bytes.Equal(want, got) || equal(masks.withoutNoise(want, got))
}

// Diff shows how a card differs from the trusted one, apart from what Match excuses.
func (masks CardMasks) Diff(want, got []byte) core.Diff {
	w, g := masks.withoutNoise(want, got)
	return DiffJSON(w.appendJSON(nil), g.appendJSON(nil))
}

// CoversCard reports whether a manual span mask matches some text of a card.
func (m Mask) CoversCard(card []byte) (covers bool) {
	pattern, err := regexp.Compile(m.Pattern)
	root := parseCard(card)
	walkCards(nil, root, root, func(at path, n, _ *node) {
		covers = covers || err == nil && n.isLeaf() && m.isAt(at) && pattern.FindString(n.text) != ""
	})
	return covers
}

// withoutNoise parses two cards, and spells the noise of the second as the first does.
func (masks CardMasks) withoutNoise(want, got []byte) (w, g *node) {
	w, g = parseCard(want), parseCard(got)
	if len(masks) > 0 {
		walkCards(nil, w, g, masks.restore)
	}
	return w, g
}

func (masks CardMasks) restore(at path, want, got *node) {
	if want.kind == object || want.isLeaf() && want.text == got.text {
		return
	}
	var learned []Mask
	for _, m := range masks {
		switch {
		case !m.isAt(at):
		case want.kind == array:
			if m.Kind == Order && sameItems(spellings(want), spellings(got)) {
				got.kids = want.kids
			}
		case m.Pattern != "":
			got.text = restoreMatches(m.Pattern, want.text, got.text)
		default:
			learned = append(learned, m)
		}
	}
	if len(learned) > 0 {
		got.text = restoreTokens(learned, want.text, got.text)
	}
}

func (m Mask) isAt(at path) bool {
	if len(at) == 0 {
		return m.Path == InstructionsPath
	}
	own, err := parsePath(m.Path)
	return err == nil && slices.EqualFunc(own, at, func(a, b step) bool {
		return a == b || a.index < 0 && a.index != byKey && b.index >= 0
	})
}

// restoreMatches puts want's matches of a pattern in the places of got's, if there are as many.
func restoreMatches(pattern, want, got string) string {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return got
	}
	trusted := re.FindAllString(want, -1)
	if len(trusted) != len(re.FindAllStringIndex(got, -1)) {
		return got
	}
	next := -1
	return re.ReplaceAllStringFunc(got, func(string) string { next++; return trusted[min(next, len(trusted)-1)] })
}

// walkCards visits the values that two cards have in one place and of one kind, parents first.
func walkCards(at path, want, got *node, visit func(at path, want, got *node)) {
	if want.kind != got.kind {
		return
	}
	visit(at, want, got)
	for i := range want.kids {
		kid := &want.kids[i]
		other := got.member(kid.key)
		if want.kind == array && len(want.kids) == len(got.kids) {
			other = &got.kids[i]
		}
		if other != nil {
			walkCards(at.child(want, kid, i), kid, other, visit)
		}
	}
}

// parseCard parses a card, and sorts the lists of its schemas that are sets.
func parseCard(card []byte) *node {
	root := parse(card, false)
	for _, key := range []string{"inputSchema", "outputSchema"} {
		if schema := root.member(key); schema != nil {
			sortSets(schema)
		}
	}
	return root
}

// sortSets sorts the lists whose order JSON Schema gives no meaning, in a schema or a list of schemas.
// It leaves data alone, such as a default that has a member called "required".
func sortSets(schema *node) {
	for i := range schema.kids {
		n := &schema.kids[i]
		if schema.kind == array {
			sortSets(n)
			continue
		}
		switch n.key {
		case "required", "type":
			sortItems(n)
		case "enum":
			if !hasEnumLabels(schema) {
				sortItems(n)
			}
		case "allOf", "anyOf", "oneOf":
			sortSets(n)
			sortItems(n)
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependentRequired",
			"dependencies":
			for k := range n.kids {
				sortSets(&n.kids[k])
				sortItems(&n.kids[k])
			}
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
			"unevaluatedProperties", "propertyNames", "not", "if", "then", "else", "contentSchema":
			sortSets(n)
		}
	}
}

// hasEnumLabels reports whether a list such as enumNames describes the values of an enum by their position.
func hasEnumLabels(schema *node) bool {
	return slices.ContainsFunc(schema.kids, func(n node) bool {
		return n.kind == array && n.key != "enum" && strings.Contains(strings.ToLower(n.key), "enum")
	})
}

func sortItems(list *node) {
	if list.kind != array || len(list.kids) < 2 {
		return
	}
	keys, items := spellings(list), map[string]node{}
	for i, key := range keys {
		items[key] = list.kids[i]
	}
	slices.Sort(keys)
	for i, key := range keys {
		list.kids[i] = items[key]
	}
}

// spellings returns the items of a list as JSON.
func spellings(list *node) []string {
	all := make([]string, len(list.kids))
	for i := range all {
		all[i] = string(list.kids[i].appendJSON(nil))
	}
	return all
}

func sameItems(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
