// Package jsonlist reads the files in which users list JSON objects: recordings and probes. Every reader of such a
// file uses it, so all of them accept the same forms and word their errors alike.
package jsonlist

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"touchstone/core/internal/textfile"
)

// Limits bound a file's text, and each object in it, in bytes.
type Limits struct{ File, Object int }

// Read calls visit with each object of r, and the line on which it starts. The objects may follow each other, as in
// JSON Lines, or be in one array, and each may span lines. The bytes are valid only during the call, and [Decode]
// checks their syntax. An error of visit, or one in the text, is returned with its line.
func Read(r io.Reader, limits Limits, visit func(line int, object []byte) error) error {
	text := &io.LimitedReader{R: textfile.NewReader(r), N: int64(limits.File) + 1}
	s := &scanner{in: bufio.NewReader(text), line: 1, maxObject: limits.Object}
	err := s.list(visit)
	switch {
	case text.N == 0:
		return fmt.Errorf("the file may hold at most %d MiB", limits.File>>20)
	case errors.Is(s.err, textfile.ErrEncoding):
		return fmt.Errorf("line %d: %w", s.line, s.err)
	case s.err != nil && !errors.Is(s.err, io.EOF):
		return fmt.Errorf("line %d: the file cannot be read on: %w", s.line, s.err)
	case err != nil:
		return fmt.Errorf("line %d: %w", s.start, err)
	}
	return nil
}

// scanner finds where objects begin and end, and holds only one of them at a time.
type scanner struct {
	in        *bufio.Reader
	maxObject int
	// line is the current line, and start is the one on which the latest object or bracket starts.
	line, start int
	previous    byte
	object      []byte
	// err is why the text ended.
	err error
}

// next returns the next byte, or false at the end. A line ends at LF, CRLF or CR.
func (s *scanner) next() (byte, bool) {
	c, err := s.in.ReadByte()
	if s.err = err; err != nil {
		return 0, false
	}
	if c == '\r' || c == '\n' && s.previous != '\r' {
		s.line++
	}
	s.previous = c
	return c, true
}

// skipSeparators returns the next byte that is not white space or a comma. It also skips the byte order marks at the
// joints of files that were joined.
func (s *scanner) skipSeparators() (byte, bool) {
	for {
		c, ok := s.next()
		if !ok {
			return 0, false
		}
		if strings.IndexByte(" \t\r\n,\ufeff", c) < 0 {
			s.start = s.line
			return c, true
		}
	}
}

// list calls visit with each JSON object and its line. The objects may be in an array or one after another.
func (s *scanner) list(visit func(line int, object []byte) error) error {
	c, more := s.skipSeparators()
	inArray := c == '['
	if inArray {
		c, more = s.skipSeparators()
	}
	for ; c == '{'; c, more = s.skipSeparators() {
		if err := s.readObject(); err != nil {
			return err
		}
		if err := visit(s.start, s.object); err != nil {
			return err
		}
	}
	switch {
	case inArray && !more:
		return errors.New(`the array is cut short: its "]" is missing`)
	case inArray && c == ']':
		if _, more = s.skipSeparators(); more {
			return errors.New("other text follows the array")
		}
	case more:
		return errors.New("not a JSON object, but other text")
	}
	return nil
}

// readObject reads up to the brace that closes the one just read.
func (s *scanner) readObject() error {
	s.object = append(s.object[:0], '{')
	inString, escaped := false, false
	for depth := 1; depth > 0; {
		c, ok := s.next()
		if !ok || len(s.object) == s.maxObject {
			return s.unclosed(ok)
		}
		s.object = append(s.object, c)
		switch {
		case escaped:
			escaped = false
		case c == '"':
			inString = !inString
		case inString:
			escaped = c == '\\'
		case c == '{':
			depth++
		case c == '}':
			depth--
		}
	}
	return nil
}

// unclosed explains an object that did not end. One that was cut short takes in those after it, and only seems long.
func (s *scanner) unclosed(tooLong bool) error {
	err := json.NewDecoder(bytes.NewReader(s.object)).Decode(new(struct{}))
	if tooLong && errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("longer than %d bytes", s.maxObject)
	}
	return fmt.Errorf("not one JSON object: %w", err)
}
