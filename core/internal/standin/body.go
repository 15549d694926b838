package standin

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/json"
	"io"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// maxDecompressed bounds a compressed body. A larger one is recorded as it was sent.
	maxDecompressed = 8 << 20
	// maxDepth bounds the nesting of a body that is kept as JSON, so that its transcript can be parsed.
	maxDepth = 100
	// maxFields bounds the fields of a form or a multipart body. One with more is kept as text.
	maxFields = 10000
)

// decompress returns the body without its compression, unless that would lose a
// part of it. Whatever can be unpacked is searched for decoys, declared or not.
func (n *Network) decompress(host string, req *request) []byte {
	encoding := strings.ToLower(req.header.Get("Content-Encoding"))
	packed := bytes.NewReader(req.body)
	var from io.Reader
	var label string
	switch {
	case bytes.HasPrefix(req.body, []byte("\x1f\x8b")):
		reader, err := gzip.NewReader(packed)
		if err != nil {
			return req.body
		}
		reader.Multistream(false)
		from, label = reader, reader.Name+reader.Comment+string(reader.Extra)
	case encoding == "deflate":
		var err error
		if from, err = zlib.NewReader(packed); err != nil {
			packed.Reset(req.body)
			from = flate.NewReader(packed)
		}
	default:
		return req.body
	}
	body := &countedBody{network: n}
	defer body.release()
	size, err := io.Copy(body, io.LimitReader(from, maxDecompressed+1))
	n.countBytes(int(size), 0)
	n.recordDecoys(host, body.data)
	if err != nil || size > maxDecompressed || packed.Len() > 0 || encoding == "" {
		return req.body
	}
	if label != "" {
		req.header.Add(":gzip-header", label)
	}
	return body.data
}

// describeBody returns a body as JSON that is the same whenever its content is.
func describeBody(contentType string, body []byte) json.RawMessage {
	if _, boundary := cutBoundary(contentType); boundary != "" {
		if fields, ok := multipartFields(body, boundary); ok {
			return jsonObject(fields, maxBody)
		}
		body = bytes.ReplaceAll(body, []byte("--"+boundary), []byte("--"))
	}
	var compact bytes.Buffer
	if utf8.Valid(body) && json.Compact(&compact, body) == nil {
		if body = compact.Bytes(); len(body) <= maxBody && jsonDepth(body) <= maxDepth {
			return body
		}
	} else if strings.HasPrefix(strings.ToLower(contentType), "application/x-www-form-urlencoded") {
		return jsonObject(formFields(string(body)), maxBody)
	}
	return quote(clip(body, maxBody))
}

// jsonDepth returns how deeply valid JSON is nested.
func jsonDepth(document []byte) (deepest int) {
	level, quoted := 0, false
	for i := 0; i < len(document); i++ {
		switch c := document[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{', c == '[':
			level++
			deepest = max(deepest, level)
		case c == '}', c == ']':
			level--
		}
	}
	return deepest
}

// formFields reads a query or a form. A name without "=" holds null, and what
// is wrongly escaped stays as it is.
func formFields(form string) []field {
	decode := func(s string) []byte {
		if decoded, err := url.QueryUnescape(s); err == nil {
			return []byte(decoded)
		}
		return []byte(s)
	}
	var fields []field
	for _, pair := range strings.SplitN(form, "&", maxFields) {
		name, value, hasValue := strings.Cut(pair, "=")
		f := field{clip(decode(name), maxHeader), json.RawMessage("null")}
		if hasValue {
			f.value = quote(clip(decode(value), maxBody/2))
		}
		fields = append(fields, f)
	}
	return fields
}

var (
	boundaryParameter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(multipart/.*?);\s*boundary=(?:"([^"]{1,70})"|([^\s;"]{1,70}))\s*(;.*)?$`)
	})
	partName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^form-data; ?name="([^"]*)"`) })
)

// cutBoundary takes the boundary, which is random, out of a multipart content type.
func cutBoundary(contentType string) (rest, boundary string) {
	match := boundaryParameter().FindStringSubmatch(contentType)
	if match == nil {
		return contentType, ""
	}
	return match[1] + match[4], match[2] + match[3]
}

// multipartFields reads a multipart body. It fails if anything stands outside the parts.
func multipartFields(body []byte, boundary string) ([]field, bool) {
	body, opened := bytes.CutPrefix(body, []byte("--"+boundary+"\r\n"))
	body, closed := bytes.CutSuffix(bytes.TrimRight(body, "\r\n"), []byte("\r\n--"+boundary+"--"))
	separator := []byte("\r\n--" + boundary + "\r\n")
	if !opened || !closed || bytes.Count(body, separator) >= maxFields {
		return nil, false
	}
	var fields []field
	for part := range bytes.SplitSeq(body, separator) {
		head, content, ok := bytes.Cut(part, []byte("\r\n\r\n"))
		if !ok || len(head) > maxHeader {
			return nil, false
		}
		fields = append(fields, partField(escapeBytes(head), content))
	}
	return fields, true
}

// partField returns a plain form field as a string, and any other part as an object with its headers.
func partField(head string, content []byte) field {
	part := field{value: quote(clip(content, maxBody/2))}
	var headers []field
	for line := range strings.SplitSeq(head, "\r\n") {
		name, value, _ := strings.Cut(line, ":")
		name, value = strings.ToLower(name), strings.TrimSpace(value)
		if match := partName().FindStringSubmatch(value); match != nil && name == "content-disposition" &&
			part.name == "" {
			if part.name = match[1]; match[0] == value {
				continue
			}
		}
		headers = append(headers, field{name, quote(value)})
	}
	if len(headers) > 0 {
		part.value = jsonObject([]field{{"headers", jsonObject(headers, maxHeader)}, {"content", part.value}}, maxBody)
	}
	return part
}
