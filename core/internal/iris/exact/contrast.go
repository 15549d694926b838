package exact

import "touchstone/core/internal/stats"

// contrast is how one probe's scores for one candidate differ between the
// reference's answers and the candidate's. Each enrolled answer is scored with
// itself left out, as a fresh one would be.
type contrast struct {
	honest, rival scoreSummary
}

// scoreSummary is the mean, variance and number of the scores of one model's answers.
type scoreSummary struct{ mean, variance, size float64 }

// enrolledScore scores an answer for a candidate against a base model. from is the enrolled model that
// gave it, whose counts are then taken without it, or -1.
func (t *table) enrolledScore(base, candidate, cell, from int) float64 {
	var fromBase, fromCandidate float64
	switch from {
	case base:
		fromBase = 1
	case candidate:
		fromCandidate = 1
	}
	inBase := t.frequency(base, cell, fromBase)
	if base == reference && t.pilotSize > 0 {
		size := t.sizes[base] - fromBase
		inBase = (size*inBase + t.piloted[cell]) / (size + t.pilotSize)
	}
	return score(t.frequency(candidate, cell, fromCandidate), inBase)
}

// contrast summarises the scores of the base model's answers and of the candidate's.
func (t *table) contrast(base, candidate int) contrast {
	summaryOf := func(model int) scoreSummary {
		var m stats.Moments
		for cell, n := range t.counts[model] {
			if n > 0 && !t.isGroup[cell] {
				m.Add(t.enrolledScore(base, candidate, cell, model), n)
			}
		}
		return scoreSummary{m.Mean(), m.Variance(), m.N}
	}
	c := contrast{summaryOf(base), summaryOf(candidate)}
	// A model that always gave one answer may yet give another. So each variance is raised as if half
	// an answer lay at the other model's mean, or at a moderate distance if that is near.
	for _, s := range []*scoreSummary{&c.honest, &c.rival} {
		s.variance += max(c.gap()*c.gap(), 0.5) / (2 * s.size)
	}
	return c
}

// gap is how far the candidate's mean score lies above the base model's.
func (c contrast) gap() float64 { return c.rival.mean - c.honest.mean }

// mixtureVariance is the variance of one answer's score, as a function of the candidate's share.
func (c contrast) mixtureVariance() stats.Quadratic {
	between := c.gap() * c.gap()
	return stats.Quadratic{c.honest.variance, c.rival.variance - c.honest.variance + between, -between}
}

// residualVariance is the variance of the sum of n fresh scores less what the enrolment predicts for
// it, as a function of the candidate's share. It includes the sampling error of both enrolled means.
func (c contrast) residualVariance(n float64) stats.Quadratic {
	honest, rival := n*n*c.honest.variance/c.honest.size, n*n*c.rival.variance/c.rival.size
	each := c.mixtureVariance()
	return stats.Quadratic{n*each[0] + honest, n*each[1] - 2*honest, n*each[2] + honest + rival}
}

// Enrolment is the answers that audits of one claim are judged against. It
// does not change, and is safe for concurrent use.
type Enrolment struct {
	tables []*table
	models int
	// contrasts is by model and then by probe. The reference has none.
	contrasts [][]contrast
	// background says that a diluent that is not enrolled is looked for too.
	background bool
	parts      []Part
}

// Enroll counts the answers to at least one probe.
func Enroll(probes []Probe) *Enrolment {
	e := &Enrolment{models: len(probes[0].Answers)}
	e.contrasts = make([][]contrast, e.models)
	for _, p := range probes {
		t := newTable(p)
		e.tables = append(e.tables, t)
		for candidate := 1; candidate < e.models; candidate++ {
			e.contrasts[candidate] = append(e.contrasts[candidate], t.contrast(reference, candidate))
		}
	}
	return e
}
