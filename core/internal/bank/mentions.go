package bank

import (
	"slices"
	"strings"
)

// maxMentions bounds the values taken from one piece of prose.
const maxMentions = 64

var (
	quotations = lazyRegexp("\"([^\"\\n]{1,120})\"|(?:^|\\W)'([^'\\n]{1,120})'|`([^`\\n]{1,200})`|“([^”\\n]{1,120})”")
	instances  = lazyRegexp(`(?i)(?:\be\.g\.?|\beg\b|\bfor example|\bexamples?\b|\bsuch as|\blike\b|` +
		`\bdefaults?(?: to| is)?\b|\bone of|\bmust be)[:,]?\s*([^\n]+?)(?:\.\s|\.$|\)[\s.,]|\)$|\n|$)`)
	series = lazyRegexp(`["'\x60]?[\w./+#%°-]+["'\x60]?(?: ?\([^()\n]{0,40}\))?(?:(?:,\s*(?:or |and )?|\s*\|\s*|` +
		` or )["'\x60]?[\w./+#%°-]+["'\x60]?(?: ?\([^()\n]{0,40}\))?)+`)
	separators = lazyRegexp(`\s*(?:,\s*(?:or |and )?|\|| or )\s*`)
	asides     = lazyRegexp(` ?\([^()]*\)`)
	bullets    = lazyRegexp(`(?m)^\s*(?:[-*•]|\d+[.)])\s+[*"'\x60]*([\w./+#@-]+)`)
)

// valuesMentioned returns the values that a description seems to offer: quotations,
// what follows "e.g." and its like, the items of lists, and pieces of JSON.
func valuesMentioned(text string) []string {
	text = clip(text, maxProse)
	found := quoted(text)
	for _, m := range instances().FindAllStringSubmatch(text, maxMentions) {
		found = append(found, splitList(m[1])...)
		if !strings.ContainsAny(m[1], "\"'`") {
			found = append(found, m[1])
		}
	}
	return distinct(slices.Concat(embeddedJSON(text), found, slices.Concat(listsIn(text)...)))
}

// quoted returns the passages of text that stand in quotes.
func quoted(text string) (found []string) {
	for _, m := range quotations().FindAllStringSubmatch(text, maxMentions) {
		found = append(found, strings.Join(m[1:], ""))
	}
	return found
}

// listsIn returns each list in text, such as "Known units: m, km or mi".
func listsIn(text string) (lists [][]string) {
	text = clip(text, maxProse)
	for _, list := range series().FindAllString(text, maxMentions) {
		lists = append(lists, splitList(asides().ReplaceAllString(list, "")))
	}
	var bulleted []string
	for _, m := range bullets().FindAllStringSubmatch(text, maxMentions) {
		bulleted = append(bulleted, m[1])
	}
	return slices.DeleteFunc(append(lists, distinct(bulleted)), func(list []string) bool { return len(list) < 2 })
}

// splitList splits a list written in prose into its distinct items, without quotes or "etc".
func splitList(list string) []string {
	parts := separators().Split(list, maxMentions+1)
	for i, part := range parts {
		parts[i] = strings.Trim(strings.TrimRight(part, ". "), "\"'` ")
	}
	return distinct(slices.DeleteFunc(parts, func(s string) bool { return s == "etc" }))
}

// embeddedJSON returns the outermost objects and arrays inside text.
func embeddedJSON(text string) (found []string) {
	start, depth := 0, 0
	for i, c := range []byte(text) {
		switch {
		case c == '{' || c == '[':
			if depth++; depth == 1 {
				start = i
			}
		case (c == '}' || c == ']') && depth > 0:
			if depth--; depth > 0 {
				continue
			}
			if _, ok := decode([]byte(text[start : i+1])); ok {
				found = append(found, text[start:i+1])
			}
		}
	}
	return found
}

// distinct returns up to maxMentions strings of list, without repeats or empty ones.
func distinct(list []string) (unique []string) {
	for _, s := range list {
		if s != "" && len(unique) < maxMentions && !slices.Contains(unique, s) {
			unique = append(unique, s)
		}
	}
	return unique
}
