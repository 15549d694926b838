// Package prose holds the small pieces that messages and labels are made of.
package prose

import (
	"fmt"
	"math"
	"strings"
	"unicode"
)

// Counted returns a number with its noun, whose plural must end in a plain s.
func Counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// FirstLine returns text up to its first line break: of a failure, its cause.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// FirstWords returns the first count words of text that are made of letters alone and are no longer than
// maxWordBytes. It drops the punctuation after a word.
func FirstWords(text string, count, maxWordBytes int) string {
	var kept []string
	for word := range strings.FieldsSeq(text) {
		if len(kept) == count {
			break
		}
		word = strings.TrimRight(word, ".,:;")
		letters := !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
		if word != "" && len(word) <= maxWordBytes && letters {
			kept = append(kept, word)
		}
	}
	return strings.Join(kept, " ")
}

// Percent writes a share from 0 to 1 as a percentage. It gives whole numbers,
// but two significant digits below 10%, and one decimal above 99% or where that
// is exact, as in 97.5%. Only 0 is "0%", and only 1 is "100%".
func Percent(share float64) string {
	const slack = 1e-9 // for the rounding of floating-point arithmetic
	p, scale := 100*share, 1.0
	switch {
	case p > 0 && p < 0.01:
		return "<0.01%"
	case p > 99.9+slack && p < 100-slack:
		return ">99.9%"
	case p < 10:
		return fmt.Sprintf("%.2g%%", p)
	case p > 99 || math.Abs(10*p-math.Round(10*p)) < slack:
		scale = 10
	}
	return fmt.Sprintf("%g%%", math.Round(p*scale)/scale)
}
