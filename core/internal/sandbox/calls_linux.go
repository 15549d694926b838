package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"touchstone/core/internal/paths"
)

// Limits on what is kept of a program's arguments.
const (
	maxArguments     = 1000
	maxArgumentBytes = 64 << 10
)

// notRead stands for what could not be read from a server's memory, or lies past the limits.
const notRead = "<not read>"

// read returns up to size bytes of the caller's memory.
func (c *call) read(address uint64, size int) []byte {
	data := make([]byte, size)
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(size)
	remote := unix.RemoteIovec{Base: uintptr(address), Len: size}
	n, _ := unix.ProcessVMReadv(int(c.thread), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0)
	return data[:max(n, 0)]
}

// readPointer returns a pointer from the caller's memory, or zero.
func (c *call) readPointer(address uint64) uint64 {
	if data := c.read(address, 8); len(data) == 8 {
		return binary.NativeEndian.Uint64(data)
	}
	return 0
}

// readString returns a string from the caller's memory, and whether it ended within limit bytes.
func (c *call) readString(address uint64, limit int) (string, bool) {
	const chunk = 512 // divides the size of a page, so that no read reaches into one that is not mapped
	var text []byte
	for len(text) < limit {
		data := c.read(address, int(chunk-address%chunk))
		part, _, ended := bytes.Cut(data, []byte{0})
		if text = append(text, part...); ended || len(data) == 0 {
			return string(text), ended
		}
		address += uint64(len(data))
	}
	return string(text), false
}

func (c *call) procPath(name string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, name) }

// path returns the absolute path, not cleaned, that the caller means by a folder's descriptor and a name.
func (c *call) path(folder int32, address uint64) (string, bool) {
	name, ok := c.readString(address, unix.PathMax)
	if !ok || path.IsAbs(name) {
		return name, ok
	}
	link := "cwd"
	if folder != unix.AT_FDCWD {
		link = fmt.Sprint("fd/", folder)
	}
	base, err := os.Readlink(c.procPath(link))
	if err != nil {
		return name, false
	}
	return strings.TrimSuffix(base+"/"+name, "/"), true
}

// isMissing reports whether there is certainly nothing at an absolute path, as the caller sees it.
func (c *call) isMissing(p string) bool {
	root, inProc := c.procPath("root"), false
	_, end := resolveLinks(p, func(name string) (string, error) {
		inProc = inProc || paths.Within(name, "/proc") // where links lead elsewhere for each process
		return os.Readlink(root + name)
	})
	_, err := os.Lstat(root + end)
	return !inProc && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR))
}

// program returns what an execve or execveat starts, unless there is no such file.
func (c *call) program() (Program, bool) {
	folder, name, list := int32(unix.AT_FDCWD), c.args[0], c.args[1]
	if c.number == unix.SYS_EXECVEAT {
		folder, name, list = int32(c.args[0]), c.args[1], c.args[2]
	}
	file, known := c.path(folder, name)
	byDescriptor := c.number == unix.SYS_EXECVEAT && c.args[4]&unix.AT_EMPTY_PATH != 0
	if known && !byDescriptor && !strings.Contains(file, " (deleted)/") && c.isMissing(file) {
		return Program{}, false
	}
	p := Program{Path: notRead, Args: c.arguments(list)}
	if file != "" {
		p.Path = path.Clean(file)
	}
	return p, true
}

// arguments reads a list of strings, but for the first.
func (c *call) arguments(list uint64) []string {
	if c.readPointer(list) == 0 {
		return nil
	}
	var args []string
	for room := maxArgumentBytes; ; {
		list += 8
		address := c.readPointer(list)
		if address == 0 {
			return args
		}
		arg, whole := c.readString(address, room)
		if args, room = append(args, arg), room-len(arg); !whole || len(args) > maxArguments {
			return append(args, notRead)
		}
	}
}

// address returns the internet address that a call connects, sends or binds a stream socket to.
func (c *call) address() (netip.AddrPort, bool) {
	at := c.args[1]
	switch c.number {
	case unix.SYS_SENDTO:
		at = c.args[4]
	case unix.SYS_SENDMSG, unix.SYS_SENDMMSG:
		at = c.readPointer(at)
	}
	var ip netip.Addr
	data := c.read(at, unix.SizeofSockaddrInet6)
	switch {
	case len(data) >= 8 && binary.NativeEndian.Uint16(data) == unix.AF_INET:
		ip = netip.AddrFrom4([4]byte(data[4:]))
	case len(data) >= 24 && binary.NativeEndian.Uint16(data) == unix.AF_INET6:
		ip = netip.AddrFrom16([16]byte(data[8:])).Unmap()
	default:
		return netip.AddrPort{}, false
	}
	switch ip { // as the kernel reads them
	case netip.IPv4Unspecified():
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case netip.IPv6Unspecified():
		ip = netip.IPv6Loopback()
	}
	// A socket whose protocol cannot be read counts as a stream, so that its use is seen.
	var protocol [32]byte
	_, _ = unix.Getxattr(c.procPath(fmt.Sprint("fd/", int32(c.args[0]))), "system.sockprotoname", protocol[:])
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(data[2:])), !bytes.HasPrefix(protocol[:], []byte("UDP"))
}

// creates reports whether a call opens a file that it makes if need be.
func (c *call) creates() bool {
	var flags uint64
	switch c.number {
	case unix.SYS_OPENAT:
		flags = c.args[2]
	case unix.SYS_OPENAT2:
		flags = c.readPointer(c.args[2])
	case oldOpen:
		flags = c.args[1]
	}
	return flags&unix.O_CREAT != 0
}
