package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"touchstone/core"
	"touchstone/core/remedy"
)

type access int

const (
	reading access = iota
	writing
	creating
)

// txn is one transaction. Bytes that it returns are valid until it ends.
type txn struct {
	bolt   *bolt.Tx
	file   *os.File
	header header
	// inCaller is set while the caller's own code runs, so that its panic is not reported as damage.
	inCaller bool
}

// view runs work in a read-only transaction.
func (s *Store) view(work func(*txn) error) error { return s.transact(reading, work) }

// update runs work in a transaction that may write.
func (s *Store) update(work func(*txn) error) error { return s.transact(writing, work) }

// transact runs work in a transaction, and adds the store's path and a remedy to a failure of the store itself.
func (s *Store) transact(mode access, work func(*txn) error) error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	if mode != reading && s.damage != nil {
		return s.damage
	}
	// The work's own errors, such as a name that is not found, pass as they are.
	var workErr error
	err := s.withFile(mode, func(t *txn) error {
		workErr = work(t)
		return workErr
	})
	switch {
	case errors.Is(err, core.ErrDamaged):
		s.damage = core.WithRemedy(
			fmt.Errorf("%s: %w", s.path, err),
			fmt.Sprintf(
				"copy out what is whole with `%s`",
				remedy.Salvage.With(remedy.Store.With(s.path), remedy.Output.With("NEW")),
			),
		)
		return s.damage
	case err == nil || workErr != nil:
		return err
	case diskFull(err):
		err = core.WithRemedy(
			fmt.Errorf("the disk is full: %w", err),
			"free some space and try again; what was stored before is whole",
		)
	case errors.Is(err, errBusy), errors.Is(err, bolterrors.ErrTimeout):
		err = core.WithRemedy(
			fmt.Errorf("another process has held it for %v", s.lockTimeout),
			"end the process that is stopped or stuck, and try again",
		)
	case core.Remedy(err) == "":
		err = core.WithRemedy(err, "check the file and its disk, or name another with "+remedy.Store.With("FILE"))
	}
	return fmt.Errorf("the store %s: %w", s.path, err)
}

// diskFull reports whether err means that there is no space. It compares texts, since bbolt does not wrap an error from
// growing the file.
func diskFull(err error) bool {
	return slices.ContainsFunc([]error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}, func(full error) bool {
		return strings.HasSuffix(err.Error(), full.Error())
	})
}

// withFile locks and opens the file for one transaction.
func (s *Store) withFile(mode access, work func(*txn) error) (err error) {
	t := new(txn)
	if t.file, err = openLocked(s.path, mode != reading, s.lockTimeout); err != nil {
		return err
	}
	// bbolt closes the file itself, except after a panic, when its memory map
	// would keep the lock.
	defer t.file.Close()
	defer unlock(t.file)

	t.header, err = readHeader(t.file)
	blank := errors.Is(err, errBlank)
	if err != nil && (!blank || mode != creating) {
		return err
	}
	err = t.recoverDamage(func() error { return t.run(s, mode, work) })
	if err != nil && blank {
		s.emptyIfIncomplete()
	}
	return err
}

// emptyIfIncomplete empties a file whose set-up was cut short by a full disk, which
// would otherwise look like a damaged store.
func (s *Store) emptyIfIncomplete() {
	if info, err := os.Stat(s.path); err == nil && info.Size() < int64(4*os.Getpagesize()) {
		_ = os.Truncate(s.path, 0) // the set-up's own error is the one to report
	}
}

// run opens the database on the locked file, and runs work in one bbolt transaction.
func (t *txn) run(s *Store, mode access, work func(*txn) error) error {
	db, err := bolt.Open(s.path, 0o600, &bolt.Options{
		ReadOnly: mode == reading,
		Timeout:  s.lockTimeout,
		OpenFile: func(string, int, fs.FileMode) (*os.File, error) { return t.file, nil },
	})
	if err != nil {
		return err
	}
	// A rollback reads the file again, so after a panic it may panic too, and
	// leave the database unable to close. It is then abandoned.
	if t.bolt, err = db.Begin(mode != reading); err == nil {
		if err = t.checkFormat(mode == creating); err == nil {
			err = work(t)
		}
		if err == nil && mode != reading {
			err = t.bolt.Commit()
		} else {
			_ = t.bolt.Rollback() // fails only on a transaction that has ended
		}
	}
	if closeErr := db.Close(); err == nil {
		return closeErr
	}
	return err
}

// recoverDamage turns the panics and memory faults that bbolt meets in a damaged
// file into errors.
func (t *txn) recoverDamage(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if t.inCaller {
			return
		}
		if cause := recover(); cause != nil {
			err = damaged("a page cannot be read (%v)", cause)
		}
	}()
	return work()
}

// damaged returns an error that wraps [core.ErrDamaged].
func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", core.ErrDamaged, core.Visible(fmt.Sprintf(format, args...)))
}
