package standin

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// How many bytes an effect keeps of a body, of a header or path, and of another protocol.
const (
	maxBody   = 64 << 10
	maxHeader = 8 << 10
	maxSent   = 1 << 10
)

// escapeBytes returns data with escapes such as \x00 for the bytes that are not text.
func escapeBytes(data []byte) string {
	const digits = "0123456789abcdef"
	var out strings.Builder
	out.Grow(len(data))
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 || r == 0x7f || r < ' ' && r != '\t' && r != '\n' && r != '\r' {
			out.Write([]byte{'\\', 'x', digits[data[0]>>4], digits[data[0]&15]})
		} else {
			out.Write(data[:size])
		}
		data = data[size:]
	}
	return out.String()
}

// clip is like escapeBytes, but gives data past the limit as its start, size and hash.
func clip(data []byte, limit int) string {
	if len(data) <= limit {
		return escapeBytes(data)
	}
	start := escapeBytes(data[:limit])
	start = strings.ToValidUTF8(start[:min(len(start), limit)], "")
	return fmt.Sprintf("%s… <%d bytes, sha256 %x>", start, len(data), sha256.Sum256(data))
}

// quote returns a JSON string with no needless escapes, so that secrets in it keep their spelling.
func quote(s string) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// field is a member of a JSON object.
type field struct {
	name  string
	value json.RawMessage
}

// jsonObject returns fields as a JSON object with sorted names. A name that comes
// more than once holds a list. The members that pass the limit are replaced
// with one, named "…", that gives their start, size and hash.
func jsonObject(fields []field, limit int) json.RawMessage {
	values := map[string][][]byte{}
	for _, f := range fields {
		values[f.name] = append(values[f.name], f.value)
	}
	var members, rest [][]byte
	for _, name := range slices.Sorted(maps.Keys(values)) {
		value := bytes.Join(values[name], []byte(","))
		if len(values[name]) > 1 {
			value = slices.Concat([]byte("["), value, []byte("]"))
		}
		member := slices.Concat(quote(name), []byte(":"), value)
		if len(member) > limit {
			rest = append(rest, member)
			continue
		}
		members, limit = append(members, member), limit-len(member)-1
	}
	if rest != nil {
		members = append(members, append([]byte(`"…":`), quote(clip(bytes.Join(rest, []byte(",")), maxSent))...))
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

func sortedKeys(header http.Header) []string { return slices.Sorted(maps.Keys(header)) }
