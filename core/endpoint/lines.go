package endpoint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"touchstone/core/internal/paths"
)

// Lines finds the lines of entries in their config files, and reads each file once. Its zero value is ready to use.
type Lines struct{ files map[string]entryLines }

// Of returns the line, from 1, on which e's entry starts in its source as that is now. It is 0 if there is none.
func (l *Lines) Of(e Endpoint) int {
	lines, known := l.files[e.Source]
	if !known {
		if l.files == nil {
			l.files = map[string]entryLines{}
		}
		lines = readEntryLines(e.Source)
		l.files[e.Source] = lines
	}
	return cmp.Or(lines[entryKey{project: e.Project, name: e.Name}], lines[entryKey{name: e.Name, atTop: true}])
}

// PlaceOf returns the file and the line that one of a config's problems starts with, as far as it names them.
func PlaceOf(problem error) (file string, line int) {
	at := regexp.MustCompile(`^(.+?)(?:: line (\d+)|: | is larger| lists more)`).FindStringSubmatch(problem.Error())
	if at == nil || !paths.IsFile(at[1]) {
		return "", 0
	}
	line, _ = strconv.Atoi(at[2]) // 0 if it names none
	return at[1], line
}

// entryKey names an entry of a file. atTop marks one that stands in no section.
type entryKey struct {
	project, name string
	atTop         bool
}

type entryLines map[entryKey]int

// readEntryLines walks a file in the first syntax that can read it within the limits.
func readEntryLines(path string) entryLines {
	lines := entryLines{}
	if !paths.IsFile(path) {
		return lines
	}
	text, err := readText(path, sizeLimit(path))
	if err != nil {
		return lines
	}
	var root yaml.Node
	if plain, err := fromJSONC(text); err == nil {
		walk := jsonLines{lines: lines, text: plain, dec: json.NewDecoder(bytes.NewReader(plain)), line: 1}
		walk.dec.UseNumber()
		walk.value(nil, 1)
	} else if _, err := fromTOML(text); err == nil {
		lines.addTOML(text)
	} else if _, err := fromYAML(text); err == nil && yaml.Unmarshal([]byte(text), &root) == nil {
		lines.addYAML(nil, &root, 1)
	}
	return lines
}

// add notes the line of the keys in path if they are the first to name an entry. Lists have no place in a path, and
// value is empty unless the last key holds a string.
func (l entryLines) add(path []string, value string, line int) {
	var key entryKey
	switch {
	case len(path) > 2 && path[0] == "projects":
		key.project, path = path[1], path[2:]
	case len(path) > 2 && path[0] == "settings":
		path = path[1:]
	case len(path) > 3 && path[0] == "customizations":
		path = path[2:]
	}
	if len(path) > 2 && path[0] == "mcp" && path[1] == "servers" {
		path = path[1:]
	}
	switch {
	case len(path) == 1:
		key.atTop, key.name = true, path[0]
	case len(path) > 1 && (slices.Contains(sectionKeys, path[0]) || path[0] == "extensions" || path[0] == "mcp"):
		key.name, path = path[1], path[1:]
	default:
		return
	}
	if len(path) == 1 && value != "" && (key.name == "name" || key.name == "uses") {
		key.name = value
	}
	if l[key] == 0 {
		l[key] = line
	}
}

// jsonLines walks plain JSON whose comments have become spaces.
type jsonLines struct {
	lines entryLines
	text  []byte
	dec   *json.Decoder
	// line is that of the byte at offset.
	line   int
	offset int64
}

// value walks the next value, whose key stands on the given line.
func (w *jsonLines) value(path []string, line int) {
	token, _ := w.dec.Token() // the text is valid
	text, _ := token.(string)
	w.lines.add(path, text, line)
	opening, nests := token.(json.Delim)
	if !nests {
		return
	}
	for w.dec.More() {
		if opening == '[' {
			w.value(path, line)
			continue
		}
		token, _ = w.dec.Token()
		key, _ := token.(string)
		w.line += bytes.Count(w.text[w.offset:w.dec.InputOffset()], []byte("\n"))
		w.offset = w.dec.InputOffset()
		w.value(append(path, key), w.line)
	}
	_, _ = w.dec.Token()
}

// addYAML walks a node whose key stands on the given line.
func (l entryLines) addYAML(path []string, n *yaml.Node, line int) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	l.add(path, n.Value, line)
	for i, child := range n.Content {
		switch {
		case n.Kind != yaml.MappingNode:
			l.addYAML(path, child, line)
		case i%2 == 0:
		case n.Content[i-1].Tag == "!!merge":
			l.addYAML(path, child, line)
		default:
			l.addYAML(append(path, n.Content[i-1].Value), child, n.Content[i-1].Line)
		}
	}
}

// addTOML walks valid TOML by its tokens, since the parser keeps no positions.
func (l entryLines) addTOML(text string) {
	tokens := regexp.MustCompile(
		`(?s)#[^\n]*|"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|[\w-]+|[^ \t.]`)
	// open holds the path of the table, and then of each list and inline table that is not closed yet.
	open, line := [][]string{nil}, 1
	var words, assigned []string
	for _, token := range tokens.FindAllString(text, -1) {
		inner, read := open[len(open)-1], words
		words = nil
		switch token {
		case "=":
			assigned = slices.Concat(inner, read)
		case "[", "{":
			if assigned != nil {
				l.add(assigned, "", line)
				open = append(open, assigned)
			}
		case "]", "}":
			if len(open) > 1 {
				open, assigned = open[:len(open)-1], inner
			} else if read != nil {
				open[0] = read
				l.add(read, "", line)
			}
		case "\n", ",":
			if len(open) == 1 {
				assigned = nil
			}
		default:
			word, err := strconv.Unquote(token)
			if err != nil {
				word = strings.Trim(token, "'")
			}
			if words = append(read, word); assigned != nil {
				l.add(assigned, word, line)
			}
		}
		line += strings.Count(token, "\n")
	}
}
