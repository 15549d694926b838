package llm

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

// minResponsesTokens is the smallest max_output_tokens that the Responses API takes.
const minResponsesTokens = 16

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func messages(r Request) []message {
	if r.System == "" {
		return []message{{"user", r.Prompt}}
	}
	return []message{{"system", r.System}, {"user", r.Prompt}}
}

// content is a message's text, sent as null, a string or an array of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(c)) == nil {
		return nil
	}
	var parts []struct{ Type, Text string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var text strings.Builder
	for _, part := range parts {
		if part.Type == "text" || part.Type == "output_text" || part.Type == "" {
			text.WriteString(part.Text)
		}
	}
	*c = content(text.String())
	return nil
}

// fullSampling holds the values that turn off top-k, top-p and min-p truncation.
type fullSampling struct {
	TopK *int     `json:"top_k,omitempty"`
	TopP *float64 `json:"top_p,omitempty"`
	MinP *float64 `json:"min_p,omitempty"`
}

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
	openRouter bool
	// maxCompletionTokens sends the token limit as max_completion_tokens at first. Other servers get
	// max_tokens, since some of them silently ignore the newer name.
	maxCompletionTokens bool
	// provider pins the host behind a router.
	provider string
}

func (c chat) encode(model string, r Request, s paramStyle) (string, any) {
	type routing struct {
		Order          []string `json:"order"`
		AllowFallbacks bool     `json:"allow_fallbacks"`
	}
	body := struct {
		Model               string    `json:"model"`
		Messages            []message `json:"messages"`
		Temperature         *float64  `json:"temperature,omitempty"`
		MaxTokens           int       `json:"max_tokens,omitempty"`
		MaxCompletionTokens int       `json:"max_completion_tokens,omitempty"`
		ReasoningEffort     string    `json:"reasoning_effort,omitempty"`
		Reasoning           effort    `json:"reasoning,omitzero"`
		Provider            *routing  `json:"provider,omitempty"`
		fullSampling
	}{Model: model, Messages: messages(r), Temperature: s.temperature(r), fullSampling: fullSamplingFor(r)}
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

func (chat) authorize(h http.Header, key string) { setBearer(h, key) }

func (chat) decode(body []byte) (decoded, error) {
	var reply struct {
		ID, Model, Provider string
		Choices             []struct {
			Message      struct{ Content content }
			FinishReason string `json:"finish_reason"`
		}
		Usage *struct {
			Prompt     int `json:"prompt_tokens"`
			Completion int `json:"completion_tokens"`
			Total      int `json:"total_tokens"`
		}
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return decoded{}, err
	}
	d := decoded{Reply: Reply{ID: reply.ID, Model: reply.Model, Provider: reply.Provider}}
	if u := reply.Usage; u != nil {
		// Some servers count reasoning only in the total.
		d.hasUsage, d.Usage = true, Usage{u.Prompt, max(u.Completion, u.Total-u.Prompt)}
	}
	if reply.Choices == nil {
		return d, errors.New(`it has no "choices"`)
	}
	if len(reply.Choices) > 0 {
		d.Text, d.truncated = string(reply.Choices[0].Message.Content), reply.Choices[0].FinishReason == "length"
	}
	return d, nil
}

// responses is OpenAI's Responses API.
type responses struct{}

func (responses) encode(model string, r Request, s paramStyle) (string, any) {
	return "/responses", struct {
		Model           string   `json:"model"`
		Input           string   `json:"input"`
		Instructions    string   `json:"instructions,omitempty"`
		Temperature     *float64 `json:"temperature,omitempty"`
		MaxOutputTokens int      `json:"max_output_tokens"`
		Reasoning       effort   `json:"reasoning,omitzero"`
		Store           bool     `json:"store"`
		fullSampling
	}{
		model, r.Prompt, r.System, s.temperature(r), max(r.MaxTokens, minResponsesTokens), effort{r.Reasoning}, false,
		fullSamplingFor(r),
	}
}

func (responses) authorize(h http.Header, key string) { setBearer(h, key) }

func (responses) decode(body []byte) (decoded, error) {
	var reply struct {
		ID, Model, Status string
		Output            []struct {
			Type    string
			Content content
		}
		Usage *Usage
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return decoded{}, err
	}
	d := decoded{Reply: Reply{ID: reply.ID, Model: reply.Model}, truncated: reply.Status == "incomplete"}
	if reply.Usage != nil {
		d.hasUsage, d.Usage = true, *reply.Usage
	}
	if reply.Output == nil {
		return d, errors.New(`it has no "output"`)
	}
	var text strings.Builder
	for _, item := range reply.Output {
		if item.Type == "message" {
			text.WriteString(string(item.Content))
		}
	}
	d.Text = text.String()
	return d, nil
}
