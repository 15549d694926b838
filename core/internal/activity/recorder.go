package activity

import (
	"sync"
	"time"

	"touchstone/core"
)

// delay is how long entries are gathered before they are stored.
const delay = 250 * time.Millisecond

// Recorder adds a guard's entries to the record, and never makes its caller wait for the store.
// It is safe for concurrent use. A nil Recorder keeps nothing.
type Recorder struct {
	memos     core.MemoStore
	reference string
	log       func(line string)

	storing sync.Mutex
	mu      sync.Mutex
	pending []core.Event
}

// NewRecorder returns the Recorder of a reference's guard. It logs any failure to store entries.
func NewRecorder(memos core.MemoStore, reference string, log func(line string)) *Recorder {
	return &Recorder{memos: memos, reference: reference, log: log}
}

// Record arranges for an entry to be stored shortly. It fills in the time, the source and the reference.
// The entry's texts must have their secrets hidden.
func (r *Recorder) Record(entry core.Event) {
	if r == nil {
		return
	}
	entry.By, entry.Reference = core.ByGuard, r.reference
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pending == nil {
		time.AfterFunc(delay, r.Flush)
	}
	r.pending = add(r.pending, entry)
}

// Flush stores the entries that are not yet stored.
func (r *Recorder) Flush() {
	r.storing.Lock()
	defer r.storing.Unlock()
	r.mu.Lock()
	pending := r.pending
	r.pending = nil
	r.mu.Unlock()
	if pending == nil {
		return
	}
	if err := Add(r.memos, pending...); err != nil {
		r.log("recording what was checked and blocked: " + err.Error())
	}
}
