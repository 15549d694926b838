package llm

import (
	"encoding/json"
	"errors"
	"net/http"
)

// ollama is Ollama's own chat API, which streams and thinks unless told not to.
type ollama struct{}

// encode returns the path and body of a request to Ollama's chat API.
func (ollama) encode(model string, r Request, s paramStyle) (string, any) {
	type options struct {
		// Ollama's default is not 1, so the temperature is always sent.
		Temperature float64 `json:"temperature"`
		NumPredict  int     `json:"num_predict"`
		fullSampling
	}
	var think any = false
	if r.Reasoning != "" && r.Reasoning != "none" {
		think = r.Reasoning
	}
	return "/api/chat", struct {
		Model    string     `json:"model"`
		Messages []message  `json:"messages"`
		Stream   bool       `json:"stream"`
		Think    any        `json:"think"`
		Options  options    `json:"options"`
		Tools    []chatTool `json:"tools,omitempty"`
	}{model, messages(r), s.stream, think, options{r.Temperature, r.MaxTokens, fullSamplingFor(r)}, chatTools(r)}
}

func (ollama) authorize(h http.Header, key string) { setBearer(h, key) }

// decode parses a reply of Ollama's chat API.
func (ollama) decode(body []byte) (decoded, error) {
	var reply struct {
		Model   string
		Message *struct {
			Content content
			Calls   chatCalls `json:"tool_calls"`
		}
		Done       *bool
		DoneReason string     `json:"done_reason"`
		Input      tokenCount `json:"prompt_eval_count"`
		Output     tokenCount `json:"eval_count"`
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return decoded{}, err
	}
	if reply.Message == nil {
		return decoded{}, errors.New(`it has no "message"`)
	}
	d := decoded{
		Reply: Reply{
			Text: reply.Message.Content.text, Model: reply.Model, Usage: Usage{reply.Input.n, reply.Output.n},
			Call: reply.Message.Calls.first(),
		},
		finished: reply.Done != nil && *reply.Done,
	}
	d.setStopReason(reply.DoneReason)
	if reply.Done != nil && !d.finished {
		return d, errCutOff
	}
	return d, nil
}

func (api ollama) eventDecoder() func([]byte) (decoded, error) { return asDeltas(api.decode) }
