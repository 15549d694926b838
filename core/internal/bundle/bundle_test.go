package bundle

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"touchstone/core"
)

func session() Bundle {
	bodies := [][]byte{[]byte("\n{first\x00"), bytes.Repeat([]byte("second"), 9000)}
	return Bundle{
		Session: &core.Session{
			ID: "abc", Kind: core.KindVerify, Uses: []string{core.Digest(bodies[0]), core.Digest(bodies[1])},
		},
		Setup: []byte(`{"a": 1.0}`), Bodies: bodies,
		Log: []core.Observation{
			{Step: 1, Reply: []byte("\xff"), At: time.Unix(1, 2), Score: 0.1}, {Step: 2, Failure: "time-out"},
		},
	}
}

func encode(t testing.TB, b Bundle) []byte {
	file, err := b.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// seal wraps any content in a file whose checksum is right.
func seal(content []byte) []byte {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, _ = zip.Write(content)
	zip.Close()
	return fmt.Appendf(nil, "%s1 %s\n%s", magic, core.Digest(packed.Bytes()), packed.Bytes())
}

func TestRoundTrip(t *testing.T) {
	for _, want := range []Bundle{
		session(), {Artifact: &core.Artifact{Name: "a", Digest: core.Digest([]byte("x"))},
			Bodies: [][]byte{[]byte("x")}},
	} {
		got, err := Read(bytes.NewReader(encode(t, want)))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%.1000s", err, diff)
		}
	}
}

func TestEveryCutAndFlipIsRefused(t *testing.T) {
	whole := encode(t, session())
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		for _, file := range [][]byte{whole[:i], flipped} {
			if _, err := Read(bytes.NewReader(file)); core.Remedy(err) == "" {
				t.Fatalf("byte %d: got %v", i, err)
			}
		}
	}
}

func TestTheCauseIsNamed(t *testing.T) {
	for cause, file := range map[string][]byte{
		"not a Touchstone export": []byte(`{"mcpServers": {}}`),
		"has format 2":            []byte(magic + "2 whatever\n"),
		"one artifact or one":     seal([]byte(`{}`)),
		"lacks a body":            seal([]byte(`{"artifact": {}}`)),
		"match its digest":        seal([]byte(`{"artifact": {"digest": "00"}, "bodies": [1]}` + "\nx")),
		"over the limit":          seal([]byte(`{"session": {}, "observations": 999999999}`)),
		"observation 2":           seal([]byte(`{"session": {}, "observations": 2}` + "\n{}")),
	} {
		if _, err := Read(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func FuzzRead(f *testing.F) {
	_, packed, _ := bytes.Cut(
		encode(
			f,
			Bundle{Session: &core.Session{Uses: []string{core.Digest(nil)}}, Bodies: [][]byte{nil}, Log: session().Log},
		),
		[]byte("\n"),
	)
	zip, _ := gzip.NewReader(bytes.NewReader(packed))
	content, _ := io.ReadAll(zip)
	f.Add(content)
	f.Fuzz(func(t *testing.T, content []byte) {
		b, err := Read(bytes.NewReader(seal(content)))
		if err == nil && len(b.Bodies) != len(header{Bundle: b}.digests()) {
			t.Errorf("a body is missing from %+v", b)
		}
	})
}
