package core

import "time"

// The sources of an Event.
const (
	ByGuard = "guard"
	ByWatch = "watch"
)

// Event is something that a guard or a watch has checked or blocked. It holds none of an agent's arguments.
type Event struct {
	// At is when it last happened, and Times how often it has.
	At    time.Time `json:"at"`
	Times int       `json:"times"`
	// By is ByGuard or ByWatch.
	By string `json:"by"`
	// Reference names the reference, or a watch's target. Tool is "" for what concerns a whole server.
	Reference string `json:"reference"`
	Tool      string `json:"tool,omitempty"`
	// Blocked says what was stopped, such as "a call". It is "" for a check, which has a Verdict.
	Blocked string  `json:"blocked,omitempty"`
	Verdict Verdict `json:"verdict,omitempty"`
	Reason  string  `json:"reason"`
	// Session is the stored session that holds the latest evidence, if there is one.
	Session string `json:"session,omitempty"`
}

// Alarming reports whether something was blocked or refused.
func (e Event) Alarming() bool { return e.Blocked != "" || e.Verdict == Refused }

// Repeats reports whether e differs from other only in time, count and session.
func (e Event) Repeats(other Event) bool {
	e.At, e.Times, e.Session = other.At, other.Times, other.Session
	return e == other
}
