package mcp

import (
	"bytes"
	"strings"
	"sync"
)

const (
	tailBytes = 8 << 10
	tailLines = 8
)

// outputTail keeps the end of what a server printed beside the protocol.
type outputTail struct {
	mu   sync.Mutex
	text []byte
}

// Write keeps the last tailBytes of all that was written.
func (t *outputTail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-tailBytes):]...)
	if extra := len(t.text) - tailBytes; extra > 0 {
		t.text = t.text[:copy(t.text, t.text[extra:])]
	}
	return len(p), nil
}

// lines returns the last lines that are not blank, safe to print. The frames
// of a stack trace are left out, since they would push out its message.
func (t *outputTail) lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for line := range bytes.Lines(t.text) {
		text := bytes.TrimSpace(line)
		frame := (line[0] == ' ' || line[0] == '\t') && bytes.HasPrefix(text, []byte("at "))
		if len(text) > 0 && !frame {
			lines = append(lines, excerpt(text))
		}
	}
	return lines[max(0, len(lines)-tailLines):]
}

// errorSuffix returns the last lines as the end of an error message.
func (t *outputTail) errorSuffix() string {
	if lines := t.lines(); len(lines) > 0 {
		return "; it last printed: " + strings.Join(lines, " | ")
	}
	return ""
}
