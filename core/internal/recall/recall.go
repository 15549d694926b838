// Package recall lets a call in an episode use something that an earlier call
// replied, such as the id that a server gave to what it made. An id that is
// different on every run cannot be written into a probe; a mark for it can.
//
// The argument "{reply.0.id}" stands for the word that follows the first word
// "id" in the text of the episode's first reply, and "{reply.0.id.number}" for
// the same as a JSON number.
package recall

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

const opening = "{reply."

var marks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"\{reply\.(\d{1,2})\.([^."{}\\]+)(\.number)?\}"`)
})

// Mark returns a placeholder for use in arguments. It stands for the word after label in the reply to an earlier call,
// given by its index.
func Mark(call int, label string) string { return fmt.Sprintf("%s%d.%s}", opening, call, label) }

// IsMark reports whether a JSON value is a placeholder made by [Mark].
func IsMark(value any) bool {
	s, ok := value.(string)
	return ok && strings.HasPrefix(s, opening) && marks().MatchString(`"`+s+`"`)
}

// As returns the placeholder changed so that it expands to a JSON number, or to a string.
func As(mark string, number bool) string {
	mark = strings.TrimSuffix(strings.TrimSuffix(mark, "}"), ".number")
	if number {
		mark += ".number"
	}
	return mark + "}"
}

// Words yields the runs of letters, digits, hyphens and underscores in text.
func Words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool {
		return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// Expand replaces the placeholders in arguments with words from the results so far. One whose word is not found is left
// as it is.
func Expand(arguments []byte, results []json.RawMessage) []byte {
	if len(results) == 0 || !bytes.Contains(arguments, []byte(opening)) {
		return arguments
	}
	expanded := marks().ReplaceAllFunc(arguments, func(mark []byte) []byte {
		parts := marks().FindSubmatch(mark)
		call, _ := strconv.Atoi(string(parts[1])) // It is one or two digits.
		if call >= len(results) {
			return mark
		}
		word := wordAfter(textOf(results[call]), string(parts[2]))
		if word == "" {
			return mark
		}
		if n, err := strconv.ParseInt(word, 10, 64); err == nil && len(parts[3]) > 0 {
			return strconv.AppendInt(nil, n, 10)
		}
		return []byte(`"` + word + `"`)
	})
	if !json.Valid(expanded) { // What looked like a mark was a key, or part of a longer string.
		return arguments
	}
	return expanded
}

func wordAfter(text, label string) string {
	next := false
	for word := range Words(text) {
		if next {
			return word
		}
		next = word == label
	}
	return ""
}

// textOf joins a result's text blocks and its structured content.
func textOf(result json.RawMessage) string {
	var r struct {
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
	}
	_ = json.Unmarshal(result, &r) // What cannot be read holds no word.
	var text strings.Builder
	for _, block := range r.Content {
		text.WriteString(block.Text + "\n")
	}
	text.Write(r.StructuredContent)
	return text.String()
}
