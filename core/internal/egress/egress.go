// Package egress is the network of a confined server that does real work. It passes on connections to the allowed
// hosts, and blocks all else.
//
// The server's DNS queries are answered here. An allowed name gets a made-up address, and a connection to that address
// is joined to one that this package makes to the name. TLS is never opened.
package egress

import (
	"context"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"touchstone/core/internal/standin"
)

const (
	dnsPort        = 53
	maxConnections = 512
	dialTimeout    = 30 * time.Second
)

// Kind is a way of trying to reach a host. Its value reads well before the host.
type Kind string

// The kinds of block.
const (
	Lookup     Kind = "a lookup of"
	Connection Kind = "a connection to"
	Datagram   Kind = "a UDP packet to"
	// ServerName and Request were sent to an allowed host, and name another.
	ServerName Kind = "a TLS handshake for"
	Request    Kind = "an HTTP request for"
	// Unreadable was sent to an allowed host, and does not say which host it is for.
	Unreadable Kind = "traffic that names no host, to"
)

// Block is one thing that a server was kept from.
type Block struct {
	Kind Kind
	// Target is a host, perhaps with a port. The server chose it, so it may hold any text.
	Target string
}

// Options configure a Network. The functions are called from several goroutines at once.
type Options struct {
	Allowed []Host
	// Blocked is called before the server can notice the block.
	Blocked func(Block)
	// Failed is told of an allowed host that could not be reached.
	Failed func(Host, error)
	// Dial connects to "host:port". Without it, the system's network is used.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Network implements the sandbox's Network. It is safe for concurrent use.
type Network struct {
	options Options
	// addresses holds the made-up address of each allowed name, and names the reverse.
	addresses map[string]netip.Addr
	names     map[netip.Addr]string
	// open has an element for each connection that is being passed on.
	open     chan struct{}
	lifetime context.Context
	stop     context.CancelFunc

	mu sync.Mutex
	// announced holds the addresses whose block was reported when they were dialled.
	announced map[netip.AddrPort]bool
}

// New returns a network, which the caller closes.
func New(options Options) *Network {
	if options.Dial == nil {
		options.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	n := &Network{
		options: options, addresses: map[string]netip.Addr{}, names: map[netip.Addr]string{},
		open: make(chan struct{}, maxConnections), announced: map[netip.AddrPort]bool{},
	}
	n.lifetime, n.stop = context.WithCancel(context.Background())
	next := netip.AddrFrom4([4]byte{198, 18, 0, 1})
	for _, h := range options.Allowed {
		if _, known := n.addresses[h.Name]; !known && !isAddress(h.Name) {
			n.addresses[h.Name], n.names[next] = next, h.Name
			next = next.Next()
		}
	}
	n.addresses[localhost] = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	return n
}

// Close ends all connections.
func (n *Network) Close() { n.stop() }

// find returns the host that an address of the server's network stands for, and whether it is allowed.
func (n *Network) find(to netip.AddrPort) (h Host, allowed bool) {
	h = Host{Name: n.names[to.Addr().Unmap()], Port: to.Port()}
	if h.Name == "" {
		h.Name = canonical(to.Addr().String())
	}
	for _, a := range n.options.Allowed {
		if a.Name == h.Name && a.Port == h.Port {
			h.AnyProtocol, allowed = h.AnyProtocol || a.AnyProtocol, true
		}
	}
	return h, allowed
}

// Dialled reports a connection that will be blocked, while the server still waits for it.
func (n *Network) Dialled(to netip.AddrPort) {
	h, allowed := n.find(to)
	if allowed {
		return
	}
	n.mu.Lock()
	if len(n.announced) >= maxConnections {
		clear(n.announced)
	}
	n.announced[to] = true
	n.mu.Unlock()
	n.options.Blocked(Block{Connection, h.address()})
}

// ServeConn passes a connection on, or resets it. Its LocalAddr must be the address that was dialled.
func (n *Network) ServeConn(conn net.Conn) {
	defer conn.Close()
	to, _ := netip.ParseAddrPort(conn.LocalAddr().String()) // the zero address is not allowed
	h, allowed := n.find(to)
	if allowed {
		if err := n.pass(conn, h); err != nil && n.lifetime.Err() == nil {
			n.options.Failed(h, err)
			reset(conn)
		}
		return
	}
	n.mu.Lock()
	announced := n.announced[to]
	n.mu.Unlock()
	if !announced {
		n.options.Blocked(Block{Connection, h.address()})
	}
	reset(conn)
}

// reset ends a connection so that the other side sees an error.
func reset(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

// ServeDatagram answers a DNS query, and blocks any other packet. A name that is not allowed does not exist.
func (n *Network) ServeDatagram(to netip.AddrPort, payload []byte) (reply []byte) {
	if to.Port() == dnsPort {
		reply = standin.AnswerQuery(payload, func(asked string) netip.Addr {
			address, allowed := n.addresses[canonical(asked)]
			if !allowed {
				n.options.Blocked(Block{Lookup, strings.TrimSuffix(asked, ".")})
			}
			return address
		})
	}
	if reply == nil {
		h, _ := n.find(to)
		n.options.Blocked(Block{Datagram, h.address()})
	}
	return reply
}
