package answers

import (
	"slices"
	"strings"

	"touchstone/core/internal/lazy"
	"touchstone/core/internal/mcp"
)

// edit changes the answer of one route.
type edit func(*shape)

const maxEchoes = 2

var (
	readOfMissing = lazy.Regexp(`Cannot read propert(?:ies of \w+ \(reading '([^']+)'\)|y '([^']+)' of)|` +
		`'NoneType' object has no attribute '(\w+)'`)
	unpackOfMissing = lazy.Regexp(`Cannot destructure property '(\w+)' of '(?:[^']*?(\w+)|[^']*)'`)
	notAFunction    = lazy.Regexp(`(\w+)?(?:\)|\])?\??\.(\w+) is not a function`)
	notIterable     = lazy.Regexp(`(\w+)?\)? is not (?:async )?iterable`)
	missingKey      = lazy.Regexp(`(?m)(?:KeyError\W+|(?:^|: )['"])([\w@$. -]+)['"]\)?\s*$|` +
		`'([\w-]+)' is a required property|object has no attribute '(\w+)'|missing (?:\w+ )*?field \W(\w+)`)
	wrongPythonType = lazy.Regexp(`'(str|list|int|bool|dict)' object (?:has no attribute '(\w+)'|is not)|` +
		`(string|list) indices must be|(unhashable type: 'slice'|slice\(None|KeyError: 0|: 0$)`)
	wantsNumber = lazy.Regexp(`\bNaN\b|format code '\w' for|Cannot specify ',' with|` +
		`concatenate str \(not "(int|fl)|unsupported operand|between instances of|` +
		`interpreted as an integer|multiply sequence`)
	wrongGoType = lazy.Regexp(`cannot unmarshal (\w+)[^\n]*? into Go ` +
		`(?:value|struct field (\S+)) of type (\S+)`)
)

// repairs returns the edits that a failure's own words suggest, the likeliest first.
func (g guesser) repairs(failure string) []edit {
	if requirements := requirementsIn(failure); len(requirements) > 0 {
		g.learnKinds(requirements)
		return g.validatorRepairs(requirements, failure)
	}
	return slices.Concat(g.goRepairs(failure), g.numberRepairs(failure), g.javaScriptRepairs(failure),
		g.pythonRepairs(failure), markRepairs(failure))
}

// validatorRepairs returns edits that meet a validator's requirements in the whole answer, or else in its
// parts, since only a part may be validated.
func (g guesser) validatorRepairs(requirements []requirement, failure string) []edit {
	meetAll := func(s *shape, guess bool) {
		for _, d := range requirements {
			g.satisfy(s, d, guess)
		}
	}
	if first := requirements[0]; len(first.path) == 0 {
		return []edit{
			func(s *shape) { changeQuoted(s, failure, newShape(max(text, first.kind))) },
			func(s *shape) { meetAll(s, false) },
			func(s *shape) { s.changeKind(list) },
			func(s *shape) { g.addNearest(s, first.kind) },
			func(s *shape) { dataAsObject(s); g.addNearest(s, first.kind) },
		}
	}
	return []edit{
		func(s *shape) { meetAll(s, false) },
		func(s *shape) {
			wanted := object
			if requirements[0].path[0] == itemStep {
				wanted = list
			}
			parts := slices.DeleteFunc(s.allValues()[1:], func(p valueAt) bool {
				return len(p.path) > 2 || p.kind != wanted
			})
			for _, part := range parts[:min(len(parts), maxValues/len(requirements)/4+1)] {
				meetAll(part.shape, true)
			}
		},
	}
}

// goRepairs returns the edits that an error of Go's JSON decoder suggests.
func (g guesser) goRepairs(failure string) []edit {
	m := wrongGoType().FindStringSubmatch(failure)
	if m == nil {
		return nil
	}
	goType := strings.TrimLeft(m[3], "*")
	kinds := []kind{kindOfType(goType)}
	switch {
	case strings.HasPrefix(goType, "[]"):
		kinds = []kind{list}
	case kinds[0] == unknown: // a named type
		kinds = []kind{object, text, number, list}
	}
	var edits []edit
	for _, k := range kinds {
		if from := kindOfType(m[1]); from != k {
			edits = append(edits, func(s *shape) { g.retype(s, splitPath(m[2]), from, k) })
		}
	}
	return edits
}

