package frames

import (
	"bytes"
	"io"
	"reflect"
	"testing"
	"testing/iotest"
)

func allEvents(r io.Reader) (all []Event) {
	for stream := NewEventReader(r); ; {
		e, err := stream.Next()
		if err != nil {
			return all
		}
		all = append(all, e)
	}
}

// Events depend neither on the line ends nor on how the bytes arrive.
func FuzzEvents(f *testing.F) {
	f.Add([]byte(": hi\nevent: message\nid: 1\ndata: a\ndata:b\n\ndata\n\ndata: last"))
	f.Fuzz(func(t *testing.T, text []byte) {
		text = bytes.ReplaceAll(text, []byte("\r"), nil)
		want := allEvents(bytes.NewReader(text))
		for _, end := range []string{"\n", "\r", "\r\n"} {
			got := allEvents(iotest.OneByteReader(bytes.NewReader(bytes.ReplaceAll(text, []byte("\n"), []byte(end)))))
			if !reflect.DeepEqual(got, want) {
				t.Errorf("with %q: %q; want %q", end, got, want)
			}
		}
	})
}

func FuzzLines(f *testing.F) {
	f.Add([]byte("a\r\n\nb"), uint16(0))
	f.Add([]byte("a\nb\n"), uint16(65535))
	f.Fuzz(func(t *testing.T, text []byte, padding uint16) {
		text = append(bytes.Repeat([]byte("x"), int(padding)), text...)
		lines := NewLines(iotest.HalfReader(bytes.NewReader(text)))
		for want := range bytes.Lines(text) {
			if got, err := lines.Next(); err != nil || !bytes.Equal(got, bytes.TrimRight(want, "\r\n")) {
				t.Fatalf("line = %q, %v; want %q", got, err, want)
			}
		}
		if got, err := lines.Next(); err == nil {
			t.Errorf("an extra line: %q", got)
		}
	})
}
