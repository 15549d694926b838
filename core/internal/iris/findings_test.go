package iris

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

// habit changes a simulated reply, which starts as that of an honest model with 24 tokens in and 2 out.
type habit func(*rand.Rand, *llm.Reply)

func (s source) reporting(rng *rand.Rand, habits ...habit) llm.Client {
	return asker(func(context.Context, llm.Request) (llm.Reply, error) {
		r := llm.Reply{
			Text: s(rng), Model: "grand-4", ID: fmt.Sprint("id-", rng.Uint64()), Usage: llm.Usage{Input: 24, Output: 2},
		}
		for _, h := range habits {
			if h != nil {
				h(rng, &r)
			}
		}
		return r, nil
	})
}

func (h habit) on(share float64) habit {
	return func(rng *rand.Rand, r *llm.Reply) {
		if rng.Float64() < share {
			h(rng, r)
		}
	}
}

func (h habit) and(next habit) habit {
	return func(rng *rand.Rand, r *llm.Reply) { h(rng, r); next(rng, r) }
}

func padsBy(n int) habit        { return func(_ *rand.Rand, r *llm.Reply) { r.Input += n } }
func billsOutput(n int) habit   { return func(_ *rand.Rand, r *llm.Reply) { r.Output = n } }
func namesIt(name string) habit { return func(_ *rand.Rand, r *llm.Reply) { r.Model = name } }
func alwaysSays(s string) habit { return func(_ *rand.Rand, r *llm.Reply) { r.Text = s } }

var (
	omitsUsage habit = func(_ *rand.Rand, r *llm.Reply) { r.Usage = llm.Usage{} }
	tenfold    habit = func(_ *rand.Rand, r *llm.Reply) { r.Input, r.Output = 10*r.Input, 10*r.Output }
	// thinks spreads from about 100 tokens to about 5,000.
	thinks habit = func(rng *rand.Rand, r *llm.Reply) {
		r.ReasoningTokens = int(700 * math.Exp(0.8*rng.NormFloat64()))
		r.Output += r.ReasoningTokens
	}
	thinksTenfold habit = func(rng *rand.Rand, r *llm.Reply) {
		thinks(rng, r)
		r.Output, r.ReasoningTokens = 10*r.Output, 10*r.ReasoningTokens
	}
)

// reportedLibrary enrolls the claimed model with a habit, beside a cheap one.
func reportedLibrary(t *testing.T, rng *rand.Rand, h habit) *Library {
	t.Helper()
	enroller := NewEnroller(Enrolment{
		Subjects: []Subject{{Label: "grand"}, {Label: "cheap"}}, Questions: []Question{builtIn("int100")},
		Repeats: 100,
	}, &Library{}, Price{})
	access := reach(flagship.reporting(rng, h), cheap.reporting(rng, namesIt("cheap")))
	if _, err := finish(Resume(enroller, access, nil)); err != nil {
		t.Fatal(err)
	}
	return enroller.Library()
}

func TestCheatsAreFoundByBothMethods(t *testing.T) {
	for _, c := range []struct {
		name              string
		enrolled, suspect habit
		kind              core.FindingKind
		says              string
	}{
		{"a long hidden prompt", nil, padsBy(2000), core.FindingBilling, "about 2000 more prompt tokens"},
		{"a short hidden prompt", nil, padsBy(40), core.FindingBilling, "a hidden prompt"},
		{"ten times the usage", nil, tenfold, core.FindingBilling, "10.0 times"},
		{"output over the cap", nil, billsOutput(500), core.FindingBilling, "500 under a cap"},
		{"inflated reasoning", thinks, thinksTenfold, core.FindingBilling, "does not account"},
		{"dropped reasoning", thinks, nil, core.FindingBilling, "Reasoning"},
		{"reasoning dropped at times", thinks, thinks.on(0.6), core.FindingBilling, "Reasoning"},
		{"a hidden prompt, and no counts enrolled", omitsUsage, padsBy(2000), core.FindingBilling, "than were sent"},
		{"over the cap, and no counts enrolled", omitsUsage, billsOutput(500), core.FindingBilling, "under a cap"},
		{"the cheap model's name", nil, namesIt("x/cheap").on(0.1), core.FindingName, "x/cheap ("},
		{"temperature 0", nil, alwaysSays(likeliestOf(flagship)), core.FindingCache, "temperature 0 is forced"},
		{"a cache", nil, alwaysSays("59"), core.FindingCache, "comes from a cache"},
	} {
		rng := seeded()
		l := reportedLibrary(t, rng, c.enrolled)
		for _, method := range []core.Method{core.MethodExact, core.MethodPaper} {
			p := mustPlan(t, l, PlanOptions{Claimed: "grand", Method: method, Queries: 64})
			s := mustAudit(t, p, AuditOptions{}, flagship.reporting(rng, c.suspect))
			found := s.Audit.Findings
			if s.Verdict != core.Refused || len(found) != 1 || found[0].Kind != c.kind || !found[0].Refuses ||
				!strings.Contains(s.Reason, c.says) || strings.Contains(fmt.Sprint(s.Notes), "temperature of") &&
				c.kind == core.FindingCache {
				t.Errorf("%s, by the %s method: %s: %s\n%v", c.name, method, s.Verdict, s.Reason, found)
			}
		}
	}
}