// retype fixes a type error from Go's JSON decoder: it changes the fields named by the last step of path to the kind
// to. An empty path means the whole answer.
func (g guesser) retype(s *shape, path []string, from, to kind) {
	if len(path) == 0 {
		s.changeKind(to)
		return
	}
	g.learned[lastOf(path)] = to
	for _, p := range s.allValues() {
		if strings.EqualFold(p.name(), lastOf(path)) && (p.kind == from || p.fixed != nil) {
			p.changeKind(to)
		}
	}
}

// javaScriptRepairs returns the edits that a JavaScript TypeError suggests.
func (g guesser) javaScriptRepairs(failure string) []edit {
	if m := readOfMissing().FindStringSubmatch(failure); m != nil {
		child := m[1] + m[2] + m[3]
		addParents := func(s *shape) { g.addParents(s, child) }
		return []edit{
			addParents,
			func(s *shape) { addParents(s); addParents(s) }, // the same failure may follow one level down
			func(s *shape) { dataAsObject(s); addParents(s) },
			func(s *shape) { s.changeKind(list); addParents(s) },
		}
	}
	if m := unpackOfMissing().FindStringSubmatch(failure); m != nil {
		return []edit{
			func(s *shape) { g.addEverywhere(s, m[2], object) },
			func(s *shape) { dataAsObject(s); g.addEverywhere(s, m[2], object) },
		}
	}
	name, k := "", list
	if m := notAFunction().FindStringSubmatch(failure); m != nil {
		if name = m[1]; kindOfMethod(m[2]) != unknown {
			k = kindOfMethod(m[2])
		}
	} else if m := notIterable().FindStringSubmatch(failure); m != nil {
		name = m[1]
	} else {
		return nil
	}
	// The name is that of a field, or of a variable that holds the whole answer or any field of it.
	return []edit{
		func(s *shape) { changeNamed(s, name, k) },
		func(s *shape) { s.changeKind(list) },
		func(s *shape) { g.addEverywhere(s, name, k) },
		func(s *shape) { dataAsObject(s); g.addEverywhere(s, name, k) },
	}
}

// echoRepairs handles an error that quotes one of the call's arguments, as in "no such id". It returns edits that put
// that argument into the answer's id and name fields.
func echoRepairs(failure string, arguments []string) (edits []edit) {
	for _, value := range arguments {
		if len(value) < 2 || len(edits) == maxEchoes || !strings.Contains(failure, value) {
			continue
		}
		edits = append(edits, func(s *shape) {
			for _, p := range s.objects() {
				for _, name := range []string{"id", "name", "title", "key"} {
					p.fields[name] = fixedShape(string(mcp.Quote(value)))
				}
			}
		})
	}
	return edits
}

// changeNamed changes the kind of every field with a name.
func changeNamed(s *shape, name string, k kind) {
	for _, parent := range s.objects() {
		if field := parent.fields[name]; field != nil {
			field.changeKind(k)
		}
	}
}

// pythonRepairs returns the edits that a Python exception suggests.
func (g guesser) pythonRepairs(failure string) []edit {
	if m := wrongPythonType().FindStringSubmatch(failure); m != nil {
		// Python names no field. A loop over an object yields texts, so a list may have been expected.
		from, to := kindOfType(m[1]+m[3]), object
		if m[4] != "" {
			from, to = object, list
		} else if kindOfMethod(m[2]) != unknown {
			to = kindOfMethod(m[2])
		}
		change := func(s *shape) { changeGuesses(s, from, to) }
		switch from {
		case list:
			return []edit{dataAsObject, change, func(s *shape) { s.changeKind(object) }}
		case text:
			return []edit{change, func(s *shape) { s.changeKind(list) }, func(s *shape) {
				changeGuesses(s, object, list)
			}}
		}
		return []edit{change, func(s *shape) { s.changeKind(to) }}
	}
	if strings.Contains(failure, "expected str instance") {
		return []edit{func(s *shape) {
			for _, p := range s.allValues() {
				if p.guess && p.kind == list {
					p.item = newShape(text)
				}
			}
		}}
	}
	if m := missingKey().FindStringSubmatch(failure); m != nil {
		name := m[1] + m[2] + m[3] + m[4]
		return []edit{
			func(s *shape) { g.addEverywhere(s, name, unknown) },
			func(s *shape) { g.addEverywhere(s, name, object); g.addEverywhere(s, name, object) },
			func(s *shape) { g.addEverywhere(s, name, list) },
		}
	}
	return nil
}

