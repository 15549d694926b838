package answers

import (
	"net/url"
	"slices"
	"strings"
)

// Route is a kind of request. A "*" in its path stands for a part that varies, and a "*" as its
// method for every request.
type Route struct {
	Method string `json:"method"`
	Host   string `json:"host"`
	Path   string `json:"path"`
}

const (
	anyPart = "*"
	// maxParts bounds the work of comparing two paths.
	maxParts = 32
)

func routeOf(method string, u *url.URL) Route {
	return Route{Method: strings.ToUpper(method), Host: strings.ToLower(u.Hostname()), Path: u.EscapedPath()}
}

// parts splits the route's path at its slashes.
func (r Route) parts() []string {
	return strings.SplitN(strings.Trim(r.Path, "/"), "/", maxParts)
}

// withWildcards returns the route with "*" for each part of the path that is a mark or one of the given values.
func (r Route) withWildcards(values []string) Route {
	parts := r.parts()
	for i, part := range parts {
		plain, err := url.PathUnescape(part)
		if err == nil && slices.Contains(values, plain) || markPattern.MatchString(part) {
			parts[i] = anyPart
		}
	}
	r.Path = "/" + strings.Join(parts, "/")
	return r
}

// matchScore says how well a rule's route fits a request: more is better, and 0 is not at all.
// An argument may be empty or hold slashes, so paths of different lengths are compared too.
func (r Route) matchScore(to Route) int {
	if r.Method == anyPart {
		return 1
	}
	if r.Method != to.Method {
		return 0
	}
	const fits, sameHost = 1 << 12, 1 << 14
	pattern, path := r.parts(), to.parts()
	score, rest := 4*maxParts, path
	for _, part := range pattern {
		if at := slices.Index(rest, part); at >= 0 {
			score, rest = score+2, rest[at+1:]
		} else if part != anyPart {
			score -= 3
		}
	}
	if slices.EqualFunc(pattern, path, func(a, b string) bool { return a == b || a == anyPart }) {
		score += fits
	}
	if r.Host == to.Host {
		score += sameHost
	}
	return score
}

// sameResource says how surely a recorded request was for the same kind of resource as another:
// more is surer, and 0 is not at all. The paths must be equally long and start alike, and where
// they differ at the end, the recorded part must not be the name of a collection or an action.
func (r Route) sameResource(to Route) int {
	if r.Method != to.Method || r.Host != to.Host {
		return 0
	}
	recorded, path := r.parts(), to.parts()
	if slices.Equal(recorded, path) {
		return 2 * maxParts
	}
	if len(recorded) != len(path) {
		return 0
	}
	same, named := 0, false
	for i, part := range recorded {
		last := i == len(recorded)-1
		switch {
		case part == path[i]:
			same++
			named = named || !isPrefixPart(part)
		case !named, last && !looksLikeID(part) && (path[i-1] != recorded[i-1] || !isPlural(recorded[i-1])):
			return 0
		}
	}
	return same
}

// isPrefixPart reports whether a part, such as "api" or "v2", starts all paths of an API.
func isPrefixPart(part string) bool {
	return part == "api" || part == "rest" || strings.Trim(part, "v.0123456789") == ""
}

func looksLikeID(part string) bool { return strings.ContainsAny(part, "0123456789%@") }

func isPlural(name string) bool {
	name = strings.ToLower(name)
	return name == "children" || name == "people" || len(name) > 2 && strings.HasSuffix(name, "s") &&
		!strings.HasSuffix(name, "ss") && !strings.HasSuffix(name, "us") && !strings.HasSuffix(name, "is")
}
