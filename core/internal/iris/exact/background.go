package exact

import "math"

// The background is how models answer at large: the other models' answers, the pool's, and a little of
// any answer. A model that nobody enrolled is taken to be a draw from it, with favourites of its own
// (a Dirichlet process). The code calls it a stranger.
const (
	// backgroundShare is the dilution that the score is best for.
	backgroundShare = 0.3
	// anyAnswerWeight is the weight, in models, of the part of the background that favours no answer.
	anyAnswerWeight = 1.0
	// A model's concentration is this share of its distinct answers. The lower it is, the more the
	// model repeats itself.
	concentrationShare = 0.5
	// rareDiscount is taken off the claimed model's count of each answer, since its rare answers are
	// rarer than their counts say.
	rareDiscount = 0.4
	// exactRepeats bounds the work for one answer: each later repeat scores as the last of these did.
	exactRepeats = 32
)

// WithBackground returns a copy whose designs and audits, if on is true, also look for a diluent that
// is not enrolled.
func (e *Enrolment) WithBackground(on bool) *Enrolment {
	with := *e
	with.background = on
	return &with
}

// SuitsBackground reports whether most probes have answers other than numbers over a wide range. Those
// differ from model to model by range and last digit, which the chi-square sees and the background
// does not.
func (e *Enrolment) SuitsBackground() bool {
	wide := 0
	for _, t := range e.tables {
		if t.width > 0 {
			wide++
		}
	}
	return 2*wide < len(e.tables)
}

// strangerScore is the log-likelihood ratio, on one probe, of a dilution by a draw from the background
// to an honest suspect. It is a function of which pooled answers are called the suspect's, and its
// parameters come from the pool, the pilot and the other models alone.
type strangerScore struct {
	// steps gives, by cell, what the suspect's first, second and later copies of the answer add.
	steps [][]float64
	// seen is scratch space, by cell.
	seen []int
}

// newStrangerScore scores the pool of a probe.
func newStrangerScore(t *auditTable) *strangerScore {
	cells, models := len(t.groups), float64(t.suspect)
	s := &strangerScore{steps: make([][]float64, cells), seen: make([]int, cells)}
	// The pool stands in for the reference, which must not be told from the suspect.
	rows := []int{t.pool}
	for model := 1; model < t.suspect; model++ {
		rows = append(rows, model)
	}
	answers, distinct := 1.0, 0.0
	for _, isGroup := range t.isGroup {
		if !isGroup {
			answers++
		}
	}
	for _, row := range rows {
		distinct += t.distinct[row]
	}
	own, other := concentrationShare*t.distinct[t.pool], concentrationShare*distinct/models
	diluted := backgroundShare * t.sizes[t.suspect]
	odds := backgroundShare / (1 - backgroundShare) *
		(own + t.pilotSize + t.sizes[t.pool] - diluted) / (other + diluted)
	for _, cell := range t.pooled {
		frequency, gave := anyAnswerWeight/answers, 0.0
		for _, row := range rows {
			frequency += t.counts[row][cell] / t.sizes[row]
			gave += min(t.counts[row][cell], 1)
		}
		s.steps[cell] = answerPrior{
			own:   own*(gave/distinct+1/answers)/2 + t.piloted[cell],
			other: other * frequency / (models + anyAnswerWeight),
			odds:  odds,
		}.steps(t.counts[t.pool][cell], t.sizes[t.suspect])
	}
	return s
}

// answerPrior is what is supposed of one answer before the pool is seen.
type answerPrior struct {
	// own and other are its prior counts, for the claimed model and for the diluent.
	own, other float64
	// odds is how much more one count weighs for the diluent, which has given few answers.
	odds float64
}

// steps returns what each further copy among the suspect's answers adds to the log-likelihood ratio,
// for an answer that the pool holds so many times. The ratio sums over how many of those copies the
// diluent gave.
func (p answerPrior) steps(pooled, drawn float64) []float64 {
	steps, last := make([]float64, int(min(pooled, drawn, exactRepeats))), 0.0
	for i := range steps {
		copies, ratio, term := float64(i+1), 1.0, 1.0
		for j := 1.0; j <= copies; j++ {
			term *= (copies - j + 1) / j * p.odds * (p.other + j - 1) / (p.own + max(pooled-j-rareDiscount, 0))
			ratio += term
		}
		sum := math.Log(min(ratio, math.MaxFloat64))
		steps[i], last = sum-last, sum
	}
	return steps
}

// of scores the answers that are called the suspect's.
func (s *strangerScore) of(drawn []int32) (sum float64) {
	for _, cell := range drawn {
		steps := s.steps[cell]
		sum += steps[min(s.seen[cell], len(steps)-1)]
		s.seen[cell]++
	}
	for _, cell := range drawn {
		s.seen[cell] = 0
	}
	return sum
}

// strangerEvidence is the squared z-score that one query adds against a dilution by a model that is
// not enrolled, judged from a pilot's table or an enrolled one. It is high where the claimed model keeps to a few
// answers, and other models give others.
func (t *table) strangerEvidence(epsilon float64) float64 {
	// Beside the enrolled ones, so many models are supposed to give one of its answers half of the time.
	const supposedModels, supposedDistinct = 0.5, 3
	models := float64(len(t.sizes))
	alike, distinct := supposedModels/2.0, float64(supposedDistinct)
	given := t.answers(t.counts[reference])
	for model := 1; model < len(t.sizes); model++ {
		distinct += t.distinct[model]
		for _, cell := range given {
			alike += t.counts[model][cell] / t.sizes[model]
		}
	}
	// stray is the chance that the claimed model gives an answer that the table lacks.
	stray := min((t.distinct[reference]-0.7+0.05*distinct/models)/(t.sizes[reference]+1), 0.9)
	shift := epsilon * max(1-alike/(models-1+supposedModels), 0.02)
	return shift * shift / (stray + shift)
}

// lenientLevel is the level of the test that comes before "verified". It is low if a stranger would stand out in these
// answers anyway, and high if one could hide, so that honest endpoints abstain where that does most good.
func (a *Audit) lenientLevel(epsilon float64) float64 {
	const scale, lowest, highest = 1.3, 0.02, 0.15
	evidence := 0.0
	for probe, t := range a.probes {
		asked := t.sizes[t.suspect]
		evidence += a.enrolment.tables[probe].strangerEvidence(epsilon) * asked / (1 + asked/t.sizes[reference])
	}
	return min(max(scale/(evidence*evidence), lowest), highest)
}

// plansForStranger reports whether the probes are chosen against a diluent that is not enrolled too. A
// substitution shows on the probes that suit the candidates.
func (d *designer) plansForStranger() bool { return d.background && d.Pilot != nil && d.Epsilon < 1 }

// strangerQueries is the fewest queries that a design chooses by itself. A few candidates may be ruled
// out on a few probes, but a model that is not enrolled may differ on any of them.
func (d *designer) strangerQueries() int {
	// Each probe on offer is allowed this many diluted answers, on average.
	const dilutedPerProbe, most = 1.5, 200
	if !d.plansForStranger() {
		return 0
	}
	return min(int(math.Round(dilutedPerProbe*float64(len(d.tables))/d.Epsilon)), most)
}
