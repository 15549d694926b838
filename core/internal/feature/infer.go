package feature

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

const (
	// inferShare is how many of the answers must have a shape for it to be the probe's.
	inferShare = 0.8
	// Digit strings up to this length are numbers, unless they are bits or have leading zeros.
	maxNumberDigits = 6
	minSequence     = 4
	// Strings of letters are sequences only over an alphabet this small.
	maxLetterAlphabet = 4
)

// Infer makes a probe of an unfamiliar prompt, choosing its parser from the
// shape of its answers. The order of the answers does not matter.
func Infer(id, prompt string, answers []string) Probe {
	p := Probe{ID: id, Prompt: prompt, Parser: Word, MaxTokens: tokenCap(1)}
	var compact []string
	var numbers []int64
	for _, answer := range answers {
		answer = strings.Trim(p.answerPart(answer), " \t\r\n.*`\"'")
		if answer == "" {
			continue
		}
		compact = append(compact, strings.Join(strings.FieldsFunc(answer, isSeparator), ""))
		if n, err := strconv.ParseInt(answer, 10, 64); err == nil {
			numbers = append(numbers, n)
		}
	}
	if alphabet, length, ok := inferSequence(compact); ok {
		p.Parser, p.Alphabet, p.Length, p.MaxTokens = Symbols, alphabet, length, tokenCap(length)
	} else if isMost(len(numbers), len(compact)) {
		p.Parser, p.Min, p.Max = Number, slices.Min(numbers), slices.Max(numbers)
	}
	return p
}

// isMost reports whether some is at least inferShare of all.
func isMost(some, all int) bool { return some > 0 && float64(some) >= inferShare*float64(all) }

// inferSequence looks for strings of one usual length over a small alphabet.
func inferSequence(answers []string) (alphabet string, length int, ok bool) {
	if len(answers) == 0 {
		return "", 0, false
	}
	lengths := make([]int, len(answers))
	for i, answer := range answers {
		lengths[i] = len(answer)
	}
	slices.Sort(lengths)
	length = lengths[len(lengths)/2]
	if length < minSequence || length > MaxLength {
		return "", 0, false
	}
	mostlyWithin := func(alphabet string) bool {
		return isMost(count(answers, func(a string) bool { return strings.Trim(a, alphabet) == "" }), len(answers))
	}
	switch {
	case mostlyWithin(bits):
		return bits, length, true
	case mostlyWithin(digits):
		padded := count(answers, func(a string) bool { return len(a) > 1 && a[0] == '0' })
		return digits, length, length > maxNumberDigits || padded > 0
	case mostlyWithin(digits+"abcdefABCDEF") && length > maxNumberDigits:
		return digits + "abcdef", length, true
	}
	return inferLetters(answers, length)
}

// inferLetters returns the alphabet of answers that are sequences of a few letters, such as HTTH. To
// tell those from one word that is often repeated, it requires more different answers than letters.
func inferLetters(answers []string, length int) (string, int, bool) {
	letters, distinct := map[rune]bool{}, map[string]bool{}
	for _, answer := range answers {
		if len(answer) == length {
			distinct[strings.ToUpper(answer)] = true
			for _, r := range strings.ToUpper(answer) {
				letters[r] = true
			}
		}
	}
	ok := len(letters) >= 2 && len(letters) <= maxLetterAlphabet && len(distinct) > len(letters)
	return string(slices.Sorted(maps.Keys(letters))), length, ok
}

// count returns how many answers satisfy match.
func count(answers []string, match func(string) bool) int {
	n := 0
	for _, answer := range answers {
		if match(answer) {
			n++
		}
	}
	return n
}
