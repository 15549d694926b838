package sandbox

import (
	"net"
	"net/netip"
	"os/exec"

	"touchstone/core/internal/workspace"
)

// Network answers in the place of every host. Its methods are called from several goroutines at once.
type Network interface {
	// Dialled is called before a TCP connect is let through. The connection then comes to ServeConn.
	Dialled(to netip.AddrPort)
	// ServeConn has its own goroutine. The connection's LocalAddr is the address that was dialled.
	ServeConn(net.Conn)
	// ServeDatagram is given UDP to any address and port. The reply is sent only for port 53.
	ServeDatagram(to netip.AddrPort, payload []byte) (reply []byte)
}

// Watch says what a watched server finds around it.
type Watch struct {
	Network Network
	// Authority is a PEM certificate that the server is made to trust.
	Authority []byte
	// Home holds the decoy files of the private home. Opening one is reported.
	Home workspace.Seed
	// Absent lists absolute paths beside the code that the server finds missing, whatever is really there.
	Absent []string
	// NoteMissing also reports the workspace paths that it looked for and did not find, which slows it down.
	NoteMissing bool
}

// Program is a program that a server started. Args leaves out the program's own name.
type Program struct {
	Path string
	Args []string
}

// Activity is what a watched server did, apart from its use of the network and of the workspace.
type Activity struct {
	// Programs leaves out the server's own start, and the programs that take its place before [Monitor.Keep].
	Programs []Program
	// Files differ from the baseline. Their paths are absolute, as the server sees them.
	Files []workspace.Change
	// Opened holds the absolute paths of the files of [Watch.Home] that were opened.
	Opened []string
	// Missing holds paths relative to the workspace.
	Missing []string
	// Flood names the limit that the server passed, such as "more than 200 programs". It has then been killed,
	// and every later Take says the same.
	Flood string
}

// observer is the part of a [Monitor] that depends on the operating system.
type observer interface {
	take() Activity
	keep()
	reset() error
	close()
}

// Monitor reports what one process of a watched server does.
type Monitor struct{ observer observer }

// Watched returns the confined process, not yet started, and its monitor, which the caller closes.
func Watched(s Spec, w Watch) (*exec.Cmd, *Monitor, error) {
	cmd, o, err := host.watched(s, w)
	if err != nil {
		return nil, nil, err
	}
	return cmd, &Monitor{o}, nil
}

// Take returns what happened since the last Take, and how the files now differ from the baseline. It is very cheap
// when nothing happened, and still works after the process has died. When it returns, the network has been given every
// datagram that was sent before.
func (m *Monitor) Take() Activity { return m.observer.take() }

// Keep ends the server's start-up, and makes the present files the baseline.
func (m *Monitor) Keep() { m.observer.keep() }

// Reset puts the files back to the baseline. It is very cheap when nothing changed. After an error, only a new
// process has the baseline.
func (m *Monitor) Reset() error { return m.observer.reset() }

// Close releases everything, whether or not the process was started. It kills a server that is still running.
func (m *Monitor) Close() { m.observer.close() }
