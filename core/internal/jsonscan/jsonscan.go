// Package jsonscan checks JSON and finds where its values begin and end,
// without decoding them. Number spellings, repeated keys and halves of
// surrogate pairs therefore stay as they were written.
//
// It stands in for jsontext (github.com/go-json-experiment/json v1.27.2), whose
// decoded strings make all such halves equal. Reading only raw values avoids
// that, but took 1.8 times the processor time for a small message and 1.2 times
// for a call with a reply of 1 MB.
//
// A function that takes the index at which to start returns the index after
// what it read, or a negative number if that is not valid.
package jsonscan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
)

// MaxDepth is how deeply a value may nest.
const MaxDepth = 1000

// The results that are no index.
const (
	Invalid = -1
	tooDeep = -2
)

var (
	errInvalid = errors.New("not valid JSON")
	errTooDeep = fmt.Errorf("JSON nested deeper than the limit of %d", MaxDepth)
)

// Check returns an error unless b is one JSON value.
func Check(b []byte) error { return CheckEnd(b, Value(b, SkipSpace(b, 0))) }

// Members calls visit with each member of the object b, up to the first error.
// Keys keep their quotes, and keys and values share b's bytes.
func Members(b []byte, visit func(key, value []byte)) error {
	return CheckEnd(b, Object(b, SkipSpace(b, 0), func(keyStart, keyEnd, start int) int {
		end := scanValue(b, start, 1)
		if end >= 0 {
			visit(b[keyStart:keyEnd], b[start:end:end])
		}
		return end
	}))
}

// Elements calls visit with each value of the array b, up to the first error.
func Elements(b []byte, visit func(value []byte)) error {
	return CheckEnd(b, Array(b, SkipSpace(b, 0), func(start int) int {
		end := scanValue(b, start, 1)
		if end >= 0 {
			visit(b[start:end:end])
		}
		return end
	}))
}

// Value skips a value of any type.
func Value(b []byte, i int) int { return scanValue(b, i, 0) }

// Object reads an object, and leaves each member's value to read, which returns
// where that ends. The member's key, with its quotes, is b[keyStart:keyEnd].
func Object(b []byte, i int, read func(keyStart, keyEnd, start int) int) int {
	return scanObject(b, i, 0, read)
}

// Array reads an array, and leaves each value to read, which returns where that ends.
func Array(b []byte, i int, read func(start int) int) int { return scanArray(b, i, 0, read) }

// SkipSpace skips any white space.
func SkipSpace(b []byte, i int) int {
	for i < len(b) && (b[i] == ' ' || b[i] == '\n' || b[i] == '\r' || b[i] == '\t') {
		i++
	}
	return i
}

// CheckEnd returns an error unless a value ended at end and only white space follows.
func CheckEnd(b []byte, end int) error {
	switch {
	case end == tooDeep:
		return errTooDeep
	case end < 0 || SkipSpace(b, end) != len(b):
		return errInvalid
	}
	return nil
}

// scanValue returns the index after the JSON value that starts at b[i], or a negative error code.
func scanValue(b []byte, i, depth int) int {
	if i >= len(b) {
		return Invalid
	}
	switch b[i] {
	case '"':
		return scanString(b, i)
	case '{':
		return scanObject(b, i, depth, nil)
	case '[':
		return scanArray(b, i, depth, nil)
	case 't':
		return scanWord(b, i, "true")
	case 'f':
		return scanWord(b, i, "false")
	case 'n':
		return scanWord(b, i, "null")
	}
	return scanNumber(b, i)
}

