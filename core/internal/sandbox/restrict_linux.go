package sandbox

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what the sandbox uses.
const (
	abiRefer       = 2
	abiTruncate    = 3
	abiDeviceIoctl = 5
	abiScopes      = 6
	abiUnixSockets = 9
)

// restrictFiles repeats with Landlock what the mounts already enforce, and
// adds what they cannot: no new mounts, no writing to a pipe in a read-only
// folder, and no connecting to a socket there that an outsider listens on.
func (l launcher) restrictFiles() error {
	handled := landlock.AccessFSSet(ll.AccessFSMakeSym<<1 - 1)
	for abi, access := range map[int]landlock.AccessFSSet{
		abiRefer: ll.AccessFSRefer, abiTruncate: ll.AccessFSTruncate,
		abiDeviceIoctl: ll.AccessFSIoctlDev, abiUnixSockets: ll.AccessFSResolveUnix,
	} {
		if l.ABI >= abi {
			handled |= access
		}
	}
	config := landlock.Config{HandledAccessFS: handled}
	if l.ABI >= abiScopes {
		config.Scoped = ll.ScopeAbstractUnixSocket | ll.ScopeSignal
	}
	// Sockets that the server itself listens on need no right.
	write := handled &^ (ll.AccessFSResolveUnix | ll.AccessFSIoctlDev | ll.AccessFSMakeChar | ll.AccessFSMakeBlock)
	writable := scratchFolders() // the workspace lies under /tmp
	for _, m := range l.Mounts {
		if l.Watch != nil && (m.Layer || m.Veil && slices.Contains(l.Watch.Code, m.Path)) {
			writable = append(writable, m.Path)
		}
	}
	fd, flags, err := config.NewRulesetFD(
		landlock.PathAccess(ll.AccessFSExecute|ll.AccessFSReadFile|ll.AccessFSReadDir, "/"),
		landlock.PathAccess(write, writable...),
		landlock.PathAccess(handled&(ll.AccessFSWriteFile|ll.AccessFSTruncate|ll.AccessFSIoctlDev), devices()...),
	)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return ll.LandlockRestrictSelf(fd, flags)
}

func auditArch() (uint32, error) {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64, nil
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64, nil
	case "riscv64":
		return unix.AUDIT_ARCH_RISCV64, nil
	}
	return 0, fmt.Errorf("it has no system call filter for %s", runtime.GOARCH)
}

// Offsets into the kernel's seccomp_data, on a little-endian machine.
const (
	seccompCall = 0
	seccompArch = 4
	seccompArg0 = 16
	seccompArg1 = 24
)

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// when runs the next n instructions only if the loaded word passes the test.
func when(test uint16, value uint32, n int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(n)}
}

func allow() unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
}

func deny(errno unix.Errno) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

// restrictCalls closes what namespaces leave open: the kernel's key rings,
// socket families that belong to no network namespace, and io_uring, which
// could open those. Where Landlock cannot tell the server's own Unix sockets
// from an outsider's, the server gets only connected pairs.
func (l launcher) restrictCalls() error {
	arch, err := auditArch()
	if err != nil {
		return err
	}
	const x32Calls, socketTypeMask = 0x40000000, 0xf

	filter := []unix.SockFilter{
		load(seccompArch), {Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: arch, Jt: 1}, deny(unix.ENOSYS),
		load(seccompCall), when(unix.BPF_JGE, x32Calls, 1), deny(unix.ENOSYS),
	}
	for _, call := range []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP} {
		filter = append(filter, when(unix.BPF_JEQ, call, 1), deny(unix.ENOSYS))
	}
	families := []uint32{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	if l.ABI >= abiUnixSockets {
		families = append(families, unix.AF_UNIX)
	} else { // one end of a datagram pair could be pointed at any path
		filter = append(filter, when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR, 7),
			load(seccompArg1), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: socketTypeMask},
			when(unix.BPF_JEQ, unix.SOCK_STREAM, 1), allow(), when(unix.BPF_JEQ, unix.SOCK_SEQPACKET, 1), allow(), deny(unix.EACCES))
	}
	filter = append(filter, when(unix.BPF_JEQ, unix.SYS_SOCKET, 2*len(families)+2), load(seccompArg0))
	for _, family := range families {
		filter = append(filter, when(unix.BPF_JEQ, family, 1), allow())
	}
	filter = append(filter, deny(unix.EACCES), allow())

	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
