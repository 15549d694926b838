package llm

import (
	"encoding/json"
	"errors"
	"net/http"
)

// anthropic is Anthropic's Messages API. It is sent no top_p, which recent
// models refuse. Those reason by default: "none" turns that off where the
// model allows it, and any other effort is passed on.
type anthropic struct{}

func (anthropic) encode(model string, r Request, s paramStyle) (string, any) {
	type thinking struct {
		Type string `json:"type"`
	}
	body := struct {
		Model       string    `json:"model"`
		System      string    `json:"system,omitempty"`
		Messages    []message `json:"messages"`
		Temperature *float64  `json:"temperature,omitempty"`
		MaxTokens   int       `json:"max_tokens"`
		Thinking    thinking  `json:"thinking,omitzero"`
		Output      effort    `json:"output_config,omitzero"`
	}{
		Model: model, System: r.System, Messages: []message{{"user", r.Prompt}}, Temperature: s.temperature(r),
		MaxTokens: r.MaxTokens,
	}
	if r.Reasoning == "none" {
		body.Thinking.Type = "disabled"
	} else {
		body.Output.Effort = r.Reasoning
	}
	return "/messages", body
}

func (anthropic) authorize(h http.Header, key string) {
	h.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		h.Set("X-Api-Key", key)
	}
}

func (anthropic) decode(body []byte) (decoded, error) {
	var reply struct {
		ID, Model, Type string
		Content         *content
		StopReason      string `json:"stop_reason"`
		Usage           *Usage
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return decoded{}, err
	}
	d := decoded{Reply: Reply{ID: reply.ID, Model: reply.Model}, truncated: reply.StopReason == "max_tokens"}
	if reply.Usage != nil {
		d.hasUsage, d.Usage = true, *reply.Usage
	}
	switch {
	case reply.Content != nil:
		d.Text = string(*reply.Content)
	case reply.Type != "message":
		return d, errors.New(`it has no "content"`)
	}
	return d, nil
}
