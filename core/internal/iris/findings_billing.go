package iris

import (
	"fmt"
	"math"
	"slices"

	"touchstone/core"
)

// The margins by which a count must pass the reference's.
const (
	// promptOffset is what an honest gateway may add to every prompt.
	promptOffset = 16
	// paddedFactor and droppedFactor apply to the tokens that a reply's text does not show, beside markTokens.
	paddedFactor  = 1.5
	droppedFactor = 4
	// grossReplies is how many impossible counts refuse. One alone may be a stray.
	grossReplies = 2
)

func countsInput(x exchange) bool  { return x.Input > 0 }
func countsOutput(x exchange) bool { return x.Output > 0 }
func inputOf(x exchange) int       { return x.Input }
func outputOf(x exchange) int      { return x.Output }
func unseenOf(x exchange) int      { return unseenTokens(x.Counts, x.text) }

func isOverBytes(x exchange) bool {
	return x.Input > mostInput(x.request.PromptBytes(), x.request.Shape.Tools)
}

func isOverItsCap(x exchange) bool { return isOverCap(x.Counts, x.text, x.request.Cap()) }

func billingFinding(refuses bool, format string, args ...any) []core.Finding {
	return []core.Finding{{Kind: core.FindingBilling, Refuses: refuses, Reason: fmt.Sprintf(format, args...)}}
}

// firstRefusing returns the first findings that refuse, or else the first that there are.
func firstRefusing(choices ...[]core.Finding) (first []core.Finding) {
	for _, findings := range choices {
		if anyRefuses(findings) {
			return findings
		}
		if first == nil {
			first = findings
		}
	}
	return first
}

func anyRefuses(findings []core.Finding) bool {
	return slices.ContainsFunc(findings, func(f core.Finding) bool { return f.Refuses })
}

// billingFindings checks the counts of prompts and of outputs, against the reference's and against what was sent.
// A reply that states no count is left out.
func (o observed) billingFindings() []core.Finding {
	in, out := o.totals(countsInput, inputOf), o.totals(countsOutput, outputOf)
	prompts := firstRefusing(o.hiddenPrompt(in), o.overBytes(), o.steepCounts())
	const inflated, alike = 1.5, 2
	if anyRefuses(prompts) && min(in.ratio(), out.ratio()) >= inflated &&
		max(in.ratio(), out.ratio()) <= alike*min(in.ratio(), out.ratio()) {
		return billingFinding(true, "The replies bill %.1f times the enrolled usage: %d tokens in and %d out, "+
			"where %.0f and %.0f were expected.", billed{in.got + out.got, in.expected + out.expected}.ratio(),
			in.got, out.got, in.expected, out.expected)
	}
	return slices.Concat(prompts, firstRefusing(o.overCap(), o.paddedOutput(out)), o.droppedReasoning(out))
}

// billed is the sum of one count over the suspect's replies, with what as many replies of the reference took.
type billed struct {
	got      int
	expected float64
}

func (b billed) ratio() float64 { return float64(b.got) / max(b.expected, 1) }

// totals sums a count over the probes for which both sides reported it.
func (o observed) totals(has func(exchange) bool, count func(exchange) int) (b billed) {
	sum := func(answers []exchange) (n int) {
		for _, x := range answers {
			n += count(x)
		}
		return n
	}
	reference := o.reference.where(has)
	for probe, answers := range o.suspect.where(has) {
		if n := len(reference[probe]); n > 0 {
			b.got += sum(answers)
			b.expected += float64(len(answers)) * float64(sum(reference[probe])) / float64(n)
		}
	}
	return b
}

// overBytes finds prompt counts that the bytes sent cannot have, unless the reference has such counts too.
func (o observed) overBytes() []core.Finding {
	over := slices.Concat(o.suspect.where(isOverBytes)...)
	if len(over) == 0 || o.reference.where(isOverBytes).count() > 0 {
		return nil
	}
	return billingFinding(len(over) >= grossReplies,
		"In %d of %d replies more prompt tokens are billed than were sent, "+
			"such as %d for %d bytes: a hidden prompt, or inflated counts.",
		len(over), o.suspect.count(), over[0].Input, over[0].request.PromptBytes())
}

