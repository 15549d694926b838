package iris

import (
	"cmp"
	"encoding/json"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

// The roles of observations. Endpoint and Subject say who was asked what.
const (
	// roleAnswer holds an answer.
	roleAnswer = "answer"
	// roleSpent is a recording that has no more answers to a probe.
	roleSpent = "spent"
	// roleStop is the failure that stopped the run.
	roleStop = "stop"
	// roleLost holds only the calls of a query that was given up.
	roleLost = "lost"
)

// record is an observation's Reply. Its usage sums all attempts.
type record struct {
	llm.Reply
	// Reported is what the endpoint itself counted for the last attempt. Older logs lack it.
	Reported llm.Counts `json:"reported,omitzero"`
	// Empty, Declined and Cached count the replies that were set aside before this one.
	Empty    int `json:"empty,omitempty"`
	Declined int `json:"declined,omitempty"`
	Cached   int `json:"cached,omitempty"`
	// Cause and Remedy go with the observation's Failure.
	Cause  llm.Cause `json:"cause,omitempty"`
	Remedy string    `json:"remedy,omitempty"`
}

// report returns what the answering attempt said about itself.
func (r record) report() llm.Report {
	return llm.Report{Counts: r.Reported, Model: r.Model, Provider: r.Provider, ID: r.ID}
}

// recordOf reads an observation. One that cannot be read holds no answer.
func recordOf(o core.Observation) record {
	var r record
	if json.Unmarshal(o.Reply, &r) != nil {
		return record{}
	}
	r.Text = llm.StripReasoning(r.Text) // as in stripStoredReasoning
	return r
}

// totals is what every kind of run keeps count of: its steps, calls and spending, its last answer, and
// why it stopped.
type totals struct {
	price       Price
	step, calls int
	spend       core.Spend
	last        *core.Answer
	// stopped is the failure that the log ends in, if it does.
	stopped, remedy string
}

// addObservation counts an observation, and returns its record.
func (l *totals) addObservation(o core.Observation) record {
	r := recordOf(o)
	l.step, l.calls = o.Step, l.calls+o.Calls
	l.spend.InputTokens += r.Input
	l.spend.OutputTokens += r.Output
	l.spend.Cost = l.price.cost(l.spend.InputTokens, l.spend.OutputTokens)
	l.stopped, l.remedy = "", ""
	if o.Role == roleStop {
		l.stopped, l.remedy = o.Failure, r.Remedy
	}
	return r
}

func (l *totals) runTotals() *totals { return l }

// maxServed bounds the names kept of an endpoint that invents one for each reply.
const maxServed = 32

// withServed returns names with the model and provider that a reply named, if they are new. It never
// changes names in place.
func withServed(names []string, r llm.Reply) []string {
	name := r.Model
	if r.Provider != "" {
		name = cmp.Or(name, "a model") + " from " + r.Provider
	}
	if name == "" || len(names) >= maxServed || slices.Contains(names, name) {
		return names
	}
	return append(slices.Clip(names), name)
}
