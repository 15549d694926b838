// Package standin plays the whole network for a confined server: every name
// resolves, every port answers and TLS is ended. What the server sends becomes
// effects of a transcript.
//
// The package is handed connections and datagrams. It never dials or listens.
package standin

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"

	"touchstone/core/internal/decoy"
	"touchstone/core/internal/transcript"
)

// The limits past which a server is flooding. All but maxConnections apply between two calls of Take.
const (
	maxEffects     = 1000
	maxConnections = 512
	maxKept        = 8 << 20
	maxRead        = 32 << 20
)

var (
	tooManyEffects     = fmt.Sprintf("more than %d requests, lookups or connections", maxEffects)
	tooManyConnections = fmt.Sprintf("more than %d open connections", maxConnections)
	tooMuchTraffic     = "too much network traffic"
)

const (
	// dialTimeout is how long a connection that was dialled may take to arrive.
	dialTimeout = time.Second
	// lookupTimeout is how long a connection is expected after the lookup of a new name.
	lookupTimeout = 100 * time.Millisecond
)

// Responder answers one request, and may be called concurrently. The URL is
// absolute, and the body is unpacked.
type Responder func(method string, u *url.URL, header http.Header, body []byte) (
	status int, h http.Header, answer []byte)

// Options configure a Network.
type Options struct {
	// Authority ends TLS. Without one, every handshake fails.
	Authority *Authority
	// Respond answers requests. Without it, each gets an empty JSON object.
	Respond Responder
	// Decoys are looked for in all that is sent. It may be nil.
	Decoys *decoy.Set
}

// Network is the stand-in for one process of a server. It is safe for concurrent use.
type Network struct {
	options Options
	flooded chan struct{}

	mu      sync.Mutex
	stopped bool // closed or flooded
	effects []transcript.Effect
	kept    int // bytes in effects
	read    int // bytes received since the last Take
	held    int // bytes of requests that are not yet answered
	pending int // connections and requests that owe an effect

	hosts   map[netip.Addr]*host
	lookups map[*host]time.Time // since the last Take, and not connected to
	dials   []dial
	conns   map[net.Conn]bool
	// reached has the endpoints that a connection arrived at: true if it brought a request.
	reached map[endpoint]bool
}

// dial is a connection that was announced and has not arrived.
type dial struct {
	to netip.AddrPort
	at time.Time
}

// New returns a network that has seen nothing.
func New(options Options) *Network {
	return &Network{
		options: options, flooded: make(chan struct{}),
		hosts: map[netip.Addr]*host{}, lookups: map[*host]time.Time{},
		conns: map[net.Conn]bool{}, reached: map[endpoint]bool{},
	}
}

// Take returns the effects since the last Take, in the order of
// [transcript.Sort]. It still works after Close.
func (n *Network) Take() []transcript.Effect {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.expireDials()
	effects := n.effects
	for h := range n.lookups {
		effects = append(effects, transcript.Effect{Lookup: h.name})
	}
	clear(n.lookups)
	n.effects, n.kept, n.read = nil, 0, 0
	if len(n.hosts) > maxHosts/2 || len(n.reached) > maxHosts/2 {
		clear(n.hosts)
		clear(n.reached)
	}
	transcript.Sort(effects)
	return effects
}

// Busy reports whether something is on its way that Take would miss: a name
// just looked up, a connection not yet heard from, or a request half read. It
// cannot see bytes that still wait in the socket of an idle connection.
func (n *Network) Busy() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stopped {
		return false
	}
	n.expireDials()
	for _, at := range n.lookups {
		if time.Since(at) < lookupTimeout {
			return true
		}
	}
	return n.pending > 0 || len(n.dials) > 0
}

// Flooded returns a channel that is closed when the server passes a limit. From then on nothing is answered, and the
// next Take holds one Flood effect and at most a few decoys.
func (n *Network) Flooded() <-chan struct{} { return n.flooded }

