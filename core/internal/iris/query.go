package iris

import (
	"context"
	"errors"
	"fmt"
	"time"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/llm"
)

// How hard one query is tried. An endpoint that has not answered yet gets
// fewer attempts, so that a wrong URL is reported at once.
const (
	firstAttempts   = 6
	laterAttempts   = 10
	networkAttempts = 3
	// maxAdaptations is how many attempts are not counted, because they showed how the endpoint wants to be asked.
	maxAdaptations = 8
	firstBackoff   = 200 * time.Millisecond
	maxBackoff     = 8 * time.Second
	// maxRetryAfter is the longest Retry-After that is waited for.
	maxRetryAfter = 2 * time.Minute
)

// backoff is the wait between attempts at an endpoint that is busy or out of reach.
var backoff = failure.Backoff{
	First: firstBackoff, Max: maxBackoff, MaxRequested: maxRetryAfter,
	Applies: func(err error) bool { return errors.Is(err, failure.Throttled) || errors.Is(err, failure.Closed) },
}

// query is one answer that a run needs.
type query struct {
	endpoint int
	question *Question
	// free holds the free shapes to send it in.
	free llm.Shape
}

// outcome is what came of a query, over all its attempts.
type outcome struct {
	query
	record
	calls   int
	at      time.Time
	elapsed time.Duration
	err     error
	// checkup is set for a question of a checkup, whose failure may be its result.
	checkup *checkupQuestion
}

// askWithRetries sends a query until there is an answer or a reason to stop. Cancelling retries starts
// no further attempt, and cancelling calls also drops the one in flight.
func (r *Run) askWithRetries(calls, retries context.Context, q query, client llm.Client, hasAnswered bool) outcome {
	out := outcome{query: q, at: time.Now(), checkup: checkupQuestionOf(r.script, q)}
	adapted := 0
	out.err = failure.Retry(retries, backoff, func(int) (bool, error) {
		err := r.attempt(calls, retries, client, &out)
		f := llm.AsFailure(err)
		if f != nil && f.Cause == llm.CauseParamStyle && adapted < maxAdaptations {
			adapted++
		}
		return out.checkup.shouldRetry(f, out.calls-adapted, hasAnswered), err
	})
	out.elapsed = time.Since(out.at)
	return out
}

// attempt makes one call, within the rate limit and the allowance, and adds its reply and usage to
// out.
func (r *Run) attempt(calls, retries context.Context, client llm.Client, out *outcome) error {
	request := out.request()
	if out.checkup != nil {
		request = out.checkup.Request()
	}
	if r.access.Limiter != nil {
		if err := r.access.Limiter.Wait(retries); err != nil {
			return err
		}
	}
	err := r.meter.reserve(retries, request)
	if request.Shape.LargeCap && errors.Is(err, ErrAllowance) {
		request.Shape.LargeCap = false // what is left may yet pay for the question's own cap
		err = r.meter.reserve(retries, request)
	}
	if err != nil {
		return err
	}
	reply, err := client.Ask(calls, request)
	out.Reported = reply.Report().Counts
	if r.access.Recorded {
		reply.Usage = llm.Usage{} // it was paid for when it was recorded
	} else if err == nil && reply.Usage == (llm.Usage{}) {
		reply.Usage = llm.Usage{Input: promptTokens(request), Output: 1 + len(reply.Text)/bytesPerToken}
	}
	r.meter.release(request, reply.Usage)
	reply.Input, reply.Output = reply.Input+out.Input, reply.Output+out.Output
	out.Reply = reply
	out.calls++
	if err == nil {
		err = r.checkFormat(out.question, reply.Text)
	}
	if failure := llm.AsFailure(err); failure != nil {
		switch failure.Cause {
		case llm.CauseEmpty:
			out.Empty++
		case llm.CauseDeclined, llm.CauseOffFormat:
			out.Declined++
		case llm.CauseCached:
			out.Cached++
		case llm.CauseExhausted, llm.CauseOtherPrompt:
			out.calls--
		}
	}
	return err
}

// shouldRetry reports whether to try again after so many attempts, of which f
// is the last one's failure or nil. When it gives up, it adds why to f.
func shouldRetry(f *llm.Failure, attempts int, hasAnswered bool) bool {
	if f == nil || !f.Retryable() {
		return false
	}
	limit := firstAttempts
	switch {
	case hasAnswered:
		limit = laterAttempts
	case f.Cause == llm.CauseNetwork:
		limit = networkAttempts
	}
	switch {
	case f.RetryAfter > maxRetryAfter:
		f.Detail += fmt.Sprintf("; it asks for a wait of %s", f.RetryAfter.Round(time.Second))
		return false
	case attempts >= limit:
		f.Detail += fmt.Sprintf("; tried %d times", attempts)
		return false
	}
	return true
}

// withRemedy gives a failed outcome its cause and remedy, and returns its error with the name of the
// endpoint that failed.
func (out *outcome) withRemedy(endpoint string) error {
	if errors.Is(out.err, ErrAllowance) {
		out.Cause, out.Remedy = causeAllowance, "resuming allows as much again"
		return core.WithRemedy(out.err, out.Remedy)
	}
	out.Remedy = core.Remedy(out.err)
	if failure := llm.AsFailure(out.err); failure != nil {
		out.Cause, out.Remedy = failure.Cause, failure.Remedy()
	}
	return core.WithRemedy(fmt.Errorf("%s: %w", endpoint, out.err), out.Remedy)
}
