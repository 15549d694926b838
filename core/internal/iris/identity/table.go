// Package identity works out which enrolled model, if any, gives an endpoint's answers, and which probe to ask next.
//
// It weighs two hypotheses for each model: that the endpoint is that model, and that it is a relative which nobody
// enrolled and which answers only some probes alike. The relatives, and a stranger that is like no model in
// particular, together stand for "none of these".
package identity

import "math"

// Cell counts one model's answers to one probe. It is empty if the model was not asked.
type Cell []Count

// Count says how often one answer was given. Answers to a probe are numbered from zero.
type Count struct{ Answer, Times int }

// Table holds what the enrolled models are expected to answer. It is not changed by use.
type Table struct {
	models int
	probes []probe
}

// probe holds the enrolled answers to one probe.
type probe struct {
	cells []Cell
	// sizes counts the answers in each cell.
	sizes []float64
	// usual is the chance of each answer from a model of which nothing is known. Its last entry stands for all the
	// answers that no model gave.
	usual []float64
	// givers lists, for each answer, the models that gave it.
	givers [][]giver
	// expected has each model's smoothed answers.
	expected []expectation
	// entropies has that of each model's first answer.
	entropies []float64
}

// giver is a model that gave some answer, with the square root of that answer's share among its own.
type giver struct {
	model     int
	rootShare float64
}

// NewTable makes a table of cells[probe][model].
func NewTable(cells [][]Cell) *Table {
	t := &Table{}
	for _, row := range cells {
		t.models, t.probes = len(row), append(t.probes, newProbe(row))
	}
	for m := range t.models {
		s := t.fitSmoothing(m)
		for i := range t.probes {
			p := &t.probes[i]
			p.expected = append(p.expected, s.expect(p, m))
		}
	}
	for i := range t.probes {
		p := &t.probes[i]
		p.entropies = p.entropiesAfter(&history{})
	}
	return t
}

// newProbe pools the models' answers, each model counting alike. The answers that only one model gave estimate the
// chance of one that none gave.
func newProbe(cells []Cell) probe {
	p := probe{cells: cells, sizes: make([]float64, len(cells))}
	answers, asked := 0, 0.0
	for m, cell := range cells {
		for _, c := range cell {
			answers, p.sizes[m] = max(answers, c.Answer+1), p.sizes[m]+float64(c.Times)
		}
		asked += min(p.sizes[m], 1)
	}
	p.usual = make([]float64, answers+1)
	p.givers = make([][]giver, answers)
	for m, cell := range cells {
		for _, c := range cell {
			share := float64(c.Times) / p.sizes[m]
			p.usual[c.Answer] += share
			p.givers[c.Answer] = append(p.givers[c.Answer], giver{m, math.Sqrt(share)})
		}
	}
	novel, total := 0.5, 0.0
	for a, givers := range p.givers {
		if len(givers) == 1 {
			novel += p.usual[a]
		}
		p.usual[a] = math.Pow(p.usual[a], flattening)
		total += p.usual[a]
	}
	novel /= asked + 1
	for a := range p.givers {
		p.usual[a] *= (1 - novel) / total
	}
	p.usual[answers] = novel
	return p
}

// share returns an answer's share among those of a model.
func (p *probe) share(m, answer int) float64 {
	if p.sizes[m] == 0 {
		return p.usual[answer]
	}
	for _, c := range p.cells[m] {
		if c.Answer == answer {
			return float64(c.Times) / p.sizes[m]
		}
	}
	return 0
}

// history is what the endpoint has answered to one probe.
type history struct {
	answers []int
	// alike holds, for each model, the log odds that the answers add to its distribution over a new one.
	alike []float64
}

// forecast is a distribution of the next answer. It is a weighted sum of a model's smoothed counts, the usual
// answers, and the counts of the endpoint's own answers.
type forecast struct {
	masses               []mass
	enrolled, usual, own float64
}

// ofModel forecasts the answer of an endpoint that has the model's distribution.
func (p *probe) ofModel(m int, h *history) forecast {
	e := p.expected[m]
	total := e.total + float64(len(h.answers))
	return forecast{masses: e.masses, enrolled: 1 / total, usual: e.usual / total, own: 1 / total}
}

// ofStranger forecasts the answer of an endpoint whose distribution is known only from its own answers.
func ofStranger(h *history) forecast {
	total := strangerConcentration + float64(len(h.answers))
	return forecast{usual: strangerConcentration / total, own: 1 / total}
}

// ofHypothesis forecasts the answer of an endpoint that shares each probe's distribution with the model by the
// chance likeness.
func (p *probe) ofHypothesis(m int, likeness float64, h *history) forecast {
	if p.sizes[m] == 0 {
		return ofStranger(h)
	}
	if h.alike != nil {
		likeness = 1 / (1 + (1-likeness)/likeness*math.Exp(-h.alike[m]))
	}
	a, b := p.ofModel(m, h), ofStranger(h)
	return forecast{
		masses:   a.masses,
		enrolled: likeness * a.enrolled,
		usual:    likeness*a.usual + (1-likeness)*b.usual,
		own:      likeness*a.own + (1-likeness)*b.own,
	}
}

// chance returns the probability of one answer under a forecast.
func (p *probe) chance(f forecast, h *history, answer int) float64 {
	chance := f.usual * p.usual[answer]
	for _, m := range f.masses {
		if m.answer == answer {
			chance += f.enrolled * m.count
		}
	}
	for _, earlier := range h.answers {
		if earlier == answer {
			chance += f.own
		}
	}
	return chance
}

// blend sums weighted forecasts into one distribution.
type blend struct {
	chances    []float64
	usual, own float64
}

func (p *probe) newBlend() blend { return blend{chances: make([]float64, len(p.usual))} }

// add adds a forecast.
func (b *blend) add(weight float64, f forecast) {
	b.usual, b.own = b.usual+weight*f.usual, b.own+weight*f.own
	for _, m := range f.masses {
		b.chances[m.answer] += weight * f.enrolled * m.count
	}
}

// entropy returns the entropy of the blend, whose weights sum to total, and empties it.
func (b *blend) entropy(p *probe, h *history, total float64) float64 {
	for _, a := range h.answers {
		b.chances[a] += b.own
	}
	sum := 0.0
	for a, chance := range b.chances {
		if chance = (chance + b.usual*p.usual[a]) / total; chance > 0 {
			sum -= chance * math.Log(chance)
		}
	}
	clear(b.chances)
	b.usual, b.own = 0, 0
	return sum
}

// entropiesAfter returns the entropy of the next answer if the endpoint is each model.
func (p *probe) entropiesAfter(h *history) []float64 {
	entropies, b := make([]float64, len(p.cells)), p.newBlend()
	for m := range p.cells {
		b.add(1, p.ofHypothesis(m, sameLikeness, h))
		entropies[m] = b.entropy(p, h, 1)
	}
	return entropies
}
