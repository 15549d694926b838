package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"touchstone/core/internal/failure"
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
	blocks := mcp.Elements(mcp.Member(r.Result, "content"))
	if len(blocks) == 0 {
		return string(r.Structured())
	}
	var texts []string
	for _, block := range blocks {
		if blockType(block) == "text" {
			texts = append(texts, mcp.Text(mcp.Member(block, "text")))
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
	return r.Error != nil || r.Result == nil || string(mcp.Member(r.Result, "isError")) == "true" ||
		readsAsError(r.Text())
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

// maxErrorText is how much of an error is searched for its cause.
const maxErrorText = 4096

// The patterns need words, since errors echo their input and that may be a
// bare 401. "Access denied" is left out: it is how tools refuse a path.
var (
	throttlingWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)rate[ _-]?limit(ed|[ _]?(error|exceeded|reached|hit))|too many requests|` +
			`quota (is |has been )?(exceeded|exhausted)|exceeded (your |the |a )?(\w+ )?(quota|rate limit)|` +
			`throttled|resource_exhausted|\b(http|status|code|error)\W{1,4}429\b`)
	})
	loginWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\bunauthori[sz]ed\b|\bunauthenticated\b|not (authenticated|logged in)|` +
			`bad credentials|authentication (is )?(failed|required|error)|` +
			`(invalid|incorrect|expired)[ _](api[ _-]?key|access[ _]token|auth\b|credentials)|` +
			`(access token|api key|credentials) (has |have |is |are )?(expired|revoked|invalid)|` +
			`\b(http|status|code|error)\W{1,4}401\b`)
	})
)

// Unanswered returns an error of the kind [failure.Throttled] or [failure.Login]
// if a failed call in the transcript reads like one, and otherwise nil. What a
// server makes of the stand-in network's answers is always behaviour.
func (t Transcript) Unanswered() error {
	if slices.ContainsFunc(t.Effects, func(e Effect) bool { return e.Kind() == Request }) {
		return nil
	}
	for _, reply := range t.Replies {
		text := reply.Error
		if text == nil {
			text = reply.Result
		}
		text = text[:min(len(text), maxErrorText)]
		if !hasFailureWord(text) || !reply.Failed() {
			continue
		}
		if found := throttlingWords().Find(text); found != nil {
			return failure.New(failure.Throttled, fmt.Sprintf("the server is throttling calls (%q)", found))
		}
		if found := loginWords().Find(text); found != nil {
			return failure.New(failure.Login, fmt.Sprintf("the server's login failed (%q)", found))
		}
	}
	return nil
}

// hasFailureWord is a quick test before throttlingWords and loginWords, which match only text that
// passes it.
func hasFailureWord(text []byte) bool {
	text = bytes.ToLower(text)
	for _, word := range []string{
		"limit", "requests", "quota", "throttled", "exhausted", "429", "auth", "logged", "credentials", "key", "token",
		"401",
	} {
		if bytes.Contains(text, []byte(word)) {
			return true
		}
	}
	return false
}
