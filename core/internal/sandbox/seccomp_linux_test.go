package sandbox

import (
	"encoding/binary"
	"slices"
	"testing"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// emulate returns a function that runs a filter in an emulator. No system call is made.
func emulate(t *testing.T, filter []bpf.Instruction, err error) func(arch, call uint32, args ...uint32) seccomp.Action {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	vm, err := bpf.NewVM(filter)
	if err != nil {
		t.Fatal(err)
	}
	return func(arch, call uint32, args ...uint32) seccomp.Action {
		var data [64]byte // the emulator loads big-endian words
		binary.BigEndian.PutUint32(data[callOffset:], call)
		binary.BigEndian.PutUint32(data[archOffset:], arch)
		for i, arg := range args {
			binary.BigEndian.PutUint32(data[16+8*i:], arg)
		}
		action, err := vm.Run(data[:])
		if err != nil {
			t.Fatal(err)
		}
		return seccomp.Action(action)
	}
}

func TestDenyFilter(t *testing.T) {
	arch, err := auditArch()
	if err != nil {
		t.Skip(err)
	}
	closed := []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP}
	for _, unixSockets := range []bool{false, true} {
		filter, err := denyFilter(unixSockets)
		run := emulate(t, filter, err)
		check := func(allowed bool, errno unix.Errno, arch, call uint32, args ...uint32) {
			t.Helper()
			want := failWith(errno)
			if allowed {
				want = seccomp.ActionAllow
			}
			if got := run(arch, call, args...); got != want {
				t.Errorf("arch %#x, call %d%v: got %#x, want %#x", arch, call, args, uint32(got), uint32(want))
			}
		}
		for n := range uint32(512) {
			check(!slices.Contains(closed, n), unix.ENOSYS, arch, n, unix.AF_INET, unix.SOCK_STREAM)
			check(false, unix.ENOSYS, unix.AUDIT_ARCH_I386, n)
			check(false, unix.ENOSYS, arch, 0x40000000|n)
			family := n == unix.AF_INET || n == unix.AF_INET6 || n == unix.AF_NETLINK
			check(family || unixSockets && n == unix.AF_UNIX, unix.EACCES, arch, unix.SYS_SOCKET, n)
			connected := n&0xf == unix.SOCK_STREAM || n&0xf == unix.SOCK_SEQPACKET
			check(connected || unixSockets, unix.EACCES, arch, unix.SYS_SOCKETPAIR, unix.AF_UNIX, n|unix.SOCK_CLOEXEC)
		}
	}
}

func TestNotifyFilter(t *testing.T) {
	flagsArgument := map[uint32]int{unix.SYS_SENDTO: 3, unix.SYS_SENDMSG: 2, unix.SYS_SENDMMSG: 3}
	for _, noteMissing := range []bool{false, true} {
		filter, err := notifyFilter(noteMissing)
		run := emulate(t, filter, err)
		watched := []uint32{unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_EXECVE, unix.SYS_EXECVEAT}
		if noteMissing {
			watched = slices.Concat(watched, lookupCalls(), oldLookupCalls())
		}
		for n := range uint32(512) {
			for i := range 6 {
				args := make([]uint32, 6)
				args[i] = unix.MSG_FASTOPEN | unix.MSG_NOSIGNAL
				want := seccomp.ActionAllow
				if at, sends := flagsArgument[n]; sends && at == i || slices.Contains(watched, n) {
					want = seccomp.ActionUserNotify
				}
				if got := run(0, n, args...); got != want {
					t.Errorf("call %d%v: got %#x, want %#x", n, args, uint32(got), uint32(want))
				}
			}
		}
	}
}
