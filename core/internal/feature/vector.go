package feature

import (
	"bytes"
	"compress/zlib"
	"hash/fnv"
	"math"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// vector is a feature vector being filled. What does not apply stays zero.
type vector [Count]float64

// Features returns the paper's Count statistics of an answer (S23).
func (p Probe) Features(text string) []float32 {
	var v vector
	text = p.answerPart(text)
	seq := v.addContent(p, text)
	v.addFormat(p, text, len(seq.symbols))
	v[compressionRatio] = ratio(compressedSize(string(seq.symbols)), len(seq.symbols))
	out := make([]float32, Count)
	for i, x := range v {
		out[i] = float32(x)
	}
	return out
}

// Content returns the ContentCount features that say what was drawn rather
// than how it was laid out. A claim of substitution rests on these alone.
func (p Probe) Content(text string) []float32 {
	var v vector
	v.addContent(p, p.answerPart(text))
	out := make([]float32, 0, ContentCount)
	for i, x := range v {
		if isContent(i) {
			out = append(out, float32(x))
		}
	}
	return out
}

// addContent parses the answer and fills the features of its content. A number's symbols are its
// digits. The paper has no free words: a word's symbols are its letters, and a hash of it takes the
// place of the number, so that a tree can single it out.
func (v *vector) addContent(p Probe, text string) sequence {
	var seq sequence
	switch p.Parser {
	case Symbols:
		seq = newSequence(p.parseSymbols(text), p.Alphabet)
	case Number:
		if n, ok := firstInteger(text); ok {
			seq = newSequence([]rune(strconv.FormatInt(max(n, -n), 10)), digits)
			v.addNumber(n)
		}
	default:
		if word := normalizeWords(text); word != "" {
			seq = newSequence([]rune(word), "")
			hash := fnv.New32a()
			hash.Write([]byte(word))
			v.addNumber(int64(hash.Sum32() >> 8)) // 24 bits are exact in a float32
		}
	}
	v.addSequence(seq)
	return seq
}

// addNumber sets the features of a numeric answer: its value, logarithm, length, parity and last digits.
func (v *vector) addNumber(n int64) {
	size := max(n, -n)
	v[numberFound] = 1
	v[numberValue] = float64(n)
	if n > 0 {
		v[numberLog10] = math.Log10(float64(n))
	}
	v[numberDigits] = float64(len(strconv.FormatInt(size, 10)))
	v[numberParity] = float64(size % 2)
	v[numberMod10] = float64(size % 10)
	v[numberMod100] = float64(size % 100)
}

const (
	// alphaTextRun is the number of letters in a row that counts as prose.
	alphaTextRun   = 4
	maxInvalidRate = 0.25
)

// addFormat fills the features that say how the answer is laid out and whether it is what was asked
// for. parsed counts the symbols that were read from it.
func (v *vector) addFormat(p Probe, text string, parsed int) {
	var nonSpace, checked, invalid, letters int
	for _, r := range text {
		if !unicode.IsSpace(r) {
			nonSpace++
		}
		if letters++; !unicode.IsLetter(r) {
			letters = 0
		}
		if letters >= alphaTextRun {
			v[containsAlphaText] = 1
		}
		if !isSeparator(r) {
			checked++
			if !p.allowsRune(r) {
				invalid++
			}
		}
	}
	asked := max(p.Length, 1)
	if p.Parser != Symbols {
		parsed = min(parsed, 1)
	}
	v[alphabetSize] = float64(p.choices())
	v[responseChars] = float64(utf8.RuneCountInString(text))
	v[responseNonSpaceChars] = float64(nonSpace)
	v[containsNewline] = indicator(strings.Contains(text, "\n"))
	v[containsSpace] = indicator(strings.ContainsFunc(text, unicode.IsSpace))
	v[invalidChars] = float64(invalid)
	v[checkedChars] = float64(checked)
	v[invalidRate] = ratio(invalid, checked)
	v[parsedLen] = float64(parsed)
	v[exactLen] = indicator(parsed == asked)
	v[parseSuccess] = indicator(parsed > 0 && v[invalidRate] <= maxInvalidRate)
	v[lengthError] = float64(parsed - asked)
	v[absLengthError] = math.Abs(v[lengthError])
	v[relLengthError] = v[absLengthError] / float64(asked)
}

// allowsRune reports whether r may be part of a well-formed answer.
func (p Probe) allowsRune(r rune) bool {
	switch p.Parser {
	case Symbols:
		_, ok := p.toSymbol(r)
		return ok
	case Number:
		return isDigit(r)
	default:
		return isWordRune(r)
	}
}

// indicator returns 1 for true and 0 for false.
func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// ratio returns part/whole, or 0 if whole is 0.
func ratio(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// compressors are pooled because each holds about a megabyte of tables.
var compressors = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

func compressedSize(s string) int {
	w := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	var out bytes.Buffer
	w.Reset(&out)
	_, _ = w.Write([]byte(s)) // a buffer takes every write
	_ = w.Close()
	return out.Len()
}
