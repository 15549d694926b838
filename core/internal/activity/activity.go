// Package activity keeps the record of what guards and watches have checked and blocked.
//
// The record is one bounded memo that all processes share. It points to sessions, which hold the evidence.
package activity

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core"
)

const (
	key = "activity"
	// Kept bounds each of three groups: blocks, refusals and other checks. A flood of one does not push out the others.
	Kept = 200
	// maxText is the length in bytes at which a text is cut.
	maxText = 400
)

// List returns the record, oldest first.
func List(memos core.MemoStore) ([]core.Event, error) {
	memo, err := memos.Memo(key)
	if err != nil {
		return nil, err
	}
	return decode(memo)
}

// Add stores entries. Their texts must have their secrets hidden.
func Add(memos core.MemoStore, entries ...core.Event) error {
	return update(memos, func(record []core.Event) []core.Event {
		for _, entry := range entries {
			record = add(record, entry)
		}
		return record
	})
}

// Remove deletes the entries for which unwanted is true. It is asked about the newest first.
func Remove(memos core.MemoStore, unwanted func(core.Event) bool) error {
	return update(memos, func(record []core.Event) []core.Event {
		slices.Reverse(record)
		record = slices.DeleteFunc(record, unwanted)
		slices.Reverse(record)
		return record
	})
}

// add puts an entry at the end of a record. It takes the place of one that it repeats, or else of the oldest in a full
// group.
func add(record []core.Event, entry core.Event) []core.Event {
	if entry.At.IsZero() {
		entry.At = time.Now().UTC()
	}
	entry.Times = max(entry.Times, 1)
	entry.Tool, entry.Blocked, entry.Reason = cut(entry.Tool), cut(entry.Blocked), cut(entry.Reason)
	if i := slices.IndexFunc(record, entry.Repeats); i >= 0 {
		entry.Times += record[i].Times
		return append(slices.Delete(record, i, i+1), entry)
	}
	size := 0
	for i, other := range slices.Backward(record) {
		if (other.Blocked == "") != (entry.Blocked == "") || other.Alarming() != entry.Alarming() {
			continue
		}
		if size++; size == Kept {
			return append(slices.Delete(record, i, i+1), entry)
		}
	}
	return append(record, entry)
}

func cut(text string) string {
	const ellipsis = "…"
	if len(text) > maxText {
		text = text[:maxText-len(ellipsis)] + ellipsis
	}
	return strings.ToValidUTF8(text, "")
}

func update(memos core.MemoStore, change func([]core.Event) []core.Event) error {
	return memos.UpdateMemo(key, func(memo []byte) ([]byte, error) {
		record, err := decode(memo)
		if err != nil {
			return nil, err
		}
		if record = change(record); len(record) == 0 {
			return nil, nil
		}
		return json.Marshal(record)
	})
}

func decode(memo []byte) (record []core.Event, err error) {
	if memo == nil {
		return nil, nil
	}
	if err := json.Unmarshal(memo, &record); err != nil {
		return nil, fmt.Errorf("read what guards and watches have checked: %w", err)
	}
	return record, nil
}