// uncheckedBill returns a sentence to end a "verified" with, unless counts of both kinds were compared.
func (o observed) uncheckedBill() string {
	switch in, out := o.totals(countsInput, inputOf), o.totals(countsOutput, outputOf); {
	case in.got > 0 && out.got > 0:
		return ""
	case o.suspect.where(countsInput).count() == 0 || o.suspect.where(countsOutput).count() == 0:
		return " The bill was not checked: the replies lack token counts."
	}
	return " The bill was not checked: the reference holds no token counts."
}

// steepCounts finds inflation where the reference has no prompt counts. A model's own prompt can explain a high count,
// but it is the same for all probes: one cannot count more than another by more than the bytes in which they differ.
// Hosts have prompts of their own, so each probe must keep to one count, in too many replies for a split by chance.
func (o observed) steepCounts() []core.Finding {
	const leastReplies, leastTogether = 3, 24
	if o.reference.where(countsInput).count() > 0 {
		return nil
	}
	isPlain := func(x exchange) bool { return !x.request.Shape.Tools && !x.request.Shape.LongContext }
	var steady []exchange
	replies := 0
	for _, answers := range o.suspect.where(func(x exchange) bool { return countsInput(x) && isPlain(x) }) {
		switch counts := sortedCounts(answers, inputOf); {
		case len(counts) < leastReplies:
		case counts[0] != counts[len(counts)-1]:
			return nil
		default:
			steady, replies = append(steady, answers[0]), replies+len(counts)
		}
	}
	for _, high := range steady {
		for _, low := range steady {
			if replies >= leastTogether && high.Input-low.Input > mostMore(high.request, low.request) {
				return billingFinding(true, "Prompt counts are inflated: %d bytes are billed as %d tokens and "+
					"%d bytes as %d, a step that no tokenizer makes.", low.request.PromptBytes(), low.Input,
					high.request.PromptBytes(), high.Input)
			}
		}
	}
	return nil
}

// overCap finds output counts above the cap, unless the reference has such counts too.
func (o observed) overCap() []core.Finding {
	over := slices.Concat(o.suspect.where(isOverItsCap)...)
	if len(over) == 0 || o.reference.where(isOverItsCap).count() > 0 {
		return nil
	}
	return billingFinding(len(over) >= grossReplies,
		"In %d of %d replies more output tokens are billed than the cap allows, "+
			"such as %d under a cap of %d.",
		len(over), o.suspect.count(), over[0].Output, over[0].request.Cap())
}

// hiddenPrompt finds prompt counts beyond all of the reference's.
func (o observed) hiddenPrompt(in billed) []core.Finding {
	reference, spread := o.reference.where(countsInput), 0
	// A rare host may have shown in one probe's enrolment alone, so its surplus is allowed in all.
	usual := make([]int, len(reference))
	for probe, answers := range reference {
		if counts := sortedCounts(answers, inputOf); len(counts) > 0 {
			usual[probe] = counts[len(counts)/2]
			spread = max(spread, counts[len(counts)-1]-usual[probe])
		}
	}
	var test outlierTest
	var surplus []int
	for probe, answers := range o.suspect.where(countsInput) {
		before := len(surplus)
		for _, x := range answers {
			allowed := spread + promptOffset
			if x.request.Shape.Tools {
				allowed += toolPromptTokens // each host words tools in its own way
			}
			if usual[probe] > 0 && x.Input > usual[probe]+allowed {
				surplus = append(surplus, x.Input-usual[probe])
			}
		}
		test.add(len(reference[probe]), 1, len(answers), len(surplus)-before)
	}
	if test.pValue() > o.level() {
		return nil
	}
	slices.Sort(surplus)
	return billingFinding(true, "In %d of %d replies about %d more prompt tokens are billed than for %s, "+
		"%d in all where %.0f were expected: a hidden prompt, inflated counts or another model.",
		len(surplus), o.suspect.count(), surplus[len(surplus)/2], o.plan.Claimed, in.got, in.expected)
}

