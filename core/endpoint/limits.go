package endpoint

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Limits on a config file. They are checked before a parser sees it, since parsers take many times a file's size.
const (
	// maxJSONFile is large because Claude Code keeps its history in its config.
	maxJSONFile = 128 << 20
	// maxSmallFile bounds a TOML, YAML or .env file, and a file that holds a secret.
	maxSmallFile = 1 << 20

	maxLevels     = 100
	maxJSONValues = 500_000
	// maxValues bounds YAML, TOML, and JSON that has comments or trailing commas.
	maxValues = 200_000

	// The TOML parser keeps the whole path of every key.
	maxTOMLLevels    = 32
	maxTOMLKeys      = 20_000
	maxTOMLKeyLength = 1024
)

func sizeLimit(path string) int64 {
	if slices.Contains([]string{".toml", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))) {
		return maxSmallFile
	}
	return maxJSONFile
}

func overLimit(text string, offset, limit int, unit string) error {
	return fmt.Errorf("line %d: the file is over the limit of %d %s", lineAt(text, offset), limit, unit)
}

// checkJSONLimits fails on JSON, with or without comments, that is too deep or has too many values.
func checkJSONLimits(text string, maxValues int) error {
	depth, values := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			i = skipTo(text, i+1, `"`, true)
		case c == '/' && strings.HasPrefix(text[i:], "//"):
			i = skipTo(text, i+2, "\n", false)
		case c == '/' && strings.HasPrefix(text[i:], "/*"):
			i = skipTo(text, i+2, "*/", false)
		case c == '{' || c == '[':
			depth, values = depth+1, values+1
		case c == '}' || c == ']':
			depth--
		case c == ',':
			values++
		}
		if depth > maxLevels {
			return overLimit(text, i, maxLevels, "levels")
		}
		if values > maxValues {
			return overLimit(text, i, maxValues, "values")
		}
	}
	return nil
}

// skipTo returns the index of the last byte of the first end at or after from, or that of the text's last byte.
func skipTo(text string, from int, end string, escapes bool) int {
	for i := from; i < len(text); i++ {
		if escapes && text[i] == '\\' {
			i++
		} else if text[i] == end[0] && strings.HasPrefix(text[i:], end) {
			return i + len(end) - 1
		}
	}
	return len(text) - 1
}

// checkSmallFile fails on TOML or YAML that is too large, or has too many lines and commas to keep to maxValues.
func checkSmallFile(text string) error {
	if len(text) > maxSmallFile {
		return fmt.Errorf("it is not JSON, and is larger than the limit of %d MiB for TOML and YAML", maxSmallFile>>20)
	}
	if strings.Count(text, ",")+strings.Count(text, "\n") > maxValues {
		return fmt.Errorf("it is over the limit of %d values", maxValues)
	}
	return nil
}

// keyPath measures a TOML key together with the tables that it lies in.
type keyPath struct{ levels, length int }

// tomlScanner follows the keys of a TOML text. It leaves errors of syntax to the parser.
type tomlScanner struct {
	table, key keyPath
	open       []openBracket
	inValue    bool
	keys       int
}

// openBracket is an array or an inline table, with the key that it is the value of.
type openBracket struct {
	key     keyPath
	isArray bool
}

// checkTOMLLimits fails on TOML whose keys are too deep, too long or too many.
func checkTOMLLimits(text string) error {
	var s tomlScanner
	for i := 0; i < len(text); i++ {
		start := i
		switch c := text[i]; c {
		case '#':
			i = skipTo(text, i, "\n", false)
			s.step('\n', 0)
		case '"', '\'':
			i = tomlStringEnd(text, i)
			s.step(c, i+1-start)
		default:
			s.step(c, 1)
		}
		switch {
		case s.key.levels > maxTOMLLevels:
			return overLimit(text, start, maxTOMLLevels, "levels")
		case s.key.length > maxTOMLKeyLength:
			return overLimit(text, start, maxTOMLKeyLength, "bytes in a key")
		case s.keys > maxTOMLKeys:
			return overLimit(text, start, maxTOMLKeys, "keys")
		}
	}
	return nil
}

// tomlStringEnd returns the index of the quote that closes the string at start.
func tomlStringEnd(text string, start int) int {
	quote := text[start : start+1]
	if !strings.HasPrefix(text[start:], quote+quote+quote) {
		return skipTo(text, start+1, quote, quote == `"`)
	}
	end := skipTo(text, start+3, quote+quote+quote, quote == `"`)
	for strings.HasPrefix(text[end+1:], quote) { // the string itself may end with quotes
		end++
	}
	return end
}

// step takes one character, or a whole string of the given size by its opening quote.
func (s *tomlScanner) step(c byte, size int) {
	last := len(s.open) - 1
	switch {
	case c == ' ' || c == '\t':
	case c == '\n' && last < 0:
		s.key, s.inValue = s.table, false
	case s.inValue && (c == '[' || c == '{'):
		s.key.levels++
		s.open, s.inValue = append(s.open, openBracket{s.key, c == '['}), c == '['
	case last >= 0 && c == ',':
		s.key, s.inValue = s.open[last].key, s.open[last].isArray
	case last >= 0 && (c == ']' || c == '}'):
		s.open, s.inValue = s.open[:last], true
	case s.inValue:
	case c == '[':
		s.key = keyPath{}
	case c == ']':
		s.table, s.keys = s.key, s.keys+1
	case c == '.' || c == '=':
		s.key.levels, s.keys, s.inValue = s.key.levels+1, s.keys+1, c == '='
	default:
		s.key.length += size
	}
}
