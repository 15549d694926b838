// Package llm asks language models single questions, over each vendor's HTTP
// API or from a file of recorded answers.
//
// An error is never an answer: whatever is not a fresh, complete reply comes
// back as a [Failure] that names its cause.
package llm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/internal/failure"
	"touchstone/core/remedy"
)

// Request is one question with every setting that shapes its answer. No
// request carries a seed, since answers must be independent.
type Request struct {
	// Probe is the question's id. Only recordings use it; it is never sent.
	Probe, Prompt, System string
	MaxTokens             int
	Sampling
	Shape Shape
	// CallTool attaches the tools, and makes the model call one where the API can. A call with no text is then an
	// answer.
	CallTool bool
}

// Sampling holds the settings that move a model's answers.
type Sampling struct {
	Temperature float64 `json:"temperature"`
	// Reasoning is an effort such as none, minimal or low. Empty leaves it to
	// the endpoint.
	Reasoning string `json:"reasoning,omitempty"`
	// Untruncated turns off the top-k, top-p and min-p cuts that llama.cpp and
	// Ollama make by default. Vendors' own APIs refuse or ignore it.
	Untruncated bool `json:"untruncated,omitempty"`
}

// DefaultTemperature is what the vendors' APIs use when none is sent.
const DefaultTemperature = 1.0

// Reply is an answer, with what the endpoint said about itself.
type Reply struct {
	Text     string `json:"text"`
	Model    string `json:"model,omitempty"`
	Provider string `json:"provider,omitempty"`
	ID       string `json:"id,omitempty"`
	Usage
	// ReasoningTokens is the part of Output that was counted as reasoning, and CachedTokens the part of Input that
	// was counted as cached.
	ReasoningTokens int `json:"-"`
	CachedTokens    int `json:"-"`
	// Call is the first tool call, if the model made any.
	Call ToolCall `json:"tool_call,omitzero"`
	// Sent is the shape that the request had on the wire. An endpoint may rule out a free shape, or only stream.
	Sent Shape `json:"shape,omitzero"`
	// Unstreamed says that a request for a stream was answered in one piece.
	Unstreamed bool `json:"unstreamed,omitempty"`
	// Truncated says that the token cap stopped the model.
	Truncated bool `json:"truncated,omitempty"`
}

// Usage counts tokens. Output includes reasoning.
type Usage struct {
	Input  int `json:"input_tokens,omitempty"`
	Output int `json:"output_tokens,omitempty"`
}

// Client asks one endpoint. It is safe for concurrent use.
type Client interface {
	// Ask makes one attempt. Beside a Failure, the Reply holds the tokens that
	// the attempt was billed for.
	Ask(ctx context.Context, r Request) (Reply, error)
	Close()
}

// Open returns a client of e, and calls nothing. Each attempt ends after timeout. For a recording,
// served says how many answers to each probe were used already and are skipped.
func Open(e endpoint.Endpoint, timeout time.Duration, served map[string]int) (Client, error) {
	if err := Check(e); err != nil {
		return nil, err
	}
	resolved, err := e.Resolve()
	if err != nil {
		return nil, err
	}
	if e.Transport == endpoint.Replay {
		return openReplay(resolved.File, resolved.Model, served)
	}
	return newRemote(resolved, timeout), nil
}

// Check reports an endpoint that is no LLM, or that has an unknown option.
func Check(e endpoint.Endpoint) error {
	if !e.IsLLM() {
		return core.WithRemedy(fmt.Errorf("%s is an MCP server, not a language model", e),
			fmt.Sprintf("write VENDOR:MODEL[@URL] or replay:FILE; MCP servers are for `%s` and `%s`", remedy.Admit,
				remedy.Verify))
	}
	for name, value := range e.Options {
		switch {
		case name == "provider" && (e.Transport == endpoint.OpenRouter || e.Transport == endpoint.OpenAI):
		case name == "cache" && value == "ignore":
		default:
			return core.WithRemedy(fmt.Errorf("%s: %s= is not an option of this endpoint", e, name),
				fmt.Sprintf("use key=VARIABLE, provider=NAME or cache=ignore; sampling is set by the flags of `%s`",
					remedy.Enroll))
		}
	}
	return nil
}

// Cause is the reason that an attempt gave no answer, as logs store it. It is
// finer than a [failure.Kind], since each cause has its own remedy.
type Cause string

