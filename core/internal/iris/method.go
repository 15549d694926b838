package iris

import (
	"fmt"

	"touchstone/core"
)

// method is a way to plan and to judge audits. It calls no endpoint, and draws
// only from the seeds that it is given.
type method interface {
	// design completes a draft, which holds every usable probe and the options with their defaults. It
	// sets Counts, which may hold zeros, Power, Candidates and CannotRuleOut, and may set State, the
	// curves, EnrollMore and Notes. The probes with no queries are dropped afterwards.
	design(draft *Plan, o PlanOptions) error
	// judgeFactory does the work that all audits under p share, and returns a function that makes the
	// judge of one audit.
	judgeFactory(p *Plan) (func(AuditOptions) judge, error)
	// compare judges two endpoints' answers, by probe, with no trusted side. It
	// fills in a's PValue and RuledOut, and reads the levels from a.Plan.
	compare(questions []Question, first, second [][]string, seed uint64, a *core.Audit) finding
}

// judge decides about one suspect, from its answers in the order drawn.
type judge interface {
	// add takes an answer to the plan's probe with the given index. It reports
	// whether a sequential audit may stop here.
	add(probe int, text string) (stop bool)
	// describe sets what is known so far, and runs after every answer: a's
	// Threshold, Likeliest, Fraction and Diluent. It returns the evidence.
	describe(a *core.Audit) (evidence float64)
	// conclude ends the audit, and sets the rest of a: PValue, Substitute,
	// Mixture and RuledOut. There may be fewer answers than planned.
	conclude(a *core.Audit) finding
	// controlQueries says how many fresh answers to each probe the control should give before f is
	// final, or nil for none. It is called only when the audit has a control.
	controlQueries(f finding) []int
	// confirm concludes again, using window: the control's fresh answers, by probe.
	confirm(a *core.Audit, f finding, window [][]string) finding
}

// finding is a verdict with its reason.
type finding struct {
	verdict core.Verdict
	reason  string
	notes   []string
}

func methodOf(name core.Method) (method, error) {
	switch name {
	case core.MethodExact:
		return exactMethod{}, nil
	case core.MethodPaper:
		return paperMethod{}, nil
	}
	return nil, core.WithRemedy(fmt.Errorf("there is no method %q", name), "use exact or paper")
}
