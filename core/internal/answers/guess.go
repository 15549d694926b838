package answers

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The bounds of one round of guesses.
const (
	maxNames      = 400
	maxChildren   = 12
	maxParents    = 40
	maxValues     = 6000
	maxGuessDepth = 6
	likelyCommon  = 5
	// The likeliest names get more room for their children than the others.
	likelyNames, likelyRoom, otherRoom = 30, 80, 16
)

// unreadField is a name that no server reads. If its value shows, the object was passed on whole.
const unreadField = "x_unread"

var (
	// commonFields are added to the objects that a tool reads, so that a release which shows one more is noticed.
	commonFields = strings.Fields(`id name title description url type status created_at updated_at content text summary
		email score date author source language key label slug username version category`)
	// usualContainers are the names under which APIs put what was asked for.
	usualContainers = strings.Fields(`data result results items value values records entries response user meta ` +
		`metadata`)

	zeroField  = regexp.MustCompile(`"(\w+)": ?(""|0\b|"0001-)`)
	plainName  = regexp.MustCompile(`[a-z]\w{2,39}`)
	quotedName = regexp.MustCompile(`["']([A-Za-z_]\w{1,39})["']`)
)

// guesser makes up fields for one tool.
type guesser struct {
	*codeIndex
	// ranked lists the names that the tool may read, the likeliest first.
	ranked []string
	// rank gives a name's place in ranked, from 1.
	rank map[string]int
	// learned holds the kinds that validators have asked for, for all tools.
	learned map[string]kind
}

func newGuesser(code *codeIndex, learned map[string]kind, tool string) guesser {
	camelCase := words(tool)
	for i := 1; i < len(camelCase); i++ {
		camelCase[i] = strings.ToUpper(camelCase[i][:1]) + camelCase[i][1:]
	}
	g := guesser{code, code.namesNear(tool, strings.Join(camelCase, "")), map[string]int{}, learned}
	for i, name := range g.ranked {
		g.rank[name] = i + 1
	}
	return g
}

// deepField makes up a field, nested as deeply as fits in room values.
func (g guesser) deepField(name string, room int) *shape {
	s := g.field(name, 0)
	for depth, size := 1, s.size(); depth <= maxGuessDepth; depth++ {
		deeper := g.field(name, depth)
		if deeper.size() == size || deeper.size() > room {
			break
		}
		s, size = deeper, deeper.size()
	}
	s.guess = true
	return s
}

