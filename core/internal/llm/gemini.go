package llm

import (
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"
)

// gemini is Google's generateContent API.
type gemini struct{}

type geminiPart struct {
	Text    string `json:"text"`
	Thought bool   `json:"thought,omitempty"`
	Call    *struct {
		Name string
		Args arguments
	} `json:"functionCall,omitempty"`
}

type geminiContent struct {
	Role  string       `json:"role,omitempty"`
	Parts []geminiPart `json:"parts"`
}

// encode returns the path and body of a request to Gemini's generateContent.
func (gemini) encode(model string, r Request, s paramStyle) (string, any) {
	type tool struct {
		Functions []function `json:"functionDeclarations"`
	}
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
		Tools      []tool `json:"tools,omitempty"`
		ToolConfig struct {
			Calling struct {
				Mode string `json:"mode"`
			} `json:"functionCallingConfig"`
		} `json:"toolConfig,omitzero"`
	}
	if r.hasTools() {
		body.Tools, body.ToolConfig.Calling.Mode = []tool{{functions(r)}}, s.toolChoice(r, "ANY")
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
	method := ":generateContent"
	if s.stream {
		method = ":streamGenerateContent"
	}
	return "/models/" + strings.TrimPrefix(model, "models/") + method, body
}

func (gemini) authorize(h http.Header, key string) {
	if key != "" {
		h.Set("X-Goog-Api-Key", key)
	}
}

// decode parses a Gemini reply. Thoughts are left out of the text, and counted as output tokens.
func (gemini) decode(body []byte) (decoded, error) {
	var reply struct {
		ResponseID, ModelVersion string
		Candidates               []struct {
			Content      geminiContent
			FinishReason string
		}
		PromptFeedback *struct{ BlockReason string }
		UsageMetadata  *struct {
			PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount, CachedContentTokenCount tokenCount
		}
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return decoded{}, err
	}
	d := decoded{Reply: Reply{ID: reply.ResponseID, Model: reply.ModelVersion}}
	if u := reply.UsageMetadata; u != nil {
		d.setUsage(u.PromptTokenCount, u.CandidatesTokenCount, u.ThoughtsTokenCount)
		d.ReasoningTokens, d.CachedTokens = u.ThoughtsTokenCount.n, u.CachedContentTokenCount.n
	}
	if f := reply.PromptFeedback; f != nil && f.BlockReason != "" {
		d.finished, d.refusal = true, "the prompt was blocked: "+f.BlockReason
	}
	if len(reply.Candidates) == 0 {
		if reply.PromptFeedback == nil && reply.UsageMetadata == nil {
			return d, errors.New(`it has no "candidates"`)
		}
		return d, nil
	}
	var text strings.Builder
	for _, part := range reply.Candidates[0].Content.Parts {
		if part.Call != nil && d.Call.Name == "" {
			d.Call = ToolCall{part.Call.Name, string(part.Call.Args)}
		}
		if !part.Thought {
			text.WriteString(part.Text)
		}
	}
	d.Text = text.String()
	d.setStopReason(reply.Candidates[0].FinishReason)
	return d, nil
}

func (api gemini) eventDecoder() func([]byte) (decoded, error) { return asDeltas(api.decode) }

// geminiRoot matches a path that ends in the API's version, or in a publisher as Vertex AI's do.
var geminiRoot = regexp.MustCompile(`/(v\d+((alpha|beta)\d*)?|publishers/[^/]+)$`)

// geminiBase returns the path that "/models" follows. Google's own clients take a base with no version, so gateways
// publish that. A whole route is taken as it is.
func geminiBase(base string) string {
	if i := strings.LastIndex(base, "/models/"); i >= 0 && strings.HasSuffix(base, "enerateContent") {
		return base[:i]
	}
	if base = strings.TrimSuffix(base, "/models"); geminiRoot.MatchString(base) {
		return base
	}
	return base + "/v1beta"
}
