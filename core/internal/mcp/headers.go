package mcp

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"net/http"
	"strconv"
	"strings"
)

// maxHeaderDepth is how deep in a schema header annotations are looked for.
const maxHeaderDepth = 16

// rememberHeaderSchemas keeps the input schemas that ask for arguments to be copied into HTTP headers.
func (c *Client) rememberHeaderSchemas(tools []Tool) {
	schemas := map[string]json.RawMessage{}
	for _, tool := range tools {
		if bytes.Contains(tool.InputSchema, []byte("x-mcp-header")) {
			schemas[tool.Name] = tool.InputSchema
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.schemas = schemas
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
		suffix := Text(Member(property, "x-mcp-header"))
		if text, ok := headerValue(value); ok && isHeaderName(suffix) {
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
