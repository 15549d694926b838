package standin

import (
	"io"
	"log"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http2"
)

// serveHTTP2 serves a client that speaks nothing else, with or without TLS.
func (s *stream) serveHTTP2() {
	s.socket.setDeadline(time.Time{})
	_ = s.conn.SetWriteDeadline(time.Time{})
	conn := bufferedConn{s.conn, s.in}
	var used atomic.Bool
	unused := time.AfterFunc(clientTimeout, func() { _ = s.socket.Close() })
	defer unused.Stop()

	handler := func(w http.ResponseWriter, r *http.Request) {
		used.Store(true)
		unused.Stop()
		status, header, answer := s.answerHTTP2(r)
		for name, values := range header {
			w.Header()[name] = values
		}
		w.Header()["Date"] = header["Date"] // the real time would be noise
		w.WriteHeader(status)
		_, _ = w.Write(answer)
	}
	server := http2.Server{MaxConcurrentStreams: 100, MaxReadFrameSize: 16 << 10, WriteByteTimeout: clientTimeout}
	server.ServeConn(conn, &http2.ServeConnOpts{Handler: http.HandlerFunc(handler), BaseConfig: &http.Server{
		MaxHeaderBytes: maxHead, ReadTimeout: clientTimeout, ErrorLog: log.New(io.Discard, "", 0),
	}})
	if !used.Load() {
		s.recordConnection(nil)
	}
}

// answerHTTP2 reads an HTTP/2 request, and returns the status, headers and body of the stand-in network's answer.
func (s *stream) answerHTTP2(r *http.Request) (int, http.Header, []byte) {
	s.network.addPending(1)
	defer s.network.addPending(-1)
	s.setBusy(false)

	req := &request{method: r.Method, target: r.RequestURI, header: r.Header.Clone()}
	if !strings.EqualFold(req.header.Get("Host"), r.Host) {
		req.header.Add("Host", r.Host)
	}
	body := &countedBody{network: s.network}
	defer body.release()
	if _, err := io.Copy(body, r.Body); err != nil {
		req.header.Add(":incomplete", "")
	}
	for name, values := range r.Trailer {
		req.header[name] = append(req.header[name], values...)
	}
	req.body = body.data
	return s.network.answer(s.route, req)
}
