// Package frames splits a stream into lines or server-sent events, none larger than MaxMessage.
package frames

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"touchstone/core/internal/failure"
)

// MaxMessage is the size of the largest line, and of the largest event's data.
const MaxMessage = 32 << 20

// ErrTooLarge is the error of a message that is longer than MaxMessage.
var ErrTooLarge = failure.New(failure.TooLarge, fmt.Sprintf("a message is over the limit of %d MB", MaxMessage>>20))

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

// Event is one server-sent event.
type Event struct {
	Name string
	Data []byte
}

// EventReader reads a text/event-stream. The zero value has nothing to read until Resume is called.
type EventReader struct {
	lines *Lines
	// LastID and Retry are the latest values of the fields that resume a stream.
	LastID, Retry string
	// KeepStray makes a line that is no field or comment count as data. The standard ignores it.
	KeepStray bool
	// SawField says that a field or a comment has been read.
	SawField bool
}

// NewEventReader returns a reader of r's events.
func NewEventReader(r io.Reader) *EventReader {
	return &EventReader{lines: &Lines{bufio.NewReader(&newlineReader{in: r})}}
}

// Resume goes on reading from r, and keeps LastID and Retry.
func (s *EventReader) Resume(r io.Reader) { s.lines = NewEventReader(r).lines }

// Next returns the next event that has data.
func (s *EventReader) Next() (Event, error) {
	var e Event
	for {
		line, err := s.lines.Next()
		if len(line) == 0 {
			if len(e.Data) > 0 && (err == nil || errors.Is(err, io.EOF)) {
				return e, nil
			}
			if err != nil {
				return Event{}, err
			}
			e = Event{}
			continue
		}
		data, isData := s.readField(bytes.TrimPrefix(line, []byte("\ufeff")), &e)
		if !isData {
			continue
		}
		if len(e.Data)+len(data) > MaxMessage {
			return Event{}, ErrTooLarge
		}
		if len(e.Data) > 0 {
			data = append(append(e.Data, '\n'), data...)
		}
		e.Data = data
	}
}

// readField returns the data that a line holds. It records any other field in e or in the reader.
func (s *EventReader) readField(line []byte, e *Event) (data []byte, isData bool) {
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(field) {
	case "": // a comment
	case "event":
		e.Name = string(value)
	case "id":
		s.LastID = string(value)
	case "retry":
		s.Retry = string(value)
	case "data":
		data, isData = value, true
	default:
		return line, s.KeepStray
	}
	s.SawField = true
	return data, isData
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
