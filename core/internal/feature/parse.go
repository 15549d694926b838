package feature

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Limits on reading an answer. What lies past them is ignored.
const (
	maxAnswerBytes = 16 << 10
	maxWordRunes   = 48
	maxPhraseWords = 3
	maxDigits      = 18
)

// Category reduces an answer to its content, so that "**Blue.**" and "blue"
// count as one. It is empty when the answer holds nothing of the kind asked for.
func (p Probe) Category(text string) string {
	text = p.answerPart(text)
	if p.Form != "" {
		return p.normalForm(text)
	}
	switch p.Parser {
	case Symbols:
		return string(p.parseSymbols(text))
	case Number:
		if n, ok := firstInteger(text); ok {
			return strconv.FormatInt(n, 10)
		}
		return ""
	default:
		return normalizeWords(text)
	}
}

// answerPart returns the part of a reply that answers the probe: the line after its Marker if it has
// one, and at most maxAnswerBytes.
func (p Probe) answerPart(text string) string {
	text = text[:min(len(text), maxAnswerBytes)]
	if p.Marker == "" {
		return text
	}
	for i := 0; i+len(p.Marker) <= len(text); i++ {
		if strings.EqualFold(text[i:i+len(p.Marker)], p.Marker) {
			text = text[i+len(p.Marker):]
			break
		}
	}
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

func isSeparator(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(",;-_|`*\"'[]().", r)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

// toSymbol returns r in the case that the alphabet has it in, and false if it is not in the alphabet.
func (p Probe) toSymbol(r rune) (rune, bool) {
	for _, form := range [...]rune{r, unicode.ToLower(r), unicode.ToUpper(r)} {
		if strings.ContainsRune(p.Alphabet, form) {
			return form, true
		}
	}
	return 0, false
}

// parseSymbols returns the symbols that an answer gives. Of a sequence it takes the longest stretch of
// symbols and separators, which leaves out the 8 of "Here are 8 digits:".
func (p Probe) parseSymbols(text string) []rune {
	if p.Length <= 1 {
		return p.singleSymbol(text)
	}
	var best, stretch []rune
	for _, r := range text {
		if s, ok := p.toSymbol(r); ok {
			stretch = append(stretch, s)
		} else if !isSeparator(r) {
			stretch = nil
		}
		if len(stretch) > len(best) {
			best = stretch
		}
	}
	return best
}

// singleSymbol prefers the last symbol that stands alone, as in "I pick q", to
// the first that is part of a word, as in "Heads".
func (p Probe) singleSymbol(text string) []rune {
	words := strings.FieldsFunc(text, func(r rune) bool { return isSeparator(r) && r != '\'' || r == ':' || r == '!' })
	for _, word := range slices.Backward(words) {
		if runes := []rune(strings.Trim(word, "'")); len(runes) == 1 {
			if s, ok := p.toSymbol(runes[0]); ok {
				return []rune{s}
			}
		}
	}
	for _, r := range text {
		if s, ok := p.toSymbol(r); ok {
			return []rune{s}
		}
	}
	return nil
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// firstInteger returns the first run of digits in text, with its minus sign.
func firstInteger(text string) (int64, bool) {
	start := strings.IndexFunc(text, isDigit)
	if start < 0 {
		return 0, false
	}
	var n int64
	for i := start; i < min(len(text), start+maxDigits) && isDigit(rune(text[i])); i++ {
		n = 10*n + int64(text[i]-'0')
	}
	if strings.HasSuffix(text[:start], "-") || strings.HasSuffix(text[:start], "−") {
		n = -n
	}
	return n, true
}

// normalizeWords puts a free answer in lower case and drops its punctuation. Of a sentence it keeps
// the first word, since whole sentences would never repeat.
func normalizeWords(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !isWordRune(r) && !unicode.Is(unicode.So, r)
	})
	if len(words) > maxPhraseWords {
		words = words[:1]
	}
	runes := []rune(strings.Join(words, " "))
	return strings.TrimSpace(string(runes[:min(len(runes), maxWordRunes)]))
}
