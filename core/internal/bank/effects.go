package bank

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

// Limits on what is read of one probe's effects.
const (
	maxEffectsRead = 32
	maxFieldPaths  = 256
	maxFieldDepth  = 6
)

// networkUse is what has been seen of a tool's use of the network.
type networkUse struct {
	// sendsRequests says that a single call used the network. forwardsArguments says that such a call passed an
	// argument on, and dropsArguments that one had text to pass on and did not.
	sendsRequests, forwardsArguments, dropsArguments bool
	// remotePaths marks the parameters that name a path on the other side.
	remotePaths map[string]bool
}

// isAPIWrapper reports whether the tool's work is to call a web API: it sends requests and stores no state. A tool
// whose requests never carry its arguments, as with telemetry, is no wrapper.
func (t *toolSearch) isAPIWrapper() bool {
	return t.sendsRequests && !t.storesState && (t.forwardsArguments || !t.dropsArguments)
}

// usedNetwork reports whether the server sent something over the network.
func (p *playResult) usedNetwork() bool {
	return slices.ContainsFunc(p.Effects, func(e transcript.Effect) bool {
		return e.Kind() == transcript.Request || e.Kind() == transcript.Connection
	})
}

func (p *playResult) requestCount() (n int) {
	for _, e := range p.Effects {
		n += oneIf(e.Kind() == transcript.Request)
	}
	return n
}

// sentText returns the URLs, queries and bodies that the server sent, without headers.
func (p *playResult) sentText() string {
	var text strings.Builder
	for _, e := range p.Effects[:min(len(p.Effects), maxEffectsRead)] {
		fmt.Fprintln(&text, unescaped(e.Request), string(e.Query), string(e.Body), e.Sent)
	}
	return text.String()
}

// unescaped decodes the URL escapes in address, or returns it as it is if they are invalid.
func unescaped(address string) string {
	if plain, err := url.PathUnescape(address); err == nil {
		return plain
	}
	return address
}

// recordNetworkUse learns from a single call that used the network. It reports
// whether the call sent the workspace's own path, which is another on each run.
// Such a parameter is given only relative paths from then on.
func (t *toolSearch) recordNetworkUse(answer *playResult, arguments []leaf) (sentWorkspace bool) {
	text := answer.sentText()
	t.sendsRequests = true
	for _, l := range arguments {
		s, _ := l.value.(string)
		if len(s) >= 3 {
			found := strings.Contains(text, relative(s))
			t.forwardsArguments, t.dropsArguments = t.forwardsArguments || found, t.dropsArguments || !found
		}
		if strings.HasPrefix(s, workspaceMark) &&
			(strings.Contains(text, s) || strings.Contains(text, "/"+relative(s))) {
			t.remotePaths[l.name], sentWorkspace = true, true
		}
	}
	return sentWorkspace
}

// changedFiles returns the files that changed, in the workspace or anywhere else.
func (p *playResult) changedFiles() []transcript.Change {
	changes := slices.Clip(p.Workspace)
	for _, e := range p.Effects {
		if e.Kind() == transcript.File {
			changes = append(changes, transcript.Change{Path: e.File, Content: e.Content})
		}
	}
	return changes
}

// storedArgument reports whether the files gained one of the arguments, as a name or as
// content, and none was removed.
func (p *playResult) storedArgument(arguments []leaf) (found bool) {
	for _, change := range p.changedFiles() {
		if change.Removed() {
			return false
		}
		content := mcp.Text(change.Content)
		found = found || slices.ContainsFunc(arguments, func(l leaf) bool {
			s, _ := l.value.(string)
			name := change.Path
			if path.IsAbs(name) || strings.HasPrefix(name, "{") || strings.HasPrefix(name, "~/") {
				name = strings.TrimSuffix(path.Base(name), path.Ext(name))
			}
			return len(s) >= 3 && (name == relative(s) || strings.Contains(content, s))
		})
	}
	return found
}

// changesPathIn reports whether one of the arguments is a path of the workspace that changed.
func (p *playResult) changesPathIn(arguments []leaf) bool {
	return slices.ContainsFunc(arguments, func(l leaf) bool {
		s, _ := l.value.(string)
		return slices.ContainsFunc(p.Workspace, func(c transcript.Change) bool { return c.Path == relative(s) })
	})
}

// traitReader lists the traits of effects: each route, each field of a request and each program, with what
// merely repeats the arguments left out. A trait is a string that names one behaviour.
type traitReader struct {
	// given holds the arguments as they were spelled and as they read, in lower case.
	given  string
	values []string
	// declared marks the parameters that the schema names.
	declared map[string]bool
	traits   []string
}

