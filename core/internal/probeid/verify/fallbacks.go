package verify

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/gate"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/prose"
)

// withFallbacks takes a tool's fallbacks out of its self distance, to be judged by their rates. Only the default
// rule and comparison do so; to the others a fallback is a mismatch.
func withFallbacks(b gate.Baseline, t *reference.Tool, s core.Scoring) gate.Baseline {
	if len(t.Fallbacks) == 0 || s.Rule != core.RuleAnytime || s.Compare != core.CompareLearned {
		return b
	}
	for _, f := range t.Fallbacks {
		b.Mismatches = max(0, b.Mismatches-f.HeldOut)
		b.Fallbacks = append(b.Fallbacks, gate.Fallback{
			Probes: f.Probes, Seen: f.Seen, Calls: f.Calls, SeenAgain: f.SeenAgain, CallsAfter: f.CallsAfter,
		})
	}
	b.Self, b.Steady = float64(b.Mismatches)/float64(max(b.HeldOut, 1)), t.SteadyAnswers
	return b
}

// fallback returns which fallback a reply that differed is, or -1.
func (t *tool) fallback(o *core.Observation) int {
	if len(t.plan.Rates) == 0 {
		return -1
	}
	return t.ref.Fallback(o.Probe, o.Reply, o.At)
}

// wrong is 1 for a reply that differed and is no fallback, and otherwise 0.
func (t *tool) wrong(o *core.Observation) int {
	if t.fallback(o) >= 0 {
		return 0
	}
	return 1
}

// takesWitness reports whether a probe that keeps differing can refuse the tool.
func (t *tool) takesWitness(probe int) bool { return !t.ref.Doubtful(probe) }

// forms says what the answer to a probe was to each fallback, given which one it is.
func (t *tool) forms(probe, fallback int) []gate.Form {
	forms := make([]gate.Form, len(t.plan.Rates))
	for i := range forms {
		if i == fallback {
			forms[i] = gate.FellBack
		} else if t.ref.CanFallBack(probe, i) {
			forms[i] = gate.Answered
		}
	}
	return forms
}

// noteFallback keeps an answer that was a fallback, in case it is to be shown.
func (c *check) noteFallback(t *tool, fallback int, a answer) {
	if c.test.Verdict != core.Undecided {
		return
	}
	c.fellBack[fallback] = &mismatch{Observation: *a.first, repeats: a.repeats}
	if t.plan.IsWitness(a.repeats, a.wrong) {
		c.lastDiffered, c.differed = true, c.fellBack[fallback]
	}
}

// shown returns the reply that best shows why a tool was refused.
func (c *check) shown() *mismatch {
	if c.test.Ground == gate.TooFrequent {
		return c.fellBack[slices.IndexFunc(c.test.Rates, gate.Rate.TooFrequent)]
	}
	return c.differed
}

// tooFrequentReason explains a refusal for a fallback's rate.
func tooFrequentReason(t *tool, test *gate.Test) string {
	i := slices.IndexFunc(test.Rates, gate.Rate.TooFrequent)
	return fmt.Sprintf("%s came on %d of %s, where the trusted server gives it on at most %s",
		t.ref.FallbackName(i), test.Rates[i].Seen, prose.Counted(test.Rates[i].Probes, "probe"),
		prose.Percent(t.plan.Rates[i].Ceiling))
}

// fallbacksReason explains a test of a tool with fallbacks that ended without a refusal.
func fallbacksReason(t *tool, test *gate.Test) string {
	parts := []string{describeMatches(test)}
	if test.Verdict == core.Verified && !t.plan.Costly {
		parts[0] += ", which rules out more than " + prose.Percent(t.plan.Tolerance)
	}
	for i, r := range test.Rates {
		p := t.plan.Rates[i]
		part := fmt.Sprintf("%s came on %d of %d, against the trusted server's %s", t.ref.FallbackName(i), r.Seen,
			r.Probes, prose.Percent(p.Self))
		if r.RuledOut() {
			part += ", which rules out more than " + prose.Percent(p.Tolerance)
		} else {
			part += ", which does not rule out a higher rate"
		}
		parts = append(parts, part)
	}
	if test.Ground == gate.Exhausted {
		parts = append(parts, "too many to verify and too few to refuse")
	}
	return strings.Join(parts, "; ")
}
