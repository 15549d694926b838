package iris

import (
	"slices"

	"touchstone/core"
	"touchstone/core/internal/iris/exact"
	"touchstone/core/internal/iris/paper"
)

// Tally counts calls and their tokens.
type Tally struct {
	Calls  int `json:"calls"`
	Input  int `json:"input"`
	Output int `json:"output"`
}

// add counts n calls that ask q, whose answers reach the cap.
func (b *Tally) add(n int, q Question) {
	s := sizeOf(q.Request())
	b.Calls, b.Input, b.Output = b.Calls+n, b.Input+n*s.input, b.Output+n*s.output
}

// Spend returns the tokens, and their cost at a price.
func (b Tally) Spend(price Price) core.Spend {
	return core.Spend{InputTokens: b.Input, OutputTokens: b.Output, Cost: price.cost(b.Input, b.Output)}
}

// Quotes bounds what an audit by the plan asks of the suspect, and of a control.
func (p *Plan) Quotes() (ofSuspect, ofControl Tally) {
	for i, q := range p.Questions {
		ofSuspect.add(p.Counts[i], q)
		ofControl.add(max(p.Counts[i], len(p.Texts[i][0])), q)
	}
	return ofSuspect, ofControl
}

// QuoteUnplanned bounds what an audit asks of the suspect and of a control, whatever plan o gives once the enrolment
// is done and its answers are merged into stored.
func (f *Enroller) QuoteUnplanned(stored *Library, o PlanOptions) (ofSuspect, ofControl Tally, err error) {
	if err := stored.Merge(f.library); err != nil {
		return ofSuspect, ofControl, err
	}
	claimed, err := stored.Model(o.Claimed)
	if err != nil {
		return ofSuspect, ofControl, err
	}
	asked := slices.Contains(f.subjectLabels(), o.Claimed)
	var largest size
	for _, p := range stored.Probes {
		s, found := claimed.Samples[p.ID]
		if !found || len(o.Probes) > 0 && !slices.Contains(o.Probes, p.ID) {
			continue
		}
		q, enrolled := s.question(p), len(s.Texts)
		if asked && slices.ContainsFunc(f.Questions, func(q Question) bool { return q.ID == p.ID }) {
			enrolled = max(enrolled, f.Repeats)
		}
		ofControl.add(enrolled, q)
		call := sizeOf(q.Request())
		largest = size{max(largest.input, call.input), max(largest.output, call.output)}
	}
	n := o.mostQueries()
	ofSuspect = Tally{n, n * largest.input, n * largest.output}
	// The control is asked each probe as often as it was enrolled or as the suspect was, so less than both together.
	return ofSuspect, ofControl.Plus(ofSuspect), nil
}

// Plus returns the sum of both.
func (b Tally) Plus(other Tally) Tally {
	return Tally{b.Calls + other.Calls, b.Input + other.Input, b.Output + other.Output}
}

// mostQueries is the largest number of queries that a plan with these options can have.
func (o PlanOptions) mostQueries() int {
	switch {
	case o.Queries > 0:
		return o.Queries
	case o.Method == core.MethodPaper:
		return paper.MaxBudget
	}
	return exact.MostQueries
}

// UsedBy returns the calls and tokens that a log holds.
func UsedBy(log []core.Observation) Tally {
	var all totals
	for _, o := range log {
		all.addObservation(o)
	}
	return Tally{all.calls, all.spend.InputTokens, all.spend.OutputTokens}
}
