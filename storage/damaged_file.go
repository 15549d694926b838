package storage

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// damagedFile holds the intact records of a damaged store. They are found by searching for recordMark, so they survive
// the loss of the pages that led to them.
type damagedFile struct {
	file *os.File
	// indexed holds, for each table whose index is whole, its keys with their
	// records' checksums; "" for a record that is itself damaged.
	indexed [tableCount]map[string]string
	found   [tableCount]map[string]position
}

// position is where a record lies in the file, and which commit wrote it.
type position struct {
	commit       uint64
	offset, size int64
}

// readIndex fills in indexed, which tells the present records from removed and
// replaced ones that are still on free pages.
func (r *damagedFile) readIndex(t *txn) error {
	if err := t.checkPages(); err != nil {
		return err
	}
	for tb := range tableCount {
		keys := map[string]string{}
		err := t.recoverDamage(func() error {
			return t.walk(tb, "", func(key, stored []byte) error {
				keys[string(key)] = ""
				if _, err := checkedValue(tb, key, stored); err == nil {
					keys[string(key)] = string(stored[4:8])
				}
				return nil
			})
		})
		if err == nil {
			r.indexed[tb] = keys
		}
	}
	return nil
}

// findRecords searches the whole file, and keeps the newest record of each key.
func (r *damagedFile) findRecords() error {
	info, err := r.file.Stat()
	if err != nil {
		return err
	}
	for tb := range tableCount {
		r.found[tb] = map[string]position{}
	}
	const stride = 4 << 20
	window := make([]byte, stride+recordHeader)
	for start := int64(0); start < info.Size(); start += stride {
		n, err := r.file.ReadAt(window, start)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		for at := 0; ; at++ {
			next := bytes.Index(window[at:n], []byte(recordMark))
			if at += next; next < 0 || at >= stride {
				break
			}
			size, ok := recordSize(window[at:n])
			if offset := start + int64(at); ok && size <= info.Size()-offset {
				r.keepIfNewest(position{offset: offset, size: size})
			}
		}
	}
	return nil
}

// keepIfNewest notes a record if it is intact, agrees with the index, and is the newest found for its key.
func (r *damagedFile) keepIfNewest(at position) {
	stored := r.read(at)
	rec, whole := decodeRecord(stored)
	if !whole {
		return
	}
	key := string(rec.key)
	if indexed := r.indexed[rec.table]; indexed != nil {
		if sum, present := indexed[key]; !present || sum != "" && sum != string(stored[4:8]) {
			return
		}
	}
	if at.commit = rec.commit; at.commit >= r.found[rec.table][key].commit {
		r.found[rec.table][key] = at
	}
}

// read returns the bytes at a position, or as many as can be read.
func (r *damagedFile) read(at position) []byte {
	stored := make([]byte, at.size)
	n, _ := r.file.ReadAt(stored, at.offset) // what cannot be read fails the checksum
	return stored[:n]
}

// value returns the value found for a key, and whether there is an intact one.
func (r *damagedFile) value(tb table, key string) ([]byte, bool) {
	rec, whole := decodeRecord(r.read(r.found[tb][key]))
	return rec.value, whole
}
