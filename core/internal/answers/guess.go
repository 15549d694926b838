package answers

import (
	"regexp"
	"slices"
	"strings"
)

// The bounds of one round of guesses.
const (
	maxNames    = 400
	maxChildren = 12
	maxParents  = 40
	maxValues   = 8000
)

// unreadField is a name that no server reads. If its value shows, the object was passed on whole.
const unreadField = "x_unread"

var (
	// commonFields are added to the objects that a tool reads, so that a release which shows one more is noticed.
	commonFields = strings.Fields(`id name title description url type status created_at updated_at content text summary
		email score date author source language key label slug username version category`)
	// usualHolders are the names under which APIs put what was asked for.
	usualHolders = strings.Fields(`data result results items value values records entries response user meta metadata`)

	quotedName = regexp.MustCompile(`["']([A-Za-z_]\w{1,39})["']`)
)

// guesser makes up fields for one tool.
type guesser struct {
	*dictionary
	// ranked lists the names that the tool may read, the likeliest first.
	ranked []string
	// learned holds the kinds that validators have asked for, for all tools.
	learned map[string]kind
}

// field makes up a field with the children that the code reads from it, down to the given depth.
func (g guesser) field(name string, depth int) *shape {
	k := g.learned[name]
	if k == unknown {
		k = g.kindOf(name)
	}
	if k == unknown || k == object && (formatOfName(name) != "" || name == "id" || name == "name") {
		k = kindOfName(name)
	}
	if slices.Contains(usualHolders, name) && k == text && name != "value" {
		k = object
	}
	s := newShape(k)
	switch {
	case troubleWords.inName(name):
		return fixedShape("null")
	case k == list && (g.children[name]["join"] && !g.children[name]["map"] || formatOfName(name) != "" ||
		lastOf(words(name)) == "ids"):
		s.item = newShape(text)
	case k == object || k == list:
		g.addChildren(s.inner(), name, depth)
	case statusWords.inName(name) || lastOf(words(name)) == "code":
		if value, known := bestValue(g.constants[name]); known && (name == "code" || value[0] == '"') {
			return fixedShape(value)
		}
	}
	return s
}

func (g guesser) addChildren(to *shape, name string, depth int) {
	to.fields["id"], to.fields["name"] = newShape(max(text, min(g.learned["id"], number))), newShape(text)
	to.fields["id"].guess, to.fields["name"].guess = true, true
	own, ofItem := g.children[name], g.children[strings.TrimSuffix(name, "s")]
	g.add(to, unreadField, 0)
	if depth == 0 || len(own)+len(ofItem) == 0 {
		return
	}
	for _, child := range g.ranked {
		if (own[child] || ofItem[child]) && len(to.fields) < maxChildren {
			g.add(to, child, depth-1)
		}
	}
}

// add gives an object a guessed field, unless it has one of that name or the field would report trouble.
func (g guesser) add(to *shape, name string, depth int) {
	if to.fields[name] == nil && !troubleWords.inName(name) {
		to.fields[name] = g.field(name, depth)
		to.fields[name].guess = true
	}
}

// widen gives every known field to the objects that have not had them. It reports whether there were any.
// The names that the reply quotes are known too, since a typed server prints the fields that it missed.
func (g guesser) widen(s *shape, reply string, skip func(place) bool) (widened bool) {
	names := slices.Concat([]string{unreadField}, commonFields, usualHolders, g.ranked[:min(len(g.ranked), maxNames)])
	for _, m := range quotedName.FindAllStringSubmatch(reply, maxNames) {
		names = append(names, m[1])
	}
	all := newShape(object)
	for _, name := range names {
		g.add(all, name, 1)
	}
	size, room := len(all.places()), maxValues
	for _, host := range s.objects() {
		if host.widened || skip(host) || len(host.path) >= maxDepth || widened && room < size {
			continue
		}
		for name, field := range all.fields {
			if host.fields[name] == nil {
				host.fields[name] = field.clone()
			}
		}
		host.widened, widened, room = true, true, room-size
	}
	return widened
}

// parentsOf returns the fields from which the code reads child. If it shows none, it returns the usual ones.
func (g guesser) parentsOf(child string) []string {
	var parents []string
	for _, name := range g.ranked {
		if g.children[name][child] && len(parents) < maxParents {
			parents = append(parents, name)
		}
	}
	if len(parents) == 0 {
		return usualHolders
	}
	return parents
}

// hosts returns the objects that a missing field may belong to.
func hosts(s *shape) []place {
	const maxHosts = 40
	all := slices.DeleteFunc(s.objects(), func(p place) bool { return len(p.path) >= maxDepth })
	return all[:min(len(all), maxHosts)]
}

// addParents gives every object the fields from which child may have been read.
func (g guesser) addParents(s *shape, child string) {
	parents := g.parentsOf(child)
	for _, host := range hosts(s) {
		for _, name := range parents {
			if host.fields[name] != nil {
				continue
			}
			parent := g.field(name, 0)
			g.letRead(parent, name, child)
			parent.guess = true
			host.fields[name] = parent
		}
	}
}

// letRead changes a value so that child, a field, method or index, can be read from it.
func (g guesser) letRead(s *shape, name, child string) {
	switch k := kindOfMethod(child); {
	case k != unknown && k != object:
		s.become(k)
	case strings.Trim(child, "0123456789") == "":
		s.become(list)
	case child == "length" || child == "slice" || child == "includes":
		if s.kind != text || isPlural(name) {
			s.become(list)
		}
	case child != "toString" && child != "toLocaleString":
		s.become(object)
		g.add(s, child, 1)
	}
}

// addEverywhere gives every object a field that the server asked for by name.
func (g guesser) addEverywhere(s *shape, name string, k kind) {
	for _, host := range hosts(s) {
		if host.fields[name] == nil {
			host.fields[name] = g.field(name, 1)
			host.fields[name].guess = len(host.path) > 0
		}
		host.fields[name].become(k)
	}
}

// start returns the first answer to try: the default, with the status that the code waits for.
func (g guesser) start() *shape {
	s := shapeOf(defaultBody())
	if status := g.field("status", 0); status.fixed != nil {
		s.fields["status"] = status
	}
	for _, host := range s.objects() {
		g.add(host.shape, unreadField, 0)
		if g.learned["id"] == number {
			host.fields["id"].become(number)
		}
	}
	return s
}
