package bank

import (
	"slices"
	"strings"
	"unicode"
)

// maxProse bounds how much of a description or an error is read.
const maxProse = 4096

// stems is the words of a name or a sentence, lower-case and singular.
type stems []string

// stemsOf splits prose, snake_case or camelCase into distinct words, in lower case and singular.
func stemsOf(text string) stems {
	var all stems
	var word []rune
	previous := ' '
	for _, r := range clip(text, maxProse) + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if len(word) > 0 && (!inWord || unicode.IsUpper(r) && unicode.IsLower(previous)) {
			if stem := singular(string(word)); !slices.Contains(all, stem) {
				all = append(all, stem)
			}
			word = word[:0]
		}
		if previous = r; inWord {
			word = append(word, unicode.ToLower(r))
		}
	}
	return all
}

// singular strips a regular English plural ending from word.
func singular(word string) string {
	switch {
	case len(word) > 4 && strings.HasSuffix(word, "ies"):
		return word[:len(word)-3] + "y"
	case len(word) > 2 && strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss"):
		return word[:len(word)-1]
	}
	return word
}

// hasAny reports whether any stem is in a list that has a space on both sides
// of each word.
func (s stems) hasAny(list string) bool {
	return slices.ContainsFunc(s, func(stem string) bool { return strings.Contains(list, " "+stem+" ") })
}

// namesPath reports whether the words of a parameter's name say that it is a path.
func (s stems) namesPath() bool {
	return s.hasAny(pathWords) && (!s.hasAny(idWords) || s.hasAny(" path "))
}

func (s stems) countShared(o stems) (n int) {
	for _, stem := range s {
		n += oneIf(slices.Contains(o, stem))
	}
	return n
}

// What the words of a parameter's name, or of a tool's, suggest.
const (
	pathWords = " path file filename filepath dir directory dirname folder cwd root repo repository " +
		"workspace vault "
	locationWords = " source src destination dest dst target output input location project database db "
	folderWords   = " dir directory dirname folder cwd root repo repository workspace vault project "
	hostWords     = " host hostname domain server endpoint url uri href website site proxy webhook "
	idWords       = " id uuid guid uid handle identifier "
	nameLikeWords = " name key id title label slug identifier path "
	// A number called one of these makes a call wait, or do that much work.
	waitWords = " duration delay sleep wait pause interval "
	workWords = " count n k size length len limit max step iteration round cost repeat time depth num amount quantity" +
		" width height digit precision bit byte row column paragraph word sentence item sample total "
	createWords = " create add put set write save insert new store append register init start make import "
	readWords   = " get read list search find query show view describe fetch export stat info count check validate "
	deleteWords = " delete remove clear drop reset destroy close stop "
)

// clip cuts text to at most n bytes, between characters.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "")
}
