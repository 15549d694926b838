package core

// AuditReference says where the claimed model's enrolled answers came from.
type AuditReference struct {
	Library string `json:"library"`
	// Source is the endpoint or the file, and Date the day of the oldest answer, as 2006-01-02 in UTC. Either is
	// empty if it was not kept.
	Source string `json:"source"`
	Date   string `json:"date"`
	// HasCounts says that the enrolled replies reported their tokens.
	HasCounts bool `json:"has_counts"`
}

// AuditRequest is one answered request to the suspect, with what its reply reported. A count of zero was not reported.
type AuditRequest struct {
	Step            int    `json:"step"`
	Probe           string `json:"probe"`
	ID              string `json:"id"`
	Model           string `json:"model"`
	InputTokens     int    `json:"input_tokens"`
	OutputTokens    int    `json:"output_tokens"`
	ReasoningTokens int    `json:"reasoning_tokens"`
	CachedTokens    int    `json:"cached_tokens"`
}
