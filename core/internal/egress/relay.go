package egress

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
)

// relay joins a connection of the server to one to an allowed host.
type relay struct {
	to           Host
	inner, outer net.Conn
	in           *bufio.Reader
	out          *bufio.Writer
	// switched means that the host's first answer left HTTP for another protocol.
	switched atomic.Bool
}

// pass dials an allowed host, and copies both ways until both sides are done or something is blocked. It dials before
// the server has sent anything, since in some protocols the host speaks first.
func (n *Network) pass(inner net.Conn, to Host) error {
	select {
	case n.open <- struct{}{}:
		defer func() { <-n.open }()
	default:
		return fmt.Errorf("the server has %d connections open", maxConnections)
	}
	outer, err := n.options.Dial(n.lifetime, "tcp", to.address())
	if err != nil {
		return err
	}
	defer outer.Close()
	r := &relay{to: to, inner: inner, outer: outer, out: bufio.NewWriter(outer)}
	r.in = bufio.NewReaderSize(r, maxHeadLine)
	defer context.AfterFunc(n.lifetime, r.abort)()
	received := make(chan struct{})
	go func() {
		defer close(received)
		r.receive()
	}()
	if block := r.send(); block != nil {
		n.options.Blocked(*block)
		r.abort()
	} else {
		_ = r.out.Flush() // a broken connection shows in receive
		closeWrite(outer)
	}
	<-received
	return nil
}

func (r *relay) abort() {
	reset(r.inner)
	reset(r.outer)
}

func closeWrite(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.CloseWrite()
	}
}

// Read reads from the server. It first sends what has been passed so far, so that nothing waits behind a read.
func (r *relay) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.inner.Read(p)
}

// receive copies from the host to the server.
func (r *relay) receive() {
	data := make([]byte, 32<<10)
	for first := true; ; first = false {
		size, err := r.outer.Read(data)
		if first {
			r.switched.Store(bytes.HasPrefix(data[:size], []byte("HTTP/1.1 101")))
		}
		if err == nil {
			_, err = r.inner.Write(data[:size])
		}
		if errors.Is(err, io.EOF) {
			closeWrite(r.inner)
			return
		} else if err != nil {
			r.abort()
			return
		}
	}
}

// send copies from the server to the host, until it ends or something must be blocked.
func (r *relay) send() *Block {
	const tlsHandshake = 0x16
	if _, err := r.in.Peek(1); err != nil {
		return nil
	}
	switch start, _ := r.in.Peek(r.in.Buffered()); {
	case start[0] == tlsHandshake:
		if block := r.sendHello(); block != nil {
			return block
		}
	case !r.to.AnyProtocol || requestLine().Match(start):
		return r.sendRequests()
	}
	r.sendRest()
	return nil
}

// sendRest copies all that the server still sends, unread.
func (r *relay) sendRest() {
	for r.sendBytes(1 << 30) {
		continue
	}
}

// sendBytes copies so many bytes, and reports whether there were that many.
func (r *relay) sendBytes(count int64) bool {
	for count > 0 {
		if _, err := r.in.Peek(1); err != nil {
			return false
		}
		data, _ := r.in.Peek(int(min(count, int64(r.in.Buffered()))))
		_, _ = r.out.Write(data) // an error shows in the next read
		_, _ = r.in.Discard(len(data))
		count -= int64(len(data))
	}
	return true
}

func (r *relay) unreadable() *Block { return &Block{Unreadable, r.to.address()} }

// listeningConn lets crypto/tls read a hello, and drops its answer.
type listeningConn struct {
	net.Conn
	in io.Reader
}

func (c listeningConn) Read(p []byte) (int, error)  { return c.in.Read(p) }
func (c listeningConn) Write(p []byte) (int, error) { return len(p), nil }

var errHelloRead = errors.New("the hello has been read")

// sendHello passes on a TLS client's hello, if it asks for the allowed name.
func (r *relay) sendHello() *Block {
	var hello bytes.Buffer
	var name string
	err := tls.Server(listeningConn{r.inner, io.TeeReader(r.in, &hello)}, &tls.Config{
		GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			name = info.ServerName
			return nil, errHelloRead
		},
	}).Handshake()
	switch {
	case !errors.Is(err, errHelloRead) && !r.to.AnyProtocol, name == "" && !isAddress(r.to.Name) && !r.to.AnyProtocol:
		return r.unreadable()
	case name != "" && canonical(name) != r.to.Name:
		return &Block{ServerName, name}
	}
	_, _ = r.out.Write(hello.Bytes()) // an error shows in the next read
	return nil
}
