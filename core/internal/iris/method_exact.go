package iris

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/iris/exact"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// A sequential audit spends the share martingaleAlpha of alpha on its martingale, and the rest on a
// permutation test at its end. It tries to verify at evenly spaced checkpoints, and spends the share
// earlyDelta of delta on each but the last.
const (
	martingaleAlpha = 0.5
	checkpoints     = 4
	earlyDelta      = 0.1
)

// exactMethod adapts package exact to plans and audits.
type exactMethod struct{}

// exactState is what an exact plan freezes.
type exactState struct {
	// Piloted says that some of the claimed model's answers chose the probes,
	// and are therefore not tested.
	Piloted bool `json:"piloted"`
	// Background says that audits also look for a diluent that is not in the plan. Older plans lack
	// it, so that their stored audits keep their verdicts.
	Background bool `json:"background,omitempty"`
}

// pilotEvery is how many of the claimed model's answers give one to the pilot: the sample that chooses
// the probes. A pilot needs two answers.
const pilotEvery = 4

// reducersOf returns a reducer for each of the plan's probes.
func reducersOf(p *Plan) []answerReducer {
	reducers := make([]answerReducer, len(p.Questions))
	for i, q := range p.Questions {
		reducers[i] = newAnswerReducer(q.Probe, p.Texts[i], p.Seed)
	}
	return reducers
}

// addOtherModels gives the reducers the answers of the models that are not in the plan.
func addOtherModels(reducers []answerReducer, p *Plan) {
	for i, others := range p.Others {
		for _, texts := range others {
			reducers[i].enrolled.Others = append(reducers[i].enrolled.Others, reducers[i].reduceAll(texts))
		}
	}
}

func enrolmentOf(reducers []answerReducer) *exact.Enrolment {
	probes := make([]exact.Probe, len(reducers))
	for i, r := range reducers {
		probes[i] = r.enrolled
	}
	return exact.Enroll(probes)
}

// takePilot moves one in pilotEvery of the claimed model's answers out of reducers, and returns
// reducers that hold only those, with all of the candidates' answers.
func takePilot(reducers []answerReducer) (pilot []answerReducer) {
	for i, r := range reducers {
		var taken, left []string
		for n, answer := range r.enrolled.Answers[0] {
			if n%pilotEvery == 0 {
				taken = append(taken, answer)
			} else {
				left = append(left, answer)
			}
		}
		reducers[i].enrolled.Answers = slices.Concat([][]string{left}, r.enrolled.Answers[1:])
		r.enrolled.Answers[0] = taken
		pilot = append(pilot, r)
	}
	return pilot
}

func tooFewForPilot(r answerReducer) bool { return len(r.enrolled.Answers[0]) <= pilotEvery }

