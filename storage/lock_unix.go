//go:build unix

package storage

import (
	"errors"
	"os"
	"syscall"
)

// tryLock takes bbolt's lock on f without waiting. It must be taken on the descriptor that bbolt is given: package
// flock opens one of its own, and a lock on that would shut bbolt out.
func tryLock(f *os.File, exclusive bool) (bool, error) {
	how := syscall.LOCK_SH
	if exclusive {
		how = syscall.LOCK_EX
	}
	err := syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, syscall.EINTR) {
		return false, nil
	}
	return err == nil, err
}

// unlock releases f's lock even while a memory map, or a child between fork and
// exec, still refers to the file. It does nothing to a closed file.
func unlock(f *os.File) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.Flock(int(fd), syscall.LOCK_UN) })
	}
}
