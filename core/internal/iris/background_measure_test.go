//go:build measure

package iris

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"touchstone/core"
)

// verdictRates counts the verdicts on one kind of endpoint.
type verdictRates struct{ refused, verified proportion }

func (r *verdictRates) add(v core.Verdict) {
	r.refused.add(v == core.Refused)
	r.verified.add(v == core.Verified)
}

// everyOther keeps every second model in the order of their names, from the first or the second.
func (a answers) everyOther(from int) answers {
	labels := slices.Sorted(slices.Values(a.Labels()))
	a.Library = &Library{Probes: a.Probes, Models: slices.DeleteFunc(slices.Clone(a.Models), func(m Model) bool {
		return slices.Index(labels, m.Label)%2 != from
	})}
	return a
}

// TestMeasureBackground audits honest endpoints, and ones diluted by 30% with a model that the plan
// does not hold. The constants of the background were chosen on the models of "tuning" alone.
func TestMeasureBackground(t *testing.T) {
	const all = 99
	for _, data := range []struct {
		name string
		load func(*testing.T) answers
	}{
		{"tuning", func(t *testing.T) answers { return load(t, "one-word.jsonl.gz").everyOther(0) }},
		{"others", func(t *testing.T) answers { return load(t, "one-word.jsonl.gz").everyOther(1) }},
		{"whole", func(t *testing.T) answers { return load(t, "one-word.jsonl.gz") }},
		{"integers", func(t *testing.T) answers { return load(t, "integers.jsonl") }},
		{"single", integers},
	} {
		t.Run(data.name, func(t *testing.T) {
			a := data.load(t)
			for _, size := range [][2]int{{all, 32}, {all, 80}, {all, 0}, {3, 80}, {3, 0}, {1, 80}, {1, 0}, {0, 80}} {
				t.Run(fmt.Sprintf("c%d_q%d", size[0], size[1]), func(t *testing.T) {
					measureBackground(t, a, min(size[0], len(a.Models)-2), size[1])
				})
			}
		})
	}
}

// measureBackground makes plans with so many random candidates, and so many queries or, for zero, as
// many as each plan chooses. Each plan audits two honest endpoints and two diluted ones.
func measureBackground(t *testing.T, a answers, candidates, queries int) {
	var honest, diluted verdictRates
	var sizes []float64
	for trial := range splits(200) {
		// Each trial has its own random numbers, so that two versions of the method meet the same libraries.
		a.t, a.rng = t, seededBy(trial)
		s, labels := a.split(), a.shuffled(a.Labels())
		s.enrolled.Models = slices.DeleteFunc(s.enrolled.Models, func(m Model) bool {
			return !slices.Contains(labels[:1+candidates], m.Label)
		})
		p := s.plan(PlanOptions{Claimed: labels[0], Queries: queries})
		sizes = append(sizes, float64(p.Queries))
		for range 2 {
			honest.add(s.audit(p, *sequentially).Verdict)
			diluted.add(s.audit(p, *sequentially, by(labels[len(labels)-1], 0.3)).Verdict)
		}
	}
	t.Logf("%d candidates, median %g queries: honest verified %.3f, refused %v; diluted verified %.3f, refused %.3f",
		candidates, median(sizes), honest.verified.rate(), honest.refused,
		diluted.verified.rate(), diluted.refused.rate())
	if honest.refused.above(DefaultAlpha) {
		t.Error("honest endpoints are refused above the level")
	}
}

var sequentially = flag.Bool("sequential", false, "measure the background in sequential audits")

func seededBy(trial int) *rand.Rand { return rand.New(rand.NewPCG(uint64(trial), 3)) }
