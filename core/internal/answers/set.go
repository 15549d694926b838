// Package answers decides what the sandbox's stand-in network says to a server's HTTP requests.
//
// A [Set] is a function of the request. It is kept in the reference, so that every candidate gets the same.
// Its answers come from a HAR file ([ReadHAR]), from a search for what lets a tool succeed ([Searcher]),
// or from defaults.
package answers

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
)

// Set holds the stand-in's answers. The zero value gives the default ones.
// A Set is never changed once it is in use, so goroutines may share it.
type Set struct {
	// Recorded holds real answers. They win over all others.
	Recorded []Recorded `json:"recorded,omitempty"`
	// Tools holds the answers that were found for each tool.
	Tools map[string][]Rule `json:"tools,omitempty"`
}

// Rule is the made-up answer to a tool's requests on one route.
type Rule struct {
	Route
	Body json.RawMessage `json:"body"`
}

// Recorded is a real answer to one request.
type Recorded struct {
	Route
	// Query is the request's encoded query, without credentials.
	Query       string `json:"query,omitempty"`
	Status      int    `json:"status"`
	ContentType string `json:"content_type,omitempty"`
	// Text holds a body that is valid UTF-8, and Bytes any other.
	Text  string `json:"text,omitempty"`
	Bytes []byte `json:"bytes,omitempty"`
}

const jsonType = "application/json"

// Respond answers a request that the server made during a call of tool, which is "" at start-up.
// If status is not 0, every request but a login gets that error status. The same input always gives
// the same answer. The caller must not change the returned body.
func (s Set) Respond(
	tool string, status int, method string, u *url.URL, header http.Header, body []byte,
) (int, http.Header, []byte) {
	r := request{Route: routeOf(method, u), query: u.Query(), header: header, body: body}
	if status != 0 && !r.isLogin() {
		return status, contentType(jsonType), errorBody(status)
	}
	if recorded := s.recorded(r.Route, r.query); recorded != nil {
		answer := recorded.Bytes
		if answer == nil {
			answer = []byte(recorded.Text)
		}
		return recorded.Status, contentType(recorded.ContentType), answer
	}
	kind, answer := r.wrap(s.madeUp(tool, r))
	return http.StatusOK, contentType(kind), answer
}

// madeUp returns the made-up JSON answer to a request: a token for a login, the body of the tool's nearest rule, or
// else the default.
func (s Set) madeUp(tool string, r request) []byte {
	if r.isLogin() {
		return loginBody()
	}
	if at := nearest(s.Tools[tool], r.Route); at >= 0 {
		return s.Tools[tool][at].Body
	}
	return defaultBody()
}

// nearest returns the index of the rule that answers a route, or -1.
func nearest(rules []Rule, route Route) int {
	best, bestScore := -1, 0
	for i, rule := range rules {
		if score := rule.matchScore(route); score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// recorded returns the real answer with the same path, or else with the nearest route, or nil.
// Among equals the one that shares most of the query wins, and then the first.
func (s Set) recorded(route Route, query url.Values) *Recorded {
	var best *Recorded
	var bestPath, bestQuery int
	for i := range s.Recorded {
		r := &s.Recorded[i]
		path := r.sameResource(route)
		if path == 0 || path < bestPath {
			continue
		}
		shared := sharedQuery(r.Query, query)
		if cmp.Or(path-bestPath, shared-bestQuery) > 0 {
			best, bestPath, bestQuery = r, path, shared
		}
	}
	return best
}

// sharedQuery counts the parameters that agree, less those that only the recording has.
func sharedQuery(recorded string, query url.Values) (score int) {
	values, _ := url.ParseQuery(recorded)
	for name := range values {
		switch {
		case !query.Has(name):
			score--
		case query.Get(name) == values.Get(name):
			score += 2
		}
	}
	return score
}

func contentType(kind string) http.Header {
	if kind == "" {
		return http.Header{}
	}
	return http.Header{"Content-Type": {kind}}
}
