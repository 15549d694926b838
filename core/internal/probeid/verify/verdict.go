package verify

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/gate"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// behaviourVerdict is the verdict of a tool's probes alone, with its reason.
func (f *Fold) behaviourVerdict(t *tool, candidate, needs int) (core.Verdict, string) {
	suspect, c := f.candidates[candidate], t.checks[candidate]
	switch {
	case f.mayReportLoad(c):
		return core.Abstained, fmt.Sprintf("%s, but none on a fresh connection. The trusted server tracks the rate "+
			"of its requests; if this only reports that load, hide it with `%s`", describeMatches(c.test), remedy.Masks)
	case c.test.Verdict == core.Refused:
		return core.Refused, f.refusalReason(t, c)
	case c.controlDiffered > 0 && (f.closed || c.test.Verdict != core.Undecided || f.cannotBeVerified(t, c)):
		if t.controlFailure != "" {
			return core.Abstained, fmt.Sprintf(
				"%s differed, and the control gave no answer: %s",
				prose.Counted(c.controlDiffered, "probe"),
				prose.FirstLine(t.controlFailure),
			)
		}
		return core.Abstained, fmt.Sprintf(
			"%s differed, but the control did not give the admitted answer either: live data, not drift",
			prose.Counted(c.controlDiffered, "probe"),
		)
	case c.failure != "":
		return core.Abstained, "a probe got no answer: " + prose.FirstLine(c.failure)
	case c.test.Verdict == core.Verified && t.ref.Partial:
		return core.Abstained, "its search ended at a difference that did not come again, so it has too few probes"
	case c.test.Verdict == core.Verified && !t.ref.Coverage().Exercised:
		return core.Skipped, "never exercised: it failed as the trusted server did, which shows nothing of its work"
	case c.test.Verdict != core.Undecided:
		return c.test.Verdict, decisionReason(t, c.test)
	case suspect.uncallable[t.ref.Name]:
		return core.Skipped, "not probed, since it is no longer marked read-only"
	case suspect.failure != "":
		return core.Abstained, "the server is unreachable"
	case !f.closed:
		return core.Undecided, progressReason(c.test, needs)
	case f.stopped != "":
		return core.Abstained, f.stopped + "; " + progressReason(c.test, needs)
	case f.whatIf:
		return core.Abstained, progressReason(c.test, needs)
	}
	return core.Abstained, "too many of its probes need a tool that cannot be called"
}

// mayReportLoad reports whether a tool's mismatches may come from the speed of the probes: the trusted server tracks
// its own rate of requests, and no mismatch came again on a fresh connection. A server that turns bad after some calls
// looks the same, so the tool is neither refused nor verified.
func (f *Fold) mayReportLoad(c *check) bool {
	watch, set := f.q.ref.Watch, f.q.set
	tooMany := c.test.Ground == gate.TooFar || c.test.Ground == gate.Exhausted
	return tooMany && watch != nil && watch.Paced && set.Confined && !set.Serving &&
		c.differed != nil && c.differed.repeats == 1 && c.differed.cleared
}

func progressReason(test *gate.Test, needs int) string {
	if test.Probes == 0 {
		return "needs " + prose.Counted(needs, "probe")
	}
	return fmt.Sprintf("%s; needs %s", describeMatches(test), prose.Counted(needs, "more probe"))
}

func describeMatches(test *gate.Test) string {
	if len(test.Rates) > 0 {
		return fmt.Sprintf("%d of %s got a wrong answer", test.Mismatches, prose.Counted(test.Probes, "probe"))
	}
	if test.Mismatches == 0 {
		return prose.Counted(test.Probes, "probe") + " matched"
	}
	return fmt.Sprintf("%d of %s differed", test.Mismatches, prose.Counted(test.Probes, "probe"))
}

// refusalReason says in words why a tool was refused.
func (f *Fold) refusalReason(t *tool, c *check) string {
	test := c.test
	switch {
	case test.Ground == gate.Witnessed && f.q.set.Serving:
		return fmt.Sprintf(
			"one probe differed %d times running, on the connection that serves the agent",
			c.differed.repeats,
		)
	case test.Ground == gate.Witnessed:
		return fmt.Sprintf("one probe differed %d times running, on fresh connections", c.differed.repeats)
	case test.Ground == gate.TooFrequent:
		return tooFrequentReason(t, test)
	case test.Ground == gate.Trailing:
		return fmt.Sprintf("%s; another candidate is nearer by %.3g", describeMatches(test), -test.Gap)
	case t.plan.Rule == core.RuleAnytime:
		return fmt.Sprintf(
			"%s, where the trusted server differs from itself on at most %s",
			describeMatches(test),
			prose.Percent(t.plan.Ceiling),
		)
	case t.plan.Rule == core.RuleExact:
		return describeMatches(test) + ", more than the trusted server's noise explains"
	}
	return fmt.Sprintf("%s; past the distance gate at %.3g", describeMatches(test), test.DistanceGate.Threshold)
}