func likeliestOf(s source) string {
	rng, texts := seeded(), make([]string, 1000)
	for i := range texts {
		texts[i] = s(rng)
	}
	text, _ := mostRepeated(texts)
	return text
}

// sampled draws answers of flagship to three probes.
func sampled(rng *rand.Rand, n int, h habit) exchanges {
	all, client, request := make(exchanges, 3), flagship.reporting(rng, h), builtIn("int100").Request()
	for probe := range all {
		for range n {
			r, _ := client.Ask(context.Background(), request)
			all[probe] = append(all[probe], exchange{request, r.Text, r.Report()})
		}
	}
	return all
}

func TestNoFindingRefusesAnHonestEndpoint(t *testing.T) {
	threeHosts := padsBy(157).and(padsBy(-49).on(0.2)).and(padsBy(13).on(0.02))
	for name, c := range map[string]struct{ enrolled, suspect habit }{
		"no usage":                          {nil, omitsUsage},
		"usage at times":                    {thinks, thinks.and(omitsUsage.on(0.5))},
		"an offset":                         {nil, padsBy(12).and(billsOutput(6))},
		"two hosts, in other shares":        {padsBy(6).on(0.13), padsBy(6).on(0.8)},
		"three hosts and a prompt":          {threeHosts, threeHosts},
		"a stray":                           {padsBy(150).on(0.005), padsBy(150).on(0.005)},
		"a prompt, and no counts enrolled":  {omitsUsage, padsBy(170)},
		"a very long prompt of its own":     {padsBy(700), padsBy(700)},
		"reasoning":                         {thinks, thinks},
		"reasoning at times":                {thinks.on(0.5), thinks.on(0.5)},
		"reasoning, and no counts enrolled": {omitsUsage, thinks},
		"reasoning that passes the cap":     {billsOutput(500), billsOutput(500)},
		"one answer nearly always":          {alwaysSays("7").on(0.98), alwaysSays("7").on(0.98)},
		"a dated name":                      {nil, namesIt("vendor/grand-4-2025-01-31")},
		"the name that was asked for":       {nil, namesIt("ours")},
	} {
		rng := seeded()
		p := &Plan{Plan: core.Plan{Claimed: "grand", Alpha: DefaultAlpha}, Models: []string{"grand"}}
		for run := range 45 {
			o := observed{
				plan: p, endpoint: "openai:ours@http://127.0.0.1/v1", suspect: sampled(rng, 27, c.suspect),
				reference: sampled(rng, []int{10, 30, 100}[run%3], c.enrolled),
			}
			for _, f := range o.findings() {
				if f.Kind != core.FindingBackends {
					t.Fatalf("%s, run %d: %+v", name, run, f)
				}
			}
		}
	}
}

func TestFindingsThatDoNotRefuse(t *testing.T) {
	rng := seeded()
	p := mustPlan(t, reportedLibrary(t, rng, padsBy(6).on(0.13)), PlanOptions{Claimed: "grand", Queries: 64})
	s := mustAudit(t, p, AuditOptions{}, flagship.reporting(rng, padsBy(6).on(0.13)))
	if found := s.Audit.Findings; s.Verdict != core.Verified || len(found) != 1 ||
		found[0].Kind != core.FindingBackends {
		t.Errorf("two hosts: %s: %s %v", s.Verdict, s.Reason, found)
	}
	s = mustAudit(t, p, AuditOptions{}, flagship.reporting(rng, padsBy(6).on(0.13), namesIt("grand-4-mini").on(0.1)))
	if s.Verdict != core.Abstained || !strings.Contains(s.Reason, "grand-4-mini (") {
		t.Errorf("an unknown name: %s: %s", s.Verdict, s.Reason)
	}
}

