package sandbox

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// firstOpenPort is the lowest port that a server can listen on.
const firstOpenPort = 1024

// networkBridge connects the server's network to the stand-in network. It only ever listens, on sockets that the
// launcher made.
type networkBridge struct {
	network  Network
	launcher channel

	mu        sync.Mutex
	listeners []listener // the oldest first
	closed    bool
}

type listener struct {
	at netip.AddrPort
	net.Listener
}

// ensureListener makes sure that something answers at an address, and reports whether that took a new listener.
func (s *networkBridge) ensureListener(to netip.AddrPort) (opened bool) {
	at := to
	if to.Port() < firstOpenPort { // one listener can serve every host without being in the server's way
		at = netip.AddrPortFrom(netip.IPv6Unspecified(), to.Port())
		if to.Addr().Is4() {
			at = netip.AddrPortFrom(netip.IPv4Unspecified(), to.Port())
		}
	}
	opened, err := s.listen(at)
	if !errors.Is(err, unix.EADDRINUSE) || !to.Addr().IsLoopback() { // otherwise the server is talking to itself
		s.network.Dialled(to)
	}
	return opened
}

// listen listens at an address in the server's network, unless it already does.
func (s *networkBridge) listen(at netip.AddrPort) (opened bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || slices.ContainsFunc(s.listeners, func(l listener) bool { return l.at == at }) {
		return false, nil
	}
	fd, err := s.socket(at, unix.SOCK_STREAM)
	if err != nil {
		return false, err
	}
	file := os.NewFile(uintptr(fd), "listener")
	defer file.Close()
	err = errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), bindTo(fd, at))
	if err == nil {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		return false, err
	}
	l, err := net.FileListener(file)
	if err != nil {
		return false, err
	}
	if s.listeners = append(s.listeners, listener{at, l}); len(s.listeners) > maxListeners {
		_ = s.listeners[0].Close() // it is opened again when it is next dialled
		s.listeners = slices.Delete(s.listeners, 0, 1)
	}
	go s.accept(l)
	return true, nil
}

// socket asks the launcher for a socket that can be bound to an address. The caller holds mu.
func (s *networkBridge) socket(at netip.AddrPort, kind int) (int, error) {
	request := message{Kind: sendSocket, Family: unix.AF_INET6, Type: kind}
	if at.Addr().Is4() {
		request.Family = unix.AF_INET
	}
	if err := s.launcher.send(request); err != nil {
		return 0, err
	}
	_, fds, err := s.launcher.receive()
	if err != nil {
		return 0, err
	}
	return fds[0], nil
}

// accept hands each connection on l to the stand-in network, until l is closed.
func (s *networkBridge) accept(l net.Listener) {
	for {
		switch conn, err := l.Accept(); {
		case err == nil:
			go s.network.ServeConn(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default: // out of descriptors, for now
			time.Sleep(10 * time.Millisecond)
		}
	}
}

// freePort frees a port that the server is about to listen on.
func (s *networkBridge) freePort(port uint16) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = slices.DeleteFunc(s.listeners, func(l listener) bool {
		inTheWay := l.at.Port() == port && port >= firstOpenPort
		if inTheWay {
			_ = l.Close()
		}
		return inTheWay
	})
}

// ownsUDP reports whether the server itself listens at a loopback address.
func (s *networkBridge) ownsUDP(at netip.AddrPort) bool {
	if !at.Addr().IsLoopback() || at.Port() < firstOpenPort {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	fd, err := s.socket(at, unix.SOCK_DGRAM)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return errors.Is(bindTo(fd, at), unix.EADDRINUSE)
}

// close closes the listeners and marks the bridge as closed.
func (s *networkBridge) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.listeners {
		_ = l.Close()
	}
	s.listeners, s.closed = nil, true
}

