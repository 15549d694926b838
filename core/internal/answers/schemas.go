package answers

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"touchstone/core/internal/mcp"
)

// schemaReader turns a JSON Schema into a shape.
type schemaReader struct {
	root json.RawMessage
	// stepsLeft bounds the work, since references can multiply it.
	stepsLeft int
}

// shapeOfSchema returns a shape that fits a tool's outputSchema, or nil if there is none.
func shapeOfSchema(schema json.RawMessage) *shape {
	if mcp.Member(schema, "properties") == nil {
		return nil
	}
	return (&schemaReader{root: schema, stepsLeft: 300}).read(schema, 0)
}

// read converts a JSON Schema to the shape of a value that fits it. Of several branches or types it takes the first.
func (r *schemaReader) read(schema json.RawMessage, depth int) *shape {
	if r.stepsLeft--; r.stepsLeft < 0 || depth > 2*maxDepth {
		return fixedShape("null")
	}
	if target, found := strings.CutPrefix(mcp.Text(mcp.Member(schema, "$ref")), "#/"); found {
		return r.read(mcp.Member(r.root, strings.Split(target, "/")...), depth+2)
	}
	for _, key := range []string{"anyOf", "oneOf", "allOf"} {
		if branches := mcp.Elements(mcp.Member(schema, key)); len(branches) > 0 {
			return r.read(branches[0], depth+1)
		}
	}
	value := cmp.Or(string(mcp.Member(schema, "const")), bestOf(mcp.Elements(mcp.Member(schema, "enum"))))
	if value != "" {
		return fixedShape(value)
	}
	name := mcp.Member(schema, "type")
	if several := mcp.Elements(name); len(several) > 0 {
		name = several[0]
	}
	s := newShape(cmp.Or(kindOfType(mcp.Text(name)), text))
	s.format = mcp.Text(mcp.Member(schema, "format"))
	if s.kind == list {
		s.item = nil
		if depth < maxDepth {
			s.item = r.read(mcp.Member(schema, "items"), depth+1)
		}
	}
	required := string(mcp.Member(schema, "required"))
	_ = mcp.Members(mcp.Member(schema, "properties"), func(name string, field json.RawMessage) {
		if strings.Contains(required, `"`+name+`"`) || depth < maxDepth/2 && !errorOrPagingWords.inName(name) {
			s.changeKind(object)
			s.fields[name] = r.read(field, depth+1)
		}
	})
	return s
}

var (
	queryToken  = regexp.MustCompile(`#.*|"(?:[^"\\]|\\.)*"|\.\.\.|@?\w+|[{}():]`)
	queryStarts = regexp.MustCompile(`^\s*(query|mutation|fragment|\{)`)
)

// queryReader turns a GraphQL query into a shape.
type queryReader struct {
	tokens    []string
	fragments map[string]int
	stepsLeft int
}

// shapeOfRequest returns the answer that a chat or a GraphQL request calls for, or nil if body is neither.
func shapeOfRequest(body json.RawMessage) *shape {
	if mcp.Member(body, "messages") != nil && mcp.Member(body, "model") != nil {
		return shapeOf([]byte(chatCompletion))
	}
	query := mcp.Text(mcp.Member(body, "query"))
	if !queryStarts.MatchString(query) {
		return nil
	}
	r := queryReader{fragments: map[string]int{}, stepsLeft: 4000}
	start, brackets, braces := -1, 0, 0
	for _, token := range queryToken.FindAllString(query, -1) {
		brackets += strings.Count(token[:1], "(") - strings.Count(token[:1], ")")
		if brackets > 0 || strings.Contains(`#")@`, token[:1]) {
			continue
		}
		if at := len(r.tokens); token == "{" && braces == 0 && at >= 4 && r.tokens[at-4] == "fragment" {
			r.fragments[r.tokens[at-3]] = at
		} else if token == "{" && start < 0 && braces == 0 {
			start = at
		}
		braces += strings.Count(token, "{") - strings.Count(token, "}")
		r.tokens = append(r.tokens, token)
	}
	if start < 0 {
		return nil
	}
	answer := newShape(object)
	answer.fields["data"] = newShape(object)
	r.tokens = append(r.tokens, "}", "}", "}", "}") // looking ahead stays in bounds
	r.selection(answer.fields["data"], start)
	return answer
}

// selection adds the fields between the brace at the given token and its match, and returns the index after that.
func (r *queryReader) selection(to *shape, at int) int {
	for at++; at < len(r.tokens)-4 && r.tokens[at] != "}" && r.stepsLeft > 0; r.stepsLeft-- {
		name := r.tokens[at]
		switch {
		case name == "..." && r.tokens[at+1] == "on":
			r.stepsLeft--
			at = r.selection(to, at+3)
		case name == "...":
			if start, found := r.fragments[r.tokens[at+1]]; found {
				r.stepsLeft--
				r.selection(to, start)
			}
			at += 2
		default:
			if at++; r.tokens[at] == ":" {
				at += 2
			}
			to.fields[name] = newShape(kindOfName(name))
			if to.fields[name].kind == list {
				to.fields[name].item = newShape(text)
			}
			if r.tokens[at] == "{" {
				to.fields[name] = newShape(object)
				at = r.selection(to.fields[name], at)
			}
			to.fields[name] = listIfPlural(name, to.fields[name])
		}
	}
	return at + 1
}

// listIfPlural makes a list of a selection with a plural name, unless it is a page that holds the list.
func listIfPlural(name string, s *shape) *shape {
	isPage := cmp.Or(s.fields["nodes"], s.fields["edges"], s.fields["items"]) != nil
	switch {
	case errorOrPagingWords.inName(name) && isPlural(name):
		return listOf(nil)
	case s.kind == object && isPlural(name) && !isPage:
		return listOf(s)
	}
	return s
}
