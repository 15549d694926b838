package iris

import (
	"fmt"
	"slices"

	"touchstone/core"
)

// Comparison says how to compare two endpoints, neither of them trusted.
type Comparison struct {
	Names [2]string `json:"names"`
	// Each endpoint is asked every one of Questions Repeats times.
	Questions []Question  `json:"questions"`
	Repeats   int         `json:"repeats"`
	Method    core.Method `json:"method"`
	Alpha     float64     `json:"alpha"`
	Delta     float64     `json:"delta"`
	Price     Price       `json:"price"`
	Seed      uint64      `json:"seed"`
}

// comparer is the script of a comparison.
type comparer struct {
	totals
	Comparison
	method     method
	rounds     [2]*round
	histograms []*histogram
	view       core.Audit
	found      finding
}

// Comparers returns a function that makes a fresh script of the comparison.
func (c Comparison) Comparers() (func() Script, error) {
	m, err := methodOf(c.Method)
	if err != nil {
		return nil, err
	}
	plan := core.Plan{
		Claimed: c.Names[0], Method: c.Method, Alpha: c.Alpha, Delta: c.Delta,
		Queries: 2 * c.Repeats * len(c.Questions), Counts: slices.Repeat([]int{2 * c.Repeats}, len(c.Questions)),
	}
	for _, q := range c.Questions {
		plan.Probes = append(plan.Probes, q.ID)
	}
	return func() Script {
		f := &comparer{
			totals: totals{price: c.Price}, Comparison: c, method: m,
			view: core.Audit{Plan: plan, Endpoint: c.Names[1], RuledOut: 1},
		}
		for side := range f.rounds {
			f.rounds[side] = newRound(side, c.Questions, slices.Repeat([]int{c.Repeats}, len(c.Questions)), c.Seed)
		}
		for _, q := range c.Questions {
			f.histograms = append(f.histograms, newHistogram(q.Probe, nil))
		}
		return f
	}, nil
}

// left counts the answers that are still needed.
func (f *comparer) left() int { return f.rounds[0].left + f.rounds[1].left }

func (f *comparer) done() bool { return f.left() == 0 || f.stopped != "" }

// wants reports whether the comparison still needs an answer to q.
func (f *comparer) wants(q query) bool { return f.rounds[q.endpoint].pendingProbe(q.question.ID) >= 0 }

// pendingQueries alternates between the two endpoints, so that a change over time affects both alike.
func (f *comparer) pendingQueries() []query {
	first, second := f.rounds[0].pendingQueries(), f.rounds[1].pendingQueries()
	var pending []query
	for len(first)+len(second) > 0 {
		if len(first) >= len(second) {
			pending, first = append(pending, first[0]), first[1:]
		} else {
			pending, second = append(pending, second[0]), second[1:]
		}
	}
	return pending
}

// Apply implements core.Fold.
func (f *comparer) Apply(o core.Observation) {
	reply := f.addObservation(o)
	if f.left() == 0 || o.Endpoint < 0 || o.Endpoint >= len(f.rounds) {
		return
	}
	if probe := f.rounds[o.Endpoint].addReply(o, reply); probe >= 0 {
		q := f.Questions[probe]
		if bin := f.histograms[probe].bin(reply.Text); o.Endpoint == 0 {
			bin.Reference++
		} else {
			bin.Suspect++
		}
		f.view.Queries++
		f.view.Served = withServed(f.view.Served, reply.Reply)
		f.last = &core.Answer{
			Endpoint: f.Names[o.Endpoint], Probe: q.ID, Prompt: q.Prompt, Text: reply.Text,
			Value: category(q.Probe, reply.Text),
		}
	}
	if f.left() == 0 {
		f.found = f.withShapes(f.conclude())
	}
}

// conclude compares the two on the probes that both answered often enough.
func (f *comparer) conclude() finding {
	var questions []Question
	var first, second [][]string
	for i, q := range f.Questions {
		if a, b := f.rounds[0].texts[i], f.rounds[1].texts[i]; min(len(a), len(b)) >= MinEnrolled {
			questions, first, second = append(questions, q), append(first, a), append(second, b)
		}
	}
	if len(questions) == 0 {
		return finding{
			verdict: core.Abstained, reason: fmt.Sprintf("No probe was answered %d times by both.", MinEnrolled),
		}
	}
	return f.method.compare(questions, first, second, f.Seed, &f.view)
}

// Snapshot implements core.Fold.
func (f *comparer) Snapshot() core.Snapshot {
	view := f.view
	view.Spend, view.Last, view.Histograms = f.spend, f.last, views(f.histograms)
	s := core.Snapshot{Step: f.step, Planned: f.step + f.left(), Calls: f.calls, Done: f.done(), Audit: &view}
	s.Notes = slices.Concat(f.found.notes, f.rounds[0].notes(f.Names[0]), f.rounds[1].notes(f.Names[1]))
	switch {
	case f.left() == 0:
		s.Verdict, s.Reason = f.found.verdict, f.found.reason
	case f.stopped != "":
		f.setStopped(&s, view.Queries, view.Plan.Queries)
	default:
		s.Reason = fmt.Sprintf("Asking both the same questions: %d of %d answers so far. They are tested at the end.",
			view.Queries, view.Plan.Queries)
	}
	return s
}
