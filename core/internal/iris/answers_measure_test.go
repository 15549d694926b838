//go:build measure

package iris

import (
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/iris/published"
	"touchstone/core/internal/llm"
)

var (
	effort       = flag.Float64("effort", 1, "multiply the number of splits by this")
	integerProbe = flag.String("probe", "int_0_100", "the probe of integers.jsonl to measure on")
)

func splits(n int) int { return max(int(float64(n)**effort), 1) }

// answers is a recording of real models, to be split afresh for each trial.
type answers struct {
	*Library
	t   *testing.T
	rng *rand.Rand
}

// load reads a file of the folder that TOUCHSTONE_ANSWERS names.
func load(t *testing.T, file string, probes ...string) answers {
	folder := os.Getenv("TOUCHSTONE_ANSWERS")
	if folder == "" {
		t.Fatal("set TOUCHSTONE_ANSWERS to the folder of recorded answers")
	}
	records, err := llm.ReadFile(filepath.Join(folder, file))
	if err != nil {
		t.Fatal(err)
	}
	l, _, err := Recorded(file, records, Selection{Probes: probes})
	if err != nil {
		t.Fatal(err)
	}
	return answers{l, t, rand.New(rand.NewPCG(1, 2))}
}

func integers(t *testing.T) answers { return load(t, "integers.jsonl", *integerProbe) }

func publishedLibrary(t *testing.T, file string) *Library {
	set, err := published.Read(file, filepath.Join(os.Getenv("TOUCHSTONE_ANSWERS"), "published-prompts.json"))
	if err != nil {
		t.Fatal(err)
	}
	l, _, err := Published("published", set, Selection{})
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// publishedSubset reads the 33 models of the public data set that the methods were tuned on.
func publishedSubset(t *testing.T) *Library {
	return publishedLibrary(t, filepath.Join(os.Getenv("TOUCHSTONE_ANSWERS"), "published-distributions.json.gz"))
}

// wholeDataSet reads the file that TOUCHSTONE_DISTRIBUTIONS names. It also returns the labels of publishedSubset.
func wholeDataSet(t *testing.T) (whole *Library, seen []string) {
	file := os.Getenv("TOUCHSTONE_DISTRIBUTIONS")
	if file == "" {
		t.Skip("TOUCHSTONE_DISTRIBUTIONS names no file")
	}
	return publishedLibrary(t, file), publishedSubset(t).Labels()
}

// pairs lists every ordered pair of models.
func (a answers) pairs() (pairs [][2]string) {
	for _, claimed := range a.Labels() {
		for _, other := range a.Labels() {
			if other != claimed {
				pairs = append(pairs, [2]string{claimed, other})
			}
		}
	}
	return pairs
}

// halves has half of each model's answers enrolled, and the other half held out.
type halves struct {
	answers
	enrolled *Library
	heldOut  map[[2]string][]string
}

func (a answers) split() halves {
	s := halves{a, &Library{Probes: a.Probes}, map[[2]string][]string{}}
	for _, m := range a.Models {
		half := Model{Label: m.Label, Samples: map[string]Sample{}}
		for _, p := range a.Probes {
			sample := m.Samples[p.ID]
			texts := a.shuffled(sample.Texts)
			sample.Texts, s.heldOut[[2]string{m.Label, p.ID}] = texts[:len(texts)/2], texts[len(texts)/2:]
			half.Samples[p.ID] = sample
		}
		s.enrolled.Models = append(s.enrolled.Models, half)
	}
	return s
}

func (a answers) shuffled(texts []string) []string {
	texts = slices.Clone(texts)
	a.rng.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	return texts
}

func (s halves) plan(o PlanOptions) *Plan {
	o.Seed = s.rng.Uint64()
	return mustPlan(s.t, s.enrolled, o)
}

// audit questions a gateway that routes each query to a diluent with the
// probability of its share, and draws held-out answers without replacement.
func (s halves) audit(p *Plan, sequential bool, diluents ...core.ModelOdds) core.Snapshot {
	decks := map[[2]string][]string{}
	gateway := asker(func(_ context.Context, r llm.Request) (llm.Reply, error) {
		key, draw := [2]string{p.Claimed, r.Probe}, s.rng.Float64()
		for _, d := range diluents {
			if draw -= d.Share; draw < 0 {
				key[0] = d.Model
				break
			}
		}
		deck, dealt := decks[key]
		if !dealt {
			deck = s.shuffled(s.heldOut[key])
		}
		if len(deck) == 0 {
			return llm.Reply{}, &llm.Failure{Cause: llm.CauseExhausted}
		}
		decks[key] = deck[1:]
		return llm.Reply{Text: deck[0]}, nil
	})
	return mustAudit(s.t, p, AuditOptions{Sequential: sequential, Seed: s.rng.Uint64()}, gateway)
}

func by(model string, share float64) core.ModelOdds {
	return core.ModelOdds{Model: model, Share: share}
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
