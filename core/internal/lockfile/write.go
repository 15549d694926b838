package lockfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"touchstone/core/internal/lazy"
	"touchstone/core/internal/mcp"
)

// writer lays JSON out as YAML. The YAML library's encoder would leave invisible characters as they are, and would fold
// text at a column, so that one new word moves every line after it.
type writer struct{ bytes.Buffer }

const (
	// longLine is the length from which a text gets a line for each sentence.
	longLine = 100
	// longKey is the length from which a key must be marked as one.
	longKey = 500
)

// members writes an object's members at an indent. With listed, it is an item of a list: its first member follows the
// dash, and what names it comes first.
func (w *writer) members(object []byte, indent int, listed bool) {
	type member struct {
		key   string
		value json.RawMessage
	}
	var all []member
	add := func(key string, value json.RawMessage) { all = append(all, member{key, value}) }
	_ = mcp.Members(object, add) // it was just encoded
	if listed {
		first := []string{"description", "title", "uriTemplate", "uri", "name"}
		slices.SortStableFunc(all, func(a, b member) int {
			return cmp.Compare(slices.Index(first, b.key), slices.Index(first, a.key))
		})
	}
	for i, m := range all {
		if i > 0 || !listed {
			w.indent(indent)
		}
		key := oneLine(m.key)
		if len(key) > longKey {
			key = "? " + key + "\n" + strings.Repeat(" ", indent)
		}
		w.WriteString(key + ":")
		w.value(m.value, indent)
	}
}

// value writes what follows a key or a dash that stands at an indent.
func (w *writer) value(value []byte, indent int) {
	switch {
	case w.Len() > maxBytes:
	case value[0] == '"':
		w.text(mcp.Text(value), indent+2)
	case len(value) == 2 || value[0] != '{' && value[0] != '[':
		w.WriteString(" " + string(value) + "\n")
	case value[0] == '{':
		w.WriteString("\n")
		w.members(value, indent+2, false)
	default:
		w.WriteString("\n")
		for _, item := range mcp.Elements(value) {
			w.indent(indent + 2)
			if w.WriteString("-"); item[0] == '{' && len(item) > 2 {
				w.WriteString(" ")
				w.members(item, indent+4, true)
			} else {
				w.value(item, indent+2)
			}
		}
	}
}

func (w *writer) indent(n int) { w.WriteString(strings.Repeat(" ", n)) }

// text writes a string, whose further lines stand at an indent.
func (w *writer) text(text string, indent int) {
	body, chomped := strings.CutSuffix(text, "\n")
	clean := body != "" && !strings.ContainsFunc(body, func(r rune) bool { return r != '\n' && isHidden(r) }) &&
		!strings.Contains(body+"\n", " \n") && !strings.HasSuffix(body, "\n")
	switch lines := strings.Split(body, "\n"); {
	case !strings.Contains(text, "\n") && len(sentences(text)) == 1:
		w.WriteString(" " + oneLine(text) + "\n")
	case !clean:
		w.quotedLines(text, indent)
	case len(lines) == 1 && body[0] != ' ':
		w.block(">", chomped, sentences(body), indent)
	case body[0] == ' ' || body[0] == '\n':
		w.block("|2", chomped, lines, indent)
	default:
		w.block("|", chomped, lines, indent)
	}
}

func (w *writer) block(style string, endsLine bool, lines []string, indent int) {
	if !endsLine {
		style += "-"
	}
	w.WriteString(" " + style + "\n")
	for _, line := range lines {
		if line != "" {
			w.indent(indent)
		}
		w.WriteString(strings.TrimSuffix(line, " ") + "\n")
	}
}

// quotedLines writes a text in quotes, where escapes show what a block would hide.
func (w *writer) quotedLines(text string, indent int) {
	w.WriteString(` "`)
	for line := range strings.Lines(text) {
		for _, sentence := range sentences(line) {
			w.WriteString("\\\n")
			if w.indent(indent); sentence[0] == ' ' {
				w.WriteString(`\`)
			}
			w.WriteString(escaped(sentence))
		}
	}
	w.WriteString("\"\n")
}

// sentences cuts a long line after each ". " that a word follows.
func sentences(line string) (parts []string) {
	from := 0
	for i := 2; len(line) > longLine && i < len(line); i++ {
		if line[i-2:i] == ". " && line[i] > ' ' {
			parts, from = append(parts, line[from:i]), i
		}
	}
	return append(parts, line[from:])
}

var (
	plainStart = lazy.Regexp(`^(?:--?)?[\pL_/$]`)
	// notPlain finds what YAML would read as a comment, a key, or a value that is no text.
	notPlain = lazy.Regexp(`(?i) #|: |[: ]$|^(?:true|false|null|yes|no|on|off|y|n|_.*)$`)
)

// oneLine spells a text on one line, in quotes if it needs them.
func oneLine(text string) string {
	if plainStart().MatchString(text) && !notPlain().MatchString(text) && !strings.ContainsFunc(text, isHidden) {
		return text
	}
	return `"` + escaped(text) + `"`
}

// escaped spells a text for the inside of double quotes.
func escaped(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			b.WriteString(`\` + `"\nrt`[short:short+1])
		case !isHidden(r):
			b.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	return b.String()
}

// isHidden reports whether a reader could miss r, or take it for a space.
func isHidden(r rune) bool {
	return !unicode.IsPrint(r) || r == unicode.ReplacementChar ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
