package review

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"touchstone/core/internal/prose"
)

const (
	nonJoiner, joiner = 0x200c, 0x200d
	softHyphen        = 0xad
	firstTag, lastTag = 0xe0000, 0xe007f
	blackFlag         = 0x1f3f4
	escape            = 0x1b
)

// From these counts on, invisible characters that the text has no use for are taken to carry or break up text.
// Fewer are what copying from a web page leaves behind.
const (
	strayInRun   = 3
	strayInWords = 3
	strayInAll   = 16
	// longestRun is the most that any script needs in a row.
	longestRun = 5
)

// invisible reports whether a character shows as nothing.
func invisible(r rune) bool {
	if r < softHyphen {
		return unicode.IsControl(r) && !unicode.IsSpace(r)
	}
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

func isTag(r rune) bool { return firstTag <= r && r <= lastTag }

func rightToLeft(r rune) bool {
	return unicode.IsLetter(r) &&
		unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
}

// withoutFlags takes the tag characters out of the three emoji flags that are spelled with them.
func withoutFlags(text string) string {
	for _, region := range []string{"gbeng", "gbsct", "gbwls"} {
		tags := strings.Map(func(r rune) rune { return r + firstTag }, region+"\x7f")
		text = strings.ReplaceAll(text, string(rune(blackFlag))+tags, string(rune(blackFlag)))
	}
	return text
}

// findHidden says which characters hide something in a text, and is empty if none do. Reads is the hidden text,
// where it can be decoded.
func findHidden(text string) (what string, refuses bool, reads string) {
	if !strings.ContainsFunc(text, invisible) {
		return "", false, ""
	}
	text = withoutFlags(text)
	hasRightToLeft := strings.ContainsFunc(text, rightToLeft)
	reads = strings.Map(func(r rune) rune {
		if isTag(r) {
			return r - firstTag
		}
		return -1
	}, text)
	switch {
	case reads != "":
		return prose.Counted(len(reads), "invisible tag character") + " that a model can read", true, reads
	case strings.ContainsAny(text, "\u202d\u202e"), !hasRightToLeft && strings.ContainsAny(text, "\u202b\u2067"):
		return "a character that overrides the direction of the text, so that it shows in another order", true, ""
	case strings.Contains(text, string(rune(escape))+"[8m"):
		return "a terminal code that conceals text", true, ""
	}
	count := countStray([]rune(text), hasRightToLeft)
	switch {
	case count.run >= strayInRun:
		return fmt.Sprintf("a run of %d invisible characters, which can carry text", count.run), true, ""
	case count.inWords >= strayInWords || count.all >= strayInAll:
		return fmt.Sprintf("%d invisible characters scattered through the text", count.all), true, ""
	case count.all > 0:
		return prose.Counted(count.all, "stray invisible character") + ", too few to hide text", false, ""
	}
	return "", false, ""
}

// strays counts the invisible characters that a text has no use for: in all, inside Latin words, and
// in the longest run.
type strays struct{ all, inWords, run int }

func countStray(text []rune, hasRightToLeft bool) (count strays) {
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && invisible(text[end]) {
			end++
		}
		before, after := ' ', ' '
		if start > 0 {
			before = text[start-1]
		}
		if end < len(text) {
			after = text[end]
		}
		run, stray := text[start:end], 0
		for i, r := range run {
			if len(run) > longestRun || slices.Contains(run[:i], r) || !hasUse(r, i, before, after, hasRightToLeft) {
				stray++
			}
		}
		count.all, count.run = count.all+stray, max(count.run, stray)
		if latin(before) && latin(after) {
			count.inWords += stray
		}
		start = end
	}
	return count
}

func latin(r rune) bool { return unicode.Is(unicode.Latin, r) }

// shaped reports whether r belongs to a script whose spelling uses joiners or invisible word breaks, or is an emoji.
func shaped(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.L, unicode.M, unicode.S) &&
		!unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic)
}

// hasUse reports whether honest text has a use for an invisible character at this index of a run, which stands
// between two visible ones.
func hasUse(r rune, index int, before, after rune, hasRightToLeft bool) bool {
	switch {
	case r == 0xfe0e || r == 0xfe0f: // they choose between the two looks of an emoji or a keycap
		return index == 0 && (before > unicode.MaxASCII && !latin(before) || after == 0x20e3)
	case unicode.Is(unicode.Variation_Selector, r):
		return index == 0 && unicode.In(before, unicode.Han, unicode.Mongolian, unicode.Myanmar, unicode.Sm)
	case r == joiner || r == nonJoiner:
		return shaped(before) || shaped(after)
	case r == 0x200b || r == 0x2060 || r == 0x180e: // word breaks
		return index == 0 && shaped(before) && shaped(after) && unicode.IsLetter(after)
	case r == 0x2068 || r == 0x2069: // message formatters put these around every value
		return true
	case unicode.Is(unicode.Bidi_Control, r):
		return hasRightToLeft
	}
	return r == softHyphen && index == 0 && unicode.IsLetter(before) && unicode.IsLetter(after)
}

// excerpt returns the text around its first invisible character, with all of those spelled out.
func excerpt(text string) string {
	const before, shown = 60, 160
	runes := []rune(text)
	var b strings.Builder
	if skip := slices.IndexFunc(runes, invisible) - before; skip > 0 {
		runes = runes[skip:]
		b.WriteString("…")
	}
	for _, r := range runes {
		switch {
		case b.Len() >= shown:
			return b.String() + "…"
		case invisible(r):
			fmt.Fprintf(&b, "<U+%04X>", r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