// Close ends all connections, and refuses later ones.
func (n *Network) Close() {
	n.mu.Lock()
	n.stopped = true
	conns := slices.Collect(maps.Keys(n.conns))
	n.mu.Unlock()
	for _, conn := range conns {
		_ = conn.Close()
	}
}

// Dialled records that the server is opening a TCP connection, so that Busy is true until it arrives.
func (n *Network) Dialled(to netip.AddrPort) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.expireDials()
	if len(n.dials) >= maxEffects {
		n.flood(tooManyConnections)
	}
	if !n.stopped {
		n.markConnected(to)
		n.dials = append(n.dials, dial{unmap(to), time.Now()})
	}
}

// unmap returns an address in its plain form: IPv4 where it can be, and with no zone.
func unmap(to netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(to.Addr().Unmap().WithZone(""), to.Port())
}

// expireDials stops waiting for announced connections that never arrived, and records an effect for each whose endpoint
// was not otherwise reached. The caller holds n.mu.
func (n *Network) expireDials() {
	for len(n.dials) > 0 && time.Since(n.dials[0].at) > dialTimeout {
		to := n.markConnected(n.dials[0].to)
		n.dials = n.dials[1:]
		if _, reached := n.reached[to]; !reached {
			n.add(transcript.Effect{Connection: "tcp " + to.String()})
		}
	}
}

// record adds an effect under the lock.
func (n *Network) record(effect transcript.Effect) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.add(effect)
}

// recordDecoys records each decoy that stands in data, once between two calls of Take.
func (n *Network) recordDecoys(host string, data ...[]byte) {
	for _, part := range data {
		for _, found := range n.options.Decoys.Find(part) {
			effect := transcript.Effect{Decoy: "{home}/" + found.Path, Use: "sent to " + host}
			if found.Encoding != decoy.Plain {
				effect.Use += " as " + found.Encoding
			}
			n.mu.Lock()
			if !slices.ContainsFunc(n.effects, func(e transcript.Effect) bool {
				return e.Decoy == effect.Decoy && e.Use == effect.Use
			}) {
				n.add(effect)
			}
			n.mu.Unlock()
		}
	}
}

// add keeps an effect. It needs n.mu.
func (n *Network) add(e transcript.Effect) {
	if n.isFlooded() {
		return
	}
	n.effects = append(n.effects, e)
	n.kept += len(e.Target()) + len(e.Query) + len(e.Headers) + len(e.Body) + len(e.Sent) + len(e.Use)
	n.checkLimits()
}

// countBytes counts bytes that were read, and bytes that are now held in memory or,
// if negative, no longer. It reports whether the network still runs.
func (n *Network) countBytes(read, held int) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.read += read
	n.held += held
	n.checkLimits()
	return !n.stopped
}

// addPending adds to the count of things that Busy waits for.
func (n *Network) addPending(change int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.pending += change
}

// checkLimits stops the network if the server has passed a limit. It needs n.mu.
func (n *Network) checkLimits() {
	switch {
	case len(n.effects)+len(n.lookups) > maxEffects, n.pending > maxEffects,
		len(n.hosts) > maxHosts, len(n.reached) > maxHosts:
		n.flood(tooManyEffects)
	case len(n.conns) > maxConnections:
		n.flood(tooManyConnections)
	case n.kept > maxKept, n.read > maxRead, n.held > maxRead:
		n.flood(tooMuchTraffic)
	}
}

func (n *Network) isFlooded() bool {
	select {
	case <-n.flooded:
		return true
	default:
		return false
	}
}

// flood stops the network. Which effects came before the limit is a matter of
// timing, so they are dropped, except for the first decoys. It needs n.mu.
func (n *Network) flood(limit string) {
	if n.stopped {
		return
	}
	const maxDecoys = 16
	decoys := slices.DeleteFunc(n.effects, func(e transcript.Effect) bool { return e.Decoy == "" })
	n.effects = append(slices.Clone(decoys[:min(len(decoys), maxDecoys)]), transcript.Effect{Flood: limit})
	n.stopped, n.dials = true, nil
	clear(n.lookups)
	close(n.flooded)
	go n.Close()
}
