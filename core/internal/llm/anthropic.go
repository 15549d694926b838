package llm

import (
	"encoding/json"
	"errors"
	"net/http"
)

// anthropic is Anthropic's Messages API. It is sent no top_p, which recent
// models refuse. Those reason by default: "none" turns that off where the
// model allows it, "minimal" is sent as the lowest effort that the API has,
// and any other effort is passed on.
type anthropic struct{}

// encode returns the path and body of a request to Anthropic's Messages API.
func (anthropic) encode(model string, r Request, s paramStyle) (string, any) {
	type typed struct {
		Type string `json:"type"`
	}
	body := struct {
		Model       string     `json:"model"`
		System      string     `json:"system,omitempty"`
		Messages    []message  `json:"messages"`
		Stream      bool       `json:"stream"`
		Temperature *float64   `json:"temperature,omitempty"`
		MaxTokens   int        `json:"max_tokens"`
		Thinking    typed      `json:"thinking,omitzero"`
		Output      effort     `json:"output_config,omitzero"`
		Tools       []function `json:"tools,omitempty"`
		ToolChoice  typed      `json:"tool_choice,omitzero"`
	}{
		Model: model, System: r.System, Messages: []message{{"user", r.Prompt}}, Temperature: s.temperature(r),
		MaxTokens: r.MaxTokens, Stream: s.stream, ToolChoice: typed{s.toolChoice(r, "any")},
	}
	for _, f := range functions(r) {
		body.Tools = append(body.Tools, function{Name: f.Name, Description: f.Description, InputSchema: f.Parameters})
	}
	switch r.Reasoning {
	case "none":
		body.Thinking.Type = "disabled"
	case "minimal":
		body.Output.Effort = "low"
	default:
		body.Output.Effort = r.Reasoning
	}
	return "/messages", body
}

// authorize sets the API's version and key headers.
func (anthropic) authorize(h http.Header, key string) {
	h.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		h.Set("X-Api-Key", key)
	}
}

// decode parses a reply of Anthropic's Messages API.
func (anthropic) decode(body []byte) (decoded, error) {
	var reply struct {
		ID, Model, Type string
		Content         *content
		StopReason      string `json:"stop_reason"`
		Usage           tokenCounts
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return decoded{}, err
	}
	d := decoded{Reply: Reply{ID: reply.ID, Model: reply.Model}}
	d.setStopReason(reply.StopReason)
	d.setUsage(reply.Usage.prompt(), reply.Usage.Output)
	d.CachedTokens = reply.Usage.CacheRead.n
	switch {
	case reply.Content != nil:
		d.Text, d.Call = reply.Content.text, reply.Content.call
	case reply.Type != "message":
		return d, errors.New(`it has no "content"`)
	}
	return d, nil
}

func (api anthropic) eventDecoder() func([]byte) (decoded, error) { return api.decodeEvent }

func (api anthropic) decodeEvent(data []byte) (decoded, error) {
	var event struct {
		Type    string
		Message json.RawMessage
		Block   struct {
			Text, Name string
			Input      arguments
		} `json:"content_block"`
		// Reasoning comes in a field of another name.
		Delta struct {
			Text       string
			Arguments  string `json:"partial_json"`
			StopReason string `json:"stop_reason"`
		}
		Usage tokenCounts
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return decoded{}, err
	}
	switch event.Type {
	case "", "message":
		return api.decode(data)
	case "message_start":
		return api.decode(event.Message)
	}
	d := decoded{delta: event.Block.Text + event.Delta.Text, finished: event.Type == "message_stop"}
	d.Call = ToolCall{event.Block.Name, string(event.Block.Input) + event.Delta.Arguments}
	d.setStopReason(event.Delta.StopReason)
	d.setUsage(event.Usage.prompt(), event.Usage.Output)
	d.CachedTokens = event.Usage.CacheRead.n
	return d, nil
}
