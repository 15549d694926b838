package answers

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"touchstone/core/internal/lazy"
	"touchstone/core/internal/mcp"
)

// requirement is what a validator asks of one value.
type requirement struct {
	// path leads to the value. A list's item has the name itemStep.
	path   []string
	kind   kind
	format string
	fixed  string
	// items is the least length of a list.
	items  int
	remove bool
}

const (
	itemStep        = "0"
	maxRequirements = 500
	maxItems        = 4
)

// requirementsIn reads the errors of zod, pydantic and JSON Schema validators.
func requirementsIn(failure string) []requirement {
	all := zodRequirements(failure)
	if len(all) == 0 {
		all = slices.Concat(pydanticRequirements(failure), sentenceRequirements(failure))
	}
	return all[:min(len(all), maxRequirements)]
}

// zodIssue covers the issues of zod 3 and 4.
type zodIssue struct {
	Code       string            `json:"code"`
	Path       []json.RawMessage `json:"path"`
	Expected   json.RawMessage   `json:"expected"`
	Options    []json.RawMessage `json:"options"`
	Values     []json.RawMessage `json:"values"`
	Keys       []string          `json:"keys"`
	Validation json.RawMessage   `json:"validation"`
	Format     string            `json:"format"`
	Minimum    json.RawMessage   `json:"minimum"`
	Maximum    json.RawMessage   `json:"maximum"`
	Type       string            `json:"type"`
	Origin     string            `json:"origin"`
	// The branches of a union have full paths in zod 3, and paths from the union in zod 4.
	UnionErrors []struct {
		Issues []zodIssue `json:"issues"`
	} `json:"unionErrors"`
	Errors [][]zodIssue `json:"errors"`
}

var issueList = lazy.Regexp(`\[\s*\{\s*"`)

// zodRequirements finds a list of Zod validation issues in an error message, and returns what they ask of the answer.
func zodRequirements(failure string) []requirement {
	for _, at := range issueList().FindAllStringIndex(failure, 4) {
		// Issues are read one by one, since a long list may have been cut short.
		decoder := json.NewDecoder(strings.NewReader(failure[at[0]:]))
		_, _ = decoder.Token()
		var all []requirement
		for decoder.More() {
			var issue zodIssue
			if decoder.Decode(&issue) != nil || issue.Code == "" || issue.Path == nil {
				break
			}
			all = append(all, issue.requirements(nil)...)
		}
		if len(all) > 0 {
			return all
		}
	}
	return nil
}

// requirements converts one Zod issue to the changes that would satisfy it. from is the path that the issue's own path
// starts at.
func (z zodIssue) requirements(from []string) (all []requirement) {
	d := requirement{path: slices.Clone(from)}
	for _, name := range z.Path {
		d.path = append(d.path, cmp.Or(mcp.Text(name), itemStep))
	}
	switch choices := slices.Concat(z.Options, z.Values); {
	case len(z.UnionErrors) > 0:
		return branchRequirements(z.UnionErrors[0].Issues, from)
	case len(z.Errors) > 0:
		return branchRequirements(z.Errors[0], d.path)
	case len(choices) > 0:
		d.fixed = bestOf(choices)
	case z.Code == "invalid_literal":
		d.fixed = string(z.Expected)
	case z.Code == "unrecognized_keys":
		for _, key := range z.Keys {
			all = append(all, requirement{path: append(slices.Clip(d.path), key), remove: true})
		}
		return all
	case z.Code == "invalid_string" || z.Code == "invalid_format":
		d.kind, d.format = text, cmp.Or(z.Format, mcp.Text(z.Validation))
	case cmp.Or(z.Type, z.Origin) == "array":
		d.kind = list
		d.items, _ = strconv.Atoi(string(z.Minimum))
	case cmp.Or(z.Type, z.Origin) == "number":
		d.fixed = cmp.Or(string(z.Minimum), string(z.Maximum))
		if d.fixed == "0" && z.Minimum != nil {
			d.fixed = "1"
		}
	default:
		d.expect(mcp.Text(z.Expected))
	}
	return []requirement{d}
}

func branchRequirements(issues []zodIssue, from []string) (all []requirement) {
	for _, issue := range issues {
		all = append(all, issue.requirements(from)...)
	}
	return all
}

// bestOf returns the one of several JSON values that is most likely to let a client go on.
func bestOf(choices []json.RawMessage) string {
	values := make([]string, len(choices))
	for i, choice := range choices {
		values[i] = string(choice)
	}
	best, _ := bestValue(values)
	return best
}

var quotedValue = lazy.Regexp(`'([^']*)'|"([^"]*)"`)

// expect fills in the requirement from a validator's "expected" text, which is a type's name or a list of quoted
// values.
func (d *requirement) expect(expected string) {
	var choices []json.RawMessage
	for _, m := range quotedValue().FindAllStringSubmatch(expected, -1) {
		choices = append(choices, mcp.Quote(m[1]+m[2]))
	}
	switch name := words(expected)[0]; {
	case len(choices) > 0:
		d.fixed = bestOf(choices)
	case name == "null" || name == "none":
		d.fixed = "null"
	case name == "url" || name == "uuid" || name == "datetime" || name == "date" || name == "email":
		d.kind, d.format = text, name
	default:
		d.kind = kindOfType(name)
	}
}

