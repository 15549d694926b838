// Package feature holds the questions put to a language model and reads its
// answers: as a category for counting, and as a vector of statistics for a
// classifier.
package feature

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Parser names a way to read an answer.
type Parser string

// The parsers.
const (
	// Symbols reads Length characters of Alphabet.
	Symbols Parser = "symbols"
	// Number reads the first integer.
	Number Parser = "number"
	// Word reads a short free answer, in any script.
	Word Parser = "word"
)

// Limits on a probe.
const (
	MaxAlphabet = 256
	MaxLength   = 1024
)

// Probe is one prompt and the way to read its answers.
type Probe struct {
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	System string `json:"system,omitempty"`
	Parser Parser `json:"parser"`
	// Alphabet and Length say what a Symbols probe asks for. Letters match in
	// either case unless the alphabet holds both.
	Alphabet string `json:"alphabet,omitempty"`
	Length   int    `json:"length,omitempty"`
	// Min and Max bound what a Number probe asks for. Answers outside still count.
	Min int64 `json:"min,omitempty"`
	Max int64 `json:"max,omitempty"`
	// Marker, when set, says that the answer is embedded in other text: only
	// what follows Marker on its line is read.
	Marker string `json:"marker,omitempty"`
	// Form, when set, is how a published data set reduced its answers to this prompt. It then reads them in
	// place of Parser.
	Form Form `json:"form,omitempty"`
	// MaxTokens caps the answer.
	MaxTokens int `json:"max_tokens"`
}

// Sequence reports whether the probe asks for several symbols, so that whole
// answers rarely repeat.
func (p Probe) Sequence() bool { return p.Parser == Symbols && p.Length > 1 }

// Validate reports what keeps the probe from being asked and read.
func (p Probe) Validate() error {
	switch {
	case p.ID == "":
		return errors.New(`"id" is missing`)
	case strings.TrimSpace(p.Prompt) == "":
		return errors.New(`"prompt" is missing`)
	case p.MaxTokens < 1:
		return errors.New(`"max_tokens" must be positive`)
	case p.Form != "" && !p.Form.Known():
		return fmt.Errorf(`"form" is %q, not integer, word, grapheme or binary`, p.Form)
	}
	switch p.Parser {
	case Symbols:
		return p.validateSymbols()
	case Number:
		if p.Min > p.Max {
			return errors.New(`"min" is above "max"`)
		}
	case Word:
	default:
		return fmt.Errorf(`"parser" is %q, not symbols, number or word`, p.Parser)
	}
	return nil
}

// validateSymbols checks the alphabet and the length of a probe that asks for a sequence of symbols.
func (p Probe) validateSymbols() error {
	if n := utf8.RuneCountInString(p.Alphabet); n < 2 || n > MaxAlphabet {
		return fmt.Errorf(`"alphabet" must hold 2 to %d characters`, MaxAlphabet)
	}
	for i, r := range p.Alphabet {
		if isSeparator(r) {
			return fmt.Errorf(`"alphabet" holds %q, which is read as a separator`, r)
		}
		if strings.IndexRune(p.Alphabet, r) != i {
			return fmt.Errorf(`"alphabet" holds %q twice`, r)
		}
	}
	if p.Length < 1 || p.Length > MaxLength {
		return fmt.Errorf(`"length" must be 1 to %d`, MaxLength)
	}
	return nil
}

// tokenCap is the paper's cap for an answer of length symbols (S22).
func tokenCap(length int) int {
	if length <= 1 {
		return 48
	}
	return max(72, 3*length+40)
}
