package llm

import "testing"

func TestAnUnknownReasoningParameterIsDroppedOnlyForNone(t *testing.T) {
	const unknown = "HTTP 400: Unrecognized request argument supplied: reasoning_effort"
	for _, c := range []struct{ effort, said, sent string }{
		{"none", unknown, ""},
		{"low", unknown, "low"},
		{"none", "HTTP 400: Unsupported value: 'reasoning_effort' does not support 'none'", "none"},
	} {
		var l styleLearner
		r := Request{Sampling: Sampling{Reasoning: c.effort}}
		_ = l.adapt(&Failure{Cause: CauseRejected, Detail: c.said}, r, l.styleFor(r), true)
		if sent := r.shaped(l.styleFor(r)).Reasoning; sent != c.sent {
			t.Errorf("after %q, %q is sent as %q", c.said, c.effort, sent)
		}
	}
}
