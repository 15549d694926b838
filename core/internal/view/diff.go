package view

import (
	"sort"
	"strings"
	"unicode/utf8"

	"touchstone/core"
)

// LineDiffers reports whether only one side of a diff has the line.
func LineDiffers(l core.DiffLine) bool { return l.Op == core.DiffWant || l.Op == core.DiffGot }

// SplitLine divides the text of diff[i] around the part that differs from its counterpart.
// If it has none, paired is false and before is the whole text.
func SplitLine(diff core.Diff, i int) (before, changed, after string, paired bool) {
	other := counterpart(diff, i)
	if other == nil {
		return diff[i].Text, "", "", false
	}
	before, changed, after = around(diff[i].Text, other.Text)
	return before, changed, after, true
}

// counterpart returns the line that replaced diff[i], or that it replaced.
func counterpart(diff core.Diff, i int) *core.DiffLine {
	other, op := i+1, core.DiffGot
	if diff[i].Op == core.DiffGot {
		other, op = i-1, core.DiffWant
	} else if diff[i].Op != core.DiffWant {
		return nil
	}
	if other < 0 || other == len(diff) || diff[other].Op != op || diff[other].Path != diff[i].Path {
		return nil
	}
	return &diff[other]
}

// around splits text into the start and the end that it shares with other, and what lies between them.
func around(text, other string) (before, changed, after string) {
	start, end := 0, len(text)
	for start < min(len(text), len(other)) && text[start] == other[start] {
		start++
	}
	for cut := len(other); end > start && cut > start && text[end-1] == other[cut-1]; cut-- {
		end--
	}
	for start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		start--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	return text[:start], text[start:end], text[end:]
}

// Of unchanged text, a shortened line keeps contextBytes on either side of each change.
const contextBytes = 60

// ShortLine is SplitLine with long runs of unchanged text replaced by "…". It cuts nothing that changed.
func ShortLine(diff core.Diff, i int) (before, changed, after string, paired bool) {
	before, changed, after, paired = SplitLine(diff, i)
	if !paired {
		return before, "", "", false
	}
	other := counterpart(diff, i).Text
	other = other[min(len(before), len(other)):max(min(len(before), len(other)), len(other)-len(after))]
	return shorten(before, 0, contextBytes), shortenShared(changed, other), shorten(after, contextBytes, 0), true
}

// shorten keeps about head bytes at the start of a long text, and tail bytes at its end.
func shorten(text string, head, tail int) string {
	if len(text) <= 3*contextBytes {
		return text
	}
	from := len(text) - tail
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for from < len(text) && !utf8.RuneStart(text[from]) {
		from++
	}
	return text[:head] + "…" + text[from:]
}

// shortenShared shortens the runs of words that other holds too, in the same order.
func shortenShared(text, other string) string {
	// A run is found by its first few words. Longer texts than maxBytes are not searched.
	const firstWords, maxBytes = 4, 64 << 10
	if len(text) <= 3*contextBytes || len(text)+len(other) > maxBytes {
		return text
	}
	words, others := strings.SplitAfter(text, " "), strings.SplitAfter(other, " ")
	places := map[[firstWords]string][]int{}
	for k := 0; k+firstWords <= len(others); k++ {
		start := [firstWords]string(others[k:])
		places[start] = append(places[start], k)
	}
	var out strings.Builder
	for i, k := 0, 0; i < len(words); {
		var later []int
		if i+firstWords <= len(words) {
			later = places[[firstWords]string(words[i:])]
			later = later[sort.SearchInts(later, k):]
		}
		if len(later) == 0 {
			out.WriteString(words[i])
			i++
			continue
		}
		from := i
		for k = later[0]; i < len(words) && k < len(others) && words[i] == others[k]; k++ {
			i++
		}
		out.WriteString(shorten(strings.Join(words[from:i], ""), contextBytes, contextBytes))
	}
	return out.String()
}