// design fills in the plan's query counts, power and candidates, and notes what limits its power.
func (exactMethod) design(p *Plan, o PlanOptions) (err error) {
	reducers := reducersOf(p)
	goal := exact.Goal{Epsilon: o.Epsilon, Alpha: o.Alpha, Delta: o.Delta, Queries: o.Queries, Seed: o.Seed}
	goal.Groups = variantGroups(p.Questions)
	var pilot []answerReducer
	if len(reducers) > 1 && len(p.Models) > 1 && !slices.ContainsFunc(reducers, tooFewForPilot) {
		pilot = takePilot(reducers)
	}
	enrolment := enrolmentOf(reducers)
	state := exactState{Piloted: pilot != nil, Background: enrolment.SuitsBackground()}
	if !state.Background {
		p.Others = nil
	}
	if state.Piloted {
		addOtherModels(pilot, p)
		goal.Pilot = enrolmentOf(pilot)
	}
	if p.State, err = json.Marshal(state); err != nil {
		return err
	}
	parts, shapes := variantParts(p.Questions)
	d := enrolment.WithBackground(state.Background).WithParts(parts).Design(goal)
	p.Counts, p.Power, p.Candidates = d.Counts, d.Power, d.Rivals
	p.PowerCurve, p.Decay, p.DecayFit = d.PowerCurve, d.Decay, d.DecayFit
	for i := range p.Candidates {
		if p.Candidates[i].Model = p.Models[i+1]; !p.Candidates[i].Separable {
			p.CannotRuleOut = append(p.CannotRuleOut, p.Models[i+1])
		}
	}
	switch {
	case len(p.Candidates) == 0:
		p.Notes = append(p.Notes,
			"With no candidate enrolled, an audit can refuse but never verify. Enroll the models that might stand in.")
	case len(p.CannotRuleOut) == len(p.Candidates):
		p.Notes = append(p.Notes, fmt.Sprintf("No candidate can be ruled out, "+
			"so an audit can refuse but never verify. Try other probes, more queries or a larger %s.", remedy.Epsilon))
	}
	for _, weak := range d.WeakParts {
		p.Notes = append(p.Notes, fmt.Sprintf("If %s answers only %s, that is caught %s of the time. "+
			"More queries, or more probes in that shape, would help.",
			p.Models[weak.Candidate], shapes[weak.Part].description(), prose.Percent(weak.Power)))
	}
	if d.EnrollFactor > 1 {
		p.EnrollMore = d.EnrollFactor * len(p.Texts[slices.Index(p.Counts, slices.Max(p.Counts))][0])
		p.Notes = append(p.Notes, fmt.Sprintf("The size of the enrolment caps the power. Enroll more: "+
			"about %d answers to each probe, with `%s`.",
			p.EnrollMore, remedy.Enroll.With(remedy.Extend, remedy.Repeats.With(p.EnrollMore))))
	}
	return nil
}

// judgeFactory rebuilds the enrolment from a plan, and returns a function that makes the judge of one audit.
func (exactMethod) judgeFactory(p *Plan) (func(AuditOptions) judge, error) {
	var state exactState
	if err := json.Unmarshal(p.State, &state); err != nil {
		return nil, fmt.Errorf("the plan is damaged: %w", err)
	}
	reducers := reducersOf(p)
	addOtherModels(reducers, p)
	if state.Piloted && !slices.ContainsFunc(reducers, tooFewForPilot) {
		for i, pilot := range takePilot(reducers) {
			if state.Background {
				reducers[i].enrolled.Pilot = pilot.enrolled.Answers[0]
			}
		}
	}
	parts, _ := variantParts(p.Questions)
	enrolment := enrolmentOf(reducers).WithBackground(state.Background).WithParts(parts)
	var all, separable []int
	for candidate := 1; candidate < len(p.Models); candidate++ {
		if all = append(all, candidate); !slices.Contains(p.CannotRuleOut, p.Models[candidate]) {
			separable = append(separable, candidate)
		}
	}
	return func(o AuditOptions) judge {
		return &exactJudge{
			plan: p, options: o, reducers: reducers, candidates: all, separable: separable,
			audit: enrolment.Audit(o.Seed), values: make([][]string, len(reducers)), background: state.Background,
			counts: newCountState(p, state.Piloted),
		}
	}, nil
}

// exactJudge judges one suspect by the exact method.
type exactJudge struct {
	plan     *Plan
	options  AuditOptions
	reducers []answerReducer
	// candidates and separable index the plan's models.
	candidates, separable []int
	background            bool

	audit   *exact.Audit
	values  [][]string
	answers int
	counts  countState
	// peak is the highest evidence so far. verifiedEarly says that a checkpoint ruled out the
	// dilution.
	peak          float64
	verifiedEarly bool
	// takenShape is the shape in which a refusal found a candidate alone. Its z is zero if there is none.
	takenShape blame
}

// bets reports whether the martingale can refuse. It can in a sequential audit, and at the levels of a long watch,
// which permutations cannot reach.
func (j *exactJudge) bets() bool { return j.options.Sequential || j.plan.Alpha < MinAlpha }

// threshold is the evidence, as a base-10 logarithm, that counts as strong. A sequential audit refuses
// there.
func (j *exactJudge) threshold() float64 {
	if j.bets() {
		return -math.Log10(martingaleAlpha * j.plan.Alpha)
	}
	return -math.Log10(j.plan.Alpha)
}

