package core

import "encoding/json"

// Call is one call of an MCP tool. A probe is one call, or a short episode of
// several: set up, act, read back.
type Call struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	// APIStatus, if set, is the HTTP error status with which the sandbox's
	// stand-in network answers the requests that this call makes.
	APIStatus int `json:"api_status,omitempty"`
}

// Isolation is what a tool's probes need in order to be repeatable.
type Isolation string

// The levels of isolation, cheapest first.
const (
	IsolateNone      Isolation = "none"
	IsolateWorkspace Isolation = "workspace"
	IsolateProcess   Isolation = "process"
)

// Admission is the state of a run that records a trusted MCP server.
type Admission struct {
	// Reference is the name that the result is stored under.
	Reference string
	// Endpoint is the server as it was spelled; Server is the name and version
	// that it gives for itself.
	Endpoint, Server string
	Sandbox          bool
	// DryRun marks one that only plans its calls, and records nothing.
	DryRun bool
	// Phase says what the run is doing now, and Fraction how much of the whole
	// is done, from 0 to 1.
	Phase    string
	Fraction float64
	Tools    []AdmittedTool
	// Witnesses are those that a diff has found so far, in order, with at most one for each tool.
	Witnesses []EarlyWitness
}

// EarlyWitness is a probe that a diff's new server answered differently while the old one was being searched.
// It was confirmed in further processes of both. The verdict is left to the verification that follows.
type EarlyWitness struct {
	Tool string
	Witness
}

// AdmittedTool is what an admission knows about one tool.
type AdmittedTool struct {
	Tool     string
	ReadOnly bool
	// Skipped says why the tool is not probed, and is empty when it is.
	Skipped string
	// PlannedCalls bounds the calls that admitting it may take; Calls counts
	// those made.
	PlannedCalls, Calls int
	// Probes is the size of its bank, of which Successes did not end in an error.
	Probes, Successes int
	// Reached means that five distinct probes succeeded, or all there are.
	Reached bool
	// Exercised means that some probe succeeded, or made the server send, start
	// or write something. A tool that was not exercised is never verified.
	Exercised bool
	// Hosts are those that its probes made the server call.
	Hosts []string
	// CommonestError is what a tool that was not reached said most often, and
	// Remedy what might let its probes succeed.
	CommonestError, Remedy string
	// SelfDistance is the share of HeldOut calls, which trained no mask, that
	// differed from the reference.
	SelfDistance float64
	HeldOut      int
	// Compared is the share of its replies that lies outside the Masks.
	Compared  float64
	Masks     []Mask
	Isolation Isolation
}
