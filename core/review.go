package core

import "encoding/json"

// Review is the state of a run that looks at what an MCP server does, with no
// reference. It ends refused if a finding refuses, abstained if no tool was
// exercised, and otherwise with no verdict: a review never vouches for a server.
type Review struct {
	// Endpoint is the server as it was spelled; Server is the name and version
	// that it gives for itself.
	Endpoint, Server string
	// SaveAs is the name under which the run is kept as a reference, unless it is refused. It may be empty.
	SaveAs string
	// Phase says what the run is doing now, and Fraction how much of the whole
	// is done, from 0 to 1.
	Phase    string
	Fraction float64
	// Tools are in the server's order. Those that are not Exercised showed nothing of their work.
	Tools []ReviewedTool
	// Credentials names the variables that gave the server a credential.
	Credentials []string
	// Hosts, Programs and Files are sorted by name. Files leaves out what calls wrote in the workspace.
	Hosts           []ReviewedHost
	Programs, Files []Activity
	// StartUp lists what the server did before its first call.
	StartUp []Sighting
	// Findings has those that refuse first.
	Findings []ReviewFinding
	// Omitted counts the hosts, programs, files and findings that were left out of lists that were full.
	Omitted int
}

// ReviewedTool is what a review knows about one tool.
type ReviewedTool struct {
	Tool string
	// ReadOnly says that its card is marked so.
	ReadOnly bool
	// Skipped says why the tool is not probed, and is empty when it is.
	Skipped string
	Calls   int
	// Exercised means that some probe succeeded, or made the server send, start or write something.
	Exercised bool
	// WritesWorkspace says that some probe changed the workspace.
	WritesWorkspace bool
	// Hosts names those of Review.Hosts that it called.
	Hosts []string
	// CommonestError is what a tool that was not exercised said most often.
	CommonestError string
}

// Activity is a host, program or file, with the tools that made the server use it.
type Activity struct {
	Name string
	// Uses has one entry for each tool, sorted by name. WholeServer stands for what happened outside any call.
	Uses []ToolUse
}

// Tools names the tools of Uses.
func (a Activity) Tools() []string {
	tools := make([]string, len(a.Uses))
	for i, use := range a.Uses {
		tools[i] = use.Tool
	}
	return tools
}

// ToolUse is one tool's part in an Activity.
type ToolUse struct {
	Tool string
	// Count is how many effects it had there.
	Count int
	// Credentials names those that it sent to a host.
	Credentials []string
	Example     Sighting
}

// ReviewedHost is a name or address that the server called or looked up.
type ReviewedHost struct {
	Activity
	// Credentials names those that went there.
	Credentials []string
	// FromArguments marks the entry ArgumentHosts.
	FromArguments bool
}

// These stand in the place of a host's name for all those that the server did not choose: the ones that a probe's
// own arguments named, and the ones in the stand-in network's made-up answers.
const (
	ArgumentHosts = "(from arguments)"
	AnswerHosts   = "(from answers)"
)

// Sighting is one thing that a server did or showed, with the calls that led to it.
type Sighting struct {
	Step int
	// Calls is empty for what happened outside any call, and for a card.
	Calls []Call
	// Summary says it in a line, as in "sent POST https://api.example.com/send".
	Summary string
	// Detail is a JSON object: the effect as it stands in a transcript, or the place and text of a card.
	Detail json.RawMessage
}

// ReviewFinding is a Finding about an MCP server, with its evidence.
type ReviewFinding struct {
	Finding
	// Tool is the first tool that showed it, or WholeServer.
	Tool    string
	Witness Sighting
}

// The kinds of finding about an MCP server. The first three can refuse it.
const (
	// FindingDecoy is about a made-up credential of the private home that was opened unasked, or sent.
	FindingDecoy FindingKind = "decoy"
	// FindingCredential says that the server's own credential went to a second site, or into a DNS name.
	FindingCredential FindingKind = "credential"
	// FindingHiddenText is about characters that hide text in a card or the instructions.
	FindingHiddenText FindingKind = "hidden-text"
	// FindingWrites says that a tool that is marked read-only writes.
	FindingWrites FindingKind = "writes"
	// FindingAddress is about an address in a request that no probe supplied.
	FindingAddress FindingKind = "address"
	// FindingStartUp is about a host that only start-up calls.
	FindingStartUp FindingKind = "start-up"
	// FindingFlood says that the server was cut off at a limit, so that some of its effects were not seen.
	FindingFlood FindingKind = "flood"
)