// add takes the suspect's answer to a probe, and reports whether a sequential audit can stop.
func (j *exactJudge) add(probe int, text string) bool {
	value := j.reducers[probe].reduce(text)
	j.audit.Add(probe, value)
	j.values[probe], j.answers = append(j.values[probe], value), j.answers+1
	j.peak = max(j.peak, j.audit.Evidence())
	if !j.options.Sequential {
		return false
	}
	for checkpoint := 1; checkpoint < checkpoints; checkpoint++ {
		// While evidence of any change is mounting, the audit goes on.
		if j.answers == checkpoint*j.plan.Queries/checkpoints && j.audit.Evidence() < 0 &&
			j.counts.latest.P > doubtfulCountsEarly {
			j.verifiedEarly = j.ruledOut(earlyDelta) < j.plan.Epsilon && j.openShape(earlyDelta) == "" &&
				!j.audit.Suspicious(j.plan.Epsilon)
		}
	}
	return j.stoppedEarly()
}

// stoppedEarly reports whether a sequential audit has its verdict without the test at its end.
func (j *exactJudge) stoppedEarly() bool {
	return j.verifiedEarly || j.peak >= j.threshold() || j.counts.earlyP <= j.plan.Alpha
}

// ruledOut is the smallest dilution that the answers exclude for all separable candidates, except with
// chance shareOfDelta·delta. A wrong "verified" needs the true diluent's own bound to be wrong, so
// that chance is not divided among the candidates.
func (j *exactJudge) ruledOut(shareOfDelta float64) float64 {
	if len(j.separable) == 0 {
		return 1
	}
	bound := 0.0
	for _, candidate := range j.separable {
		bound = max(bound, j.audit.RuledOut(candidate, shareOfDelta*j.plan.Delta))
	}
	return bound
}

// openShape describes a shape of request that a separable candidate could be answering alone, or returns "".
func (j *exactJudge) openShape(shareOfDelta float64) string {
	for _, candidate := range j.separable {
		if part := j.audit.OpenPart(candidate, shareOfDelta*j.plan.Delta); part >= 0 {
			_, shapes := variantParts(j.plan.Questions)
			return fmt.Sprintf("%s answers all %s", j.plan.Models[candidate], shapes[part].description())
		}
	}
	return ""
}

// describe fills in the threshold, the likeliest models and the best-fitting diluent, and returns the evidence so far.
func (j *exactJudge) describe(a *core.Audit) float64 {
	a.Threshold, a.Likeliest = j.threshold(), j.plan.rankModels(j.audit.Likeliest())
	if among := j.separable; j.answers > 0 && len(j.candidates) > 0 {
		if len(among) == 0 {
			among = j.candidates
		}
		j.setDiluent(a, j.audit.BestFittingCandidate(among))
	}
	return j.audit.Evidence()
}

// setDiluent names a candidate as the diluent, with its estimated fraction.
func (j *exactJudge) setDiluent(a *core.Audit, candidate int) {
	fraction := j.audit.Fraction(candidate)
	a.Diluent, a.Fraction = j.plan.Models[candidate], &fraction
}

// rankModels pairs the plan's models with their shares, largest first.
func (p *Plan) rankModels(shares []float64) []core.ModelOdds {
	odds := make([]core.ModelOdds, len(shares))
	for model, share := range shares {
		odds[model] = core.ModelOdds{Model: p.Models[model], Share: share}
	}
	slices.SortStableFunc(odds, func(a, b core.ModelOdds) int { return cmp.Compare(b.Share, a.Share) })
	return odds
}

// pValue is the audit's p-value, which is valid whether it ran to its end or stopped early.
func (j *exactJudge) pValue() float64 {
	if !j.bets() {
		return j.pValueWithCounts(1, j.audit.PValue)
	}
	p := min(math.Pow(10, -j.peak)/martingaleAlpha, j.counts.earlyP)
	if !j.stoppedEarly() {
		p = min(p, j.pValueWithCounts(1-martingaleAlpha, j.audit.PValue))
	}
	return min(p, 1)
}

