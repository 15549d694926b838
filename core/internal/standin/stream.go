package standin

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"touchstone/core/internal/transcript"
)

const (
	// clientTimeout is how long a client may be silent when it is its turn to speak.
	// It is long, because giving up on a slow client would invent an effect.
	clientTimeout = 3 * time.Second
	// greetingTimeout replaces it on ports where the client expects a greeting.
	greetingTimeout = 100 * time.Millisecond
	// firstBytesWait is how long the first bytes of an unknown protocol are gathered.
	firstBytesWait = 25 * time.Millisecond
	// maxFirstBytes is how many of them are searched for decoys.
	maxFirstBytes = 1 << 20
)

// greetingPorts are those of FTP, SSH, Telnet, mail, MySQL, NATS and VNC.
var greetingPorts = []uint16{21, 22, 23, 25, 110, 143, 465, 587, 993, 995, 2525, 3306, 4222, 5900}

// socket is a connection whose reads are counted and can time out.
type socket struct {
	net.Conn
	network *Network
	// timeout is the time.Duration that each read may take. Zero leaves the deadline alone.
	timeout atomic.Int64
}

// Read reads under the socket's time-out, and fails once the network's limit on bytes is passed.
func (s *socket) Read(p []byte) (int, error) {
	if timeout := s.timeout.Load(); timeout > 0 {
		_ = s.SetReadDeadline(time.Now().Add(time.Duration(timeout)))
	}
	size, err := s.Conn.Read(p)
	if !s.network.countBytes(size, 0) && err == nil {
		err = net.ErrClosed
	}
	return size, err
}

// setDeadline sets one deadline for all further reads, in place of the time-out per read. The zero time means none.
func (s *socket) setDeadline(deadline time.Time) {
	s.timeout.Store(0)
	_ = s.SetReadDeadline(deadline)
}

// route says where the requests of a connection go.
type route struct {
	to     endpoint
	secure bool
	// serverName is the name that the client asked for in TLS.
	serverName string
	// proxy is what was really dialled, if the client asked it to pass the request on.
	proxy string
	// proxyFields are the headers of the CONNECT request.
	proxyFields []field
}

// stream is one TCP connection, with the layers that have been opened so far.
type stream struct {
	route
	network *Network
	socket  *socket
	conn    net.Conn // the socket, or TLS over it
	in      *bufio.Reader
	busy    atomic.Bool
}

// bufferedConn reads what has been peeked at first.
type bufferedConn struct {
	net.Conn
	in *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.in.Read(p) }

// ServeConn serves a TCP connection until it ends, and closes it. Its
// LocalAddr must be the address that was dialled.
func (n *Network) ServeConn(conn net.Conn) {
	defer conn.Close()
	address, _ := netip.ParseAddrPort(conn.LocalAddr().String())
	s := &stream{network: n, socket: &socket{Conn: conn, network: n}}
	s.conn, s.in = s.socket, bufio.NewReader(s.socket)
	s.setBusy(true)

	n.mu.Lock()
	if i := slices.IndexFunc(n.dials, func(d dial) bool { return d.to == unmap(address) }); i >= 0 {
		n.dials = slices.Delete(n.dials, i, i+1)
	}
	n.conns[conn] = true
	stopped := n.stopped
	if !stopped {
		s.to = n.markConnected(address)
		if _, reached := n.reached[s.to]; !reached {
			n.reached[s.to] = false
		}
		n.checkLimits()
	}
	n.mu.Unlock()

	if !stopped {
		s.serve()
	}
	s.setBusy(false)
	n.mu.Lock()
	delete(n.conns, conn)
	n.mu.Unlock()
}

// setBusy records whether the stream has work in progress, and keeps the network's count of pending work in step.
func (s *stream) setBusy(busy bool) {
	if s.busy.Swap(busy) == busy {
		return
	}
	if busy {
		s.network.addPending(1)
	} else {
		s.network.addPending(-1)
	}
}

// serve detects the protocol from the client's first bytes, and serves TLS, DNS, HTTP/1 or HTTP/2. Anything else is
// only recorded.
func (s *stream) serve() {
	s.socket.timeout.Store(int64(clientTimeout))
	if implicitTLS := s.to.port == 465 || s.to.port == 993 || s.to.port == 995; implicitTLS == s.secure &&
		slices.Contains(greetingPorts, s.to.port) {
		s.socket.timeout.Store(int64(greetingTimeout))
	}
	first, err := s.in.Peek(1)
	if err != nil {
		s.recordConnection(nil)
		return
	}
	s.socket.timeout.Store(int64(clientTimeout))
	const tlsHandshake = 0x16
	switch {
	case first[0] == tlsHandshake && !s.secure && s.startsWith("\x16\x03"):
		s.serveTLS()
	case s.to.port == dnsPort && first[0] <= 1:
		s.serveDNS()
	case !s.startsWithRequest():
		s.serveOther()
	case s.startsWith("PRI * HTTP/2.0"):
		s.serveHTTP2()
	default:
		s.serveHTTP1()
	}
}

