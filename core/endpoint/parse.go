package endpoint

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"

	"touchstone/core"
	"touchstone/core/remedy"
)

// ErrName is what [Parse] wraps when a spelling can only be the name of a
// config entry.
var ErrName = errors.New("not an endpoint's spelling")

const spellings = `write "cmd:PROGRAM ARGS", a URL, VENDOR:MODEL, replay:FILE, or a name that "` +
	string(remedy.Endpoints) + `" lists`

// Parse reads every spelling of an endpoint but a config entry's name. Its
// errors never repeat a secret.
func Parse(spelling string) (Endpoint, error) {
	spelling = strings.TrimSpace(spelling)
	if spelling == "" {
		return Endpoint{}, core.WithRemedy(errors.New("the endpoint is empty"), spellings)
	}
	scheme, rest, found := strings.Cut(spelling, ":")
	scheme = strings.ToLower(scheme)
	_, isLLM := vendorOf(Transport(scheme))
	switch {
	case !found:
	case scheme == "cmd":
		return parseCommand(rest)
	case scheme == "http" || scheme == "https":
		return Endpoint{Transport: HTTP, URL: spelling}, checkURL(spelling)
	case scheme == "sse":
		return Endpoint{Transport: SSE, URL: rest}, checkURL(rest)
	case scheme == "replay":
		return parseReplay(rest)
	case isLLM:
		return parseLLM(Transport(scheme), rest)
	case strings.HasPrefix(rest, "//") && !strings.Contains(scheme, " "):
		return Endpoint{}, core.WithRemedy(fmt.Errorf("%s:// is not a transport", scheme), spellings)
	}
	return Endpoint{}, core.WithRemedy(fmt.Errorf("%q is %w", Redact(spelling), ErrName), spellings)
}

// parseCommand parses what follows "cmd:": any NAME=VALUE settings, and then a program and its arguments.
func parseCommand(line string) (Endpoint, error) {
	words, err := splitCommand(line)
	if err != nil {
		return Endpoint{}, err
	}
	e := Endpoint{Transport: Stdio}
	for ; len(words) > 0; words = words[1:] {
		name, value, found := strings.Cut(words[0], "=")
		if !found || !isVariableName(name) {
			break
		}
		if e.Env == nil {
			e.Env = map[string]string{}
		}
		e.Env[name] = value
	}
	if len(words) == 0 || words[0] == "" {
		return Endpoint{}, core.WithRemedy(errors.New("cmd: names no program"), `write "cmd:PROGRAM ARGS", in quotes`)
	}
	e.Command = words
	return e, nil
}

// parseReplay parses what follows "replay:", which is FILE or FILE#MODEL.
func parseReplay(rest string) (Endpoint, error) {
	e := Endpoint{Transport: Replay, File: rest}
	if i := strings.LastIndexByte(rest, '#'); i >= 0 {
		e.File, e.Model = rest[:i], rest[i+1:]
	}
	if e.File == "" {
		return Endpoint{}, core.WithRemedy(
			errors.New("replay: names no file"), "write replay:FILE or replay:FILE#MODEL",
		)
	}
	return e, nil
}

// parseLLM parses what follows a vendor's prefix: MODEL[@URL], and then options such as ",key=VARIABLE".
func parseLLM(t Transport, rest string) (Endpoint, error) {
	e := Endpoint{Transport: t}
	form := fmt.Sprintf("write %s:MODEL[@URL][,key=VARIABLE]", t)
	parts := strings.Split(rest, ",")
	for _, part := range parts[1:] {
		name, value, found := strings.Cut(strings.TrimSpace(part), "=")
		switch {
		case !found || name == "":
			return Endpoint{}, core.WithRemedy(fmt.Errorf("an option of the %s endpoint is not NAME=VALUE", t), form)
		case name == "key" && (!isVariableName(value) || looksRandom(value)):
			return Endpoint{}, core.WithRemedy(errors.New("key= takes the name of a variable, not the key itself"),
				"export the key as a variable, and write key=NAME with no $")
		case name == "key":
			e.KeyVar = value
		case e.Options == nil:
			e.Options = map[string]string{name: value}
		default:
			e.Options[name] = value
		}
	}
	// A model's own name may hold an @, and so may a URL.
	e.Model = parts[0]
	if at := patterns().modelURL.FindStringIndex(e.Model); at != nil {
		e.Model, e.URL = e.Model[:at[0]], e.Model[at[0]+1:]
		if err := checkURL(e.URL); err != nil {
			return Endpoint{}, err
		}
	}
	if e.Model == "" {
		return Endpoint{}, core.WithRemedy(fmt.Errorf("%s: names no model", t), form)
	}
	return e, nil
}

// checkURL accepts an HTTP URL, or a text whose variables may yet make it one.
func checkURL(text string) error {
	if strings.Contains(text, "${") {
		return nil
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return core.WithRemedy(fmt.Errorf("%q is not an HTTP URL", Redact(text)), "write https://HOST/PATH")
	}
	return nil
}

// WithHeaders returns the endpoints with each "Name: value" added to those that
// have a URL. A header is often a credential, so it fails when they are on
// several hosts, and when there is none to send it to.
func WithHeaders(endpoints []Endpoint, headers []string) ([]Endpoint, error) {
	if len(headers) == 0 {
		return endpoints, nil
	}
	added := map[string]string{}
	for _, header := range headers {
		name, value, found := strings.Cut(header, ":")
		if !found || !patterns().headerName.MatchString(name) || strings.ContainsAny(value, "\r\n\x00") {
			return nil, core.WithRemedy(
				errors.New("a header is not of the form Name: value"),
				"write "+remedy.Header.With("'Name: ${VARIABLE}'"),
			)
		}
		added[name] = strings.TrimSpace(value)
	}
	hosts := map[string]bool{}
	out := make([]Endpoint, len(endpoints))
	for i, e := range endpoints {
		if host := e.urlOrigin(); host != "" {
			hosts[host] = true
			own := e.Headers
			e.Headers = maps.Clone(added)
			for name, value := range own {
				if !hasHeader(added, name) {
					e.Headers[name] = value
				}
			}
		}
		out[i] = e
	}
	switch len(hosts) {
	case 0:
		return nil, core.WithRemedy(
			fmt.Errorf("%s needs an endpoint with a URL", remedy.Header),
			`give a stdio server its variables as "cmd:NAME=value PROGRAM"`,
		)
	case 1:
		return out, nil
	}
	return nil, core.WithRemedy(fmt.Errorf("%s would be sent to %d different hosts", remedy.Header, len(hosts)),
		fmt.Sprintf("put each endpoint with its own headers in a config file, and name them with %s", remedy.Config))
}

// hasHeader reports whether headers has the name, in any letter case.
func hasHeader(headers map[string]string, name string) bool {
	for have := range headers {
		if strings.EqualFold(have, name) {
			return true
		}
	}
	return false
}

// urlOrigin returns the scheme, host and port that e is reached at, or "".
func (e Endpoint) urlOrigin() string {
	if v, ok := vendorOf(e.Transport); ok && e.URL == "" {
		return originOf(v.url)
	}
	return originOf(e.URL)
}

// originOf returns a URL's scheme and host, or text itself if it is no such URL.
func originOf(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" {
		return text
	}
	return u.Scheme + "://" + strings.ToLower(u.Host)
}