// changeGuesses changes the guessed fields of one kind to another, except id, name and unreadField.
func changeGuesses(s *shape, from, to kind) {
	for _, p := range s.allValues() {
		if p.guess && p.kind == from && p.name() != unreadField && p.name() != "id" && p.name() != "name" {
			p.changeKind(to)
		}
	}
}

// numberRepairs returns an edit that turns guessed texts into numbers, if the failure comes from computing with
// one.
func (g guesser) numberRepairs(failure string) []edit {
	if !wantsNumber().MatchString(failure) {
		return nil
	}
	return []edit{func(s *shape) {
		for _, p := range s.allValues() {
			if p.guess && p.kind == text && formatOfName(p.name()) == "" && g.kindOf(p.name()) != text &&
				!isBasic(p.name()) {
				p.changeKind(number)
			}
		}
	}}
}

// wantedForms tells from a failure's words which form a quoted value should have had.
var wantedForms = []struct {
	words  wordSet
	format string
}{
	{setOf(`url uri protocol scheme`), "url"},
	{setOf(`date time isoformat datetime timestamp`), "datetime"},
	{setOf(`uuid`), "uuid"},
	{setOf(`float int number atoi decimal bigint`), "digits"},
}

// markRepairs handles an error that quotes a made-up value and names a format, such as a URL. It returns edits that
// give the value that format.
func markRepairs(failure string) (edits []edit) {
	said := markPattern.ReplaceAllString(failure, "")
	for _, form := range wantedForms {
		if len(said) < len(failure) && form.words.inName(said) {
			edits = append(edits, func(s *shape) { changeQuoted(s, failure, &shape{kind: text, format: form.format}) })
		}
	}
	return edits
}

// changeQuoted replaces the made-up values that an error quotes with to, unless it quotes more than three.
func changeQuoted(s *shape, failure string, to *shape) {
	const most = 3
	marks := marksIn(failure)
	for _, p := range s.allValues() {
		if len(marks) <= most && p.shownIn(marks) {
			*p.shape = *to.clone()
		}
	}
}

// dataAsObject makes the field "data" an object, if there is one.
func dataAsObject(s *shape) {
	if data := s.fields["data"]; data != nil {
		data.changeKind(object)
	}
}

const chatCompletion = `{"model":"?","choices":[{"index":0,"finish_reason":"stop","text":"?",` +
	`"message":{"role":"assistant","content":"?"},"delta":{"role":"assistant","content":"?"}}],` +
	`"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`

// successSigns are the ways in which APIs say in the body that all went well.
var successSigns = []string{
	`{"status":"ok","code":0,"errcode":0}`, `{"status":"success","code":200}`, `{"status":"OK","code":"ok"}`,
	`{"status":200,"code":"200"}`,
}

// fallbackRepairs returns the edits to try when the failure suggests none that helps.
func (g guesser) fallbackRepairs(failure string, earlier []*shape) []edit {
	addAll := func(s *shape) { g.addAllKnownFields(s, failure, func(p valueAt) bool { return p.guess }) }
	edits := []edit{
		addAll,
		func(s *shape) { s.changeKind(list) },
		func(s *shape) { dataAsObject(s); addAll(s) },
		func(s *shape) { s.changeKind(list); addAll(s) },
		func(s *shape) { addAll(s); g.addLikelyFields(s) },
		func(s *shape) { *s = *g.firstAnswer() },
	}
	for _, name := range []string{"status", "code"} {
		values := slices.Compact(slices.Sorted(slices.Values(g.constants[name])))
		values = slices.DeleteFunc(values, func(v string) bool { _, good := bestValue([]string{v}); return !good })
		for _, value := range values[:min(len(values), 3)] {
			edits = append(edits, func(s *shape) { s.inner().merge(shapeOf([]byte(`{"` + name + `":` + value + `}`))) })
		}
	}
	edits = append(edits, func(s *shape) { g.addNamedIn(s, failure) })
	for _, answer := range earlier {
		edits = append(edits, func(s *shape) { *s = *answer.clone() })
	}
	for _, example := range append([]string{chatCompletion}, successSigns...) {
		edits = append(edits, func(s *shape) { s.changeKind(object); s.merge(shapeOf([]byte(example))) })
	}
	return append(edits,
		func(s *shape) { addAll(s); changeGuesses(s, text, object) },
		func(s *shape) { *s = *listOf(newShape(number)) },
		func(s *shape) { *s = *newShape(object) },
		func(s *shape) { *s = *listOf(nil) },
	)
}
