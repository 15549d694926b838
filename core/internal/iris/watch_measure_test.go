//go:build measure

package iris

import (
	"context"
	"math/rand/v2"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/llm"
	"touchstone/fixtures/gateway"
)

// population holds the texts that models answer with, by probe. Enrolments and audits draw from it with replacement.
type population struct {
	*Library
	t *testing.T
	// counted makes replies report tokens: each model has its own overhead, and a second host for 13% of its replies.
	counted bool
}

// simulatedPopulation draws from six of the fixture gateway's models, on the default probes.
func simulatedPopulation(t *testing.T) population {
	l, rng := &Library{Probes: feature.Defaults()}, seeded()
	for _, name := range []string{"sim-a", "sim-b", "sim-c", "sim-d", "sim-flagship", "sim-small"} {
		m := Model{Label: name, Samples: map[string]Sample{}}
		for _, p := range l.Probes {
			sample, model := Sample{MaxTokens: p.MaxTokens}, gateway.Simulate(name, p.Prompt, 1)
			for range 5000 {
				sample.Texts = append(sample.Texts, model.Answer(rng))
			}
			m.Samples[p.ID] = sample
		}
		l.Models = append(l.Models, m)
	}
	return population{Library: l, t: t}
}

func (p population) reply(model int, probe string, rng *rand.Rand) llm.Reply {
	texts := p.Models[model].Samples[probe].Texts
	r := llm.Reply{Text: texts[rng.IntN(len(texts))]}
	if p.counted {
		r.Usage = llm.Usage{Input: 24 + 4*model, Output: 1 + len(r.Text)/4}
		if rng.Float64() < 0.13 {
			r.Input += 6
		}
	}
	return r
}

// trial enrolls a random pair afresh and plans 64 queries. It returns a watch, and endpoints for it by their dilution.
func (p population) trial(seed uint64, repeats int) (*watcher, func(share float64) llm.Client) {
	rng := rand.New(rand.NewPCG(seed, 3))
	pair, l := rng.Perm(len(p.Models))[:2], &Library{Probes: p.Probes}
	for _, model := range pair {
		m := Model{Label: p.Models[model].Label, Samples: map[string]Sample{}}
		for _, probe := range p.Probes {
			sample := Sample{MaxTokens: probe.MaxTokens}
			for range repeats {
				r := p.reply(model, probe.ID, rng)
				sample.Texts = append(sample.Texts, r.Text)
				sample.Reports = append(sample.Reports, r.Report())
			}
			m.Samples[probe.ID] = sample
		}
		l.Models = append(l.Models, m)
	}
	plan := mustPlan(p.t, l, PlanOptions{Claimed: l.Models[0].Label, Queries: 64, Seed: seed})
	return watcherOf(p.t, plan), func(share float64) llm.Client {
		return asker(func(_ context.Context, r llm.Request) (llm.Reply, error) {
			if rng.Float64() < share {
				return p.reply(pair[1], r.Probe, rng), nil
			}
			return p.reply(pair[0], r.Probe, rng), nil
		})
	}
}

// measureDilution reports how often a 12% dilution is refused within 12 rounds, after so many honest ones.
func (p population) measureDilution(name string, repeats, after int) {
	var refused proportion
	var rounds []float64
	for seed := range splits(100) {
		w, endpoint := p.trial(uint64(seed), repeats)
		w.Rounds, w.Blocks = after, after // the honest answers would have left the pool by the last look
		hit := w.until(12, endpoint(0.12)).Verdict == core.Refused
		refused.add(hit)
		rounds = append(rounds, float64(w.Rounds-after))
	}
	p.t.Logf("%s, %d enrolled, from round %d: refused %v, median round %g", name, repeats, after+1, refused,
		median(rounds))
}

func TestMeasureWatchDilution(t *testing.T) {
	simulated := simulatedPopulation(t)
	counted := simulated
	counted.counted = true
	t.Run("counts", func(*testing.T) { counted.measureDilution("simulated, with counts", 100, 0) })
	t.Run("text", func(*testing.T) { simulated.measureDilution("simulated, text alone", 100, 0) })
	t.Run("more", func(*testing.T) { simulated.measureDilution("simulated, text alone", 400, 0) })
	t.Run("late", func(*testing.T) { counted.measureDilution("simulated, with counts", 100, 200) })
	t.Run("recorded", func(t *testing.T) {
		population{Library: load(t, "one-word.jsonl.gz").Library, t: t}.measureDilution("one-word, text alone", 100, 0)
	})
}

// Half of the watches see token counts.
func TestMeasureWatchHonest(t *testing.T) {
	p := simulatedPopulation(t)
	var alerts proportion
	for seed := range splits(100) {
		p.counted = seed%2 == 0
		w, endpoint := p.trial(uint64(1000+seed), 100)
		v := w.until(200, endpoint(0))
		alert := v.Verdict != core.Verified && !v.ByChance
		if alerts.add(alert); alert {
			t.Logf("round %d: %s", w.Rounds, v.Reason)
		}
		if alerts.trials%10 == 0 {
			t.Logf("watches of 200 honest rounds with an alert: %v", alerts)
		}
	}
}
