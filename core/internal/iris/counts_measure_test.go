//go:build measure

package iris

import (
	"math"
	"math/rand/v2"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

// reasoning reports one prompt count, and output counts that spread widely around a median.
func reasoning(prompt int, median float64) counter {
	return func(rng *rand.Rand) llm.Usage {
		return llm.Usage{Input: prompt, Output: 1 + int(median*math.Exp(0.6*rng.NormFloat64()))}
	}
}

// simulatedCounters are 24 models, each with its commonest prompt count. They follow a summary of real
// replies through one router: ten such counts, seven models with two or three, and four that reason.
func simulatedCounters() (prompts []int, models []counter) {
	add := func(prompt int, c counter) { prompts, models = append(prompts, prompt), append(models, c) }
	for i, prompt := range []int{24, 24, 27, 27, 28, 28, 33, 33, 40, 42, 46, 68, 144} {
		add(prompt, counting(prompt, 1+i%6))
	}
	for i, prompt := range []int{27, 33, 42, 68} {
		add(prompt, reasoning(prompt, []float64{60, 150, 400, 1000}[i]))
	}
	add(24, counting(24, 2).mixedWith(counting(30, 2), 0.13))
	add(27, counting(27, 2).mixedWith(counting(26, 3), 0.3))
	add(181, counting(181, 3).mixedWith(counting(132, 3), 0.2).mixedWith(counting(194, 4), 0.04))
	add(28, counting(28, 1).mixedWith(counting(35, 1), 1.0/300))
	add(40, counting(40, 3).mixedWith(counting(41, 2), 0.05))
	add(46, counting(46, 2).mixedWith(counting(44, 2), 0.45))
	add(33, counting(33, 4).mixedWith(counting(38, 4), 0.02).mixedWith(counting(32, 5), 0.1))
	return prompts, models
}

// countedAudit enrolls the claimed model and one candidate afresh, and audits an endpoint in both ways.
func countedAudit(t *testing.T, rng *rand.Rand, claimed counter, served countedModel) (both [2]core.Snapshot) {
	p := countedPlan(t, rng, countedModel{favouring(0), claimed}, countedModel{favouring(8), counting(51, 2)})
	for i := range both {
		both[i] = mustAudit(t, p, AuditOptions{Sequential: i == 1, Seed: rng.Uint64()}, served.client(rng))
	}
	return both
}

// refusals counts those of fixed and of sequential audits.
type refusals [2]proportion

func (r *refusals) add(both [2]core.Snapshot) {
	for i, s := range both {
		r[i].add(s.Verdict == core.Refused)
	}
}

// The diluent writes exactly as the claimed model does, so only its counts can give it away.
func TestMeasureCountsPower(t *testing.T) {
	prompts, models := simulatedCounters()
	for _, c := range []struct{ share, target float64 }{{0.3, 0.95}, {0.1, 0.75}} {
		rng := seeded()
		var differing, all refusals
		var bounded proportion
		for i, claimed := range models {
			for k, diluent := range models {
				if i == k {
					continue
				}
				both := countedAudit(t, rng, claimed, countedModel{favouring(0), claimed.mixedWith(diluent, c.share)})
				if all.add(both); prompts[i] != prompts[k] {
					differing.add(both)
				}
				if f := both[0].Audit.Fraction; both[0].Verdict == core.Refused && f != nil {
					bounded.add(f.Low <= c.share)
				}
			}
		}
		t.Logf("%g: refused, fixed and sequential: another prompt count %v, all pairs %v; lower bound holds %v",
			c.share, differing, all, bounded)
		if min(differing[0].rate(), differing[1].rate()) < c.target {
			t.Errorf("%g: the target is %g", c.share, c.target)
		}
	}
}

func TestMeasureCountsHonest(t *testing.T) {
	one := counting(24, 2)
	rare := func(share float64) counter { return one.mixedWith(counting(30, 3), share) }
	for _, h := range append(honestCounters(),
		honestCounter{"reasoning", reasoning(27, 400), reasoning(27, 400)},
		honestCounter{"a host at 2%", rare(0.02), rare(0.02)},
		honestCounter{"two hosts, 5% moved to 10%", rare(0.05), rare(0.1)},
	) {
		t.Run(h.name, func(t *testing.T) {
			t.Parallel()
			rng := seeded()
			var refused refusals
			var verified proportion
			for range 1000 {
				both := countedAudit(t, rng, h.enrolled, countedModel{favouring(0), h.audited})
				refused.add(both)
				verified.add(both[0].Verdict == core.Verified)
			}
			t.Logf("refused, fixed and sequential: %v; verified %v", refused, verified)
			if refused[0].above(DefaultAlpha) || refused[1].above(DefaultAlpha) {
				t.Error("the level is exceeded")
			}
		})
	}
}

// A gateway forges honest counts, so only the text can give it away. Each pair of audits has the same texts.
func TestMeasureCountsCostToText(t *testing.T) {
	for _, c := range []struct {
		name   string
		counts counter
	}{{"none", uncounted}, {"one host", counting(24, 2)}, {"reasoning", reasoning(27, 400)}} {
		var refused refusals
		for run := range uint64(300) {
			own := rand.New(rand.NewPCG(run, 3))
			counts := func(*rand.Rand) llm.Usage { return c.counts(own) }
			served := countedModel{favouring(0).dilutedBy(favouring(8), 0.15), counts}
			refused.add(countedAudit(t, rand.New(rand.NewPCG(run, 2)), counts, served))
		}
		t.Logf("counts of %s: refused, fixed and sequential: %v", c.name, refused)
	}
}
