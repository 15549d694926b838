package answers

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"touchstone/core/internal/mcp"
)

// kind is the type of a made-up value.
type kind int

const (
	unknown kind = iota
	text
	number
	boolean
	object
	list
)

// shape describes a made-up JSON value. Its content follows from its place in the answer.
type shape struct {
	kind   kind
	fields map[string]*shape
	// item is the element of a list, or nil for an empty one.
	item *shape
	// repeats counts the further copies of item.
	repeats int
	// format is the form of a text, such as "uuid", if its name does not decide.
	format string
	// fixed, if set, is the value itself.
	fixed json.RawMessage
	// guess is set until the field has proved to be of use.
	guess bool
	// hasAllFields is set once an object has been tried with all known fields.
	hasAllFields bool
}

// maxDepth ends recursive types.
const maxDepth = 9

// newShape returns an empty shape of a kind. A list starts as a list of objects.
func newShape(k kind) *shape {
	switch k {
	case object:
		return &shape{kind: object, fields: map[string]*shape{}}
	case list:
		return listOf(newShape(object))
	}
	return &shape{kind: k}
}

func listOf(item *shape) *shape { return &shape{kind: list, item: item} }

func fixedShape(value string) *shape { return &shape{kind: text, fixed: json.RawMessage(value)} }

// shapeOf returns the shape of a JSON example. The text "?" stands for a made-up text.
func shapeOf(example []byte) *shape {
	switch {
	case example[0] == '{':
		s := newShape(object)
		_ = mcp.Members(example, func(name string, value json.RawMessage) { s.fields[name] = shapeOf(value) })
		return s
	case example[0] == '[':
		return listOf(shapeOf(mcp.Elements(example)[0]))
	case string(example) == `"?"` || strings.HasPrefix(string(example), `"`+markPrefix):
		return newShape(text)
	}
	return fixedShape(string(example))
}

// clone returns a deep copy.
func (s *shape) clone() *shape {
	if s == nil {
		return nil
	}
	c := *s
	c.item = s.item.clone()
	c.fields = maps.Clone(s.fields)
	for name, field := range c.fields {
		c.fields[name] = field.clone()
	}
	return &c
}

// changeKind changes the value's JSON type. An object that becomes a list is kept as the list's item, and the reverse.
func (s *shape) changeKind(k kind) {
	old := *s
	switch {
	case k == unknown || s.kind == k && s.fixed == nil:
		return
	case s.kind == object && k == list:
		old.guess = false
		*s = *listOf(&old)
	case s.kind == list && k == object && s.item != nil && s.item.kind == object:
		*s = *s.item
	default:
		*s = *newShape(k)
	}
	s.guess = old.guess
}

// merge adds the fields of other to s. Where their kinds differ other wins, except that a plain string does not replace
// an object or a list.
func (s *shape) merge(other *shape) {
	switch {
	case s.kind == object && other.kind == object:
		s.guess = s.guess && other.guess
		for name, field := range other.fields {
			if own := s.fields[name]; own != nil {
				own.merge(field)
			} else {
				s.fields[name] = field.clone()
			}
		}
	case s.item != nil && other.item != nil:
		s.guess = s.guess && other.guess
		s.item.merge(other.item)
	case other.kind == text && other.fixed == nil && (s.kind == object || s.kind == list):
	default:
		*s = *other.clone()
	}
}

// inner returns the item type inside any nested lists, or s itself if it is no list.
func (s *shape) inner() *shape {
	for s.item != nil {
		s = s.item
	}
	return s
}

// valueAt is a value and the names that lead to it. An item has the names of its list.
type valueAt struct {
	*shape
	path []string
}

// name returns the name of the field that holds the value.
func (p valueAt) name() string { return lastOf(p.path) }

// field returns one of the object's fields, with its path.
func (p valueAt) field(name string) valueAt {
	return valueAt{p.fields[name], append(slices.Clip(p.path), name)}
}

func lastOf(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[len(names)-1]
}

// names returns the object's field names, sorted.
func (s *shape) names() []string { return slices.Sorted(maps.Keys(s.fields)) }

// allValues lists s and all that it holds, the shallowest first.
func (s *shape) allValues() []valueAt {
	all := []valueAt{{shape: s}}
	for i := 0; i < len(all); i++ {
		p := all[i]
		if p.item != nil {
			all = append(all, valueAt{p.item, p.path})
		}
		for _, name := range p.names() {
			all = append(all, p.field(name))
		}
	}
	return all
}

// size counts the values in s.
func (s *shape) size() int {
	size := 1
	for _, field := range s.inner().fields {
		size += field.size()
	}
	return size
}

// objects lists the objects in s, the shallowest first.
func (s *shape) objects() []valueAt {
	return slices.DeleteFunc(s.allValues(), func(p valueAt) bool { return p.kind != object })
}

// encode returns the JSON of a made-up value of this shape.
func (s *shape) encode() []byte { return valueAt{shape: s}.appendJSON(nil) }

// appendJSON appends the JSON of a made-up value of this shape to out.
func (p valueAt) appendJSON(out []byte) []byte {
	switch p.kind {
	case list:
		out = append(out, '[')
		if p.item != nil {
			item := valueAt{p.item, p.path}.appendJSON(nil)
			out = append(out, bytes.Join(slices.Repeat([][]byte{item}, p.repeats+1), []byte(","))...)
		}
		return append(out, ']')
	case object:
		out = append(out, '{')
		for i, name := range p.names() {
			if i > 0 {
				out = append(out, ',')
			}
			out = p.field(name).appendJSON(append(append(out, mcp.Quote(name)...), ':'))
		}
		return append(out, '}')
	}
	value, _ := p.value()
	return append(out, value...)
}
