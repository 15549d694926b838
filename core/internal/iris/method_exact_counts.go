package iris

import (
	"fmt"
	"math"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/iris/counts"
	"touchstone/core/internal/llm"
	"touchstone/core/internal/prose"
)

const (
	// earlyCountsAlpha is the share of alpha that a sequential audit spreads over its looks at the counts.
	earlyCountsAlpha = 0.02
	// The counts are looked at after each of the first denseLooks answers, and then ever more seldom.
	denseLooks = 32
	// Counts with a p-value this small keep an audit from verifying: at its end, and at a checkpoint.
	doubtfulCounts, doubtfulCountsEarly = 0.02, 0.2
)

// countJudge is a judge that also weighs token counts. It gets a reply's counts before its text.
type countJudge interface {
	addCounts(endpoint, probe int, reported llm.Counts)
	// countEvidence is what the counts so far say, on the scale of the judge's threshold.
	countEvidence() float64
}

// countState is what an exactJudge knows of token counts.
type countState struct {
	// test is nil if the plan holds no counts.
	test *counts.Test
	// reported is by endpoint and then by probe.
	reported [2][][]llm.Counts
	// latest is the result of the last look. nextLook is the answer that the next one follows.
	latest          counts.Result
	nextLook, looks int
	// earlyP is the p-value of all the looks of a sequential audit, and textP that of the text alone.
	earlyP, textP float64
	// evidence is that of the last look.
	evidence float64
}

// newCountState starts the test of the counts. The pilot's outputs are left out, as its texts are.
func newCountState(p *Plan, piloted bool) countState {
	s := countState{latest: counts.Result{P: 1}, earlyP: 1, nextLook: 1}
	if !p.hasCounts() {
		return s
	}
	enrolled := p.enrolledCounts(0)
	for _, all := range enrolled {
		for n := 0; piloted && n < len(all); n += pilotEvery {
			all[n].Output = 0
		}
	}
	s.test = counts.New(enrolled)
	for endpoint := range s.reported {
		s.reported[endpoint] = make([][]llm.Counts, len(enrolled))
	}
	for n := 1; n <= p.Queries; n = lookAfter(n) {
		s.looks++
	}
	return s
}

func lookAfter(answer int) int { return answer + max(1, answer/(denseLooks/2)) }

// enrolledCounts returns what the enrolled replies of some models reported, by probe.
func (p *Plan) enrolledCounts(models ...int) [][]llm.Counts {
	all := make([][]llm.Counts, len(p.Probes))
	for probe := range all {
		for _, model := range models {
			for _, r := range p.reports(probe, model) {
				all[probe] = append(all[probe], r.Counts)
			}
		}
	}
	return all
}

// against tests the suspect's counts against others than the enrolled ones.
func (s *countState) against(trusted [][]llm.Counts) *counts.Test {
	test := counts.New(trusted)
	for probe, all := range s.reported[suspect] {
		for _, reported := range all {
			test.Add(probe, reported)
		}
	}
	return test
}

func (j *exactJudge) addCounts(endpoint, probe int, reported llm.Counts) {
	s := &j.counts
	if s.test == nil {
		return
	}
	s.reported[endpoint][probe] = append(s.reported[endpoint][probe], reported)
	if endpoint != suspect {
		return
	}
	s.test.Add(probe, reported)
	if j.answers+1 < s.nextLook {
		return
	}
	s.latest, s.nextLook = s.test.Alone(), lookAfter(s.nextLook)
	p := s.latest.P
	if j.options.Sequential {
		p *= float64(s.looks) / earlyCountsAlpha
		s.earlyP = min(s.earlyP, p)
	}
	if s.evidence = 0; p < 1 {
		s.evidence = max(0, j.threshold()+math.Log10(j.plan.Alpha/p)) // the threshold, at a p of alpha
	}
}

func (j *exactJudge) countEvidence() float64 { return j.counts.evidence }

// pValueWithCounts is the p-value of text and counts together. textP tests the text, at the share of
// alpha that is left for the end of the audit.
func (j *exactJudge) pValueWithCounts(share float64, textP func(alpha float64) float64) float64 {
	s := &j.counts
	if s.test == nil {
		return textP(share*j.plan.Alpha) / share
	}
	if j.options.Sequential {
		share -= earlyCountsAlpha
	}
	text := textP(share * j.plan.Alpha)
	s.latest, s.textP = s.test.Alone(), text/share
	return s.test.With(text) / share
}

