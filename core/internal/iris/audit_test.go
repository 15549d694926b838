package iris

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"touchstone/core"
)

var flagship, cheap, cheaper, stranger = favouring(0), favouring(20), favouring(40), favouring(70)

func TestHonestEndpointsAreRefusedWithinTheLevel(t *testing.T) {
	const alpha = 0.2
	rng := seeded()
	var fixed, sequential proportion
	for range 500 {
		p := mustPlan(t, simulatedLibrary(rng, "int100", 12, flagship, favouring(2), cheap), PlanOptions{
			Claimed: "a", Queries: 24, Alpha: alpha,
		})
		fixed.add(mustAudit(t, p, AuditOptions{Seed: rng.Uint64()}, flagship.client(rng)).Verdict == core.Refused)
		sequential.add(mustAudit(t, p, AuditOptions{Seed: rng.Uint64(), Sequential: true},
			flagship.client(rng)).Verdict == core.Refused)
	}
	if fixed.above(alpha) || sequential.above(alpha) || fixed.rate() < alpha/2 {
		t.Errorf("at level %v: fixed %v, sequential %v", alpha, fixed, sequential)
	}
}

// Among many probes with few answers, those that look best were lucky.
func TestChoosingProbesKeepsTheLevel(t *testing.T) {
	const alpha = 0.1
	rng := seeded()
	one := func(value string) source { return func(*rand.Rand) string { return value } }
	claimed, other := one("1").dilutedBy(one("2"), 0.25), one("1").dilutedBy(one("2"), 0.6)
	var refused proportion
	for range 300 {
		l := &Library{}
		for i := range 20 {
			more := simulatedLibrary(rng, "int100", 12, claimed, other)
			more.Probes[0].ID = fmt.Sprint(i)
			for _, m := range more.Models {
				m.Samples[more.Probes[0].ID] = m.Samples["int100"]
			}
			if err := l.Merge(more); err != nil {
				t.Fatal(err)
			}
		}
		p := mustPlan(t, l, PlanOptions{Claimed: "a", Queries: 30, Alpha: alpha})
		refused.add(mustAudit(t, p, AuditOptions{Seed: rng.Uint64()}, claimed.client(rng)).Verdict == core.Refused)
	}
	if refused.above(alpha) {
		t.Errorf("at level %v, refused %v", alpha, refused)
	}
}

func TestDilutedEndpointsAreVerifiedWithinDelta(t *testing.T) {
	rng := seeded()
	var wrong, right, covered proportion
	for trial := range 300 {
		p := mustPlan(t, simulatedLibrary(rng, "int100", 50, flagship, cheap), PlanOptions{
			Claimed: "a", Queries: 60, Alpha: 0.05,
		})
		o := AuditOptions{Seed: rng.Uint64(), Sequential: trial%2 == 0}
		diluted := mustAudit(t, p, o, flagship.dilutedBy(cheap, p.Epsilon).client(rng))
		wrong.add(diluted.Verdict == core.Verified)
		right.add(mustAudit(t, p, o, flagship.client(rng)).Verdict == core.Verified)
		if f := diluted.Audit.Fraction; !o.Sequential {
			covered.add(f.Low <= p.Epsilon && p.Epsilon <= f.High)
		}
	}
	if wrong.above(DefaultDelta) || right.rate() < 0.8 || covered.rate() < 0.9 {
		t.Errorf("diluted verified %v, honest verified %v, fraction covered %v", wrong, right, covered)
	}
}

