package standin

import (
	"encoding/binary"
	"hash/fnv"
	"io"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"touchstone/core/internal/transcript"
)

const (
	dnsPort = 53
	// maxHosts bounds the tables of names and endpoints. Take empties them when they are half full.
	maxHosts = 1 << 15
	// dnsOverhead is the room that a query has beside its name, for its header and usual options.
	dnsOverhead = 64
)

// host is a name that was looked up.
type host struct {
	name      string
	connected bool
}

// endpoint is a port of a host, which is a name if one is known and otherwise an address.
type endpoint struct {
	host string
	port uint16
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, strconv.Itoa(int(e.port))) }

// markConnected returns the host name and port behind an address, and drops the pending DNS lookup for it, which the
// connection now accounts for. The caller holds n.mu.
func (n *Network) markConnected(to netip.AddrPort) endpoint {
	to = unmap(to)
	h := n.hosts[to.Addr()]
	if h == nil {
		return endpoint{to.Addr().String(), to.Port()}
	}
	h.connected = true
	delete(n.lookups, h)
	return endpoint{h.name, to.Port()}
}

// resolve notes a lookup and returns the name's address in 198.18.0.0/15. The
// address depends on the name alone, unless another name has taken it.
func (n *Network) resolve(name string) netip.Addr {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name))
	n.mu.Lock()
	defer n.mu.Unlock()
	for i := hash.Sum32(); ; i++ {
		address := netip.AddrFrom4([4]byte{198, 18 + byte(i>>16&1), byte(i >> 8), byte(i)})
		h := n.hosts[address]
		if byte(i) == 0 || byte(i) == 255 || h != nil && h.name != name {
			continue
		}
		if h == nil {
			h = &host{name: name}
			n.hosts[address] = h
		}
		if !h.connected && !n.stopped {
			n.lookups[h] = time.Now()
		}
		n.checkLimits()
		return address
	}
}

// ServeDatagram takes a UDP packet to any address. It returns the reply to a DNS query, and otherwise nil.
func (n *Network) ServeDatagram(to netip.AddrPort, payload []byte) (reply []byte) {
	if !n.countBytes(len(payload)+dnsOverhead, 0) {
		return nil
	}
	return n.servePacket("udp", payload, to.Port() == dnsPort, func() endpoint {
		n.mu.Lock()
		defer n.mu.Unlock()
		return n.markConnected(to)
	})
}

// servePacket returns the answer to a DNS query, or nil. A packet that is no plain query, or carries extra data, is
// also recorded as a connection.
func (n *Network) servePacket(protocol string, packet []byte, dns bool, to func() endpoint) (reply []byte) {
	if dns {
		var name string
		if name, reply = n.answerQuery(packet); reply != nil && len(packet) <= len(name)+dnsOverhead {
			return reply
		}
	}
	where := to()
	n.recordDecoys(where.host, packet)
	n.record(transcript.Effect{Connection: protocol + " " + where.String(), Sent: clip(packet, maxSent)})
	return reply
}

// answerQuery returns the name that a DNS query asks for, and a reply with its made-up address. The reply is nil if
// packet is no query for one name.
func (n *Network) answerQuery(packet []byte) (name string, reply []byte) {
	reply = AnswerQuery(packet, func(asked string) netip.Addr {
		if name = asked; name != "." {
			name = hostName(name)
		}
		n.recordDecoys(name, []byte(asked), packet)
		return n.resolve(name)
	})
	return name, reply
}

// AnswerQuery returns the reply to a DNS query, or nil if packet is no query for one name. resolve is given the name as
// it was asked, and returns its IPv4 address, or the zero value if there is no such name.
func AnswerQuery(packet []byte, resolve func(asked string) netip.Addr) (reply []byte) {
	var parser dnsmessage.Parser
	header, err := parser.Start(packet)
	if err != nil || header.Response || header.OpCode != 0 {
		return nil
	}
	questions, err := parser.AllQuestions()
	if err != nil || len(questions) != 1 {
		return nil
	}
	question := questions[0]
	address := resolve(question.Name.String())

	answer := dnsmessage.Message{Questions: questions, Header: dnsmessage.Header{
		ID: header.ID, Response: true, Authoritative: true,
		RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
	}}
	if !address.IsValid() {
		answer.RCode = dnsmessage.RCodeNameError
	} else if question.Type == dnsmessage.TypeA {
		answer.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 60},
			Body:   &dnsmessage.AResource{A: address.As4()},
		}}
	}
	reply, _ = answer.Pack()
	return reply
}

// hostName returns the one spelling of a name that effects use.
func hostName(name string) string {
	const maxName = 255
	return strings.ToLower(clip([]byte(strings.TrimSuffix(name, ".")), maxName))
}

// serveDNS answers queries over TCP, where each follows its length.
func (s *stream) serveDNS() {
	for {
		start, err := s.in.Peek(2)
		if err != nil || start[0] > 1 { // no query is that long
			s.serveOther()
			return
		}
		packet := make([]byte, 2+binary.BigEndian.Uint16(start))
		size, _ := io.ReadFull(s.in, packet)
		reply := s.network.servePacket("tcp", packet[2:size], true, func() endpoint { return s.to })
		if reply == nil || !s.send(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...)) ||
			!s.awaitNext() {
			return
		}
	}
}
