package iris

import (
	"fmt"

	"touchstone/core"
	"touchstone/core/internal/iris/paper"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// paperPlanNotes returns the warnings that go with a plan of the published method.
func paperPlanNotes(p *Plan) []string {
	var notes []string
	switch {
	case p.Paper.OneClass:
		notes = append(notes,
			"With no candidate enrolled, an isolation forest scores the answers. An audit can refuse but never verify.")
	case len(p.CannotRuleOut) == len(p.Candidates):
		notes = append(notes, fmt.Sprintf("Every pair is indeterminate, so an audit will abstain. "+
			"Enroll more answers or other probes, or use %s.", remedy.Method.With("exact")))
	case len(p.CannotRuleOut) > 0:
		notes = append(notes, fmt.Sprintf("Indeterminate, for too low a margin: %s.", listNames(p.CannotRuleOut)))
	}
	if p.Mode == core.ModeSubstitution || p.Paper.PointRates {
		notes = append(notes, "This test takes the held-out answers for the whole truth, "+
			"so its error rates can be well above those stated.")
	}
	if p.Paper.FullFeatures {
		notes = append(notes, "With the full features, a change of formatting alone can cause a refusal.")
	}
	return notes
}

// refusalFinding words a refusal by the published method.
func (j *paperJudge) refusalFinding(a *core.Audit) finding {
	f := finding{
		verdict: core.Refused,
		reason: fmt.Sprintf("These are not the answers of %s as enrolled (%s)",
			j.plan.Claimed, formatPValue(*a.PValue)),
	}
	switch {
	case a.Substitute == "" && len(a.Mixture) > 0:
		f.reason += fmt.Sprintf(", and no single enrolled model explains them; a mixture of %d might", len(a.Mixture))
	case a.Substitute == "":
		f.reason += ", and no enrolled model explains them"
		if a.Fraction != nil && a.Fraction.Low >= 0.01 {
			f.reason += fmt.Sprintf(": at least %s come from something else", prose.Percent(a.Fraction.Low))
		}
	case a.Fraction == nil || a.Fraction.Estimate >= substitutionShare:
		f.reason += ": they look like those of " + a.Substitute
	default:
		f.reason += fmt.Sprintf(": about %s of them (%s to %s) come from elsewhere, most likely %s",
			prose.Percent(a.Fraction.Estimate), prose.Percent(a.Fraction.Low), prose.Percent(a.Fraction.High),
			a.Substitute)
	}
	f.reason += "."
	if a.Substitute != "" {
		f.notes = append(f.notes,
			"The published method often names the nearest enrolled model when the true one is not enrolled.")
	}
	if pairs := len(j.plan.Paper.Pairs); a.Paper.Gate != nil && j.plan.Paper.Rank < pairs {
		f.notes = append(f.notes, fmt.Sprintf("Several diluents cannot be unmixed: the signatures of %s have rank %d.",
			prose.Counted(pairs, "candidate"), j.plan.Paper.Rank))
	}
	if j.options.Sequential && len(j.texts) < j.plan.Queries {
		f.notes = append(f.notes, fmt.Sprintf("The audit stopped early, which makes the fraction too high. "+
			"An audit without %s measures it.", remedy.Sequential))
	}
	f.notes = append(f.notes, "A changed system prompt or temperature moves the answers too.")
	return f
}

// unrefusedFinding gives the verdict on a suspect that was not flagged. Unlike the paper, it verifies
// only if the answers rule out the planned dilution, and otherwise abstains.
func (j *paperJudge) unrefusedFinding(a *core.Audit, r paper.Result) finding {
	if j.plan.Paper.OneClass {
		return noDifference(a)
	}
	f := finding{verdict: core.Abstained}
	answers, separable := prose.Counted(len(j.texts), "answer"), 0
	for _, pair := range j.plan.Paper.Pairs {
		separable += min(pair.Queries, 1)
	}
	switch {
	case separable == 0:
		f.reason = fmt.Sprintf("Indeterminate: the published method cannot tell %s from %s.",
			j.plan.Claimed, listNames(j.plan.CannotRuleOut))
		return f
	case r.Excluded && r.RuledOut <= j.plan.Epsilon:
		f.verdict = core.Verified
		f.reason = fmt.Sprintf("No difference from %s was found in %s, and a share of %s or more is ruled out for %s "+
			"(error about %g).",
			j.plan.Claimed, answers, prose.Percent(r.RuledOut), prose.Counted(separable, "candidate"), j.plan.Delta)
		f.reason += j.plan.notRuledOutSentence()
		return f
	case r.Excluded:
		f.reason = fmt.Sprintf("No difference from %s was found in %s, but the smallest dilution ruled out is %s, "+
			"where the plan asks for %s.",
			j.plan.Claimed, answers, prose.Percent(r.RuledOut), prose.Percent(j.plan.Epsilon))
	default:
		f.reason = fmt.Sprintf("No difference from %s was found in %s, but not even a substitution is ruled out.",
			j.plan.Claimed, answers)
	}
	if len(j.plan.CannotRuleOut) > 0 {
		f.notes = append(f.notes, fmt.Sprintf("This plan cannot rule out %s.", listNames(j.plan.CannotRuleOut)))
	}
	return f
}