// The causes.
const (
	CauseNetwork   Cause = "network"
	CauseKey       Cause = "key"
	CauseModel     Cause = "model"
	CauseQuota     Cause = "quota"
	CauseRejected  Cause = "rejected"
	CauseMalformed Cause = "malformed"
	CauseBusy      Cause = "busy"
	CauseEmpty     Cause = "empty"
	CauseCached    Cause = "cached"
	// CauseDeclined is a refusal by the model, or by a content filter.
	CauseDeclined Cause = "declined"
	// CauseOffFormat is an answer of another kind than a published question asks for.
	CauseOffFormat Cause = "off format"
	// CauseParamStyle is a request that was rejected for the name or presence of a parameter. The client
	// has adapted, so the next attempt may succeed.
	CauseParamStyle Cause = "respelled"
	// CauseExhausted is a recording with no answer left.
	CauseExhausted Cause = "exhausted"
	// CauseOtherPrompt is a recording that asked something else under a probe's id.
	CauseOtherPrompt Cause = "other prompt"
)

// Failure is an attempt that gave no answer. Its text holds no secret.
type Failure struct {
	Cause Cause
	// Detail is the evidence, often in the endpoint's own words.
	Detail string
	// RetryAfter is how long the endpoint asked to be left alone.
	RetryAfter time.Duration
}

// RequestedWait returns RetryAfter, for [failure.Backoff].
func (f *Failure) RequestedWait() time.Duration { return f.RetryAfter }

// Unwrap returns the [failure.Kind] that the cause belongs to, or nil.
func (f *Failure) Unwrap() error {
	switch f.Cause {
	case CauseNetwork:
		return failure.Closed
	case CauseKey:
		return failure.Login
	case CauseBusy:
		return failure.Throttled
	case CauseMalformed:
		return failure.Malformed
	}
	return nil
}

// Retryable reports whether another attempt may succeed.
func (f *Failure) Retryable() bool {
	switch f.Cause {
	case CauseNetwork, CauseBusy, CauseEmpty, CauseDeclined, CauseOffFormat, CauseCached, CauseParamStyle:
		return true
	}
	return false
}

func (f *Failure) Error() string {
	what, _ := f.Cause.explain()
	return what + " (" + f.Detail + ")"
}

// Remedy says what to do about the failure.
func (f *Failure) Remedy() string {
	_, advice := f.Cause.explain()
	return advice
}

// explain returns what went wrong and what to do about it, in words for the user.
func (c Cause) explain() (what, advice string) {
	switch c {
	case CauseNetwork:
		return "the endpoint is unreachable", fmt.Sprintf("check its URL and the network, or raise %s", remedy.Timeout)
	case CauseKey:
		return "the key was refused", "export a valid key, and name its variable with ,key=VARIABLE"
	case CauseModel:
		return "the model or the path is unknown", "check the model's name and the base URL"
	case CauseQuota:
		return "the quota is spent", "add credit to the account, or raise its limit"
	case CauseMalformed:
		return "the reply is not in this API's form", "check the base URL, and that the vendor prefix fits the server"
	case CauseBusy:
		return "the endpoint is throttling or failing",
			fmt.Sprintf("try later, or lower %s and %s", remedy.Rate, remedy.Concurrency)
	case CauseEmpty:
		return "the answers are empty",
			fmt.Sprintf("enroll with a higher %s or with %s none or low", remedy.MaxTokens, remedy.Reasoning)
	case CauseDeclined:
		return "the model or a content filter declined to answer", "enroll with another probe or system prompt"
	case CauseOffFormat:
		return "the answers are not of the kind asked for",
			"check that the endpoint is a chat model, and that it passes the system prompt on"
	case CauseCached:
		return "the answers come from a cache",
			"turn the gateway's cache off; if it has none, append ,cache=ignore to the endpoint"
	case CauseExhausted:
		return "the recording has run out", "record more answers, or ask for fewer"
	case CauseOtherPrompt:
		return "the recording answers another prompt than the enrolled one",
			"record both sides with the same prompt, since wording moves the answers"
	default:
		return "the request was rejected", "enroll with settings that this model accepts"
	}
}

// AsFailure returns the Failure in err, or nil.
func AsFailure(err error) *Failure {
	var f *Failure
	if errors.As(err, &f) {
		return f
	}
	return nil
}
