package iris

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/iris/paper"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// minShare is the least share of a mixture that is worth naming.
const minShare = 0.05

// paperMethod adapts package paper to plans and audits.
type paperMethod struct{}

func paperOptions(p *Plan) paper.Options {
	return paper.Options{Mode: p.Mode, Epsilon: p.Epsilon, Alpha: p.Alpha, Delta: p.Delta, Seed: p.Seed}
}

// design fills in the plan by the published method, which spends all queries on one probe.
func (paperMethod) design(p *Plan, o PlanOptions) error {
	options, probes := paperOptions(p), make([]paper.Answers, len(p.Questions))
	options.PaperOptions, options.Queries = o.Paper, o.Queries
	for i, q := range p.Questions {
		probes[i] = paper.Answers{Probe: q.Probe, Texts: p.Texts[i]}
	}
	d := paper.Plan(p.Models, probes, options)
	p.Counts = make([]int, len(probes))
	p.Counts[d.Probe] = d.Queries
	p.Paper, p.Power, p.PowerCurve, p.Decay, p.DecayFit = &d.PaperPlan, d.Power, d.PowerCurve, d.Decay, d.DecayFit
	for j, separation := range d.Separation {
		pair := d.Pairs[j]
		p.Candidates = append(p.Candidates, core.Rival{
			Model: pair.Model, Separation: separation, Power: pair.Power, Separable: pair.Queries > 0,
		})
		if pair.Queries == 0 {
			p.CannotRuleOut = append(p.CannotRuleOut, pair.Model)
		}
	}
	p.Notes = append(p.Notes, paperPlanNotes(p)...)
	return nil
}

// judgeFactory loads the plan's calibration, and returns a function that makes the judge of one audit.
func (paperMethod) judgeFactory(p *Plan) (func(AuditOptions) judge, error) {
	if p.Paper == nil || len(p.Questions) != 1 {
		return nil, errors.New("the plan is damaged: it lacks the published method's calibration")
	}
	auditor, err := paper.NewAuditor(*p.Paper, paper.Answers{Probe: p.Questions[0].Probe, Texts: p.Texts[0]},
		paperOptions(p))
	if err != nil {
		return nil, fmt.Errorf("the plan is damaged: %w", err)
	}
	return func(o AuditOptions) judge {
		return &paperJudge{plan: p, options: o, audit: auditor.Start(o.Sequential, o.Paper)}
	}, nil
}

// CheckMethod reports an option that a plan of this method and mode cannot honour.
func (o AuditOptions) CheckMethod(method core.Method, mode core.Mode) error {
	varied := o.Paper != core.PaperAuditOptions{}
	switch {
	case varied && method != core.MethodPaper:
		return core.WithRemedy(fmt.Errorf("%s and %s belong to the published method", remedy.SPRT, remedy.Block),
			"leave them out, or plan with "+remedy.Method.With("paper"))
	case method == core.MethodPaper && mode == core.ModeSubstitution && (varied || o.Sequential):
		return core.WithRemedy(fmt.Errorf("the published substitution test counts no tells, which %s, %s and %s need",
			remedy.Sequential, remedy.SPRT, remedy.Block),
			fmt.Sprintf("plan with %s %s", remedy.Mode.With("dilution"), remedy.Epsilon.With("1")))
	case o.Paper.SPRT && !o.Sequential:
		return core.WithRemedy(fmt.Errorf("%s is a sequential test", remedy.SPRT),
			fmt.Sprintf("add %s", remedy.Sequential))
	}
	return nil
}

// paperJudge judges one suspect by the published method.
type paperJudge struct {
	plan    *Plan
	options AuditOptions
	audit   *paper.Audit
	texts   []string
}

// add takes the suspect's next answer, and reports whether a sequential audit can stop.
func (j *paperJudge) add(_ int, text string) bool {
	j.texts = append(j.texts, text)
	return j.audit.Add(text)
}

// describe fills in the threshold, the likeliest models and the estimated dilution, and returns the evidence so far.
func (j *paperJudge) describe(a *core.Audit) float64 {
	a.Threshold, a.Likeliest = -math.Log10(j.plan.Alpha), j.plan.rankModels(j.audit.Likeliest())
	model, fraction := j.audit.Fraction()
	a.Diluent, a.Fraction = j.candidateName(model), fraction
	return j.audit.Evidence()
}

