package sandbox

import (
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"touchstone/core/internal/paths"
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
	files := devices()
	for _, m := range l.Mounts {
		switch {
		case m.Write && !paths.IsDir(m.Path):
			files = append(files, m.Path)
		case m.Write, l.Watch != nil && (m.Layer || m.Empty && slices.Contains(l.Watch.Code, m.Path)):
			writable = append(writable, m.Path)
		}
	}
	fd, flags, err := config.NewRulesetFD(
		landlock.PathAccess(ll.AccessFSExecute|ll.AccessFSReadFile|ll.AccessFSReadDir, "/"),
		landlock.PathAccess(write, writable...),
		landlock.PathAccess(handled&(ll.AccessFSWriteFile|ll.AccessFSTruncate|ll.AccessFSIoctlDev), files...),
	)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return ll.LandlockRestrictSelf(fd, flags)
}
