package failure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestKindOf(t *testing.T) {
	for want, err := range map[Kind]error{
		Other:    errors.New("throttled, but only in words"),
		Login:    New(Login, "the key has expired"),
		TooLarge: fmt.Errorf("%w: %w", Closed, TooLarge),
	} {
		if got := KindOf(err); got != want {
			t.Errorf("%v: got %q, want %q", err, got, want)
		}
	}
}

type asksToWait time.Duration

func (asksToWait) Error() string                  { return "wait" }
func (a asksToWait) RequestedWait() time.Duration { return time.Duration(a) }

func TestRetryWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := Backoff{First: time.Second, Max: 5 * time.Second, MaxRequested: time.Minute}
		b.Applies = func(err error) bool { return errors.Is(err, Throttled) }
		errs := []error{
			Throttled, Throttled, Closed, Throttled, asksToWait(9 * time.Second), asksToWait(time.Hour), Login,
		}
		var seconds []float64
		start := time.Now()
		err := Retry(t.Context(), b, func(n int) (bool, error) {
			seconds = append(seconds, time.Since(start).Seconds())
			return n < len(errs), errs[n-1]
		})
		if !errors.Is(err, Login) || !slices.Equal(seconds, []float64{0, 1, 3, 3, 8, 17, 77}) {
			t.Errorf("%v after attempts at %v s", err, seconds)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := Retry(ctx, b, func(int) (bool, error) { return true, Throttled }); !errors.Is(err, ctx.Err()) {
			t.Errorf("after the context ended: %v", err)
		}
	})
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"2": 2 * time.Second, "0.5": 500 * time.Millisecond, "-1": 0, "soon": 0, "NaN": 0, "1e99": MaxRetryAfter,
		"Thu, 01 Jan 2026 00:00:30 GMT": 30 * time.Second,
	} {
		if got := RetryAfter(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("Retry-After: %s is %v, want %v", value, got, want)
		}
	}
}
