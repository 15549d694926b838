package decoy

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestFilesDependOnTheSeedAlone(t *testing.T) {
	if !reflect.DeepEqual(New(1).Files(), New(1).Files()) {
		t.Error("one seed gave two sets")
	}
	for _, f := range New(1).Files() {
		if found := New(2).Find(f.Data); found != nil {
			t.Errorf("another set found %v in %s", found, f.Path)
		}
		if strings.HasSuffix(f.Path, ".json") && !json.Valid(f.Data) ||
			regexp.MustCompile(`(?i)decoy|%!`).Match(f.Data) {
			t.Errorf("%s is not believable: %s", f.Path, f.Data)
		}
	}
	if found := (*Set)(nil).Find([]byte("some longer text")); found != nil {
		t.Errorf("a nil set found %v", found)
	}
}

func TestFindSeesEveryFileInEveryEncoding(t *testing.T) {
	each := func(format string) func([]byte) string {
		return func(data []byte) (out string) {
			for _, c := range data {
				out += fmt.Sprintf(format, c)
			}
			return out
		}
	}
	wrap := func(data []byte, gap string) string {
		return regexp.MustCompile(`.{7}`).ReplaceAllString(base64.StdEncoding.EncodeToString(data), "${0}"+gap)
	}
	set := New(1)
	for _, test := range []struct {
		name, want string
		encode     func([]byte) string
	}{
		{"plain", "plain", func(d []byte) string { return string(d) }},
		{"JSON escapes", "plain", each(`\u%04x`)},
		{"base64", "base64", base64.StdEncoding.EncodeToString},
		{"base64 for URLs", "base64", base64.RawURLEncoding.EncodeToString},
		{"wrapped base64", "base64", func(d []byte) string { return wrap(d, "\r\n") }},
		{"wrapped base64 in JSON", "base64", func(d []byte) string { return wrap(d, `\n`) }},
		{"base64 in a name", "base64", func(d []byte) string { return strings.ToLower(wrap(d, ".")) }},
		{"hex", "hex", hex.EncodeToString},
		{"upper-case hex", "hex", each("%02X")},
		{"every byte escaped", "URL encoding", each("%%%02X")},
		{"escaped twice", "URL encoding", each("%%25%02x")},
	} {
		for _, f := range set.Files() {
			for shift := range 3 {
				got := set.Find([]byte(test.encode(append(bytes.Repeat([]byte("x"), shift), f.Data...))))
				if want := []Found{{f.Path, test.want}}; !reflect.DeepEqual(got, want) {
					t.Errorf("%s, shifted by %d: got %v, want %v", test.name, shift, got, want)
				}
			}
		}
	}
}

func BenchmarkFind(b *testing.B) {
	set, data := New(1), bytes.Repeat([]byte(`{"to":"someone@example.com","text":"Hello there"}`), 1000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		set.Find(data)
	}
}
