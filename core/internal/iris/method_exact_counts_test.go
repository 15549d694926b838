package iris

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/llm"
)

// counter simulates the counts that an endpoint reports.
type counter func(*rand.Rand) llm.Usage

// counting reports one prompt count, and mostly one output count.
func counting(prompt, output int) counter {
	return func(rng *rand.Rand) llm.Usage {
		u := llm.Usage{Input: prompt, Output: output}
		switch x := rng.Float64(); {
		case x < 0.02:
			u.Output += 5 + rng.IntN(10)
		case x < 0.15:
			u.Output++
		}
		return u
	}
}

func uncounted(*rand.Rand) llm.Usage { return llm.Usage{} }

func (c counter) mixedWith(other counter, share float64) counter {
	return func(rng *rand.Rand) llm.Usage {
		if rng.Float64() < share {
			return other(rng)
		}
		return c(rng)
	}
}

func (c counter) offset(tokens int) counter {
	return func(rng *rand.Rand) llm.Usage {
		u := c(rng)
		u.Input += tokens
		return u
	}
}

// countedModel is a simulated model that reports counts.
type countedModel struct {
	text   source
	counts counter
}

func (m countedModel) client(rng *rand.Rand) llm.Client {
	return asker(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{Text: m.text(rng), Usage: m.counts(rng)}, nil
	})
}

// countedPlan enrolls 150 replies of each model, as a, b and so on, and plans 80 queries of a.
func countedPlan(t testing.TB, rng *rand.Rand, models ...countedModel) *Plan {
	q := builtIn("int100")
	l := &Library{Probes: []feature.Probe{q.Probe}}
	for i, m := range models {
		s := Sample{MaxTokens: q.MaxTokens}
		for range 150 {
			s.add(m.text(rng), llm.Reply{Usage: m.counts(rng)}.Report())
		}
		l.Models = append(l.Models, Model{Label: string(rune('a' + i)), Samples: map[string]Sample{q.ID: s}})
	}
	return mustPlan(t, l, PlanOptions{Claimed: "a", Queries: 80, Seed: rng.Uint64()})
}

func TestCountsRefuseADiluentThatWritesAlike(t *testing.T) {
	rng := seeded()
	claimed := countedModel{favouring(0), counting(24, 2)}
	p := countedPlan(t, rng, claimed, countedModel{favouring(30), counting(33, 2)})
	diluted := countedModel{claimed.text, claimed.counts.mixedWith(counting(28, 2), 0.3)}
	for _, sequential := range []bool{false, true} {
		s := mustAudit(t, p, AuditOptions{Sequential: sequential, Seed: 1}, diluted.client(rng))
		a := s.Audit
		if s.Verdict != core.Refused || *a.PValue > p.Alpha || !strings.Contains(s.Reason, "token counts decided") ||
			!strings.Contains(s.Reason, "28 where 24") || a.Substitute != "" {
			t.Fatalf("sequential %t: %s. %s", sequential, s.Verdict, s.Reason)
		}
		if f := a.Fraction; f.Low < 0.05 || f.Low > 0.3 || f.Estimate < 0.15 || f.Estimate > 0.6 {
			t.Errorf("sequential %t: the share is %+v", sequential, f)
		}
		if last := a.Curve[len(a.Curve)-1]; last.Counts < a.Threshold || (a.Queries < 80) != sequential {
			t.Errorf("sequential %t: after %d answers the evidence is %+v", sequential, a.Queries, last)
		}
	}
}

func TestCountsNeverVerifyAlone(t *testing.T) {
	rng := seeded()
	claimed := countedModel{favouring(0), counting(24, 2)}
	twin := countedModel{claimed.text, counting(68, 2)}
	s := mustAudit(t, countedPlan(t, rng, claimed, twin), AuditOptions{}, claimed.client(rng))
	if s.Verdict != core.Abstained {
		t.Errorf("against a twin: %s. %s", s.Verdict, s.Reason)
	}
	other := countedModel{favouring(30), counting(33, 2)}
	forger := countedModel{other.text, claimed.counts}
	s = mustAudit(t, countedPlan(t, rng, claimed, other), AuditOptions{}, forger.client(rng))
	if s.Verdict != core.Refused || s.Audit.Substitute != "b" {
		t.Errorf("with forged counts: %s. %s", s.Verdict, s.Reason)
	}
}

func TestControlConfirmsOrClearsCounts(t *testing.T) {
	rng := seeded()
	claimed := countedModel{favouring(0), counting(24, 2)}
	p := countedPlan(t, rng, claimed)
	moved := countedModel{claimed.text, claimed.counts.mixedWith(counting(40, 2), 0.3)}
	for want, trusted := range map[core.Verdict]countedModel{core.Refused: claimed, core.Abstained: moved} {
		rng := seeded()
		if s := mustAudit(t, p, AuditOptions{Control: "c"}, moved.client(rng), trusted.client(rng)); s.Verdict != want {
			t.Errorf("%s, want %s. %s", s.Verdict, want, s.Reason)
		}
	}
}

// honestCounter is an honest endpoint's counts, at enrolment and at the audit.
type honestCounter struct {
	name              string
	enrolled, audited counter
}

func honestCounters() []honestCounter {
	one := counting(24, 2)
	two := func(share float64) counter { return one.mixedWith(counting(30, 3), share) }
	three := counting(181, 3).mixedWith(counting(132, 3), 0.2).mixedWith(counting(194, 4), 0.04)
	return []honestCounter{
		{"one host", one, one},
		{"two hosts", two(0.13), two(0.13)},
		{"two hosts, 13% moved to 40%", two(0.13), two(0.4)},
		{"three hosts", three, three},
		{"no usage", one, uncounted},
		{"usage on half the replies", two(0.13), two(0.13).mixedWith(uncounted, 0.5)},
		{"an offset of 7", one, one.offset(7)},
		{"two hosts and an offset of 6", two(0.13), two(0.13).offset(6)},
	}
}

func TestHonestCountsAreNotRefused(t *testing.T) {
	rng := seeded()
	var refused proportion
	for _, h := range honestCounters() {
		p := countedPlan(t, rng, countedModel{favouring(0), h.enrolled})
		for run := range 6 {
			o := AuditOptions{Sequential: run%2 == 0, Seed: rng.Uint64()}
			s := mustAudit(t, p, o, countedModel{favouring(0), h.audited}.client(rng))
			if refused.add(s.Verdict == core.Refused); s.Verdict == core.Refused {
				t.Logf("%s: %s", h.name, s.Reason)
			}
		}
	}
	if refused.above(DefaultAlpha) {
		t.Errorf("honest endpoints refused: %v", refused)
	}
}
