package core

import "touchstone/core/remedy"

// Checkup is the part of an audit that has no reference. It can refuse an endpoint, and never verify one.
type Checkup struct {
	Checks []CheckResult `json:"checks"`
	// Prompts has one entry for each length of prompt that was answered, shortest first.
	Prompts []PromptCount `json:"prompts"`
}

// CheckResult is what one check of a checkup has shown.
type CheckResult struct {
	Kind   FindingKind `json:"kind"`
	State  CheckState  `json:"state"`
	Reason string      `json:"reason"`
}

// CheckState says how a check came out.
type CheckState string

// The states of a check.
const (
	// CheckPending lacks answers that are still to be asked for.
	CheckPending CheckState = "pending"
	CheckPassed  CheckState = "passed"
	// CheckNoted found something that an honest endpoint may show too.
	CheckNoted CheckState = "noted"
	// CheckFailed found something that refuses the endpoint.
	CheckFailed CheckState = "failed"
	// CheckNotMade could not be made on this endpoint.
	CheckNotMade CheckState = "not checked"
)

// PromptCount sets the size of a prompt beside the tokens that the endpoint reported for it.
type PromptCount struct {
	Bytes int `json:"bytes"`
	// Tokens is the median of the reported counts, and zero when there are none.
	Tokens int `json:"tokens"`
}

// reworded returns a copy whose reasons are in a front end's wording.
func (c Checkup) reworded(w remedy.Wording) *Checkup {
	c.Checks = mapped(c.Checks, func(r CheckResult) CheckResult {
		r.Reason = w.Reword(r.Reason)
		return r
	})
	return &c
}
