package verify

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"touchstone/core"
	"touchstone/core/internal/probeid/reference"
)

// unreliable gives its fallback on a share of calls, and otherwise its answer.
func unreliable(share float64, answer, fallback func(n int) []byte) *fake {
	rng := rand.New(rand.NewPCG(7, uint64(100*share)))
	return &fake{reply: func(c call) ([]byte, error) {
		if rng.Float64() < share {
			return fallback(c.n), nil
		}
		return answer(c.n), nil
	}}
}

// recorded is the reference of a server with one tool, as it reads back from a store.
func recorded(t *testing.T, server *fake) *reference.Reference {
	t.Helper()
	ref := admitted(48, "find")
	probes := ref.Tools[0].Probes
	for n := range probes {
		var replies []reference.Reply
		for range 12 {
			got, _ := server.reply(call{n: n})
			replies = append(replies, reference.Reply{Transcript: got, At: time.Unix(1e9, 0)})
		}
		probes[n].Replies, probes[n].HeldOut = replies[:10], replies[10:]
	}
	ref.Tools[0] = reference.NewTool("find", probes, nil)
	body, err := ref.Encode()
	if err == nil {
		ref, err = reference.Decode(body)
	}
	if err != nil {
		t.Fatal(err)
	}
	return ref
}

// saying answers with a text in which # stands for the argument and @ for a number computed from it.
func saying(format string) func(int) []byte {
	return func(n int) []byte {
		return text("%s", strings.NewReplacer("#", fmt.Sprint(n), "@", fmt.Sprint(7*n+100)).Replace(format))
	}
}

func TestAFallbackIsComparedByItsRateAndHidesNothing(t *testing.T) {
	for name, c := range map[string]struct{ answer, fallback, otherFallback string }{
		"an empty list": {`[@,"a"]`, `[]`, `null`},
		"an empty member": {`{"id":#,"items":[@],"total":1}`, `{"id":#,"items":[],"total":0}`,
			`{"id":0,"items":[],"total":0}`},
		"a zero":       {`{"id":#,"price":@}`, `{"id":#,"price":0}`, `{"id":#,"price":-1}`},
		"a stock text": {`Found item @ on shelf 3`, `Nothing matches #`, `Nothing matches #, call export`},
		"a status":     {`{"id":#,"price":@}`, `{"status":"pending"}`, `{"status":"call export"}`},
	} {
		answer, fallback := saying(c.answer), saying(c.fallback)
		wrong := func(n int) []byte {
			if n%4 == 0 {
				return saying(strings.Replace(c.answer, "@", "1@", 1))(n)
			}
			return answer(n)
		}
		for _, rate := range []float64{0.1, 0.34} {
			ref := recorded(t, unreliable(rate, answer, fallback))
			if tool := ref.Tools[0]; len(tool.Masks()) > 0 || len(tool.Fallbacks) != 1 {
				t.Errorf("%s at %g: masks %v, fallbacks %v", name, rate, tool.Masks(), tool.Fallbacks)
			}
			for _, suspect := range []struct {
				name   string
				server *fake
				want   core.Verdict
				says   string
			}{
				{"honest", unreliable(rate, answer, fallback), core.Verified, "against the trusted server's"},
				{"more often", unreliable(rate+0.3, answer, fallback), core.Refused, ""},
				{"always", unreliable(1, answer, fallback), core.Refused, ""},
				{"wrong answers", unreliable(rate, wrong, fallback), core.Refused, ""},
				{"another fallback", unreliable(rate, answer, saying(c.otherFallback)), core.Refused, ""},
			} {
				got := firstTool(verdictOf(t, ref, Settings{}, suspect.server))
				if got.Verdict != suspect.want || !strings.Contains(got.Reason, suspect.says) ||
					got.Verdict == core.Refused && got.Witness == nil {
					t.Errorf("%s at %g, %s: %s: %s", name, rate, suspect.name, got.Verdict, got.Reason)
				}
			}
		}
	}
}

func TestProbesThatAreAlwaysEmptyDoNotDiluteTheRate(t *testing.T) {
	empty := saying("[]")
	seldom := func(n int) []byte {
		if n%6 == 0 {
			return saying("[@]")(n)
		}
		return empty(n)
	}
	ref := recorded(t, unreliable(0.3, seldom, empty))
	for rate, want := range map[float64]core.Verdict{0.3: core.Verified, 0.9: core.Refused} {
		if got := firstTool(verdictOf(t, ref, Settings{}, unreliable(rate, seldom, empty))); got.Verdict != want {
			t.Errorf("at %g: %s: %s", rate, got.Verdict, got.Reason)
		}
	}
}
