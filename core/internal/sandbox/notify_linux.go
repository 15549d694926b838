package sandbox

import (
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// lookups are the system calls that look for a file by a folder's descriptor and a path.
func lookups() []uint32 {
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

// oldLookups are open, stat, lstat and access, which take a path alone. Newer architectures lack them.
func oldLookups() []uint32 {
	if runtime.GOARCH == "amd64" {
		return []uint32{oldOpen, 4, 6, 21}
	}
	return nil
}

// notifyCalls makes the watched system calls wait for whoever holds the descriptor that it returns. It relies on
// [launcher.restrictCalls] to refuse the calls of other architectures.
func notifyCalls(noteMissing bool) (int, error) {
	notify := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}
	calls := []uint32{unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_EXECVE, unix.SYS_EXECVEAT}
	if noteMissing {
		calls = slices.Concat(calls, lookups(), oldLookups())
	}
	filter := []unix.SockFilter{load(seccompCall)}
	for _, call := range calls {
		filter = append(filter, when(unix.BPF_JEQ, call, 1), notify)
	}
	// With TCP fast open, sending is connecting.
	for call, flags := range map[uint32]uint32{unix.SYS_SENDTO: 3, unix.SYS_SENDMSG: 2, unix.SYS_SENDMMSG: 3} {
		filter = append(filter, when(unix.BPF_JEQ, call, 4),
			load(seccompArg0+8*flags), when(unix.BPF_JSET, unix.MSG_FASTOPEN, 1), notify, allow())
	}
	filter = append(filter, allow())

	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	install := func(flags uintptr) (uintptr, unix.Errno) {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
			unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|flags, uintptr(unsafe.Pointer(&program)))
		return fd, errno
	}
	// Since Linux 5.19, a signal need not make a call that is being looked at start again.
	fd, errno := install(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		fd, errno = install(0)
	}
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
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

// verdict is the kernel's seccomp_notif_resp.
type verdict struct {
	id    uint64
	_     int64
	_     int32
	flags uint32
}

func ioctl(fd, request uintptr, argument unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument))
	return errno
}

// serveCalls shows each waiting call to look, and then lets it through. It returns when the listener is closed, or the
// last process has ended.
func serveCalls(listener *os.File, look func(*call)) {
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
		if ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c)) == 0 {
			look(&c)
			v := verdict{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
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
