package egress

import (
	"bufio"
	"bytes"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"touchstone/core/internal/lazy"
)

// This file follows the requests of a plain HTTP connection, so that each one's host is checked. They are passed on
// byte for byte. One whose end a host might see elsewhere than we do is blocked, since it could hide another.

// Limits on a request's head.
const (
	maxHeadLine = 64 << 10
	maxHead     = 256 << 10
)

var (
	requestLine = lazy.Regexp(`^[A-Z-]+ \S+ HTTP/1\.[01]\r\n`)
	errNotHTTP  = errors.New("not a well-formed HTTP request")
)

// head is the part of a request before its body.
type head struct {
	raw []byte
	// hosts holds every host that it names.
	hosts []string
	// framed means that it has a length, or is chunked.
	framed, chunked bool
	length          int64
	webSocket       bool
}

// sendRequests passes on requests until the server is done or one must be blocked.
func (r *relay) sendRequests() *Block {
	var h head
	for first := true; ; first = false {
		h = head{raw: h.raw[:0], hosts: h.hosts[:0]}
		if err := r.readHead(&h); err != nil {
			return r.blockFor(err)
		}
		for _, host := range h.hosts {
			if canonical(withoutPort(host)) != r.to.Name {
				return &Block{Request, host}
			}
		}
		_, _ = r.out.Write(h.raw) // an error shows in the next read
		if err := r.sendBody(h); err != nil {
			return r.blockFor(err)
		}
		if first && h.webSocket {
			// A client sends its first frame only after it has read the answer.
			if _, err := r.in.Peek(1); err == nil && r.switched.Load() {
				r.sendRest()
				return nil
			}
		}
	}
}

// blockFor returns the block for an error in reading a request, or nil if the connection merely ended.
func (r *relay) blockFor(err error) *Block {
	if errors.Is(err, errNotHTTP) || errors.Is(err, bufio.ErrBufferFull) {
		return r.unreadable()
	}
	return nil
}

func withoutPort(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		return name
	}
	return host
}

// readLine returns a line with its CRLF, which is valid until the next read.
func (r *relay) readLine() ([]byte, error) {
	line, err := r.in.ReadSlice('\n')
	if err == nil && (len(line) < 2 || bytes.IndexByte(line, '\r') != len(line)-2) {
		err = errNotHTTP
	}
	return line, err
}

// readHead reads a request up to its body.
func (r *relay) readHead(h *head) error {
	if start, err := r.in.Peek(1); err == nil && (start[0] < 'A' || start[0] > 'Z') {
		return errNotHTTP // and it may never send a line's end
	}
	line, err := r.readLine()
	if err != nil {
		return err
	}
	h.raw = append(h.raw, line...)
	if err := h.addRequestLine(string(line)); err != nil {
		return err
	}
	for {
		if line, err = r.readLine(); err != nil {
			return err
		}
		h.raw = append(h.raw, line...)
		switch {
		case len(line) == 2 && len(h.hosts) > 0:
			return nil
		case len(h.raw) > maxHead || !h.addField(string(line)):
			return errNotHTTP
		}
	}
}

// addRequestLine notes the host that a request asks a proxy for, if it does.
func (h *head) addRequestLine(line string) error {
	method, rest, _ := strings.Cut(line, " ")
	target, version, _ := strings.Cut(rest, " ")
	switch {
	case !httpguts.ValidHeaderFieldName(method) || version != "HTTP/1.1\r\n" && version != "HTTP/1.0\r\n":
		return errNotHTTP
	case strings.EqualFold(method, "CONNECT"):
		h.hosts = append(h.hosts, target)
	case !strings.HasPrefix(target, "/") && target != "*":
		u, err := url.Parse(target)
		if err != nil || u.Host == "" || u.User != nil {
			return errNotHTTP
		}
		h.hosts = append(h.hosts, u.Host)
	}
	return nil
}

// addField notes a header line, and reports whether it is well formed.
func (h *head) addField(line string) bool {
	name, value, found := strings.Cut(line, ":")
	value = strings.Trim(value, " \t\r\n")
	framed := h.framed
	switch {
	case strings.EqualFold(name, "host"):
		h.hosts = append(h.hosts, value)
	case strings.EqualFold(name, "upgrade"):
		h.webSocket = strings.EqualFold(value, "websocket")
	case strings.EqualFold(name, "content-length"):
		length, err := strconv.ParseUint(value, 10, 63)
		h.framed, h.length = true, int64(length)
		return !framed && err == nil
	case strings.EqualFold(name, "transfer-encoding"):
		h.framed, h.chunked = true, true
		return !framed && strings.EqualFold(value, "chunked")
	}
	return found && httpguts.ValidHeaderFieldName(name)
}

// sendBody passes on a request's body. It takes no trailers.
func (r *relay) sendBody(h head) error {
	if !r.sendBytes(h.length) {
		return net.ErrClosed
	}
	for more := h.chunked; more; {
		line, err := r.readLine()
		if err != nil {
			return err
		}
		digits, _, _ := strings.Cut(string(line[:len(line)-2]), ";")
		size, err := strconv.ParseUint(digits, 16, 63)
		if err != nil {
			return errNotHTTP
		}
		_, _ = r.out.Write(line) // an error shows in the next read
		if more = size > 0; !r.sendBytes(int64(size)) {
			return net.ErrClosed
		}
		if line, err = r.readLine(); err != nil {
			return err
		} else if len(line) != 2 {
			return errNotHTTP
		}
		_, _ = r.out.Write(line)
	}
	return nil
}
