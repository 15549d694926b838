// Package counts tests whether an endpoint reports the token counts of an enrolled model.
//
// It looks for groups of replies, such as those with one prompt count or with the longest outputs, that
// the suspect has and the enrolment all but lacks. The groups are made from both samples pooled, so for
// an honest suspect the number of enrolled replies in each is hypergeometric, and nothing is simulated.
// A group that is common in the enrolment is never evidence, since an honest endpoint may move traffic
// between its hosts.
package counts

import (
	"maps"
	"math"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/llm"
	"touchstone/core/internal/stats"
)

// An honest endpoint may report every prompt, or every output, as so many tokens longer or shorter.
const (
	maxPromptOffset = 16
	maxOutputOffset = 1
)

// The weights of the two counts, where the test of the text has 1. A count uses only as much of its
// weight as the pooled replies let it, which for an honest endpoint's prompts is seldom any.
const (
	promptWeight = 8
	outputWeight = 0.25
)

// Test compares one suspect's counts with the enrolled ones. A stratum holds the replies to requests
// that should count alike. A count of zero was not reported, and is left out.
type Test struct {
	prompts, outputs []stratum
	// hosts holds each stratum's outputs again, by the prompt count that came with them.
	hosts         []hosts
	logFactorials logFactorials
}

// stratum holds how often each count was reported.
type stratum struct{ enrolled, suspect tally }

type tally map[int]int

func (t tally) add(count int) {
	if count > 0 {
		t[count]++
	}
}

// hosts holds the tallies of output counts by prompt count, which is the only sign of a host.
type hosts struct{ enrolled, suspect map[int]tally }

func addOutput(byPrompt map[int]tally, u llm.Counts) {
	if byPrompt[u.Input] == nil {
		byPrompt[u.Input] = tally{}
	}
	byPrompt[u.Input].add(u.Output)
}

// New starts a test against the enrolled counts, which is by stratum.
func New(enrolled [][]llm.Counts) *Test {
	t := &Test{}
	for _, all := range enrolled {
		prompts, outputs := stratum{tally{}, tally{}}, stratum{tally{}, tally{}}
		h := hosts{map[int]tally{}, map[int]tally{}}
		for _, u := range all {
			addOutput(h.enrolled, u)
			prompts.enrolled.add(u.Input)
			outputs.enrolled.add(u.Output)
		}
		t.prompts, t.outputs, t.hosts = append(t.prompts, prompts), append(t.outputs, outputs), append(t.hosts, h)
	}
	return t
}

// Add takes what a reply of the suspect reported.
func (t *Test) Add(stratum int, u llm.Counts) {
	t.prompts[stratum].suspect.add(u.Input)
	t.outputs[stratum].suspect.add(u.Output)
	addOutput(t.hosts[stratum].suspect, u)
}

// Result is the outcome of a test.
type Result struct {
	// P is the p-value. Some offset must fit an honest suspect, so it is the largest over the offsets.
	P float64
	// Odd is the group of replies that speaks most against the suspect. It is empty if none does.
	Odd Group
}

// Group is a set of replies whose counts are rare in the enrolment.
type Group struct {
	// Output says that the output counts set it apart, and not the prompt counts.
	Output bool
	// Suspect of the suspect's OfSuspect counts are in the group, and Enrolled of the OfEnrolled enrolled.
	Suspect, OfSuspect, Enrolled, OfEnrolled int
	// Example is the commonest of the suspect's counts in the group, and Usual the commonest that was
	// enrolled for the same request.
	Example, Usual int
}

