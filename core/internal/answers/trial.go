package answers

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

// The bounds of what is taken from one play.
const (
	maxRoutes    = 12
	maxReplyText = 256 << 10
)

// draft holds a tool's answers, in the order in which their routes were found.
type draft []routeAnswer

type routeAnswer struct {
	Route
	*shape
	// request is the body of the first request on the route.
	request json.RawMessage
	// found is the number of the play that found the route.
	found int
}

// clone returns a copy whose shapes can be changed without changing d.
func (d draft) clone() draft {
	c := slices.Clone(d)
	for i := range c {
		c[i].shape = c[i].clone()
	}
	return c
}

// edited returns a copy of the draft with change applied to each answer.
func (d draft) edited(change edit) draft {
	c := d.clone()
	for _, answer := range c {
		change(answer.shape)
	}
	return c
}

// rules encodes each drafted answer as the rule that serves it on its route.
func (d draft) rules() []Rule {
	rules := make([]Rule, len(d))
	for i, answer := range d {
		rules[i] = Rule{Route: answer.Route, Body: answer.encode()}
	}
	return rules
}

// size returns the bytes of the largest answer.
func (d draft) size() (size int) {
	for _, answer := range d {
		size = max(size, len(answer.encode()))
	}
	return size
}

// trial is a draft and what the tool did with it.
type trial struct {
	draft draft
	// played is false if the search was out of plays, or the play failed.
	played, succeeded bool
	reply             string
	// asked holds the indexes of the answers that the tool asked for.
	asked []int
	// marks holds what may be a mark in the reply and the requests.
	marks wordSet
	// shown counts the values that were picked from the answers, and gaps the places where the reply lacks one.
	shown, gaps int
}

// gotAsFarAs reports whether the tool did at least as well as in another trial: no lost success, and no fewer routes
// requested. Going back to a route that it had stopped asking for is a fallback, and counts as worse.
func (t trial) gotAsFarAs(other trial) bool {
	fellBack := slices.ContainsFunc(t.asked, func(at int) bool {
		return at < len(other.draft) && !slices.Contains(other.asked, at)
	})
	return t.played && (t.succeeded || !other.succeeded) && len(t.asked) >= len(other.asked) && !fellBack
}

// showsMoreThan reports whether the tool got as far as in another trial, and sent more requests or showed more
// values.
func (t trial) showsMoreThan(other trial) bool {
	return t.gotAsFarAs(other) && cmp.Or(len(t.asked)-len(other.asked), t.shown-other.shown, other.gaps-t.gaps) > 0
}

// showedWhole reports whether the tool passed an object on unchanged, which shows when even its unreadField comes back.
func (t trial) showedWhole(p valueAt) bool {
	return p.fields[unreadField] != nil && p.field(unreadField).shownIn(t.marks)
}

// countShown counts the values that the tool showed. An object that was passed on whole counts once.
func (t trial) countShown(p valueAt) (n int) {
	if p.shownIn(t.marks) || t.showedWhole(p) {
		return 1
	}
	if p.item != nil {
		return t.countShown(valueAt{p.item, p.path})
	}
	for name := range p.fields {
		n += t.countShown(p.field(name))
	}
	return n
}

var gapPattern = regexp.MustCompile(`\bundefined\b|\[object Object\]|\bNaN\b|Invalid Date|\bNone\b`)

