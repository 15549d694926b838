package sandbox

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// The filters use the library's assembler, not its Policy. A Policy gives the calls of another architecture its
// default action, which here is to allow them, and it has no table for riscv64.

// Offsets into the kernel's seccomp_data.
const (
	callOffset = 0
	archOffset = 4
)

// auditArch returns the AUDIT_ARCH value by which a seccomp filter recognises this CPU.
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

func failWith(errno unix.Errno) seccomp.Action { return seccomp.ActionErrno | seccomp.Action(errno) }

// restrictCalls installs [denyFilter] on this thread.
func (l launcher) restrictCalls() error {
	filter, err := denyFilter(l.ABI >= abiUnixSockets)
	if err == nil {
		_, err = installFilter(filter, 0)
	}
	return err
}

// denyFilter closes what namespaces leave open: the kernel's key rings, socket families that belong to no network
// namespace, and io_uring, which could open those. It refuses all calls of other architectures. Without unixSockets,
// which needs a Landlock that tells the server's own sockets from an outsider's, the server gets only connected pairs.
func denyFilter(unixSockets bool) ([]bpf.Instruction, error) {
	arch, err := auditArch()
	if err != nil {
		return nil, err
	}
	archCheck := seccomp.NewProgram()
	native := archCheck.NewLabel()
	archCheck.JmpIfTrue(bpf.JumpEqual, arch, native)
	archCheck.Ret(failWith(unix.ENOSYS))
	archCheck.SetLabel(native)

	const firstX32Call = 0x40000000
	p := seccomp.NewProgram()
	allow, forbid, unsupported, socket := p.NewLabel(), p.NewLabel(), p.NewLabel(), p.NewLabel()
	p.JmpIfTrue(bpf.JumpGreaterOrEqual, firstX32Call, unsupported)
	jumpIfAny(&p, unsupported, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP)
	families := []uint32{unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}
	if unixSockets {
		families = append(families, unix.AF_UNIX)
		p.JmpIf(bpf.JumpEqual, unix.SYS_SOCKET, socket, allow)
	} else {
		p.JmpIfTrue(bpf.JumpEqual, unix.SYS_SOCKET, socket)
		p.JmpIfTrue(bpf.JumpNotEqual, unix.SYS_SOCKETPAIR, allow)
		// One end of a datagram pair could be pointed at any path. Only SOCK_STREAM (1) and SOCK_SEQPACKET (5) pass
		// these two tests of the type's four bits.
		const typeBits = 0xf
		p.LdLo(1)
		p.JmpIfTrue(bpf.JumpBitsSet, typeBits&^unix.SOCK_SEQPACKET, forbid)
		p.JmpIf(bpf.JumpBitsSet, unix.SOCK_STREAM, allow, forbid)
	}
	p.SetLabel(socket)
	p.LdLo(0)
	jumpIfAny(&p, allow, families...)
	p.SetLabel(forbid)
	p.Ret(failWith(unix.EACCES))
	p.SetLabel(unsupported)
	p.Ret(failWith(unix.ENOSYS))
	p.SetLabel(allow)
	p.Ret(seccomp.ActionAllow)

	first, firstErr := assemble(archOffset, &archCheck)
	second, secondErr := assemble(callOffset, &p)
	return slices.Concat(first, second), errors.Join(firstErr, secondErr)
}

// notifyFilter makes the watched system calls wait for the monitor. It relies on [denyFilter] to refuse the calls of
// other architectures.
func notifyFilter(noteMissing bool) ([]bpf.Instruction, error) {
	p := seccomp.NewProgram()
	allow, notify := p.NewLabel(), p.NewLabel()
	jumpIfAny(&p, notify, unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_EXECVE, unix.SYS_EXECVEAT)
	if noteMissing {
		jumpIfAny(&p, notify, slices.Concat(lookupCalls(), oldLookupCalls())...)
	}
	// With TCP fast open, sending is connecting.
	for _, send := range []struct{ call, flagsArgument uint32 }{
		{unix.SYS_SENDTO, 3}, {unix.SYS_SENDMSG, 2}, {unix.SYS_SENDMMSG, 3},
	} {
		next := p.NewLabel()
		p.JmpIfTrue(bpf.JumpNotEqual, send.call, next)
		p.LdLo(send.flagsArgument)
		p.JmpIf(bpf.JumpBitsSet, unix.MSG_FASTOPEN, notify, allow)
		p.SetLabel(next)
	}
	p.SetLabel(allow)
	p.Ret(seccomp.ActionAllow)
	p.SetLabel(notify)
	p.Ret(seccomp.ActionUserNotify)
	return assemble(callOffset, &p)
}

// jumpIfAny jumps to a label if the loaded word is one of the values.
func jumpIfAny(p *seccomp.Program, to seccomp.Label, values ...uint32) {
	for _, value := range values {
		p.JmpIfTrue(bpf.JumpEqual, value, to)
	}
}

// assemble returns instructions that load a word of seccomp_data and then run p.
func assemble(offset uint32, p *seccomp.Program) ([]bpf.Instruction, error) {
	body, err := p.Assemble()
	return append([]bpf.Instruction{bpf.LoadAbsolute{Off: offset, Size: 4}}, body...), err
}

// installFilter adds a filter to this thread. It returns the listener's descriptor if the flags ask for one.
func installFilter(filter []bpf.Instruction, flags uintptr) (listener int, err error) {
	raw, err := bpf.Assemble(filter)
	if err != nil {
		return 0, err
	}
	code := make([]unix.SockFilter, len(raw))
	for i, r := range raw {
		code[i] = unix.SockFilter{Code: r.Op, Jt: r.Jt, Jf: r.Jf, K: r.K}
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	fd, _, errno := unix.Syscall(
		unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)),
	)
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}
