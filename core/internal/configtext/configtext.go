// Package configtext finds where each value stands in JSON with comments, TOML or YAML, so that a few can be replaced
// and every other byte kept. It expects text that its caller has checked for size and syntax.
package configtext

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Format is a file's syntax.
type Format int

// The formats. JSON may have comments and trailing commas.
const (
	JSON Format = iota
	TOML
	YAML
)

// Kind is what a value is.
type Kind int

// The kinds of value.
const (
	Scalar Kind = iota
	List
	Table
)

// Node is a value, with the offsets of its text.
type Node struct {
	Kind       Kind
	Start, End int
	// Text is a scalar's value.
	Text    string
	Items   []*Node
	Members []Member
	// Bracketed marks a list or table whose parts stand between brackets, with commas between them.
	Bracketed bool
	// Scattered marks a value that is not one known piece of text, such as an alias.
	Scattered bool
}

// Member is a table's key and value. Its text runs from Start to its value's End.
type Member struct {
	Key   string
	Start int
	Value *Node
}

// Index returns the index of the first member that has one of the keys, or -1.
func (n *Node) Index(keys ...string) int {
	return slices.IndexFunc(n.Members, func(m Member) bool { return slices.Contains(keys, m.Key) })
}

// Get returns the value of the first member that has one of the keys. If there is none, it is an empty scalar.
func (n *Node) Get(keys ...string) *Node {
	if i := n.Index(keys...); i >= 0 {
		return n.Members[i].Value
	}
	return &Node{}
}

// Texts returns the values of a list's items.
func (n *Node) Texts() (texts []string) {
	for _, item := range n.Items {
		texts = append(texts, item.Text)
	}
	return texts
}

// Document is a file's text and its top value.
type Document struct {
	Format Format
	Text   string
	Root   *Node
}

// Parse locates the values of a text.
func Parse(format Format, text string) (d Document, err error) {
	d = Document{Format: format, Text: text}
	switch format {
	case TOML:
		d.Root, err = parseTOML(text)
	case YAML:
		d.Root, err = parseYAML(text)
	default:
		d.Root, err = parseJSON(text)
	}
	return d, err
}

// Edit puts Text in place of the bytes from Start to End.
type Edit struct {
	Start, End int
	Text       string
}

// With returns the text after edits that do not overlap.
func (d Document) With(edits ...Edit) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Compare(a.Start, b.Start) })
	var b strings.Builder
	done := 0
	for _, e := range edits {
		b.WriteString(d.Text[done:max(done, e.Start)] + e.Text)
		done = max(done, e.End)
	}
	return b.String() + d.Text[done:]
}

// Quote returns a string as all three formats can read it.
func Quote(text string) string {
	var b strings.Builder
	out := json.NewEncoder(&b)
	out.SetEscapeHTML(false)
	_ = out.Encode(text) // a string always encodes
	return strings.TrimSuffix(b.String(), "\n")
}

// QuoteEach returns each text quoted.
func QuoteEach(texts ...string) (quoted []string) {
	for _, text := range texts {
		quoted = append(quoted, Quote(text))
	}
	return quoted
}

// ListOf returns a list on one line, of items that are already written out.
func ListOf(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

// Member returns the text of a member whose key is a plain word, and whose value is already written out.
func (f Format) Member(key, value string) string {
	switch f {
	case TOML:
		return key + " = " + value
	case YAML:
		return key + ": " + value
	}
	return Quote(key) + ": " + value
}

// Separator returns what to put between the part of a list or table that starts at offset and a new part beside it.
// It follows that part's line end and indentation.
func (d Document) Separator(parent *Node, offset int) string {
	lineStart := strings.LastIndexByte(d.Text[:offset], '\n') + 1
	indent, newline := d.Text[lineStart:offset], "\n"
	if strings.Contains(d.Text, "\r\n") && (lineStart < 2 || d.Text[lineStart-2] == '\r') {
		newline = "\r\n"
	}
	switch {
	case parent.Bracketed && strings.TrimSpace(indent) != "":
		return ", "
	case parent.Bracketed:
		return "," + newline + indent
	case parent.Kind == Table: // it may be an item of a list, and share the line of its dash
		indent = strings.ReplaceAll(indent, "-", " ")
	}
	return newline + indent
}
