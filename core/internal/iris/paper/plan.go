package paper

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"touchstone/core"
)

const (
	// MaxBudget is the most queries that a pair may need before it is called
	// indeterminate, unless more are on offer.
	MaxBudget = 1000
	// DefaultQueries serves when no candidate can size the audit. It is the size
	// of the paper's own audits (S3).
	DefaultQueries = 80
)

// Options are what a plan is asked for, with all defaults filled in.
type Options struct {
	core.PaperOptions
	Mode                  core.Mode
	Epsilon, Alpha, Delta float64
	// Queries, unless zero, fixes the number of queries.
	Queries int
	Seed    uint64
}

// limit is the most queries that a pair may need.
func (o Options) limit() int { return max(MaxBudget, o.Queries) }

// Design is a frozen plan.
type Design struct {
	core.PaperPlan
	// Probe indexes the one probe to ask, Queries times.
	Probe, Queries int
	// Power is that against the hardest pair that is not indeterminate. The
	// curves are that pair's too.
	Power                       float64
	PowerCurve, Decay, DecayFit []core.BudgetPoint
	// Separation is, for each pair, the gap in mean score in standard deviations.
	Separation []float64
}

// Plan calibrates every probe and keeps the one that separates the most candidates with the fewest
// queries (4.1). models names the claimed model and then the candidates.
func Plan(models []string, probes []Answers, o Options) Design {
	var calibrations []*calibration
	for i, answers := range probes {
		calibrations = append(calibrations, calibrate(i, models, answers, o))
	}
	d := Design{
		PaperPlan: core.PaperPlan{
			PaperOptions: o.PaperOptions, OneClass: len(models) == 1, Gallery: gallery(models, calibrations),
		},
	}
	slices.SortStableFunc(calibrations, func(a, b *calibration) int {
		return cmp.Or(cmp.Compare(a.Indeterminate, b.Indeterminate), cmp.Compare(a.Queries, b.Queries),
			cmp.Compare(a.tieBreak, b.tieBreak))
	})
	for _, t := range calibrations {
		d.Ranking = append(d.Ranking, t.PaperProbe)
	}
	d.useProbe(calibrations[0], o)
	return d
}

// calibration is what the enrolled answers show about one probe. pairs, pilots and tells are by
// candidate.
type calibration struct {
	core.PaperProbe
	index   int
	encoded encoded
	heldOut [][]prediction
	pairs   []core.PaperPair
	pilots  []pilot
	tells   []tellDesign
	// tieBreak is lower for the better of two probes of equal budget.
	tieBreak float64
}

// calibrate trains a classifier on one probe's answers, and finds the queries that each candidate
// needs.
func calibrate(index int, models []string, a Answers, o Options) *calibration {
	t := &calibration{PaperProbe: core.PaperProbe{Probe: a.Probe.ID}, index: index, encoded: encode(a, o.FullFeatures)}
	s := newScorer(t.encoded, o.Seed, 0)
	t.heldOut = s.heldOut
	if len(models) == 1 {
		t.calibrateOneClass(a, o)
		return t
	}
	t.runPilot(s, o)
	honest := scoresOf(s.heldOut[0])
	var tests []*tellTest
	for _, level := range honestTellRates {
		tests = append(tests, newTellTest(honest, level, o))
	}
	var exponents []float64
	for j, model := range models[1:] {
		pair, scores := core.PaperPair{Model: model}, scoresOf(s.heldOut[j+1])
		t.pilots[j].fit(&pair)
		measureTail(honest, scores, &pair)
		if o.Mode == core.ModeSubstitution {
			pair.Queries = substitutionBudget(pair, o.Delta, o.limit())
		} else {
			var design tellDesign
			design, pair.Queries = cheapestThreshold(tests, scores, o)
			design.storeIn(&pair)
			t.tells = append(t.tells, design)
		}
		if pair.Queries == 0 {
			t.Indeterminate++
		}
		t.Queries = max(t.Queries, pair.Queries)
		t.pairs, exponents = append(t.pairs, pair), append(exponents, pair.Exponent)
	}
	t.Exponent = median(exponents)
	for _, text := range a.Texts[0] {
		t.tieBreak += float64(len(a.Probe.Prompt)+len(text)) / float64(len(a.Texts[0]))
	}
	return t
}

