package standin

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// maxHead bounds the request line and the headers, with the trailers and chunk extensions.
const maxHead = 256 << 10

var errMalformed = errors.New("malformed request")

// requestReader reads one HTTP/1 request. The reader of net/http will not do:
// it drops parts of a request, and refuses others that real servers accept.
type requestReader struct {
	in *bufio.Reader
	// text is all that was read outside the body, but for the sizes of chunks.
	text []byte
}

// line reads one line without its ending. It fails once the text read so far exceeds maxHead.
func (r *requestReader) line() (string, error) {
	start := len(r.text)
	for {
		part, err := r.in.ReadSlice('\n')
		r.text = append(r.text, part...)
		if len(r.text) > maxHead {
			return "", errMalformed
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return strings.TrimSuffix(strings.TrimSuffix(string(r.text[start:]), "\n"), "\r"), err
		}
	}
}

// headers reads header lines into header, up to an empty line.
func (r *requestReader) headers(header http.Header) error {
	for {
		line, err := r.line()
		if line != "" {
			name, value, _ := strings.Cut(line, ":")
			header.Add(name, strings.Trim(value, " \t"))
		}
		if line == "" || err != nil {
			return err
		}
	}
}

// head reads the request line and the headers, and reports whether the connection may be used again.
func (r *requestReader) head() (req *request, keepAlive bool, err error) {
	line, err := r.line()
	for line == "" && err == nil {
		line, err = r.line()
	}
	if err != nil || !requestLine().MatchString(line+"\n") {
		return nil, false, errMalformed
	}
	method, rest, _ := strings.Cut(line, " ")
	req = &request{method: method, target: rest[:len(rest)-len(" HTTP/1.1")], header: http.Header{}}
	if err := r.headers(req.header); err != nil {
		return nil, false, err
	}
	return req, strings.HasSuffix(line, "1.1") && !strings.EqualFold(req.header.Get("Connection"), "close"), nil
}

// body copies the request's body. Trailers and chunk extensions are added to header.
func (r *requestReader) body(to io.Writer, header http.Header) error {
	if !strings.EqualFold(header.Get("Transfer-Encoding"), "chunked") {
		if header.Get("Content-Length") == "" {
			return nil
		}
		return r.copy(to, header.Get("Content-Length"), 10)
	}
	for {
		start := len(r.text)
		line, err := r.line()
		if err != nil {
			return err
		}
		size, extension, _ := strings.Cut(line, ";")
		if extension != "" {
			header.Add(":chunk-extension", extension)
		}
		if size != "" && strings.Trim(size, "0") == "" {
			return r.headers(header)
		}
		if err := r.copy(to, strings.TrimSpace(size), 16); err != nil {
			return err
		}
		if end, err := r.line(); err != nil || end != "" {
			return errMalformed
		}
		if extension == "" {
			r.text = r.text[:start]
		}
	}
}

// copy copies size bytes of the body to a writer. size is a number written in the given base.
func (r *requestReader) copy(to io.Writer, size string, base int) error {
	count, err := strconv.ParseUint(size, base, 63)
	if err == nil {
		_, err = io.CopyN(to, r.in, int64(count))
	}
	return err
}

func (s *stream) serveHTTP1() {
	for s.serveRequest() && s.awaitNext() {
	}
}

// serveRequest reads, records and answers one request. It reports whether another may follow.
func (s *stream) serveRequest() bool {
	reader := requestReader{in: s.in}
	req, keepAlive, err := reader.head()
	if err != nil {
		if sent := append(reader.text, s.buffered()...); len(bytes.TrimSpace(sent)) > 0 {
			s.recordConnection(sent)
		}
		return false
	}
	if to, ok := parseEndpoint(req.target, 0); ok && req.method == http.MethodConnect && s.proxy == "" {
		s.serveTunnel(to, req, reader.text)
		return false
	}
	if strings.EqualFold(req.header.Get("Expect"), "100-continue") {
		s.send([]byte("HTTP/1.1 100 Continue\r\n\r\n"))
	}
	body := &countedBody{network: s.network}
	defer body.release()
	headSize := len(reader.text)
	if err := reader.body(body, req.header); err != nil {
		req.header.Add(":incomplete", string(reader.text[headSize:])+string(s.buffered()))
		keepAlive = false
	}
	req.body = body.data
	status, header, answer := s.network.answer(s.route, req)

	more := s.buffered()
	if !keepAlive && req.header[":incomplete"] == nil && len(bytes.TrimSpace(more)) > 0 {
		s.recordConnection(more)
	}
	s.setBusy(keepAlive && len(more) > 0) // before the client can act on the answer
	return s.send(encodeResponse(req.method, status, header, answer, keepAlive)) && keepAlive
}

// buffered returns what has been received and not yet read.
func (s *stream) buffered() []byte {
	data, _ := s.in.Peek(s.in.Buffered())
	return data
}

// serveTunnel accepts a proxy CONNECT request, and then plays the endpoint behind it. The CONNECT's headers are
// recorded with each later request, since reuse of a tunnel is a matter of timing.
func (s *stream) serveTunnel(to endpoint, req *request, head []byte) {
	s.network.recordDecoys(s.to.host, head)
	fields := append(s.fields(), headerFields(req.header, to, to.port)...)
	s.route = route{to: to, proxy: s.to.String(), proxyFields: fields}
	s.send([]byte("HTTP/1.1 200 OK\r\n\r\n"))
	s.serve()
}

func encodeResponse(method string, status int, header http.Header, answer []byte, keepAlive bool) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "HTTP/1.1 %03d %s\r\n", status, http.StatusText(status))
	_ = header.Write(&out)
	if !keepAlive {
		out.WriteString("Connection: close\r\n")
	}
	if status == http.StatusNoContent || status == http.StatusNotModified {
		return append(out.Bytes(), "\r\n"...)
	}
	fmt.Fprintf(&out, "Content-Length: %d\r\n\r\n", len(answer))
	if method != http.MethodHead {
		out.Write(answer)
	}
	return out.Bytes()
}
