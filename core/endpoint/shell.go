package endpoint

import (
	"fmt"
	"os"
	"strings"

	"touchstone/core"
)

// splitCommand cuts a command line into words as a POSIX shell would. Variables are
// kept for later as ${NAME}, and a quoted "${" is kept as "$${".
func splitCommand(line string) ([]string, error) {
	var (
		words  []string
		word   strings.Builder
		inWord bool
		quote  byte
	)
	for i := 0; i < len(line); i++ {
		c := line[i]
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			word.WriteString(literalAt(line, i))
		case c == '\\' && i+1 < len(line) && escapes(quote, line[i+1]):
			i++
			if line[i] == '\n' {
				continue
			}
			word.WriteString(literalAt(line, i))
		case c == '$':
			text, size := variableAt(line[i:])
			word.WriteString(text)
			i += size - 1
		case quote != 0:
			word.WriteByte(c)
		case c == '\'' || c == '"':
			quote = c
		case strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
			continue
		case !inWord && strings.IndexByte("|&;<>", c) >= 0:
			return nil, core.WithRemedy(fmt.Errorf("the command holds %q, but is not run by a shell", c),
				`quote it, or write "cmd:sh -c '…'"`)
		case c == '~' && !inWord && strings.HasPrefix(line[i+1:], "/"):
			word.WriteString("${userHome}")
		default:
			word.WriteByte(c)
		}
		inWord = true
	}
	if quote != 0 {
		return nil, core.WithRemedy(
			fmt.Errorf("the command opens a %c quote and never closes it", quote), "close the quote",
		)
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}

// escapes reports whether a backslash makes next literal. On Windows it is
// otherwise a path separator.
func escapes(quote, next byte) bool {
	if os.PathSeparator == '\\' {
		return next == '"'
	}
	return quote == 0 || strings.IndexByte("\"\\$`\n", next) >= 0
}

// literalAt returns the quoted byte at i, doubling the $ of a "${" so that it is not expanded later.
func literalAt(line string, i int) string {
	if strings.HasPrefix(line[i:], "${") {
		return "$$"
	}
	return line[i : i+1]
}

// variableAt reads the variable that text starts with. A dollar sign that
// starts none stands for itself.
func variableAt(text string) (variable string, size int) {
	if end := strings.IndexByte(text, '}'); strings.HasPrefix(text, "${") && end > 0 {
		return text[:end+1], end + 1
	}
	size = 1
	for size < len(text) && isVariableName(text[1:size+1]) && size <= maxVariableName {
		size++
	}
	if size == 1 {
		return "$", 1
	}
	return "${" + text[1:size] + "}", size
}

const maxVariableName = 256

func isVariableName(name string) bool {
	for i, c := range name {
		if c != '_' && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}

// quote spells one word so that splitCommand reads it back unchanged.
func quote(word string) string {
	special := " \t\r\n'\"|&;<>`"
	if os.PathSeparator != '\\' {
		special += `\`
	}
	var b strings.Builder
	plain := word != "" && !strings.HasPrefix(word, "~/")
	for i := 0; i < len(word); i++ {
		c := word[i]
		switch {
		case strings.HasPrefix(word[i:], "$${"):
			b.WriteString(`\`)
			i++
			plain = false
		case c == '$' && !strings.HasPrefix(word[i:], "${"), c != '\n' && c != '$' && escapes('"', c):
			b.WriteString(`\`)
			plain = false
		}
		plain = plain && strings.IndexByte(special, c) < 0
		b.WriteByte(c)
	}
	if plain {
		return word
	}
	return `"` + b.String() + `"`
}
