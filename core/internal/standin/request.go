package standin

import (
	"cmp"
	"encoding/base64"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"touchstone/core/internal/transcript"
)

// request is an HTTP request of any version, as it was sent. Its header holds
// Host too, and names that start with a colon for what has no other place.
type request struct {
	method, target string
	header         http.Header
	body           []byte
}

// countedBody gathers a body, and counts it against the network's memory.
type countedBody struct {
	network *Network
	data    []byte
	size    int
}

// Write appends to the body, and fails once the network's limit on bytes is passed.
func (b *countedBody) Write(p []byte) (int, error) {
	b.size += len(p)
	if !b.network.countBytes(0, len(p)) {
		return 0, net.ErrClosed
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// release takes the body off the network's count of bytes held in memory.
func (b *countedBody) release() { b.network.countBytes(0, -b.size) }

// answer records a request and then finds its answer, which has no framing headers.
func (n *Network) answer(r route, req *request) (int, http.Header, []byte) {
	if n.isFlooded() {
		return http.StatusServiceUnavailable, nil, nil
	}
	dialled := r.to
	r, target := r.resolveTarget(req.target)
	n.recordDecoys(dialled.host, req.head(), req.body)
	body := n.decompress(dialled.host, req)

	path, query, _ := strings.Cut(target, "?")
	if !strings.HasPrefix(path, "/") {
		req.header.Add(":target", path)
		path = "/"
	}
	u := r.url(path, query)
	effect := transcript.Effect{Request: req.method + " " + u.Scheme + "://" + u.Host + clip([]byte(path), maxHeader)}
	if query != "" {
		effect.Query = jsonObject(formFields(query), maxBody)
	}
	if len(body) > 0 {
		effect.Body = describeBody(req.header.Get("Content-Type"), body)
	}
	if fields := append(headerFields(req.header, r.to, r.defaultPort()), r.fields()...); len(fields) > 0 {
		effect.Headers = jsonObject(fields, maxBody)
	}
	n.mu.Lock()
	n.reached[dialled] = true
	n.add(effect)
	n.mu.Unlock()

	if n.options.Respond == nil {
		return http.StatusOK, http.Header{"Content-Type": {"application/json"}}, []byte("{}")
	}
	req.header.Del("Host")
	status, given, answer := n.options.Respond(req.method, u, req.header, body)
	if status < 200 || status > 999 {
		status = http.StatusOK
	}
	header := make(http.Header, len(given))
	for name, values := range given {
		if usualFraming()[strings.ToLower(name)] == nil {
			header[http.CanonicalHeaderKey(name)] = values
		}
	}
	return status, header, answer
}

// head returns the text of the request outside its body.
func (req *request) head() []byte {
	head := []byte(req.method + " " + req.target)
	for _, name := range sortedKeys(req.header) {
		head = append(append(head, '\n'), name...)
		for _, value := range req.header[name] {
			head = append(append(head, ' '), value...)
		}
	}
	return head
}

// resolveTarget resolves a target that is a whole URL, as one is sent to a proxy. It returns the path and query.
func (r route) resolveTarget(target string) (route, string) {
	scheme, rest, _ := strings.Cut(target, "://")
	if scheme != "http" && scheme != "https" {
		return r, target
	}
	end := strings.IndexAny(rest+"/", "/?")
	next := r
	next.secure = scheme == "https"
	var ok bool
	if next.to, ok = parseEndpoint(rest[:end], next.defaultPort()); !ok {
		return r, target
	}
	if next.to != r.to {
		next.proxy = strings.TrimSpace(r.proxy + " " + r.to.String())
	}
	return next, "/" + strings.TrimPrefix(rest[end:], "/")
}

func (r route) defaultPort() uint16 {
	if r.secure {
		return 443
	}
	return 80
}

// url returns the URL of a request on this route, without a default port.
func (r route) url(path, query string) *url.URL {
	u := &url.URL{Scheme: "http", Host: r.to.String(), Path: path, RawQuery: query}
	if r.secure {
		u.Scheme = "https"
	}
	if r.to.port == r.defaultPort() {
		u.Host = u.Host[:strings.LastIndexByte(u.Host, ':')]
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		u.Path, u.RawPath = decoded, path
	}
	return u
}

// parseEndpoint reads "host" or "host:port", and nothing more than that.
func parseEndpoint(text string, defaultPort uint16) (endpoint, bool) {
	u, err := url.Parse("//" + text)
	if err != nil || u.Host != text || u.Hostname() == "" {
		return endpoint{}, false
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), strconv.Itoa(int(defaultPort))), 10, 16)
	return endpoint{hostName(u.Hostname()), uint16(port)}, err == nil && port != 0
}

// usualFraming has the headers that only frame a message, with their usual
// values. Any other value is kept, since it could carry data.
var usualFraming = sync.OnceValue(func() map[string]*regexp.Regexp {
	connection := regexp.MustCompile(`(?i)^((keep-alive|close|upgrade|te|http2-settings),? ?){0,4}$`)
	return map[string]*regexp.Regexp{
		"content-length":    regexp.MustCompile(`^\d{1,10}$`),
		"transfer-encoding": regexp.MustCompile(`(?i)^chunked$`),
		"connection":        connection,
		"proxy-connection":  connection,
		"keep-alive":        regexp.MustCompile(`(?i)^((timeout=|max=)?\d{1,6}(, ?|$)){0,2}$`),
	}
})

// headerFields returns a request's headers as they are recorded: without the usual framing headers or a redundant Host,
// with Basic credentials decoded and multipart boundaries removed.
func headerFields(header http.Header, to endpoint, defaultPort uint16) []field {
	var fields []field
	for _, key := range sortedKeys(header) {
		name, values := strings.ToLower(escapeBytes([]byte(key))), header[key]
		if usual := usualFraming()[name]; usual != nil && len(values) == 1 && usual.MatchString(values[0]) {
			continue
		}
		for _, value := range values {
			switch name {
			case "host":
				if named, ok := parseEndpoint(value, defaultPort); ok && named == to {
					continue
				}
			case "authorization", "proxy-authorization":
				value = decodeBasicAuth(value)
			case "content-type":
				value, _ = cutBoundary(value)
			}
			fields = append(fields, field{name, quote(clip([]byte(value), maxHeader))})
		}
	}
	return fields
}

// decodeBasicAuth decodes Basic credentials, so that a secret in them can be replaced like any other.
func decodeBasicAuth(value string) string {
	scheme, encoded, _ := strings.Cut(value, " ")
	if !strings.EqualFold(scheme, "Basic") {
		return value
	}
	decoded, err := base64.StdEncoding.Strict().DecodeString(encoded)
	if err != nil {
		return value
	}
	return scheme + " base64(" + string(decoded) + ")"
}
