package view

import (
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
