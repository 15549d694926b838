package lockfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"touchstone/core/internal/lazy"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/textfile"
)

// ErrNewer means that a later release wrote the file.
var ErrNewer = fmt.Errorf("this release reads lock files up to format %d", formatVersion)

// Read reads a lock file. Its errors name the line where they can, and the caller adds the file's name.
func Read(r io.Reader) (File, error) {
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), maxBytes+1))
	switch {
	case err != nil:
		return File{}, err
	case len(text) > maxBytes:
		return File{}, fmt.Errorf("it is larger than the limit of %d MiB", maxBytes>>20)
	}
	return parse(text)
}

var formatKey = lazy.Regexp(`(?m)^\x{feff}?touchstone_lock:`)

// LooksLikeOne reports whether text is a lock file, even a damaged one or one in UTF-16.
func LooksLikeOne(text []byte) bool { return formatKey().Match(bytes.ReplaceAll(text, []byte{0}, nil)) }

var conflictMark = lazy.Regexp(`(?m)^(?:<{7}|>{7}) `)

func parse(text []byte) (f File, err error) {
	if at := conflictMark().FindIndex(text); at != nil {
		return f, fmt.Errorf("line %d: a merge conflict was left in it", 1+bytes.Count(text[:at[0]], []byte("\n")))
	}
	if err := checkFormat(text); err != nil {
		return f, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&f); err != nil {
		return f, inPlainWords(err)
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return f, errors.New("a second document follows the first")
	}
	if len(f.Servers) == 0 {
		return f, errors.New("it lists no server")
	}
	for _, name := range slices.Sorted(maps.Keys(f.Servers)) {
		if err := f.Servers[name].check(); err != nil {
			return f, fmt.Errorf("the server %.80q %w", name, err)
		}
	}
	return f, nil
}

// checkFormat returns an error unless text is YAML, with no aliases, in a format that this release reads.
func checkFormat(text []byte) error {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return inPlainWords(err)
	}
	if len(document.Content) == 0 {
		return errors.New("it is empty")
	}
	if alias := findAlias(&document); alias != nil {
		return fmt.Errorf("line %d: a lock file holds no YAML aliases", alias.Line)
	}
	top := document.Content[0]
	for i := 0; top.Kind == yaml.MappingNode && i < len(top.Content); i += 2 {
		if top.Content[i].Value != "touchstone_lock" {
			continue
		}
		var format int
		switch value := top.Content[i+1]; {
		case value.Decode(&format) != nil || format < 1:
			return fmt.Errorf("line %d: %.20q is not the number of a format", value.Line, value.Value)
		case format > formatVersion:
			return fmt.Errorf("it has format %d, and %w", format, ErrNewer)
		}
		return nil
	}
	return errors.New("it is not a lock file: it has no key touchstone_lock")
}

func findAlias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n
	}
	for _, child := range n.Content {
		if alias := findAlias(child); alias != nil {
			return alias
		}
	}
	return nil
}

var (
	unknownField = lazy.Regexp(`field (.*) not found in type .*`)
	wrongType    = lazy.Regexp(`cannot unmarshal !!(\w+).* into .*`)
)

// inPlainWords returns the first complaint of the YAML library, without the names of Go's types.
func inPlainWords(err error) error {
	said := strings.TrimPrefix(err.Error(), "yaml: ")
	if typed, ok := errors.AsType[*yaml.TypeError](err); ok {
		said = typed.Errors[0]
	}
	said = unknownField().ReplaceAllString(said, "the key $1 is unknown")
	if m := wrongType().FindStringSubmatch(said); m != nil {
		found, known := map[string]string{"map": "a mapping", "seq": "a list", "str": "text"}[m[1]]
		if !known {
			found = "this value"
		}
		said = strings.Replace(said, m[0], found+" does not belong here", 1)
	}
	return fmt.Errorf("%.200s", said)
}

func (s Server) check() error {
	switch hasCommand, hasURL := len(s.Launch.Command) > 0, s.Launch.URL != ""; {
	case hasCommand == hasURL && !s.Disabled && !s.Skipped:
		return errors.New("needs either a command or a url under launch")
	case (s.Package == "") != (s.Version == ""):
		return errors.New("needs a package and its version, or neither")
	case slices.ContainsFunc(slices.Concat(s.Tools, s.AgentTools), func(card JSON) bool { return nameOf(card) == "" }):
		return errors.New("has a tool with no name")
	}
	return nil
}

// UnmarshalYAML reads a value as JSON. A number keeps its spelling.
func (j *JSON) UnmarshalYAML(n *yaml.Node) error {
	*j = appendJSON(nil, n)
	return nil
}

func appendJSON(out []byte, n *yaml.Node) []byte {
	if n.Kind == yaml.ScalarNode {
		switch n.ShortTag() {
		case "!!null":
			return append(out, "null"...)
		case "!!bool":
			return strconv.AppendBool(out, strings.EqualFold(n.Value, "true"))
		}
		if n.Style == 0 && json.Valid([]byte(n.Value)) {
			return append(out, n.Value...)
		}
		return append(out, mcp.Quote(n.Value)...)
	}
	brackets, step := "[]", 1
	if n.Kind == yaml.MappingNode {
		brackets, step = "{}", 2
	}
	out = append(out, brackets[0])
	for i := 0; i < len(n.Content); i += step {
		if i > 0 {
			out = append(out, ',')
		}
		if step == 2 {
			out = append(append(out, mcp.Quote(n.Content[i].Value)...), ':')
		}
		out = appendJSON(out, n.Content[i+step-1])
	}
	return append(out, brackets[1])
}