func (s *stream) startsWith(prefix string) bool {
	start, _ := s.in.Peek(len(prefix))
	return string(start) == prefix
}

var (
	requestLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[A-Za-z_-]{1,32} [^\r\n]+ HTTP/\d\.\d\r?\n`)
	})
	requestLineStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[A-Za-z_-]{1,32}( [^\x00-\x1f]*\r?)?$`)
	})
)

// startsWithRequest reads until it is clear whether the first line is that of an HTTP request.
func (s *stream) startsWithRequest() bool {
	for {
		start, _ := s.in.Peek(s.in.Buffered())
		if end := bytes.IndexByte(start, '\n'); end >= 0 {
			return requestLine().Match(start[:end+1])
		}
		if !requestLineStart().Match(start) {
			return false
		}
		if _, err := s.in.Peek(len(start) + 1); err != nil {
			return errors.Is(err, bufio.ErrBufferFull)
		}
	}
}

// serveTLS completes a TLS handshake and serves the requests inside it. A failed handshake is recorded as a bare
// connection.
func (s *stream) serveTLS() {
	s.secure = true
	conn := tls.Server(bufferedConn{s.conn, s.in}, &tls.Config{GetConfigForClient: s.configureTLS})
	_ = conn.SetWriteDeadline(time.Now().Add(clientTimeout))
	if err := conn.Handshake(); err != nil {
		s.network.record(transcript.Effect{Connection: "tls " + s.to.String(), Sent: s.describeFields()})
		return
	}
	s.conn, s.in = conn, bufio.NewReader(conn)
	s.serve()
}

// configureTLS makes a certificate for the name that the client asks for, and checks the client's hello for decoy
// credentials.
func (s *stream) configureTLS(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	s.serverName = hostName(hello.ServerName)
	if s.serverName != s.to.host {
		s.network.recordDecoys(s.to.host, []byte(hello.ServerName))
	}
	if s.network.options.Authority == nil {
		return nil, errors.New("there is no certificate authority")
	}
	leaf, err := s.network.options.Authority.leaf(cmp.Or(s.serverName, s.to.host))
	if err != nil {
		return nil, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{*leaf}, SessionTicketsDisabled: true}
	for _, protocol := range hello.SupportedProtos {
		s.network.recordDecoys(s.to.host, []byte(protocol))
		if protocol == "http/1.1" || protocol == "h2" {
			config.NextProtos = []string{"http/1.1", "h2"}
		}
	}
	return config, nil
}

// serveOther records the first bytes of a protocol that the stand-in does not speak.
func (s *stream) serveOther() {
	s.socket.setDeadline(time.Now().Add(firstBytesWait))
	sent, _ := io.ReadAll(io.LimitReader(s.in, maxFirstBytes))
	s.recordConnection(sent)
}

// recordConnection records a connection that brought no request. A silent one
// to an endpoint that has had requests is a spare of the client's pool, and no effect.
func (s *stream) recordConnection(sent []byte) {
	n := s.network
	n.recordDecoys(s.to.host, sent)
	effect := transcript.Effect{Connection: "tcp " + s.to.String(), Sent: s.describeFields() + clip(sent, maxSent)}
	if s.secure {
		effect.Connection = "tls " + s.to.String()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if effect.Sent != "" || !n.reached[s.to] {
		n.add(effect)
	}
}

// describeFields returns the result of fields as JSON, or "" if there are none.
func (r route) describeFields() string {
	if fields := r.fields(); len(fields) > 0 {
		return string(jsonObject(fields, maxSent))
	}
	return ""
}

// fields returns the route's proxy, and its TLS server name if that differs from the host, as pseudo-headers.
func (r route) fields() []field {
	var fields []field
	if r.serverName != "" && r.serverName != r.to.host {
		fields = append(fields, field{":server-name", quote(r.serverName)})
	}
	if r.proxy != "" {
		fields = append(fields, field{":proxy", quote(r.proxy)})
	}
	if len(r.proxyFields) > 0 {
		fields = append(fields, field{":proxy-headers", jsonObject(r.proxyFields, maxHeader)})
	}
	return fields
}

// send writes to the client within clientTimeout, and reports whether that succeeded.
func (s *stream) send(data []byte) bool {
	_ = s.conn.SetWriteDeadline(time.Now().Add(clientTimeout))
	_, err := s.conn.Write(data)
	return err == nil
}

// awaitNext waits, without being busy, until the client sends more. It reports whether it did.
func (s *stream) awaitNext() bool {
	if s.in.Buffered() == 0 {
		s.setBusy(false)
		s.socket.setDeadline(time.Time{})
		if _, err := s.in.Peek(1); err != nil {
			return false
		}
	}
	s.setBusy(true)
	s.socket.timeout.Store(int64(clientTimeout))
	return true
}
