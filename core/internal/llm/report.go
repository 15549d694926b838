package llm

// Counts are the tokens that an endpoint reported for one attempt. They are never estimated. Zero means that
// it reported none.
type Counts struct {
	// Input includes Cached, and Output includes Reasoning.
	Input     int `json:"input,omitempty"`
	Output    int `json:"output,omitempty"`
	Reasoning int `json:"reasoning,omitempty"`
	Cached    int `json:"cached,omitempty"`
}

// Report is what a reply said about itself. The endpoint may have made up any of it.
type Report struct {
	Counts
	Model    string `json:"model,omitempty"`
	Provider string `json:"provider,omitempty"`
	ID       string `json:"id,omitempty"`
}

// Report returns what a reply, as a Client returned it, said about itself.
func (r Reply) Report() Report {
	counts := Counts{Input: r.Input, Output: r.Output, Reasoning: r.ReasoningTokens, Cached: r.CachedTokens}
	return Report{Counts: counts, Model: r.Model, Provider: r.Provider, ID: r.ID}
}

// reply returns the reply that has this report.
func (r Report) reply(text string) Reply {
	return Reply{
		Text: text, Model: r.Model, Provider: r.Provider, ID: r.ID, Usage: Usage{r.Input, r.Output},
		ReasoningTokens: r.Reasoning, CachedTokens: r.Cached,
	}
}
