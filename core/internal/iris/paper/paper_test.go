package paper

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/stats"
	"touchstone/fixtures/gateway"
)

func probe(t testing.TB, id string) feature.Probe {
	t.Helper()
	p, err := feature.Lookup(id)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// simulate draws n answers, each from one of the models at random.
func simulate(p feature.Probe, n int, random *rand.Rand, models ...string) []string {
	var sources []gateway.Model
	for _, name := range models {
		sources = append(sources, gateway.Simulate(name, p.Prompt, 1))
	}
	texts := make([]string, n)
	for i := range texts {
		texts[i] = sources[random.IntN(len(sources))].Answer(random)
	}
	return texts
}

func enroll(p feature.Probe, n int, models []string) Answers {
	a := Answers{Probe: p}
	for i, name := range models {
		a.Texts = append(a.Texts, simulate(p, n, randomStream(1, name, i), name))
	}
	return a
}

func dilution() Options {
	return Options{Mode: core.ModeDilution, Epsilon: 0.3, Alpha: 0.01, Delta: 0.05, Seed: 1}
}

// bench is a plan on 16 digits, and suspects to try it on.
type bench struct {
	Design
	auditor *Auditor
	probe   feature.Probe
	random  *rand.Rand
}

func newBench(t *testing.T, o Options, models ...string) bench {
	t.Helper()
	a := enroll(probe(t, "digits16"), 200, models)
	d := Plan(models, []Answers{a}, o)
	if _, err := json.Marshal(d); err != nil {
		t.Fatal(err)
	}
	auditor, err := NewAuditor(d.PaperPlan, a, o)
	if err != nil {
		t.Fatal(err)
	}
	return bench{d, auditor, a.Probe, randomStream(2, t.Name(), 0)}
}

func (b bench) run(a *Audit, models ...string) *Audit {
	for _, text := range simulate(b.probe, b.Queries, b.random, models...) {
		if a.Add(text) {
			break
		}
	}
	return a
}

func (b bench) audit(models ...string) Result {
	return b.run(b.auditor.Start(false, core.PaperAuditOptions{}), models...).Conclude()
}

func near(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance }

func TestRates(t *testing.T) {
	for name, c := range map[string][2]float64{
		"no tells in 100, as in S3": {rate{0, 100}.upperBound(0.1), 0.02276},
		"upper bound of 5 in 50":    {rate{5, 50}.upperBound(0.025), 0.21814},
		"lower bound of 5 in 50":    {rate{5, 50}.lowerBound(0.025), 0.03328},
		"8 heads or more in 10":     {stats.BinomialAtLeast(8, 10, 0.5), 56.0 / 1024},
		"AUROC with a tie":          {auroc([]float64{1, 2}, []float64{2, 3}), 3.5 / 4},
	} {
		if !near(c[0], c[1], 1e-4) {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
}

func TestBudgetIsTheFirstThatStaysPowerful(t *testing.T) {
	for _, rates := range [][2]float64{{0, 0.3}, {0.05, 0.2}, {0.2, 0.35}} {
		d := tellDesign{
			tellTest: &tellTest{nullRate: rates[0], alpha: 0.01, cutoffs: map[int]int{}}, candidateRate: 1,
			dilutedRate: rates[1],
		}
		want := MaxBudget
		for d.power(want-1) >= 0.95 {
			want--
		}
		if got := d.budget(0.05, MaxBudget); got != want {
			t.Errorf("rates %v: budget %d, want %d", rates, got, want)
		}
	}
}

func TestDecayFitAndItsBudget(t *testing.T) {
	var pair core.PaperPair
	pilot{{0.25, 0.125, 0.0625, 0.03125}}.fit(&pair)
	if got := substitutionBudget(pair, 0.001, MaxBudget); !near(pair.Exponent, math.Ln2, 1e-9) || got != 9 {
		t.Errorf("errors that halve give exponent %v and budget %d", pair.Exponent, got)
	}
	pilot{{0.25, 0.125, 0.0625, 0.03125}, {0.4, 0.39, 0.38, 0.37}}.fit(&pair)
	if got := substitutionBudget(pair, 0.001, MaxBudget); got != 0 {
		t.Errorf("splits that disagree give a budget of %d", got)
	}
	if _, exponent := fitDecay([]float64{0, 0, 0, 0}); exponent < 5 {
		t.Errorf("perfect separation has exponent %v", exponent)
	}
}

func TestPlanChoosesTheTellingProbeAndNamesTwins(t *testing.T) {
	models := []string{"sim-a", "sim-b", "sim-a"}
	probes := []Answers{enroll(probe(t, "coin"), 120, models), enroll(probe(t, "bits32"), 120, models)}
	d := Plan(models, probes, dilution())
	if d.Probe != 1 || d.Ranking[0].Probe != "bits32" || d.Queries != d.Pairs[0].Queries || d.Power < 0.95 {
		t.Errorf("planned %d queries at power %v, ranking %+v", d.Queries, d.Power, d.Ranking)
	}
	if d.Pairs[1].Queries != 0 || d.Rank != 1 {
		t.Errorf("the twin has budget %d, and the rank is %d", d.Pairs[1].Queries, d.Rank)
	}
	if other, twin := d.Pairs[0].Kappa, d.Pairs[1].Kappa; *other >= 0.5 || twin != nil && *twin < 0.5 {
		t.Errorf("tails %v and %v", d.Pairs[0].Tail, d.Pairs[1].Tail)
	}
	summaries := func(i int) []float64 { return d.Gallery[i].Fibres }
	if floats.Distance(summaries(0), summaries(2), 2) > floats.Distance(summaries(0), summaries(1), 2)/2 {
		t.Error("the gallery does not draw twins alike")
	}
	if !reflect.DeepEqual(d, Plan(models, probes, dilution())) {
		t.Error("one seed gave two plans")
	}
}

func TestSubstitution(t *testing.T) {
	o := dilution()
	o.Mode, o.Epsilon, o.Delta = core.ModeSubstitution, 1, 0.001
	b := newBench(t, o, "sim-a", "sim-b", "sim-c")
	var verified, named int
	for range 100 {
		if r := b.audit("sim-a"); !r.Flagged && r.Excluded {
			verified++
		}
		if r := b.audit("sim-c"); r.Flagged && r.Source == 2 {
			named++
		}
	}
	if b.Queries > 20 || verified < 80 || named < 85 {
		t.Errorf("%d queries verified %d of 100 honest suspects and named %d of 100 substitutes",
			b.Queries, verified, named)
	}
}

func TestDilution(t *testing.T) {
	o := dilution()
	o.Queries = 200
	b := newBench(t, o, "sim-a", "sim-b", "sim-c")
	var verified, named, covered int
	for range 20 {
		if r := b.audit("sim-a"); !r.Flagged && r.RuledOut <= o.Epsilon {
			verified++
		}
		r := b.audit("sim-a", "sim-b")
		if !r.Flagged || r.Source > 1 {
			t.Errorf("a dilution by half: %+v", r)
		}
		if r.Source == 1 {
			named++
			if r.Fraction.Low <= 0.5 && 0.5 <= r.Fraction.High {
				covered++
			}
		}
	}
	// The open-set gate withholds some names, as it is set on a finite bank.
	if verified < 18 || named < 14 || covered < named-3 {
		t.Errorf("of 20: %d verified, %d named, %d covered", verified, named, covered)
	}
	r := b.audit("sim-a", "sim-a", "sim-b", "sim-c")
	if len(r.Mixture) != 3 || !floats.EqualApprox(r.Mixture, []float64{0.5, 0.25, 0.25}, 0.12) {
		t.Errorf("two diluents are unmixed as %v", r.Mixture)
	}
}

func TestUnknownModelGetsALowerBound(t *testing.T) {
	o := dilution()
	o.Queries = 200
	for _, models := range [][]string{{"sim-a"}, {"sim-a", "sim-b", "sim-c", "sim-d"}} {
		b := newBench(t, o, models...)
		bounded := 0
		for _, stranger := range strings.Fields("sim-s sim-t sim-u sim-v sim-w sim-x sim-y sim-z") {
			if r := b.audit(stranger); r.Flagged && r.Source == 0 && r.Fraction.Low > 0 && r.Fraction.High == 1 {
				bounded++
			}
		}
		// The gate is weak: the paper's turns away a fifth of unknown diluents.
		if bounded < 2 {
			t.Errorf("enrolled %v: %d of 8 strangers got a lower bound", models, bounded)
		}
		if r := b.audit("sim-a"); r.Flagged || r.Excluded == b.OneClass {
			t.Errorf("enrolled %v, honest: %+v", models, r)
		}
	}
}

func TestFreshWindowExcusesAReferenceThatMoved(t *testing.T) {
	for _, point := range []bool{false, true} {
		o := dilution()
		o.Queries, o.PointRates = 100, point
		b := newBench(t, o, "sim-a", "sim-b")
		a := b.run(b.auditor.Start(false, core.PaperAuditOptions{}), "sim-a", "sim-b")
		same, moved := simulate(b.probe, 100, b.random, "sim-a"), simulate(b.probe, 100, b.random, "sim-a", "sim-b")
		if !a.Recalibrate(same).Conclude().Flagged || a.Recalibrate(moved).Conclude().Flagged {
			t.Errorf("point rates %v: the window did not decide", point)
		}
	}
}

func TestSequential(t *testing.T) {
	o := dilution()
	o.Queries = 200
	b := newBench(t, o, "sim-a", "sim-b")
	for _, wald := range []bool{false, true} {
		var alarms, caught, cheatQueries, honestQueries int
		for range 20 {
			honest := b.run(b.auditor.Start(true, core.PaperAuditOptions{SPRT: wald}), "sim-a")
			cheat := b.run(b.auditor.Start(true, core.PaperAuditOptions{SPRT: wald}), "sim-b")
			honestQueries, cheatQueries = honestQueries+len(honest.seen), cheatQueries+len(cheat.seen)
			if honest.Conclude().Flagged {
				alarms++
			}
			if cheat.Conclude().Flagged {
				caught++
			}
		}
		if alarms > 1 || caught < 19 || cheatQueries > 20*15 || wald != (honestQueries < 20*100) {
			t.Errorf("SPRT %v, of 20: %d alarms in %d queries, %d caught in %d", wald, alarms, honestQueries, caught,
				cheatQueries)
		}
	}
}

func TestBlockBootstrapSeesStickyRouting(t *testing.T) {
	random := randomStream(3, "sticky", 0)
	sticky := make([]float64, 400)
	for i := range sticky {
		if sticky[i] = float64(random.IntN(2)); i%10 != 0 {
			sticky[i] = sticky[i-1]
		}
	}
	inflation := func(scores []float64) float64 {
		return blockVariance(scores, 0.5, 20, random) / blockVariance(scores, 0.5, 1, random)
	}
	if blocks, loose := inflation(sticky), inflation(shuffled(sticky, random)); blocks < 5 || loose > 1.7 {
		t.Errorf("variance grows %.1f times for runs of 10, and %.1f times for none", blocks, loose)
	}
}

func TestUnmixStaysOnTheSimplex(t *testing.T) {
	s := signatures{means: [][]float64{{0.8, 0.1, 0.1}, {0.2, 0.7, 0.1}, {0.1, 0.2, 0.7}}}
	for _, c := range [][2][]float64{{{0.48, 0.3, 0.22}, {0.5, 0.3, 0.2}}, {{0, 1, 0}, {0, 1, 0}}} {
		if got := s.unmix(c[0]); !floats.EqualApprox(got, c[1], 1e-6) {
			t.Errorf("%v is unmixed as %v, want %v", c[0], got, c[1])
		}
	}
}

func TestCompare(t *testing.T) {
	p := probe(t, "digits8")
	for other, differs := range map[string]bool{"sim-a": false, "sim-b": true} {
		c := Compare(Answers{p, [][]string{simulate(p, 80, randomStream(4, other, 1), "sim-a"),
			simulate(p, 80, randomStream(4, other, 2), other)}}, 1)
		if (c.PValue < 0.01) != differs {
			t.Errorf("sim-a against %s: %+v", other, c)
		}
	}
}

func TestModelsThatNeverVary(t *testing.T) {
	same := []string{"7", "7", "7", "7"}
	for _, mode := range []core.Mode{core.ModeDilution, core.ModeSubstitution} {
		o := dilution()
		o.Mode = mode
		a := Answers{probe(t, "int100"), [][]string{same, same}}
		d := Plan([]string{"a", "b"}, []Answers{a}, o)
		auditor, _ := NewAuditor(d.PaperPlan, a, o)
		audit := auditor.Start(false, core.PaperAuditOptions{})
		audit.Add("7")
		r := audit.Conclude()
		if _, err := json.Marshal([]any{d, r, audit.Evidence()}); err != nil || r.Flagged || r.Excluded {
			t.Errorf("%s: %+v, %v", mode, r, err)
		}
	}
}

func TestFewHeldOutScoresRuleOutLittle(t *testing.T) {
	few, random := []float64{2, 3}, randomStream(5, "floor", 0)
	if small, large := meanScoreLowerBound(few, 20, 0.05, random),
		meanScoreLowerBound(slices.Repeat(few, 50), 20, 0.05, random); small > 0.8 || large < 2.1 {
		t.Errorf("the floor is %.2f after 2 scores and %.2f after 100", small, large)
	}
}
