package gate

import (
	"math/rand/v2"
	"testing"

	"touchstone/core"
)

// fallingBack plans for a reference whose fallback was counted on 400 calls.
func fallingBack(rate float64, rng *rand.Rand) *Plan {
	f := Fallback{Probes: 64, Calls: 400, CallsAfter: 150}
	for i := range f.Calls {
		if rng.Float64() < rate {
			f.Seen++
		}
		if i < f.CallsAfter && rng.Float64() < rate {
			f.SeenAgain++
		}
	}
	d := steady(core.RuleAnytime, 0.05, 64)
	d.Fallbacks = []Fallback{f}
	return NewPlan(d)
}

// checkRate plays a plan to its end against a suspect that is never wrong, but falls back at a rate.
func checkRate(p *Plan, rate float64, rng *rand.Rand) core.Verdict {
	test := p.NewTest()
	for test.Verdict == core.Undecided {
		form := Answered
		if rng.Float64() < rate {
			form = FellBack
			n := 1
			for p.Confirms(n, 0) && rng.Float64() < rate {
				n++
			}
			test.Repeated(n, 0)
		}
		test.ObserveForms([]Form{form})
		test.Observe(0)
		p.Judge([]*Test{test})
	}
	return test.Verdict
}

func TestAFallbackIsJudgedByItsRate(t *testing.T) {
	const trials = 500
	for _, rate := range []float64{0.1, 0.34, 0.6} {
		chance := func(of core.Verdict, suspect func(*Plan) float64) float64 {
			return share(trials, func(rng *rand.Rand) bool {
				p := fallingBack(rate, rng)
				return checkRate(p, suspect(p), rng) == of
			})
		}
		honest := func(*Plan) float64 { return rate }
		verified, refused := chance(core.Verified, honest), chance(core.Refused, honest)
		passed := chance(core.Verified, func(p *Plan) float64 { return p.Rates[0].Tolerance })
		caught := chance(core.Refused, func(*Plan) float64 { return rate + 0.3 })
		t.Logf("at %g: honest verified %.3f, refused %.3f; at the tolerance verified %.3f; 0.3 more refused %.3f",
			rate, verified, refused, passed, caught)
		if verified < 0.97 || refused > 0.01 || passed > within(0.05, trials) || caught < 0.97 {
			t.Errorf("a bound is broken at %g", rate)
		}
	}
}

func TestAFallbackRateBearsAdversarialStopping(t *testing.T) {
	const trials, horizon = 1000, 1000
	p := fallingBack(0.34, rand.New(rand.NewPCG(3, 4))).Rates[0]
	refused := share(trials, func(rng *rand.Rand) bool {
		g := p.newBettingTests()
		for i := 0; i < horizon && !g.refused; i++ {
			g.observe(p, rng.Float64() < p.Ceiling)
		}
		return g.refused
	})
	if refused > within(0.01/4, trials) {
		t.Errorf("refused %.4f of tools that fall back at the ceiling", refused)
	}
}
