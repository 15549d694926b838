package iris

import (
	"strings"

	"touchstone/core/internal/llm"
)

// What an honest endpoint may count beyond the bytes that went each way. No tokenizer makes more than one token of
// a byte.
const (
	// ownPromptTokens allows for a chat template and for a model's own prompt, which can take 150 tokens.
	ownPromptTokens = 300
	// toolPromptTokens allows for the instructions that vendors add to a request with tools.
	toolPromptTokens = 700
	// markTokens allows for the marks around an answer, and for an API whose lowest cap is 16.
	markTokens = 16
)

// mostInput is the highest prompt count that a request of so many bytes can honestly have.
func mostInput(sentBytes int, withTools bool) int {
	if withTools {
		return sentBytes + ownPromptTokens + toolPromptTokens
	}
	return sentBytes + ownPromptTokens
}

// mostMore is by how many tokens one request can honestly count more than another to the same host: by the bytes that
// they do not share, or by the difference in a vocabulary of bytes, where SentencePiece spells a space in three.
func mostMore(high, low llm.Request) int {
	if high.System == low.System {
		high.System, low.System = "", ""
	}
	return max(high.PromptBytes(), spelledBytes(high)-spelledBytes(low)+markTokens)
}

// spelledBytes is what a vocabulary of single bytes makes of a request's question.
func spelledBytes(r llm.Request) int {
	return r.PromptBytes() + 2*strings.Count(r.System+r.Prompt, " ")
}

// isOverCap reports whether a reply counts more output than both its cap and its text allow. Reasoning that is
// counted as such is left out, since some APIs do not cap it.
func isOverCap(c llm.Counts, text string, maxTokens int) bool {
	return maxTokens > 0 && c.Output-c.Reasoning > max(maxTokens, len(text))+markTokens
}

// unseenTokens is the part of a reply's output count that its text cannot account for: reasoning, or padding.
func unseenTokens(c llm.Counts, text string) int { return max(c.Output-len(text), 0) }
