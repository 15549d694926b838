package iris

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// The endpoints of an audit.
const (
	suspect = iota
	control
)

// AuditOptions is how one audit follows its plan.
type AuditOptions struct {
	// Suspect and Control name the endpoints. Control, if set, is a trusted one
	// that gives a fresh honest window.
	Suspect    string `json:"suspect"`
	Control    string `json:"control,omitempty"`
	Sequential bool   `json:"sequential,omitempty"`
	Price      Price  `json:"price"`
	Seed       uint64 `json:"seed"`

	Paper core.PaperAuditOptions `json:"paper"`
}

// Audits does the work that all audits under the plan share, and returns a function that makes the
// script of one audit.
func (p *Plan) Audits() (func(AuditOptions) Script, error) {
	m, err := methodOf(p.Method)
	if err != nil {
		return nil, err
	}
	newJudge, err := m.judgeFactory(p)
	if err != nil {
		return nil, err
	}
	return func(o AuditOptions) Script {
		f := &auditor{totals: totals{price: o.Price}, plan: p, options: o, judge: newJudge(o)}
		f.view = core.Audit{
			Plan: p.Plan, Endpoint: o.Suspect, Sequential: o.Sequential, RuledOut: 1, CannotRuleOut: p.CannotRuleOut,
		}
		f.rounds[suspect] = newRound(suspect, p.Questions, p.Counts, o.Seed)
		for i, q := range p.Questions {
			f.histograms = append(f.histograms, newHistogram(q.Probe, p.Texts[i][0]))
		}
		f.judge.describe(&f.view)
		return f
	}, nil
}

// auditor is the script of an audit: a round of the suspect, and then perhaps
// one of the control.
type auditor struct {
	totals
	plan    *Plan
	options AuditOptions
	judge   judge

	rounds [2]*round
	// asking is the endpoint whose round is open.
	asking     int
	histograms []*histogram
	view       core.Audit
	found      finding
	finished   bool
	// exchanges holds the suspect's answers for the findings. judgeConfirms says that the judge asked for the control.
	exchanges     exchanges
	judgeConfirms bool
}

func (f *auditor) done() bool { return f.finished || f.stopped != "" }

func (f *auditor) pendingQueries() []query { return f.rounds[f.asking].pendingQueries() }

// wants reports whether the audit still needs an answer to q.
func (f *auditor) wants(q query) bool {
	return !f.finished && q.endpoint == f.asking && f.rounds[f.asking].pendingProbe(q.question.ID) >= 0
}

// Apply implements core.Fold.
func (f *auditor) Apply(o core.Observation) {
	reply := f.addObservation(o)
	if f.finished || o.Endpoint != f.asking {
		return
	}
	open := f.rounds[f.asking]
	stop := false
	if probe := open.addReply(o, reply); probe >= 0 {
		q := f.plan.Questions[probe]
		f.last = &core.Answer{
			Endpoint: f.options.Control, Probe: q.ID, Prompt: q.Prompt, Text: reply.Text,
			Value: category(q.Probe, reply.Text),
		}
		if j, ok := f.judge.(countJudge); ok {
			j.addCounts(f.asking, probe, reply.Reported)
		}
		if f.asking == suspect {
			stop = f.addSuspectAnswer(probe, reply)
		}
	}
	if stop || open.left == 0 {
		f.closeRound()
	}
}

// addSuspectAnswer gives the judge an answer of the suspect and updates the view. It reports whether a
// sequential audit may stop.
func (f *auditor) addSuspectAnswer(probe int, reply record) (stop bool) {
	f.last.Endpoint = f.options.Suspect
	f.histograms[probe].bin(reply.Text).Suspect++
	f.view.Queries++
	f.keepExchange(probe, reply)
	f.view.Served = withServed(f.view.Served, reply.Reply)
	stop = f.judge.add(probe, reply.Text)
	point := core.EvidencePoint{Step: f.step, Evidence: f.judge.describe(&f.view), Fraction: core.Interval{High: 1}}
	if f.view.Fraction != nil {
		point.Fraction = *f.view.Fraction
	}
	if j, ok := f.judge.(countJudge); ok {
		point.Counts = j.countEvidence()
	}
	f.view.Curve = append(f.view.Curve, point)
	return stop
}