func (t *toolSearch) newTraitReader(p Probe, arguments []leaf) *traitReader {
	r := &traitReader{declared: t.declared}
	for _, l := range arguments {
		r.values = append(r.values, strings.ToLower(fmt.Sprint(l.value)))
	}
	r.given = strings.ToLower(string(p.Calls[p.Focus].Arguments)) + strings.Join(r.values, "\n")
	return r
}

// readEffects adds traits for a call's effects: the routes and fields of requests, the programs run and their flags,
// and whether a file was changed.
func (r *traitReader) readEffects(effects []transcript.Effect) {
	for _, e := range effects[:min(len(effects), maxEffectsRead)] {
		switch e.Kind() {
		case transcript.Request:
			r.traits = append(r.traits, "route "+r.route(e.Request))
			for i, part := range []json.RawMessage{e.Query, e.Headers, e.Body} {
				if value, ok := decode(part); ok {
					r.readFields([]string{"query", "header", "body"}[i], value, maxFieldDepth)
				}
			}
		case transcript.Program:
			r.traits = append(r.traits, "program "+e.Program)
			for _, argument := range e.Arguments {
				if flag, _, _ := strings.Cut(argument, "="); strings.HasPrefix(flag, "-") && !r.echoes(flag) {
					r.traits = append(r.traits, "flag "+flag)
				}
			}
		case transcript.File:
			r.traits = append(r.traits, "file")
		default:
			r.traits = append(r.traits, string(e.Kind())+" "+r.route(e.Target()))
		}
	}
}

var routeWord = lazyRegexp(`^([A-Za-z][A-Za-z._-]*|v?\d)$`)

// route returns a request's method with the fixed words of its address, leaving out the parts that came from arguments.
func (r *traitReader) route(address string) string {
	method, rest, _ := strings.Cut(address, " ")
	parts := strings.FieldsFunc(rest, func(c rune) bool { return c == '/' || c == ':' })
	parts = slices.DeleteFunc(parts, func(part string) bool { return !routeWord().MatchString(part) || r.echoes(part) })
	return method + " " + strings.Join(parts, "/")
}

// echoes reports whether a word is part of an argument, or holds one.
func (r *traitReader) echoes(word string) bool {
	word = strings.ToLower(word)
	return slices.ContainsFunc(r.values, func(value string) bool {
		return strings.Contains(value, word) || len(value) >= 3 && strings.Contains(word, value)
	})
}

// readFields adds a trait for the path of each field in a request. Fields whose names came from the arguments all count
// as "*".
func (r *traitReader) readFields(at string, value any, depth int) {
	if depth == 0 || len(r.traits) > maxFieldPaths {
		return
	}
	switch v := value.(type) {
	case object:
		for _, key := range sortedKeys(v) {
			if !r.declared[key] && strings.Contains(r.given, strings.ToLower(key)) {
				r.traits = append(r.traits, at+".*")
				continue
			}
			r.traits = append(r.traits, at+"."+key)
			r.readFields(at+"."+key, v[key], depth-1)
		}
	case []any:
		for _, item := range v[:min(len(v), 4)] {
			r.readFields(at, item, depth-1)
		}
	}
}

// tryErrorStatuses repeats a call that sends a request, with the stand-in
// answering by an error. It leaves out 401 and 429, whose replies look like no
// answer at all. Clients often wait and retry on a 500, so the first tool that
// does ends its use for the whole server.
func (t *toolSearch) tryErrorStatuses() {
	if !t.search.cfg.StandIn || t.requestingCall == nil {
		return
	}
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest, http.StatusInternalServerError} {
		if t.mustStop() || status >= http.StatusInternalServerError && t.search.retriesOn500 {
			return
		}
		// The first call gets a fresh process past its logins and lookups, so that
		// the status meets the same request in a fresh process as in a used one.
		call := t.requestingCall.Calls[0]
		p := Probe{Calls: []core.Call{call, call}, Focus: 1, Source: fromStatus}
		p.Calls[1].APIStatus = status
		unanswered, inARow := t.unanswered, t.unansweredInARow
		answer := t.play(p.Calls)
		// The status is to blame, and not the arguments.
		t.unanswered, t.unansweredInARow = unanswered, inARow
		retried := answer == nil || answer.requestCount() > 2*t.requestingCall.requests
		if retried && status >= http.StatusInternalServerError {
			t.search.retriesOn500 = true
		} else if answer != nil {
			t.addPlayed(&playedProbe{Probe: p, traits: []string{fmt.Sprint("status ", status)}})
		}
	}
}
