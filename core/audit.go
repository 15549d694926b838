package core

// Audit is the state of a run that questions a suspect LLM endpoint, or that
// compares two. In a comparison the first endpoint stands where the reference
// does, and Plan holds only the probes, the queries and the level.
type Audit struct {
	Plan     Plan
	Endpoint string
	// Sequential marks an audit that may stop after any answer.
	Sequential bool
	// Queries counts the suspect's answers so far.
	Queries int
	Spend   Spend
	// Last is the latest answer, or nil before the first.
	Last *Answer
	// Histograms has one entry for each probe of the plan.
	Histograms []Histogram
	// Curve has one point for each answer. Threshold is the evidence that
	// refuses: at any point when Sequential, else only as a guide, since
	// PValue then decides.
	Curve     []EvidencePoint
	Threshold float64
	// PValue is nil until the run is done.
	PValue *float64
	// Likeliest ranks the enrolled models as the sole source of the answers.
	Likeliest []ModelOdds
	// Substitute is the enrolled model that explains a refusal, or empty.
	Substitute string
	// Fraction is the share of answers that came from Diluent, the candidate
	// that fits best so far. With no Diluent it is a lower bound on the share
	// from an unknown model, and High is 1. It is nil before there is one.
	Fraction *Interval
	Diluent  string
	// Mixture splits a refused suspect's answers among several diluents.
	Mixture []ModelOdds
	// RuledOut is the smallest dilution that the answers exclude for every
	// candidate outside CannotRuleOut, and 1 when they exclude none. With no
	// candidates it bounds the total variation between the two endpoints.
	RuledOut      float64
	CannotRuleOut []string
	// Served lists the names of model and provider that the replies carried.
	Served []string
	// Findings are what the replies showed besides their text. Those that refuse come first.
	Findings []Finding
	// CheatedShape is the shape of request in which a refused suspect differs, such as stream, no-stream or long. It
	// is empty if none stands out. UntriedShapes are those that a "verified" does not cover.
	CheatedShape  string
	UntriedShapes []string
	// Reference and Requests are what a dispute needs. An audit has them from its first answer on.
	Reference AuditReference
	Requests  []AuditRequest
	// Paper is set by MethodPaper alone.
	Paper *PaperAudit
	// Checkup is set by an audit with no reference alone. Plan then holds only Claimed, Queries and Expected.
	Checkup *Checkup
}

// Interval is an estimate with its 95% confidence interval.
type Interval struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// ModelOdds gives an enrolled model a share between 0 and 1.
type ModelOdds struct {
	Model string  `json:"model"`
	Share float64 `json:"share"`
}

// EvidencePoint is an audit after one answer.
type EvidencePoint struct {
	Step int
	// Evidence is the base-10 logarithm of the odds against the claimed model.
	// It starts at zero and may be negative.
	Evidence float64
	// Counts is the evidence of the token counts, on the same scale. It is zero while they show nothing.
	Counts float64
	// Fraction is the audit's at that step; it spans 0 to 1 when there is none.
	Fraction Interval
}

// Answer is one reply of an LLM endpoint.
type Answer struct {
	Endpoint, Probe, Prompt string
	// Text is the reply, and Value what is counted of it.
	Text, Value string
}

// Histogram counts the answers to one probe.
type Histogram struct {
	Probe string
	// Bins are in numeric order when the answers are numbers, and else
	// commonest first.
	Bins []Bin
}

// Bin counts one answer among the reference's and among the suspect's.
type Bin struct {
	Value              string
	Reference, Suspect int
}

// Spend is what a run has used, retries and reasoning included.
type Spend struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// Cost is in the unit of the price given, and zero when none was.
	Cost float64 `json:"cost"`
}
