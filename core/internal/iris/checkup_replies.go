package iris

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/llm"
)

// leastRepeats is how many replies to one prompt it takes to say that they are alike or that they vary.
const leastRepeats = 8

// checkNames counts the replies by the model that they name. A deployment or a router may go by any name, so
// only one that is plainly another model's refuses.
func (f *checkupScript) checkNames() (core.CheckState, string) {
	named := map[string]int{}
	for _, r := range f.results {
		if r.reply.Model != "" {
			named[r.reply.Model]++
		}
	}
	_, total := commonestFirst(named)
	others := otherNames(named, f.Claimed)
	switch _, n := commonestFirst(others); {
	case total == 0:
		return core.CheckNotMade, "No reply names a model."
	case n > 0:
		state := core.CheckNoted
		for name := range others {
			if isPlainlyOther(f.Claimed, name) {
				state = core.CheckFailed
			}
		}
		return state, fmt.Sprintf("%d of %d replies name another model than %s: %s.", n, total, f.Claimed,
			listTally(others))
	}
	return core.CheckPassed, fmt.Sprintf("The replies name the model that was asked for: %s.", listTally(named))
}

// checkBackends looks for several providers, or several counts of one prompt.
func (f *checkupScript) checkBackends() (core.CheckState, string) {
	providers, counts := map[string]int{}, map[int]int{}
	for _, r := range f.results {
		if r.reply.Provider != "" {
			providers[r.reply.Provider]++
		}
		if r.hasCount() && (r.purpose == forRepeat || r.purpose == forStream) {
			counts[r.reply.Reported.Input]++
		}
	}
	const meaning = "More than one back end answers, as it may behind an honest router"
	switch values, total := commonestFirst(counts); {
	case len(providers) > 1:
		return core.CheckNoted, fmt.Sprintf("%s: the replies name %s.", meaning, listTally(providers))
	case len(values) > 1:
		return core.CheckNoted, fmt.Sprintf("%s: one prompt was counted as %s.", meaning, listCounts(counts))
	case total < leastRepeats:
		return core.CheckNotMade, "There are too few token counts to tell back ends apart."
	default:
		return core.CheckPassed, fmt.Sprintf("One prompt was counted as %d tokens all %d times.", values[0], total)
	}
}

// checkCache looks for the signs of a cache, and for an open question that always gets the same answer.
func (f *checkupScript) checkCache() (core.CheckState, string) {
	cached := resultsWhere(f.results, func(r checkupResult) bool { return r.reply.Cause == llm.CauseCached })
	if len(cached) > 0 {
		return core.CheckNoted, fmt.Sprintf("In %d of %d replies, %s.", len(cached), len(f.results), cached[0].failure)
	}
	var texts []string
	for _, r := range resultsWhere(f.resultsFor(forRepeat), checkupResult.answered) {
		texts = append(texts, r.reply.Text)
	}
	switch _, most := mostRepeated(texts); {
	case len(texts) < leastRepeats:
		return core.CheckNotMade, fmt.Sprintf("Too few answers had any text (%s).", moreRoom())
	case isFrozen([][]string{texts}):
		return core.CheckNoted, fmt.Sprintf("An open question got the same text %d times of %d: a cache, "+
			"temperature 0, or a model that hardly varies.", most, len(texts))
	}
	return core.CheckPassed, fmt.Sprintf("An open question got %d different texts in %d answers.", len(tallyOf(texts)),
		len(texts))
}

// calledTool reports whether the reply calls the tool that was asked for, with its argument.
func (r checkupResult) calledTool() bool {
	var arguments map[string]json.RawMessage
	return r.reply.Call.Name == llm.OrderTool && json.Unmarshal([]byte(r.reply.Call.Arguments), &arguments) == nil &&
		arguments[llm.OrderArgument] != nil
}

// checkTools judges whether tool calls work. A weak model may make none, so a refusal needs counts which show that
// the tools never reached it.
func (f *checkupScript) checkTools() (core.CheckState, string) {
	all, without := f.resultsFor(forTools), f.resultsFor(forNoTools)[0]
	line, counted := f.fitCounts(forMedium)
	dropped := func(r checkupResult) bool {
		return r.answered() && r.reply.Call.Name == "" && r.hasCount() && without.hasCount() &&
			r.tokensIn() <= without.tokensIn()+markTokens
	}
	switch {
	case slices.ContainsFunc(all, checkupResult.calledTool):
		return core.CheckPassed, "A tool call came back, with its argument."
	case !slices.ContainsFunc(all, checkupResult.answered):
		return core.CheckNoted, fmt.Sprintf("Requests with tools got no answer: %s.", all[0].failure)
	case counted && line.perByte >= leastSlope && isEveryTry(all, dropped):
		return core.CheckFailed, fmt.Sprintf("Tools are dropped without an error: no call came in %d tries, and the "+
			"prompt counts %.0f tokens with them and %.0f without.", tries, all[0].tokensIn(), without.tokensIn())
	}
	return core.CheckNoted, fmt.Sprintf("No valid tool call came in %d tries. Either tools are dropped, or the model "+
		"cannot use them.", len(all))
}

// checkStream judges whether streams work. It blames them only if the plain requests between them went through.
func (f *checkupScript) checkStream() (core.CheckState, string) {
	all := f.resultsFor(forStream)
	answers := resultsWhere(all, checkupResult.answered)
	streams := resultsWhere(answers, func(r checkupResult) bool { return r.reply.Sent.Stream && !r.reply.Unstreamed })
	plainWork := isEveryTry(f.resultsFor(forRepeat), func(r checkupResult) bool { return r.answered() && r.calls == 1 })
	switch {
	case len(streams) == len(all):
		return core.CheckPassed, fmt.Sprintf("All %d streams arrived whole.", len(all))
	case plainWork && isEveryTry(all, checkupResult.isBroken):
		return core.CheckFailed, fmt.Sprintf("All %d streams broke, while plain requests worked: %s.", len(all),
			all[0].failureDetail())
	case len(answers) == len(all) && slices.ContainsFunc(all, func(r checkupResult) bool { return r.reply.Unstreamed }):
		return core.CheckNoted, "A request for a stream is answered in one piece."
	case len(answers) == len(all):
		return core.CheckNoted, "Requests for a stream are rejected."
	}
	failed := resultsWhere(all, func(r checkupResult) bool { return !r.answered() })
	state := core.CheckNoted
	if slices.ContainsFunc(f.resultsFor(forRepeat), func(r checkupResult) bool {
		return r.reply.Cause == failed[0].reply.Cause
	}) {
		state = core.CheckNotMade // plain requests fail in the same way
	}
	return state, fmt.Sprintf("%d of %d streams gave no answer: %s.", len(failed), len(all), failed[0].failure)
}

// isBroken reports whether a reply was cut off, garbled or empty, as opposed to openly turned down.
func (r checkupResult) isBroken() bool {
	return slices.Contains([]llm.Cause{llm.CauseNetwork, llm.CauseMalformed, llm.CauseEmpty}, r.reply.Cause)
}

// failureDetail returns the evidence of a failure, without the words for its cause.
func (r checkupResult) failureDetail() string {
	_, detail, _ := strings.Cut(r.failure, " (")
	return strings.TrimSuffix(detail, ")")
}
