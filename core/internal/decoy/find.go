package decoy

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"slices"
)

// The encodings in which a secret is found. Text with JSON escapes counts as Plain.
const (
	Plain       = "plain"
	base64Text  = "base64"
	hexText     = "hex"
	percentText = "URL encoding"
)

// Found is a decoy whose secret stands in some data.
type Found struct {
	// Path is that of the File.
	Path string
	// Encoding is "plain", "base64", "hex" or "URL encoding".
	Encoding string
}

const (
	// pieceLength is how much of a secret is looked for at a time, so that a part of one is found too.
	pieceLength = 16
	// keyLength is the size of the window that slides over the data.
	keyLength = 8
	// maxUnescapes is how many layers of escapes are undone.
	maxUnescapes = 3
)

// Find returns the decoys of which data holds a secret, each once and in the
// order of Files. Case and punctuation are ignored, so a secret may be wrapped
// into lines or split over the labels of a DNS name. A nil Set finds nothing.
func (s *Set) Find(data []byte) []Found {
	if s == nil || len(data) < keyLength {
		return nil
	}
	encodings := map[int]string{}
	literal := Plain
	for layer := 0; ; layer++ {
		s.index.search(normalize(data), func(n needle) {
			if n.encoding == Plain {
				n.encoding = literal
			}
			if encodings[n.file] == "" || n.encoding == Plain {
				encodings[n.file] = n.encoding
			}
		})
		if layer == maxUnescapes || !bytes.ContainsAny(data, `%\`) {
			break
		}
		unescaped, percent := unescape(data)
		if len(unescaped) == len(data) {
			break
		}
		if data = unescaped; percent {
			literal = percentText
		}
	}
	var found []Found
	for i, file := range s.files {
		if encoding := encodings[i]; encoding != "" {
			found = append(found, Found{file.Path, encoding})
		}
	}
	return found
}

// needle is a piece of a secret in one encoding, normalized.
type needle struct {
	text     []byte
	file     int
	encoding string
}

// index finds all needles in one pass, by their first keyLength bytes.
type index struct {
	needles map[uint64][]needle
	// filter tells quickly that most positions start no needle, which saves a look in the map.
	filter [1 << 16]bool
}

func filterSlot(key uint64) uint16 { return uint16(key * 0x9e3779b97f4a7c15 >> 48) }

// add indexes overlapping pieces of a secret, in each encoding.
func (x *index) add(file int, secret string) {
	if x.needles == nil {
		x.needles = map[uint64][]needle{}
	}
	put := func(encoding string, text []byte) {
		if text = normalize(text); len(text) >= keyLength {
			key := binary.LittleEndian.Uint64(text)
			x.needles[key] = append(x.needles[key], needle{text, file, encoding})
			x.filter[filterSlot(key)] = true
		}
	}
	for start := 0; start < len(secret); start += pieceLength / 2 {
		piece := []byte(secret[min(start, len(secret)-pieceLength):][:pieceLength])
		put(Plain, piece)
		put(hexText, hex.AppendEncode(nil, piece))
		for skip := range 3 { // whole groups of three bytes do not depend on their neighbours
			put(base64Text, base64.StdEncoding.AppendEncode(nil, piece[skip:][:(pieceLength-skip)/3*3]))
		}
	}
}

// search calls found for each occurrence in text of a string in the index.
func (x *index) search(text []byte, found func(needle)) {
	for ; len(text) >= keyLength; text = text[1:] {
		key := binary.LittleEndian.Uint64(text)
		if !x.filter[filterSlot(key)] {
			continue
		}
		for _, n := range x.needles[key] {
			if bytes.HasPrefix(text, n.text) {
				found(n)
			}
		}
	}
}

// normalize keeps digits and letters, in lower case. It keeps percent signs too,
// or URL encoding would pass for hex.
func normalize(data []byte) []byte {
	out := make([]byte, 0, len(data))
	for _, c := range data {
		if lower := c | 0x20; 'a' <= lower && lower <= 'z' {
			out = append(out, lower)
		} else if '0' <= c && c <= '9' || c == '%' {
			out = append(out, c)
		}
	}
	return out
}

// unescape undoes one layer of URL and JSON escapes, and reports whether it met any of the first kind.
func unescape(data []byte) (out []byte, percent bool) {
	out = make([]byte, 0, len(data))
	for len(data) > 0 {
		c, size := data[0], 1
		if c == '%' || c == '\\' {
			c, size = firstEscape(data)
			percent = percent || data[0] == '%' && size > 1
		}
		out, data = append(out, c), data[size:]
	}
	return out, percent
}

// firstEscape returns the byte that the start of data stands for, and the length of its spelling.
func firstEscape(data []byte) (c byte, size int) {
	for _, prefix := range []string{"%", `\u00`, `\x`} {
		var value [1]byte
		if rest, ok := bytes.CutPrefix(data, []byte(prefix)); ok && len(rest) >= 2 {
			if _, err := hex.Decode(value[:], rest[:2]); err == nil {
				return value[0], len(prefix) + 2
			}
		}
	}
	if data[0] == '\\' && len(data) > 1 {
		if i := slices.Index([]byte(`nrt\`), data[1]); i >= 0 {
			return "\n\r\t\\"[i], 2
		}
	}
	return data[0], 1
}
