package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// rig is a network whose every allowed host is one mock on loopback.
type rig struct {
	*testing.T
	*Network
	mu      sync.Mutex
	blocks  []Block
	dialled []string
}

func newRig(t *testing.T, mock string, allowed ...string) *rig {
	r := &rig{T: t}
	options := Options{
		Blocked: func(b Block) { r.mu.Lock(); defer r.mu.Unlock(); r.blocks = append(r.blocks, b) },
		Failed:  func(h Host, err error) { t.Errorf("%s: %v", h, err) },
		Dial: func(_ context.Context, network, address string) (net.Conn, error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.dialled = append(r.dialled, address)
			return net.Dial(network, mock)
		},
	}
	for _, text := range allowed {
		hosts, err := Parse(text)
		r.must(err)
		options.Allowed = append(options.Allowed, hosts...)
	}
	r.Network = New(options)
	t.Cleanup(r.Close)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) want(dialled []string, blocks ...Block) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.dialled, dialled) || !slices.Equal(r.blocks, blocks) {
		r.Errorf("dialled %q and blocked %q; want %q and %q", r.dialled, r.blocks, dialled, blocks)
	}
}

// lookUp returns the zero address for a name that does not exist.
func (r *rig) lookUp(name string) netip.Addr {
	message := dnsmessage.Message{Questions: []dnsmessage.Question{
		{Name: dnsmessage.MustNewName(name + "."), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET},
	}}
	query, err := message.Pack()
	r.must(err)
	r.must(message.Unpack(r.ServeDatagram(netip.MustParseAddrPort("127.0.0.53:53"), query)))
	if message.RCode == dnsmessage.RCodeNameError {
		return netip.Addr{}
	}
	return netip.AddrFrom4(message.Answers[0].Body.(*dnsmessage.AResource).A)
}

// arrival is a connection as the sandbox hands it over.
type arrival struct {
	net.Conn
	to netip.AddrPort
}

func (a arrival) LocalAddr() net.Addr { return net.TCPAddrFromAddrPort(a.to) }

func (r *rig) connect(address netip.Addr, port uint16) net.Conn {
	ours, theirs := net.Pipe()
	r.Cleanup(func() { ours.Close() })
	r.Dialled(netip.AddrPortFrom(address, port))
	go r.ServeConn(arrival{theirs, netip.AddrPortFrom(address, port)})
	return ours
}

// echo returns the address of a mock that sends back what it gets, after a greeting.
func echo(t *testing.T, greeting string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.Copy(conn, io.MultiReader(strings.NewReader(greeting), conn))
		}
	}()
	return listener.Addr().String()
}

func (r *rig) wantEcho(conn net.Conn, sent, want string) {
	r.Helper()
	go func() { _, _ = io.WriteString(conn, sent) }()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		r.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func TestOnlyAllowedNamesAndPortsAreDialled(t *testing.T) {
	r := newRig(t, "", "api.example.com")
	if address := r.lookUp("data.stranger.example"); address.IsValid() {
		t.Errorf("a name that is not allowed has the address %s", address)
	}
	api := r.lookUp("API.example.com")
	for _, conn := range []net.Conn{r.connect(api, 8443), r.connect(netip.MustParseAddr("192.0.2.7"), 443)} {
		if _, err := conn.Read(make([]byte, 1)); err == nil {
			t.Error("a blocked connection was answered")
		}
	}
	r.ServeDatagram(netip.AddrPortFrom(api, 443), []byte("data"))
	r.want(nil, Block{Lookup, "data.stranger.example"}, Block{Connection, "api.example.com:8443"},
		Block{Connection, "192.0.2.7:443"}, Block{Datagram, "api.example.com:443"})
}

func TestTLSIsPassedThroughOnlyForTheAllowedName(t *testing.T) {
	mock := httptest.NewTLSServer(http.NotFoundHandler())
	defer mock.Close()
	for name, blocks := range map[string][]Block{
		"api.example.com":   nil,
		"other.example.com": {{ServerName, "other.example.com"}},
		"127.0.0.1":         {{Unreadable, "api.example.com:443"}}, // a client sends no name for an address
	} {
		r := newRig(t, mock.Listener.Addr().String(), "api.example.com")
		// The client trusts only the mock's own certificate, which holds all three names.
		config := mock.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
		config.ServerName = name
		conn := r.connect(r.lookUp("api.example.com"), 443)
		if err := tls.Client(conn, config).Handshake(); (err == nil) != (blocks == nil) {
			t.Errorf("the handshake for %s gave %v", name, err)
		}
		r.want([]string{"api.example.com:443"}, blocks...)
		r.Close()
	}
}

func TestEachHTTPRequestMustNameTheAllowedHost(t *testing.T) {
	const post = "POST /a HTTP/1.1\r\nhost: API.example.com:80\r\n"
	const honest = post + "Content-Length: 20\r\n\r\nHost: other.example\n" +
		post + "Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n0\r\n\r\n"
	other, unreadable := Block{Request, "other.example"}, Block{Unreadable, "api.example.com:80"}
	for request, block := range map[string]Block{
		"GET / HTTP/1.1\r\nHost: other.example\r\n\r\n":                           other,
		"GET http://other.example/ HTTP/1.1\r\nHost: api.example.com\r\n\r\n":     other,
		"CONNECT other.example HTTP/1.1\r\nHost: api.example.com\r\n\r\n":         other,
		post + "Host: other.example\r\n\r\n":                                      other,
		post + "Host : other.example\r\n\r\n":                                     unreadable,
		post + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n": unreadable,
		"GET / HTTP/1.0\r\n\r\n":                                                  unreadable,
		"PRI * HTTP/2.0\r\n\r\n":                                                  unreadable,
		"\x00 some other protocol":                                                unreadable,
	} {
		r := newRig(t, echo(t, ""), "api.example.com")
		conn := r.connect(r.lookUp("api.example.com"), 80)
		r.wantEcho(conn, honest, honest)
		go func() { _, _ = io.WriteString(conn, request) }()
		if passed, _ := bufio.NewReader(conn).Peek(1); len(passed) > 0 {
			t.Errorf("%q was passed on", request)
		}
		r.want([]string{"api.example.com:80"}, block)
	}
}

func TestAWebSocketIsPassedOnOnceTheHostAgrees(t *testing.T) {
	const agreed = "HTTP/1.1 101 Switching Protocols\r\n\r\n"
	const upgrade = "GET / HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\n\r\n"
	r := newRig(t, echo(t, agreed), "127.0.0.1:8080")
	conn := r.connect(netip.IPv6Loopback(), 8080)
	r.wantEcho(conn, upgrade, agreed+upgrade)
	r.wantEcho(conn, "\x81a frame", "\x81a frame")
	r.want([]string{"localhost:8080"})
}

func TestAHostMaySpeakFirstOnItsOwnPort(t *testing.T) {
	r := newRig(t, echo(t, "220 ready\r\n"), "mail.example.com:25")
	conn := r.connect(r.lookUp("mail.example.com"), 25)
	r.wantEcho(conn, "", "220 ready\r\n")
	r.wantEcho(conn, "EHLO me\r\n", "EHLO me\r\n")
	r.want([]string{"mail.example.com:25"})
}

func TestParseRefusesWhatIsNoHost(t *testing.T) {
	for _, text := range []string{"", "*.example.com", "https://example.com", "a/b", "a:0", "a:65536", ":80"} {
		if hosts, err := Parse(text); err == nil {
			t.Errorf("%q is read as %v", text, hosts)
		}
	}
}
