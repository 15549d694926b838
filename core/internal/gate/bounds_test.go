package gate

import (
	"math"
	"math/rand/v2"
	"testing"

	"touchstone/core"
)

var boundedRules = []core.Rule{core.RuleAnytime, core.RuleHoeffding, core.RuleFinite, core.RuleExact, core.RuleDoubling}

// A candidate at the tolerance that a rule states is the hardest to refuse. It
// may be wrong on fixed probes, or at random.
func TestNoRuleVerifiesPastItsTolerance(t *testing.T) {
	const trials = 2000
	for _, rule := range boundedRules {
		for _, bank := range []int{5, 64, 256} {
			p := NewPlan(steady(rule, 0.2, bank))
			fixed := share(trials, func(rng *rand.Rand) bool {
				wrong := max(1, int(math.Ceil(p.Tolerance*float64(bank))))
				tests, _ := check(p, rng, wrongOn(wrong))
				return tests[0].Verdict == core.Verified
			})
			random := share(trials, func(rng *rand.Rand) bool {
				tests, _ := check(p, rng, flaky(p.Tolerance, rng))
				return tests[0].Verdict == core.Verified && !p.Distinct() // whose bound is on the bank alone
			})
			if max(fixed, random) > within(p.Delta, trials) {
				t.Errorf("%s, bank %d: verified %.3f when wrong on fixed probes, %.3f at random",
					rule, bank, fixed, random)
			}
		}
	}
}

func TestNoisyToolsKeepTheirTolerance(t *testing.T) {
	const trials = 1500
	for _, rule := range boundedRules {
		d := steady(rule, 0.2, 64)
		d.Mismatches, d.Self, d.Steady = 6, 6.0/64, false
		p := NewPlan(d)
		got := share(trials, func(rng *rand.Rand) bool {
			tests, _ := check(p, rng, flaky(p.Tolerance, rng))
			return tests[0].Verdict == core.Verified
		})
		if got > within(p.Delta, trials) {
			t.Errorf("%s: verified %.3f at its tolerance of %.2f", rule, got, p.Tolerance)
		}
	}
}

// The paper's rules promise δ for one tool whose self distance is known.
func TestPaperRulesKeepAnHonestTool(t *testing.T) {
	const trials = 1000
	for _, rule := range boundedRules[1:] {
		d := steady(rule, 0.2, 64)
		d.Mismatches, d.Self, d.Steady = 16, 0.25, false
		p := NewPlan(d)
		got := share(trials, func(rng *rand.Rand) bool {
			tests, _ := check(p, rng, flaky(d.Self, rng))
			return tests[0].Verdict == core.Refused
		})
		if got > within(d.Delta, trials) {
			t.Errorf("%s refused %.3f", rule, got)
		}
	}
}

func TestPairedRulesRarelySelectTheWrongCandidate(t *testing.T) {
	const trials = 1000
	for _, rule := range []core.Rule{core.RuleHoeffding, core.RuleFinite, core.RuleDoubling} {
		d := steady(rule, 0.2, 64)
		d.Candidates, d.Mismatches, d.Self, d.Steady = 2, 19, 0.3, false
		p := NewPlan(d)
		got := share(trials, func(rng *rand.Rand) bool {
			tests, _ := check(p, rng, flaky(0.3, rng), flaky(0.31, rng))
			return tests[0].Verdict == core.Refused && tests[1].Verdict == core.Verified
		})
		if got > within(d.Delta, trials) {
			t.Errorf("%s selected the squatter in %.3f", rule, got)
		}
	}
}

func TestAnytimeKeepsAnHonestFlakyServer(t *testing.T) {
	const trials, tools = 400, 14
	for _, c := range []struct{ flake, verified float64 }{{0.02, 0.9}, {0.005, 0.8}, {0.06, 0.7}, {0.3, 0.3}} {
		verified := 0
		refused := share(trials, func(rng *rand.Rand) bool {
			count := map[core.Verdict]int{}
			for range tools {
				d := admitted(steady(core.RuleAnytime, 0.05, 64), c.flake, rng)
				d.Tools = tools
				tests, _ := check(NewPlan(d), rng, flaky(c.flake, rng))
				count[tests[0].Verdict]++
			}
			if count[core.Verified] == tools {
				verified++
			}
			return count[core.Refused] > 0
		})
		t.Logf("flaking on %.1f%%: refused %.4f, verified %.3f", 100*c.flake, refused, float64(verified)/trials)
		if refused > within(0.01, trials) || float64(verified)/trials < c.verified {
			t.Errorf("flaking on %.1f%%: refused %.4f, verified %d of %d", 100*c.flake, refused, verified, trials)
		}
	}
}

// The worst operator looks after every probe, goes on far past the plan, and
// stops only on the verdict that is wrong.
func TestAnytimeBearsAdversarialStopping(t *testing.T) {
	const trials, horizon = 2000, 1500
	p := NewPlan(steady(core.RuleAnytime, 0.2, 64))
	ever := func(rate float64, won func(*bettingTests) bool) float64 {
		return share(trials, func(rng *rand.Rand) bool {
			g := p.newBettingTests()
			for i := 0; i < horizon && !won(&g); i++ {
				g.observe(p, rng.Float64() < rate)
			}
			return won(&g)
		})
	}
	if got := ever(p.Ceiling, func(g *bettingTests) bool { return g.refused }); got > within(p.Alpha/2, trials) {
		t.Errorf("refused %.4f of tools that flake at the ceiling", got)
	}
	if got := ever(p.Tolerance, func(g *bettingTests) bool { return g.accepted }); got > within(p.Delta, trials) {
		t.Errorf("accepted %.4f of tools that are wrong at the resolution", got)
	}
}

func TestAnytimeFindsOneProbeInTheWholeBank(t *testing.T) {
	d := steady(core.RuleAnytime, 0.05, 256)
	d.WholeBank = true
	missed := share(200, func(rng *rand.Rand) bool {
		tests, _ := check(NewPlan(d), rng, wrongOn(1))
		return tests[0].Ground != Witnessed
	})
	if missed > 0 {
		t.Errorf("missed the witness in %.3f of runs", missed)
	}
}
