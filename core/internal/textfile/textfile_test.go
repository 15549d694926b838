package textfile

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAcceptedEncodings(t *testing.T) {
	long := strings.Repeat("é日", 5000)
	for saved, want := range map[string]string{
		"": "", "a": "a", "aé": "aé", "\ufeffaé": "aé", long: long,
		"\xff\xfea\x00\xe9\x00": "aé", "\xfe\xff\x00a\x00\xe9": "aé",
	} {
		for _, r := range []io.Reader{strings.NewReader(saved), iotest.OneByteReader(strings.NewReader(saved))} {
			if got, err := io.ReadAll(NewReader(r)); err != nil || string(got) != want {
				t.Errorf("%.20q: got %.20q, %v", saved, got, err)
			}
		}
	}
}

func TestOtherEncodingsAreRefused(t *testing.T) {
	for name, saved := range map[string]string{
		"Windows-1252":                    "caf\xe9 au lait",
		"Windows-1252 after a UTF-8 mark": "\ufeffcaf\xe9 au lait",
		"a character that is cut short":   "caf\xc3",
		"UTF-16 without a mark":           "a\x00b\x00",
		"UTF-32":                          "\xff\xfe\x00\x00a\x00\x00\x00",
	} {
		if _, err := io.ReadAll(NewReader(strings.NewReader(saved))); !errors.Is(err, ErrEncoding) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
