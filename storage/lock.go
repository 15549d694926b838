package storage

import (
	"errors"
	"math/rand/v2"
	"os"
	"time"

	"github.com/gofrs/flock"
)

var errBusy = errors.New("the store is busy")

// openLocked opens the store's file and takes the lock that bbolt would, which
// polls too slowly to ever get in between another process's transactions.
//
// A waiter holds a second lock, the turnstile, until it has the first. So a
// process that has just finished cannot go again ahead of one that waits.
func openLocked(path string, write bool, lockTimeout time.Duration) (*os.File, error) {
	deadline := time.Now().Add(lockTimeout)
	turnstile := flock.New(path+".lock", flock.SetFlag(os.O_RDWR|os.O_CREATE))
	defer turnstile.Close()
	// The turnstile only adds fairness, so a read-only folder can do without.
	if err := waitForLock(turnstile.TryLock, deadline); errors.Is(err, errBusy) {
		return nil, err
	}
	flag := os.O_RDONLY
	if write {
		flag = os.O_RDWR
	}
	f, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return nil, err
	}
	if err := waitForLock(func() (bool, error) { return tryLock(f, write) }, deadline); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// waitForLock calls try until it gets the lock or fails. It returns errBusy after the deadline.
func waitForLock(try func() (bool, error), deadline time.Time) error {
	for {
		if got, err := try(); got || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return errBusy
		}
		time.Sleep(100*time.Microsecond + rand.N(time.Millisecond))
	}
}
