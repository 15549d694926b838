package paper

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"touchstone/core"
	"touchstone/core/internal/stats"
)

// Result is how an audit ended. Models are given by index, and zero, the
// claimed model's, stands for none.
type Result struct {
	core.PaperAudit
	Flagged bool
	PValue  float64
	// Source is the substitute when Flagged, and else the candidate that fits best.
	Source int
	// Fraction is Source's share, or a lower bound when there is no Source.
	Fraction *core.Interval
	// Mixture holds every model's share, when a flagged suspect can be unmixed.
	Mixture []float64
	// Excluded says that a dilution of RuledOut or more is ruled out for every
	// pair that is not indeterminate, and that there is such a pair.
	Excluded bool
	RuledOut float64
}

// Conclude applies the plan's decision rule to the answers so far (Algorithm 1).
func (a *Audit) Conclude() Result {
	r := Result{PValue: 1, RuledOut: 1, PaperAudit: core.PaperAudit{
		Test: a.testName(), MeanScore: meanScore(a.scoreSum, len(a.seen)), Window: a.windowSize, Block: a.variant.Block,
	}}
	switch {
	case len(a.seen) == 0:
	case a.options.Mode == core.ModeSubstitution:
		a.testMean(&r)
	case len(a.tests) > 0:
		a.testTells(&r)
	}
	return r
}

// testName names the decision rule in use, as reports show it.
func (a *Audit) testName() string {
	switch {
	case a.options.Mode == core.ModeSubstitution:
		return "mean"
	case a.variant.SPRT:
		return "sprt"
	case a.sequential:
		return "betting"
	}
	return "tells"
}

// testMean is the substitution rule: it flags a suspect whose mean score is higher than nearly all
// honest runs of that length have. At the planned number of queries, and with no fresh window, its
// threshold is the plan's.
func (a *Audit) testMean(r *Result) {
	o, m := a.options, len(a.seen)
	honest := honestMeans(a.honest, m, o.Seed)
	below, _ := slices.BinarySearch(honest, r.MeanScore)
	r.PValue = float64(max(resamples-below, 1)) / resamples
	auditable := slices.ContainsFunc(a.plan.Pairs, func(p core.PaperPair) bool { return p.Queries > 0 })
	if r.Flagged = (auditable || a.plan.OneClass) && r.MeanScore > quantile(honest, 1-o.Alpha); r.Flagged {
		r.Source = floats.MaxIdx(a.logPosterior)
		r.Fraction = &core.Interval{Estimate: 1, High: 1} // assumed, not measured
		return
	}
	r.Excluded = auditable
	for j, pair := range a.plan.Pairs {
		if pair.Queries > 0 && r.Excluded {
			r.Excluded = r.MeanScore < meanScoreLowerBound(scoresOf(a.scorer.heldOut[j+1]), m, o.Delta,
				randomStream(o.Seed, "floor", j))
		}
	}
}

// meanScoreLowerBound bounds from below, except with chance risk, the mean of a candidate's next m
// scores. The held-out scores are few, so each draw is added to the pool for later draws (a Pólya
// urn), which widens the spread. The pool also holds a score of zero, for an answer that looks just
// like the claimed model's.
func meanScoreLowerBound(scores []float64, m int, risk float64, random *rand.Rand) float64 {
	means, urn := make([]float64, resamples), append([]float64{0}, scores...)
	for i := range means {
		urn = urn[:1+len(scores)]
		for range m {
			urn = append(urn, urn[random.IntN(len(urn))])
		}
		means[i] = meanScore(floats.Sum(urn[1+len(scores):]), m)
	}
	return quantile(means, risk)
}