func TestVerdicts(t *testing.T) {
	cold := source(func(rng *rand.Rand) string { return fmt.Sprint(min(rng.IntN(5), rng.IntN(5))) })
	constant := source(func(*rand.Rand) string { return "7" })
	for name, c := range map[string]struct {
		enrolled   []source
		suspect    source
		verdict    core.Verdict
		substitute string
		says       string
	}{
		"honest":      {[]source{flagship, cheap}, flagship, core.Verified, "", "rule out"},
		"substituted": {[]source{flagship, cheap, cheaper}, cheaper, core.Refused, "c", "look like those of c"},
		"diluted": {[]source{flagship, cheap, cheaper}, flagship.dilutedBy(cheap, 0.4), core.Refused, "b",
			"of them look like b"},
		"by a stranger": {[]source{flagship, cheap}, flagship.dilutedBy(stranger, 0.5), core.Refused, "",
			"at least"},
		"only twins": {[]source{flagship, flagship}, flagship, core.Abstained, "", "cannot rule out b"},
		"a twin among them": {[]source{flagship, flagship, cheap}, flagship, core.Verified, "",
			"Not ruled out: b, and any model"},
		"twins of one answer": {[]source{constant, constant}, constant, core.Abstained, "", "cannot rule out b"},
		"no candidates":       {[]source{flagship}, flagship, core.Abstained, "", "No difference found"},
		"none, but it moved":  {[]source{flagship}, cheap, core.Refused, "", "does not explain"},
		"retuned":             {[]source{flagship, cheap}, cold, core.Refused, "", "A retune would explain"},
	} {
		rng := seeded()
		p := mustPlan(t, simulatedLibrary(rng, "int100", 150, c.enrolled...), PlanOptions{Claimed: "a", Queries: 120})
		s := mustAudit(t, p, AuditOptions{}, c.suspect.client(rng))
		if said := s.Reason + strings.Join(s.Notes, " "); s.Verdict != c.verdict ||
			s.Audit.Substitute != c.substitute || !strings.Contains(said, c.says) {
			t.Errorf("%s: %s, substitute %q: %s", name, s.Verdict, s.Audit.Substitute, said)
		}
	}
}

func TestAFaintStrangerIsSeldomVerified(t *testing.T) {
	rng := seeded()
	verdicts := map[core.Verdict]int{}
	for range 100 {
		p := mustPlan(t, simulatedLibrary(rng, "int100", 100, flagship, cheap), PlanOptions{Claimed: "a", Queries: 80})
		verdicts[mustAudit(t, p, AuditOptions{Seed: rng.Uint64()},
			flagship.dilutedBy(stranger, 0.25).client(rng)).Verdict]++
	}
	if verdicts[core.Abstained] <= verdicts[core.Verified] {
		t.Errorf("of those that are not refused, most are verified: %v", verdicts)
	}
}

func TestAStrangerGetsALowerBound(t *testing.T) {
	rng := seeded()
	p := mustPlan(t, simulatedLibrary(rng, "int100", 150, flagship, cheap), PlanOptions{Claimed: "a", Queries: 150})
	f := mustAudit(t, p, AuditOptions{}, flagship.dilutedBy(stranger, 0.5).client(rng)).Audit.Fraction
	if f.Low < 0.2 || f.Low > 0.5 || f.High != 1 {
		t.Errorf("half from a stranger is %+v", f)
	}
}

func TestTwoDiluentsAreUnmixed(t *testing.T) {
	rng := seeded()
	p := mustPlan(t, simulatedLibrary(rng, "int100", 200, flagship, cheap, cheaper, stranger), PlanOptions{
		Claimed: "a", Queries: 300,
	})
	got := mustAudit(t, p, AuditOptions{},
		flagship.dilutedBy(cheap, 1.0/3).dilutedBy(cheaper, 0.4).client(rng)).Audit.Mixture
	if len(got) != 2 || got[0].Model != "c" || got[1].Model != "b" || math.Abs(got[0].Share-0.4) > 0.08 ||
		math.Abs(got[1].Share-0.2) > 0.08 {
		t.Errorf("40%% of c and 20%% of b are unmixed as %v", got)
	}
}

func TestSequentialAuditsStopEarly(t *testing.T) {
	rng := seeded()
	p := mustPlan(t, simulatedLibrary(rng, "int100", 150, flagship, cheap), PlanOptions{Claimed: "a", Queries: 200})
	if s := mustAudit(t, p, AuditOptions{Sequential: true}, cheap.client(rng)); s.Verdict != core.Refused ||
		s.Calls > 10 {
		t.Errorf("a substitution: %s after %d calls", s.Verdict, s.Calls)
	}
	if s := mustAudit(t, p, AuditOptions{Sequential: true}, flagship.client(rng)); s.Verdict != core.Verified ||
		s.Calls > 100 || s.Audit.RuledOut >= p.Epsilon {
		t.Errorf("an honest endpoint: %s after %d calls", s.Verdict, s.Calls)
	}
}

