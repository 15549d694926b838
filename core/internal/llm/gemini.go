package llm

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
)

// gemini is Google's generateContent API.
type gemini struct{}

type geminiPart struct {
	Text    string `json:"text"`
	Thought bool   `json:"thought,omitempty"`
}

type geminiContent struct {
	Role  string       `json:"role,omitempty"`
	Parts []geminiPart `json:"parts"`
}

func (gemini) encode(model string, r Request, s paramStyle) (string, any) {
	var body struct {
		Contents []geminiContent `json:"contents"`
		System   *geminiContent  `json:"systemInstruction,omitempty"`
		Config   struct {
			Temperature *float64 `json:"temperature,omitempty"`
			MaxTokens   int      `json:"maxOutputTokens"`
			Thinking    struct {
				Budget *int   `json:"thinkingBudget,omitempty"`
				Level  string `json:"thinkingLevel,omitempty"`
			} `json:"thinkingConfig,omitzero"`
		} `json:"generationConfig"`
	}
	body.Contents = []geminiContent{{"user", []geminiPart{{Text: r.Prompt}}}}
	if r.System != "" {
		body.System = &geminiContent{Parts: []geminiPart{{Text: r.System}}}
	}
	body.Config.Temperature, body.Config.MaxTokens = s.temperature(r), r.MaxTokens
	if r.Reasoning == "none" {
		body.Config.Thinking.Budget = new(int)
	} else {
		body.Config.Thinking.Level = r.Reasoning
	}
	return "/models/" + strings.TrimPrefix(model, "models/") + ":generateContent", body
}

func (gemini) authorize(h http.Header, key string) {
	if key != "" {
		h.Set("X-Goog-Api-Key", key)
	}
}

func (gemini) decode(body []byte) (decoded, error) {
	var reply struct {
		ResponseID, ModelVersion string
		Candidates               []struct {
			Content      geminiContent
			FinishReason string
		}
		PromptFeedback json.RawMessage
		UsageMetadata  *struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return decoded{}, err
	}
	d := decoded{Reply: Reply{ID: reply.ResponseID, Model: reply.ModelVersion}}
	if u := reply.UsageMetadata; u != nil {
		d.hasUsage, d.Usage = true, Usage{u.PromptTokenCount, u.CandidatesTokenCount + u.ThoughtsTokenCount}
	}
	if len(reply.Candidates) == 0 {
		if reply.PromptFeedback == nil && !d.hasUsage {
			return d, errors.New(`it has no "candidates"`)
		}
		return d, nil
	}
	var text strings.Builder
	for _, part := range reply.Candidates[0].Content.Parts {
		if !part.Thought {
			text.WriteString(part.Text)
		}
	}
	d.Text, d.truncated = text.String(), reply.Candidates[0].FinishReason == "MAX_TOKENS"
	return d, nil
}