// Share estimates how many of the suspect's replies came from another source. That source may count
// as the enrolled model does at times, so there is only a lower bound.
func (g Group) Share() core.Interval {
	const tail = 0.025
	excess := func(suspect, enrolled float64) float64 { return max(suspect-enrolled, 0) / max(1-enrolled, 1e-9) }
	return core.Interval{
		Estimate: excess(float64(g.Suspect)/float64(g.OfSuspect), float64(g.Enrolled)/float64(g.OfEnrolled)),
		Low: excess(1-stats.BinomialUpperBound(g.OfSuspect-g.Suspect, g.OfSuspect, tail),
			stats.BinomialUpperBound(g.Enrolled, g.OfEnrolled, tail)),
		High: 1,
	}
}

// Alone tests the counts so far. Its cost grows with the distinct counts, and not with the replies. To
// save work, a p-value above unremarkable is given as 1.
func (t *Test) Alone() Result {
	const unremarkable = 0.2
	var best Result
	for prompt, output := range t.families {
		r := combine(prompt, output, 1, 0)
		if r.P > unremarkable {
			return Result{P: 1}
		}
		if r.P > best.P {
			best = r
		}
	}
	return best
}

// With returns the p-value of the counts together with the text of the same replies, whose own p-value
// is textP. Where the counts could not have refused, that is textP itself.
func (t *Test) With(textP float64) (p float64) {
	for prompt, output := range t.families {
		p = max(p, combine(prompt, output, textP, 1).P)
	}
	return p
}

// combine is a weighted Bonferroni test that charges each part only the chance that it really has of
// being as extreme as the most extreme one.
func combine(prompt, output family, textP, textWeight float64) Result {
	extreme, odd := prompt.p/promptWeight, prompt.odd
	if output.p/outputWeight < extreme {
		extreme, odd = output.p/outputWeight, output.odd
	}
	if textWeight > 0 {
		extreme = min(extreme, textP/textWeight)
	}
	if math.IsInf(extreme, 1) {
		return Result{P: 1}
	}
	p := textWeight*extreme + prompt.chance(promptWeight*extreme) + output.chance(outputWeight*extreme)
	return Result{min(max(p, smallest), 1), odd}
}

// families yields the tests of prompts and outputs under every honest explanation: each pair of offsets,
// with the outputs taken all together and host by host, since the hosts' shares may have changed.
func (t *Test) families(yield func(prompt, output family) bool) {
	var prompts []family
	offsets := promptOffsets(t.prompts)
	for _, offset := range offsets {
		prompts = append(prompts, t.promptFamily(offset))
	}
	for _, outputOffset := range []int{0, -maxOutputOffset, maxOutputOffset} {
		together := t.outputFamily(t.outputs, outputOffset)
		for i, prompt := range prompts {
			if !yield(prompt, together) {
				return
			}
			if byHost := t.outputsByHost(offsets[i]); byHost != nil {
				if !yield(prompt, t.outputFamily(byHost, outputOffset)) {
					return
				}
			}
		}
	}
}

// outputsByHost returns a stratum of outputs for each enrolled prompt count. It returns nil if no
// stratum was enrolled with more than one.
func (t *Test) outputsByHost(promptOffset int) (strata []stratum) {
	if !slices.ContainsFunc(t.prompts, func(s stratum) bool { return len(s.enrolled) > 1 }) {
		return nil
	}
	for i, h := range t.hosts {
		for _, prompt := range slices.Sorted(maps.Keys(t.prompts[i].enrolled)) {
			strata = append(strata, stratum{h.enrolled[prompt], h.suspect[prompt+promptOffset]})
		}
	}
	return strata
}

// promptOffsets returns zero, and the small offsets that turn some enrolled prompt count into one of
// the suspect's. Any other would explain no reply at all.
func promptOffsets(strata []stratum) []int {
	offsets := []int{0}
	for offset := -maxPromptOffset; offset <= maxPromptOffset; offset++ {
		if offset != 0 && slices.ContainsFunc(strata, func(s stratum) bool { return s.matches(offset) }) {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

func (s stratum) matches(offset int) bool {
	for count := range s.enrolled {
		if s.suspect[count+offset] > 0 {
			return true
		}
	}
	return false
}
