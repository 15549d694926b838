package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// maxHeaderDepth is how deep in a schema header annotations are looked for.
const maxHeaderDepth = 16

const headerAnnotation = "x-mcp-header"

// applyHeaderAnnotations keeps the input schemas that ask for arguments to be copied into HTTP headers,
// and returns tools without those that ask wrongly. Where no such headers are sent, it returns them all.
func (c *Client) applyHeaderAnnotations(tools []Tool) []Tool {
	if _, remote := c.transport.(*streamable); !remote || c.protocol() < Stateless {
		return tools
	}
	schemas := map[string]json.RawMessage{}
	var leftOut []string
	tools = slices.DeleteFunc(tools, func(tool Tool) bool {
		err := checkAnnotations(tool.InputSchema, 0, true, map[string]bool{})
		if err != nil {
			leftOut = append(leftOut,
				fmt.Sprintf("%s is left out, since an %s in its schema %v", excerpt([]byte(tool.Name)),
					headerAnnotation, err))
		} else if bytes.Contains(tool.InputSchema, []byte(headerAnnotation)) {
			schemas[tool.Name] = tool.InputSchema
		}
		return err != nil
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.schemas, c.leftOut = schemas, leftOut
	return tools
}

// LeftOut names each tool that the last ListTools left out for an invalid header annotation, and says
// why. The texts are safe to print.
func (c *Client) LeftOut() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leftOut
}

// checkAnnotations says what is wrong with a header annotation in a schema or a list of schemas. One is
// allowed only where the way from the root leads through nothing but "properties", as direct says.
// The names that are taken are in lower case.
func checkAnnotations(schema json.RawMessage, depth int, direct bool, taken map[string]bool) (err error) {
	if !bytes.Contains(schema, []byte(`"`+headerAnnotation+`"`)) {
		return nil
	}
	if depth > maxHeaderDepth {
		return fmt.Errorf("is more than %d levels deep", maxHeaderDepth)
	}
	descend := func(inner json.RawMessage, direct bool) {
		if err == nil {
			err = checkAnnotations(inner, depth+1, direct, taken)
		}
	}
	for _, inner := range Elements(schema) {
		descend(inner, false)
	}
	_ = Members(schema, func(key string, value json.RawMessage) { // it may be no object
		switch key {
		case headerAnnotation:
			err = cmp.Or(err, checkAnnotation(Text(value), Member(schema, "type"), direct && depth > 0, taken))
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			_ = Members(value, func(_ string, inner json.RawMessage) { descend(inner, direct && key == "properties") })
		case "const", "default", "enum", "examples": // these hold data
		default:
			descend(value, false)
		}
	})
	return err
}

// checkAnnotation checks one annotation, given the "type" beside it, and adds its name to taken.
func checkAnnotation(name string, types json.RawMessage, onProperty bool, taken map[string]bool) error {
	list := slices.DeleteFunc(Elements(types), func(t json.RawMessage) bool { return Text(t) == "null" })
	if len(list) == 1 {
		types = list[0]
	}
	switch {
	case !onProperty:
		return errors.New("is not on a plain property")
	case !isHeaderName(name):
		return errors.New("is no header name")
	case taken[strings.ToLower(name)]:
		return errors.New("repeats another")
	case !slices.Contains([]string{"string", "integer", "boolean"}, Text(types)):
		return errors.New("is not on a string, an integer or a boolean")
	}
	taken[strings.ToLower(name)] = true
	return nil
}

// setStatelessHeaders copies into HTTP headers the parts of a message that the stateless
// protocol shows to gateways.
func (c *Client) setStatelessHeaders(header http.Header, m Message) {
	header.Set("Mcp-Protocol-Version", Stateless)
	header.Set("Mcp-Method", m.Method)
	switch m.Method {
	case "resources/read":
		header.Set("Mcp-Name", encodeHeaderText(Text(Member(m.Params, "uri"))))
	case "prompts/get":
		header.Set("Mcp-Name", encodeHeaderText(Text(Member(m.Params, "name"))))
	case "tasks/get", "tasks/update", "tasks/cancel", "tasks/result":
		header.Set("Mcp-Name", encodeHeaderText(Text(Member(m.Params, "taskId"))))
	case "tools/call":
		name := Text(Member(m.Params, "name"))
		header.Set("Mcp-Name", encodeHeaderText(name))
		c.mu.Lock()
		schema := c.schemas[name]
		c.mu.Unlock()
		if schema != nil {
			setArgumentHeaders(header, schema, Member(m.Params, "arguments"), maxHeaderDepth)
		}
	}
}

// setArgumentHeaders copies into a header each argument whose schema has an x-mcp-header annotation.
func setArgumentHeaders(header http.Header, schema, arguments json.RawMessage, depth int) {
	_ = Members(Member(schema, "properties"), func(name string, property json.RawMessage) { // there may be none
		value := Member(arguments, name)
		if !notNull(value) {
			return
		}
		if value[0] == '{' && depth > 0 {
			setArgumentHeaders(header, property, value, depth-1)
		}
		suffix := Text(Member(property, headerAnnotation))
		if text, ok := headerValue(value); ok && suffix != "" {
			header.Set("Mcp-Param-"+suffix, text)
		}
	})
}

// headerValue returns a JSON string, boolean or exact integer as a header's value, and false for
// anything else.
func headerValue(value json.RawMessage) (string, bool) {
	switch value[0] {
	case '"':
		return encodeHeaderText(Text(value)), true
	case 't', 'f':
		return string(value), true
	}
	n, err := strconv.ParseFloat(string(value), 64)
	return strconv.FormatInt(int64(n), 10), err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53
}

// encodeHeaderText returns text as it is if a header can carry that, and otherwise in base64.
func encodeHeaderText(text string) string {
	const prefix, suffix = "=?base64?", "?="
	unsafe := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if unsafe || strings.TrimSpace(text) != text || strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix) {
		return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
	}
	return text
}

func isHeaderName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
