package sandbox

import (
	"errors"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// lookupCalls are the system calls that look for a file by a folder's descriptor and a path.
func lookupCalls() []uint32 {
	fstatat := uint32(79) // its name differs between architectures
	if runtime.GOARCH == "amd64" {
		fstatat = 262
	}
	return []uint32{
		unix.SYS_OPENAT, unix.SYS_OPENAT2, fstatat, unix.SYS_STATX, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2,
	}
}

// oldOpen is the number of open on amd64.
const oldOpen = 2

// oldLookupCalls are open, stat, lstat and access, which take a path alone. Newer architectures lack them.
func oldLookupCalls() []uint32 {
	if runtime.GOARCH == "amd64" {
		return []uint32{oldOpen, 4, 6, 21}
	}
	return nil
}

// notifyCalls installs [notifyFilter] on this thread, and returns the descriptor at which the watched calls wait.
func notifyCalls(noteMissing bool) (int, error) {
	filter, err := notifyFilter(noteMissing)
	if err != nil {
		return 0, err
	}
	// Since Linux 5.19, a signal need not make a call that is being looked at start again.
	fd, err := installFilter(filter, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		return installFilter(filter, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	return fd, err
}

// call is a system call that waits to be let through: the kernel's seccomp_notif.
type call struct {
	id     uint64
	thread uint32
	_      uint32
	number uint32
	_      uint32
	_      uint64
	args   [6]uint64
}

// callResponse is the kernel's seccomp_notif_resp.
type callResponse struct {
	id    uint64
	_     int64
	_     int32
	flags uint32
}

func ioctl(fd, request uintptr, argument unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument))
	return errno
}

// serveCalls passes each waiting call to onCall, and lets it through if that returns true. Otherwise the call waits
// until its process is killed. It returns when the listener is closed, or the last process has ended.
func serveCalls(listener *os.File, onCall func(*call) bool) {
	conn, _ := listener.SyscallConn() // fails only for a nil file
	ended := false
	serveOne := func(fd uintptr) bool {
		// Receiving blocks, whatever the descriptor's flags say.
		state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		if _, err := unix.Poll(state, 0); err != nil {
			return true
		}
		if state[0].Revents&unix.POLLIN == 0 {
			ended = state[0].Revents&unix.POLLHUP != 0
			return state[0].Revents != 0
		}
		// Either request fails if the caller has been killed meanwhile.
		var c call
		if ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c)) == 0 && onCall(&c) {
			v := callResponse{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
			for ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&v)) == unix.EINTR {
				continue
			}
		}
		return true
	}
	for !ended && conn.Read(serveOne) == nil {
		continue
	}
}
