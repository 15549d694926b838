package canon

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"touchstone/core/internal/jsonscan"
)

// Limits on what is parsed. A document past either one is not an error: like
// one that is not JSON, it is compared as a single text.
const (
	// MaxDepth bounds nesting, JSON inside text included.
	MaxDepth = 512
	// MaxValues bounds the values of one document, at 64 bytes each.
	MaxValues = 1 << 20
)

type kind uint8

const (
	literal kind = iota // true, false, null
	number
	str
	array
	object
	opaque // a whole document that could not be parsed
)

// node is one JSON value. A number keeps its spelling, and the members of an
// object are sorted by key, repeated keys included.
type node struct {
	key, text string
	kids      []node
	kind      kind
	// embedded marks an array or object that arrived inside a string.
	embedded bool
}

func (n *node) isLeaf() bool { return n.kind != array && n.kind != object }

func (n *node) sameKind(m *node) bool { return n.kind == m.kind && n.embedded == m.embedded }

// member returns the member of an object with the given key, or nil. A nil
// node has no members.
func (n *node) member(key string) *node {
	if n == nil || n.kind != object {
		return nil
	}
	i, ok := slices.BinarySearchFunc(n.kids, key, func(m node, key string) int { return strings.Compare(m.key, key) })
	if !ok {
		return nil
	}
	return &n.kids[i]
}

// each visits n and all that it holds, parents first.
func (n *node) each(visit func(*node)) {
	visit(n)
	for i := range n.kids {
		n.kids[i].each(visit)
	}
}

// parser builds nodes from what jsonscan finds.
type parser struct {
	// src is raw as a string, which the nodes share.
	raw    []byte
	src    string
	embed  bool   // parse JSON inside strings
	values int    // counts towards MaxValues
	stack  []node // children of the containers still open
}

// parse returns the tree of a JSON document, and one opaque node for anything else.
func parse(doc []byte, embed bool) *node {
	p := parser{embed: embed}
	src := string(doc)
	n, ok := p.document(doc, src, 0)
	if !ok {
		n = node{kind: opaque, text: src}
	}
	return &n
}

// document parses all of a text, given in both forms, and leaves the parser where it was.
func (p *parser) document(raw []byte, src string, depth int) (node, bool) {
	outerRaw, outerSrc, open := p.raw, p.src, len(p.stack)
	p.raw, p.src = raw, src
	n, end := p.value(jsonscan.SkipSpace(raw, 0), depth)
	p.raw, p.src, p.stack = outerRaw, outerSrc, p.stack[:open]
	return n, jsonscan.CheckEnd(raw, end) == nil
}

// value parses the value at start. Its end is negative if it is not valid or passes a limit.
func (p *parser) value(start, depth int) (n node, end int) {
	if p.values++; p.values > MaxValues || depth > MaxDepth || start == len(p.src) {
		return node{}, jsonscan.Invalid
	}
	first := p.src[start]
	if first == '{' || first == '[' {
		return p.container(start, depth)
	}
	switch end = jsonscan.Value(p.raw, start); {
	case end < 0:
		return node{}, end
	case first == '"':
		return p.stringNode(unquote(p.src[start:end]), depth), end
	case isLetter(first):
		return node{kind: literal, text: p.src[start:end]}, end
	}
	return node{kind: number, text: p.src[start:end]}, end
}

// stringNode returns the node of a string, or of the JSON that it holds.
func (p *parser) stringNode(text string, depth int) node {
	if p.embed && looksLikeJSON(text) {
		before := p.values
		if n, ok := p.document([]byte(text), text, depth); ok {
			n.embedded = true
			return n
		}
		// A failed attempt still counts for a little, which bounds the work.
		p.values = before + (p.values-before)/MaxDepth
	}
	return node{kind: str, text: text}
}

// looksLikeJSON reports whether s starts and ends as an array or an object does.
func looksLikeJSON(s string) bool {
	s = strings.Trim(s, " \t\r\n")
	return len(s) >= 2 && (s[0] == '{' && s[len(s)-1] == '}' || s[0] == '[' && s[len(s)-1] == ']')
}

// container parses the array or object at start.
func (p *parser) container(start, depth int) (n node, end int) {
	first := len(p.stack)
	push := func(key string, start int) int {
		kid, end := p.value(start, depth+1)
		kid.key = key
		p.stack = append(p.stack, kid)
		return end
	}
	if p.src[start] == '[' {
		n.kind, end = array, jsonscan.Array(p.raw, start, func(start int) int { return push("", start) })
	} else {
		n.kind, end = object, jsonscan.Object(p.raw, start, func(keyStart, keyEnd, start int) int {
			return push(unquote(p.src[keyStart:keyEnd]), start)
		})
	}
	if end >= 0 {
		n.kids = slices.Clone(p.stack[first:])
	}
	p.stack = p.stack[:first]
	if n.kind == object {
		slices.SortStableFunc(n.kids, func(a, b node) int { return strings.Compare(a.key, b.key) })
	}
	return n, end
}

// unquote decodes a valid JSON string. Half of a surrogate pair keeps its own
// three bytes, where encoding/json would make all such halves equal.
func unquote(s string) string {
	if s = s[1 : len(s)-1]; strings.IndexByte(s, '\\') < 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for {
		plain, rest, found := strings.Cut(s, `\`)
		out.WriteString(plain)
		if !found {
			return out.String()
		}
		if i := strings.IndexByte(`"\/bfnrt`, rest[0]); i >= 0 {
			out.WriteByte("\"\\/\b\f\n\r\t"[i])
			s = rest[1:]
			continue
		}
		r := hexEscape(s[len(plain):])
		s = rest[5:]
		if pair := utf16.DecodeRune(r, hexEscape(s)); pair != utf8.RuneError {
			r, s = pair, s[6:]
		}
		if utf16.IsSurrogate(r) {
			out.Write([]byte{0xe0 | byte(r>>12), 0x80 | byte(r>>6)&0x3f, 0x80 | byte(r)&0x3f})
		} else {
			out.WriteRune(r)
		}
	}
}

// hexEscape returns the value of the \u escape that starts s, or zero if none does.
func hexEscape(s string) rune {
	if !strings.HasPrefix(s, `\u`) {
		return 0
	}
	r, _ := strconv.ParseUint(s[2:6], 16, 16) // jsonscan has checked the digits
	return rune(r)
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