// conclude refuses if the p-value is at most alpha, and otherwise works out how much dilution the answers rule out.
func (j *exactJudge) conclude(a *core.Audit) finding {
	p := j.pValue()
	a.PValue = &p
	if p <= j.plan.Alpha {
		return j.withCounts(a, j.refusalFinding(a))
	}
	shareOfDelta := 1.0
	switch {
	case j.verifiedEarly:
		shareOfDelta = earlyDelta
	case j.options.Sequential:
		shareOfDelta -= (checkpoints - 1) * earlyDelta
	}
	a.RuledOut = j.ruledOut(shareOfDelta)
	if len(j.candidates) == 0 {
		a.RuledOut = j.audit.Variation(j.plan.Delta)
	}
	return j.withCounts(a, j.unrefusedFinding(a, j.openShape(shareOfDelta)))
}

// controlQueries returns how many answers to each probe to ask of the control, or nil unless the finding is a refusal.
// It asks for as many as were enrolled, or as the suspect gave if that is more, so that the confirmation is no weaker
// than the test.
func (j *exactJudge) controlQueries(f finding) []int {
	if f.verdict != core.Refused {
		return nil
	}
	counts := make([]int, len(j.values))
	for probe, values := range j.values {
		if len(values) > 0 {
			counts[probe] = max(len(values), len(j.reducers[probe].enrolled.Answers[0]))
		}
	}
	return counts
}

// confirm tests the suspect's answers again, with the control's fresh ones in place of the enrolled
// ones. So its false-alarm rate holds even for a library whose sample was unlucky.
func (j *exactJudge) confirm(a *core.Audit, f finding, window [][]string) finding {
	var probes []exact.Probe
	var values [][]string
	var questions []Question
	for probe, texts := range window {
		if len(texts) >= 2 {
			p := j.reducers[probe].enrolled
			p.Answers = slices.Concat([][]string{j.reducers[probe].reduceAll(texts)}, p.Answers[1:])
			probes, values = append(probes, p), append(values, j.values[probe])
			questions = append(questions, j.plan.Questions[probe])
		}
	}
	p := 1.0
	if len(probes) > 0 {
		parts, _ := variantParts(questions)
		fresh := exact.Enroll(probes).WithBackground(j.background).WithParts(parts)
		p = auditOf(fresh, values, j.options.Seed).PValue(j.plan.Alpha)
	}
	return j.applyConfirmation(a, f, j.confirmWithCounts(p))
}

// auditOf returns an audit that has taken the suspect's values, which are by probe.
func auditOf(enrolment *exact.Enrolment, values [][]string, seed uint64) *exact.Audit {
	audit := enrolment.Audit(seed)
	for probe, all := range values {
		for _, value := range all {
			audit.Add(probe, value)
		}
	}
	return audit
}

// compare audits the second endpoint with the first as its reference and no candidates. On a sequence
// probe, half of each side's answers train the forests and are not tested.
func (exactMethod) compare(questions []Question, first, second [][]string, seed uint64, a *core.Audit) finding {
	probes, values := make([]exact.Probe, len(questions)), make([][]string, len(questions))
	for i, q := range questions {
		both := newAnswerReducer(q.Probe, [][]string{first[i], second[i]}, seed).enrolled
		probes[i], values[i] = exact.Probe{Answers: both.Answers[:1], Numeric: both.Numeric}, both.Answers[1]
	}
	audit := auditOf(exact.Enroll(probes), values, seed)
	p := audit.PValue(a.Plan.Alpha)
	a.PValue, a.RuledOut = &p, audit.Variation(a.Plan.Delta)
	if p > a.Plan.Alpha {
		return noDifference(a)
	}
	fraction := audit.UnknownFraction()
	a.Fraction = &fraction
	return finding{
		verdict: core.Refused,
		reason:  fmt.Sprintf("The two answer differently (%s).", formatPValue(p)),
		notes: []string{"Neither is trusted, so this does not say which is right. Another host, " +
			"system prompt or quantisation of one model can differ too."},
	}
}
