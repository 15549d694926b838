//go:build measure

package iris

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/feature"
)

// verdictRates counts the verdicts on one kind of endpoint.
type verdictRates struct{ refused, verified proportion }

func (r *verdictRates) add(v core.Verdict) {
	r.refused.add(v == core.Refused)
	r.verified.add(v == core.Verified)
}

// newModels returns the published models that nothing was tuned on, if they have 20 answers to every probe.
func newModels(t *testing.T) answers {
	whole, seen := wholeDataSet(t)
	whole.Models = slices.DeleteFunc(whole.Models, func(m Model) bool {
		few := func(p feature.Probe) bool { return len(m.Samples[p.ID].Texts) < 20 }
		return slices.Contains(seen, m.Label) || slices.ContainsFunc(whole.Probes, few)
	})
	t.Logf("%d models", len(whole.Models))
	return answers{Library: whole}
}

// TestMeasureBackground audits honest endpoints, and ones diluted by 30% with a model that the library
// does not hold.
func TestMeasureBackground(t *testing.T) {
	const all = 31 // as many as one-word.jsonl.gz has beside the claimed model and the diluent
	for _, data := range []struct {
		name string
		load func(*testing.T) answers
	}{
		{"tuned", func(t *testing.T) answers { return load(t, "one-word.jsonl.gz") }},
		{"new", newModels},
	} {
		t.Run(data.name, func(t *testing.T) {
			a := data.load(t)
			for _, size := range []planSize{
				{all, 0, 80}, {3, all - 3, 80}, {1, all - 1, 80}, {1, all - 1, 0}, {3, 0, 80}, {1, 0, 80}, {1, 0, 0},
			} {
				t.Run(fmt.Sprintf("c%d_o%d_q%d", size.candidates, size.others, size.queries), func(t *testing.T) {
					measureBackground(t, a, size)
				})
			}
		})
	}
}

// planSize gives the candidates, the other models in the library, and the queries. With zero queries the
// plan chooses.
type planSize struct{ candidates, others, queries int }

// measureBackground makes plans with random models. Each plan audits an honest endpoint and a diluted one.
func measureBackground(t *testing.T, a answers, size planSize) {
	var honest, diluted verdictRates
	var sizes []float64
	for trial := range splits(400) {
		// Each trial has its own random numbers, so that two versions of the method meet the same libraries.
		a.t, a.rng = t, seededBy(trial)
		s, labels := a.split(), a.shuffled(a.Labels())
		s.enrolled.Models = slices.DeleteFunc(s.enrolled.Models, func(m Model) bool {
			return !slices.Contains(labels[:1+size.candidates+size.others], m.Label)
		})
		p := s.plan(PlanOptions{Claimed: labels[0], Against: labels[1 : 1+size.candidates], Queries: size.queries})
		sizes = append(sizes, float64(p.Queries))
		honest.add(s.audit(p, *sequentially).Verdict)
		diluted.add(s.audit(p, *sequentially, by(labels[len(labels)-1], 0.3)).Verdict)
	}
	t.Logf("%d candidates, median %g queries: honest verified %.3f, refused %v; diluted verified %.3f, refused %.3f",
		size.candidates, median(sizes), honest.verified.rate(), honest.refused,
		diluted.verified.rate(), diluted.refused.rate())
	if honest.refused.above(DefaultAlpha) {
		t.Error("honest endpoints are refused above the level")
	}
}

var sequentially = flag.Bool("sequential", false, "measure the background in sequential audits")

func seededBy(trial int) *rand.Rand { return rand.New(rand.NewPCG(uint64(trial), 3)) }
