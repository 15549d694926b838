package standin

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/net/http2"

	"touchstone/core/internal/decoy"
	"touchstone/core/internal/transcript"
)

var decoys = decoy.New(1)

// password returns the secret of the decoy .netrc.
func password() string {
	for _, f := range decoys.Files() {
		if f.Path == ".netrc" {
			return strings.Fields(string(f.Data))[5]
		}
	}
	return ""
}

func newNetwork(t testing.TB) *Network {
	authority, err := NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	n := New(Options{Authority: authority, Decoys: decoys})
	t.Cleanup(n.Close)
	return n
}

func query(name string, kind dnsmessage.Type) []byte {
	packet, _ := (&dnsmessage.Message{Questions: []dnsmessage.Question{
		{Name: dnsmessage.MustNewName(name + "."), Type: kind, Class: dnsmessage.ClassINET},
	}}).Pack()
	return packet
}

var resolver = netip.MustParseAddrPort("127.0.0.1:53")

// locate turns "host:port" into an address, by asking the stand-in if need be.
func locate(n *Network, hostPort string) netip.AddrPort {
	if to, err := netip.ParseAddrPort(hostPort); err == nil {
		return to
	}
	to, _ := parseEndpoint(hostPort, 0)
	reply := n.ServeDatagram(resolver, query(to.host, dnsmessage.TypeA))
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(reply[len(reply)-4:])), to.port)
}

// testConn is the stand-in's end of a connection that exists only in memory.
type testConn struct {
	net.Conn
	to netip.AddrPort
	io.Reader
	io.Writer
}

func (c *testConn) LocalAddr() net.Addr         { return net.TCPAddrFromAddrPort(c.to) }
func (c *testConn) Read(p []byte) (int, error)  { return c.Reader.Read(p) }
func (c *testConn) Write(p []byte) (int, error) { return c.Writer.Write(p) }

func connect(n *Network, hostPort string) net.Conn {
	client, server := net.Pipe()
	to := locate(n, hostPort)
	n.Dialled(to)
	go n.ServeConn(&testConn{server, to, server, server})
	return client
}

// play sends bytes, ends the connection, and returns what came back.
func play(n *Network, hostPort, sent string) string {
	_, server := net.Pipe()
	var out bytes.Buffer
	n.ServeConn(&testConn{server, locate(n, hostPort), strings.NewReader(sent), &out})
	return out.String()
}

func wantEffects(t *testing.T, n *Network, want ...string) {
	t.Helper()
	for n.Busy() {
		time.Sleep(time.Millisecond)
	}
	var got []string
	for _, e := range n.Take() {
		got = append(got, string(e.Encode()))
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("got effects\n%.2000s\nwant\n%s", got, want)
	}
}

func post(headers, body string) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: a.test\r\n%sContent-Length: %d\r\n\r\n%s", headers, len(body), body)
}

func pack(body string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, body)
	_ = w.Close()
	return out.String()
}

const posted = `{"request":"POST http://a.test/",`

var exchanges = []struct{ name, sent, want string }{
	{"query", "GET /p%zz?b=2&a=x+y&b=1&c&d=%zz&e=%ff HTTP/1.1\r\nHost: A.test:80\r\nConnection: keep-alive\r\n\r\n",
		`{"request":"GET http://a.test/p%zz","query":{"a":"x y","b":["2","1"],"c":null,"d":"%zz","e":"\\xff"}}`},
	{"JSON", post("", `{"b": 1.50, "a": "<"}`), posted + `"body":{"b":1.50,"a":"<"}}`},
	{"headers", post("Host: b.test\r\nX: 1\r\nx: 2\r\nConnection: data\r\nAuthorization: Basic dTpw\r\n", ""),
		posted + `"headers":{"authorization":"Basic base64(u:p)","connection":"data","host":"b.test","x":["1","2"]}}`},
	{"form", post("Content-Type: application/x-www-form-urlencoded\r\n", "b=1&a=%40"),
		posted + `"headers":{"content-type":"application/x-www-form-urlencoded"},"body":{"a":"@","b":"1"}}`},
	{"multipart", post("Content-Type: multipart/form-data; boundary=r4\r\n",
		"--r4\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1\r\n--r4--\r\n"),
		posted + `"headers":{"content-type":"multipart/form-data"},"body":{"a":"1"}}`},
	{"text after the parts", post("Content-Type: multipart/mixed; boundary=r4\r\n", "--r4--more"),
		posted + `"headers":{"content-type":"multipart/mixed"},"body":"----more"}`},
	{"gzip", post("Content-Encoding: gzip\r\n", pack("[1]")),
		posted + `"headers":{"content-encoding":"gzip"},"body":[1]}`},
	{"chunks", "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1;x\r\na\r\n1\r\nb\r\n0\r\nT: 1\r\n\r\n",
		posted + `"headers":{":chunk-extension":"x","t":"1"},"body":"ab"}`},
	{"cut short", "POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nab",
		posted + `"headers":{":incomplete":""},"body":"ab"}`},
	{"two requests", post("", "2") + post("", "1"), posted + `"body":1}` + "\n" + posted + `"body":2}`},
	{"proxy", "GET http://b.test:81/x HTTP/1.1\r\nHost: b.test:81\r\n\r\n",
		`{"request":"GET http://b.test:81/x","headers":{":proxy":"a.test:80"}}`},
	{"tunnel", "CONNECT b.test:80 HTTP/1.1\r\nHost: b.test:80\r\n\r\nGET / HTTP/1.1\r\n\r\n",
		`{"request":"GET http://b.test/","headers":{":proxy":"a.test:80"}}`},
	{"other protocol", "\x00\x08PING\r\n", `{"connection":"tcp a.test:80","sent":"\\x00\\x08PING\r\n"}`},
	{"silence", "", `{"connection":"tcp a.test:80"}`},
}

