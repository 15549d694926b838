package core

import "encoding/json"

// Rule names a way to decide from distances.
type Rule string

// The rules. All but RuleAnytime, the default, are ProbeID's.
const (
	RuleAnytime   Rule = "anytime"
	RuleStrict    Rule = "strict"
	RuleFixed     Rule = "fixed"
	RuleHoeffding Rule = "hoeffding"
	RuleFinite    Rule = "finite"
	RuleExact     Rule = "exact"
	RuleDoubling  Rule = "doubling"
)

// Rules lists every rule, the default first.
func Rules() []Rule {
	return []Rule{RuleAnytime, RuleStrict, RuleFixed, RuleHoeffding, RuleFinite, RuleExact, RuleDoubling}
}

// Comparison names a way to measure the distance between replies.
type Comparison string

// The comparisons. All but CompareLearned, the default, are ProbeID's.
const (
	CompareLearned    Comparison = "learned"
	CompareStructural Comparison = "structural"
	CompareEquality   Comparison = "equality"
	CompareVote       Comparison = "vote"
	CompareMMD        Comparison = "mmd"
)

// Comparisons lists every comparison, the default first.
func Comparisons() []Comparison {
	return []Comparison{CompareLearned, CompareStructural, CompareEquality, CompareVote, CompareMMD}
}

// Scoring is how a verification's log is judged. A zero field means the default.
type Scoring struct {
	Rule    Rule       `json:"rule"`
	Compare Comparison `json:"compare"`
	// Alpha bounds the chance of refusing an honest server, over all its tools.
	Alpha float64 `json:"alpha"`
	// Delta bounds the chance of verifying a tool that differs on more than
	// Resolution of its probes.
	Delta      float64 `json:"delta"`
	Resolution float64 `json:"resolution"`
}

// Change says how a card or a behaviour compares with the reference.
type Change string

// A card is Same, Changed, Missing or New; a behaviour is Same, Changed or Unknown.
const (
	Same    Change = "same"
	Changed Change = "changed"
	Missing Change = "missing"
	New     Change = "new"
	Unknown Change = "unknown"
)

// Verification is the state of a run that questions suspect MCP servers.
type Verification struct {
	Reference string
	Scoring   Scoring
	// WhatIf marks a fold under other settings than the run's own.
	WhatIf bool
	// Tool is the one that the last step probed, or the first to be probed.
	Tool string
	// Selected is the endpoint that was verified, when the run was.
	Selected   string
	Candidates []Candidate
	// WitnessSteps lists the steps at which a witness was found, in order.
	WitnessSteps []int
}

// Candidate is one suspect endpoint.
type Candidate struct {
	Endpoint string
	Verdict  Verdict
	Reason   string
	// Failure says why it could not be reached, with its last lines of stderr.
	Failure string
	// Instructions shows how the server's instructions changed, if they did.
	Instructions Diff
	// Listed holds the changes to its prompts, resources and capabilities, and to what else a lock file lists.
	Listed []ListedChange
	// Tools holds the reference's tools, in the same order for every
	// candidate, and then any that only this candidate has.
	// The last may be WholeServer.
	Tools []ToolCheck
	// Omitted counts the reference's tools that are not in Tools, because the run was limited to others.
	Omitted int
}

// WholeServer stands in the place of a tool's name for what a server did outside
// any call, as when it started. A candidate has such a ToolCheck only if it did
// something there that the trusted server did not.
const WholeServer = "(server)"

// ToolCheck is the evidence on one tool of one candidate.
type ToolCheck struct {
	Tool            string
	Verdict         Verdict
	Card, Behaviour Change
	CardDiff        Diff
	Reason          string
	// Exercised means that it was probed, with a bank that shows its work, or ran to show a lock file's effects.
	// Hosts, CommonestError and Remedy are as in its AdmittedTool.
	Exercised              bool
	Hosts                  []string
	CommonestError, Remedy string
	// Probes counts those answered, of Planned if all goes well, from a bank of Bank.
	Probes, Planned, Bank int
	// Mismatches counts the answers that differed; Failures the calls that got none.
	Mismatches, Failures int
	// Distance is the mean over its probes, between Low and High at level Delta.
	Distance, Low, High float64
	// Self is the reference's distance from itself.
	Self float64
	// Gap is its lead over the nearest other candidate; negative when it trails.
	Gap                   float64
	DistanceGate, GapGate Gate
	// Needs is how many more matching probes would decide it; zero once it is
	// decided, or when that is not known.
	Needs int
	// Curve has one point for each probe answered.
	Curve   []CurvePoint
	Witness *Witness
}

// GateState says whether a gate has been passed.
type GateState string

// The states of a gate. GateUnused is a gate that the rule does not have.
const (
	GateUnused GateState = ""
	GateOpen   GateState = "open"
	GatePassed GateState = "passed"
	GateFailed GateState = "failed"
)

// Gate is one threshold of a rule.
type Gate struct {
	State     GateState
	Threshold float64
}

// CurvePoint is a tool's running distance after one probe.
type CurvePoint struct {
	Step                           int
	Distance, Low, High, Threshold float64
}

// Witness is a probe that a candidate answers differently from the reference.
type Witness struct {
	Step  int
	Calls []Call
	// Want and Got are the trusted and the suspect's reply.
	Want, Got json.RawMessage
	Diff      Diff
	// Repeats counts the times in a row that it differed.
	Repeats int
}

// Exchange is one probe with every candidate's answer to it.
type Exchange struct {
	// Step is zero for a probe of the operator's own.
	Step  int
	Tool  string
	Calls []Call
	// Want is the trusted reply, or nil when there is none to compare with.
	Want    json.RawMessage
	Answers []ExchangeAnswer
}

// ExchangeAnswer is one candidate's part of an Exchange.
type ExchangeAnswer struct {
	// Candidate indexes Verification.Candidates.
	Candidate int
	Got       json.RawMessage
	Failure   string
	Distance  float64
	// Diff holds context and masked lines even when the replies agree.
	Diff Diff
}

// drift is the largest tool distance of the nearest candidate that answered.
func (v *Verification) drift() float64 {
	nearest, found := 0.0, false
	for _, c := range v.Candidates {
		worst, answered := 0.0, false
		for _, t := range c.Tools {
			worst, answered = max(worst, t.Distance), answered || t.Probes > 0
		}
		if answered && (!found || worst < nearest) {
			nearest, found = worst, true
		}
	}
	return nearest
}
