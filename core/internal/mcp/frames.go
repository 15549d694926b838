package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

const readBuffer = 64 << 10

// Lines reads a stream that holds one message a line.
type Lines struct{ in *bufio.Reader }

// NewLines returns a reader of r's lines.
func NewLines(r io.Reader) *Lines { return &Lines{bufio.NewReaderSize(r, readBuffer)} }

// Next returns the next line, which the caller may keep, without its line end.
// It fails with ErrTooLarge as soon as a line is longer than MaxMessage.
func (l *Lines) Next() ([]byte, error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := l.in.ReadSlice('\n')
		if size += len(part); size > MaxMessage {
			return nil, ErrTooLarge
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			parts = append(parts, bytes.Clone(part))
		case err != nil && (size == 0 || !errors.Is(err, io.EOF)):
			return nil, err
		case parts == nil:
			return bytes.Clone(bytes.TrimRight(part, "\r\n")), nil
		default:
			return bytes.TrimRight(bytes.Join(append(parts, part), nil), "\r\n"), nil
		}
	}
}

// event is one server-sent event.
type event struct {
	name string
	data []byte
}

// eventReader reads a text/event-stream.
type eventReader struct {
	lines *Lines
	// lastID and retry are the latest values of the fields that resume a stream.
	lastID, retry string
}

func newEventReader(r io.Reader) *eventReader {
	return &eventReader{lines: &Lines{bufio.NewReader(&newlineReader{in: r})}}
}

// next returns the next event that has data.
func (s *eventReader) next() (event, error) {
	var e event
	for {
		line, err := s.lines.Next()
		if len(line) == 0 {
			if len(e.data) > 0 && (err == nil || errors.Is(err, io.EOF)) {
				return e, nil
			}
			if err != nil {
				return event{}, err
			}
			e = event{}
			continue
		}
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\ufeff")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			e.name = string(value)
		case "id":
			s.lastID = string(value)
		case "retry":
			s.retry = string(value)
		case "data":
			if len(e.data)+len(value) > MaxMessage {
				return event{}, ErrTooLarge
			}
			if len(e.data) > 0 {
				value = append(append(e.data, '\n'), value...)
			}
			e.data = value
		}
	}
}

// newlineReader turns the CR and CRLF line ends that an event stream may use into LF.
type newlineReader struct {
	in      io.Reader
	afterCR bool
}

// Read turns CR and CRLF line endings into LF.
func (l *newlineReader) Read(p []byte) (int, error) {
	n, err := l.in.Read(p)
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	out := p[:0]
	for _, c := range p[:n] {
		switch {
		case c == '\r':
			out = append(out, '\n')
		case c != '\n' || !l.afterCR:
			out = append(out, c)
		}
		l.afterCR = c == '\r'
	}
	return len(out), err
}