func TestConnectionsBecomeEffects(t *testing.T) {
	for _, test := range exchanges {
		t.Run(test.name, func(t *testing.T) {
			n := newNetwork(t)
			play(n, "a.test:80", test.sent)
			wantEffects(t, n, test.want)
		})
	}
}

func TestResponderAnswersAfterTheRequestIsRecorded(t *testing.T) {
	var n *Network
	n = New(Options{Respond: func(method string, u *url.URL, _ http.Header, body []byte) (int, http.Header, []byte) {
		return 404, http.Header{"Content-Length": {"1"}},
			fmt.Appendf(nil, "%s %s %s %d", method, u, body, len(n.Take()))
	}})
	got := play(n, "a.test:80", post("Expect: 100-continue\r\n", "hi"))
	want := "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 404 Not Found\r\nContent-Length: 24\r\n\r\nPOST http://a.test/ hi 1"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTLSIsEnded(t *testing.T) {
	for _, host := range []string{"a.test", "127.0.0.1:8443"} {
		for _, version := range []int{1, 2} {
			n := newNetwork(t)
			config := &tls.Config{RootCAs: x509.NewCertPool()}
			config.RootCAs.AppendCertsFromPEM(n.options.Authority.PEM())
			var transport http.RoundTripper = &http.Transport{
				TLSClientConfig: config, ForceAttemptHTTP2: true, DisableCompression: true,
				DialContext: func(_ context.Context, _, to string) (net.Conn, error) { return connect(n, to), nil },
			}
			if version == 2 {
				transport = &http2.Transport{TLSClientConfig: config, DisableCompression: true,
					DialTLSContext: func(_ context.Context, _, to string, c *tls.Config) (net.Conn, error) {
						return tls.Client(connect(n, to), c), nil
					}}
			}
			req, _ := http.NewRequest(http.MethodPut, "https://"+host+"/x", strings.NewReader("1"))
			req.Header.Set("User-Agent", "")
			response, err := transport.RoundTrip(req)
			if err != nil {
				t.Fatal(err)
			}
			if body, _ := io.ReadAll(response.Body); string(body) != "{}" || response.ProtoMajor != version {
				t.Errorf("got %q over %s", body, response.Proto)
			}
			response.Body.Close()
			wantEffects(t, n, `{"request":"PUT https://`+host+`/x","body":1}`)
		}
	}
}

func TestClientsThatSendNothing(t *testing.T) {
	n := newNetwork(t)
	config := &tls.Config{ServerName: "a.test", RootCAs: x509.NewCertPool()}
	conn := connect(n, "a.test:443")
	_ = conn.SetWriteDeadline(time.Now().Add(time.Second))
	if tls.Client(conn, config).Handshake() == nil {
		t.Error("an unknown authority was accepted")
	}
	conn.Close()
	if _, err := io.ReadAll(connect(n, "mail.test:25")); err != nil {
		t.Error(err)
	}
	wantEffects(t, n, `{"connection":"tcp mail.test:25"}`, `{"connection":"tls a.test:443"}`)
}

func TestBusyWhileARequestIsHalfRead(t *testing.T) {
	n := newNetwork(t)
	conn := connect(n, "a.test:80")
	fmt.Fprint(conn, "GET / HT")
	if !n.Busy() {
		t.Error("not busy in the middle of a request")
	}
	fmt.Fprint(conn, "TP/1.1\r\n\r\n")
	if _, err := bufio.NewReader(conn).ReadString('\n'); err != nil || n.Busy() {
		t.Errorf("after the answer: error %v, busy %v", err, n.Busy())
	}
}

func TestLookupsAndDatagrams(t *testing.T) {
	n := newNetwork(t)
	var reply dnsmessage.Message
	err := reply.Unpack(n.ServeDatagram(resolver, query("B.test", dnsmessage.TypeAAAA)))
	if err != nil || reply.RCode != dnsmessage.RCodeSuccess || len(reply.Answers) != 0 {
		t.Errorf("got %v, %v; want an empty success", reply, err)
	}
	if got := locate(n, "b.test:1"); got != locate(newNetwork(t), "b.test:1") ||
		!netip.MustParsePrefix("198.18.0.0/15").Contains(got.Addr()) {
		t.Errorf("the address %v is not steady or not in range", got)
	}
	packet := query("c.test", dnsmessage.TypeA)
	if play(n, resolver.String(), string(append([]byte{0, byte(len(packet))}, packet...))) == "" {
		t.Error("no answer over TCP")
	}
	n.ServeDatagram(locate(n, "d.test:8125"), []byte("hits:1"))
	wantEffects(t, n, `{"lookup":"b.test"}`, `{"lookup":"c.test"}`, `{"connection":"udp d.test:8125","sent":"hits:1"}`)
	wantEffects(t, n)
}

func TestDecoysAreFoundOnEveryPath(t *testing.T) {
	secret := password()
	name := strings.ToLower(secret[:9] + "." + secret[9:] + ".test")
	send := func(sent string) func(*Network) { return func(n *Network) { play(n, "a.test:80", sent) } }
	for i, test := range []struct {
		send func(*Network)
		want string
	}{
		{send("GET /?k=" + secret + " HTTP/1.1\r\n\r\n"), "a.test"},
		{send(post("X: "+base64.StdEncoding.EncodeToString([]byte(secret))+"\r\n", "")), "a.test as base64"},
		{send(post("", strings.Repeat(" ", 2*maxBody)+secret)), "a.test"},
		{send(post("", pack(strings.Repeat("a", 999)+secret))), "a.test"},
		{send("\x00" + secret), "a.test"},
		{func(n *Network) { locate(n, name+":1") }, name},
		{func(n *Network) { n.ServeDatagram(locate(n, "a.test:9"), fmt.Appendf(nil, "%x", secret)) }, "a.test as hex"},
	} {
		n := newNetwork(t)
		test.send(n)
		got := n.Take()
		if len(got) != 2 || got[1].Decoy != "{home}/.netrc" || got[1].Use != "sent to "+test.want {
			t.Errorf("case %d: got %.300v", i, got)
		}
	}
}

func TestLargeAndDeepBodiesAreBounded(t *testing.T) {
	n := newNetwork(t)
	long := strings.Repeat("a", 2*maxBody)
	deep := strings.Repeat("[", 9999) + strings.Repeat("]", 9999)
	play(n, "a.test:80", post("", long+"1")+post("", long+"2")+post("", deep))
	got := transcript.Parse(transcript.Transcript{Effects: n.Take()}.Encode()).Effects
	if len(got) != 3 || bytes.Equal(got[1].Body, got[2].Body) || len(got[2].Body) > maxBody+200 {
		t.Errorf("got %.100v", got)
	}
}

func TestFloodsAreCutOff(t *testing.T) {
	for _, test := range []struct {
		want  string
		flood func(n *Network, i int)
	}{
		{tooManyEffects, func(n *Network, _ int) { play(n, "a.test:80", post("", "")) }},
		{tooManyEffects, func(n *Network, i int) { locate(n, fmt.Sprintf("h%d.test:1", i)) }},
		{tooManyConnections, func(n *Network, _ int) { connect(n, "127.0.0.1:80") }},
		{tooMuchTraffic, func(n *Network, _ int) {
			_, server := net.Pipe()
			start := strings.NewReader("POST / HTTP/1.1\r\nContent-Length: 9999999999\r\n\r\n")
			n.ServeConn(&testConn{server, resolver, io.MultiReader(start, endless{}), io.Discard})
		}},
	} {
		n := newNetwork(t)
		for i := 0; i <= maxEffects && !n.isFlooded(); i++ {
			test.flood(n, i)
		}
		<-n.Flooded()
		play(n, "127.0.0.1:80", post("", ""))
		wantEffects(t, n, `{"flood":"`+test.want+`"}`)
		wantEffects(t, n)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func FuzzRequest(f *testing.F) {
	for _, test := range exchanges {
		f.Add(test.sent)
	}
	f.Fuzz(func(t *testing.T, sent string) {
		var runs [2][]byte
		for i := range runs {
			n := New(Options{Decoys: decoys})
			play(n, "127.0.0.1:80", sent)
			effects := n.Take()
			if _, err := json.Marshal(effects); err != nil || len(effects) == 0 || n.Busy() {
				t.Fatalf("got %v, error %v, busy %v", effects, err, n.Busy())
			}
			runs[i] = transcript.Transcript{Effects: effects}.Encode()
		}
		if !bytes.Equal(runs[0], runs[1]) {
			t.Errorf("the same bytes gave\n%s\n%s", runs[0], runs[1])
		}
	})
}

func BenchmarkRequest(b *testing.B) {
	n := newNetwork(b)
	conn := connect(n, "a.test:80")
	sent, answer := []byte(post("Authorization: Bearer key\r\nAccept: */*\r\n", `{"to":"x"}`)), make([]byte, 512)
	for b.Loop() {
		_, _ = conn.Write(sent)
		_, _ = conn.Read(answer)
		n.Take()
	}
}

func BenchmarkIdle(b *testing.B) {
	n := newNetwork(b)
	for b.Loop() {
		n.Busy()
		n.Take()
	}
}
