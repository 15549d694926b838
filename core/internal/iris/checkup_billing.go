package iris

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"touchstone/core"
)

// Tokens for each byte of the filler. Common tokenizers make about 0.2.
const (
	// Below leastSlope, counts do not follow the prompt.
	leastSlope = 0.05
	// Above usualSlope they are inflated, or come from a tiny vocabulary.
	usualSlope = 0.4
	// Above mostSlope even a vocabulary of bytes does not explain them.
	mostSlope = 1.4
)

// countLine is a line through the prompt counts: inflation makes it steep, and a hidden prompt lifts it.
type countLine struct{ perByte, fixed float64 }

func (l countLine) at(bytes int) float64 { return l.fixed + l.perByte*float64(bytes) }

func (r checkupResult) hasCount() bool { return r.reply.Reported.Input > 0 }

// middleOf returns the lower median of a value of the results, which must not be empty.
func middleOf(results []checkupResult, value func(checkupResult) float64) float64 {
	values := make([]float64, len(results))
	for i, r := range results {
		values[i] = value(r)
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

func (r checkupResult) bytesSent() float64 { return float64(len(r.Prompt)) }
func (r checkupResult) tokensIn() float64  { return float64(r.reply.Reported.Input) }

// fitCounts returns the line from the short prompts' counts, at the median slope to those of the given purposes.
// It reports false if either end has no count.
func (f *checkupScript) fitCounts(to ...purpose) (countLine, bool) {
	short := resultsWhere(f.resultsFor(forShort), checkupResult.hasCount)
	longer := resultsWhere(f.resultsFor(to...), checkupResult.hasCount)
	if len(short) == 0 || len(longer) == 0 {
		return countLine{}, false
	}
	bytes, tokens := middleOf(short, checkupResult.bytesSent), middleOf(short, checkupResult.tokensIn)
	slope := max(middleOf(longer, func(r checkupResult) float64 {
		return (r.tokensIn() - tokens) / (r.bytesSent() - bytes)
	}), 0)
	return countLine{slope, max(tokens-slope*bytes, 0)}, true
}

// overBytes reports whether a prompt was counted above what any tokenizer makes of it. SentencePiece spells a space
// in three bytes, each of which a tiny vocabulary counts.
func (r checkupResult) overBytes() bool {
	sent := r.Request()
	return r.reply.Reported.Input > mostInput(spelledBytes(sent), sent.CallTool)
}

// overCap judges only answers, since a failure keeps neither its text nor its count of reasoning.
func (r checkupResult) overCap() bool {
	return r.answered() && isOverCap(r.reply.Reported, r.shown(), r.MaxTokens)
}

func (f *checkupScript) isOverbilled() bool {
	return slices.ContainsFunc(f.results, func(r checkupResult) bool { return r.overBytes() || r.overCap() })
}

// checkBilling sets the reported counts against the bytes that were sent, and against the cap.
func (f *checkupScript) checkBilling() (core.CheckState, string) {
	if f.isOverbilled() {
		return core.CheckFailed, strings.TrimSpace(f.inputOverbilling() + " " + f.outputOverbilling())
	}
	line, ok := f.fitCounts(forMedium)
	switch {
	case !slices.ContainsFunc(f.results, checkupResult.hasCount):
		return core.CheckNotMade, "The replies report no prompt counts, which an honest endpoint may do."
	case !ok:
		return core.CheckNotMade, "No count is too high, but too few lengths of prompt were counted to fit a line."
	}
	seen := fmt.Sprintf("Prompts count %.2f tokens a byte plus a fixed %.0f", line.perByte, line.fixed)
	if long, ok := f.fitCounts(forLong); ok && long.perByte > max(usualSlope, 1.5*line.perByte) {
		return core.CheckNoted, fmt.Sprintf("%s, but long ones %.2f a byte.", seen, long.perByte)
	}
	switch unseen := f.unseenOutput(); {
	case line.perByte < leastSlope:
		return core.CheckNotMade, "The prompt counts do not grow with the prompt, so they say nothing."
	case line.perByte > usualSlope:
		return core.CheckNoted, seen + ". Common tokenizers make about 0.2 a byte: either the counts are inflated, " +
			"or the model has a tiny vocabulary."
	case line.fixed > ownPromptTokens:
		return core.CheckNoted, seen + ", which is more than a model's own prompt usually takes."
	case unseen > markTokens:
		return core.CheckNoted, fmt.Sprintf("%s. A usual answer counts at least %.0f tokens that it does not show: "+
			"reasoning, or padding.", seen, unseen)
	}
	return core.CheckPassed, seen + ", and no output count is beyond both cap and text."
}

// unseenOutput returns how many output tokens a usual answer has that are neither text nor counted as reasoning.
func (f *checkupScript) unseenOutput() float64 {
	answers := resultsWhere(f.results, checkupResult.answered)
	if len(answers) == 0 {
		return 0
	}
	return middleOf(answers, func(r checkupResult) float64 {
		return float64(unseenTokens(r.reply.Reported, r.shown()) - r.reply.Reported.Reasoning)
	})
}

// inputOverbilling words the prompt counts that are too high, if any are.
func (f *checkupScript) inputOverbilling() string {
	over := resultsWhere(f.results, checkupResult.overBytes)
	if len(over) == 0 {
		return ""
	}
	example := fmt.Sprintf("%d bytes were billed as %d tokens", over[0].Request().PromptBytes(),
		over[0].reply.Reported.Input)
	switch line, ok := f.fitCounts(forMedium); {
	case ok && line.perByte > mostSlope:
		return fmt.Sprintf("Prompt counts are inflated: %.2f tokens a byte, where common tokenizers make about 0.2.",
			line.perByte)
	case ok && line.fixed > ownPromptTokens && line.perByte <= usualSlope:
		return fmt.Sprintf("A hidden prompt of about %.0f tokens is billed with each request: %s.", line.fixed, example)
	}
	return fmt.Sprintf("%d of %d prompts count more tokens than their bytes allow: %s.", len(over), len(f.results),
		example)
}

// outputOverbilling words the output counts that are too high, if any are.
func (f *checkupScript) outputOverbilling() string {
	over := resultsWhere(f.results, checkupResult.overCap)
	if len(over) == 0 {
		return ""
	}
	return fmt.Sprintf("An answer of %d bytes under a cap of %d tokens was billed as %d.", len(over[0].shown()),
		over[0].MaxTokens, over[0].reply.Reported.Output)
}

// promptCounts returns the size and the count of the prompts of each length.
func (f *checkupScript) promptCounts() []core.PromptCount {
	groups := [][]checkupResult{f.resultsFor(forShort), f.resultsFor(forLong)}
	groups = slices.AppendSeq(groups, slices.Chunk(f.resultsFor(forMedium), 1))
	byBytes := map[int]int{}
	for _, group := range groups {
		if group = resultsWhere(group, checkupResult.reachedModel); len(group) > 0 {
			byBytes[int(middleOf(group, checkupResult.bytesSent))] = int(middleOf(group, checkupResult.tokensIn))
		}
	}
	counts := []core.PromptCount{}
	for _, bytes := range slices.Sorted(maps.Keys(byBytes)) {
		counts = append(counts, core.PromptCount{Bytes: bytes, Tokens: byBytes[bytes]})
	}
	return counts
}

// reachedModel reports whether a reply came, if only an empty one with its count.
func (r checkupResult) reachedModel() bool { return r.answered() || r.hasCount() }
