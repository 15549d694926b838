package transcript

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"touchstone/core/internal/mcp"
)

// Reply is the answer to one call: a result, or a JSON-RPC error.
type Reply mcp.Reply

// Text returns what the reply says: its text blocks, its structured content if
// it has no blocks at all, or the message and data of its error.
func (r Reply) Text() string {
	if r.Error != nil {
		return strings.TrimSpace(mcp.Text(mcp.Member(r.Error, "message")) + " " + string(mcp.Member(r.Error, "data")))
	}
	return r.textOf(mcp.Member(r.Result, "content"))
}

// textOf returns what a result with the given content says.
func (r Reply) textOf(content json.RawMessage) string {
	blocks := mcp.Elements(content)
	if len(blocks) == 0 {
		return string(r.Structured())
	}
	var texts []string
	for _, block := range blocks {
		if kind, text := mcp.MemberPair(block, "type", "text"); mcp.Text(kind) == "text" {
			texts = append(texts, mcp.Text(text))
		}
	}
	return strings.Join(texts, "\n")
}

// Structured returns the result's structured content, or nil.
func (r Reply) Structured() json.RawMessage { return mcp.Member(r.Result, "structuredContent") }

// OtherBlocks returns the content blocks that are not text, such as images and links to resources.
func (r Reply) OtherBlocks() []json.RawMessage {
	var others []json.RawMessage
	for _, block := range mcp.Elements(mcp.Member(r.Result, "content")) {
		if blockType(block) != "text" {
			others = append(others, block)
		}
	}
	return others
}

func blockType(block json.RawMessage) string { return mcp.Text(mcp.Member(block, "type")) }

// Failed reports whether the call failed. Servers say so in three ways: with a
// JSON-RPC error, with isError, or only in the words of an ordinary result.
func (r Reply) Failed() bool {
	if r.Error != nil || r.Result == nil {
		return true
	}
	isError, content := mcp.MemberPair(r.Result, "isError", "content")
	return string(isError) == "true" || readsAsError(r.textOf(content))
}

var errorWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*(\w*error\b\s*[:\-\w]|mcp error|invalid\b|failed\b|failure\b|unknown\b|` +
		`unsupported\b|unable to|cannot\b|could not|exception\b|an error)|` +
		`^[^\n]{0,80}(\b(not found|does not exist|is not valid|failed:|fetch failed|` +
		`api error|getaddrinfo|econnrefused)|` +
		`错误|錯誤|失败|失敗|エラー)`)
})

// errorPrefixBytes is how much of the start of a text is searched for words of error.
const errorPrefixBytes = 120

// readsAsError reports whether the text of an ordinary result looks like an error message.
func readsAsError(text string) bool {
	if start := strings.TrimSpace(text); strings.IndexAny(start, "{[") == 0 && json.Valid([]byte(start)) {
		return hasErrorMember([]byte(start))
	}
	start := text[:min(len(text), errorPrefixBytes)]
	return errorWords().MatchString(start) || strings.Contains(start, "NaN") || strings.Contains(start, "Invalid Date")
}

// hasErrorMember reports whether a JSON object has a member that usually marks an error, such as "ok":
// false.
func hasErrorMember(document []byte) (failed bool) {
	_ = mcp.Members(document, func(key string, value json.RawMessage) { // a list reports none
		switch v := string(value); key {
		case "success", "ok":
			failed = failed || v == "false"
		case "status":
			failed = failed || v == `"error"` || v == `"failed"`
		case "error":
			failed = failed || v != "null" && v != "false" && v != `""`
		}
	})
	return failed
}
