package core

import "time"

// Kind is the sort of question that a session asks.
type Kind string

// The kinds of session.
const (
	KindAdmit    Kind = "admit"
	KindVerify   Kind = "verify"
	KindEnroll   Kind = "enroll"
	KindAudit    Kind = "audit"
	KindCompare  Kind = "compare"
	KindIdentify Kind = "identify"
	// KindCheckup is an audit with no reference.
	KindCheckup Kind = "checkup"
	// KindReview looks at an MCP server with no reference.
	KindReview Kind = "review"
)

// Session describes a stored run.
type Session struct {
	ID      string    `json:"session"`
	Kind    Kind      `json:"kind"`
	Started time.Time `json:"started"`
	// Subject names the reference, library or plan that the run is about.
	Subject string `json:"subject,omitempty"`
	// Endpoints are spelled as the user spelled them, with secrets hidden.
	Endpoints []string `json:"endpoints,omitempty"`
	// Uses lists the digests of the artifact bodies that its fold needs.
	Uses []string `json:"uses,omitempty"`
	// Demo names the built-in scenario that it belongs to, if any.
	Demo string `json:"demo,omitempty"`
	// Imported marks one that came from a file: it can be read, but not run.
	Imported bool `json:"imported,omitempty"`
	// Guard marks a guard's check. It covers one tool, so it speaks for the whole
	// server only when it refuses.
	Guard bool `json:"guard,omitempty"`
	// Name and Note are the operator's own words. A guard's check starts with a note of where it ran.
	Name string `json:"name,omitempty"`
	Note string `json:"note,omitempty"`
	Progress
}

// Progress is how far a session has come, as of its last commit.
type Progress struct {
	Steps   int     `json:"steps"`
	Calls   int     `json:"calls"`
	Done    bool    `json:"done"`
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason,omitempty"`
	// Drift, in [0, 1], is the session's point in its subject's history: the
	// largest tool distance of the nearest candidate, or an audit's estimated
	// fraction.
	Drift float64 `json:"drift"`
	// Coverage is zero for a session that was stored before tools were counted so.
	Coverage Coverage `json:"coverage,omitzero"`
}
