package gate

import (
	"math"
	"math/rand/v2"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/stats"
)

// acceptance is the exact chance that a fixed-sample plan verifies a sole
// candidate whose replies differ independently at the given rate.
func acceptance(p *Plan, rate float64) float64 {
	passing := -1
	for k := 0; k <= p.Probes; k++ {
		t := p.NewTest()
		for i := range p.Probes {
			t.Observe(map[bool]float64{true: 1}[i < k])
			p.Judge([]*Test{t})
		}
		if t.Verdict == core.Verified {
			passing = k
		}
	}
	return stats.BinomialAtMost(passing, p.Probes, rate)
}

func TestHoeffdingAcceptsReplacementsAtThePapersRates(t *testing.T) {
	for _, c := range []struct {
		rate  float64
		draws int
		want  float64
	}{
		{0.465, 8, 0.442}, {0.465, 16, 0.166}, {0.465, 32, 0.004},
		{0.371, 8, 0.660}, {0.371, 16, 0.420}, {0.371, 32, 0.051},
	} {
		d := steady(core.RuleHoeffding, 0.2, 256)
		d.Draws = c.draws
		if got := acceptance(NewPlan(d), c.rate); math.Abs(got-c.want) > 0.001 {
			t.Errorf("%.1f%% wrong, %d draws: accepted %.4f, want %.3f", 100*c.rate, c.draws, got, c.want)
		}
	}
}

// Table S.1 averages over eight tools. Table Q.2 gives the margins of five,
// and those five account for the whole of the paper's average.
func TestExactReproducesTableS1(t *testing.T) {
	d := steady(core.RuleExact, 0.2, 256)
	d.Draws = 8
	sum := 0.0
	for _, margin := range []float64{0.941, 0.465, 0.371, 0.883, 0.814} {
		sum += acceptance(NewPlan(d), margin)
	}
	if got := sum / 8; math.Abs(got-0.004) > 0.0005 {
		t.Errorf("accepted %.4f, want 0.004", got)
	}
}

func TestProbesToDecide(t *testing.T) {
	for _, c := range []struct {
		rule          core.Rule
		resolution    float64
		wrong         int
		want          core.Verdict
		probes, calls int
	}{
		{core.RuleDoubling, 0.2, 0, core.Verified, 128, 128},
		{core.RuleDoubling, 0.2, 64, core.Refused, 8, 8},
		{core.RuleAnytime, 0.2, 0, core.Verified, 14, 14},
		{core.RuleAnytime, 0.05, 0, core.Verified, 59, 59},
		{core.RuleAnytime, 0.01, 0, core.Verified, 299, 299},
		{core.RuleAnytime, 0.2, 64, core.Refused, 1, 4},
		{core.RuleExact, 0.2, 0, core.Verified, 14, 14},
		{core.RuleExact, 0.2, 64, core.Refused, 1, 1},
		{core.RuleStrict, 0.2, 0, core.Abstained, 14, 14},
	} {
		tests, calls := check(NewPlan(steady(c.rule, c.resolution, 64)), rand.New(rand.NewPCG(1, 2)), wrongOn(c.wrong))
		if got := tests[0]; got.Verdict != c.want || got.Probes != c.probes || calls != c.calls {
			t.Errorf("%+v: got %s after %d probes and %d calls", c, got.Verdict, got.Probes, calls)
		}
	}
}

func TestGatesAmongCandidates(t *testing.T) {
	const v, r, a = core.Verified, core.Refused, core.Abstained
	for _, c := range []struct {
		name      string
		rule      core.Rule
		distances [2]float64
		want      [2]core.Verdict
	}{
		{"strict takes the nearest, however far", core.RuleStrict, [2]float64{0.9, 0.91}, [2]core.Verdict{v, r}},
		{"strict cannot split a tie", core.RuleStrict, [2]float64{0.2, 0.2}, [2]core.Verdict{v, v}},
		{"fixed needs the gap", core.RuleFixed, [2]float64{0, 0.04}, [2]core.Verdict{v, v}},
		{"fixed selects at the gap", core.RuleFixed, [2]float64{0, 0.05}, [2]core.Verdict{v, r}},
		{"fixed selects nobody past 0.5", core.RuleFixed, [2]float64{0.51, 0.9}, [2]core.Verdict{r, r}},
		{"fixed does not split a close pair at its gate", core.RuleFixed, [2]float64{0.49, 0.52},
			[2]core.Verdict{v, a}},
		{"hoeffding needs twice the radius", core.RuleHoeffding, [2]float64{0, 0.15}, [2]core.Verdict{v, a}},
		{"hoeffding selects past it", core.RuleHoeffding, [2]float64{0, 0.21}, [2]core.Verdict{v, r}},
	} {
		d := steady(c.rule, 0.2, 256)
		d.Candidates = 2
		p := NewPlan(d)
		tests := []*Test{p.NewTest(), p.NewTest()}
		for range p.Probes {
			tests[0].Observe(c.distances[0])
			tests[1].Observe(c.distances[1])
			p.Judge(tests)
		}
		if got := [2]core.Verdict{tests[0].Verdict, tests[1].Verdict}; got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