// calibrateOneClass prepares an audit with no candidates. Budgets cannot rank the probes then, so the
// one whose answers vary most is preferred.
func (t *calibration) calibrateOneClass(a Answers, o Options) {
	distinct := map[string]bool{}
	for _, text := range a.Texts[0] {
		distinct[a.Probe.Category(text)] = true
	}
	t.tieBreak = -float64(len(distinct)) / float64(len(a.Texts[0]))
	t.pairs = make([]core.PaperPair, 1)
	if o.Mode == core.ModeDilution {
		t.tells = []tellDesign{{tellTest: newTellTest(scoresOf(t.heldOut[0]), oneClassTellRate, o)}}
		t.tells[0].storeIn(&t.pairs[0])
	}
}

// runPilot measures each candidate's rank errors. Only a substitution budget needs confidence bounds
// on them, and so more than one split.
func (t *calibration) runPilot(s scorer, o Options) {
	t.pilots = make([]pilot, len(s.heldOut)-1)
	for split := 0; split == 0 || o.Mode == core.ModeSubstitution && split < pilotSplits; split++ {
		if split > 0 {
			s = newScorer(t.encoded, o.Seed, split)
		}
		for j, errors := range s.rankErrors(randomStream(o.Seed, "pilot "+t.Probe, split)) {
			t.pilots[j] = append(t.pilots[j], errors)
		}
	}
}

// useProbe completes the design for the chosen probe: its queries, thresholds, power and curves.
func (d *Design) useProbe(t *calibration, o Options) {
	d.Probe, d.Queries, d.Pairs = t.index, cmp.Or(o.Queries, t.Queries, DefaultQueries), t.pairs
	honest := scoresOf(t.heldOut[0])
	if o.Mode == core.ModeSubstitution {
		d.MeanThreshold = quantile(honestMeans(honest, d.Queries, o.Seed), 1-o.Alpha)
	}
	for j, design := range t.tells {
		d.Pairs[j].Cutoff = design.cutoff(d.Queries)
	}
	if d.OneClass {
		return
	}
	d.Rank = newSignatures(t.heldOut).rank()
	hardest := 0
	for j := range d.Pairs {
		pair := &d.Pairs[j]
		d.Separation = append(d.Separation, separation(honest, scoresOf(t.heldOut[j+1])))
		if pair.Queries == 0 {
			continue
		}
		pair.Power = t.power(j, d.Queries, o)
		if other := d.Pairs[hardest]; other.Queries == 0 ||
			cmp.Or(cmp.Compare(pair.Power, other.Power), other.Queries-pair.Queries) < 0 {
			hardest = j
		}
	}
	d.setCurves(t, hardest, o)
}

// honestMeans simulates the mean scores of runs of m honest answers. A high quantile of them is the
// substitution test's threshold (Eq. 8).
func honestMeans(honest []float64, m int, seed uint64) []float64 {
	return resampledMeans(honest, m, randomStream(seed, "mean threshold", m))
}

// power is the chance that an audit of m queries refuses candidate j.
func (t *calibration) power(j, m int, o Options) float64 {
	if o.Mode == core.ModeDilution {
		return t.tells[j].power(m)
	}
	threshold := quantile(honestMeans(scoresOf(t.heldOut[0]), m, o.Seed), 1-o.Alpha)
	return tellRate(resampledMeans(scoresOf(t.heldOut[j+1]), m, randomStream(o.Seed, "power", j)), threshold).value()
}

// setCurves sets the power, and the curves of power and rank error, from the hardest pair.
func (d *Design) setCurves(t *calibration, hardest int, o Options) {
	pair := d.Pairs[hardest]
	d.Power, d.Decay = pair.Power, t.pilots[hardest].curve()
	for m := 1; m <= 2*min(max(d.Queries, pilotQueries), MaxBudget); m += 1 + m/4 {
		d.DecayFit = append(d.DecayFit, core.BudgetPoint{
			Queries: m, Value: clampToUnit(math.Exp(pair.Intercept - pair.Exponent*float64(m))),
		})
		if pair.Queries > 0 {
			d.PowerCurve = append(d.PowerCurve, core.BudgetPoint{Queries: m, Value: t.power(hardest, m, o)})
		}
	}
}

// separation is how far the candidate's mean score lies above the honest one, in standard deviations.
func separation(honest, candidate []float64) float64 {
	const leastSpread = 0.01 // two models that never vary are far apart, not infinitely so
	spread := math.Sqrt((stat.PopVariance(honest, nil) + stat.PopVariance(candidate, nil)) / 2)
	return max(stat.Mean(candidate, nil)-stat.Mean(honest, nil), 0) / max(spread, leastSpread)
}
