package endpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// launchKeys are the fields that say what to start or reach.
func launchKeys() []string {
	return []string{"command", "cmd", "httpUrl", "url", "serverUrl", "uri"}
}

// asObject decodes a JSON object, and returns nil for anything else.
func asObject(raw json.RawMessage) object {
	var o object
	if json.Unmarshal(raw, &o) != nil {
		return nil
	}
	return o
}

// object returns the JSON object under key, or nil.
func (o object) object(key string) object { return asObject(o[key]) }

// has reports whether any of the keys has a value other than null.
func (o object) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return o[key] != nil && string(o[key]) != "null" })
}

// names returns a list of strings, or nil for anything else.
func (o object) names(key string) []string {
	var names []string
	if json.Unmarshal(o[key], &names) != nil {
		return nil
	}
	return names
}

// hasTransportType reports whether an entry's type promises a command or a URL.
func (o object) hasTransportType() bool {
	kind, _ := scalar(o["type"])
	return transportNamed(kind) != ""
}

// transportNamed returns the transport that a client's "type" field means, or "".
func transportNamed(kind string) Transport {
	switch strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(kind)) {
	case "stdio", "local":
		return Stdio
	case "http", "streamablehttp", "remote":
		return HTTP
	case "sse":
		return SSE
	}
	return ""
}

// scalar returns a string, or a number or boolean as it is spelled.
func scalar(raw json.RawMessage) (text string, ok bool) {
	if len(raw) == 0 || json.Unmarshal(raw, &text) == nil {
		return text, true
	}
	if raw[0] == '{' || raw[0] == '[' {
		return "", false
	}
	return string(raw), true
}

// fieldReader reads an entry's fields, and keeps the first error. Each method
// takes the names that different clients have for one field.
type fieldReader struct {
	fields object
	err    *error
}

// in returns a reader of the object under key.
func (r fieldReader) in(key string) fieldReader { return fieldReader{r.fields.object(key), r.err} }

// fail records that a field has the wrong type, unless there is an earlier error.
func (r fieldReader) fail(key, want string) {
	*r.err = cmp.Or(*r.err, fmt.Errorf("%q is not %s", key, want))
}

// text returns the first non-empty value among keys. A list or an object there is recorded as an error.
func (r fieldReader) text(keys ...string) string {
	for _, key := range keys {
		text, ok := scalar(r.fields[key])
		if !ok {
			r.fail(key, "a string")
		}
		if text != "" {
			return text
		}
	}
	return ""
}

// list returns the list of strings at key. A value of another type is recorded as an error.
func (r fieldReader) list(key string) (list []string) {
	var items []json.RawMessage
	if r.fields.has(key) && json.Unmarshal(r.fields[key], &items) != nil {
		r.fail(key, "a list")
	}
	for _, item := range items {
		// Codex may name a variable as {name = "X"}.
		if named := asObject(item); key == "env_vars" && named != nil {
			item = named["name"]
		}
		text, ok := scalar(item)
		if !ok {
			r.fail(key, "a list of strings")
		}
		list = append(list, text)
	}
	return list
}

// table merges the objects of strings at keys into one map, in which later keys win.
func (r fieldReader) table(keys ...string) map[string]string {
	table := map[string]string{}
	for _, key := range keys {
		members := r.fields.object(key)
		if members == nil && r.fields.has(key) && string(r.fields[key]) != "[]" {
			r.fail(key, "an object")
		}
		for name, raw := range members {
			text, ok := scalar(raw)
			if !ok {
				r.fail(key, "an object of strings")
			}
			if members.has(name) {
				table[name] = text
			}
		}
	}
	return table
}

// flag returns a boolean field, or unset when there is none.
func (r fieldReader) flag(key string, unset bool) bool {
	switch strings.ToLower(r.text(key)) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	case "":
	default:
		r.fail(key, "true or false")
	}
	return unset
}

// readEntry reads one server, whichever client's field names it uses.
func readEntry(fields object) (Endpoint, error) {
	var err error
	r := fieldReader{fields, &err}
	kind, _ := scalar(fields["transport"])
	kind = cmp.Or(r.text("type"), kind)
	local, remote := r.local(), r.remote()
	e := local
	switch transport := transportNamed(kind); {
	case err != nil:
	case remote.URL != "" && (transport == HTTP || transport == SSE):
		e = remote
		e.Transport = transport
	case len(local.Command) > 0 && local.Command[0] != "":
	case remote.URL != "":
		e = remote
	default:
		err = errors.New("it has neither a command nor a URL")
	}
	e.Tools = r.toolFilter()
	e.Disabled = r.flag("disabled", false) || !r.flag("enabled", true)
	return e, err
}

// local reads the fields of a server that is started as a program.
func (r fieldReader) local() Endpoint {
	e := Endpoint{
		Transport: Stdio,
		Env:       r.table("env", "envs", "environment"),
		PassEnv:   append(r.list("env_vars"), r.list("env_keys")...),
		EnvFile:   r.text("envFile"),
		Dir:       r.text("cwd"),
	}
	args := r.list("args")
	switch raw := r.fields["command"]; {
	case r.fields.object("command") != nil:
		nested := r.in("command")
		e.Command = append([]string{nested.text("path")}, nested.list("args")...)
		maps.Copy(e.Env, nested.table("env"))
	case len(raw) > 0 && raw[0] == '[':
		e.Command = r.list("command")
	default:
		program := r.text("command", "cmd")
		e.Command = []string{program}
		// Cursor takes a whole command line. A path with a space is not one.
		if first, _, spaced := strings.Cut(program, " "); spaced && !strings.ContainsAny(first, `/\$`) {
			if words, err := splitCommand(program); err == nil {
				e.Command = words
			}
		}
	}
	e.Command = append(e.Command, args...)
	if len(e.Env) == 0 {
		e.Env = nil
	}
	return e
}

// remote reads the fields of a server that is reached at a URL.
func (r fieldReader) remote() Endpoint {
	e := Endpoint{
		Transport: HTTP, URL: strings.TrimSpace(r.text("httpUrl", "url", "serverUrl", "uri")),
		Headers: r.table("headers", "http_headers"),
	}
	maps.Copy(e.Headers, r.in("requestOptions").table("headers"))
	for name, variable := range r.table("env_http_headers") {
		e.Headers[name] = "${" + variable + "}"
	}
	if variable := r.text("bearer_token_env_var"); variable != "" {
		e.Headers["Authorization"] = "Bearer ${" + variable + "}"
	} else if token := r.text("bearer_token", "apiKey"); token != "" && !hasHeader(e.Headers, "Authorization") {
		e.Headers["Authorization"] = "Bearer " + token
	}
	if len(e.Headers) == 0 {
		e.Headers = nil
	}
	e.OAuth = readOAuth(r)
	return e
}
