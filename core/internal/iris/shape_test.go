package iris

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

// byShape is an endpoint that chooses its model by the shape of the request.
func byShape(rng *rand.Rand, choose func(llm.Shape) source) llm.Client {
	return asker(func(_ context.Context, r llm.Request) (llm.Reply, error) {
		return llm.Reply{Text: choose(r.Shape)(rng), Sent: r.Shape}, nil
	})
}

// movedByShape is a model whose answers move with long prompts and with tools.
func movedByShape(start int) func(llm.Shape) source {
	return func(s llm.Shape) source {
		from := start
		if s.LongContext {
			from += 20
		}
		if s.Tools {
			from += 10
		}
		return favouring(from)
	}
}

func enrollLive(t *testing.T, questions []Question, repeats int, clients ...llm.Client) *Library {
	t.Helper()
	e := Enrolment{Questions: questions, Repeats: repeats, Subjects: []Subject{{Label: "a"}, {Label: "b"}}}
	enroller := NewEnroller(e, &Library{}, Price{})
	if _, err := finish(Resume(enroller, reach(clients...), nil)); err != nil {
		t.Fatal(err)
	}
	return enroller.Library()
}

func TestACheatOnOneShapeIsRefusedAndNamed(t *testing.T) {
	const runs = 20
	rng, claimed, cheap := seeded(), movedByShape(0), movedByShape(6)
	all, _ := ParseShapes([]string{"all"})
	cheats := map[string]func(llm.Shape) bool{"": func(llm.Shape) bool { return true }}
	for _, tr := range traits {
		for _, has := range []bool{true, false} {
			name, _ := tr.side(has)
			cheats[name] = func(s llm.Shape) bool { return tr.in(s) == has }
		}
	}
	var honest proportion
	refused, named := map[string]int{}, map[string]int{}
	for run := range uint64(runs) {
		l := enrollLive(t, WithShapes([]Question{builtIn("int100")}, all), 100, byShape(rng, claimed),
			byShape(rng, cheap))
		p := mustPlan(t, l, PlanOptions{Claimed: "a", Queries: 64})
		honest.add(mustAudit(t, p, AuditOptions{Seed: run}, byShape(rng, claimed)).Verdict == core.Refused)
		for name, cheatsOn := range cheats {
			s := mustAudit(t, p, AuditOptions{Seed: run}, byShape(rand.New(rand.NewPCG(run, 2)),
				func(s llm.Shape) source {
					if cheatsOn(s) {
						return cheap(s)
					}
					return claimed(s)
				}))
			if s.Verdict == core.Refused {
				refused[name]++
			}
			if s.Audit.CheatedShape == name {
				named[name]++
			}
		}
	}
	for name := range cheats {
		if refused[name] < runs-1 || named[name] < runs-1 {
			t.Errorf("a cheat on %q was refused %d times and named %d times", name, refused[name], named[name])
		}
	}
	if honest.above(DefaultAlpha) {
		t.Errorf("an honest endpoint was refused: %v", honest)
	}
}

func TestNoLargeCapWhereTheOwnCapStopsAnswers(t *testing.T) {
	rng := seeded()
	for _, truncates := range []bool{false, true} {
		large := 0
		model := asker(func(_ context.Context, r llm.Request) (llm.Reply, error) {
			if r.Shape.LargeCap {
				large++
			}
			return llm.Reply{Text: favouring(0)(rng), Sent: r.Shape, Truncated: truncates}, nil
		})
		l := enrollLive(t, []Question{builtIn("int100")}, 40, model, model)
		enrolled := large
		mustAudit(t, mustPlan(t, l, PlanOptions{Claimed: "a", Queries: 32}), AuditOptions{}, model)
		if truncates && large > 0 || !truncates && (enrolled < 20 || large-enrolled != 16) {
			t.Errorf("truncating %v: %d large caps at enrolment, %d in the audit", truncates, enrolled, large-enrolled)
		}
	}
}

// faintWhenLong is a model that differs clearly from favouring(0), but only in some answers to long prompts.
func faintWhenLong(share float64) func(llm.Shape) source {
	return func(s llm.Shape) source {
		if s.LongContext {
			return favouring(0).dilutedBy(favouring(30), share)
		}
		return favouring(30)
	}
}

func TestAPlanIsSizedForItsWeakestShape(t *testing.T) {
	rng, claimed := seeded(), func(llm.Shape) source { return favouring(0) }
	questions := WithShapes([]Question{builtIn("int100")}, llm.Shape{LongContext: true})
	cheap := faintWhenLong(0.35)
	l := enrollLive(t, questions, 300, byShape(rng, claimed), byShape(rng, cheap))
	cheat := byShape(rng, func(s llm.Shape) source {
		if s.LongContext {
			return cheap(s)
		}
		return claimed(s)
	})
	sized, small := mustPlan(t, l, PlanOptions{Claimed: "a"}), mustPlan(t, l, PlanOptions{Claimed: "a", Queries: 48})
	const warning = "If b answers only long prompts"
	if !strings.Contains(fmt.Sprint(small.Notes), warning) || strings.Contains(fmt.Sprint(sized.Notes), warning) {
		t.Errorf("notes of a small plan: %q; of its own size: %q", small.Notes, sized.Notes)
	}
	var refused, verified proportion
	for seed := range uint64(20) {
		refused.add(mustAudit(t, sized, AuditOptions{Seed: seed}, cheat).Verdict == core.Refused)
		verified.add(mustAudit(t, small, AuditOptions{Seed: seed}, cheat).Verdict == core.Verified)
	}
	if refused.hits < 19 || verified.hits > 1 {
		t.Errorf("refused with %d queries: %v; verified with few: %v", sized.Queries, refused, verified)
	}

	l = enrollLive(t, questions, 100, byShape(rng, claimed), byShape(rng, faintWhenLong(0)))
	blind := mustPlan(t, l, PlanOptions{Claimed: "a"})
	if len(blind.CannotRuleOut) != 1 || !strings.Contains(fmt.Sprint(blind.Notes), warning) {
		t.Errorf("a plan that is blind to long prompts leaves open %q, and notes %q", blind.CannotRuleOut, blind.Notes)
	}
}
