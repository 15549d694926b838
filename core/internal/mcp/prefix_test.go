package mcp

import "testing"

func TestWhatIsPrintedBeforeAMessage(t *testing.T) {
	const reply, request = `{"jsonrpc":"2.0","id":1,"result":{}}`, `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for _, c := range []struct {
		prefix, message   string
		started, isPrefix bool
	}{
		{"\x1b]1337;CurrentDir=/srv/{a}\x07", reply, false, true},
		{"\x1b]0;title\x1b\\\x1b[?2004h\x1b(B", request, true, true},
		{"Loading... ", reply, false, true},
		{"sent: ", reply, true, false},
		{"\x1b[32mreceived\x1b[0m ", request, false, false},
	} {
		want := c.prefix + c.message
		if c.isPrefix {
			want = c.message
		}
		if got := string(withoutPrefix([]byte(c.prefix+c.message), c.started)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
