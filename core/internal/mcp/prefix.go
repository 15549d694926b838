package mcp

import (
	"bytes"
	"regexp"
	"sync"
)

// terminalCodes matches the escape sequences and control characters at the start of a line.
var terminalCodes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^(?:\x1b[\]P_^][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]|[\x00-\x20\x{feff}])+`,
	)
})

// withoutPrefix returns the message on a line of a server's output that has something else before it, and any other
// line as it is. Terminal codes may come before any message. Text may come only before the first response, where a
// shell leaves it: later, it marks a line of a log that quotes a message.
func withoutPrefix(line []byte, started bool) []byte {
	if line[0] == '{' {
		return line
	}
	rest := line[len(terminalCodes().Find(line)):]
	start := bytes.IndexByte(rest, '{')
	if start == 0 {
		return rest
	}
	if start > 0 && !started && bytes.Contains(rest, []byte(`"jsonrpc"`)) {
		if messages, err := Parse(rest[start:]); err == nil && len(messages) == 1 && messages[0].Method == "" {
			return rest[start:]
		}
	}
	return line
}