// closeRound reaches the audit's finding once a round has ended, or opens the control's round if the
// judge asks for one.
func (f *auditor) closeRound() {
	f.finished = true
	open := f.rounds[f.asking]
	switch {
	case open.answers() == 0:
		f.found = finding{verdict: core.Abstained, reason: fmt.Sprintf("%s holds no answers to %s.",
			[]string{f.options.Suspect, f.options.Control}[f.asking], listNames(f.plan.Probes))}
	case f.asking == control:
		if f.judgeConfirms {
			f.found = f.judge.confirm(&f.view, f.found, open.texts)
		}
	default:
		f.found = f.judge.conclude(&f.view)
		if f.options.Control == "" {
			break
		}
		if counts := f.controlQueries(); slices.ContainsFunc(counts, func(n int) bool { return n > 0 }) {
			f.rounds[control] = newRound(control, f.plan.Questions, counts, f.options.Seed)
			f.asking, f.finished = control, false
		}
	}
	if f.finished {
		f.found = f.withFindings(f.found)
		f.found = f.rounds[suspect].abstainIfManySetAside(f.found, f.plan.Epsilon)
	}
}

// Snapshot implements core.Fold.
func (f *auditor) Snapshot() core.Snapshot {
	view := f.view
	view.Spend, view.Last, view.Histograms, view.Curve = f.spend, f.last, views(f.histograms), slices.Clip(view.Curve)
	s := core.Snapshot{Step: f.step, Planned: f.step, Calls: f.calls, Done: f.done(), Audit: &view}
	s.Notes = slices.Concat(f.rounds[suspect].notes(f.options.Suspect), f.servedNotes(), f.plan.noCountsNote())
	if f.plan.Published != nil {
		s.Notes = append(s.Notes, publishedCaveat)
	}
	switch {
	case f.finished:
		s.Verdict, s.Reason, s.Notes = f.found.verdict, f.found.reason, slices.Concat(f.found.notes, s.Notes)
	case f.stopped != "":
		f.setStopped(&s, view.Queries, f.plan.Queries)
		f.addFindingsSoFar(&s)
	default:
		s.Planned, s.Reason = f.step+f.rounds[f.asking].left, f.progressReason()
	}
	return s
}

// setStopped makes s the snapshot of a run that a failure or its allowance stopped: it abstains, and
// says why.
func (l *totals) setStopped(s *core.Snapshot, answers, planned int) {
	s.Verdict = core.Abstained
	s.Reason = fmt.Sprintf("Stopped after %d of %d answers: %s.", answers, planned, l.stopped)
	if l.remedy != "" {
		s.Notes = append(s.Notes, strings.ToUpper(l.remedy[:1])+l.remedy[1:]+".")
	}
	if answers > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("The answers so far are kept, and `%s` goes on from them.",
			remedy.Resume))
	}
}

// progressReason says what an unfinished audit's evidence means.
func (f *auditor) progressReason() string {
	v, claimed := &f.view, f.plan.Claimed
	if v.Queries == 0 {
		return fmt.Sprintf("Up to %d short questions will show whether this endpoint answers as %s does.",
			f.plan.Queries, claimed)
	}
	if f.asking == control {
		return fmt.Sprintf("Asking the trusted endpoint afresh, in case %s itself has changed since it was enrolled.",
			claimed)
	}
	evidence, after := v.Curve[len(v.Curve)-1].Evidence, "After "+prose.Counted(v.Queries, "answer")
	switch {
	case evidence < v.Threshold && v.Curve[len(v.Curve)-1].Counts >= v.Threshold:
		return fmt.Sprintf("%s the token counts are strong evidence against %s.", after, claimed)
	case evidence >= v.Threshold && v.Diluent != "" && v.Fraction != nil:
		return fmt.Sprintf("%s the evidence against %s is strong: about %s of them look like %s.",
			after, claimed, prose.Percent(v.Fraction.Estimate), v.Diluent)
	case evidence >= v.Threshold:
		return fmt.Sprintf("%s the evidence against %s is strong.", after, claimed)
	case evidence >= v.Threshold/3:
		return fmt.Sprintf("%s some look unlike %s, but chance could still explain that.", after, claimed)
	}
	return fmt.Sprintf("%s nothing speaks against %s, which does not yet verify it.", after, claimed)
}
