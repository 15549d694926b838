package iris

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"touchstone/core"
	"touchstone/core/internal/llm"
	"touchstone/core/remedy"
)

func TestPlansSpreadOverProbesThatTell(t *testing.T) {
	rng := seeded()
	always := source(func(*rand.Rand) string { return "red" })
	l := simulatedLibrary(rng, "int100", 60, flagship, cheap, flagship)
	for _, more := range []*Library{simulatedLibrary(rng, "word", 60, flagship, flagship, cheap),
		simulatedLibrary(rng, "colour", 60, always, always, always)} {
		if err := l.Merge(more); err != nil {
			t.Fatal(err)
		}
	}
	p := mustPlan(t, l, PlanOptions{Claimed: "a"})
	// Only a model that is not enrolled could differ on the colour, so it gets few queries.
	if !slices.Equal(p.Probes[:2], []string{"int100", "word"}) || 5*(p.Counts[0]+p.Counts[1]) < 4*p.Queries ||
		len(p.CannotRuleOut) > 0 {
		t.Errorf("probes %v, queries %v, cannot rule out %v", p.Probes, p.Counts, p.CannotRuleOut)
	}
}

func TestPlansAreSizedForTheirGoal(t *testing.T) {
	large, small := simulatedLibrary(seeded(), "int100", 400, flagship, cheap),
		simulatedLibrary(seeded(), "int100", 25, flagship, cheap)
	coarse := mustPlan(t, large, PlanOptions{Claimed: "a"})
	fine := mustPlan(t, large, PlanOptions{Claimed: "a", Epsilon: 0.15})
	if coarse.Power < 0.95 || fine.Power < 0.95 || fine.Queries <= coarse.Queries || coarse.EnrollMore != 0 {
		t.Errorf("30%%: %d queries for %v; 15%%: %d for %v", coarse.Queries, coarse.Power, fine.Queries, fine.Power)
	}
	if p := mustPlan(t, large, PlanOptions{Claimed: "a", Queries: 7}); p.Queries != 7 || p.Power >= coarse.Power {
		t.Errorf("a budget of 7 gives %d queries and a power of %v", p.Queries, p.Power)
	}
	if p := mustPlan(t, small, PlanOptions{Claimed: "a", Epsilon: 0.15}); p.EnrollMore <= 25 {
		t.Errorf("25 answers are said to be enough for 15%%, with a power of %v", p.Power)
	}
}

func TestBadPlanOptionsNameTheirCause(t *testing.T) {
	l := simulatedLibrary(seeded(), "int100", 10, flagship, cheap)
	for want, o := range map[string]PlanOptions{
		`no model "x"`:                      {Claimed: "x"},
		`no model "y"`:                      {Claimed: "a", Against: []string{"y"}},
		"cannot be a candidate":             {Claimed: "a", Against: []string{"a"}},
		`probe "coin"`:                      {Claimed: "a", Probes: []string{"coin"}},
		remedy.Alpha.With("NaN"):            {Claimed: "a", Alpha: math.NaN()},
		"has no " + remedy.Epsilon.String(): {Claimed: "a", Mode: core.ModeSubstitution, Epsilon: 0.5},
		"queries is not":                    {Claimed: "a", Queries: MaxQueries + 1},
	} {
		if _, err := NewPlan("test", l, o); err == nil || !strings.Contains(err.Error(), want) ||
			core.Remedy(err) == "" {
			t.Errorf("got %v, want %s and a remedy", err, want)
		}
	}
}

// FuzzPlan checks that whatever decodes as a plan can be audited.
func FuzzPlan(f *testing.F) {
	for _, sources := range [][]source{{flagship}, {flagship, cheap}} {
		body, err := mustPlan(f, simulatedLibrary(seeded(), "int100", 4, sources...),
			PlanOptions{Claimed: "a", Queries: 3, Alpha: 0.5}).Encode()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		p, err := DecodePlan(body)
		if err != nil || p.Method != core.MethodExact || p.Queries > 100 {
			return
		}
		if _, err := p.Audits(); err != nil {
			return
		}
		if _, err := json.Marshal(mustAudit(t, p, AuditOptions{}, cheap.client(seeded()))); err != nil {
			t.Error(err)
		}
	})
}

