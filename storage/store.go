// Package storage keeps sessions and artifacts in one bbolt file that several
// processes share. The file is open only for the length of a transaction, every
// record is checksummed, and a damaged file is reported and left as it is.
package storage

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/adrg/xdg"

	"touchstone/core"
	"touchstone/core/remedy"
)

// formatVersion is the newest layout that this release reads, and the one that
// it writes.
const formatVersion = 1

const formatKey = "format"

// Store is a [core.Store] in a file. It holds nothing open between calls, so it
// needs no closing.
type Store struct {
	path string
	// lockTimeout bounds the wait for other processes.
	lockTimeout time.Duration
	// turn lets goroutines in one at a time, in the order that they came. It
	// also protects damage.
	turn chan struct{}
	// damage is the first damage seen. After it nothing more is written.
	damage error
}

var _ core.Store = (*Store)(nil)

// DefaultPath returns $INSPECT_STORE, or else a file in the user's data folder.
func DefaultPath() (string, error) {
	if path := os.Getenv("INSPECT_STORE"); path != "" {
		return path, nil
	}
	if _, err := os.UserHomeDir(); err != nil && os.Getenv("XDG_DATA_HOME") == "" {
		return "", core.WithRemedy(
			fmt.Errorf("finding the data folder: %w", err), "name a store with "+remedy.Store.With("FILE"),
		)
	}
	return filepath.Join(xdg.DataHome, "touchstone", "store.db"), nil
}

// Open checks the store at path. Where there is no file or an empty one, it
// makes a store that only the user can read.
func Open(path string) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	s := newHandle(path)
	if err := s.ensureFile(); err != nil {
		return nil, core.WithRemedy(
			fmt.Errorf("opening the store: %w", err),
			"name a file that you can write with "+remedy.Store.With("FILE"),
		)
	}
	err = s.view((*txn).checkPages)
	if errors.Is(err, errBlank) {
		err = s.transact(creating, func(*txn) error { return nil })
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func newHandle(path string) *Store {
	return &Store{path: path, lockTimeout: 30 * time.Second, turn: make(chan struct{}, 1)}
}

// Path returns the absolute path of the store's file.
func (s *Store) Path() string { return s.path }

// ensureFile creates the store's folder and an empty file, unless they exist.
func (s *Store) ensureFile() error {
	if info, err := os.Stat(s.path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", s.path)
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(s.path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

var (
	errBlank   = errors.New("the file is empty")
	errForeign = core.WithRemedy(
		errors.New("the file is not a Touchstone store"), "name another file with "+remedy.Store.With("FILE"),
	)
)

// checkFormat makes sure that this release can read the file, and lays out a
// blank one when asked to.
func (t *txn) checkFormat(create bool) error {
	// bbolt's own set-up takes transactions 0 and 1.
	lastCommit := t.bolt.ID()
	if t.bolt.Writable() {
		lastCommit--
	}
	switch first, _ := t.bolt.Cursor().First(); {
	case first == nil && lastCommit <= 1 && create:
		return t.createTables()
	case first == nil && lastCommit <= 1:
		return errBlank
	case t.bolt.Bucket(meta.bucket()) == nil && !t.hasRecords():
		return errForeign
	}
	text, err := t.getRequired(meta, formatKey)
	if err != nil {
		return err
	}
	return checkVersion(text)
}

// hasRecords reports whether the file's start holds a record, as a store that lost its tables does and another
// program's database does not.
func (t *txn) hasRecords() bool {
	start := make([]byte, 1<<20)
	n, _ := t.file.ReadAt(start, 0) // most files are shorter
	return bytes.Contains(start[:n], []byte(recordMark))
}

// checkVersion returns an error unless text names a store format that this release reads.
func checkVersion(text []byte) error {
	if version, err := strconv.Atoi(string(text)); err != nil || version > formatVersion {
		return core.WithRemedy(
			fmt.Errorf(
				"it has format %s, and this release reads up to format %d", core.Visible(string(text)),
				formatVersion,
			),
			"upgrade inspect, or name another file with "+remedy.Store.With("FILE"),
		)
	}
	return nil
}

// createTables sets up a new store: its buckets, its file mode and its format version.
func (t *txn) createTables() error {
	for tb := range tableCount {
		if _, err := t.bolt.CreateBucket(tb.bucket()); err != nil {
			return err
		}
	}
	// A file that was made empty by someone else may be open to others. Some
	// file systems have no modes, which is no reason to fail.
	_ = t.file.Chmod(0o600)
	return t.put(meta, formatKey, []byte(strconv.Itoa(formatVersion)))
}
