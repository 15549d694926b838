package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

// minResponsesTokens is the smallest max_output_tokens that the Responses API takes.
const minResponsesTokens = 16

// commentaryPhase marks a message in which the model says what it is about to do. That is not its answer.
const commentaryPhase = "commentary"

// responses is OpenAI's Responses API.
type responses struct{ azure bool }

// encode returns the path and body of a request to OpenAI's Responses API.
func (responses) encode(model string, r Request, s paramStyle) (string, any) {
	tools := functions(r)
	for i := range tools {
		tools[i].Type = "function"
	}
	return "/responses", struct {
		Model           string     `json:"model"`
		Input           string     `json:"input"`
		Instructions    string     `json:"instructions,omitempty"`
		Stream          bool       `json:"stream"`
		Temperature     *float64   `json:"temperature,omitempty"`
		MaxOutputTokens int        `json:"max_output_tokens"`
		Reasoning       effort     `json:"reasoning,omitzero"`
		Store           bool       `json:"store"`
		Tools           []function `json:"tools,omitempty"`
		ToolChoice      string     `json:"tool_choice,omitempty"`
		fullSampling
	}{
		model, r.Prompt, r.System, s.stream, s.temperature(r), max(r.MaxTokens, minResponsesTokens),
		effort{r.Reasoning}, false, tools, s.toolChoice(r, "required"), fullSamplingFor(r),
	}
}

func (api responses) authorize(h http.Header, key string) { setOpenAIKey(h, key, api.azure) }

type outputItem struct {
	Type, Phase, Name string
	Arguments         arguments
	Content           content
}

func (i outputItem) isAnswer() bool { return i.Type == "message" && i.Phase != commentaryPhase }

// call returns the tool call that the item is, if any.
func (i outputItem) call() ToolCall {
	if i.Type != "function_call" {
		return ToolCall{}
	}
	return ToolCall{i.Name, string(i.Arguments)}
}

// decode parses a reply of the Responses API.
func (responses) decode(body []byte) (decoded, error) {
	var reply struct {
		ID, Model, Status string
		Output            []outputItem
		Incomplete        struct{ Reason string } `json:"incomplete_details"`
		Usage             tokenCounts
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return decoded{}, err
	}
	d := decoded{
		Reply:    Reply{ID: reply.ID, Model: reply.Model, Truncated: reply.Status == "incomplete"},
		finished: reply.Status == "completed" || reply.Status == "incomplete",
	}
	d.setUsage(reply.Usage.Input, reply.Usage.Output)
	d.ReasoningTokens, d.CachedTokens = reply.Usage.OutputDetails.Reasoning.n, reply.Usage.InputDetails.Cached.n
	if reply.Output == nil {
		return d, errors.New(`it has no "output"`)
	}
	var text, refusal strings.Builder
	for _, item := range reply.Output {
		d.Call = cmp.Or(d.Call, item.call())
		if item.isAnswer() {
			text.WriteString(item.Content.text)
			refusal.WriteString(item.Content.refusal)
		}
	}
	d.Text, d.refusal = text.String(), refusal.String()
	d.setStopReason(reply.Incomplete.Reason)
	return d, nil
}

// eventDecoder reads the text from the deltas, or else from the finished items or the final response. Gateways leave
// out any of the three.
func (api responses) eventDecoder() func([]byte) (decoded, error) {
	var inCommentary bool
	var items strings.Builder
	return func(data []byte) (decoded, error) {
		var event struct {
			Type, Delta string
			Item        outputItem
			Response    json.RawMessage
		}
		if err := json.Unmarshal(data, &event); err != nil {
			return decoded{}, err
		}
		switch event.Type {
		case "":
			return api.decode(data)
		case "response.created":
			d, _ := api.decode(event.Response) // only its id and model count
			return decoded{Reply: Reply{ID: d.ID, Model: d.Model}}, nil
		case "response.output_item.added":
			inCommentary = event.Item.Phase == commentaryPhase
		case "response.output_text.delta":
			if !inCommentary {
				return decoded{delta: event.Delta}, nil
			}
		case "response.output_item.done":
			if event.Item.isAnswer() {
				items.WriteString(event.Item.Content.text)
				return decoded{Reply: Reply{Text: items.String()}, refusal: event.Item.Content.refusal}, nil
			}
			return decoded{Reply: Reply{Call: event.Item.call()}}, nil
		case "response.completed", "response.incomplete", "response.done":
			d, _ := api.decode(event.Response) // its output may be left out
			d.finished = true
			return d, nil
		}
		return decoded{}, nil
	}
}
