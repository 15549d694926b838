//go:build measure

package iris

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"touchstone/core/internal/prose"

	"touchstone/core"
)

const measuredQueries = 80

func named(pair [2]string) PlanOptions {
	return PlanOptions{Claimed: pair[0], Against: pair[1:], Queries: measuredQueries}
}

func atLeast(t *testing.T, what string, got, want float64) {
	t.Helper()
	if t.Logf("%s: %.3f (target: at least %g)", what, got, want); got < want {
		t.Fail()
	}
}

func atMost(t *testing.T, what string, got, want float64) {
	t.Helper()
	if t.Logf("%s: %.3f (target: at most %g)", what, got, want); got > want {
		t.Fail()
	}
}

// TestMeasurePower also sets each pair's promised power against that delivered.
func TestMeasurePower(t *testing.T) {
	a := integers(t)
	var known, unknown, kept proportion
	var shortfall, distance float64
	for _, pair := range a.pairs() {
		var delivered proportion
		promised := 0.0
		for range splits(200) {
			s := a.split()
			p := s.plan(named(pair))
			refused := s.audit(p, false, by(pair[1], 0.3)).Verdict == core.Refused
			known.add(refused)
			delivered.add(refused)
			promised += p.Power
			p = s.plan(PlanOptions{Claimed: pair[0], Queries: measuredQueries})
			unknown.add(s.audit(p, false, by(pair[1], 0.3)).Verdict == core.Refused)
		}
		promised /= float64(delivered.trials)
		kept.add(delivered.rate() >= promised)
		shortfall, distance = shortfall+delivered.rate()-promised, distance+math.Abs(delivered.rate()-promised)
		t.Logf("%-24s %-24s promised %.2f, delivered %.2f", pair[0], pair[1], promised, delivered.rate())
	}
	atLeast(t, "power, diluent named", known.rate(), 0.65)
	atLeast(t, "power, against all six", unknown.rate(), 0.60)
	atLeast(t, "pairs that reach their promised power", kept.rate(), 0.85)
	atMost(t, "mean distance of promised from delivered power", distance/float64(kept.trials), 0.10)
	t.Logf("delivered less promised, on average: %.3f", shortfall/float64(kept.trials))
}

// TestMeasureMixedPlans checks plans that choose among 40 probes on 15 answers
// each, where the chosen ones look better than they are.
func TestMeasureMixedPlans(t *testing.T) {
	a := load(t, "one-word.jsonl.gz")
	var refused, wrong, honest proportion
	promised := 0.0
	for range splits(4) {
		s := a.split()
		for _, pair := range a.pairs() {
			if s.rng.IntN(4) > 0 {
				continue
			}
			o := named(pair)
			o.Queries = 32
			p := s.plan(o)
			verdict := s.audit(p, false, by(pair[1], p.Epsilon)).Verdict
			refused.add(verdict == core.Refused)
			promised += p.Power
			if len(p.CannotRuleOut) == 0 {
				wrong.add(verdict == core.Verified)
				honest.add(s.audit(p, false).Verdict == core.Verified)
			}
		}
	}
	atLeast(t, "power delivered, against that promised", refused.rate(), promised/float64(refused.trials))
	if t.Logf("diluted endpoints verified %v, honest ones %v", wrong, honest); wrong.above(DefaultDelta) {
		t.Fail()
	}
}

func TestMeasurePublishedPower(t *testing.T) {
	a := integers(t)
	var power proportion
	for _, pair := range a.pairs() {
		for range splits(10) {
			s, o := a.split(), named(pair)
			o.Method = core.MethodPaper
			power.add(s.audit(s.plan(o), false, by(pair[1], 0.3)).Verdict == core.Refused)
		}
	}
	atMost(t, "power of --method paper, diluent named, beside the exact method's target", power.rate(), 0.65)
}

func TestMeasureHonestEndpoints(t *testing.T) {
	a := integers(t)
	for _, claimed := range a.Labels() {
		var refused, verified [2]proportion
		for range splits(1000) {
			s := a.split()
			p := s.plan(PlanOptions{Claimed: claimed, Queries: measuredQueries})
			for mode, sequential := range []bool{false, true} {
				verdict := s.audit(p, sequential).Verdict
				refused[mode].add(verdict == core.Refused)
				verified[mode].add(verdict == core.Verified)
			}
		}
		t.Logf("%-24s refused: fixed %v, sequential %v; verified: fixed %.3f, sequential %.3f",
			claimed, refused[0], refused[1], verified[0].rate(), verified[1].rate())
		if refused[0].above(DefaultAlpha) || refused[1].above(DefaultAlpha) {
			t.Errorf("%s is refused above the level", claimed)
		}
	}
}

