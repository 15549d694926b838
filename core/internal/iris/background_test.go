package iris

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

// habits is a simulated model, with its own way to answer each probe.
type habits map[string]source

// newHabits draws a model that has a favourite answer to each probe, which other models often share,
// and strays from it on some probes more than on others.
func newHabits(rng *rand.Rand, probes int) habits {
	h := habits{}
	popular := func(rng *rand.Rand) string { return fmt.Sprint(min(rng.IntN(12), rng.IntN(12), rng.IntN(12))) }
	for probe := range probes {
		favourite := "0"
		if rng.IntN(2) == 0 {
			favourite = popular(rng)
		}
		always := source(func(*rand.Rand) string { return favourite })
		h[fmt.Sprint("probe", probe)] = always.dilutedBy(popular, rng.Float64()*rng.Float64())
	}
	return h
}

// gateway answers as h, but for the given share of queries as the diluent.
func (h habits) gateway(rng *rand.Rand, diluent habits, share float64) llm.Client {
	return asker(func(_ context.Context, r llm.Request) (llm.Reply, error) {
		return llm.Reply{Text: h[r.Probe].dilutedBy(diluent[r.Probe], share)(rng)}, nil
	})
}

// libraryOfHabits enrolls 16 answers of each model to each probe, as a, b, c and so on.
func libraryOfHabits(rng *rand.Rand, models ...habits) *Library {
	l := &Library{}
	for i := range models {
		l.Models = append(l.Models, Model{Label: string(rune('a' + i)), Samples: map[string]Sample{}})
	}
	for n := range len(models[0]) {
		probe := builtIn("int100").Probe
		probe.ID = fmt.Sprint("probe", n)
		l.Probes = append(l.Probes, probe)
		for i, m := range models {
			sample := Sample{MaxTokens: probe.MaxTokens}
			for range 16 {
				sample.Texts = append(sample.Texts, m[probe.ID](rng))
			}
			l.Models[i].Samples[probe.ID] = sample
		}
	}
	return l
}

func TestBackgroundCatchesAModelThatIsNotEnrolled(t *testing.T) {
	const probes, trials = 24, 120
	rng := seeded()
	var falseAlarms, honestVerified, refused, refusedWithout, verified proportion
	for range trials {
		claimed, stranger := newHabits(rng, probes), newHabits(rng, probes)
		l := libraryOfHabits(rng, claimed, newHabits(rng, probes), newHabits(rng, probes))
		p := mustPlan(t, l, PlanOptions{Claimed: "a", Queries: 120, Alpha: 0.03})
		seed := rng.Uint64()
		audit := func(share float64) core.Verdict {
			gateway := claimed.gateway(rand.New(rand.NewPCG(seed, 0)), stranger, share)
			return mustAudit(t, p, AuditOptions{Seed: seed}, gateway).Verdict
		}
		honest, diluted := audit(0), audit(0.3)
		falseAlarms.add(honest == core.Refused)
		honestVerified.add(honest == core.Verified)
		refused.add(diluted == core.Refused)
		verified.add(diluted == core.Verified)
		p.State = json.RawMessage(`{"piloted":true}`) // as older plans are stored
		refusedWithout.add(audit(0.3) == core.Refused)
	}
	t.Logf("honest: refused %v, verified %v; diluted: verified %v, refused %v, and without the background %v",
		falseAlarms, honestVerified, verified, refused, refusedWithout)
	if falseAlarms.above(0.03) || honestVerified.rate() < 0.8 {
		t.Error("honest endpoints are refused too often, or verified too rarely")
	}
	if verified.above(0.1) || refused.rate() < refusedWithout.rate()+0.05 {
		t.Error("the background does not help against the diluent")
	}
}

func TestPlanOfItsOwnSizeAllowsForAModelThatIsNotEnrolled(t *testing.T) {
	rng := seeded()
	claimed, candidate := newHabits(rng, 20), habits{}
	for probe := range claimed {
		candidate[probe] = func(*rand.Rand) string { return "15" }
	}
	l := libraryOfHabits(rng, claimed, candidate)
	if p := mustPlan(t, l, PlanOptions{Claimed: "a"}); p.Queries != 100 {
		t.Errorf("a plan over 20 probes has %d queries, want 100", p.Queries)
	}
	if p := mustPlan(t, l, PlanOptions{Claimed: "a", Queries: 20}); p.Queries != 20 {
		t.Errorf("a plan asked for 20 queries has %d", p.Queries)
	}
}

func TestAPlanLearnsFromTheModelsThatAreNoCandidates(t *testing.T) {
	const probes, trials = 24, 40
	rng := seeded()
	var with, without proportion
	for range trials {
		claimed, relative := newHabits(rng, probes), newHabits(rng, probes)
		l := libraryOfHabits(rng, claimed, newHabits(rng, probes), relative, newHabits(rng, probes))
		refuses := func(l *Library) bool {
			stored, err := mustPlan(t, l, PlanOptions{Claimed: "a", Against: []string{"b"}, Queries: 60}).Encode()
			if err != nil {
				t.Fatal(err)
			}
			p, err := DecodePlan(stored)
			if err != nil || len(p.Candidates) != 1 {
				t.Fatalf("the stored plan is %+v: %v", p, err)
			}
			s := mustAudit(t, p, AuditOptions{}, claimed.gateway(rng, relative, 0.3))
			if s.Audit.Substitute == "c" || len(s.Audit.Likeliest) != 2 {
				t.Fatalf("a model that is no candidate is named: %s", s.Reason)
			}
			return s.Verdict == core.Refused
		}
		with.add(refuses(l))
		without.add(refuses(&Library{Probes: l.Probes, Models: l.Models[:2]}))
	}
	if with.rate() < without.rate()+0.1 {
		t.Errorf("a diluent like one of them is refused %v with them, and %v without", with, without)
	}
}
