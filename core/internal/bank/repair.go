package bank

import (
	"maps"
	"slices"
	"strings"
)

// maxErrorText bounds how much of an error is searched for the names of parameters.
const maxErrorText = 1024

var identifierWords = lazyRegexp(`[A-Za-z][\w-]*`)

// blamedParameters returns the parameters that an error points at: those whose values it repeats, and those
// that it names, given or not. It also stores the error's words, which may name the sort of value that they
// need.
func (t *toolSearch) blamedParameters(o outcome, arguments object) (suspects []string) {
	text := clip(o.withoutEcho(leavesOf(arguments)), maxErrorText)
	named := map[string]bool{}
	words := identifierWords().FindAllString(text, -1)
	for i, word := range words {
		named[normalizeName(word)] = true
		if i > 0 {
			named[normalizeName(words[i-1]+word)] = true
		}
	}
	for _, name := range flatten(t.rng, t.schema).names {
		inner := leavesOf(object{name: arguments[name]})
		if !named[normalizeName(name)] && !slices.ContainsFunc(inner, o.blames) {
			continue
		}
		suspects = append(suspects, name)
		t.errorWords[name] = stemsOf(text)
		for _, l := range inner {
			t.errorWords[l.name] = t.errorWords[name]
		}
	}
	if len(suspects) == 0 {
		t.errorWords[""] = stemsOf(text)
	}
	return suspects
}

var wordJoiners = strings.NewReplacer("_", "", "-", "")

// normalizeName is equal for the spellings of one name: pageId, page_id and "page ID".
func normalizeName(name string) string { return wordJoiners.Replace(strings.ToLower(name)) }

// repairedArguments returns arguments with one of the usual cures for an error that points at g.toChange. If
// one of those parameters is absent, it is added. If they may exclude each other, all but one are taken out.
// Otherwise they get new values.
func (g *generator) repairedArguments(n *schemaNode, arguments object) object {
	o := object{}
	maps.Copy(o, arguments)
	var absent, given, spare []string
	for _, name := range g.toChange {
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
	switch roll := g.rng.IntN(4); {
	case len(absent) > 0 && (len(given) == 0 || roll > 1):
		if given = absent; roll > 0 {
			given = []string{pick(g.rng, absent)}
		}
	case len(spare) > 1 && roll > 0, len(spare) == 1 && roll == 0:
		shuffle(g.rng, spare)
		for _, name := range spare[oneIf(len(spare) > 1):] {
			delete(o, name)
		}
		return o
	}
	for _, name := range given {
		o[name] = g.value(n.property(name), position{}.property(name))
	}
	return o
}

// formWords name a form of value so clearly that the word alone, in an error or
// a description, says what to send.
const formWords = " uuid guid email url uri iso iso8601 8601 yyyy timestamp datetime date hex hexadecimal objectid " +
	"base64 json ipv4 cidr semver cron phone numeric integer digit slug owner "

// kindsNamedBy returns the kinds of string that the form words among words suggest.
func kindsNamedBy(words stems) (kinds []stringKind) {
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !stems{word}.hasAny(formWords) })
	for _, k := range stringKinds {
		if words.hasAny(k.keywords) {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

// valueAskedFor returns a value of the form that the last error about a parameter
// asked for, or nil.
func (g *generator) valueAskedFor(name string) any {
	words, blamed := g.errorWords[name]
	if !blamed {
		words = g.errorWords[""]
	}
	kinds := kindsNamedBy(words)
	if blamed && len(kinds) == 0 && stemsOf(name).hasAny(idWords) && words.hasAny(" invalid valid format malformed ") {
		kinds = []stringKind{identifiers}
	}
	if len(kinds) == 0 {
		return nil
	}
	return g.sample(pick(g.rng, kinds))
}
