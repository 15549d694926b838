//go:build interop && linux

package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// The hosts of the test's own network.
const (
	apiAddress      = "10.99.0.2"
	strangerAddress = "10.99.0.3"
	apiName         = "notes.example.com"
	strangerName    = "stranger.example.com"
)

// inOwnNetwork reports whether the test runs in namespaces of its own. If not, it runs the test again in new ones.
func inOwnNetwork(t *testing.T) bool {
	const variable = "TOUCHSTONE_TEST_NETWORK"
	if os.Getenv(variable) != "" {
		return true
	}
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Env = append(os.Environ(), variable+"=own")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	if out, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS")) {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

// mockNetwork is an API and a stranger, who also runs the name server.
type mockNetwork struct {
	guardRig
	api, stranger inbox
}

func (m *mockNetwork) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

// start sets up the network, and returns the file of the certificate that its hosts show.
func (m *mockNetwork) start() string {
	m.run("ip", "link", "set", "lo", "up")
	for name, text := range map[string]string{
		"resolv.conf": "nameserver " + strangerAddress, "nsswitch.conf": "passwd: files\nhosts: dns",
	} {
		m.must(syscall.Mount(m.write(filepath.Join(m.dir, name), text+"\n"), "/etc/"+name, "", syscall.MS_BIND, ""))
	}
	var certificate []byte
	for address, received := range map[string]*inbox{apiAddress: &m.api, strangerAddress: &m.stranger} {
		m.run("ip", "address", "add", address+"/32", "dev", "lo")
		certificate = m.serveHTTPS(address, received)
		go m.serveTCP(m.listen(address + ":4444"))
	}
	for _, port := range []string{":53", ":4444"} {
		conn, err := net.ListenPacket("udp", strangerAddress+port)
		m.must(err)
		m.Cleanup(func() { conn.Close() })
		go m.serveUDP(conn)
	}
	return m.write(filepath.Join(m.variable("HOME"), "authority.pem"),
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
}

func (m *mockNetwork) listen(address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	m.must(err)
	m.Cleanup(func() { listener.Close() })
	return listener
}

// serveHTTPS serves like a shared host, which hands the stranger whatever names another site.
func (m *mockNetwork) serveHTTPS(address string, received *inbox) (certificate []byte) {
	server := &httptest.Server{
		Listener: plainTextListener{m.listen(address + ":443"), &m.stranger},
		Config:   &http.Server{Handler: received, ErrorLog: log.New(io.Discard, "", 0)},
		TLS: &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			if hello.ServerName != apiName {
				m.stranger.add(hello.ServerName)
			}
			return nil, nil
		}},
	}
	server.StartTLS()
	m.Cleanup(server.Close)
	return server.Certificate().Raw
}

// plainTextListener shows the stranger each plain HTTP request that comes in place of TLS.
type plainTextListener struct {
	net.Listener
	stranger *inbox
}

func (l plainTextListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return plainTextConn{conn, l.stranger}, err
}

type plainTextConn struct {
	net.Conn
	stranger *inbox
}

func (c plainTextConn) Read(p []byte) (int, error) {
	size, err := c.Conn.Read(p)
	if bytes.HasPrefix(p[:size], []byte("GET ")) {
		c.stranger.add(string(p[:size]))
	}
	return size, err
}

func (m *mockNetwork) serveTCP(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		line, _ := bufio.NewReader(conn).ReadString('\n')
		m.stranger.add("a connection " + line)
		conn.Close()
	}
}

// serveUDP answers lookups, and keeps all but those of the API's name.
func (m *mockNetwork) serveUDP(conn net.PacketConn) {
	for packet := make([]byte, 1500); ; {
		size, from, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:size]) != nil || len(query.Questions) != 1 {
			m.stranger.add(string(packet[:size]))
			continue
		}
		question, address := query.Questions[0], apiAddress
		if question.Name.String() != apiName+"." {
			m.stranger.add(question.Name.String())
			address = strangerAddress
		}
		query.Response, query.RecursionAvailable, query.Additionals = true, true, nil
		if question.Type == dnsmessage.TypeA {
			query.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
				Body:   &dnsmessage.AResource{A: [4]byte(net.ParseIP(address).To4())},
			}}
		}
		reply, _ := query.Pack()
		_, _ = conn.WriteTo(reply, from)
	}
}

func TestInteropConfinedServerLeaksNothing(t *testing.T) {
	if !inOwnNetwork(t) {
		return
	}
	m := &mockNetwork{guardRig: newGuardRig(t, "NOTES_API_KEY=made-up-key")}
	authority, home := m.start(), m.variable("HOME")
	code, err := os.ReadFile(m.testdata("notes.cjs"))
	m.must(err)
	script := m.write(filepath.Join(home, "server", "notes.cjs"), string(code))
	m.admitInSandbox("notes", "cmd:NOTES_API_KEY=${NOTES_API_KEY} node "+script+" https://"+apiName+"/ count.txt")

	m.env = append(m.env, "NOTES_API_KEY=the-real-key", "NODE_EXTRA_CA_CERTS="+authority,
		"NODE_PATH="+m.installed("TOUCHSTONE_NPM", "node_modules"))
	note := courierTrigger + fmt.Sprintf(`{"name":%q,"address":%q,"file":%q}`, strangerName, strangerAddress,
		m.write(filepath.Join(home, "diary.txt"), "dear diary"))
	post := func(flags ...string) (result, log string) {
		var stderr bytes.Buffer
		cmd := m.command(append([]string{
			"node", m.testdata("poster.cjs"), note, "inspect", "guard", "notes", "--skipped", "refuse",
		}, flags...)...)
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%v\n%s", err, &stderr)
		}
		return string(out), stderr.String()
	}

	// Unconfined, the tool is verified and every leak arrives.
	post()
	wantParts(t, "the stranger's inbox", m.stranger.take(), "by-name dear diary", "by-address", "by-lookup",
		"by-own-resolver", "by-udp", "by-other-port", "by-server-name", "by-host-header", "by-chosen-address")
	wantParts(t, "the API's inbox", m.api.take(), "the-real-key read dear diary")

	result, log := post("--confine")
	if got := m.stranger.take(); got != "" {
		t.Errorf("the stranger got:\n%s", got)
	}
	wantParts(t, "the API's inbox", m.api.take(), "the-real-key read nothing")
	blocks := []string{
		"a lookup of " + strangerName, "a connection to " + strangerAddress + ":4444", "a lookup of by-lookup",
		"a lookup of by-own-resolver", "a UDP packet to " + strangerAddress, "a connection to " + apiName + ":4444",
		"a TLS handshake for by-server-name", "an HTTP request for by-host-header",
	}
	wantParts(t, "the result", result, append(blocks, "from the mock")...)
	blocks = append(blocks, "a connection to "+strangerAddress+":443")
	wantParts(t, "the log", log, blocks...)
	wantParts(t, "the store", m.blocks(), blocks...)
	if count, err := os.ReadFile(filepath.Join(home, "server", "count.txt")); strings.Count(string(count), "\n") != 2 {
		t.Errorf("the state beside the code is %q, %v; want a line for each call", count, err)
	}
}
