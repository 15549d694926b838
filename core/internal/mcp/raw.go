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

// MemberPair returns two members of an object as [Member] does, and reads the object only once.
func MemberPair(object []byte, firstKey, secondKey string) (first, second json.RawMessage) {
	_ = jsonscan.Members(object, func(key, value []byte) {
		switch string(unquote(key)) {
		case firstKey:
			first = value
		case secondKey:
			second = value
		}
	})
	return first, second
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
	if text, ok := unescape(value[1:]); ok && utf8.Valid(text) {
		return text
	}
	var text string
	if json.Unmarshal(value, &text) != nil {
		return nil
	}
	return []byte(text)
}

// shortEscapes gives the byte that each escape of two characters stands for, by its second character.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape decodes what follows the opening quote of a JSON string, several times as fast as encoding/json.
// It gives up on a \u escape, and on anything that is not valid.
func unescape(rest []byte) (text []byte, ok bool) {
	text = make([]byte, len(rest))
	for i, n := 0, 0; i < len(rest); i, n = i+1, n+1 {
		c := rest[i]
		switch {
		case c == '"':
			return text[:n], i == len(rest)-1
		case c < ' ':
			return nil, false
		case c == '\\':
			if i++; i == len(rest) || shortEscapes[rest[i]] == 0 {
				return nil, false
			}
			c = shortEscapes[rest[i]]
		}
		text[n] = c
	}
	return nil, false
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
