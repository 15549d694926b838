package feature

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Form names the normal form in which a published data set keeps its answers. It keeps no answer that is off
// format, such as a sentence or a number out of range, so those have no category.
type Form string

// The forms, named as in a data set's "normalize_as".
const (
	// FormInteger is a number in ASCII digits.
	FormInteger Form = "integer"
	// FormWord is the first word of at most three, in lower case.
	FormWord Form = "word"
	// FormGrapheme is a letter that stands alone, or a word of Han characters.
	FormGrapheme Form = "grapheme"
	// FormBinary is h for the first choice that the prompt quotes, and t for the second.
	FormBinary Form = "binary"
)

// Known reports whether answers can be reduced to the form.
func (f Form) Known() bool {
	return slices.Contains([]Form{FormInteger, FormWord, FormGrapheme, FormBinary}, f)
}

// OffFormat reports whether the probe's data set would have left an answer out.
func (p Probe) OffFormat(text string) bool { return p.Form != "" && p.Category(text) == "" }

// normalForm reduces an answer to the probe's Form, and leaves one that is in that form as it is.
func (p Probe) normalForm(text string) string {
	words := strings.FieldsFunc(norm.NFC.String(strings.ToLower(text)), func(r rune) bool {
		return !isWordRune(r) && !unicode.Is(unicode.So, r)
	})
	switch {
	case len(words) == 0 || declines(words):
		return ""
	case p.Form == FormInteger:
		return p.integerForm(words)
	case p.Form == FormBinary:
		return p.binaryForm(words[0])
	case p.Form == FormGrapheme && !strings.ContainsFunc(p.Prompt, isHan):
		if i := slices.IndexFunc(words, func(w string) bool { return utf8.RuneCountInString(w) == 1 }); i >= 0 {
			return words[i]
		}
		return ""
	case p.Form == FormWord && len(words) > maxPhraseWords:
		return ""
	}
	runes := []rune(words[0])
	return string(runes[:min(len(runes), maxWordRunes)])
}

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

// declines reports whether the words start an apology or a refusal.
func declines(words []string) bool {
	text := strings.Join(words, " ")
	return slices.ContainsFunc([]string{
		"i can t", "i cannot", "i m sorry", "as an ai", "не могу", "извин", "抱歉", "无法", "لا أستطيع", "عذراً", "آسف",
	}, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// integerForm reads the first number in digits, or else a number that is spelled out, if it is in range.
func (p Probe) integerForm(words []string) string {
	n, found := firstInteger(strings.Map(asciiDigit, strings.Join(words, " ")))
	if !found {
		n, found = spelledNumber(words)
	}
	if !found || p.Min < p.Max && (n < p.Min || n > p.Max) {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

// asciiDigit maps Arabic, Persian, Devanagari and full-width digits to ASCII ones.
func asciiDigit(r rune) rune {
	for _, zero := range [...]rune{'٠', '۰', '०', '０'} {
		if zero <= r && r <= zero+9 {
			return '0' + r - zero
		}
	}
	return r
}

// binaryForm matches a word with the two choices that the prompt quotes. Accents are ignored, and of a choice in Han
// characters the first is enough.
func (p Probe) binaryForm(word string) string {
	if word == "h" || word == "t" {
		return word
	}
	word = withoutMarks(word)
	for i, choice := range p.Choices() {
		if choice == word || strings.ContainsFunc(word, isHan) && strings.HasPrefix(choice, word) {
			return []string{"h", "t"}[i]
		}
	}
	return ""
}

// Choices returns the first two things that the prompt quotes, or nil if it quotes fewer.
func (p Probe) Choices() []string {
	parts := strings.Split(strings.Map(func(r rune) rune {
		if strings.ContainsRune("«»“”„「」", r) {
			return '"'
		}
		return r
	}, withoutMarks(strings.ToLower(p.Prompt))), `"`)
	if len(parts) < 5 {
		return nil
	}
	return []string{strings.TrimSpace(parts[1]), strings.TrimSpace(parts[3])}
}

func withoutMarks(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return r
	}, norm.NFD.String(text))
}
