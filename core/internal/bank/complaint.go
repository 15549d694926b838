package bank

import (
	"maps"
	"slices"
	"strings"
)

// maxComplaint bounds how much of an error is searched for the names of parameters.
const maxComplaint = 1024

var identifierWords = lazyRegexp(`[A-Za-z][\w-]*`)

// suspectsOf returns the parameters that an error points at: those whose values
// it repeats, and those that it names, given or not. What it says is kept, since
// it may name the sort of value that they need.
func (t *tool) suspectsOf(o outcome, arguments object) (suspects []string) {
	text := clip(o.withoutEcho(leavesOf(arguments)), maxComplaint)
	named := map[string]bool{}
	words := identifierWords().FindAllString(text, -1)
	for i, word := range words {
		named[squeezed(word)] = true
		if i > 0 {
			named[squeezed(words[i-1]+word)] = true
		}
	}
	for _, name := range flatten(t.rng, t.schema).names {
		inner := leavesOf(object{name: arguments[name]})
		if !named[squeezed(name)] && !slices.ContainsFunc(inner, o.blames) {
			continue
		}
		suspects = append(suspects, name)
		t.complaints[name] = stemsOf(text)
		for _, l := range inner {
			t.complaints[l.name] = t.complaints[name]
		}
	}
	if len(suspects) == 0 {
		t.complaints[""] = stemsOf(text)
	}
	return suspects
}

var wordJoiners = strings.NewReplacer("_", "", "-", "")

// squeezed is equal for the spellings of one name: pageId, page_id and "page ID".
func squeezed(name string) string { return wordJoiners.Replace(strings.ToLower(name)) }

// mended returns arguments with one of the usual cures for an error that points
// at g.suspects. Where it says that one of them is required, one is added. Where
// they exclude each other, all but one are taken out. Otherwise they get new values.
func (g *generator) mended(n *node, arguments object) object {
	o := object{}
	maps.Copy(o, arguments)
	var absent, given, spare []string
	for _, name := range g.suspects {
		switch _, present := o[name]; {
		case n.properties[name] == nil:
		case !present:
			absent = append(absent, name)
		case g.mustGive(n, name):
			given = append(given, name)
		default:
			given, spare = append(given, name), append(spare, name)
		}
	}
	switch luck := g.rng.IntN(4); {
	case len(absent) > 0 && (len(given) == 0 || luck > 1):
		if given = absent; luck > 0 {
			given = []string{pick(g.rng, absent)}
		}
	case len(spare) > 1 && luck > 0, len(spare) == 1 && luck == 0:
		shuffle(g.rng, spare)
		for _, name := range spare[count(len(spare) > 1):] {
			delete(o, name)
		}
		return o
	}
	for _, name := range given {
		o[name] = g.value(n.property(name), site{}.property(name))
	}
	return o
}

// formWords name a form of value so clearly that the word alone, in an error or
// a description, says what to send.
const formWords = " uuid guid email url uri iso iso8601 8601 yyyy timestamp datetime date hex hexadecimal objectid " +
	"base64 json ipv4 cidr semver cron phone numeric integer digit slug owner "

// kindsNamed returns the kinds of string that the form words among words suggest.
func kindsNamed(words stems) (kinds []kind) {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !stems{word}.hasAny(formWords) })
	for _, k := range dictionary {
		if words.hasAny(k.cues) {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

// complained returns a value of the form that the last error about a parameter
// asked for, or nil.
func (g *generator) complained(name string) any {
	words, blamed := g.complaints[name]
	if !blamed {
		words = g.complaints[""]
	}
	kinds := kindsNamed(words)
	if blamed && len(kinds) == 0 && stemsOf(name).hasAny(idWords) && words.hasAny(" invalid valid format malformed ") {
		kinds = []kind{identifiers}
	}
	if len(kinds) == 0 {
		return nil
	}
	return g.sample(pick(g.rng, kinds))
}
