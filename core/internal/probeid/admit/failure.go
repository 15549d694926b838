package admit

import (
	"encoding/json"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/transcript"
)

// checkAnswered returns an error if a transcript shows that the server was cut
// off, is throttling or could not log in.
func checkAnswered(played transcript.Transcript) error {
	if transcript.Flooded(played.Effects) {
		return failure.New(failure.Closed, "the server "+played.Effects[0].String())
	}
	return played.Unanswered()
}

// loggedFailure is the Reply of a play that got no answer. It keeps the kind of
// failure in the log, so that a replay decides as the live run did.
type loggedFailure struct {
	Kind failure.Kind `json:"failure_kind"`
}

// recordFailure makes o the observation of a play that failed with err.
func recordFailure(o *core.Observation, err error) {
	o.Failure = err.Error()
	o.Reply, _ = json.Marshal(loggedFailure{failure.KindOf(err)}) // a string always encodes
}

// failureKind returns the kind of a failed observation.
func failureKind(o core.Observation) failure.Kind {
	var logged loggedFailure
	if json.Unmarshal(o.Reply, &logged) == nil {
		return logged.Kind
	}
	// A log from an earlier release has no kinds. It replays only if it is read
	// by the words that its writer went by.
	switch line := prose.FirstLine(o.Failure); {
	case strings.Contains(line, "throttl"):
		return failure.Throttled
	case strings.Contains(line, "not authorised"), strings.Contains(line, "login failed"):
		return failure.Login
	}
	return failure.Other
}
