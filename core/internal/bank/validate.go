package bank

import (
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"unicode/utf16"

	"touchstone/core/internal/recall"
)

// maxChecks bounds the subschemas visited to judge one value. Nested
// references can otherwise take exponential time, which is why the search has
// its own validator; the tests hold it to a library's.
const maxChecks = 5000

// accepts reports whether value satisfies the schema. What cannot be judged
// within maxChecks and the schema's work budget is given the benefit of the doubt.
func (n *schemaNode) accepts(value any) bool {
	remaining := validator(maxChecks)
	return remaining.accepts(n, value)
}

// validator checks values against schemas. Its value is the number of checks that it may still make.
type validator int

// accepts reports whether value is valid under the schema n. It accepts everything once the validator's steps run out.
func (c *validator) accepts(n *schemaNode, value any) bool {
	if *c--; n == nil || *c < 0 || !n.rejectsAll && n.enum == nil && recall.IsMark(value) {
		return true
	}
	if !n.work.spend(n.stepsToCheck(value)) {
		*c = -1
		return true
	}
	if n.rejectsAll ||
		len(n.types) > 0 && !slices.ContainsFunc(n.types, func(t string) bool { return hasType(value, t) }) {
		return false
	}
	if n.enum != nil && !containsValue(n.enum, value) {
		return false
	}
	ok := true
	switch v := value.(type) {
	case string:
		ok = n.acceptsString(v)
	case json.Number:
		ok = n.acceptsNumber(v)
	case []any:
		ok = c.acceptsArray(n, v)
	case object:
		ok = c.acceptsObject(n, v)
	}
	return ok && (c.acceptsCombinations(n, value) || *c < 0)
}

// stepsToCheck returns the work of checking a value against n's own keywords, patterns aside.
func (n *schemaNode) stepsToCheck(value any) int64 {
	switch v := value.(type) {
	case string:
		return n.steps + int64(len(v))/bytesPerStep
	case json.Number:
		return n.steps + int64(len(n.enum)+len(v)/bytesPerStep+stepsPerValue*oneIf(n.multipleOf > 0))
	case []any:
		if n.unique {
			return n.steps + int64(len(v))*sizeOf(v)/bytesPerStep
		}
		return n.steps + int64(len(v))
	case object:
		return n.steps + 4*int64(len(v))
	}
	return n.steps
}

// acceptsCombinations checks value against allOf, anyOf, oneOf, not and if/then/else.
func (c *validator) acceptsCombinations(n *schemaNode, value any) bool {
	matches := func(branches []*schemaNode) (total int) {
		for _, branch := range branches {
			total += oneIf(c.accepts(branch, value))
		}
		return total
	}
	consequence := n.thenSchema
	if !c.acceptsCondition(n.ifSchema, value) {
		consequence = n.elseSchema
	}
	return matches(n.allOf) == len(n.allOf) &&
		(n.anyOf == nil || matches(n.anyOf) > 0) &&
		(n.oneOf == nil || matches(n.oneOf) == 1) &&
		!c.acceptsCondition(n.not, value) &&
		(n.ifSchema == nil || c.accepts(consequence, value))
}

func (c *validator) acceptsCondition(n *schemaNode, value any) bool {
	return n != nil && c.accepts(n, value)
}

func (n *schemaNode) acceptsString(s string) bool {
	// JSON Schema counts code points, and many JavaScript validators UTF-16
	// units. A valid probe is valid to both.
	if runes := []rune(s); !n.length.contains(len(runes)) ||
		len(s) > n.length.max && len(utf16.Encode(runes)) > n.length.max {
		return false
	}
	for _, p := range n.patterns {
		// The server sees an absolute path in the placeholder's stead.
		if !p.matches(strings.ReplaceAll(s, workspaceMark, "/workspace")) {
			return false
		}
	}
	return true
}

func (n *schemaNode) acceptsNumber(v json.Number) bool {
	f, ok := floatOf(v)
	if !ok || f < n.low || f > n.high || n.lowOpen && f == n.low || n.highOpen && f == n.high {
		return false
	}
	if n.multipleOf <= 0 {
		return true
	}
	// Decimal spellings are exact where binary fractions are not.
	value, _ := new(big.Rat).SetString(string(number(f)))
	step, _ := new(big.Rat).SetString(string(number(n.multipleOf)))
	return math.Abs(f) < 1<<53 && value.Quo(value, step).IsInt()
}

func (c *validator) acceptsArray(n *schemaNode, items []any) bool {
	found := n.contains == nil
	for i, item := range items {
		if !c.accepts(n.item(i), item) || n.unique && containsValue(items[:i], item) {
			return false
		}
		found = found || c.accepts(n.contains, item)
	}
	return found && n.itemCount.contains(len(items))
}

func (c *validator) acceptsObject(n *schemaNode, o object) bool {
	for _, name := range n.required {
		if _, ok := o[name]; !ok {
			return false
		}
	}
	for _, name := range sortedKeys(o) {
		if !c.accepts(n.propertyNames, name) || !c.accepts(n.property(name), o[name]) {
			return false
		}
	}
	return n.propertyCount.contains(len(o))
}

// item returns the schema of an array's i-th item, or nil if there is none.
func (n *schemaNode) item(i int) *schemaNode {
	if i < len(n.prefix) {
		return n.prefix[i]
	}
	return n.items
}

// property returns the schema of a property, or nil if there is none.
func (n *schemaNode) property(name string) *schemaNode {
	schema := n.properties[name]
	for _, p := range n.patternProperties {
		if n.work.isSpent() {
			break
		}
		if p.name.matches(name) {
			schema = intersectSchemas(schema, p.value)
		}
	}
	if schema == nil {
		return n.additional
	}
	return schema
}

// typeOf returns the JSON type of a decoded value.
func typeOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case object:
		return "object"
	}
	return "null"
}

func hasType(value any, name string) bool {
	if name == "integer" {
		f, ok := floatOf(value)
		return ok && f == math.Trunc(f)
	}
	return typeOf(value) == name
}

// containsValue reports whether list holds value. Numbers are compared by value, so 1 equals 1.0.
func containsValue(list []any, value any) bool {
	f, numeric := floatOf(value)
	return slices.ContainsFunc(list, func(item any) bool {
		if g, ok := floatOf(item); ok && numeric {
			return f == g
		}
		return reflect.DeepEqual(item, value)
	})
}