// kindOfType reads the name of a type in JavaScript, Python, Go or JSON Schema.
func kindOfType(name string) kind {
	switch strings.TrimRight(name, "0123456789") {
	case "string", "str":
		return text
	case "number", "integer", "int", "uint", "float", "decimal":
		return number
	case "boolean", "bool":
		return boolean
	case "object", "record", "dict", "model", "dataclass", "map":
		return object
	case "array", "list", "tuple", "set":
		return list
	}
	return unknown
}

var pydanticError = lazy.Regexp(`(?m)^(?:(\S+)\n)?  (\S.*?) [\[(]type=([\w.]+)`)

// pydanticRequirements finds Pydantic validation errors in an error message, and returns what they ask of the answer.
func pydanticRequirements(failure string) (all []requirement) {
	for _, m := range pydanticError().FindAllStringSubmatch(failure, maxRequirements) {
		d := requirement{path: splitPath(m[1])}
		switch problem := strings.TrimPrefix(m[3], "type_error."); problem {
		case "extra_forbidden":
			d.remove = true
		case "literal_error", "enum":
			d.expect(m[2])
		default:
			d.expect(problem)
		}
		// A union complains once for each branch, under the name of the branch's type. The first is enough.
		if last := lastOf(d.path); len(d.path) > 1 && d.kind != unknown && kindOfType(words(last)[0]) == d.kind &&
			(last == "str" || last == "int" || last == "float" || last == "bool" || strings.Contains(last, "[")) {
			d.path = d.path[:len(d.path)-1]
		}
		if len(all) == 0 || !slices.Equal(all[len(all)-1].path, d.path) {
			all = append(all, d)
		}
	}
	return all
}

var (
	zodSentence = lazy.Regexp(`(?:[Ee]xpected (?:one of )?([^\n,]+?)(?:, received \S+)?|Required)\s+(?:→ )?at ` +
		`"?([\w.\[\]]+)`)
	ajvSentence = lazy.Regexp(`(?:data)?((?:/\w+)*) must (?:have required property '(\w+)'|` +
		`be (string|number|integer|boolean|object|array))`)
)

// sentenceRequirements reads complaints that were printed as sentences.
func sentenceRequirements(failure string) (all []requirement) {
	for _, m := range zodSentence().FindAllStringSubmatch(failure, maxRequirements) {
		d := requirement{path: splitPath(m[2])}
		d.expect(m[1])
		all = append(all, d)
	}
	for _, m := range ajvSentence().FindAllStringSubmatch(failure, maxRequirements) {
		all = append(all, requirement{path: splitPath(m[1] + "/" + m[2]), kind: kindOfType(m[3])})
	}
	return all
}

// splitPath reads "a.0.b", "a[0].b" and "/a/0/b".
func splitPath(path string) []string {
	names := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune("./[]", r) })
	for i, name := range names {
		if _, err := strconv.Atoi(name); err == nil {
			names[i] = itemStep
		}
	}
	return names
}

// satisfy changes the value at the requirement's path, and adds the objects and lists that lead to it. What it
// adds is a guess if guess is set.
func (g guesser) satisfy(s *shape, d requirement, guess bool) {
	for i, name := range d.path {
		if name == itemStep {
			s.changeKind(list)
			if i >= maxDepth {
				s.item = nil
				return
			}
			s.item = cmp.Or(s.item, newShape(object))
			s = s.item
			continue
		}
		s.changeKind(object)
		if d.remove && i == len(d.path)-1 {
			delete(s.fields, name)
			return
		}
		if s.fields[name] == nil {
			s.fields[name] = g.requiredField(name, d.kind)
			s.fields[name].guess = true
		}
		s = s.fields[name]
		s.guess = s.guess && guess
	}
	s.changeKind(d.kind)
	s.format, s.repeats = cmp.Or(d.format, s.format), max(s.repeats, min(d.items, maxItems)-1)
	if json.Valid([]byte(d.fixed)) {
		*s = shape{kind: text, fixed: json.RawMessage(d.fixed), guess: s.guess}
	}
	if d.kind == list && errorOrPagingWords.inName(lastOf(d.path)) {
		s.item = nil
	}
}

// learnKinds remembers the type that validators asked for under each field name, for later guesses. It skips errors
// about a map, which asks the same type of all its members, even of unreadField.
func (g guesser) learnKinds(requirements []requirement) {
	if slices.ContainsFunc(requirements,
		func(d requirement) bool { return lastOf(d.path) == unreadField && !d.remove }) {
		return
	}
	for _, d := range requirements {
		if name := lastOf(d.path); d.kind != unknown && name != "name" {
			g.learned[name] = d.kind
		}
	}
}

// requiredField makes up a field that a validator reported as missing. It has no children, since the validator will
// name those next.
func (g guesser) requiredField(name string, k kind) *shape {
	if k != unknown {
		return newShape(k)
	}
	s := g.field(name, 0)
	clear(s.inner().fields)
	return s
}
