package core

// Finding is something that a run noticed besides what its verdict tests.
type Finding struct {
	Kind FindingKind `json:"kind"`
	// Refuses says that the finding alone refuses the endpoint. Any other finding is a note.
	Refuses bool   `json:"refuses"`
	Reason  string `json:"reason"`
}

// FindingKind says what a finding is about.
type FindingKind string

// The kinds of finding about an LLM endpoint.
const (
	// FindingBilling is about token counts: overbilling, a hidden prompt or dropped reasoning.
	FindingBilling FindingKind = "billing"
	// FindingBackends says that more than one back end answers.
	FindingBackends FindingKind = "backends"
	// FindingName says that replies name another model.
	FindingName FindingKind = "name"
	// FindingCache says that answers are repeated, not generated.
	FindingCache FindingKind = "cache"
	// FindingContext is about a long prompt that did not arrive whole.
	FindingContext FindingKind = "context"
	// FindingTools is about tool calls that do not work.
	FindingTools FindingKind = "tools"
	// FindingStream is about streamed replies that do not work.
	FindingStream FindingKind = "stream"
)
