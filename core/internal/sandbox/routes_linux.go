package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"

	"golang.org/x/sys/unix"
)

const (
	loopbackIndex = 1
	dnsPort       = 53
)

// openNetwork makes every address a local one of the server's network, and hands the parent the sockets for UDP.
func (l launcher) openNetwork() error {
	if l.Watch == nil {
		return nil
	}
	// The C library looks up no names on a machine that has only loopback addresses.
	if err := l.openFamily(unix.AF_INET, netip.MustParseAddr("10.0.2.15")); err != nil {
		return err
	}
	err := l.openFamily(unix.AF_INET6, netip.MustParseAddr("fd00::15"))
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EAFNOSUPPORT) || errors.Is(err, unix.EACCES) {
		return nil // IPv6 is switched off, for the server too
	}
	return err
}

// openFamily adds an address and a catch-all local route for IPv4 or IPv6, and sends the parent its UDP sockets.
func (l launcher) openFamily(family uint8, own netip.Addr) error {
	address := unix.IfAddrmsg{
		Family: family, Prefixlen: uint8(own.BitLen()), Flags: unix.IFA_F_NODAD, Index: loopbackIndex,
	}
	if err := sendNetlink(unix.RTM_NEWADDR, address, unix.IFA_LOCAL, own.AsSlice()); err != nil {
		return fmt.Errorf("adding the address %s: %w", own, err)
	}
	route := unix.RtMsg{
		Family: family, Table: unix.RT_TABLE_LOCAL, Protocol: unix.RTPROT_BOOT,
		Scope: unix.RT_SCOPE_HOST, Type: unix.RTN_LOCAL,
	}
	device := binary.NativeEndian.AppendUint32(nil, loopbackIndex)
	if err := sendNetlink(unix.RTM_NEWROUTE, route, unix.RTA_OIF, device); err != nil {
		return fmt.Errorf("adding a route: %w", err)
	}
	for _, kind := range []int{unix.SOCK_DGRAM, unix.SOCK_RAW} {
		fd, err := datagramSocket(int(family), kind)
		if err == nil {
			err = l.parent.send(message{Kind: sendDatagram, Family: int(family), Type: kind}, fd)
		}
		if err != nil {
			return fmt.Errorf("listening for UDP: %w", err)
		}
	}
	return nil
}

// datagramSocket returns a socket that tells where each datagram was sent. A raw one gets a copy of all UDP, and a
// plain one gets the queries to any name server.
func datagramSocket(family, kind int) (int, error) {
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.IPPROTO_UDP)
	if err != nil {
		return 0, err
	}
	anywhere := netip.IPv4Unspecified()
	if family == unix.AF_INET {
		err = unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_PKTINFO, 1)
	} else {
		anywhere, err = netip.IPv6Unspecified(), unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1)
	}
	if err == nil && kind == unix.SOCK_DGRAM {
		err = bindTo(fd, netip.AddrPortFrom(anywhere, dnsPort))
	}
	return fd, err
}

// bindTo binds a socket to an address of one family, which need not be assigned to an interface.
func bindTo(fd int, at netip.AddrPort) error {
	if at.Addr().Is4() {
		return unix.Bind(fd, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())})
	}
	return errors.Join(
		unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 1),
		unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_FREEBIND, 1),
		unix.Bind(fd, &unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())}),
	)
}

// sendNetlink sends the kernel a routing request with one attribute, whose length is a multiple of four.
func sendNetlink(request uint16, body any, attribute uint16, value []byte) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	header := unix.NlMsghdr{
		Len:  uint32(unix.SizeofNlMsghdr + binary.Size(body) + unix.SizeofRtAttr + len(value)),
		Type: request, Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK | unix.NLM_F_CREATE,
	}
	var data []byte
	label := unix.RtAttr{Len: uint16(unix.SizeofRtAttr + len(value)), Type: attribute}
	for _, part := range []any{header, body, label, value} {
		if data, err = binary.Append(data, binary.NativeEndian, part); err != nil {
			return err
		}
	}
	if _, err := unix.Write(fd, data); err != nil {
		return err
	}
	answer := make([]byte, 512)
	if _, err := unix.Read(fd, answer); err != nil {
		return err
	}
	if code := int32(binary.NativeEndian.Uint32(answer[unix.SizeofNlMsghdr:])); code != 0 {
		return unix.Errno(-code)
	}
	return nil
}