// testTells is the dilution rule: it flags a suspect that gave too many tells at any pair's threshold.
func (a *Audit) testTells(r *Result) {
	for _, t := range a.tests {
		p := a.pValue(t)
		r.Tells = append(r.Tells, core.PaperTells{
			Model: a.plan.Pairs[t.pair].Model, Tells: t.suspect.hits, HonestRate: t.honest.value(), PValue: p,
			Flagged: p <= a.options.Alpha,
		})
		r.PValue = min(r.PValue, p)
	}
	if a.sequential {
		r.PValue = math.Exp(-a.peakLogWealth)
	}
	r.Flagged = r.PValue <= a.options.Alpha
	variances := a.suspectVariances()
	if a.plan.OneClass {
		r.Fraction = a.tests[0].unknownFraction(variances[0])
		return
	}
	a.attribute(r, variances)
	if !r.Flagged {
		r.RuledOut, r.Excluded = a.ruledOut(variances)
	}
}

// pValue is the chance that an honest suspect gives this many tells or more. It is the exact binomial
// test, or with point rates and a fresh window the paper's two-proportion test (S3).
func (a *Audit) pValue(t pairTest) float64 {
	if a.windowSize == 0 || !a.options.PointRates {
		return stats.BinomialAtLeast(t.suspect.hits, t.suspect.of, t.nullRate)
	}
	pooled := rate{t.suspect.hits + t.honest.hits, t.suspect.of + t.honest.of}.value()
	spread := math.Sqrt(pooled * (1 - pooled) * (1/float64(t.suspect.of) + 1/float64(t.honest.of)))
	if spread == 0 {
		return 1
	}
	return stats.NormalCDF(-(t.suspect.value() - t.honest.value()) / spread)
}

// suspectVariances gives the variance of each test's tell rate.
func (a *Audit) suspectVariances() []float64 {
	scores, byThreshold := scoresOf(a.seen), map[float64]float64{}
	variances := make([]float64, len(a.tests))
	for i, t := range a.tests {
		if _, known := byThreshold[t.threshold]; !known {
			byThreshold[t.threshold] = blockVariance(scores, t.threshold, a.variant.Block,
				randomStream(a.options.Seed, "blocks", 0))
		}
		variances[i] = byThreshold[t.threshold]
	}
	return variances
}

// attribute sets the result's Source to the flagged candidate with the greatest share in the
// best-fitting mixture, and its Fraction. It names none if the answers are unlike a dilution by that
// candidate (the open-set gate).
func (a *Audit) attribute(r *Result, variances []float64) {
	observed := meanPosterior(a.seen)
	shares := a.signatures.unmix(observed)
	anyFlagged := slices.ContainsFunc(r.Tells, func(t core.PaperTells) bool { return t.Flagged })
	best := -1
	for i, t := range a.tests {
		if (r.Tells[i].Flagged || !anyFlagged) && (best < 0 || shares[t.pair+1] > shares[a.tests[best].pair+1]) {
			best = i
		}
	}
	t := a.tests[best]
	r.Source, r.Fraction = t.pair+1, t.fraction(variances[best])
	if !r.Flagged {
		return
	}
	if a.plan.Rank == len(a.plan.Pairs) {
		r.Mixture = shares
	}
	if heldOut := a.scorer.heldOut; r.Fraction != nil {
		r.Gate = &core.OpenSetGate{
			Knownness: floats.Max(observed),
			Threshold: openSetThreshold(heldOut[0], heldOut[r.Source], r.Fraction.Estimate, len(a.seen),
				randomStream(a.options.Seed, "gate", 0)),
		}
	}
	if r.Gate == nil || r.Gate.Knownness < r.Gate.Threshold {
		r.Source, r.Fraction = 0, t.unknownFraction(variances[best])
	}
}

// ruledOut returns the smallest dilution that is ruled out for every pair. That bound assumes a fixed
// number of answers, so when Wald's test has stopped the audit, its own guarantee of Epsilon is
// returned instead.
func (a *Audit) ruledOut(variances []float64) (share float64, excluded bool) {
	if a.accepted && a.variant.Block <= 1 {
		return a.options.Epsilon, true
	}
	for i, t := range a.tests {
		bound, excluded := t.ruledOut(a.options.Delta, variances[i])
		if !excluded {
			return 1, false
		}
		share = max(share, bound)
	}
	return share, true
}