// try calls the tool while the stand-in network serves the draft's answers, and records the outcome. A new route that
// the tool requests is added to the trial's draft. Nothing is played once the limit is reached.
func (s *toolSearch) try(d draft) trial {
	if s.plays >= s.limit || s.stopped {
		return trial{draft: d}
	}
	s.plays++
	first := s.firstAnswer()
	rules := append(d.rules(), Rule{Route: Route{Method: anyPart}, Body: first.encode()})
	result, err := s.play(s.probe, s.set.with(s.card.Name, rules))
	if err != nil {
		s.stopped = true
		return trial{draft: d}
	}
	call := s.ownCall()
	t := trial{draft: slices.Clone(d), played: true, succeeded: !result.Failed(call)}
	if call < len(result.Replies) {
		t.reply = replyText(result.Replies[call])
	}
	seen, arguments := []string{t.reply}, argumentValues(s.probe)
	for _, effect := range result.Effects {
		seen = append(seen, string(effect.Encode()))
		route, ok := s.madeUpRoute(effect)
		if !ok {
			continue
		}
		open := route.withWildcards(arguments)
		at := slices.IndexFunc(t.draft, func(a routeAnswer) bool { return a.Route == open })
		if at < 0 && len(t.draft) < maxRoutes {
			answer := first
			if served := nearest(rules, route); served < len(d) {
				answer = d[served].shape
			}
			at, t.draft = len(t.draft), append(t.draft, routeAnswer{open, answer.clone(), effect.Body, s.plays})
		}
		if at >= 0 && !slices.Contains(t.asked, at) {
			t.asked = append(t.asked, at)
		}
	}
	slices.Sort(t.asked)
	t.marks, t.gaps = marksIn(strings.Join(seen, "\n")), len(gapPattern.FindAllStringIndex(t.reply, -1))
	for _, at := range t.asked {
		t.shown += t.countShown(valueAt{shape: t.draft[at].shape})
	}
	return t
}

// ownCall returns the index of the probe's last call of the tool.
func (s *toolSearch) ownCall() int {
	for i, call := range slices.Backward(s.probe) {
		if call.Tool == s.card.Name {
			return i
		}
	}
	return 0
}

// madeUpRoute returns the route of a request, and whether its answer is made up, which it is unless it is a login or
// has a recorded answer.
func (s *toolSearch) madeUpRoute(effect transcript.Effect) (Route, bool) {
	method, address, found := strings.Cut(effect.Request, " ")
	u, err := url.Parse(address)
	if !found || err != nil {
		return Route{}, false
	}
	r := request{Route: routeOf(method, u), body: effect.Body}
	return r.Route, !r.isLogin() && s.set.recorded(r.Route, nil) == nil
}

// replyText returns all that a reply says. An error inside JSON is given first, without its escapes.
func replyText(reply transcript.Reply) string {
	said := reply.Text()
	if reply.Failed() {
		if inner := textsIn([]byte(said), 0); len(inner) > 0 {
			said = strings.Join(inner, "\n") + "\n" + said
		}
	}
	if structured := string(reply.Structured()); structured != said && structured != "" {
		said += "\n" + structured
	}
	return said[:min(len(said), maxReplyText)]
}

// textsIn returns the strings and numbers of a JSON value.
func textsIn(value []byte, depth int) (texts []string) {
	if depth > maxDepth || !json.Valid(value) {
		return nil
	}
	switch value[0] {
	case '{':
		_ = mcp.Members(value, func(_ string, v json.RawMessage) { texts = append(texts, textsIn(v, depth+1)...) })
	case '[':
		for _, v := range mcp.Elements(value) {
			texts = append(texts, textsIn(v, depth+1)...)
		}
	default:
		texts = []string{cmp.Or(mcp.Text(value), string(value))}
	}
	return texts
}

// onFirstPage returns the probe with any page or offset argument above lastFullPage set to 1, since later pages are
// always served empty.
func onFirstPage(probe []core.Call) []core.Call {
	probe = slices.Clone(probe)
	for i, call := range probe {
		_ = mcp.Members(call.Arguments, func(name string, value json.RawMessage) {
			n, err := strconv.ParseFloat(string(value), 64)
			if err == nil && n > lastFullPage && pagingWords.inName(name) {
				probe[i].Arguments = mcp.With(probe[i].Arguments, name, []byte("1"))
			}
		})
	}
	return probe
}

var pagingWords = setOf(`page offset skip`)

// argumentValues returns the strings and numbers in a probe's arguments, and their parts between slashes, which may
// appear in a request's path.
func argumentValues(probe []core.Call) (values []string) {
	for _, call := range probe {
		for _, value := range textsIn(call.Arguments, 0) {
			values = append(append(values, value), strings.Split(value, "/")...)
		}
	}
	return values
}

// with returns a copy of the set in which a tool has the given rules.
func (s Set) with(tool string, rules []Rule) Set {
	tools := map[string][]Rule{}
	maps.Copy(tools, s.Tools)
	tools[tool] = rules
	return Set{Recorded: s.Recorded, Tools: tools}
}
