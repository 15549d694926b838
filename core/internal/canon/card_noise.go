package canon

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// aHexID is a run of hexadecimal digits, which must keep its length.
const aHexID class = "hexadecimal id"

// cardTokens returns the pattern of a token. Its groups are the values that spell no word, in the order of
// valueClasses. The other tokens are words and single characters.
var cardTokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?|` +
		`\d\d?:\d\d:\d\d(?:\.\d+)?)|([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b)|(\d+(?:\.\d+)?\b)|` +
		`([[:xdigit:]]{8,}\b)|[\pL\pN_]+(?:[-.][\pL_][\pL\pN_]*)*|(?s:.)`)
})

var valueClasses = []class{aTime, aUUID, aNumber, aHexID}

func tokensOfCard(text string) []string { return cardTokens().FindAllString(text, -1) }

// sharedClass returns the class of value that two tokens both are, or "".
func sharedClass(a, b string) class {
	classOf := func(token string) class {
		if groups := cardTokens().FindStringSubmatch(token); groups != nil {
			if i := slices.Index(groups[1:], token); i >= 0 {
				return valueClasses[i]
			}
		}
		return ""
	}
	c, d := classOf(a), classOf(b)
	hexOrDigits := func(c class) bool { return c == aHexID || c == aNumber }
	switch {
	case c == d && c != aHexID:
		return c
	case hexOrDigits(c) && hexOrDigits(d) && len(a) == len(b):
		return aHexID
	}
	return ""
}

// restoreTokens returns got with want's tokens wherever a learned mask excuses the difference.
func restoreTokens(masks []Mask, want, got string) string {
	w, g := tokensOfCard(want), tokensOfCard(got)
	if len(w) != len(g) {
		return got
	}
	for _, m := range masks {
		for _, site := range m.Sites {
			from, to := site[2], site[3]
			if from < 0 || from >= to || to > len(w) {
				continue
			}
			if m.Kind == Order && sameItems(w[from:to], g[from:to]) ||
				m.Kind == Span && to == from+1 && sharedClass(w[from], g[from]) != "" {
				copy(g[from:to], w[from:to])
			}
		}
	}
	return strings.Join(g, "")
}

// LearnCard finds the noise of a trusted card from the same card as other processes listed it: lists that
// come in another order, times, and the numbers and ids that changed more than once. The others must be
// in the order in which they were listed.
func LearnCard(want []byte, others [][]byte) (masks CardMasks) {
	trusted := parseCard(want)
	var varying []*node
	paths, texts := map[*node]string{}, map[*node][]string{}
	for _, other := range others {
		walkCards(nil, trusted, parseCard(other), func(at path, w, g *node) {
			moved := w.kind == array && !equal(w, g) && sameItems(spellings(w), spellings(g))
			if moved {
				g.kids = w.kids
			}
			if w.isLeaf() {
				texts[w] = append(texts[w], g.text)
			}
			if (moved || w.text != g.text) && paths[w] == "" {
				varying, paths[w] = append(varying, w), cmp.Or(at.String(), InstructionsPath)
			}
		})
	}
	for _, n := range varying {
		values, lists := learnCardText(n.text, texts[n])
		if len(values) > 0 {
			masks = append(masks, Mask{Kind: Span, Path: paths[n], Sites: values, Class: aNumber,
				Why: "a number, time or id differs from one process to the next"})
		}
		if len(lists) > 0 || n.kind == array {
			masks = append(masks, Mask{Kind: Order, Path: paths[n], Sites: lists,
				Why: "a list comes in another order from one process to the next"})
		}
	}
	return masks
}

// learnCardText returns the tokens of a text whose values vary, and the ranges whose order does.
func learnCardText(text string, others []string) (values, lists []Site) {
	want := tokensOfCard(text)
	var all [][]string
	for _, other := range others {
		if got := tokensOfCard(other); len(got) == len(want) {
			all = append(all, got)
		}
	}
	changed := slices.DeleteFunc(slices.Clone(all), func(got []string) bool { return sameItems(want, got) })
	for i := range want {
		varies := slices.ContainsFunc(changed, func(got []string) bool {
			if got[i] == want[i] {
				return false
			}
			c := sharedClass(want[i], got[i])
			return c == aTime || c != "" && changes(want, all, i) > 1
		})
		if varies {
			values = append(values, Site{2: i, 3: i + 1})
			for _, got := range all {
				got[i] = want[i]
			}
		}
	}
	moved := make([]bool, len(want))
	for _, got := range all {
		if sameItems(want, got) {
			markMoved(want, got, moved)
		}
	}
	return values, listsAround(want, moved)
}

// changes counts how often the token at i changes from one listing to the next.
func changes(first []string, later [][]string, i int) (n int) {
	last := first[i]
	for _, tokens := range later {
		if tokens[i] != last {
			n, last = n+1, tokens[i]
		}
	}
	return n
}

// markMoved marks the shortest ranges in which got holds want's tokens in another order.
func markMoved(want, got []string, moved []bool) {
	surplus := map[string]int{}
	count := func(token string, n int) {
		if surplus[token] += n; surplus[token] == 0 {
			delete(surplus, token)
		}
	}
	for i := range want {
		count(want[i], 1)
		count(got[i], -1)
		moved[i] = moved[i] || len(surplus) > 0 || want[i] != got[i]
	}
}

// listsAround widens the marked ranges over the neighbouring items of their lists, which may have kept
// their places by chance.
func listsAround(tokens []string, moved []bool) (lists []Site) {
	for from := 0; from < len(tokens); from++ {
		if !moved[from] {
			continue
		}
		last := from
		for {
			if last+1 < len(tokens) && moved[last+1] {
				last++
			} else if next := nextItem(tokens, last, 1); next >= 0 {
				last = next
			} else {
				break
			}
		}
		for before := nextItem(tokens, from, -1); before >= 0; before = nextItem(tokens, from, -1) {
			from = before
		}
		lists, from = append(lists, Site{2: from, 3: last + 1}), last
	}
	return lists
}

// nextItem returns the token that a list's separator joins to the one at i, in the given direction, or -1.
func nextItem(tokens []string, i, direction int) int {
	separated := false
	for i += direction; i >= 0 && i < len(tokens); i += direction {
		switch token := tokens[i]; {
		case token == "," || token == "|" || direction > 0 && token == "-" && slices.Contains(tokens[i-1:i], "\n"):
			separated = true
		case strings.Contains(" \n'\"`", token):
		case separated:
			return i
		default:
			return -1
		}
	}
	return -1
}

// HasNewWords reports whether got holds a word or a sign that want lacks. Numbers, times and ids are no words.
func HasNewWords(want, got []byte) bool {
	words := func(card []byte) (all []string) {
		parse(card, false).each(func(n *node) { all = append(all, tokensOfCard(n.key+" "+n.text)...) })
		return all
	}
	known := map[string]bool{}
	for _, word := range words(want) {
		known[word] = true
	}
	return slices.ContainsFunc(words(got), func(w string) bool { return !known[w] && sharedClass(w, w) == "" })
}
