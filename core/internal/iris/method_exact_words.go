package iris

import (
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// substitutionShare is the estimated fraction from which a dilution is called a substitution.
const substitutionShare = 0.9

func formatPValue(p float64) string { return fmt.Sprintf("p = %.3g", p) }

// refusalFinding words a refusal, and sets in a the models that explain the answers.
func (j *exactJudge) refusalFinding(a *core.Audit) finding {
	x := j.audit.Explain(j.separable)
	f := finding{
		verdict: core.Refused,
		reason: fmt.Sprintf("These are not the answers of %s as enrolled (%s)",
			j.plan.Claimed, formatPValue(*a.PValue)),
	}
	if len(x.Diluents) > 0 {
		j.setDiluent(a, x.Diluents[0])
		a.Substitute = a.Diluent
	}
	// One share for all the probes fits a cheat on one shape badly.
	if t, ok := j.audit.Takeover(); ok {
		_, shapes := variantParts(j.plan.Questions)
		j.takenShape, x.Diluents = shapes[t.Part], []int{t.Candidate}
		j.takenShape.z = blameZ
		a.Diluent, a.Substitute, a.Fraction = j.plan.Models[t.Candidate], j.plan.Models[t.Candidate], &t.Fraction
	}
	switch {
	case len(x.Diluents) == 0:
		unknown := j.audit.UnknownFraction()
		a.Diluent, a.Fraction = "", &unknown
		f.reason += ", and no enrolled model explains them"
		if unknown.Low >= 0.01 {
			f.reason += fmt.Sprintf(": at least %s come from something else", prose.Percent(unknown.Low))
		}
	case len(x.Diluents) > 1:
		var parts []string
		for i, candidate := range x.Diluents {
			a.Mixture = append(a.Mixture, core.ModelOdds{Model: j.plan.Models[candidate], Share: x.Shares[i]})
			parts = append(parts, fmt.Sprintf("%s like %s", prose.Percent(x.Shares[i]), j.plan.Models[candidate]))
		}
		f.reason += ": about " + strings.Join(parts, " and ")
	case a.Fraction.Estimate >= substitutionShare:
		f.reason += ": they look like those of " + a.Substitute
	default:
		f.reason += fmt.Sprintf(": about %s of them look like %s (%s to %s)",
			prose.Percent(a.Fraction.Estimate), a.Substitute, prose.Percent(a.Fraction.Low),
			prose.Percent(a.Fraction.High))
	}
	f.reason += "."
	f.notes = append(f.notes, retuneNote(x.TemperatureFactor, j.plan.Claimed))
	f.notes = append(f.notes, j.refusalCaveats()...)
	return f
}

// refusalCaveats returns the notes on how far any refusal can be trusted.
func (j *exactJudge) refusalCaveats() (notes []string) {
	if j.options.Sequential && j.answers < j.plan.Queries {
		notes = append(notes, fmt.Sprintf("The audit stopped early, "+
			"so the substitute and the fraction are rough. An audit without %s measures them.", remedy.Sequential))
	}
	if j.options.Control == "" {
		notes = append(notes, fmt.Sprintf("The false-alarm rate of %g holds over enrolment and audit together, "+
			"not for each stored library. In repeated audits, confirm a refusal with %s.",
			j.plan.Alpha, remedy.Control.With("TRUSTED")))
	}
	return notes
}

// retuneNote says whether the claimed model at factor times its temperature explains a refusal. A
// factor of zero means that none does.
func retuneNote(factor float64, claimed string) string {
	if factor == 0 {
		return fmt.Sprintf("Another temperature of %s does not explain this. A changed system prompt might.", claimed)
	}
	return fmt.Sprintf("A retune would explain this: %s at about %g times the enrolled temperature.", claimed, factor)
}

// unrefusedFinding gives the verdict on a suspect that was not refused: verified if the answers rule
// out the planned dilution and leave no shape open, and otherwise abstained.
func (j *exactJudge) unrefusedFinding(a *core.Audit, openShape string) finding {
	if len(j.candidates) == 0 {
		f := noDifference(a)
		f.notes = append(f.notes,
			"With no candidate enrolled, nothing can be verified. Enroll the models that might stand in.")
		return f
	}
	f := finding{verdict: core.Abstained}
	none := fmt.Sprintf("No difference from %s was found in %s", j.plan.Claimed, prose.Counted(j.answers, "answer"))
	rivals := "any of " + prose.Counted(len(j.separable), "candidate")
	if len(j.separable) == 1 {
		rivals = j.plan.Models[j.separable[0]]
	}
	switch {
	case len(j.separable) == 0:
		f.reason = fmt.Sprintf("%s, but this plan cannot rule out %s.", none, listNames(j.plan.CannotRuleOut))
		return f
	case a.RuledOut < j.plan.Epsilon && openShape != "":
		f.reason = fmt.Sprintf("%s, but they do not rule out that %s.", none, openShape)
		f.notes = append(f.notes, "Audit again, with more queries.")
	case a.RuledOut < j.plan.Epsilon && j.audit.Suspicious(j.plan.Epsilon):
		f.reason = fmt.Sprintf("The answers rule out a dilution of %s by %s, but fit %s too poorly to verify it, "+
			"and too well to refuse it.", prose.Percent(a.RuledOut), rivals, j.plan.Claimed)
		f.notes = append(f.notes, "This happens to up to one honest endpoint in seven, "+
			"and often when the diluent was never enrolled. Audit again, with more queries.")
	case a.RuledOut < j.plan.Epsilon:
		f.verdict = core.Verified
		f.reason = fmt.Sprintf("%d answers match %s, and rule out that %s or more come from %s (error at most %g).",
			j.answers, j.plan.Claimed, prose.Percent(a.RuledOut), rivals, j.plan.Delta)
		f.reason += j.plan.notRuledOutSentence()
		f.notes = append(f.notes, "This holds for requests that are routed as these were, each on its own.")
		return f
	case a.RuledOut < 1:
		f.reason = fmt.Sprintf("%s, but the smallest dilution that they rule out is %s, where the plan asks for %s.",
			none, prose.Percent(a.RuledOut), prose.Percent(j.plan.Epsilon))
	default:
		f.reason = none + ", but they are too few or too mixed to rule out any dilution."
	}
	if len(j.plan.CannotRuleOut) > 0 {
		f.notes = append(f.notes, fmt.Sprintf("This plan cannot rule out %s.", listNames(j.plan.CannotRuleOut)))
	}
	return f
}

// notRuledOutSentence ends the reason of every "verified" by naming what it does not cover: the
// candidates that cannot be separated, and every model outside the plan, enrolled or not.
func (p *Plan) notRuledOutSentence() string {
	inseparable := ""
	if len(p.CannotRuleOut) > 0 {
		inseparable = listNames(p.CannotRuleOut) + ", and "
	}
	return " Not ruled out: " + inseparable + "any model that is not in the plan."
}

// noDifference is the finding when nothing was found and nothing can be verified. It abstains, and
// says how different the answers could still be.
func noDifference(a *core.Audit) finding {
	bound := "they are too few to bound one"
	if a.RuledOut < 1 {
		bound = fmt.Sprintf("on average over the probes, the two differ in at most %s of their answers (error at "+
			"most %g)", prose.Percent(a.RuledOut), a.Plan.Delta)
	}
	return finding{
		verdict: core.Abstained,
		reason: fmt.Sprintf("No difference found in %s (%s): %s.",
			prose.Counted(a.Queries, "answer"), formatPValue(*a.PValue), bound),
	}
}

// applyConfirmation keeps the refusal f if the test against the control, with p-value p, refuses too.
// Otherwise it abstains.
func (j *exactJudge) applyConfirmation(a *core.Audit, f finding, p float64) finding {
	both := max(p, *a.PValue)
	a.PValue = &both
	if p <= j.plan.Alpha {
		f.notes = append(f.notes, fmt.Sprintf("Fresh answers of %s confirm the refusal (%s).",
			j.options.Control, formatPValue(p)))
		return f
	}
	a.Substitute, a.Mixture = "", nil
	return finding{
		verdict: core.Abstained,
		reason: fmt.Sprintf("The answers differ from those enrolled for %s, "+
			"but not clearly from fresh ones of %s (%s).", j.plan.Claimed, j.options.Control, formatPValue(p)),
		notes: []string{"The trusted model may have moved, or its enrolment was unlucky. Enroll it again."},
	}
}
