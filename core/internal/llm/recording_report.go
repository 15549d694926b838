package llm

import (
	"cmp"
	"encoding/json"
	"strings"
)

// recordedCounts are the token counts of a recorded answer, under the names of Chat Completions or of the other APIs.
type recordedCounts struct {
	Input      tokenCount `json:"input_tokens"`
	Prompt     tokenCount `json:"prompt_tokens"`
	Output     tokenCount `json:"output_tokens"`
	Completion tokenCount `json:"completion_tokens"`
	Reasoning  tokenCount `json:"reasoning_tokens"`
	Cached     tokenCount `json:"cached_tokens"`
}

// recordedReport holds the optional fields of a recorded answer. The counts stand beside the text, or in "usage".
type recordedReport struct {
	recordedCounts
	Usage        json.RawMessage
	Served       scalar `json:"served_model"`
	ID, Provider scalar
}

// report returns what the recorded reply said about itself. As in a live reply, a count that is no number is missing.
func (f recordedReport) report(shared stringPool) Report {
	var usage struct {
		recordedCounts
		Prompt     recordedCounts `json:"prompt_tokens_details"`
		Completion recordedCounts `json:"completion_tokens_details"`
	}
	if len(f.Usage) > 0 {
		_ = json.Unmarshal(f.Usage, &usage) // the parts that are of another type stay missing
	}
	u := usage.recordedCounts
	for _, name := range []*scalar{&f.Served, &f.Provider, &f.ID} {
		name.text = strings.ToValidUTF8(name.text[:min(len(name.text), maxNameBytes)], "")
	}
	return Report{
		Model: shared.intern(f.Served), Provider: shared.intern(f.Provider), ID: f.ID.text,
		Counts: Counts{
			Input:     cmp.Or(f.Input.n, f.Prompt.n, u.Input.n, u.Prompt.n),
			Output:    cmp.Or(f.Output.n, f.Completion.n, u.Output.n, u.Completion.n),
			Reasoning: cmp.Or(f.Reasoning.n, u.Reasoning.n, usage.Completion.Reasoning.n),
			Cached:    cmp.Or(f.Cached.n, u.Cached.n, usage.Prompt.Cached.n),
		},
	}
}
