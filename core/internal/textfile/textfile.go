// Package textfile turns the bytes of a user's file into text. Every reader of such a file uses it, so all of them
// accept the same encodings.
package textfile

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEncoding says that a file is in none of the accepted encodings. The caller adds the file's name.
var ErrEncoding = errors.New("not UTF-8 text; save the file as UTF-8")

// NewReader returns the text of r as UTF-8, without a byte order mark. It accepts UTF-8, and UTF-16 that starts with
// the mark. Anything else is read up to the first bad byte, and then fails with [ErrEncoding].
func NewReader(r io.Reader) io.Reader {
	// The validator comes second because BOMOverride skips its fallback after a UTF-8 mark.
	return reader{transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator))}
}

type reader struct{ decoded io.Reader }

// Read returns decoded text, and ErrEncoding at a zero byte or invalid UTF-8.
func (r reader) Read(p []byte) (int, error) {
	n, err := r.decoded.Read(p)
	// UTF-16 without a mark can be valid UTF-8, but it is full of zero bytes, which no text holds.
	if zero := bytes.IndexByte(p[:n], 0); zero >= 0 {
		return zero, ErrEncoding
	}
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return n, ErrEncoding
	}
	return n, err
}
