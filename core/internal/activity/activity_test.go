package activity

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"touchstone/core"
	"touchstone/storage"
)

func TestTheRecordIsBoundedAndAFloodHidesNoRefusal(t *testing.T) {
	store, err := storage.Open(filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	r := NewRecorder(store, "ref", func(line string) { t.Error(line) })
	for _, session := range []string{"old", "new"} {
		r.Record(core.Event{Verdict: core.Refused, Reason: strings.Repeat("é", maxText), Session: session})
		r.Flush()
	}
	for i := range 2 * Kept {
		r.Record(core.Event{Tool: strconv.Itoa(i), Verdict: core.Verified})
		r.Record(core.Event{Blocked: strconv.Itoa(i)})
	}
	r.Flush()
	record, err := List(store)
	if err != nil || len(record) != 2*Kept+1 {
		t.Fatalf("%d entries, %v", len(record), err)
	}
	if e := record[0]; e.Times != 2 || e.Session != "new" || e.Reference != "ref" || len(e.Reason) > maxText {
		t.Errorf("the refusal is %+v", e)
	}
	if oldest := record[1].Tool; oldest != strconv.Itoa(Kept) {
		t.Errorf("the oldest check left is number %s", oldest)
	}
}