// field makes up a field with the children that the code reads from it, down to the given depth.
func (g guesser) field(name string, depth int) *shape {
	k := cmp.Or(g.learned[name], g.kindOf(name))
	if k == unknown || k == object && (formatOfName(name) != "" || name == "id" || name == "name") {
		k = kindOfName(name)
	}
	if slices.Contains(usualContainers, name) && k == text && name != "value" {
		k = object
	}
	s := newShape(k)
	switch {
	case errorOrPagingWords.inName(name):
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

// addChildren gives an object an id, a name and unreadField. Unless depth is 0, it also adds the fields that the code
// reads from name.
func (g guesser) addChildren(to *shape, name string, depth int) {
	for _, basic := range []string{"id", "name", unreadField} {
		to.fields[basic] = &shape{kind: text, guess: true}
	}
	if g.learned["id"] == number {
		to.fields["id"].kind = number
	}
	own, ofItem := g.children[name], g.children[strings.TrimSuffix(name, "s")]
	if depth == 0 {
		return
	}
	children := slices.Concat(slices.Collect(maps.Keys(own)), slices.Collect(maps.Keys(ofItem)))
	children = slices.DeleteFunc(children, func(child string) bool { return g.rank[child] == 0 || child == name })
	slices.SortFunc(children, func(a, b string) int { return g.rank[a] - g.rank[b] })
	for _, child := range children {
		if len(to.fields) < maxChildren {
			g.add(to, child, depth-1)
		}
	}
}

// add gives an object a guessed field, unless it has one of that name or the name suggests an error or paging.
func (g guesser) add(to *shape, name string, depth int) {
	if to.kind == object && to.fields[name] == nil && !errorOrPagingWords.inName(name) {
		to.fields[name] = g.field(name, depth)
		to.fields[name].guess = true
	}
}

// addAllKnownFields adds the common fields, those that the code reads and those that reply quotes to each object that
// has not had them, while there is room. A typed server quotes the fields that it missed.
func (g guesser) addAllKnownFields(s *shape, reply string, skip func(valueAt) bool) {
	names := slices.Concat([]string{unreadField}, commonFields, usualContainers,
		g.ranked[:min(len(g.ranked), maxNames)])
	for _, m := range quotedName.FindAllStringSubmatch(reply, maxNames) {
		names = append(names, m[1])
	}
	all := newShape(object)
	for _, name := range names {
		room := otherRoom
		if g.rank[name] <= likelyNames {
			room = likelyRoom
		}
		if all.fields[name] == nil && !errorOrPagingWords.inName(name) {
			all.fields[name] = g.deepField(name, room)
		}
	}
	size, room := all.size(), maxValues
	for _, parent := range s.objects() {
		if parent.hasAllFields || skip(parent) || len(parent.path) >= maxDepth || room < min(size, maxValues) {
			continue
		}
		for name, field := range all.fields {
			if parent.fields[name] == nil {
				parent.fields[name] = field.clone()
			}
		}
		parent.hasAllFields, room = true, room-size
	}
}

// parentsOf returns the fields from which the server's code reads child, or the usual container names if there are
// none.
func (g guesser) parentsOf(child string) []string {
	var parents []string
	for _, name := range g.ranked {
		if g.children[name][child] && len(parents) < maxParents {
			parents = append(parents, name)
		}
	}
	if len(parents) == 0 {
		return usualContainers
	}
	return parents
}

// parentObjects returns the objects that a missing field may belong to.
func parentObjects(s *shape) []valueAt {
	return slices.DeleteFunc(s.objects(), func(p valueAt) bool { return len(p.path) >= maxDepth })
}

// addParents adds to the objects of s the fields from which the code may have tried to read child.
func (g guesser) addParents(s *shape, child string) {
	parents := map[string]*shape{}
	for i, name := range g.parentsOf(child) {
		parents[name] = g.deepField(name, max(otherRoom, likelyRoom/(i+1)))
		g.makeReadable(parents[name], name, child)
	}
	addToAll(s, parents)
}

// addToAll gives the objects of s the fields that they lack, the shallowest first, while there is room.
func addToAll(s *shape, fields map[string]*shape) {
	room := maxValues
	for _, parent := range parentObjects(s) {
		for name, field := range fields {
			if parent.fields[name] == nil {
				parent.fields[name] = field.clone()
				room -= field.size()
			}
		}
		if room < 0 {
			return
		}
	}
}

// makeReadable changes a value so that child, a field, method or index, can be read from it.
func (g guesser) makeReadable(s *shape, name, child string) {
	switch k := kindOfMethod(child); {
	case k != unknown && k != object:
		s.changeKind(k)
	case strings.Trim(child, "0123456789") == "":
		s.changeKind(list)
	case child == "length" || child == "slice" || child == "includes":
		if s.kind != text || isPlural(name) {
			s.changeKind(list)
		}
	case child != "toString" && child != "toLocaleString":
		s.changeKind(object)
		g.add(s, child, 1)
	}
}

// addEverywhere gives every object a field that the server asked for by name.
func (g guesser) addEverywhere(s *shape, name string, k kind) {
	addToAll(s, map[string]*shape{name: g.deepField(name, likelyRoom)})
	changeNamed(s, name, k)
}

// addZeroedFields adds the fields that a reply shows with a zero value, as a typed server prints those that it did not
// find. The zero value gives their type.
func addZeroedFields(s *shape, reply string) {
	fields := map[string]*shape{}
	for _, m := range zeroField.FindAllStringSubmatch(reply, maxNames) {
		field := map[string]*shape{
			`""`: {kind: text}, "0": {kind: number}, `"0001-`: {kind: text, format: "datetime"},
		}[m[2]]
		if !errorOrPagingWords.inName(m[1]) {
			fields[m[1]], field.guess = field, true
		}
	}
	addToAll(s, fields)
}

// addLikelyFields adds the likeliest fields, without nesting, to as many objects as there is room for.
func (g guesser) addLikelyFields(s *shape) {
	fields := map[string]*shape{}
	for _, name := range slices.Concat(commonFields[:likelyCommon], g.ranked[:min(len(g.ranked), likelyNames)]) {
		if !errorOrPagingWords.inName(name) {
			fields[name] = g.deepField(name, 0)
		}
	}
	addToAll(s, fields)
}

// addNearest adds the likeliest fields, all of kind k, to the top object and its "data". It is for an error that does
// not name the missing field.
func (g guesser) addNearest(s *shape, k kind) {
	for _, parent := range parentObjects(s) {
		if len(parent.path) > 1 || len(parent.path) == 1 && parent.name() != "data" {
			continue
		}
		for _, name := range slices.Concat(usualContainers, g.ranked[:min(len(g.ranked), likelyNames)]) {
			g.add(parent.shape, name, 0)
			if field := parent.fields[name]; field != nil && field.guess {
				field.changeKind(k)
			}
		}
	}
}

// addNamedIn adds a field for each word of a short error, such as "no widgets in the answer".
func (g guesser) addNamedIn(s *shape, failure string) {
	for _, name := range plainName.FindAllString(failure, likelyNames) {
		g.add(s, name, 1)
	}
}

// firstAnswer returns the first answer to try: the default one, with a status or state value that the code compares
// against.
func (g guesser) firstAnswer() *shape {
	s := shapeOf(defaultBody())
	for _, name := range []string{"status", "state"} {
		if value, known := bestValue(g.constants[name]); known && value[0] == '"' {
			s.fields[name] = fixedShape(value)
		}
	}
	for _, parent := range s.objects() {
		g.add(parent.shape, unreadField, 0)
		if g.learned["id"] == number {
			parent.fields["id"].changeKind(number)
		}
	}
	return s
}
