package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// messages returns the request's prompt as chat messages, after its system prompt if it has one.
func messages(r Request) []message {
	if r.System == "" {
		return []message{{"user", r.Prompt}}
	}
	return []message{{"system", r.System}, {"user", r.Prompt}}
}

// content is a message's text, sent as null, a string or an array of parts.
type content struct {
	text, refusal string
	// call is the first tool call among the parts, where Anthropic puts them.
	call ToolCall
}

// UnmarshalJSON reads content that is a string or a list of parts, of which it joins the text ones.
func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.text) == nil {
		return nil
	}
	var parts []struct {
		Type, Text, Refusal, Name string
		Input                     arguments
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var text strings.Builder
	for _, part := range parts {
		switch part.Type {
		case "text", "output_text", "":
			text.WriteString(part.Text)
		case "refusal":
			c.refusal = part.Refusal
		case "tool_use":
			c.call = cmp.Or(c.call, ToolCall{part.Name, string(part.Input)})
		}
	}
	c.text = text.String()
	return nil
}

// fullSampling holds the values that turn off top-k, top-p and min-p truncation.
type fullSampling struct {
	TopK *int     `json:"top_k,omitempty"`
	TopP *float64 `json:"top_p,omitempty"`
	MinP *float64 `json:"min_p,omitempty"`
}

// fullSamplingFor returns the settings that turn off top-k, top-p and min-p, if the request asks for untruncated
// sampling.
func fullSamplingFor(r Request) fullSampling {
	if !r.Untruncated {
		return fullSampling{}
	}
	all := 1.0
	return fullSampling{TopK: new(int), TopP: &all, MinP: new(float64)}
}

type effort struct {
	Effort string `json:"effort"`
}

// chat is OpenAI's chat completions API, which most gateways speak.
type chat struct {
	openRouter, azure bool
	// maxCompletionTokens sends the token limit as max_completion_tokens at first. Other servers get
	// max_tokens, since some of them silently ignore the newer name.
	maxCompletionTokens bool
	// provider pins the host behind a router.
	provider string
}

// encode returns the path and body of a request to an OpenAI-style Chat Completions API.
func (c chat) encode(model string, r Request, s paramStyle) (string, any) {
	type routing struct {
		Order          []string `json:"order"`
		AllowFallbacks bool     `json:"allow_fallbacks"`
	}
	type streamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	}
	body := struct {
		Model               string        `json:"model"`
		Messages            []message     `json:"messages"`
		Stream              bool          `json:"stream"`
		StreamOptions       streamOptions `json:"stream_options,omitzero"`
		Temperature         *float64      `json:"temperature,omitempty"`
		MaxTokens           int           `json:"max_tokens,omitempty"`
		MaxCompletionTokens int           `json:"max_completion_tokens,omitempty"`
		ReasoningEffort     string        `json:"reasoning_effort,omitempty"`
		Reasoning           effort        `json:"reasoning,omitzero"`
		Provider            *routing      `json:"provider,omitempty"`
		Tools               []chatTool    `json:"tools,omitempty"`
		ToolChoice          string        `json:"tool_choice,omitempty"`
		fullSampling
	}{Model: model, Messages: messages(r), Temperature: s.temperature(r), fullSampling: fullSamplingFor(r)}
	body.Stream, body.StreamOptions.IncludeUsage = s.stream, s.stream && !s.noStreamOptions
	body.Tools, body.ToolChoice = chatTools(r), s.toolChoice(r, "required")
	if c.maxCompletionTokens != s.swapMaxTokens {
		body.MaxCompletionTokens = r.MaxTokens
	} else {
		body.MaxTokens = r.MaxTokens
	}
	if c.openRouter {
		body.Reasoning.Effort = r.Reasoning
	} else {
		body.ReasoningEffort = r.Reasoning
	}
	if c.provider != "" {
		body.Provider = &routing{Order: []string{c.provider}}
	}
	return "/chat/completions", body
}

func (c chat) authorize(h http.Header, key string) { setOpenAIKey(h, key, c.azure) }

// isAzure reports whether a base URL looks like Azure's, or like that of a proxy before it.
func isAzure(base string) bool {
	u, err := url.Parse(base)
	return err == nil && (strings.Contains(u.Hostname(), ".azure") || strings.Contains(u.Path+"/", "/openai/") ||
		u.Query().Has("api-version"))
}

// setOpenAIKey sends the key as a bearer token. Azure takes only Entra's tokens, which are JWTs, in that way on all
// its routes, and wants a key in a header of its own.
func setOpenAIKey(h http.Header, key string, azure bool) {
	setBearer(h, key)
	if azure && key != "" && !strings.HasPrefix(key, "eyJ") {
		h.Set("Api-Key", key)
	}
}

// decode parses a Chat Completions reply, and takes its first choice.
func (c chat) decode(body []byte) (decoded, error) {
	d, err := c.decodeChunk(body)
	d.Text = cmp.Or(d.Text, d.delta)
	return d, err
}

func (c chat) eventDecoder() func([]byte) (decoded, error) { return c.decodeChunk }

// decodeChunk reads a whole reply, which has a message, or an event, which has a delta.
func (chat) decodeChunk(body []byte) (decoded, error) {
	var reply struct {
		ID, Model, Provider string
		Choices             []struct {
			Message, Delta struct {
				Content, Refusal content
				Calls            chatCalls `json:"tool_calls"`
			}
			FinishReason string `json:"finish_reason"`
		}
		Usage struct {
			Prompt            tokenCount   `json:"prompt_tokens"`
			Completion        tokenCount   `json:"completion_tokens"`
			Total             tokenCount   `json:"total_tokens"`
			PromptDetails     tokenDetails `json:"prompt_tokens_details"`
			CompletionDetails tokenDetails `json:"completion_tokens_details"`
			Reasoning         tokenCount   `json:"reasoning_tokens"`
		}
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return decoded{}, err
	}
	d := decoded{Reply: Reply{ID: reply.ID, Model: reply.Model, Provider: reply.Provider}}
	u := reply.Usage
	// Some servers count reasoning only in the total.
	d.setUsage(u.Prompt, tokenCount{max(u.Completion.n, u.Total.n-u.Prompt.n), u.Completion.present || u.Total.present})
	d.ReasoningTokens, d.CachedTokens = max(u.CompletionDetails.Reasoning.n, u.Reasoning.n), u.PromptDetails.Cached.n
	if u.Completion.present && u.Prompt.present {
		d.ReasoningTokens = max(d.ReasoningTokens, d.Output-u.Completion.n)
	}
	if reply.Choices == nil {
		return d, errors.New(`it has no "choices"`)
	}
	if len(reply.Choices) > 0 {
		c := reply.Choices[0]
		d.Text, d.delta = c.Message.Content.text, c.Delta.Content.text
		d.refusal = cmp.Or(c.Delta.Refusal.text, c.Message.Refusal.text, c.Message.Content.refusal)
		d.Call = cmp.Or(c.Message.Calls.first(), c.Delta.Calls.first())
		d.setStopReason(c.FinishReason)
	}
	return d, nil
}