// scanObject is Object at a depth. Without read, it skips the values.
func scanObject(b []byte, i, depth int, read func(keyStart, keyEnd, start int) int) int {
	if i >= len(b) || b[i] != '{' {
		return Invalid
	}
	if depth >= MaxDepth {
		return tooDeep
	}
	if i = SkipSpace(b, i+1); i < len(b) && b[i] == '}' {
		return i + 1
	}
	for {
		keyEnd := scanString(b, i)
		if keyEnd < 0 {
			return keyEnd
		}
		colon := SkipSpace(b, keyEnd)
		if colon >= len(b) || b[colon] != ':' {
			return Invalid
		}
		start := SkipSpace(b, colon+1)
		var end int
		if read != nil {
			end = read(i, keyEnd, start)
		} else {
			end = scanValue(b, start, depth+1)
		}
		if end < 0 {
			return end
		}
		if i = SkipSpace(b, end); i >= len(b) || b[i] != ',' {
			return scanWord(b, i, "}")
		}
		i = SkipSpace(b, i+1)
	}
}

// scanArray is Array at a depth. Without read, it skips the values.
func scanArray(b []byte, i, depth int, read func(start int) int) int {
	if i >= len(b) || b[i] != '[' {
		return Invalid
	}
	if depth >= MaxDepth {
		return tooDeep
	}
	if i = SkipSpace(b, i+1); i < len(b) && b[i] == ']' {
		return i + 1
	}
	for {
		var end int
		if read != nil {
			end = read(i)
		} else {
			end = scanValue(b, i, depth+1)
		}
		if end < 0 {
			return end
		}
		if i = SkipSpace(b, end); i >= len(b) || b[i] != ',' {
			return scanWord(b, i, "]")
		}
		i = SkipSpace(b, i+1)
	}
}

// scanString returns the index after the JSON string that starts at b[i], or Invalid.
func scanString(b []byte, i int) int {
	if i >= len(b) || b[i] != '"' {
		return Invalid
	}
	for i++; ; {
		for ; i+8 <= len(b); i += 8 {
			if marks := markSpecial(binary.LittleEndian.Uint64(b[i : i+8])); marks != 0 {
				i += bits.TrailingZeros64(marks) / 8
				break
			}
		}
		for i < len(b) && b[i] >= ' ' && b[i] != '"' && b[i] != '\\' {
			i++
		}
		if i >= len(b) || b[i] != '\\' {
			return scanWord(b, i, `"`)
		}
		if i = scanEscape(b, i+1); i < 0 {
			return i
		}
	}
}

// markSpecial sets the top bit of the first of eight bytes that is a quote, a backslash or a control character,
// and no bit below it. Subtracting n from a byte sets its top bit if it was below n.
func markSpecial(word uint64) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	special := (word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)
	return special &^ word & tops
}

// scanEscape returns the index after an escape whose backslash is at b[i-1], or Invalid.
func scanEscape(b []byte, i int) int {
	if i >= len(b) {
		return Invalid
	}
	switch b[i] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return i + 1
	case 'u':
		if i+5 > len(b) {
			return Invalid
		}
		for _, c := range b[i+1 : i+5] {
			if c-'0' > 9 && c|0x20-'a' > 5 {
				return Invalid
			}
		}
		return i + 5
	}
	return Invalid
}

func scanWord(b []byte, i int, word string) int {
	if end := i + len(word); end <= len(b) && string(b[i:end]) == word {
		return end
	}
	return Invalid
}

// scanNumber returns the index after the JSON number that starts at b[i], or Invalid.
func scanNumber(b []byte, i int) int {
	if b[i] == '-' {
		i++
	}
	if i < len(b) && b[i] == '0' {
		i++
	} else if i = scanDigits(b, i); i < 0 {
		return i
	}
	if i < len(b) && b[i] == '.' {
		if i = scanDigits(b, i+1); i < 0 {
			return i
		}
	}
	if i < len(b) && b[i]|0x20 == 'e' {
		if i++; i < len(b) && (b[i] == '+' || b[i] == '-') {
			i++
		}
		return scanDigits(b, i)
	}
	return i
}

// scanDigits returns the index after a run of digits, or Invalid if there is none.
func scanDigits(b []byte, start int) int {
	i := start
	for i < len(b) && b[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return Invalid
	}
	return i
}