// confirmWithCounts adds to the text's p-value against the control what the control's counts say.
func (j *exactJudge) confirmWithCounts(textP float64) float64 {
	if j.counts.test == nil {
		return textP
	}
	return j.counts.against(j.counts.reported[control]).With(textP)
}

// withCounts amends f, the finding as the text alone would word it, by what the counts showed.
func (j *exactJudge) withCounts(a *core.Audit, f finding) finding {
	s := &j.counts
	textRefuses := j.bets() && j.peak >= j.threshold() || s.textP > 0 && s.textP <= j.plan.Alpha
	switch {
	case s.latest.Odd.Suspect == 0:
	case f.verdict == core.Refused && (!textRefuses || s.latest.P <= j.plan.Alpha):
		return j.refusalByCounts(a, f, textRefuses)
	case f.verdict == core.Verified && s.latest.P <= doubtfulCounts:
		return finding{
			verdict: core.Abstained,
			reason: fmt.Sprintf("The text matches %s, but the token counts fit too poorly to verify it, "+
				"and too well to refuse it: %s.", j.plan.Claimed, oddCounts(s.latest.Odd)),
			notes: []string{"Audit again, with more queries."},
		}
	}
	return f
}

// refusalByCounts words a refusal that the counts support, and sets in a the share that they show.
func (j *exactJudge) refusalByCounts(a *core.Audit, f finding, textRefuses bool) finding {
	odd := j.counts.latest.Odd
	share, named := odd.Share(), a.Substitute != "" && j.countsAllow(a, textRefuses)
	opening := fmt.Sprintf("These are not the replies of %s as enrolled (%s).",
		j.plan.Claimed, formatPValue(*a.PValue))
	if textRefuses {
		if a.Substitute != "" && !named {
			unknown := j.audit.UnknownFraction()
			f.reason, a.Fraction = opening+" The text differs.", &unknown
		}
		f.reason += fmt.Sprintf(" The token counts differ too: %s.", oddCounts(odd))
	} else {
		f.reason = fmt.Sprintf("%s The token counts decided: %s.", opening, oddCounts(odd))
		f.notes = append([]string{"Another model would count differently. So might a host, a hidden prompt " +
			"or a reasoning setting that was not enrolled."}, j.refusalCaveats()...)
	}
	switch {
	case !named:
		a.Substitute, a.Diluent, a.Mixture = "", "", nil
		if textRefuses && a.Fraction.Low >= share.Low {
			break
		}
		if a.Fraction = &share; share.Low >= 0.01 {
			f.reason += fmt.Sprintf(" By the counts, about %s come from something else (at least %s).",
				prose.Percent(share.Estimate), prose.Percent(share.Low))
		}
	case !textRefuses:
		share.High = max(a.Fraction.High, share.Estimate)
		a.Fraction, a.Mixture = &share, nil
		f.reason += fmt.Sprintf(" About %s of them look like %s.", prose.Percent(share.Estimate), a.Substitute)
	}
	return f
}

// countsAllow reports whether the diluents that the text names account for the counts as well. Those
// that were enrolled without counts stand only if the text refuses.
func (j *exactJudge) countsAllow(a *core.Audit, textRefuses bool) bool {
	models := []int{slices.Index(j.plan.Models, a.Substitute)}
	for _, part := range a.Mixture {
		models = append(models, slices.Index(j.plan.Models, part.Model))
	}
	counted := func(c llm.Counts) bool { return c != llm.Counts{} }
	if !slices.ContainsFunc(slices.Concat(j.plan.enrolledCounts(models...)...), counted) {
		return textRefuses
	}
	p := j.counts.against(j.plan.enrolledCounts(append(models, 0)...)).Alone().P
	return p > max(j.plan.Alpha, j.counts.latest.P)
}

// oddCounts describes a group of replies whose counts are rare in the enrolment.
func oddCounts(g counts.Group) string {
	kind := "prompt"
	if g.Output {
		kind = "output"
	}
	enrolled := "none"
	if g.Enrolled > 0 {
		enrolled = fmt.Sprint("only ", g.Enrolled)
	}
	return fmt.Sprintf("%d of %d replies report %s counts that %s of the %d enrolled ones had, "+
		"such as %d where %d is usual", g.Suspect, g.OfSuspect, kind, enrolled, g.OfEnrolled, g.Example, g.Usual)
}