// conclude applies the plan's decision rule to the answers so far.
func (j *paperJudge) conclude(a *core.Audit) finding { return j.report(a, j.audit.Conclude()) }

// controlQueries returns how many answers to ask of the control. It asks whatever the finding, since the paper's test
// calibrates on them.
func (j *paperJudge) controlQueries(finding) []int {
	return []int{max(len(j.texts), len(j.plan.Texts[0][0]))}
}

// confirm judges again after calibrating on the control's fresh answers. A refusal that does not hold becomes an
// abstention.
func (j *paperJudge) confirm(a *core.Audit, before finding, window [][]string) finding {
	f := j.report(a, j.audit.Recalibrate(window[0]).Conclude())
	f.notes = append(f.notes, fmt.Sprintf("The test was calibrated again on %s of %s.",
		prose.Counted(len(window[0]), "fresh answer"), j.options.Control))
	if before.verdict == core.Refused && f.verdict != core.Refused {
		f.verdict = core.Abstained
		f.reason = fmt.Sprintf("The answers differ from those enrolled for %s, but not clearly from fresh ones (%s).",
			j.plan.Claimed, formatPValue(*a.PValue))
	}
	return f
}

// candidateName is the name of a model of the plan, and empty for the claimed one.
func (j *paperJudge) candidateName(model int) string {
	if model == 0 {
		return ""
	}
	return j.plan.Models[model]
}

// report copies the method's result into a, and returns the finding.
func (j *paperJudge) report(a *core.Audit, r paper.Result) finding {
	a.Paper, a.PValue, a.RuledOut = &r.PaperAudit, &r.PValue, r.RuledOut
	a.Diluent, a.Fraction, a.Substitute, a.Mixture = j.candidateName(r.Source), r.Fraction, "", nil
	if !r.Flagged {
		if j.plan.Paper.OneClass {
			a.RuledOut = variationBound(j.plan.Questions, j.plan.Texts[0][:1], [][]string{j.texts}, j.options.Seed, *a)
		}
		return j.unrefusedFinding(a, r)
	}
	a.Substitute = a.Diluent
	diluents := slices.DeleteFunc(j.plan.rankModels(r.Mixture), func(o core.ModelOdds) bool {
		return o.Model == j.plan.Claimed || o.Share < minShare
	})
	if len(diluents) > 1 {
		a.Mixture = diluents
	}
	return j.refusalFinding(a)
}

// variationBound says how different two endpoints' answers can be. The paper
// has no such bound, so it is the exact method's.
func variationBound(questions []Question, first, second [][]string, seed uint64, scratch core.Audit) float64 {
	if slices.ContainsFunc(second, func(texts []string) bool { return len(texts) < MinEnrolled }) {
		return 1
	}
	exactMethod{}.compare(questions, first, second, seed, &scratch)
	return scratch.RuledOut
}

// compare tests each probe and keeps the smallest p-value, multiplied by the number of probes to allow
// for that choice (Bonferroni's correction).
func (paperMethod) compare(questions []Question, first, second [][]string, seed uint64, a *core.Audit) finding {
	var compared []core.PaperComparison
	for i, q := range questions {
		compared = append(compared,
			paper.Compare(paper.Answers{Probe: q.Probe, Texts: [][]string{first[i], second[i]}}, seed))
	}
	best := slices.MinFunc(compared, func(a, b core.PaperComparison) int { return cmp.Compare(a.PValue, b.PValue) })
	p := min(best.PValue*float64(len(compared)), 1)
	a.PValue, a.Paper = &p, &core.PaperAudit{Test: "compare", Compared: compared}
	if p > a.Plan.Alpha {
		a.RuledOut = variationBound(questions, first, second, seed, *a)
		return noDifference(a)
	}
	return finding{
		verdict: core.Refused,
		reason: fmt.Sprintf("The two answer differently: a forest tells them apart on %s with AUROC %.2f (%s).",
			best.Probe, best.AUROC, formatPValue(p)),
		notes: []string{"Neither is trusted, so this does not say which is right."},
	}
}