func TestRecorded(t *testing.T) {
	records := func(change func(*llm.Record)) []llm.Record {
		var all []llm.Record
		for i, text := range []string{"7", "", "8", "9"} {
			all = append(all, llm.Record{
				Line: i + 1, Model: "a", Probe: "mine", Prompt: "Pick.", System: "Be brief.",
				Text: text, Temperature: 0.7,
			})
		}
		change(&all[3])
		return all
	}
	l, empty, err := Recorded("file", records(func(*llm.Record) {}), Selection{Repeats: 2})
	if err != nil || empty != 1 || !slices.Equal(l.Models[0].Samples["mine"].Texts, []string{"7", "8"}) {
		t.Fatal(l, empty, err)
	}
	want := llm.Request{
		Probe: "mine", Prompt: "Pick.", System: "Be brief.", MaxTokens: l.Probes[0].MaxTokens,
		Sampling: llm.Sampling{Temperature: 0.7},
	}
	if diff := cmp.Diff(want, l.Questions()[0].Request()); diff != "" {
		t.Error(diff)
	}
	for _, change := range []func(*llm.Record){func(r *llm.Record) { r.Prompt = "Choose." },
		func(r *llm.Record) { r.Temperature = 1 }} {
		if _, _, err := Recorded("file", records(change), Selection{}); err == nil ||
			!strings.Contains(err.Error(), "line 4") {
			t.Errorf("answers to different requests were pooled: %v", err)
		}
	}
}

func TestPlansNameCandidatesWithOtherSettings(t *testing.T) {
	l := simulatedLibrary(seeded(), "int100", 60, flagship, cheap, cheap)
	hotter := l.Models[2].Samples["int100"]
	hotter.Temperature = 1.5
	l.Models[2].Samples["int100"] = hotter
	const want = "Enrolled with other settings than a, and so ruled out only at those: c."
	if p := mustPlan(t, l, PlanOptions{Claimed: "a"}); !slices.Contains(p.Notes, want) {
		t.Errorf("notes: %q", p.Notes)
	}
}

func TestVerifiedSaysWhatItLeavesOpen(t *testing.T) {
	l := simulatedLibrary(seeded(), "int100", 300, flagship, cheap, cheap)
	for _, method := range []core.Method{core.MethodExact, core.MethodPaper} {
		p := mustPlan(t, l, PlanOptions{
			Claimed: "a", Against: []string{"b"}, Method: method, Epsilon: 0.6, Queries: 100,
		})
		s := mustAudit(t, p, AuditOptions{}, flagship.client(rand.New(rand.NewPCG(2, 2))))
		const open = "Not ruled out: any model that is not in the plan. Not tried: streamed requests, requests with " +
			"a large token cap, requests from a common client, long prompts, requests with tools. " +
			"The bill was not checked: the replies lack token counts."
		if s.Verdict != core.Verified || !strings.HasSuffix(s.Reason, open) {
			t.Errorf("%s: %s: %s", method, s.Verdict, s.Reason)
		}
	}
}

func TestAPlanLeavesOutWhatIsMostIncomplete(t *testing.T) {
	l := wordLibrary([]wordModel{0, 1, 2, 3, 4, 5}, 6, 30)
	for _, probe := range []string{"p0", "p1", "p2", "p3"} {
		delete(l.Models[5].Samples, probe)
	}
	for _, m := range l.Models[1:4] {
		delete(m.Samples, "p5")
	}
	p := mustPlan(t, l, PlanOptions{Claimed: "m0"})
	if len(p.Models) != 5 || !slices.Contains(p.CannotRuleOut, "m5") || len(p.Probes) < 3 ||
		slices.Contains(p.Probes, "p5") {
		t.Errorf("models %v, probes %v, cannot rule out %v", p.Models, p.Probes, p.CannotRuleOut)
	}
	p = mustPlan(t, l, PlanOptions{Claimed: "m0", Against: []string{"m1", "m4", "m5"}})
	if len(p.Models) != 4 || !slices.Equal(p.Probes, []string{"p4"}) {
		t.Errorf("with the candidates named: models %v, probes %v", p.Models, p.Probes)
	}
}

func TestAPlanWhoseOtherModelsDoNotLineUpIsDamaged(t *testing.T) {
	p := mustPlan(t, wordLibrary([]wordModel{0, 1, 2, 3}, 6, 30), PlanOptions{Claimed: "m0", Against: []string{"m1"}})
	p.Others[1] = p.Others[1][:1]
	stored, _ := p.Encode() // a failure shows below
	if _, err := DecodePlan(stored); err == nil || !strings.Contains(err.Error(), "lacks answers") {
		t.Errorf("the error is %v", err)
	}
}