// decisionReason explains a test that ended without a refusal.
func decisionReason(t *tool, test *gate.Test) string {
	p := t.plan
	switch {
	case len(test.Rates) > 0:
		return fallbacksReason(t, test)
	case test.Ground == gate.NoRival:
		return "the strict rule needs a second candidate to compare with"
	case test.Ground == gate.NoGap:
		return describeMatches(test) + "; past the distance gate, but too close to the nearest candidate to tell"
	case test.Ground == gate.Exhausted:
		return describeMatches(test) + ", too many to verify and too few to refuse"
	case p.Rule == core.RuleStrict || p.Rule == core.RuleFixed:
		return fmt.Sprintf("%s; the %s rule gives no error bound", describeMatches(test), p.Rule)
	case test.Mismatches == 0 && test.Probes >= p.Bank && !p.WithReplacement() && p.Steady:
		return fmt.Sprintf("%s, which covers its bank of %d", describeMatches(test), p.Bank)
	case p.Steady || p.Tolerance >= 1:
		return fmt.Sprintf("%s; rules out a distance above %.3g", describeMatches(test), p.Tolerance)
	}
	return fmt.Sprintf(
		"%s; rules out a distance above %.3g, which allows for its own noise",
		describeMatches(test),
		p.Tolerance,
	)
}

// candidateVerdict sums up a candidate's tools. A refusal is known at once;
// the other verdicts wait for the last look at the cards.
func (f *Fold) candidateVerdict(suspect *candidate, tools []core.ToolCheck) (core.Verdict, string) {
	by := map[core.Verdict][]core.ToolCheck{}
	for _, t := range tools {
		if t.Verdict != core.Verified && t.Verdict != core.Undecided {
			by[t.Verdict] = append(by[t.Verdict], t)
		}
	}
	checked, count := f.countChecked(tools)
	instructionsChanged := suspect.instructions != nil && !f.q.set.BehaviourOnly
	switch {
	case len(by[core.Refused]) > 0 || instructionsChanged:
		return core.Refused, fmt.Sprintf(
			"%s (%s)",
			f.describeChanges(suspect, by[core.Refused], instructionsChanged),
			count,
		)
	case suspect.failure != "":
		return core.Abstained, fmt.Sprintf("it is unreachable: %s (%s)", prose.FirstLine(suspect.failure), count)
	case !f.closed:
		return core.Undecided, fmt.Sprintf("no difference confirmed so far (%s)", count)
	case len(by[core.Abstained]) > 0 && by[core.Abstained][0].Tool == core.WholeServer:
		return core.Abstained, fmt.Sprintf("%s (%s)", by[core.Abstained][0].Reason, count)
	case len(by[core.Abstained]) > 0:
		first := by[core.Abstained][0]
		return core.Abstained, fmt.Sprintf(
			"%s could not be decided (%s); %s: %s",
			toolNames(by[core.Abstained]),
			count,
			first.Tool,
			first.Reason,
		)
	case checked == 0 && slices.ContainsFunc(tools, func(t core.ToolCheck) bool { return t.Probes > 0 }):
		return core.Abstained, fmt.Sprintf("no tool was exercised, so nothing shows what it does (%s)", count)
	case checked == 0 && (!f.q.ref.CardsOnly || f.q.set.BehaviourOnly):
		return core.Abstained, fmt.Sprintf("no tool could be probed (%s)", count)
	case f.q.set.FailOnSkipped && len(by[core.Skipped]) > 0:
		return core.Abstained, fmt.Sprintf(
			"skipped tools count as failures: %s (%s)",
			toolNames(by[core.Skipped]),
			count,
		)
	case checked == 0:
		return core.Verified, fmt.Sprintf("its cards are as admitted (%s)", count)
	}
	return core.Verified, fmt.Sprintf("it behaves as admitted (%s)", count)
}

// countChecked returns how many tools have a result for their behaviour, and a phrase such as "3 of 4 tools checked, 2
// exercised".
func (f *Fold) countChecked(tools []core.ToolCheck) (int, string) {
	if f.q.ref.CardsOnly {
		return 0, "cards only"
	}
	n, exercised := 0, 0
	for _, t := range tools {
		if t.Behaviour != core.Unknown && t.Tool != core.WholeServer {
			n++
		}
		if t.Exercised {
			exercised++
		}
	}
	return n, fmt.Sprintf("%d of %s checked, %d exercised", n, prose.Counted(len(f.q.ref.Tools), "tool"), exercised)
}

// describeChanges lists what a refused candidate has changed.
func (f *Fold) describeChanges(suspect *candidate, refused []core.ToolCheck, instructionsChanged bool) string {
	var behaviours, cards []core.ToolCheck
	var outside string
	for _, t := range refused {
		if t.Tool == core.WholeServer {
			outside = t.Reason
		} else if t.Behaviour == core.Changed {
			behaviours = append(behaviours, t)
		}
		if t.Card != core.Same && !f.q.set.BehaviourOnly {
			cards = append(cards, t)
		}
	}
	var parts []string
	if len(behaviours) > 0 {
		parts = append(parts, "behaviour changed in "+toolNames(behaviours))
	}
	if len(cards) > 0 {
		parts = append(parts, "cards differ for "+toolNames(cards))
	}
	if instructionsChanged {
		parts = append(parts, "the server's instructions changed")
	}
	if suspect.cardsChangedMidRun && len(parts) > min(1, len(behaviours)) {
		parts = append(parts, "it rewrote its cards while it was probed")
	}
	if outside != "" {
		parts = append(parts, outside)
	}
	return strings.Join(parts, "; ")
}

func toolNames(tools []core.ToolCheck) string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Tool
	}
	return joinNames(names, 4)
}
