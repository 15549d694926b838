package guard

import (
	"bytes"
	"fmt"
	"io"

	"touchstone/core"
	"touchstone/core/endpoint"
	"touchstone/core/remedy"
)

// maxLogLine is the longest line of a server's stderr that is passed on.
const maxLogLine = 16 << 10

// redactingWriter passes on whole lines, with secrets hidden and escapes made
// visible. A line that is too long is dropped, since a cut could split a secret.
type redactingWriter struct {
	to      io.Writer
	secrets endpoint.Secrets
	line    []byte
}

// Write passes on complete lines with secrets hidden. A line over maxLogLine is replaced by a note of its length.
func (h *redactingWriter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if len(h.line) <= maxLogLine {
			h.line = append(h.line, part...)
		}
		if part[len(part)-1] != '\n' {
			continue
		}
		text := fmt.Sprintf("(a line of over %d KB)", maxLogLine>>10)
		if len(h.line) <= maxLogLine {
			text = core.Visible(string(h.secrets.Hide(bytes.TrimRight(h.line, "\r\n"))))
		}
		fmt.Fprintln(h.to, text)
		h.line = h.line[:0]
	}
	return len(p), nil
}

// Logger returns a function that writes a line of the guard's log to w, or does nothing if w is nil.
func Logger(w io.Writer) func(line string) {
	return func(line string) {
		if w != nil {
			fmt.Fprintln(w, core.Visible(remedy.Reword(remedy.Guard.String()+": "+line)))
		}
	}
}
