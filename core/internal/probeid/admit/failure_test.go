package admit

import (
	"errors"
	"fmt"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/mcp"
)

func TestLogKeepsTheKindOfFailure(t *testing.T) {
	for want, err := range map[failure.Kind]error{
		failure.Throttled: &mcp.StatusError{Code: 429},
		failure.Login:     &mcp.StatusError{Code: 401},
		failure.Closed:    fmt.Errorf("%w: it last printed: no module named throttle", failure.Closed),
		failure.Other:     errors.New("login failed"),
	} {
		var o core.Observation
		if recordFailure(&o, err); failureKind(o) != want || o.Failure != err.Error() {
			t.Errorf("%v: got %q, want %q", err, failureKind(o), want)
		}
	}
}

func TestLogWithoutKindsIsReadByItsWords(t *testing.T) {
	for text, want := range map[string]failure.Kind{
		"throttled: HTTP 429":       failure.Throttled,
		"not authorised: HTTP 401":  failure.Login,
		"the server's login failed": failure.Login,
		"HTTP 500":                  failure.Other,
	} {
		if got := failureKind(core.Observation{Failure: text}); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