// datagramServer passes on what arrives at one of the sockets that [datagramSocket] makes.
type datagramServer struct {
	bridge *networkBridge
	file   *os.File
	fd     int
	raw    bool

	mu      sync.Mutex
	data    [1 << 16]byte
	control [64]byte
}

// serveDatagrams takes over fd, and serves it until its file is closed.
func (s *networkBridge) serveDatagrams(fd int, raw bool) *datagramServer {
	d := &datagramServer{bridge: s, file: os.NewFile(uintptr(fd), "datagrams"), fd: fd, raw: raw}
	conn, _ := d.file.SyscallConn() // fails only for a nil file
	go func() {
		for conn.Read(d.serveOne) == nil {
			continue
		}
	}()
	return d
}

// flushDatagrams returns once the datagrams that have been sent so far have been served. The sockets must be open.
func flushDatagrams(sockets []*datagramServer) {
	const maxWaiting = 1000 // more than a socket's buffer holds
	states := make([]unix.PollFd, 0, 4)
	for _, d := range sockets {
		states = append(states, unix.PollFd{Fd: int32(d.fd), Events: unix.POLLIN})
	}
	_, err := unix.Poll(states, 0)
	for i, d := range sockets {
		waiting := err != nil || states[i].Revents != 0
		for n := 0; waiting && n < maxWaiting; n++ {
			waiting = d.serveOne(uintptr(d.fd))
		}
		d.awaitServed()
	}
}

// awaitServed waits for a datagram that has been received and is still being served.
func (d *datagramServer) awaitServed() {
	d.mu.Lock()
	defer d.mu.Unlock()
}

// serveOne reports whether a datagram was waiting.
func (d *datagramServer) serveOne(fd uintptr) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	size, controlSize, _, from, err := unix.Recvmsg(int(fd), d.data[:], d.control[:], 0)
	if err != nil {
		return !errors.Is(err, unix.EAGAIN)
	}
	to, replyFrom := destination(d.control[:controlSize])
	if d.raw {
		d.servePacket(to, d.data[:size])
		return true
	}
	reply := d.bridge.network.ServeDatagram(netip.AddrPortFrom(to, dnsPort), slices.Clone(d.data[:size]))
	if len(reply) > 0 {
		_ = unix.Sendmsg(int(fd), reply, replyFrom, from, 0) // UDP may lose it
	}
	return true
}

// servePacket passes on a raw packet, unless it is a query to a name server or the answer to one.
func (d *datagramServer) servePacket(to netip.Addr, packet []byte) {
	const udpHeader = 8
	if to.Is4() && len(packet) > 0 { // only IPv4 comes with its own header
		packet = packet[min(4*int(packet[0]&0xf), len(packet)):]
	}
	if len(packet) < udpHeader {
		return
	}
	source, at := binary.BigEndian.Uint16(packet), netip.AddrPortFrom(to, binary.BigEndian.Uint16(packet[2:]))
	if source != dnsPort && at.Port() != dnsPort && !d.bridge.ownsUDP(at) {
		d.bridge.network.ServeDatagram(at, slices.Clone(packet[udpHeader:]))
	}
}

// destination returns the address that a datagram was sent to, and the control message for a reply from there.
func destination(control []byte) (to netip.Addr, replyFrom []byte) {
	parts, _ := unix.ParseSocketControlMessage(control)
	for _, part := range parts {
		switch {
		case part.Header.Level == unix.IPPROTO_IP && len(part.Data) >= unix.SizeofInet4Pktinfo:
			to = netip.AddrFrom4([4]byte(part.Data[8:]))
			return to, unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: to.As4()})
		case part.Header.Level == unix.IPPROTO_IPV6 && len(part.Data) >= unix.SizeofInet6Pktinfo:
			to = netip.AddrFrom16([16]byte(part.Data))
			return to, unix.PktInfo6(&unix.Inet6Pktinfo{Addr: to.As16()})
		}
	}
	return netip.IPv4Unspecified(), nil
}
