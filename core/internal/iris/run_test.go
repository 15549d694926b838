package iris

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/time/rate"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

// numbered answers its nth call, from 1, as answer says, and counts its calls.
type numbered struct {
	calls  atomic.Int64
	answer func(n int) (llm.Reply, error)
}

func (c *numbered) Ask(context.Context, llm.Request) (llm.Reply, error) {
	return c.answer(int(c.calls.Add(1)))
}

func (*numbered) Close() {}

// nth is a source's nth answer, whenever it is asked for.
func (s source) nth(n int) (llm.Reply, error) {
	return llm.Reply{Text: s(rand.New(rand.NewPCG(uint64(n), 7))), Usage: llm.Usage{Input: 20, Output: 2}}, nil
}

func enrolment(repeats int) *Enroller {
	e := Enrolment{
		Library: "test", Subjects: []Subject{{Label: "a"}}, Questions: []Question{builtIn("int100")}, Repeats: repeats,
	}
	return NewEnroller(e, &Library{}, Price{Input: 1e6, Output: 1e6})
}

func dilutionPlan(t *testing.T) *Plan {
	return mustPlan(t, simulatedLibrary(seeded(), "int100", 100, flagship, cheap), PlanOptions{
		Claimed: "a", Queries: 60,
	})
}

func TestVerdictsDoNotDependOnTiming(t *testing.T) {
	p := dilutionPlan(t)
	audit := func(concurrency int) (s core.Snapshot) {
		synctest.Test(t, func(t *testing.T) {
			client := &numbered{answer: func(n int) (llm.Reply, error) {
				time.Sleep(time.Duration(n*7919%97) * time.Millisecond)
				return flagship.dilutedBy(cheap, 0.5).nth(n)
			}}
			access := reach(client)
			access.Recorded = false
			run := Resume(scriptOf(t, p, AuditOptions{Sequential: true}), access, nil)
			for !run.Done() {
				// Launched one by one, the queries are numbered as they were drawn.
				for width := 1; width <= concurrency; width++ {
					if err := run.startQueries(width); err != nil {
						t.Fatal(err)
					}
					synctest.Wait()
				}
				if _, err := run.Step(t.Context(), core.Stepping); err != nil {
					t.Fatal(err)
				}
			}
			s = run.Snapshot()
		})
		return s
	}
	alone, together := audit(1), audit(8)
	if diff := cmp.Diff(alone.Audit.Curve, together.Audit.Curve); diff != "" || alone.Reason != together.Reason ||
		together.Calls <= alone.Calls {
		t.Errorf("%s after %d calls\n%s after %d calls\n%s", alone.Reason, alone.Calls, together.Reason,
			together.Calls, diff)
	}
}

func TestResumingPaysForNothingTwice(t *testing.T) {
	p := dilutionPlan(t)
	suspect := flagship.dilutedBy(cheap, 0.5)
	want := mustAudit(t, p, AuditOptions{}, &numbered{answer: suspect.nth})

	client := &numbered{answer: suspect.nth}
	first := Resume(scriptOf(t, p, AuditOptions{}), reach(client), nil)
	var log []core.Observation
	for range 25 {
		more, err := first.Step(t.Context(), core.Stepping)
		if err != nil {
			t.Fatal(err)
		}
		log = append(log, more...)
	}
	early := first.Snapshot()
	if client.calls.Load() != 25 {
		t.Fatalf("25 steps made %d calls", client.calls.Load())
	}
	second := Resume(scriptOf(t, p, AuditOptions{}), reach(client), log)
	before := second.Snapshot()
	if _, err := finish(second); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, second.Snapshot()) + cmp.Diff(early, before); diff != "" || client.calls.Load() != 60 {
		t.Errorf("%d calls\n%s", client.calls.Load(), diff)
	}
}

func TestClosingKeepsAnswersInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &numbered{answer: func(n int) (llm.Reply, error) {
			time.Sleep(shutdownWait / 2)
			return flagship.nth(n)
		}}
		access := reach(client)
		access.Concurrency = 4
		ctx, cancel := context.WithTimeout(t.Context(), shutdownWait*3/4)
		defer cancel()
		run := Resume(enrolment(20), access, nil)
		log, err := run.Step(ctx, core.Running)
		late, _ := run.Close()
		if !errors.Is(err, context.DeadlineExceeded) || len(log) != 1 || len(late) != 4 {
			t.Fatalf("%d answers and %d late ones: %v", len(log), len(late), err)
		}
		if _, err := finish(Resume(enrolment(20), access, append(log, late...))); err != nil ||
			client.calls.Load() != 20 {
			t.Errorf("20 answers took %d calls: %v", client.calls.Load(), err)
		}
	})
}

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		failure llm.Failure
		// failing is the number of calls that fail, after the first.
		failing, calls int
		waited         time.Duration
		stops          bool
	}{
		"Retry-After is honoured": {llm.Failure{Cause: llm.CauseBusy, RetryAfter: 30 * time.Second}, 2, 6,
			time.Minute, false},
		"backing off":       {llm.Failure{Cause: llm.CauseBusy}, 3, 7, 7 * firstBackoff, false},
		"a wait of an hour": {llm.Failure{Cause: llm.CauseBusy, RetryAfter: time.Hour}, 1, 2, 0, true},
		"a spent quota":     {llm.Failure{Cause: llm.CauseQuota}, 1, 2, 0, true},
		"empty for good":    {llm.Failure{Cause: llm.CauseEmpty}, 99, 1 + laterAttempts, 0, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := &numbered{answer: func(n int) (llm.Reply, error) {
				if failure := c.failure; n > 1 && n <= 1+c.failing {
					return llm.Reply{}, &failure
				}
				return flagship.nth(n)
			}}
			start, run := time.Now(), Resume(enrolment(4), reach(client), nil)
			_, err := finish(run)
			if s := run.Snapshot(); (err != nil) != c.stops || s.Calls != c.calls || time.Since(start) != c.waited {
				t.Errorf("%s: %d calls in %v: %v", name, s.Calls, time.Since(start), err)
			}
		})
	}
}

func TestLimitsHoldUnderConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, allowance := range []Allowance{{Calls: 30}, {MaxCost: 700, Price: Price{Input: 1e6, Output: 1e6}}} {
			client := &numbered{answer: func(n int) (llm.Reply, error) {
				time.Sleep(time.Second)
				return flagship.nth(n)
			}}
			access := reach(client)
			access.Recorded = false
			access.Concurrency, access.Allowance, access.Limiter = 16, allowance, rate.NewLimiter(10, 1)
			start, run := time.Now(), Resume(enrolment(50), access, nil)
			log, err := finish(run)
			s := run.Snapshot()
			if !errors.Is(err, ErrAllowance) || s.Calls < 25 || s.Calls > 30 || s.Enrolment.Spend.Cost > 700 ||
				s.Enrolment.Models[0].Answers != int(client.calls.Load()) {
				t.Errorf("%+v: %d calls for %+v: %v", allowance, client.calls.Load(), s.Enrolment, err)
			}
			if took := time.Since(start); took < 2500*time.Millisecond || took > 20*time.Second {
				t.Errorf("at 10 a second they took %v", took)
			}
			if _, err := finish(Resume(enrolment(50), access, log)); err != nil || client.calls.Load() != 50 {
				t.Errorf("resumed: %d calls: %v", client.calls.Load(), err)
			}
		}
	})
}

func TestRepliesSetAsideWithholdVerified(t *testing.T) {
	for cause, want := range map[llm.Cause]string{
		llm.CauseEmpty: "were empty", llm.CauseCached: "from a cache", llm.CauseDeclined: "were refusals",
	} {
		s := mustAudit(t, dilutionPlan(t), AuditOptions{}, &numbered{answer: func(n int) (llm.Reply, error) {
			if n%4 == 0 {
				return llm.Reply{}, &llm.Failure{Cause: cause}
			}
			return flagship.nth(n)
		}})
		if s.Verdict != core.Abstained || !strings.Contains(s.Reason, want) {
			t.Errorf("%s: %s", s.Verdict, s.Reason)
		}
	}
}

func TestAStoppedAuditAbstainsAndCanGoOn(t *testing.T) {
	client := &numbered{answer: func(n int) (llm.Reply, error) {
		if n == 50 {
			return llm.Reply{}, &llm.Failure{Cause: llm.CauseQuota, Detail: fmt.Sprint("call ", n)}
		}
		return flagship.nth(n)
	}}
	p := dilutionPlan(t)
	log, err := finish(Resume(scriptOf(t, p, AuditOptions{}), reach(client), nil))
	run := Resume(scriptOf(t, p, AuditOptions{}), reach(client), log)
	if s := run.Snapshot(); err != nil || !s.Done || s.Verdict != core.Abstained ||
		!strings.Contains(s.Reason, "quota is spent (call 50)") {
		t.Fatalf("%s: %s: %v", s.Verdict, s.Reason, err)
	}
	revived := run.Revive()
	if _, err := finish(run); !revived || err != nil || run.Snapshot().Verdict != core.Verified ||
		client.calls.Load() != 61 || run.Revive() {
		t.Errorf("after %d calls: %s: %v", client.calls.Load(), run.Snapshot().Reason, err)
	}
}
