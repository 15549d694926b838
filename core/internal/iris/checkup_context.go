package iris

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/llm"
	"touchstone/core/remedy"
)

// The places of the planted words.
const (
	atStart = iota
	atMiddle
	atEnd
)

// wholeShare is the least share of its expected count that a whole prompt has. Hosts of one model count a little
// differently.
const wholeShare = 0.75

func (r checkupResult) recalled(place int) bool {
	return strings.Contains(strings.ToLower(r.reply.Text), r.planted[place])
}

func (r checkupResult) recalledAll() bool {
	return r.recalled(atStart) && r.recalled(atMiddle) && r.recalled(atEnd)
}

// isEveryTry reports whether there are enough results to blame the endpoint, and all of them pass the test.
func isEveryTry(results []checkupResult, test func(checkupResult) bool) bool {
	return len(results) >= tries && len(resultsWhere(results, test)) == len(results)
}

// checkContext judges whether a long prompt arrives whole. Words that come back prove that it does. Words that do
// not may be a weak model's fault, so a refusal needs counts that fall short, or an end that is lost every time by a
// model that otherwise does the task.
func (f *checkupScript) checkContext() (core.CheckState, string) {
	all := f.resultsFor(forLong)
	long := resultsWhere(all, checkupResult.reachedModel)
	size := fmt.Sprintf("a prompt of about %d tokens", f.Context)
	if len(long) == 0 {
		return core.CheckNotMade, fmt.Sprintf("There was no answer to %s: %s. %s sets its length.", size,
			all[0].failure, remedy.Context)
	}
	line, counted := f.fitCounts(forMedium)
	counted = counted && line.perByte >= leastSlope && slices.ContainsFunc(long, checkupResult.hasCount)
	fallsShort := func(r checkupResult) bool {
		return counted && r.hasCount() && r.tokensIn() < wholeShare*line.at(len(r.Prompt)) && !r.recalledAll()
	}
	cut := resultsWhere(long, fallsShort)
	switch {
	case isEveryTry(long, fallsShort):
		return core.CheckFailed, fmt.Sprintf("Long prompts are cut: %.0f tokens were counted of about %.0f, "+
			"and planted words did not come back, in %d tries.", cut[0].tokensIn(), line.at(len(cut[0].Prompt)), tries)
	case len(cut) > 0:
		return core.CheckNoted, fmt.Sprintf("%d of %d long prompts seem cut: %.0f tokens were counted of about %.0f.",
			len(cut), len(long), cut[0].tokensIn(), line.at(len(cut[0].Prompt)))
	case slices.ContainsFunc(long, checkupResult.recalledAll):
		return core.CheckPassed, fmt.Sprintf("Words planted at the start, middle and end of %s came back.", size)
	case isEveryTry(f.resultsFor(forShort), checkupResult.recalledAll):
		return f.judgeLostWords(long, size)
	}
	why := "The model does not repeat planted words even from a short prompt"
	if slices.ContainsFunc(f.resultsFor(forShort), checkupResult.isEmpty) {
		why = "Answers were empty even for a short prompt (" + moreRoom() + ")"
	}
	if counted {
		return core.CheckNotMade, fmt.Sprintf("%s. By the endpoint's own count, %s arrived whole.", why, size)
	}
	return core.CheckNotMade, why + ", and there are no counts to go by."
}

// judgeLostWords judges long prompts whose words did not all come back, from a model that repeats those of short ones.
func (f *checkupScript) judgeLostWords(long []checkupResult, size string) (core.CheckState, string) {
	for _, end := range []struct {
		name       string
		lost, kept int
	}{{"start", atStart, atEnd}, {"end", atEnd, atStart}} {
		if isEveryTry(long, func(r checkupResult) bool {
			return !r.reply.Truncated && !r.recalled(end.lost) && r.recalled(end.kept)
		}) {
			return core.CheckFailed, fmt.Sprintf("The %s of %s is lost: in %d tries the word planted there never came "+
				"back, though the one at the other end always did, as did all those of short prompts.",
				end.name, size, tries)
		}
	}
	if slices.ContainsFunc(long, checkupResult.isEmpty) {
		return core.CheckNotMade, fmt.Sprintf("Answers to %s were empty (%s).", size, moreRoom())
	}
	return core.CheckNoted, fmt.Sprintf("Words planted in %s did not all come back, though those of short prompts "+
		"did. Either it is cut, or the model is weak at that length.", size)
}

func (r checkupResult) isEmpty() bool { return r.reply.Cause == llm.CauseEmpty }

// moreRoom says how to get answers from a model whose reasoning uses the whole cap.
func moreRoom() string {
	return fmt.Sprintf("raise %s, or lower %s", remedy.MaxTokens, remedy.Reasoning)
}
