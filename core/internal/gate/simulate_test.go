package gate

import (
	"math"
	"math/rand/v2"

	"touchstone/core"
)

// steady is a design for one deterministic tool with the default levels.
func steady(rule core.Rule, resolution float64, bank int) Design {
	return Design{
		Scoring: core.Scoring{Rule: rule, Alpha: 0.01, Delta: 0.05, Resolution: resolution},
		Tools:   1, Candidates: 1,
		Baseline: Baseline{Bank: bank, HeldOut: 64, Steady: true},
	}
}

// admitted gives a design the baseline that admitting a flaky tool would find:
// three training passes of the bank, and 64 held-out calls.
func admitted(d Design, flake float64, rng *rand.Rand) Design {
	d.Mismatches = 0
	for range d.HeldOut {
		if rng.Float64() < flake {
			d.Mismatches++
		}
	}
	d.Self = float64(d.Mismatches) / float64(d.HeldOut)
	d.Steady = d.Mismatches == 0 && rng.Float64() < math.Pow(1-flake, float64(3*d.Bank))
	return d
}

// suspect says whether a simulated candidate's reply to a probe differs.
type suspect func(probe int) bool

func wrongOn(probes int) suspect { return func(probe int) bool { return probe < probes } }

func flaky(rate float64, rng *rand.Rand) suspect {
	return func(int) bool { return rng.Float64() < rate }
}

// check plays a plan to its end as the engine does, and counts the calls.
func check(p *Plan, rng *rand.Rand, suspects ...suspect) (tests []*Test, calls int) {
	for range suspects {
		tests = append(tests, p.NewTest())
	}
	var deck []int
	for open := true; open; {
		if len(deck) == 0 && p.WithReplacement() {
			deck = []int{rng.IntN(p.Bank)}
		} else if len(deck) == 0 {
			deck = rng.Perm(p.Bank)
		}
		probe := deck[0]
		deck = deck[1:]
		for i, t := range tests {
			if t.Verdict == core.Undecided || p.Paired() {
				calls += ask(p, t, suspects[i], probe)
			}
		}
		p.Judge(tests)
		open = false
		for _, t := range tests {
			open = open || t.Verdict == core.Undecided
		}
	}
	return tests, calls
}

func ask(p *Plan, t *Test, differs suspect, probe int) (calls int) {
	if !differs(probe) {
		t.Observe(0)
		return 1
	}
	t.Observe(1)
	for n := 1; n < p.Repeats; n++ {
		if !differs(probe) {
			return n + 1
		}
	}
	t.Repeated(p.Repeats, p.Repeats)
	return max(1, p.Repeats)
}

// share is how often event happens in n seeded trials.
func share(n int, event func(rng *rand.Rand) bool) float64 {
	rng, hits := rand.New(rand.NewPCG(1, 2)), 0
	for range n {
		if event(rng) {
			hits++
		}
	}
	return float64(hits) / float64(n)
}

// within is a bound plus three standard errors of n trials.
func within(bound float64, n int) float64 {
	return bound + 3*math.Sqrt(bound*(1-bound)/float64(n))
}