// TestMeasureHonestMixedPlans lets each plan choose its own probes and size.
func TestMeasureHonestMixedPlans(t *testing.T) {
	for file, queries := range map[string]int{"integers.jsonl": 0, "one-word.jsonl.gz": 32} {
		a := load(t, file)
		var refused, verified proportion
		for trial := range splits(1000) {
			s, labels := a.split(), a.shuffled(a.Labels())
			verdict := s.audit(s.plan(PlanOptions{Claimed: labels[0], Against: labels[1:4], Queries: queries}),
				trial%2 == 0).Verdict
			refused.add(verdict == core.Refused)
			verified.add(verdict == core.Verified)
		}
		if t.Logf("%s: refused %v, verified %v", file, refused, verified); refused.above(DefaultAlpha) {
			t.Fail()
		}
	}
}

func TestMeasureWrongVerified(t *testing.T) {
	a := integers(t)
	for _, plan := range []string{"diluent named", "against all six"} {
		var all, worst [2]proportion
		for _, pair := range a.pairs() {
			var verified [2]proportion
			for range splits(200) {
				s, o := a.split(), named(pair)
				if plan != "diluent named" {
					o.Against = nil
				}
				p := s.plan(o)
				if slices.Contains(p.CannotRuleOut, pair[1]) {
					continue
				}
				for mode, sequential := range []bool{false, true} {
					wrong := s.audit(p, sequential, by(pair[1], p.Epsilon)).Verdict == core.Verified
					verified[mode].add(wrong)
					all[mode].add(wrong)
				}
			}
			for mode, v := range verified {
				if v.hits > worst[mode].hits {
					worst[mode] = v
				}
				if v.trials > 0 && v.above(DefaultDelta) {
					t.Errorf("%s: %v verified %v", plan, pair, v)
				}
			}
		}
		t.Logf("%s: fixed %v, worst pair %v; sequential %v, worst pair %v", plan, all[0], worst[0], all[1], worst[1])
	}
}

func TestMeasureFraction(t *testing.T) {
	a := integers(t)
	for _, share := range []float64{0.1, 0.3, 0.6, 1} {
		var covered proportion
		var widths []float64
		for _, pair := range a.pairs() {
			for range splits(50) {
				s := a.split()
				f := s.audit(s.plan(named(pair)), false, by(pair[1], share)).Audit.Fraction
				covered.add(f.Low <= share && share <= f.High)
				widths = append(widths, f.High-f.Low)
			}
		}
		atLeast(t, fmt.Sprintf("coverage at %s (median width %.2f)", prose.Percent(share), median(widths)),
			covered.rate(), 0.92)
		if share == 0.3 {
			atMost(t, "median width at 30%", median(widths), 0.40)
		}
	}
}

func TestMeasureSequential(t *testing.T) {
	a := integers(t)
	var queries, separablePairs []float64
	var refused proportion
	for range splits(100) {
		s, separable := a.split(), 0.0
		for _, claimed := range a.Labels() {
			p := s.plan(PlanOptions{Claimed: claimed, Mode: core.ModeSubstitution})
			for _, c := range p.Candidates {
				if c.Separable {
					snap := s.audit(p, true, by(c.Model, 1))
					queries, separable = append(queries, float64(snap.Audit.Queries)), separable+1
					refused.add(snap.Verdict == core.Refused)
				}
			}
		}
		separablePairs = append(separablePairs, separable)
	}
	atMost(t, "median queries", median(queries), 8)
	atLeast(t, "separable pairs, in the worst split", slices.Min(separablePairs), 34)
	t.Logf("separable pairs at the median: %g; refused %v", median(separablePairs), refused)
}

func TestMeasureNaming(t *testing.T) {
	a := load(t, "one-word.jsonl.gz")
	var likeliest, refused, substitute, falseAlarms proportion
	for range splits(3) {
		for _, claimed := range a.Labels() {
			s := a.split()
			p := s.plan(PlanOptions{Claimed: claimed, Mode: core.ModeSubstitution, Queries: 16})
			for _, served := range a.Labels() {
				snap := s.audit(p, false, by(served, 1))
				likeliest.add(snap.Audit.Likeliest[0].Model == served)
				if served == claimed {
					falseAlarms.add(snap.Verdict == core.Refused)
				} else {
					refused.add(snap.Verdict == core.Refused)
					substitute.add(snap.Audit.Substitute == served)
				}
			}
		}
	}
	t.Logf("substitutions refused: %v", refused)
	atLeast(t, "the likeliest model is the one served", likeliest.rate(), 0.85)
	atLeast(t, "refused, with the right substitute", substitute.rate(), 0.85)
	t.Logf("honest endpoints refused: %v", falseAlarms)
}

