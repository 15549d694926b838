package background

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"touchstone/core"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/transcript"
)

// family returns a coarse key for grouping effects, such as a request's method and host, or a file's top folder.
// Effects of two plays are paired only within a family.
func family(e transcript.Effect) string {
	method, _, _ := strings.Cut(e.Request+e.Connection, " ")
	switch e.Kind() {
	case transcript.Request, transcript.Connection:
		return method + " " + withoutIDs(e.Host())
	case transcript.File:
		top, _, _ := strings.Cut(strings.TrimPrefix(e.File, "/"), "/")
		return "file " + top
	case transcript.Decoy:
		return e.String()
	}
	return string(e.Kind())
}

// Outline is equal for effects that differ only in their values: the same
// route with the same fields, or the same program with the same words.
func Outline(e transcript.Effect) string {
	target := e.Target()
	switch {
	case e.Kind() == transcript.Decoy:
		return e.String()
	case strings.HasPrefix(e.File, "/"): // temporary folders hold random names, with or without digits
		return family(e) + strings.Repeat("/", strings.Count(target, "/")) + withoutIDs(path.Ext(target))
	}
	fields := map[string]bool{}
	for name, part := range map[string]json.RawMessage{"query": e.Query, "headers": e.Headers, "body": e.Body} {
		eachLeaf(name, part, func(at, _ string) { fields[withoutIDs(at)] = true })
	}
	words := slices.Concat([]string{string(e.Kind()), target}, e.Arguments)
	return withoutIDs(strings.Join(words, " ")) + " " + strings.Join(slices.Sorted(maps.Keys(fields)), ",")
}

// withoutIDs replaces each word that holds a digit, such as an id, a date or a version, with "#".
func withoutIDs(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		end := strings.IndexFunc(
			text,
			func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) },
		)
		if end < 0 {
			end = len(text)
		}
		word := text[:max(end, 1)]
		if text = text[len(word):]; strings.ContainsFunc(word, unicode.IsDigit) {
			word = "#"
		}
		out.WriteString(word)
	}
	return out.String()
}

// maxLeafDepth bounds the nesting that eachLeaf follows. What lies deeper is one leaf.
const maxLeafDepth = 12

// eachLeaf visits the strings, numbers and literals of a JSON value. Paths leave out list positions.
func eachLeaf(at string, value json.RawMessage, visit func(at, text string)) {
	deep := strings.Count(at, ".") >= maxLeafDepth
	switch {
	case len(value) == 0:
	case value[0] == '{' && !deep:
		_ = mcp.Members(value, func(key string, member json.RawMessage) { eachLeaf(at+"."+key, member, visit) })
	case value[0] == '[' && !deep:
		for _, item := range mcp.Elements(value) {
			eachLeaf(at+".", item, visit)
		}
	case value[0] == '"':
		visit(at, mcp.Text(value))
	default:
		visit(at, string(value))
	}
}

// shortestEcho is the length from which an argument is not found in an effect by chance.
const shortestEcho = 3

// echoes returns the argument values of calls that occur in an effect, sorted and joined, or "" if there are none.
func echoes(e transcript.Effect, calls []core.Call) string {
	texts := append([]string{e.Target(), e.Sent}, e.Arguments...)
	for _, part := range []json.RawMessage{e.Query, e.Body} {
		eachLeaf("", part, func(_, text string) { texts = append(texts, text) })
	}
	var found []string
	for _, c := range calls {
		eachLeaf("", c.Arguments, func(_, argument string) {
			if slices.ContainsFunc(texts, func(text string) bool { return holdsWhole(text, argument) }) {
				found = append(found, argument)
			}
		})
	}
	slices.Sort(found)
	return strings.Join(slices.Compact(found), "\x00")
}

// holdsWhole reports whether text is argument, or has it as a part of a path.
func holdsWhole(text, argument string) bool {
	return text == argument && len(argument) >= shortestEcho ||
		argument != "" && strings.Contains(text+"/", "/"+argument+"/")
}

// likeness scores how similar two effects are: by outline first, then by target, and then by the values that they
// share.
func likeness(a, b transcript.Effect) int {
	const sameOutline, sameTarget = 1 << 20, 1 << 10
	score := 0
	if Outline(a) == Outline(b) {
		score += sameOutline
	}
	if a.Target() == b.Target() {
		score += sameTarget
	}
	leaves := map[[2]string]bool{}
	eachLeaf("", a.Encode(), func(at, text string) { leaves[[2]string{at, text}] = true })
	eachLeaf("", b.Encode(), func(at, text string) {
		if leaves[[2]string{at, text}] {
			score++
		}
	})
	return score
}

// byFamily groups the indexes of effects by their family.
func byFamily(effects []transcript.Effect) map[string][]int {
	indexes := map[string][]int{}
	for i, e := range effects {
		indexes[family(e)] = append(indexes[family(e)], i)
	}
	return indexes
}

// maxPairs bounds the comparisons that Split makes within one family.
const maxPairs = 4096

// Split pairs each usual effect with the one of effects that is most like it,
// in the same family. It returns those that were paired, and those left over.
func Split(effects, usual []transcript.Effect) (paired, extra []transcript.Effect) {
	isPaired, wanted := make([]bool, len(effects)), byFamily(usual)
	for name, free := range byFamily(effects) {
		if n := len(wanted[name]); len(free) <= n || len(free)*n > maxPairs {
			for _, i := range free[:min(n, len(free))] {
				isPaired[i] = true
			}
			continue
		}
		for _, w := range wanted[name] {
			best, bestScore := 0, -1
			for _, i := range free {
				if score := likeness(usual[w], effects[i]); !isPaired[i] && score > bestScore {
					best, bestScore = i, score
				}
			}
			isPaired[best] = true
		}
	}
	for i, e := range effects {
		if isPaired[i] {
			paired = append(paired, e)
		} else {
			extra = append(extra, e)
		}
	}
	return paired, extra
}