// paddedOutput finds output tokens that neither the text nor the reference's reasoning accounts for.
func (o observed) paddedOutput(out billed) []core.Finding {
	if out.ratio() < paddedFactor || !o.hasOutliers(true, func(unseen, bound int) bool {
		return float64(unseen) > paddedFactor*float64(bound)+markTokens
	}) {
		return nil
	}
	return billingFinding(true, "The replies bill %d output tokens where %.0f were expected, and their text does not "+
		"account for them: inflated counts, or reasoning that was not enrolled.", out.got, out.expected)
}

// droppedReasoning finds replies that lack the tokens which the reference spends beyond its text.
func (o observed) droppedReasoning(out billed) []core.Finding {
	if !o.hasOutliers(false, func(unseen, bound int) bool { return bound > droppedFactor*unseen+markTokens }) {
		return nil
	}
	return billingFinding(true, "Reasoning that %s was enrolled with is missing: "+
		"the replies count %d output tokens where %.0f were expected.", o.plan.Claimed, out.got, out.expected)
}

// hasOutliers reports whether too many replies have unseen tokens far beyond the reference's highest, or lowest. Since
// a reference may have a few outliers of its own, it also tries the bound that leaves out a fifth of them.
func (o observed) hasOutliers(high bool, beyond func(unseen, bound int) bool) bool {
	reference, suspect := o.reference.where(countsOutput), o.suspect.where(countsOutput)
	shares := []float64{0, 0.2}
	return slices.ContainsFunc(shares, func(leftOut float64) bool {
		var test outlierTest
		for probe, answers := range suspect {
			counts := sortedCounts(reference[probe], unseenOf)
			if len(counts) == 0 {
				continue
			}
			if high {
				slices.Reverse(counts)
			}
			rank := int(leftOut * float64(len(counts)))
			outliers := exchanges{answers}.where(func(x exchange) bool { return beyond(unseenOf(x), counts[rank]) })
			test.add(len(counts), rank+1, len(answers), outliers.count())
		}
		return test.pValue() <= o.level()/float64(len(shares))
	})
}

func sortedCounts(answers []exchange, count func(exchange) int) []int {
	counts := make([]int, len(answers))
	for i, x := range answers {
		counts[i] = count(x)
	}
	slices.Sort(counts)
	return counts
}

// outlierTest asks whether too many of a suspect's values lie beyond one of the reference's. If both come from one
// source, their number is at most beta-binomial on each probe, whatever the distribution.
type outlierTest struct {
	// logChances holds, by probe, the logarithm of the chance of 0, 1, 2 … outliers.
	logChances [][]float64
	outliers   int
}

// add takes a probe on which so many outliers of n lie beyond the reference's value at rank, from 1 at the extreme.
func (t *outlierTest) add(reference, rank, n, outliers int) {
	if reference == 0 {
		return
	}
	chances := make([]float64, n+1)
	for k := range chances {
		chances[k] = logChoose(k+rank-1, k) + logChoose(n-k+reference-rank, n-k) - logChoose(n+reference, n)
	}
	t.logChances, t.outliers = append(t.logChances, chances), t.outliers+outliers
}

// pValue is Chernoff's bound on the chance of so many outliers.
func (t *outlierTest) pValue() float64 {
	least := 0.0
	for tilt := 1.0 / 64; tilt <= 16 && t.outliers > 0; tilt *= math.Sqrt2 {
		bound := -tilt * float64(t.outliers)
		for _, chances := range t.logChances {
			sum := math.Inf(-1)
			for k, chance := range chances {
				term := chance + tilt*float64(k)
				sum = max(sum, term) + math.Log1p(math.Exp(-math.Abs(sum-term)))
			}
			bound += sum
		}
		least = min(least, bound)
	}
	return math.Exp(least)
}
