package chart

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/rivo/uniseg"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

// maxLabelBytes is more than any plot has room for, and bounds the work of
// measuring a name.
const maxLabelBytes = 1200

// characters splits s into grapheme clusters, after cutting out the middle of a text over maxLabelBytes.
func characters(s string) []string {
	if len(s) > maxLabelBytes {
		s = strings.ToValidUTF8(s[:maxLabelBytes/2]+"…"+s[len(s)-maxLabelBytes/2:], "")
	}
	var all []string
	for g := uniseg.NewGraphemes(s); g.Next(); {
		all = append(all, g.Str())
	}
	return all
}

// clip makes s fit by leaving out its middle: names differ at their ends.
func clip(style text.Style, s string, room vg.Length) string {
	chars := characters(s)
	if s = strings.Join(chars, ""); style.Width(s) <= room {
		return s
	}
	keeping := func(n int) string {
		return strings.Join(chars[:n/2], "") + "…" + strings.Join(chars[len(chars)-(n+1)/2:], "")
	}
	return keeping(sort.Search(len(chars), func(n int) bool { return style.Width(keeping(n+1)) > room }))
}

// wrap breaks s between words into at most the given number of lines.
func wrap(style text.Style, s string, room vg.Length, most int) []string {
	var lines []string
	for words := strings.Fields(strings.Join(characters(s), "")); len(words) > 0; {
		n := 1 + sort.Search(len(words)-1,
			func(n int) bool { return style.Width(strings.Join(words[:n+2], " ")) > room })
		if len(lines) == most-1 {
			n = len(words)
		}
		lines, words = append(lines, clip(style, strings.Join(words[:n], " "), room)), words[n:]
	}
	return lines
}

// shorten makes names fit and keeps them apart. Long ones first lose the words
// that all of them begin and end with, as the commands of two releases do.
func shorten(style text.Style, names []string, room vg.Length) []string {
	short := slices.Clone(names)
	if slices.ContainsFunc(
		names, func(name string) bool { return len(name) > maxLabelBytes || style.Width(name) > room },
	) {
		short = withoutShared(names)
	}
	count := map[string]int{}
	for _, name := range short {
		count[clip(style, name, room)]++
	}
	for i, name := range short {
		if short[i] = clip(style, name, room); count[short[i]] > 1 {
			number := fmt.Sprintf(" (%d)", i+1)
			short[i] = clip(style, name, room-style.Width(number)) + number
		}
	}
	return short
}

// withoutShared replaces the prefix and suffix that all names share with "…", cutting only at a space or a slash.
func withoutShared(names []string) []string {
	if len(slices.Compact(slices.Clone(names))) < 2 {
		return slices.Clone(names)
	}
	before, after := names[0], names[0]
	for _, name := range names {
		for before != "" && (!strings.HasPrefix(name, before) || name == before ||
			!strings.ContainsAny(before[len(before)-1:], " /")) {
			before = before[:len(before)-1]
		}
	}
	for _, name := range names {
		name = name[len(before):]
		for after != "" && (!strings.HasSuffix(name, after) || name == after || !strings.ContainsAny(after[:1], " /")) {
			after = after[1:]
		}
	}
	dots := func(shared string) string { return strings.Repeat("…", min(len(shared), 1)) }
	short := make([]string, len(names))
	for i, name := range names {
		short[i] = dots(before) + name[len(before):len(name)-len(after)] + dots(after)
	}
	return short
}
