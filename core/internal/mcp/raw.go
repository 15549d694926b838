package mcp

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"

	"touchstone/core/internal/jsonscan"
)

// Members calls visit with each member of a JSON object, in order. Values
// share the object's bytes.
func Members(object []byte, visit func(key string, value json.RawMessage)) error {
	return jsonscan.Members(object, func(key, value []byte) { visit(Text(key), value) })
}

// Member returns the value at a path of keys, or nil. Unlike encoding/json it
// matches keys exactly, as servers do; of repeated keys the last counts.
func Member(object []byte, path ...string) json.RawMessage {
	for _, name := range path {
		var found []byte
		_ = jsonscan.Members(object, func(key, value []byte) {
			if string(unquote(key)) == name {
				found = value
			}
		})
		object = found
	}
	return object
}

// Elements returns the values of a JSON array, and nil for anything else.
func Elements(array []byte) []json.RawMessage {
	var values []json.RawMessage
	_ = jsonscan.Elements(array, func(value []byte) { values = append(values, value) })
	return values
}

// With returns a copy of a JSON object in which key has the given value, or is
// absent if that is nil. Other members keep their bytes. Anything but an
// object counts as an empty one.
func With(object []byte, key string, value []byte) json.RawMessage {
	out := append(make([]byte, 0, len(object)+len(key)+len(value)+6), '{')
	add := func(key, value []byte) {
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(append(out, key...), ':'), value...)
	}
	_ = jsonscan.Members(object, func(k, v []byte) {
		if string(unquote(k)) != key {
			add(k, v)
		}
	})
	if value != nil {
		add(Quote(key), value)
	}
	return append(out, '}')
}

// Text returns the value of a JSON string, and "" for anything else.
func Text(value []byte) string { return string(unquote(value)) }

// unquote decodes a JSON string, and returns nil for anything else.
func unquote(value []byte) []byte {
	if len(value) < 2 || value[0] != '"' {
		return nil
	}
	if bytes.IndexByte(value, '\\') < 0 && utf8.Valid(value) {
		return value[1 : len(value)-1]
	}
	var text string
	if json.Unmarshal(value, &text) != nil {
		return nil
	}
	return []byte(text)
}

// Quote returns text as a JSON string.
func Quote(text string) json.RawMessage {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always encodes
			return quoted
		}
	}
	return append(append(append(make([]byte, 0, len(text)+2), '"'), text...), '"')
}

// notNull reports whether a JSON value is there and is not null.
func notNull(value []byte) bool { return len(value) > 0 && string(value) != "null" }
