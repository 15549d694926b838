package bank

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"touchstone/core/internal/mcp"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/transcript"
)

// maxParsed bounds the reply text that is parsed as JSON.
const maxParsed = 256 << 10

// outcome is the parsed reply to one call.
type outcome struct {
	success bool
	// hadEffect says that the call made the server send, start or write something.
	// It is known only of a single call.
	hadEffect bool
	text      string
	// data is the JSON inside the text or beside it, if there is any.
	data any
	// blocks names the content that is not text, and resources holds those among it.
	blocks    string
	resources []Resource
}

// outcomeOf extracts what the search uses from a reply: its success, text, JSON data, resources and kinds of content.
func outcomeOf(r transcript.Reply) outcome {
	o := outcome{success: !r.Failed(), text: r.Text()}
	for _, block := range r.OtherBlocks() {
		kind := mcp.Text(mcp.Member(block, "type"))
		if !strings.Contains(o.blocks, kind) {
			o.blocks += kind
		}
		if strings.HasPrefix(kind, "resource") && len(o.resources) < maxResources {
			o.resources = append(o.resources, resourceIn(block))
		}
	}
	if o.data = jsonIn(o.text); o.data == nil && len(r.Structured()) < maxParsed {
		o.data, _ = decode(r.Structured())
	}
	return o
}

// jsonIn returns the object or array that a text spells, or nil.
func jsonIn(text string) (data any) {
	if start := strings.TrimSpace(text); len(start) < maxParsed && strings.IndexAny(start, "{[") == 0 {
		data, _ = decode([]byte(start))
	}
	return data
}

// withoutEcho returns the start of the reply's text, with the call's string arguments removed from it.
func (o outcome) withoutEcho(arguments []leaf) string {
	var echoes []string
	for _, l := range arguments {
		if s, ok := l.value.(string); ok && s != "" {
			spelled := encode(s)
			echoes = append(echoes, s, string(spelled[1:len(spelled)-1]), relative(s))
		}
	}
	slices.SortStableFunc(echoes, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	text := clip(o.text, 4*maxProse)
	for _, echo := range slices.Compact(echoes) {
		// A shorter one would match inside other words.
		if len(echo) >= 3 {
			text = strings.ReplaceAll(text, echo, "")
		}
	}
	return text
}

// signature returns a key that is equal for replies that show the same behaviour: errors with the same wording, or
// successes of the same shape. It takes the reply's text with the arguments removed.
func (o outcome) signature(withoutEchoes string) string {
	if !o.success {
		return "error " + firstWords(withoutEchoes, 24)
	}
	wide := utf8.RuneCountInString(withoutEchoes) < len(withoutEchoes)
	shape := fmt.Sprint(o.blocks, bits.Len(uint(len(o.text)))/3, wide, strings.ContainsRune(o.text, utf8.RuneError))
	if o.data != nil {
		return shape + shapeOf(o.data, 4)
	}
	return shape + firstWords(withoutEchoes, 2)
}

// firstWords returns the first plain words of a reply. A long word is left out, since it may be an identifier.
func firstWords(text string, count int) string { return prose.FirstWords(clip(text, 512), count, 15) }

// shapeOf describes the keys and types of a JSON value, down to a depth.
func shapeOf(value any, depth int) string {
	switch v := value.(type) {
	case object:
		if depth == 0 || len(v) > 32 {
			return "{}"
		}
		var fields []string
		for _, key := range sortedKeys(v) {
			fields = append(fields, key+":"+shapeOf(v[key], depth-1))
		}
		return "{" + strings.Join(fields, ",") + "}"
	case []any:
		if len(v) == 0 || depth == 0 {
			return "[]"
		}
		return fmt.Sprint("[", min(len(v), 2), shapeOf(v[0], depth-1), "]")
	case bool:
		return fmt.Sprint(v)
	}
	return typeOf(value)
}
