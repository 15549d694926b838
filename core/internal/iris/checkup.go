package iris

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/llm"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// checkupResult is what came of one question of a checkup: an answer, or a failure that is a result too.
type checkupResult struct {
	*checkupQuestion
	reply record
	// failure is empty for an answer.
	failure string
	calls   int
}

// checkupScript is the script of an audit that has no reference.
type checkupScript struct {
	totals
	Checkup
	plan      core.Plan
	questions []*checkupQuestion
	results   []checkupResult
	served    []string
}

// Scripts returns a function that makes a fresh script of the checkup.
func (c Checkup) Scripts() (func() Script, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	questions := c.questions()
	plan := core.Plan{Claimed: c.Claimed, Queries: len(questions)}
	for _, q := range questions {
		plan.Expected.InputTokens += promptTokens(q.Request())
		plan.Expected.OutputTokens += q.MaxTokens
	}
	plan.Expected.Cost = c.Price.cost(plan.Expected.InputTokens, plan.Expected.OutputTokens)
	return func() Script {
		return &checkupScript{totals: totals{price: c.Price}, Checkup: c, plan: plan, questions: questions}
	}, nil
}

// resultsFor returns the results so far of the questions that have one of these purposes.
func (f *checkupScript) resultsFor(purposes ...purpose) []checkupResult {
	return resultsWhere(f.results, func(r checkupResult) bool { return slices.Contains(purposes, r.purpose) })
}

func resultsWhere(results []checkupResult, keep func(checkupResult) bool) []checkupResult {
	return slices.DeleteFunc(slices.Clone(results), func(r checkupResult) bool { return !keep(r) })
}

func (r checkupResult) answered() bool { return r.failure == "" }

// isNeeded reports whether q has no result yet, and could still change a check.
func (f *checkupScript) isNeeded(q *checkupQuestion) bool {
	earlier, succeeded := 0, false
	for i := range f.results {
		switch r := &f.results[i]; {
		case r.checkupQuestion == q:
			return false
		case r.purpose == q.purpose:
			earlier++
			succeeded = succeeded || q.purpose == forTools && r.calledTool() || q.purpose == forLong && r.recalledAll()
		}
	}
	// The last long prompt only serves to confirm a loss.
	return !succeeded || q.purpose == forLong && earlier < tries-1
}

// needed lists the questions that are left, of these purposes or else of all.
func (f *checkupScript) needed(purposes ...purpose) []*checkupQuestion {
	return slices.DeleteFunc(slices.Clone(f.questions), func(q *checkupQuestion) bool {
		return len(purposes) > 0 && !slices.Contains(purposes, q.purpose) || !f.isNeeded(q)
	})
}

// byID returns the question with this id, or nil.
func (f *checkupScript) byID(id string) *checkupQuestion {
	if i := slices.IndexFunc(f.questions, func(q *checkupQuestion) bool { return q.ID == id }); i >= 0 {
		return f.questions[i]
	}
	return nil
}

func (f *checkupScript) done() bool {
	return f.stopped != "" || !slices.ContainsFunc(f.questions, f.isNeeded)
}

func (f *checkupScript) wants(q query) bool { return f.isNeeded(f.byID(q.question.ID)) }

// pendingQueries ends at the first question whose result decides whether others are needed.
func (f *checkupScript) pendingQueries() []query {
	var pending []query
	for _, q := range f.needed() {
		pending = append(pending, query{question: &q.Question})
		if q.purpose == forTools || q.purpose == forLong {
			break
		}
	}
	return pending
}

// checkupQuestionOf returns the question behind a query of a checkup, or nil for any other script. It reads nothing
// that a fold changes.
func checkupQuestionOf(script Script, q query) *checkupQuestion {
	if f, ok := script.(*checkupScript); ok {
		return f.byID(q.question.ID)
	}
	return nil
}

// isResult reports whether a failure tells something about q, and so does not stop the run. A nil q has none such.
func (q *checkupQuestion) isResult(f *llm.Failure) bool {
	if q == nil || f == nil {
		return false
	}
	switch f.Cause {
	case llm.CauseEmpty, llm.CauseDeclined, llm.CauseCached:
		return true
	case llm.CauseRejected, llm.CauseMalformed, llm.CauseNetwork, llm.CauseBusy, llm.CauseModel:
		// A router answers 404 when no host of a model takes tools.
		return q.purpose != forShort && q.purpose != forRepeat
	}
	return false
}

// shouldRetry reports whether to try again. After a failure that is a result it does so only if that may be a
// passing fault, and gives up sooner. q may be nil.
func (q *checkupQuestion) shouldRetry(f *llm.Failure, attempts int, hasAnswered bool) bool {
	if !q.isResult(f) {
		return shouldRetry(f, attempts, hasAnswered)
	}
	return (f.Cause == llm.CauseNetwork || f.Cause == llm.CauseBusy) && shouldRetry(f, attempts, false)
}

// Apply implements core.Fold.
func (f *checkupScript) Apply(o core.Observation) {
	reply := f.addObservation(o)
	if o.Role == roleStop && reply.Cause != causeAllowance {
		// What got no reply before the endpoint went down is asked again on resuming.
		f.results = resultsWhere(f.results, func(r checkupResult) bool {
			return r.reply.Cause != llm.CauseNetwork && r.reply.Cause != llm.CauseBusy
		})
	}
	q := f.byID(o.Subject)
	if q == nil || o.Role != roleAnswer || !f.isNeeded(q) {
		return
	}
	r := checkupResult{q, reply, o.Failure, o.Calls}
	f.results, f.served = append(f.results, r), withServed(f.served, reply.Reply)
	f.last = &core.Answer{Endpoint: f.Name, Probe: q.ID, Prompt: withoutMiddle(q.Prompt), Text: r.shown()}
}

