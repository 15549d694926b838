package llm

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// decoded is a parsed reply, which may still turn out to be empty or cached, or one event of a streamed reply.
type decoded struct {
	Reply
	// delta is the text that an event adds to the answer.
	delta string
	// refusal is the evidence that the model, or a filter before it, declined to answer.
	refusal string
	// hasUsage says that the reply counted its tokens, and finished that the model stopped.
	hasUsage, finished bool
}

// setStopReason records why the model stopped, in any API's words. An empty reason says that it has not.
func (d *decoded) setStopReason(reason string) {
	d.finished = d.finished || reason != ""
	switch strings.ToLower(reason) {
	case "length", "max_tokens", "max_output_tokens":
		d.Truncated = true
	case "refusal", "content_filter", "sensitive", "guardrail_intervened", "safety", "recitation", "blocklist",
		"prohibited_content", "spii":
		d.refusal = strings.TrimSpace(d.refusal + " the stop reason is " + reason)
	}
}

// setUsage records the tokens of the prompt, and the sum of the others.
func (d *decoded) setUsage(input tokenCount, outputs ...tokenCount) {
	d.hasUsage = input.present || slices.ContainsFunc(outputs, func(c tokenCount) bool { return c.present })
	d.Usage = Usage{Input: input.n}
	for _, output := range outputs {
		d.Output = min(d.Output+output.n, maxTokenCount)
	}
}

// tokenCount is a number of tokens that a reply claims. One that is null, empty or negative is not present.
type tokenCount struct {
	n       int
	present bool
}

func (c *tokenCount) UnmarshalJSON(data []byte) error {
	if n, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64); err == nil && n >= 0 {
		*c = tokenCount{int(min(n, maxTokenCount)), true}
	}
	return nil
}

// tokenCounts is the usage object of the Responses API and of Anthropic's.
type tokenCounts struct {
	Input  tokenCount `json:"input_tokens"`
	Output tokenCount `json:"output_tokens"`
	// Anthropic counts the part of the prompt that its cache read or wrote apart from the rest.
	CacheRead    tokenCount `json:"cache_read_input_tokens"`
	CacheWritten tokenCount `json:"cache_creation_input_tokens"`
	// The details are the Responses API's.
	InputDetails  tokenDetails `json:"input_tokens_details"`
	OutputDetails tokenDetails `json:"output_tokens_details"`
}

// prompt returns the tokens of the whole prompt.
func (c tokenCounts) prompt() tokenCount {
	return tokenCount{min(c.Input.n+c.CacheRead.n+c.CacheWritten.n, maxTokenCount), c.Input.present}
}

// tokenDetails says how many of a prompt's tokens were cached, or how many of an output's were reasoning.
type tokenDetails struct {
	Cached    tokenCount `json:"cached_tokens"`
	Reasoning tokenCount `json:"reasoning_tokens"`
}

// UnmarshalJSON takes anything but an object for no details, so that they never cost an answer.
func (t *tokenDetails) UnmarshalJSON(data []byte) error {
	type fields tokenDetails
	if data[0] != '{' {
		return nil
	}
	return json.Unmarshal(data, (*fields)(t))
}
