package iris

import (
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/remedy"
)

// noCountsNote goes with a plan whose claimed model has no counts, and with its audits.
func (p *Plan) noCountsNote() []string {
	if p.hasCounts() {
		return nil
	}
	return []string{fmt.Sprintf("The reference holds no token counts, so only impossible counts are found. "+
		"To check the bill, enroll %s from an endpoint that reports them, or run `%s`.", p.Claimed,
		remedy.Audit.With("ENDPOINT"))}
}

// servedNotes tells of a provider, or a form of the model's name, that the enrolled replies did not have. A finding
// about names says more, and takes its place.
func (f *auditor) servedNotes() []string {
	unexpected := slices.DeleteFunc(slices.Clone(f.view.Served), func(name string) bool {
		return slices.Contains(f.plan.Served, name)
	})
	if len(unexpected) == 0 || len(f.plan.Served) == 0 || slices.ContainsFunc(f.view.Findings, isAboutNames) {
		return nil
	}
	return []string{fmt.Sprintf("The replies name %s, where the enrolled ones named %s.",
		listNames(unexpected), listNames(f.plan.Served))}
}

func isAboutNames(f core.Finding) bool { return f.Kind == core.FindingName }

// keepExchange keeps an answer of the suspect for the findings, and lists its request in the view.
func (f *auditor) keepExchange(probe int, reply record) {
	if f.exchanges == nil {
		f.exchanges = make(exchanges, len(f.plan.Questions))
		p := f.plan
		f.view.Reference = core.AuditReference{
			Library: p.Library, Source: p.Source, Date: p.Date, HasCounts: p.hasCounts(),
		}
	}
	x := exchange{f.plan.Questions[probe].Request(), reply.Text, reply.report()}
	x.request.Shape.LargeCap = reply.Sent.LargeCap
	f.exchanges[probe] = append(f.exchanges[probe], x)
	f.view.Requests = append(f.view.Requests, core.AuditRequest{
		Step: f.step, Probe: f.plan.Probes[probe], ID: x.ID, Model: x.Model, InputTokens: x.Input,
		OutputTokens: x.Output, ReasoningTokens: x.Reasoning, CachedTokens: x.Cached,
	})
}

// observed returns what the audit has seen. Once the control has answered, it stands for the claimed model.
func (f *auditor) observed() observed {
	o := observed{
		plan: f.plan, endpoint: f.options.Suspect, reference: f.plan.enrolledExchanges(), suspect: f.exchanges,
		cached: f.rounds[suspect].cached, refused: f.found.verdict == core.Refused,
	}
	if window := f.rounds[control]; window != nil && window.answers() > 0 {
		for probe, fresh := range exchangesOf(f.plan.Questions, window.texts, window.reports) {
			// A control that reports no counts says nothing about the enrolled ones.
			if slices.ContainsFunc(fresh, countsInput) || !slices.ContainsFunc(o.reference[probe], countsInput) {
				o.reference[probe] = fresh
			}
		}
	}
	return o
}

// controlQueries says how many fresh answers to each probe the control should give. If the judge needs none, a
// finding that refuses still does, since the claimed model itself may have changed.
func (f *auditor) controlQueries() []int {
	counts := f.judge.controlQueries(f.found)
	f.judgeConfirms = slices.ContainsFunc(counts, func(n int) bool { return n > 0 })
	if f.judgeConfirms || !anyRefuses(f.observed().findings()) {
		return counts
	}
	counts = make([]int, len(f.exchanges))
	for probe, answers := range f.exchanges {
		if len(answers) > 0 {
			counts[probe] = max(len(answers), len(f.plan.Texts[probe][0]))
		}
	}
	return counts
}

// withFindings returns the final verdict, with the shapes of request that it concerns. A "verified" also says if it
// does not cover the bill.
func (f *auditor) withFindings(found finding) finding {
	found = f.withShapes(f.weighFindings(found))
	if found.verdict == core.Verified {
		found.reason += f.observed().uncheckedBill()
	}
	return found
}

// weighFindings sets the audit's findings, and returns the verdict that follows from them and from the plan's test.
func (f *auditor) weighFindings(found finding) finding {
	a := &f.view
	a.Findings = f.observed().findings()
	if anyRefuses(a.Findings) {
		return refusalBy(a.Findings[0], found, a)
	}
	named := slices.IndexFunc(a.Findings, isAboutNames)
	if named < 0 || found.verdict != core.Verified {
		return found
	}
	return finding{
		verdict: core.Abstained,
		reason:  "No difference was found in the text, but the names differ. " + a.Findings[named].Reason,
		notes:   []string{"If that name is an alias of the claimed model, ask the endpoint for it by that name."},
	}
}

// refusalBy words a refusal by a finding. Where the test refused too, its reason stays only if it adds something:
// the share of some other source.
func refusalBy(by core.Finding, found finding, a *core.Audit) finding {
	a.RuledOut = 1
	partly := a.Fraction != nil && a.Fraction.Estimate < substitutionShare
	switch {
	case by.Kind == core.FindingCache:
		a.Substitute, a.Mixture = "", nil
	case found.verdict == core.Refused && (a.Substitute != "" || partly):
		found.reason += " " + by.Reason
		return found
	}
	a.Diluent, a.Fraction = "", nil
	return finding{verdict: core.Refused, reason: by.Reason}
}

// addFindingsSoFar completes the snapshot of an audit that was stopped. A padded bill is what spends a cost cap
// early, so a finding refuses even then, unless the control has yet to confirm it.
func (f *auditor) addFindingsSoFar(s *core.Snapshot) {
	s.Audit.Findings = f.observed().findings()
	if anyRefuses(s.Audit.Findings) && f.options.Control == "" {
		s.Notes = append([]string{s.Reason}, s.Notes...)
		s.Verdict, s.Reason = core.Refused, refusalBy(s.Audit.Findings[0], finding{}, s.Audit).reason
	}
}
