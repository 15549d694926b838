package reference

import (
	"fmt"
	"testing"
	"time"

	"touchstone/core"
)

func TestWithOnlyEffectsComparedAChangedRequestStillDiffers(t *testing.T) {
	played := func(result, path string) []byte {
		const form = `{"replies":[{"result":%s}],"effects":[{"request":"GET https://a.example/%s"}]}`
		return fmt.Appendf(nil, form, result, path)
	}
	probe := Probe{Calls: []core.Call{{Tool: "health", Arguments: []byte("{}")}}, Success: true}
	for _, result := range []string{`{"a":1}`, `{"a":1}`, `{"a":1}`, `{"b":2}`, `{"a":1}`} {
		probe.Replies = append(probe.Replies, Reply{Transcript: played(result, "me")})
	}
	tool := NewTool("health", []Probe{probe}, nil)
	if share := tool.UnexplainedShare(); share != 0.2 {
		t.Fatalf("%v of the replies are unexplained, want 0.2", share)
	}
	tool.CompareOnlyEffects()
	if !tool.Match(0, played(`{"c":3}`, "me"), time.Time{}) || tool.Match(0, played(`{"a":1}`, "you"), time.Time{}) {
		t.Error("want any result to match, and no other request")
	}
}
