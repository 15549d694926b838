package paper

import (
	"errors"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"touchstone/core"
)

// Auditor carries out one frozen plan, any number of times. It is safe for concurrent use.
type Auditor struct {
	plan       core.PaperPlan
	options    Options
	features   func(string) []float32
	scorer     scorer
	signatures signatures
	// predictions caches the classifier's output, by an answer's text.
	predictions sync.Map
}

// NewAuditor trains the plan's classifier again, from the answers to its
// chosen probe and the options that it was made with.
func NewAuditor(plan core.PaperPlan, a Answers, o Options) (*Auditor, error) {
	if plan.OneClass != (len(a.Texts) == 1) || len(plan.Pairs) != max(len(a.Texts)-1, 1) {
		return nil, errors.New("its calibration and its models do not line up")
	}
	o.PaperOptions = plan.PaperOptions
	e := encode(a, o.FullFeatures)
	s := newScorer(e, o.Seed, 0)
	return &Auditor{plan: plan, options: o, features: e.features, scorer: s, signatures: newSignatures(s.heldOut)}, nil
}

// predict classifies one answer.
func (u *Auditor) predict(text string) prediction {
	if r, ok := u.predictions.Load(text); ok {
		return r.(prediction)
	}
	r := u.scorer.predict([][]float32{u.features(text)})[0]
	u.predictions.Store(text, r)
	return r
}

// pairTest is one pair's running count of tells.
type pairTest struct {
	tellRates
	// pair indexes the plan's pairs.
	pair      int
	threshold float64
	// nullRate and candidateRate are the tell rates that the tests assume of the claimed model and of
	// the candidate.
	nullRate, candidateRate float64
}

// Audit accumulates the evidence on one suspect. Each answer takes the same time, however many came
// before.
type Audit struct {
	*Auditor
	variant    core.PaperAuditOptions
	sequential bool
	// honest holds the claimed model's scores: the held-out ones, or those of a fresh window of
	// windowSize answers.
	honest     []float64
	windowSize int

	tests        []pairTest
	seen         []prediction
	scoreSum     float64
	logPosterior []float64
	// peakLogWealth is the greatest logWealth so far, and accepted says that Wald's test accepts.
	peakLogWealth float64
	accepted      bool
}

// Start begins an audit. Only a dilution plan can be carried out sequentially.
func (u *Auditor) Start(sequential bool, variant core.PaperAuditOptions) *Audit {
	a := &Audit{
		Auditor: u, variant: variant, honest: scoresOf(u.scorer.heldOut[0]),
		logPosterior: make([]float64, len(u.scorer.heldOut)),
	}
	if u.options.Mode == core.ModeSubstitution {
		return a
	}
	a.sequential = sequential
	// With no candidate there is no dilution for Wald's test to expect.
	a.variant.SPRT = variant.SPRT && sequential && !u.plan.OneClass
	for j, pair := range u.plan.Pairs {
		if pair.Queries == 0 && !u.plan.OneClass {
			continue
		}
		t := pairTest{
			pair: j, threshold: pair.Threshold, nullRate: pair.HonestRateHigh, candidateRate: pair.TellRateLow,
		}
		t.honest = tellRate(a.honest, t.threshold)
		if !u.plan.OneClass {
			t.candidate = tellRate(scoresOf(u.scorer.heldOut[j+1]), t.threshold)
		}
		a.tests = append(a.tests, t)
	}
	return a
}

// Add takes the suspect's next answer, and reports whether a sequential audit may stop.
func (a *Audit) Add(text string) (stop bool) { return a.add(a.predict(text)) }

// add counts one classified answer, and reports whether a sequential audit may stop.
func (a *Audit) add(r prediction) (stop bool) {
	a.seen, a.scoreSum = append(a.seen, r), a.scoreSum+r.score
	for model, p := range r.posterior {
		a.logPosterior[model] -= negativeLog(p)
	}
	for i := range a.tests {
		t := &a.tests[i]
		if t.suspect.of++; r.score > t.threshold {
			t.suspect.hits++
		}
	}
	if !a.sequential {
		return false
	}
	a.peakLogWealth = max(a.peakLogWealth, logWealth(a.tests, a.variant.SPRT, a.options.Epsilon))
	a.accepted = a.variant.SPRT && waldAccepts(a.tests, a.options.Epsilon, a.options.Delta)
	return a.accepted || a.peakLogWealth >= -math.Log(a.options.Alpha)
}

// Recalibrate returns the same audit with the honest tell rates measured again, on a window of fresh
// answers from a trusted endpoint (S3). The thresholds stay as planned.
func (a *Audit) Recalibrate(window []string) *Audit {
	b := a.Start(a.sequential, a.variant)
	if len(window) > 0 {
		b.honest, b.windowSize = nil, len(window)
		for _, text := range window {
			b.honest = append(b.honest, a.predict(text).score)
		}
		for i := range b.tests {
			t := &b.tests[i]
			t.honest = tellRate(b.honest, t.threshold)
			t.nullRate = t.honest.upperBound(calibrationRisk)
		}
	}
	for _, r := range a.seen {
		b.add(r)
	}
	return b
}

// Evidence is the base-10 logarithm of the odds against the claimed model so far.
func (a *Audit) Evidence() float64 {
	if a.options.Mode == core.ModeSubstitution && !a.plan.OneClass {
		return (logMeanExp(a.logPosterior[1:]) - a.logPosterior[0]) / math.Ln10
	}
	return logWealth(a.tests, a.variant.SPRT, a.options.Epsilon) / math.Ln10
}

// Likeliest gives each model's probability of being the source of all the answers, from the summed log
// posteriors (Eq. 13).
func (a *Audit) Likeliest() []float64 {
	odds, total := slices.Clone(a.logPosterior), floats.LogSumExp(a.logPosterior)
	for i := range odds {
		odds[i] = math.Exp(odds[i] - total)
	}
	return odds
}

// Fraction estimates the share of the likeliest candidate so far, and returns
// that candidate's index among the models, or zero for an unknown one.
func (a *Audit) Fraction() (model int, share *core.Interval) {
	if len(a.tests) == 0 || len(a.seen) == 0 {
		return 0, nil
	}
	best := a.tests[0]
	if a.plan.OneClass {
		return 0, best.unknownFraction(best.suspect.variance())
	}
	for _, t := range a.tests {
		if a.logPosterior[t.pair+1] > a.logPosterior[best.pair+1] {
			best = t
		}
	}
	return best.pair + 1, best.fraction(best.suspect.variance())
}
