package answers

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"touchstone/core/internal/lazy"
)

// chainStep matches one link of a chain in JavaScript or Python: .get("name"), .name, .method(, ["name"] or [0].
const chainStep = `\??\.get\(\s*["']([\w@$. -]+)["'](?:,\s*(\[\]|\{\})?[^()\n]*)?\)|\??\.([A-Za-z_]\w*)(\()?|` +
	`(?:\?\.)?\[(?:["']([\w@$. -]+)["']|(\d|:\w+))\]`

var (
	stepPattern  = lazy.Regexp(chainStep)
	chainPattern = lazy.Regexp(`(?:` + chainStep + `)+`)
	comparison   = lazy.Regexp(`^\s*(?:[!=]==?\s*(["']\w+["']|\d+)|(?:\|\||\?\?|or)\s*(\[\]|\{\}))`)
	loopStart    = lazy.Regexp(`(?:(\w+) of|for (?:\w+, )?(\w+) in|isArray\()\s*(?:enumerate)?\(?$`)
	assignment   = lazy.Regexp(`(\w+)\]?\s*=\s*\(?$`)
	callback     = lazy.Regexp(`^(?:[^()]*\)\s*\.\w+\()?\s*(?:async\s*)?\(?(\w+)[\w, ]*\)?\s*=>`)
	unpacking    = lazy.Regexp(`(?:const|let) \{([\w\s,:]+)\}\s*=`)
)

// How far from its binding a variable is taken to hold the same field. A Python comprehension binds after its use.
const (
	reachAfter  = 2000
	reachBefore = 250
)

// binding says that from an offset on, a variable holds a field, or an item of it.
type binding struct {
	offset int
	field  string
}

// firstRead is the first link of a chain: a field that is read from a variable.
type firstRead struct {
	offset          int
	variable, field string
}

// chainScanner fills a codeIndex from chains such as `data.results[0].title.trim(`.
type chainScanner struct {
	*codeIndex
	bindings map[string][]binding
	reads    []firstRead
}

// scan finds the fields that the source reads, and how it uses them.
func (d *codeIndex) scan() {
	s := chainScanner{codeIndex: d, bindings: map[string][]binding{}}
	for _, at := range chainPattern().FindAllIndex(d.source, -1) {
		s.addChain(at[0], at[1])
	}
	for _, read := range s.reads {
		if parent := s.fieldHeldBy(read); parent != "" {
			d.addChild(parent, read.field)
			if d.kindOf(parent) == unknown {
				d.countUse(parent, object)
			}
		}
	}
	for _, at := range unpacking().FindAllSubmatchIndex(d.source, -1) {
		for field := range strings.SplitSeq(string(d.source[at[2]:at[3]]), ",") {
			name, _, _ := strings.Cut(strings.TrimSpace(field), ":")
			d.offsets[name] = append(d.offsets[name], at[0])
		}
	}
}

// fieldHeldBy returns the field that a variable holds where it is read, or "".
func (s *chainScanner) fieldHeldBy(read firstRead) string {
	bindings := s.bindings[read.variable]
	next, _ := slices.BinarySearchFunc(bindings, read.offset, func(b binding, at int) int { return b.offset - at })
	if next < len(bindings) && bindings[next].offset-read.offset < reachBefore {
		if bytes.Contains(s.source[read.offset:bindings[next].offset], []byte("for "+read.variable+" in ")) {
			return bindings[next].field
		}
	}
	if next == 0 || read.offset-bindings[next-1].offset > reachAfter {
		return ""
	}
	between := s.source[bindings[next-1].offset:read.offset]
	name := " " + read.variable
	if bytes.Contains(between, []byte(name+" = ")) || bytes.Contains(between, []byte(name+"=")) {
		return ""
	}
	return bindings[next-1].field
}

func isNameByte(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

// addChain indexes one chain of field accesses, such as res.data.items, that lies between two offsets. A loop,
// assignment or comparison around it gives hints of its last field's type and value.
func (s *chainScanner) addChain(from, to int) {
	start := from
	for start > 0 && isNameByte(s.source[start-1]) {
		start--
	}
	variable := string(s.source[start:from])
	if skippedVariables[variable] {
		return
	}
	field, method := s.addSteps(variable, string(s.source[from:to]), start)
	before, after := s.source[max(0, start-32):start], s.source[to:min(len(s.source), to+48)]
	if method != "" {
		if !listMethods[method] && method != "slice" {
			return
		}
		if m := callback().FindSubmatch(after); m != nil {
			s.countUse(field, list)
			s.bind(string(m[1]), field, start)
		}
		return
	}
	if m := loopStart().FindSubmatch(before); m != nil {
		s.countUse(field, list)
		s.bind(string(m[1])+string(m[2]), field, start)
	} else if m := assignment().FindSubmatch(before); m != nil {
		s.bind(string(m[1]), field, start)
	}
	if m := comparison().FindSubmatch(after); m != nil {
		if item := callback().FindSubmatch(after); item != nil && string(m[2]) == "[]" {
			s.bind(string(item[1]), field, start)
		}
		s.countUse(field, kindOfEmpty(string(m[2])))
		if value := strings.ReplaceAll(string(m[1]), "'", `"`); json.Valid([]byte(value)) {
			s.constants[field] = append(s.constants[field], value)
		}
	}
}

// bind records that a variable holds a field's value from this offset in the source on.
func (s *chainScanner) bind(variable, field string, offset int) {
	if variable != "" {
		s.bindings[variable] = append(s.bindings[variable], binding{offset, field})
	}
}

// addSteps indexes each field of a chain of accesses on variable. It returns the last field, and the method that is
// called on it, if any.
func (s *chainScanner) addSteps(variable, chain string, offset int) (field, method string) {
	field = variable
	indexed := false
	for i, m := range stepPattern().FindAllStringSubmatch(chain, -1) {
		if m[6] != "" {
			s.addChild(field, itemStep)
			if indexed = true; m[6][0] != ':' { // texts are sliced too
				s.countUse(field, list)
			}
			continue
		}
		name := cmp.Or(m[1], m[3], m[5])
		s.addChild(field, name)
		if m[4] != "" || skippedNames[name] {
			if !indexed {
				s.countUse(field, kindOfMethod(name))
			}
			return field, name
		}
		if i == 0 {
			s.reads = append(s.reads, firstRead{offset, variable, name})
		}
		if !indexed {
			s.countUse(field, object)
		}
		s.offsets[name] = append(s.offsets[name], offset)
		s.countUse(name, kindOfEmpty(m[2]))
		field, indexed = name, false
	}
	return field, ""
}

func (d *codeIndex) addChild(parent, child string) {
	if d.children[parent] == nil {
		d.children[parent] = wordSet{}
	}
	d.children[parent][child] = true
}
