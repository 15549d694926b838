package failure

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"
)

// Backoff says how long to wait after a failed call. The zero value never waits.
type Backoff struct {
	// First is the wait after one failure. It doubles with each further one, up to Max.
	First, Max time.Duration
	// Applies selects the failures that are waited after even if the endpoint asks for no wait.
	Applies func(error) bool
	// MaxRequested bounds the wait that an endpoint may ask for.
	MaxRequested time.Duration
}

// waitRequester is an error that carries the wait that the endpoint asked for, or zero.
type waitRequester interface {
	error
	RequestedWait() time.Duration
}

// Delay returns the wait after err, which is the last of so many failures in a row.
func (b Backoff) Delay(err error, failures int) time.Duration {
	if e, ok := errors.AsType[waitRequester](err); ok && e.RequestedWait() > 0 {
		return min(e.RequestedWait(), b.MaxRequested)
	}
	if b.Applies == nil || !b.Applies(err) {
		return 0
	}
	wait := b.First
	for ; failures > 1 && wait < b.Max; failures-- {
		wait *= 2
	}
	return min(wait, b.Max)
}

// Retry calls attempt with 1, 2, 3 and so on for as long as it returns true,
// and waits between the calls as b says for the error. It returns the last
// attempt's error, or ctx's if that ends before an attempt that was asked for.
func Retry(ctx context.Context, b Backoff, attempt func(n int) (again bool, err error)) error {
	for n := 1; ; n++ {
		again, err := attempt(n)
		if !again {
			return err
		}
		if err := Sleep(ctx, b.Delay(err, n)); err != nil {
			return err
		}
	}
}

// Sleep waits for d. It returns ctx's error if that has ended or ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	if err := ctx.Err(); err != nil || d <= 0 {
		return err
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// MaxRetryAfter is where a requested wait is cut, so that it cannot overflow.
const MaxRetryAfter = 24 * time.Hour

// RetryAfter returns the wait that a response's headers ask for, in
// milliseconds, in seconds or as a date. It is zero if they ask for none.
func RetryAfter(h http.Header, now time.Time) time.Duration {
	for _, form := range []struct {
		header string
		unit   time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, err := strconv.ParseFloat(h.Get(form.header), 64); err == nil && n > 0 {
			return time.Duration(min(n*float64(form.unit), float64(MaxRetryAfter)))
		}
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return min(max(at.Sub(now), 0), MaxRetryAfter)
	}
	return 0
}
