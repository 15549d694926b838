// Package canon compares the replies of MCP tools.
//
// The canonical form of a transcript has its keys sorted, JSON inside text
// parsed and the protocol's envelope fields dropped; numbers keep their
// spelling. On that form the package offers ProbeID's distances, a readable
// diff, and [Learn], which finds what varies between replies to the same probe
// and describes it as masks.
package canon

import (
	"bytes"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	"touchstone/core/internal/transcript"
)

// Version changes whenever a comparison could come out differently, or a
// stored [Noise] could mean something else.
const Version = 1

// Sample is one transcript, with the arguments that asked for it and its time.
type Sample struct {
	Request, Reply []byte
	At             time.Time
}

// Form returns the canonical form of a transcript, as JSON.
func Form(stored []byte) []byte { return parseCanonical(stored).appendJSON(nil) }

// Same reports whether two transcripts have one canonical form.
func Same(a, b []byte) bool { return bytes.Equal(a, b) || equal(parseCanonical(a), parseCanonical(b)) }

// SameJSON reports whether two documents differ only in key order, white space
// and the spelling of escapes.
func SameJSON(a, b []byte) bool {
	return bytes.Equal(a, b) || equal(parse(a, false), parse(b, false))
}

// parseCanonical parses a transcript into its canonical form.
func parseCanonical(stored []byte) *node {
	root := parse(stored, true)
	for _, reply := range replies(root) {
		if result := reply.member("result"); result != nil && result.kind == object {
			dropEnvelope(result)
		}
	}
	return root
}

// replies returns the replies in a parsed transcript.
func replies(root *node) []node {
	if list := root.member(transcript.RepliesKey); list != nil && list.kind == array {
		return list.kids
	}
	return nil
}

// dropEnvelope removes what a protocol version or an SDK adds to any result.
func dropEnvelope(result *node) {
	if meta := result.member("_meta"); meta != nil {
		meta.kids = slices.DeleteFunc(meta.kids, func(m node) bool {
			return strings.HasPrefix(m.key, "io.modelcontextprotocol/") || m.key == "progressToken"
		})
	}
	result.kids = slices.DeleteFunc(result.kids, func(m node) bool {
		switch m.key {
		case "_meta":
			return m.kind == object && len(m.kids) == 0
		case "resultType":
			return m.text == "complete"
		case "isError":
			return m.kind == literal && m.text != "true"
		}
		return m.key == "ttlMs" || m.key == "cacheScope"
	})
}

// outcomeKey returns a string that tells which calls of a transcript failed, and what kinds of effect it has.
// Samples that differ in that are different answers, which no mask may join.
func outcomeKey(stored []byte) string {
	var spelled []byte
	t := transcript.Parse(stored)
	for call := range t.Replies {
		spelled = strconv.AppendBool(spelled, t.Failed(call))
	}
	for _, e := range t.Effects {
		spelled = append(spelled, e.Kind()...)
	}
	return string(spelled)
}

// equal reports whether two JSON trees are identical, in the order of their members too.
func equal(a, b *node) bool {
	if !a.sameKind(b) || a.text != b.text || len(a.kids) != len(b.kids) {
		return false
	}
	for i := range a.kids {
		if a.kids[i].key != b.kids[i].key || !equal(&a.kids[i], &b.kids[i]) {
			return false
		}
	}
	return true
}

// appendJSON appends the node as compact JSON. JSON that was embedded in a string is quoted again.
func (n *node) appendJSON(out []byte) []byte {
	switch {
	case n.kind == str:
		return appendQuoted(out, n.text)
	case n.isLeaf():
		return append(out, n.text...)
	case n.embedded:
		inner := node{kind: n.kind, kids: n.kids}
		return appendQuoted(out, string(inner.appendJSON(nil)))
	}
	brackets := "[]"
	if n.kind == object {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i := range n.kids {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == object {
			out = append(appendQuoted(out, n.kids[i].key), ':')
		}
		out = n.kids[i].appendJSON(out)
	}
	return append(out, brackets[1])
}

// appendQuoted appends s as a JSON string, escaping only what JSON requires.
func appendQuoted(out []byte, s string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}

// hashText extends a hash by a text. Hashes are the same in every process, so that
// what is learned from a log does not depend on who reads it.
func hashText(seed uint64, text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return combineHashes(seed, h.Sum64())
}

func combineHashes(seed, v uint64) uint64 {
	seed = (seed ^ seed>>29 ^ v) * 0x9e3779b97f4a7c15
	return seed ^ seed>>32 + 1
}

// hash digests a value, leaving out its own key.
func (n *node) hash() uint64 {
	h := hashText(uint64(n.kind), n.text)
	for i := range n.kids {
		h = combineHashes(hashText(h, n.kids[i].key), n.kids[i].hash())
	}
	return h
}