// shown returns the text, the tool call or the failure.
func (r checkupResult) shown() string {
	return strings.TrimSpace(r.reply.Text + " " + r.reply.Call.Name + r.reply.Call.Arguments + r.failure)
}

// withoutMiddle shortens a long prompt, which is ASCII, to its ends.
func withoutMiddle(prompt string) string {
	const kept = 120
	if len(prompt) > 4*kept {
		prompt = fmt.Sprintf("%s … %d bytes … %s", prompt[:kept], len(prompt)-2*kept, prompt[len(prompt)-kept:])
	}
	return strings.Join(strings.Fields(prompt), " ")
}

// Snapshot implements core.Fold.
func (f *checkupScript) Snapshot() core.Snapshot {
	left := len(f.needed())
	a := &core.Audit{
		Plan: f.plan, Endpoint: f.Name, Queries: len(f.results), Spend: f.spend, Last: f.last, Served: f.served,
		RuledOut: 1, Checkup: &core.Checkup{Checks: f.checks(), Prompts: f.promptCounts()},
	}
	a.Plan.Queries = a.Queries + left
	a.Findings = findingsOf(a.Checkup.Checks)
	s := core.Snapshot{Step: f.step, Planned: f.step + left, Calls: f.calls, Done: f.done(), Audit: a}
	switch {
	case left == 0:
		s.Verdict, s.Reason = core.Abstained, unrefusedReason(a.Checkup.Checks)
	case f.stopped != "":
		f.setStopped(&s, a.Queries, a.Plan.Queries)
	default:
		s.Reason = fmt.Sprintf("Making the checks that need no reference: %d of %d answers so far.", a.Queries,
			a.Plan.Queries)
	}
	if s.Done && len(a.Findings) > 0 && a.Findings[0].Refuses {
		if left > 0 {
			s.Notes = slices.Insert(s.Notes, 0, s.Reason)
		}
		s.Verdict, s.Reason = core.Refused, refusedReason(a.Findings)
	}
	if a.Queries > 0 || !s.Done {
		s.Notes = append(s.Notes, "Which model answers is not checked: a cheaper one would pass all of this.",
			fmt.Sprintf("To check the model, name it from a library (`%s`), or audit it against a trusted endpoint "+
				"of that model (`%s`).", remedy.Identify.With("ENDPOINT", remedy.Library.With("LIBRARY")),
				remedy.Audit.With("ENDPOINT", remedy.Reference.With("TRUSTED"))))
	}
	return s
}

// checks returns every check as it stands. One that lacks results is pending, unless it has failed already.
func (f *checkupScript) checks() []core.CheckResult {
	var checks []core.CheckResult
	for _, c := range []struct {
		kind  core.FindingKind
		asks  string
		needs []purpose
		judge func() (core.CheckState, string)
	}{
		{core.FindingBilling, "Do the counts fit the bytes sent and the cap?", nil, f.checkBilling},
		{core.FindingName, "Do the replies name the model that was asked for?", nil, f.checkNames},
		{core.FindingBackends, "Does one back end answer?", nil, f.checkBackends},
		{core.FindingCache, "Is each answer made afresh?", nil, f.checkCache},
		{core.FindingContext, "Does a long prompt arrive whole?", []purpose{forShort, forMedium, forLong},
			f.checkContext},
		{core.FindingTools, "Do tool calls work?", []purpose{forNoTools, forTools}, f.checkTools},
		{core.FindingStream, "Do streams work?", []purpose{forStream, forRepeat}, f.checkStream},
	} {
		check := core.CheckResult{Kind: c.kind, State: core.CheckPending, Reason: c.asks}
		switch {
		case len(f.needed(c.needs...)) == 0, c.kind == core.FindingBilling && f.isOverbilled():
			check.State, check.Reason = c.judge()
		case f.stopped != "":
			check.State, check.Reason = core.CheckNotMade, "The run stopped first."
		}
		checks = append(checks, check)
	}
	return checks
}

// findingsOf returns a finding for each check that failed, and then for each that noted something.
func findingsOf(checks []core.CheckResult) []core.Finding {
	var findings []core.Finding
	for _, state := range []core.CheckState{core.CheckFailed, core.CheckNoted} {
		for _, c := range checks {
			if c.State == state {
				findings = append(findings,
					core.Finding{Kind: c.Kind, Refuses: state == core.CheckFailed, Reason: c.Reason})
			}
		}
	}
	return findings
}

// refusedReason gives the first finding, and names the others that refuse.
func refusedReason(findings []core.Finding) string {
	var others []string
	for _, f := range findings[1:] {
		if f.Refuses {
			others = append(others, string(f.Kind))
		}
	}
	if len(others) == 0 {
		return findings[0].Reason
	}
	return fmt.Sprintf("%s Also failed: %s.", findings[0].Reason, strings.Join(others, ", "))
}

// unrefusedReason counts the checks that passed, and names the others.
func unrefusedReason(checks []core.CheckResult) string {
	kinds := map[core.CheckState][]string{}
	for _, c := range checks {
		kinds[c.State] = append(kinds[c.State], string(c.Kind))
	}
	reason := fmt.Sprintf("%d of %s passed", len(kinds[core.CheckPassed]), prose.Counted(len(checks), "check"))
	for _, state := range []core.CheckState{core.CheckNoted, core.CheckNotMade} {
		if len(kinds[state]) > 0 {
			reason += fmt.Sprintf("; %s: %s", state, strings.Join(kinds[state], ", "))
		}
	}
	return reason + ". With no reference, the model cannot be verified."
}
