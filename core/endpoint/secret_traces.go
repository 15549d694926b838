package endpoint

import (
	"bytes"
	"cmp"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Credential names a secret of an endpoint, as it reads once hidden: ${Name}.
type Credential struct {
	Name string `json:"name"`
	// Count is how many secrets read so. It is more than one when several variables have the same value.
	Count int `json:"count"`
}

// Credentials lists the endpoint's secrets by name.
func (r Resolved) Credentials() []Credential {
	counts := map[string]int{}
	for _, secret := range r.Secrets.values {
		holders := 0
		for _, value := range r.Env {
			if value == string(secret.text) {
				holders++
			}
		}
		counts[strings.Trim(string(secret.name), "${}")] += max(holders, 1)
	}
	var all []Credential
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		all = append(all, Credential{name, counts[name]})
	}
	return all
}

const (
	// traceLength is how much of a long secret is looked for at a time, so that a part of one is found too.
	traceLength = 16
	// minTrace is the length below which a trace could stand in a text by chance.
	minTrace = 8
)

// trace is a secret, or a part of one, in some encoding and as [letters] leaves it.
type trace struct {
	form
	plain bool
}

// addValue records a secret as it is, and the traces that it leaves when it is encoded.
func (s *Secrets) addValue(value, name string) {
	if slices.ContainsFunc(s.values, func(f form) bool { return string(f.text) == value }) {
		return
	}
	s.values = append(s.values, form{[]byte(value), []byte(name)})
	put := func(text []byte, plain bool) {
		if text, _ = letters(text); len(text) >= minTrace {
			s.traces = append(s.traces, trace{form{text, []byte(name)}, plain})
		}
	}
	for _, part := range tellingParts(value) {
		data := []byte(part)
		put(data, true)
		put(hex.AppendEncode(nil, data), false)
		var escaped []byte
		for _, c := range data {
			escaped = fmt.Appendf(escaped, "%%%02x", c)
		}
		put(escaped, false)
		// Whole groups of bytes are spelled alike whatever their neighbours are.
		for skip := range min(len(data), 5) {
			rest := data[skip:]
			put(base32.StdEncoding.AppendEncode(nil, rest[:len(rest)/5*5]), false)
			if skip < 3 {
				put(base64.StdEncoding.AppendEncode(nil, rest[:len(rest)/3*3]), false)
			}
		}
	}
}

// tellingParts returns a secret, and those parts of it that no other text is likely to share.
func tellingParts(value string) []string {
	const longest = 512
	parts := []string{value}
	if strings.HasPrefix(value, "eyJ") { // JSON web tokens differ surely only in their signatures
		value = value[strings.LastIndex(value, ".")+1:]
	}
	if len(value) < traceLength || len(value) > longest || strings.ContainsAny(value, " \n\":") {
		return parts
	}
	for start := 0; start < len(value)-traceLength/2; start += traceLength / 2 {
		if part := value[min(start, len(value)-traceLength):][:traceLength]; hasDigit(part) || hasBothCases(part) {
			parts = append(parts, part)
		}
	}
	return parts
}

// letters keeps the digits, percent signs and letters of b, in lower case, and says where each of them stood.
func letters(b []byte) (kept []byte, at []int) {
	for i, c := range b {
		if lower := c | 0x20; 'a' <= lower && lower <= 'z' {
			kept, at = append(kept, lower), append(at, i)
		} else if '0' <= c && c <= '9' || c == '%' {
			kept, at = append(kept, c), append(at, i)
		}
	}
	return kept, at
}

// HideEncoded returns b with ${NAME} in place of a secret, or a long part of one, that stands there in hex, base32,
// base64 at any alignment, or with every byte escaped. It never changes b.
func (s Secrets) HideEncoded(b []byte) []byte { return s.hideTraces(b, false) }

// HideInAddress is HideEncoded for a host name or a URL, where a plain secret is also found in another case or
// divided into labels.
func (s Secrets) HideInAddress(address string) string {
	return string(s.hideTraces([]byte(address), true))
}

// hit is a trace of the secret name at b[start:end].
type hit struct {
	start, end int
	name       []byte
}

func (s Secrets) hideTraces(b []byte, plain bool) []byte {
	hits := s.findTraces(b, plain)
	if len(hits) == 0 {
		return b
	}
	var out []byte
	copied := 0
	for len(hits) > 0 {
		// Overlapping hits are one secret. Two secrets may share a prefix, so the longest hit names it.
		start, end, longest := hits[0].start, hits[0].end, hits[0]
		for ; len(hits) > 0 && hits[0].start <= end; hits = hits[1:] {
			if end = max(end, hits[0].end); hits[0].end-hits[0].start > longest.end-longest.start {
				longest = hits[0]
			}
		}
		out, copied = append(append(out, b[copied:start]...), longest.name...), end
	}
	return append(out, b[copied:]...)
}

// findTraces returns the places of all traces in b, in order.
func (s Secrets) findTraces(b []byte, plain bool) (hits []hit) {
	if len(s.traces) == 0 {
		return nil
	}
	text, at := letters(b)
	for _, t := range s.traces {
		for from := 0; plain || !t.plain; {
			i := bytes.Index(text[from:], t.text)
			if i < 0 {
				break
			}
			start := at[from+i]
			if from += i + len(t.text); !bytes.HasSuffix(b[:start], []byte("${")) { // a name may spell its value
				hits = append(hits, hit{start, at[from-1] + 1, t.name})
			}
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.start, b.start) })
	return hits
}