func TestMeasureUnknownDiluent(t *testing.T) {
	a := integers(t)
	for _, share := range []float64{0.3, 0.6, 1} {
		var detected, verified, calledUnknown, sound, calledKnown proportion
		var bounds []float64
		for _, pair := range a.pairs() {
			for range splits(20) {
				s := a.split()
				others := slices.DeleteFunc(a.Labels(), func(label string) bool {
					return slices.Contains(pair[:], label)
				})
				snap := s.audit(s.plan(PlanOptions{Claimed: pair[0], Against: others, Queries: measuredQueries}), false,
					by(pair[1], share))
				verified.add(snap.Verdict == core.Verified)
				if detected.add(snap.Verdict == core.Refused); snap.Verdict == core.Refused {
					calledUnknown.add(snap.Audit.Substitute == "")
					sound.add(snap.Audit.Fraction.Low <= share)
					bounds = append(bounds, snap.Audit.Fraction.Low)
				}
				if snap = s.audit(s.plan(PlanOptions{Claimed: pair[0], Queries: measuredQueries}), false,
					by(pair[1], share)); snap.Verdict == core.Refused {
					calledKnown.add(snap.Audit.Substitute == pair[1])
				}
			}
		}
		t.Logf("%s: verified %.2f; refused %v, of which called unenrolled %.2f; median lower bound %.2f; "+
			"named rightly when it is enrolled %.2f",
			prose.Percent(share), verified.rate(), detected, calledUnknown.rate(), median(bounds), calledKnown.rate())
		atLeast(t, "the lower bound is at or below the truth", sound.rate(), 0.92)
	}
}

// TestMeasureTwoDiluents mixes all seven probes, and 30% of each of two diluents.
func TestMeasureTwoDiluents(t *testing.T) {
	a := load(t, "integers.jsonl")
	var both proportion
	var errors []float64
	for range splits(3) {
		s := a.split()
		for _, claimed := range a.Labels() {
			p := s.plan(PlanOptions{Claimed: claimed, Queries: 200})
			separable := slices.DeleteFunc(slices.Clone(p.Models[1:]), func(label string) bool {
				return slices.Contains(p.CannotRuleOut, label)
			})
			for i, first := range separable {
				for _, second := range separable[:i] {
					found := map[string]float64{}
					for _, part := range s.audit(p, false, by(first, 0.3), by(second, 0.3)).Audit.Mixture {
						found[part.Model] = part.Share
					}
					both.add(found[first] > 0 && found[second] > 0)
					errors = append(errors, math.Abs(found[first]-0.3), math.Abs(found[second]-0.3))
				}
			}
		}
	}
	atLeast(t, "both diluents are named, "+both.String(), both.rate(), 0.5)
	atMost(t, "median error of a share", median(errors), 0.1)
}

func TestMeasureTwins(t *testing.T) {
	a := integers(t)
	twins := [2]string{"chatgpt-4o-latest", "gpt-4o-2024-08-06"}
	var listed proportion
	for range splits(200) {
		listed.add(slices.Contains(a.split().plan(PlanOptions{Claimed: twins[0],
			Queries: measuredQueries}).CannotRuleOut, twins[1]))
	}
	atLeast(t, "one version of gpt-4o is named in the other's cannot_rule_out", listed.rate(), 0.95)
}

func TestMeasureTemperature(t *testing.T) {
	a := load(t, "temperatures.jsonl")
	refused, retuned := map[int]*proportion{1: {}, 5: {}}, map[int]*proportion{1: {}, 5: {}}
	for _, pair := range a.pairs() {
		first, from, _ := strings.Cut(pair[0], ":T")
		second, to, _ := strings.Cut(pair[1], ":T")
		x, _ := strconv.ParseFloat(from, 64)
		y, _ := strconv.ParseFloat(to, 64)
		tenths := int(math.Round(10 * math.Abs(x-y)))
		if first != second || refused[tenths] == nil {
			continue
		}
		for range splits(30) {
			s := a.split()
			s.enrolled.Models = slices.DeleteFunc(s.enrolled.Models, func(m Model) bool { return m.Label != pair[0] })
			snap := s.audit(s.plan(PlanOptions{Claimed: pair[0], Queries: measuredQueries}), false, by(pair[1], 1))
			if refused[tenths].add(snap.Verdict == core.Refused); snap.Verdict == core.Refused {
				retuned[tenths].add(strings.HasPrefix(snap.Notes[0], "A retune") ||
					strings.Contains(snap.Reason, "temperature 0"))
			}
		}
	}
	for _, tenths := range []int{1, 5} {
		t.Logf("a change of 0.%d is refused %v, and then put down to the temperature %v",
			tenths, refused[tenths], retuned[tenths])
	}
	atLeast(t, "a change of 0.5 is refused more often than one of 0.1, by", refused[5].rate()-refused[1].rate(), 0)
}
