package storage

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	bolt "go.etcd.io/bbolt"
)

// table is one bucket of the store. The numbers are part of the format.
//
// A bucket's sequence number holds the sum of its keys' checksums, which tells
// a key that was never stored from one that damage has hidden.
type table byte

const (
	meta table = iota
	sessions
	setups
	logs
	artifacts
	bodies
	memos
	tableCount
)

// Limits on what is stored.
const (
	maxName  = 1024
	maxValue = 1 << 30
	// partSize is where bodies and long groups of observations are cut. bbolt
	// rewrites a value's neighbours with it, so no value should be huge.
	partSize = 256 << 10
)

func (tb table) String() string {
	return [...]string{"meta", "sessions", "setups", "logs", "artifacts", "bodies", "memos"}[tb]
}

// bucket returns the name of the table's bbolt bucket.
func (tb table) bucket() []byte { return []byte("touchstone." + tb.String()) }

// numberedKey returns the key of a name's nth record; such keys sort by number.
func numberedKey(name string, n int) string {
	return string(binary.BigEndian.AppendUint64([]byte(name+"\x00"), uint64(n)))
}

func checkName(what, name string) error {
	if name == "" || len(name) > maxName || strings.Contains(name, "\x00") {
		return fmt.Errorf("%s must have 1 to %d bytes, none of them zero", what, maxName)
	}
	return nil
}

// bucket returns a table's bbolt bucket. A missing one means that the store is damaged.
func (t *txn) bucket(tb table) (*bolt.Bucket, error) {
	b := t.bolt.Bucket(tb.bucket())
	if b == nil {
		return nil, damaged("the table of %s is missing", tb)
	}
	b.FillPercent = 0.9 // most keys are added in order
	return b, nil
}

// checkedValue returns the value of a stored record, after checking its checksum, table and key.
func checkedValue(tb table, key, stored []byte) ([]byte, error) {
	r, ok := decodeRecord(stored)
	if !ok || r.table != tb || !bytes.Equal(r.key, key) {
		name, _, _ := bytes.Cut(key[:min(len(key), 64)], []byte{0})
		return nil, damaged("the record of %q among the %s fails its checksum", name, tb)
	}
	return r.value, nil
}

// has reports whether a key is there. Unlike get, it does not check whether damage hides the key.
func (t *txn) has(tb table, key string) bool {
	b, err := t.bucket(tb)
	return err == nil && b.Get([]byte(key)) != nil
}

// get returns the value of a key after checking its checksum, or nil if the key is absent and the table is intact.
func (t *txn) get(tb table, key string) ([]byte, error) {
	b, err := t.bucket(tb)
	if err != nil {
		return nil, err
	}
	if stored := b.Get([]byte(key)); stored != nil {
		return checkedValue(tb, []byte(key), stored)
	}
	keys, err := t.keys(tb)
	if keys[key] {
		return nil, damaged("the index of the %s is out of order", tb)
	}
	return nil, err
}

// getRequired is like get, but reports a missing key as damage.
func (t *txn) getRequired(tb table, key string) ([]byte, error) {
	value, err := t.get(tb, key)
	if err == nil && value == nil {
		err = damaged("a record is missing from the %s", tb)
	}
	return value, err
}

// keys returns all of a table's keys, or fails if any is lost.
func (t *txn) keys(tb table) (map[string]bool, error) {
	keys := map[string]bool{}
	return keys, t.walk(tb, "", func(key, _ []byte) error {
		keys[string(key)] = true
		return nil
	})
}

// each visits the values whose keys have a prefix, in the order of their keys.
func (t *txn) each(tb table, prefix string, visit func(key, value []byte) error) error {
	return t.walk(tb, prefix, func(key, stored []byte) error {
		value, err := checkedValue(tb, key, stored)
		if err != nil {
			return err
		}
		return visit(key, value)
	})
}

// walk visits unchecked records. With no prefix it also checks that none is missing.
func (t *txn) walk(tb table, prefix string, visit func(key, stored []byte) error) error {
	b, err := t.bucket(tb)
	if err != nil {
		return err
	}
	var sum uint64
	c, start := b.Cursor(), []byte(prefix)
	for key, stored := c.Seek(start); key != nil && bytes.HasPrefix(key, start); key, stored = c.Next() {
		if len(key) > 2*maxName {
			return damaged("a key among the %s is too long", tb)
		}
		sum += uint64(checksum(key))
		if err := visit(key, stored); err != nil {
			return err
		}
	}
	if prefix == "" && sum != b.Sequence() {
		return damaged("some of the %s are missing", tb)
	}
	return nil
}

// put stores a value as a checksummed record. A new key's checksum is added to the bucket's sequence, which lets a lost
// key be noticed.
func (t *txn) put(tb table, key string, value []byte) error {
	b, err := t.bucket(tb)
	if err != nil {
		return err
	}
	if len(value) > maxValue {
		return fmt.Errorf("a record of %d bytes is over the limit of %d", len(value), maxValue)
	}
	k := []byte(key)
	if b.Get(k) == nil {
		if err := b.SetSequence(b.Sequence() + uint64(checksum(k))); err != nil {
			return err
		}
	}
	return b.Put(k, record{tb, uint64(t.bolt.ID()), k, value}.encode())
}

func (t *txn) putJSON(tb table, key string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return t.put(tb, key, text)
}

// remove deletes a key, if present, and subtracts its checksum from the bucket's sequence.
func (t *txn) remove(tb table, key string) error {
	b, err := t.bucket(tb)
	if err != nil || b.Get([]byte(key)) == nil {
		return err
	}
	if err := b.SetSequence(b.Sequence() - uint64(checksum([]byte(key)))); err != nil {
		return err
	}
	return b.Delete([]byte(key))
}

// removeNumbered removes all of a name's numbered records.
func (t *txn) removeNumbered(tb table, name string) error {
	var keys []string
	err := t.walk(tb, name+"\x00", func(key, _ []byte) error {
		keys = append(keys, string(key))
		return nil
	})
	for _, key := range keys {
		if err == nil {
			err = t.remove(tb, key)
		}
	}
	return err
}

// decodeAll decodes every record of a table of JSON values.
func decodeAll[T any](t *txn, tb table) ([]T, error) {
	var values []T
	err := t.each(tb, "", func(_, text []byte) error {
		values = append(values, *new(T))
		return json.Unmarshal(text, &values[len(values)-1])
	})
	return values, err
}
