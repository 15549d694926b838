package core

import (
	"reflect"
	"testing"

	"touchstone/core/remedy"
)

func TestRewordedChangesOnlyOurSentences(t *testing.T) {
	mark := remedy.Sandbox.String()
	snapshot := func(ours string) Snapshot {
		return Snapshot{
			Session: Session{Note: mark, Progress: Progress{Reason: ours}}, Reason: ours, Notes: []string{ours},
			Admission: &Admission{Tools: []AdmittedTool{{Skipped: ours, Remedy: ours, CommonestError: mark}}},
			Audit:     &Audit{Plan: Plan{Notes: []string{ours}}},
			Verification: &Verification{Candidates: []Candidate{{
				Reason: ours, Failure: ours, Instructions: Diff{{Text: mark}},
				Tools: []ToolCheck{{Tool: mark, Reason: ours, Remedy: ours, CommonestError: mark}},
			}}},
		}
	}
	marked := snapshot(mark)
	got := marked.Reworded(func(remedy.Ref, string) (string, bool) { return "words", true })
	if want := snapshot("words"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if !reflect.DeepEqual(marked, snapshot(mark)) {
		t.Error("the original snapshot was changed")
	}
}