func TestSequencesAreReadByForests(t *testing.T) {
	steady, jumpy := flipping(0.5), flipping(0.8)
	for _, enrolled := range [][]source{{steady, jumpy}, {steady}} {
		rng := seeded()
		p := mustPlan(t, simulatedLibrary(rng, "bits32", 120, enrolled...), PlanOptions{Claimed: "a", Queries: 60})
		if s := mustAudit(t, p, AuditOptions{}, jumpy.client(rng)); s.Verdict != core.Refused {
			t.Errorf("%d enrolled, substituted: %s", len(enrolled), s.Reason)
		}
		if s := mustAudit(t, p, AuditOptions{}, steady.client(rng)); s.Verdict == core.Refused {
			t.Errorf("%d enrolled, honest: %s", len(enrolled), s.Reason)
		}
	}
}

func TestARefusalNeedsTheControl(t *testing.T) {
	rng := seeded()
	p := mustPlan(t, simulatedLibrary(rng, "int100", 50, flagship, cheap), PlanOptions{Claimed: "a", Queries: 40})
	for name, c := range map[string]struct {
		suspect, control source
		verdict          core.Verdict
		calls            int
	}{
		"confirmed":           {cheap, flagship, core.Refused, 90},
		"the model has moved": {cheaper, cheaper, core.Abstained, 90},
		"nothing to confirm":  {flagship, flagship, core.Verified, 40},
	} {
		if s := mustAudit(t, p, AuditOptions{Control: "trusted"}, c.suspect.client(rng),
			c.control.client(rng)); s.Verdict != c.verdict || s.Calls != c.calls {
			t.Errorf("%s: %s after %d calls: %s", name, s.Verdict, s.Calls, s.Reason)
		}
	}
}

func TestComparisons(t *testing.T) {
	rng := seeded()
	compare := func(probe string, repeats int, first, second source) core.Snapshot {
		scripts, err := Comparison{Questions: []Question{builtIn(probe)}, Repeats: repeats, Method: core.MethodExact,
			Alpha: 0.1, Delta: 0.05, Seed: rng.Uint64()}.Comparers()
		if err != nil {
			t.Fatal(err)
		}
		run := Resume(scripts(), reach(first.client(rng), second.client(rng)), nil)
		if _, err := finish(run); err != nil {
			t.Fatal(err)
		}
		return run.Snapshot()
	}
	var alarms proportion
	for range 200 {
		s := compare("int100", 30, flagship, flagship)
		if alarms.add(s.Verdict == core.Refused); s.Verdict == core.Verified {
			t.Fatal("a comparison verified")
		}
	}
	if alarms.above(0.1) {
		t.Errorf("one model differs from itself %v", alarms)
	}
	if s := compare("int100", 1000, flagship, flagship); s.Audit.RuledOut > 0.2 {
		t.Errorf("1,000 answers each bound the difference only by %v", s.Audit.RuledOut)
	}
	if a, b := compare("int100", 30, flagship, cheap),
		compare("bits32", 40, flipping(0.5), flipping(0.8)); a.Verdict != core.Refused || b.Verdict != core.Refused {
		t.Errorf("numbers: %s; bits: %s", a.Reason, b.Reason)
	}
}

func TestATwinDoesNotTakeTheHonestShare(t *testing.T) {
	rng := seeded()
	refused := 0
	for seed := range uint64(20) {
		l := simulatedLibrary(rng, "int100", 60, favouring(0), favouring(30), favouring(0))
		p := mustPlan(t, l, PlanOptions{Claimed: "a", Queries: 160})
		s := mustAudit(t, p, AuditOptions{Seed: seed}, favouring(0).dilutedBy(favouring(30), 0.3).client(rng))
		if s.Audit.Substitute == "b" {
			refused++
		}
		if s.Audit.Substitute == "c" || len(s.Audit.Mixture) > 0 {
			t.Errorf("%s: %s", s.Verdict, s.Reason)
		}
	}
	if refused < 15 {
		t.Errorf("the diluent was named in %d audits of 20", refused)
	}
}