func TestAControlConfirmsAFinding(t *testing.T) {
	rng := seeded()
	l := reportedLibrary(t, rng, nil)
	for _, method := range []core.Method{core.MethodExact, core.MethodPaper} {
		p := mustPlan(t, l, PlanOptions{Claimed: "grand", Method: method, Queries: 64})
		for _, moved := range []int{0, 500} {
			s := mustAudit(t, p, AuditOptions{Control: "trusted"}, flagship.reporting(rng, padsBy(500)),
				flagship.reporting(rng, padsBy(moved)))
			if (s.Verdict == core.Refused) != (moved == 0) {
				t.Errorf("%s, with a control that moved by %d: %s: %s", method, moved, s.Verdict, s.Reason)
			}
		}
	}
}

func TestABillThatSpendsTheCostCapRefuses(t *testing.T) {
	rng := seeded()
	p := mustPlan(t, reportedLibrary(t, rng, nil), PlanOptions{Claimed: "grand", Queries: 64})
	access := reach(flagship.reporting(rng, padsBy(2000)))
	access.Recorded, access.Allowance = false, Allowance{MaxCost: 0.02, Price: Price{Input: 2.5, Output: 10}}
	run := Resume(scriptOf(t, p, AuditOptions{}), access, nil)
	if _, err := finish(run); err != nil {
		t.Fatal(err)
	}
	if s := run.Snapshot(); s.Verdict != core.Refused || s.Audit.Queries > 4 {
		t.Errorf("%s after %d answers: %s", s.Verdict, s.Audit.Queries, s.Reason)
	}
}

func TestOnlyTheAnsweringAttemptIsReported(t *testing.T) {
	client := &numbered{answer: func(n int) (llm.Reply, error) {
		switch n {
		case 1:
			return llm.Reply{Usage: llm.Usage{Input: 20, Output: 48}}, &llm.Failure{Cause: llm.CauseEmpty}
		case 2:
			return llm.Reply{Text: "7", ID: "x", Usage: llm.Usage{Input: 20, Output: 2}}, nil
		}
		return llm.Reply{Text: "8"}, nil
	}}
	enroller, access := enrolment(2), reach(client)
	access.Recorded = false
	if _, err := finish(Resume(enroller, access, nil)); err != nil {
		t.Fatal(err)
	}
	s := enroller.Library().Models[0].Samples["int100"]
	want := []llm.Report{{Counts: llm.Counts{Input: 20, Output: 2}, ID: "x"}, {}}
	if fmt.Sprint(s.Reports) != fmt.Sprint(want) || s.Used.Output <= 50 {
		t.Errorf("reported %v, used %v", s.Reports, s.Used)
	}
}

func TestInflationShowsInTheStepBetweenPrompts(t *testing.T) {
	short, long := builtIn("animal").Request(), builtIn("bits16").Request()
	for _, c := range []struct {
		name        string
		short, long []int
		refuses     bool
	}{
		{"ten times 20 and 34", []int{200}, []int{340}, true},
		{"a long prompt of the model's own", []int{280}, []int{294}, false},
		{"a vocabulary of bytes", []int{spelledBytes(short)}, []int{spelledBytes(long)}, false},
		{"two hosts", []int{20, 20, 180}, []int{194}, false},
	} {
		o := observed{
			plan:      &Plan{Plan: core.Plan{Alpha: DefaultAlpha}},
			reference: make(exchanges, 2), suspect: make(exchanges, 2),
		}
		for i := range 16 {
			for probe, x := range []exchange{{request: short}, {request: long}} {
				counts := [][]int{c.short, c.long}[probe]
				x.Input = counts[i%len(counts)]
				o.suspect[probe] = append(o.suspect[probe], x)
			}
		}
		if found := o.billingFindings(); anyRefuses(found) != c.refuses {
			t.Errorf("%s: %v", c.name, found)
		}
	}
}
