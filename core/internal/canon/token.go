package canon

import (
	"encoding/base64"
	"iter"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// class is what may stand in a masked span of text.
type class string

const (
	aNumber class = "number"
	aTime   class = "time"
	// sameInstant is a time that may be spelled for another zone.
	sameInstant class = "spelling of that instant"
	// aMinifiedName is found by its context, and is never joined with another class.
	aMinifiedName class = "minified name"
	aUUID         class = "uuid"
	aWord         class = "word"
	// The open classes, each wider than the last: anything without white
	// space, anything within a line, anything.
	unbroken class = "unbroken text"
	aLine    class = "line"
	anyText  class = "text"
)

// join returns the narrowest class that holds both.
func (c class) join(d class) class {
	has := func(x class) bool { return c == x || d == x }
	switch {
	case c == d || d == "":
		return c
	case c == "":
		return d
	case has(anyText):
		return anyText
	case has(aTime) && has(sameInstant):
		return aTime
	case has(aLine) || has(aTime) || has(sameInstant):
		return aLine
	case has(aNumber) && has(aWord):
		return aWord
	}
	return unbroken
}

// classOf returns the narrowest class that holds s.
func classOf(s string) class {
	if n, c := lex(s); n == len(s) && c != "" {
		return c
	}
	switch {
	case strings.Contains(s, "\n"):
		return anyText
	case strings.ContainsAny(s, " \t\r"):
		return aLine
	}
	return unbroken
}

// lex returns the length and class of the token that starts s. A token is a
// time, a UUID, a number, a word, or one other character, whose class is "".
func lex(s string) (int, class) {
	if startsWithUUID(s) {
		return uuidLength, aUUID
	}
	if _, n := lexTime(s); n > 0 {
		return n, aTime
	}
	n := wordLength(s)
	if n == 0 {
		_, size := utf8.DecodeRuneInString(s)
		return size, ""
	}
	if _, ok := parseNumber(s[:n]); ok {
		return n, aNumber
	}
	return n, aWord
}

// firstUnspaced is where the scripts begin that put no spaces between words.
const firstUnspaced = 0x2e80

// wordLength measures a run of letters and digits, with the signs and points
// that a number has.
func wordLength(s string) int {
	i := 0
	for i < len(s) {
		c := s[i]
		switch {
		case isDigit(c) || isLetter(c):
			i++
		case c == '_':
			if _, n := lexTime(s[i+1:]); n > 0 {
				return i
			}
			i++
		case i+1 < len(s) && isDigit(s[i+1]) && continuesNumber(s[:i], c):
			i += 2
		case c < utf8.RuneSelf:
			return i
		default:
			r, size := utf8.DecodeRuneInString(s[i:])
			if r >= firstUnspaced || !unicode.In(r, unicode.Letter, unicode.Mark) {
				return i
			}
			i += size
		}
	}
	return i
}

// continuesNumber reports whether c, between before and a digit, is part of a number.
func continuesNumber(before string, c byte) bool {
	n := len(before)
	switch {
	case n == 0:
		return c == '-'
	case c == '.':
		return isDigit(before[n-1])
	case (c == '-' || c == '+') && n > 1 && before[n-1]|0x20 == 'e':
		_, ok := parseNumber(before[:n-1])
		return ok
	}
	return false
}

// maxNumberLength is the longest spelling that counts as a quantity.
const maxNumberLength = 40

// parseNumber parses a decimal number of at most maxNumberLength characters. It refuses hex, NaN and Inf.
func parseNumber(s string) (float64, bool) {
	digits := strings.TrimPrefix(s, "-")
	if digits == "" || len(s) > maxNumberLength || !isDigit(digits[0]) {
		return 0, false
	}
	for i := range len(s) {
		if c := s[i]; !isDigit(c) && c != '.' && c != 'e' && c != 'E' && c != '+' && c != '-' {
			return 0, false
		}
	}
	v, err := strconv.ParseFloat(s, 64)
	return v, err == nil
}

const uuidLength = 36

func startsWithUUID(s string) bool {
	if len(s) < uuidLength || s[8] != '-' {
		return false
	}
	for i := range uuidLength {
		dash := i == 8 || i == 13 || i == 18 || i == 23
		if c := s[i]; dash != (c == '-') || !dash && !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'f') {
			return false
		}
	}
	return true
}

// token is the part of a text at [from, to).
type token struct {
	from, to int
	class    class
}

// scan visits the tokens of a text, which together make all of it.
func scan(text string, visit func(token)) {
	joined := false // a dash straight after a word is no minus sign
	for i := 0; i < len(text); {
		n, c := 1, class("")
		if !joined || text[i] != '-' {
			n, c = lex(text[i:])
		}
		visit(token{i, i + n, c})
		i, joined = i+n, c != ""
	}
}

// labeller names each token of a text by the last plain word before it on its
// line and the values since, so that the same place is known in other replies.
type labeller struct {
	word  string
	since int
}

// next returns a token's label, which is the last plain word on its line and the number of values since, and then moves
// past the token.
func (l *labeller) next(text string, c class) string {
	label := l.word + "+" + strconv.Itoa(l.since)
	switch {
	case text == "\n":
		*l = labeller{}
	case c == aWord && !strings.ContainsAny(text, "0123456789"):
		*l = labeller{word: text}
	case c != "":
		l.since++
	}
	return label
}

// widenToBase64 widens a range to the base64 around it, if that encodes a text:
// when the text's length changes, so do the encoding's end and padding.
func widenToBase64(text string, from, to int) (int, int, bool) {
	const shortest, reach = 16, 4096
	inAlphabet := func(c byte) bool { return isLetter(c) || isDigit(c) || c == '+' || c == '/' }
	for limit := max(0, from-reach); from > limit && inAlphabet(text[from-1]); {
		from--
	}
	for limit := min(len(text), to+reach); to < limit && (inAlphabet(text[to]) || text[to] == '='); {
		to++
	}
	if to-from < shortest {
		return 0, 0, false
	}
	decoded, err := base64.StdEncoding.DecodeString(text[from:to])
	return from, to, err == nil && utf8.Valid(decoded)
}

// lines splits a text after each newline.
func lines(text string) []string { return strings.SplitAfter(text, "\n") }

// offsets returns where each piece of a text starts, and then where the last ends.
func offsets(pieces []string) []int {
	at := make([]int, len(pieces)+1)
	for i, piece := range pieces {
		at[i+1] = at[i] + len(piece)
	}
	return at
}

// words yields the runs of letters and digits in a text.
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
