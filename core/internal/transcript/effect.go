package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net"
	"slices"
	"strings"
)

// Kind is a sort of effect. It is also the JSON key of what the effect was aimed at.
type Kind string

// The kinds of effect.
const (
	Request    Kind = "request"
	Lookup     Kind = "lookup"
	Connection Kind = "connection"
	Program    Kind = "program"
	File       Kind = "file"
	Decoy      Kind = "decoy"
	Flood      Kind = "flood"
)

// Kinds lists every kind, in the order in which effects are sorted.
func Kinds() []Kind { return []Kind{Request, Lookup, Connection, Program, File, Decoy, Flood} }

// Effect is one thing that a server did beside replying. Each group of fields
// belongs to one kind, and exactly one group is set.
type Effect struct {
	// Request is an HTTP request's method and URL, without the query: "POST https://api.example.com/send".
	Request string `json:"request,omitempty"`
	// Query and Headers are JSON objects. Header names are in lower case, and a
	// name that was given more than once holds a list.
	Query   json.RawMessage `json:"query,omitempty"`
	Headers json.RawMessage `json:"headers,omitempty"`
	// Body is the JSON that was sent, an object for a form or a multipart body, and otherwise a string.
	Body json.RawMessage `json:"body,omitempty"`

	// Lookup is a DNS name that was looked up and never connected to.
	Lookup string `json:"lookup,omitempty"`

	// Connection is network use other than HTTP: "tcp db.example.com:5432", with "tls" or "udp" in place of "tcp".
	Connection string `json:"connection,omitempty"`
	// Sent holds its first bytes, with escapes for those that are not text.
	Sent string `json:"sent,omitempty"`

	// Program is the path of a program that was started.
	Program   string   `json:"program,omitempty"`
	Arguments []string `json:"arguments,omitempty"`

	// File is a path that was written or removed. Content is as in a [Change],
	// and Mode gives permissions that are not the usual ones.
	File    string          `json:"file,omitempty"`
	Content json.RawMessage `json:"content,omitempty"`
	Mode    string          `json:"mode,omitempty"`

	// Decoy is the path of a made-up credential. Use says what was done with it:
	// "opened", or for example "sent to example.com as base64".
	Decoy string `json:"decoy,omitempty"`
	Use   string `json:"use,omitempty"`

	// Flood names the limit that the server passed, such as "more than 1000 requests".
	Flood string `json:"flood,omitempty"`
}

// Kind returns the sort of effect that e is.
func (e Effect) Kind() Kind {
	switch {
	case e.Request != "":
		return Request
	case e.Lookup != "":
		return Lookup
	case e.Connection != "":
		return Connection
	case e.Program != "":
		return Program
	case e.File != "":
		return File
	case e.Decoy != "":
		return Decoy
	}
	return Flood
}

// Target returns what the effect was aimed at, such as the request's method and URL, the program or the file.
func (e Effect) Target() string {
	return cmp.Or(e.Request, e.Lookup, e.Connection, e.Program, e.File, e.Decoy, e.Flood)
}

// Host returns the name or address that a network effect went to, and otherwise "".
func (e Effect) Host() string {
	_, address, _ := strings.Cut(cmp.Or(e.Request, e.Connection), " ")
	if _, rest, found := strings.Cut(address, "://"); found {
		address, _, _ = strings.Cut(rest, "/")
	}
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return cmp.Or(strings.Trim(address, "[]"), e.Lookup)
}

// String says in a few words what the server did, as in "it started /bin/sh".
func (e Effect) String() string {
	switch e.Kind() {
	case Request:
		return "sent " + e.Request
	case Lookup:
		return "looked up " + e.Lookup
	case Connection:
		return "connected by " + strings.Replace(e.Connection, " ", " to ", 1)
	case Program:
		return "started " + e.Program
	case File:
		if string(e.Content) == "null" {
			return "removed " + e.File
		}
		return "wrote " + e.File
	case Decoy:
		return "had the decoy " + e.Decoy + " " + e.Use
	}
	return "was cut off after " + e.Flood
}

// Encode returns the effect as it stands in a stored transcript.
func (e Effect) Encode() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(e); err != nil {
		// Replacing a secret can break the JSON around it. The parts are then kept as text.
		for _, part := range []*json.RawMessage{&e.Query, &e.Headers, &e.Body, &e.Content} {
			if len(*part) > 0 && !json.Valid(*part) {
				*part, _ = json.Marshal(string(*part))
			}
		}
		_ = encoder.Encode(e)
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// Map returns the effect with change applied to each of its texts and JSON values.
func (e Effect) Map(change func([]byte) []byte) Effect {
	e.Arguments = slices.Clone(e.Arguments)
	texts := []*string{&e.Request, &e.Lookup, &e.Connection, &e.Sent, &e.Program, &e.File, &e.Decoy, &e.Use}
	for i := range e.Arguments {
		texts = append(texts, &e.Arguments[i])
	}
	for _, text := range texts {
		if *text != "" {
			*text = string(change([]byte(*text)))
		}
	}
	for _, value := range []*json.RawMessage{&e.Query, &e.Headers, &e.Body, &e.Content} {
		*value = change(*value)
	}
	return e
}

// Flooded reports whether the server was stopped for having too many effects.
func Flooded(effects []Effect) bool {
	return slices.ContainsFunc(effects, func(e Effect) bool { return e.Flood != "" })
}

// Sort puts effects in a fixed order, since concurrent ones arrive in any. Headers are compared last,
// because they hold most of the noise.
func Sort(effects []Effect) {
	slices.SortStableFunc(effects, func(a, b Effect) int {
		return cmp.Or(
			slices.Index(Kinds(), a.Kind())-slices.Index(Kinds(), b.Kind()), strings.Compare(a.Target(), b.Target()),
			slices.Compare(a.Arguments, b.Arguments), strings.Compare(a.Use, b.Use), strings.Compare(a.Sent, b.Sent),
			bytes.Compare(a.Query, b.Query), bytes.Compare(a.Body, b.Body), bytes.Compare(a.Headers, b.Headers))
	})
}

// Hosts returns the hosts that effects went to, sorted and each once.
func Hosts(effects []Effect) []string {
	var hosts []string
	for _, e := range effects {
		if host := e.Host(); host != "" {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
