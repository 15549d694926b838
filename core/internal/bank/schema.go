package bank

import (
	"encoding/json"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// maxSchemaNodes bounds the subschemas read from one tool. Any beyond it are
// taken to allow everything.
const maxSchemaNodes = 50_000

// schemaNode is one JSON Schema, of any draft. A keyword of the wrong type, and a
// reference that leads outside the document, are ignored. Nodes may form cycles.
type schemaNode struct {
	// work is shared by the nodes of one schema, and steps is what one use of this node takes from it.
	work  *workBudget
	steps int64

	rejectsAll  bool
	types       []string
	enum        []any // nil when there is none
	examples    []any // the default first
	description string

	format   string
	patterns []*pattern
	length   sizeRange

	low, high         float64
	lowOpen, highOpen bool
	multipleOf        float64

	names             []string // of properties, sorted
	properties        map[string]*schemaNode
	required          []string
	patternProperties []patternedProperty
	additional        *schemaNode
	propertyNames     *schemaNode
	propertyCount     sizeRange

	prefix          []*schemaNode
	items, contains *schemaNode
	itemCount       sizeRange
	unique          bool

	allOf, anyOf, oneOf              []*schemaNode
	not                              *schemaNode
	ifSchema, thenSchema, elseSchema *schemaNode
}

type patternedProperty struct {
	name  *pattern
	value *schemaNode
}

// sizeRange is an inclusive range of sizes.
type sizeRange struct{ min, max int }

func (s sizeRange) contains(n int) bool { return n >= s.min && n <= s.max }
func (s sizeRange) clamp(n int) int     { return max(s.min, min(n, s.max)) }
func (s sizeRange) intersect(o sizeRange) sizeRange {
	return sizeRange{max(s.min, o.min), min(s.max, o.max)}
}

// anySchema returns a schema that allows every value.
func anySchema() *schemaNode {
	unbounded := sizeRange{0, math.MaxInt32}
	return &schemaNode{length: unbounded, propertyCount: unbounded, itemCount: unbounded, low: math.Inf(-1),
		high: math.Inf(1)}
}

type schemaReader struct {
	root    any
	refs    map[string]*schemaNode
	anchors map[string]any
	nodes   int
	// reading bounds the work of reading, and work is given to the nodes.
	reading, work *workBudget
	// unread stands for every subschema past the limits.
	unread *schemaNode
}

// readSchema reads a tool's input schema. It reports whether there is one that
// says anything about the arguments.
func readSchema(raw json.RawMessage) (n *schemaNode, stated bool) {
	root, _ := decode(raw)
	r := schemaReader{root: root, refs: map[string]*schemaNode{}, reading: newWorkBudget(), work: newWorkBudget(),
		unread: anySchema()}
	keywords, _ := root.(object)
	return r.resolve("#"), len(keywords) > 0
}

// resolve returns the schema that a $ref names. Each is read once, so references may form cycles.
func (r *schemaReader) resolve(ref string) *schemaNode {
	if n, ok := r.refs[ref]; ok {
		return n
	}
	n := anySchema()
	r.refs[ref] = n
	r.readInto(n, r.lookup(ref))
	return n
}

// lookup returns the JSON that a pointer, an $id or an $anchor names, or nil.
func (r *schemaReader) lookup(ref string) any {
	if ref != "#" && !strings.HasPrefix(ref, "#/") {
		if r.anchors == nil {
			r.anchors = map[string]any{}
			r.findAnchors(r.root)
		}
		return r.anchors[ref]
	}
	if plain, err := url.PathUnescape(ref); err == nil {
		ref = plain
	}
	at := r.root
	for _, step := range strings.Split(ref, "/")[1:] {
		switch v := at.(type) {
		case object:
			at = v[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(v) {
				return nil
			}
			at = v[i]
		default:
			return nil
		}
	}
	return at
}

// findAnchors records each subschema that has an $id or an $anchor, so that a $ref can find it.
func (r *schemaReader) findAnchors(value any) {
	for _, item := range listOf(value) {
		r.findAnchors(item)
	}
	o, _ := value.(object)
	if id, ok := o["$id"].(string); ok {
		r.anchors[id] = o
	}
	if name, ok := o["$anchor"].(string); ok {
		r.anchors["#"+name] = o
	}
	for _, key := range sortedKeys(o) {
		r.findAnchors(o[key])
	}
}

// child reads a subschema, and returns nil for an absent one.
func (r *schemaReader) child(schema any) *schemaNode {
	if schema == nil {
		return nil
	}
	return r.read(schema)
}

// read parses a subschema. Past the reader's limits it returns the placeholder r.unread.
func (r *schemaReader) read(schema any) *schemaNode {
	if r.nodes > maxSchemaNodes || r.reading.isSpent() {
		return r.unread
	}
	n := anySchema()
	r.readInto(n, schema)
	return n
}

// children parses a list of subschemas.
func (r *schemaReader) children(list any) (nodes []*schemaNode) {
	for _, schema := range listOf(list) {
		nodes = append(nodes, r.read(schema))
	}
	return nodes
}

// readInto reads the keywords of a schema into n.
func (r *schemaReader) readInto(n *schemaNode, schema any) {
	n.rejectsAll, n.work = schema == false, r.work
	s, ok := schema.(object)
	if r.nodes++; !ok || r.nodes > maxSchemaNodes || r.reading.isSpent() {
		return
	}
	readScalars(n, s)
	for _, p := range n.patterns {
		p.work = r.work
	}
	r.readProperties(n, s)

	n.itemCount = readSizeRange(s, "minItems", "maxItems")
	n.unique, n.contains = s["uniqueItems"] == true, r.child(s["contains"])
	if _, tuple := s["items"].([]any); tuple {
		n.prefix, n.items = r.children(s["items"]), r.child(s["additionalItems"])
	} else {
		n.prefix, n.items = r.children(s["prefixItems"]), r.child(s["items"])
	}

	n.allOf = append(n.allOf, r.children(s["allOf"])...)
	if ref, ok := s["$ref"].(string); ok {
		n.allOf = append(n.allOf, r.resolve(ref))
	}
	n.anyOf, n.oneOf, n.not = r.children(s["anyOf"]), r.children(s["oneOf"]), r.child(s["not"])
	n.ifSchema, n.thenSchema, n.elseSchema = r.child(s["if"]), r.child(s["then"]), r.child(s["else"])
	n.steps = n.countSteps()
	r.reading.spend(n.steps)
}

var jsonTypes = []string{"string", "integer", "number", "boolean", "array", "object", "null"}

// readScalars copies to n the JSON Schema keywords for types, enums, examples, strings and numbers.
func readScalars(n *schemaNode, s object) {
	n.types = slices.DeleteFunc(stringsOf(s["type"]), func(t string) bool { return !slices.Contains(jsonTypes, t) })
	n.enum = listOf(s["enum"])
	if only, ok := s["const"]; ok {
		n.enum = []any{only}
	}
	for _, key := range []string{"default", "example"} {
		if s[key] != nil {
			n.examples = append(n.examples, s[key])
		}
	}
	n.examples = append(n.examples, listOf(s["examples"])...)
	n.description, _ = s["description"].(string)
	n.format, _ = s["format"].(string)
	if source, ok := s["pattern"].(string); ok {
		n.patterns = []*pattern{{source: source}}
	}
	n.length = readSizeRange(s, "minLength", "maxLength")

	if f, ok := floatOf(s["minimum"]); ok {
		n.raiseMinimum(f, s["exclusiveMinimum"] == true)
	}
	if f, ok := floatOf(s["exclusiveMinimum"]); ok {
		n.raiseMinimum(f, true)
	}
	if f, ok := floatOf(s["maximum"]); ok {
		n.lowerMaximum(f, s["exclusiveMaximum"] == true)
	}
	if f, ok := floatOf(s["exclusiveMaximum"]); ok {
		n.lowerMaximum(f, true)
	}
	n.multipleOf, _ = floatOf(s["multipleOf"])
}

func (n *schemaNode) raiseMinimum(low float64, open bool) {
	if low > n.low || low == n.low && open {
		n.low, n.lowOpen = low, open
	}
}

func (n *schemaNode) lowerMaximum(high float64, open bool) {
	if high < n.high || high == n.high && open {
		n.high, n.highOpen = high, open
	}
}

// readProperties copies to n the JSON Schema keywords for objects.
func (r *schemaReader) readProperties(n *schemaNode, s object) {
	if properties, _ := s["properties"].(object); len(properties) > 0 {
		n.names, n.properties = sortedKeys(properties), map[string]*schemaNode{}
		for _, name := range n.names {
			n.properties[name] = r.read(properties[name])
		}
	}
	patterned, _ := s["patternProperties"].(object)
	for _, source := range sortedKeys(patterned) {
		n.patternProperties = append(n.patternProperties,
			patternedProperty{&pattern{source: source, work: r.work}, r.read(patterned[source])})
	}
	n.required, n.propertyCount = stringsOf(s["required"]), readSizeRange(s, "minProperties", "maxProperties")
	n.additional, n.propertyNames = r.child(s["additionalProperties"]), r.child(s["propertyNames"])

	// A dependency is the same as: if the name is present, then the consequence.
	for _, keyword := range []string{"dependencies", "dependentRequired", "dependentSchemas"} {
		dependencies, _ := s[keyword].(object)
		for _, name := range sortedKeys(dependencies) {
			then := dependencies[name]
			if _, names := then.([]any); names {
				then = object{"required": then}
			}
			n.allOf = append(n.allOf, r.read(object{"if": object{"required": []any{name}}, "then": then}))
		}
	}
}

func readSizeRange(s object, minKey, maxKey string) sizeRange {
	size := func(key string, absent int) int {
		if f, ok := floatOf(s[key]); ok && f >= 0 {
			return int(min(f, math.MaxInt32))
		}
		return absent
	}
	return sizeRange{size(minKey, 0), size(maxKey, math.MaxInt32)}
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

// stringsOf reads a string, or the strings of a list.
func stringsOf(value any) (list []string) {
	if s, ok := value.(string); ok {
		return []string{s}
	}
	for _, item := range listOf(value) {
		if s, ok := item.(string); ok {
			list = append(list, s)
		}
	}
	return list
}

func floatOf(value any) (float64, bool) {
	n, ok := value.(json.Number)
	if !ok {
		return 0, false
	}
	f, err := n.Float64()
	return f, err == nil
}
