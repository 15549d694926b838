package answers

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"touchstone/core/internal/mcp"
)

// words splits a name in snake or camel case into lower-case words. There is always at least one.
func words(name string) []string {
	var spaced strings.Builder
	spaced.Grow(len(name) + 4)
	afterLower := false
	for _, r := range name {
		if afterLower && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		afterLower = unicode.IsLower(r)
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	if all := strings.Fields(spaced.String()); len(all) > 0 {
		return all
	}
	return []string{""}
}

// wordSet is a set of lower-case words.
type wordSet map[string]bool

// setOf returns the set of the words in a space-separated list.
func setOf(spaced string) wordSet {
	set := wordSet{}
	for _, word := range strings.Fields(spaced) {
		set[word] = true
	}
	return set
}

// inName reports whether any word of a name is in the set.
func (s wordSet) inName(name string) bool {
	return slices.ContainsFunc(words(name), func(word string) bool { return s[word] })
}

var (
	// A field with one of these words reports trouble, or makes a client wait or ask again.
	errorOrPagingWords = setOf(`error errors err errcode errmsg errno fail failed failure failures fault exception
		warning warnings next cursor more continuation continue marker truncated incomplete retry wait delay interval
		timeout redirect offset pending`)
	countWords  = setOf(`count total pages page size length limit index num`)
	numberWords = setOf(`number score price amount rating duration width height lat lng lon latitude longitude
		percent percentage rank position tokens seconds ms cost quantity temperature distance`)
	booleanPrefixes = setOf(`is has can should`)
	trueWords       = setOf(`ok success successful succeeded done complete completed finished ready valid ` +
		`active enabled`)
	dateWords   = setOf(`at date time timestamp datetime created updated modified published due since`)
	urlWords    = setOf(`url uri href link permalink website homepage urls links citations`)
	statusWords = setOf(`status state`)
	// goodValues are the values of a status that let a client go on, the best first.
	goodValues = strings.Fields(`completed succeeded success successful complete done finished ok ready 200 0 1 active`)
)

// kindOfName returns the kind that a field's name suggests.
func kindOfName(name string) kind {
	all := words(name)
	last := lastOf(all)
	switch {
	case len(all) > 1 && booleanPrefixes[all[0]], trueWords[last]:
		return boolean
	case countWords[last], numberWords[last], all[0] == "total", all[0] == "num", last == "code" && len(all) == 1:
		return number
	case isPlural(last):
		return list
	}
	return text
}

// formatOfName guesses from a field's name whether it holds a url, datetime, email or uuid. It returns "" for none.
func formatOfName(name string) string {
	switch last := lastOf(words(name)); {
	case urlWords[last]:
		return "url"
	case dateWords[last], strings.HasPrefix(name, "date"):
		return "datetime"
	case last == "email", last == "uuid":
		return last
	}
	return ""
}

// value returns the JSON of a made-up string, number or boolean, and its mark: the text by which it can be recognised
// in a reply or a request. A value that must be an ordinary one, such as a count, has no mark.
func (p valueAt) value() (encoded, mark string) {
	name := p.name()
	last, trouble := lastOf(words(name)), errorOrPagingWords.inName(name)
	mark = markPrefix + strings.Trim(strings.Map(markRune, strings.Join(p.path, "-")), "-")
	if mark == markPrefix {
		mark += "text"
	}
	hash := crc32.ChecksumIEEE([]byte(mark))
	switch {
	case p.fixed != nil:
		return string(p.fixed), ""
	case p.kind == boolean:
		return strconv.FormatBool(trueWords[last] && !trouble || last == "last"), ""
	case p.kind == number:
		return numberValue(name, hash)
	case trouble && p.format == "":
		return `""`, ""
	case statusWords[last] && p.format == "":
		return `"completed"`, ""
	}
	value, mark := textValue(cmp.Or(p.format, formatOfName(name)), mark, hash)
	return string(mcp.Quote(value)), strings.ToLower(mark)
}

// numberValue returns the JSON and the mark of a made-up number.
func numberValue(name string, hash uint32) (encoded, mark string) {
	switch last := lastOf(words(name)); {
	case errorOrPagingWords.inName(name), last == "code":
		return "0", ""
	case statusWords[last]:
		return "200", ""
	case countWords.inName(name):
		return "1", ""
	case dateWords[last]:
		mark = strconv.FormatInt(pastTime(hash).Unix(), 10)
	default:
		mark = strconv.Itoa(10000 + int(hash%90000))
	}
	return mark, mark
}

// textValue returns a made-up text in a format, and the part of it to look for in a reply.
func textValue(format, mark string, hash uint32) (value, shown string) {
	switch format {
	case "url", "uri":
		return "https://api.example.com/" + mark, mark
	case "email":
		return mark + "@example.com", mark
	case "uuid", "guid":
		return fmt.Sprintf("%08x-0000-4000-8000-000000000000", hash), fmt.Sprintf("%08x", hash)
	case "datetime", "date-time":
		return pastTime(hash).Format(time.RFC3339), pastTime(hash).Format(time.DateOnly)
	case "date":
		return pastTime(hash).Format(time.DateOnly), pastTime(hash).Format(time.DateOnly)
	case "digits":
		digits := strconv.Itoa(10000 + int(hash%90000))
		return digits, digits
	}
	return mark, mark
}

// pastTime returns noon of a day between 2010 and 2019.
func pastTime(hash uint32) time.Time {
	return time.Date(2010, 1, 1+int(hash%3650), 12, 0, 0, 0, time.UTC)
}

// markRune is a mapping for strings.Map that keeps the characters of an ASCII name and hyphens, and drops the rest.
func markRune(r rune) rune {
	if r == '-' || r <= unicode.MaxASCII && isNameByte(byte(r)) {
		return r
	}
	return -1
}

var markPattern = regexp.MustCompile(markPrefix + `[\w-]+|\b(201\d-\d\d-\d\d|[0-9a-f]{8}\b|\d{10}|\d\d,?\d{3})`)

// marksIn returns the parts of a text that look like marks, the recognisable values put into made-up answers.
func marksIn(text string) wordSet {
	marks := wordSet{}
	for _, mark := range markPattern.FindAllString(strings.ToLower(text), -1) {
		marks[strings.ReplaceAll(mark, ",", "")] = true
	}
	return marks
}

// shownIn reports whether the tool repeated this value, given the marks found in its output.
func (p valueAt) shownIn(marks wordSet) bool {
	if p.kind == object || p.kind == list {
		return false
	}
	_, mark := p.value()
	return marks[mark]
}

// bestValue returns, of several JSON values, the one most likely to let a client go on, and whether it is a known one.
func bestValue(values []string) (best string, known bool) {
	for _, good := range goodValues {
		for _, value := range values {
			if strings.EqualFold(strings.Trim(value, `"`), good) {
				return value, true
			}
		}
	}
	for _, value := range values {
		if !errorOrPagingWords.inName(value) {
			return value, false
		}
	}
	return lastOf(values), false
}
