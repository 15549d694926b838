package canon

import (
	"math"
	"slices"
	"strings"
	"time"

	"touchstone/core/internal/stats"
)

// Match reports whether a transcript that arrived at now equals the trusted
// one outside its masks.
func (t *Template) Match(got []byte, now time.Time) bool {
	m := t.matcher(now)
	return m.match(t.root, parseCanonical(got)) && !m.tooMuchRandomNoise()
}

// matcher is one comparison with a template.
type matcher struct {
	*Template
	now             time.Time
	calendarChanges map[string][]string
	// excusedAsRandom counts the leaves that were excused as random noise.
	excusedAsRandom int
}

// matcher returns the state for matching one reply, received at now, against the template.
func (t *Template) matcher(now time.Time) *matcher {
	m := &matcher{Template: t, now: now}
	if t.clock != nil {
		m.calendarChanges = t.clock.changedCalendarFacts(now)
	}
	return m
}

// tooMuchRandomNoise reports whether more leaves were excused as random noise than the masks' rates explain.
func (m *matcher) tooMuchRandomNoise() bool {
	if m.excusedAsRandom == 0 {
		return false
	}
	leaves, rate := 0, 0.0
	for _, r := range m.rules {
		if r.rate > 0 {
			leaves, rate = leaves+1, max(rate, r.rate)
		}
	}
	// The trusted reply was open to the same noise.
	return rate < 1 && stats.BinomialAtLeast(m.excusedAsRandom, leaves, 1-(1-rate)*(1-rate)) < significance
}

// match reports whether got equals want outside the masks.
func (m *matcher) match(want, got *node) bool {
	if want == nil {
		return false
	}
	r := m.ruleFor(want)
	switch {
	case r.anyValue:
		return true
	case got == nil || !want.sameKind(got):
		return false
	case want.isLeaf():
		return m.matchLeaf(want, got.text)
	}
	pairs, _ := r.pairs(want, got)
	for _, p := range pairs {
		if !r.excusesMissing(p) && !m.match(p.want, p.got) {
			return false
		}
	}
	return true
}

// either returns the trusted value, or its counterpart if there is none.
func (p pair) either() *node {
	if p.want != nil {
		return p.want
	}
	return p.got
}

// excusesMissing reports whether the pair is a member that only one side has and that may come and go.
func (r *rule) excusesMissing(p pair) bool {
	return (p.want == nil || p.got == nil) && slices.Contains(r.optionalMembers, p.either().key)
}

// matchLeaf reports whether a leaf's text equals the trusted one outside the masks and the facts about today's
// date.
func (m *matcher) matchLeaf(want *node, got string) bool {
	if want.text == got {
		return true
	}
	r := m.ruleFor(want)
	if r.anyOrder {
		got = inOrderOf(want.text, got)
	}
	if m.matchText(want.text, r.ranges, got) {
		if r.rate > 0 {
			m.excusedAsRandom++
		}
		return true
	}
	moved := m.calendarRanges(want)
	return len(moved) > 0 && m.matchText(want.text, mergeRanges(slices.Concat(r.ranges, moved)), got)
}

// inOrderOf puts the lines of got into the order of their counterparts in want.
func inOrderOf(want, got string) string {
	sorted, _ := sortLines(want, got)
	return sorted
}

// sortLines reorders the lines of got to match their counterparts in want, and reports whether they had clearly moved.
// It does nothing unless both have the same number of lines.
func sortLines(want, got string) (sorted string, moved bool) {
	split := func(text string) (items []*node) {
		for line := range strings.SplitSeq(text, "\n") {
			item := &node{kind: array, text: line}
			for word := range strings.FieldsSeq(line) {
				item.kids = append(item.kids, node{kind: str, text: word})
			}
			items = append(items, item)
		}
		return items
	}
	if n := strings.Count(want, "\n"); n == 0 || n != strings.Count(got, "\n") {
		return got, false
	}
	gots := split(got)
	partner, sure := pairUnordered(split(want), gots)
	ordered := make([]string, len(partner))
	for i, j := range partner {
		ordered[i] = gots[j].text
	}
	return strings.Join(ordered, "\n"), sure && !slices.IsSorted(partner)
}

// maxPartialMatches bounds the partial matches that matchText follows at once.
const maxPartialMatches = 64

// matchText reports whether got equals want outside the masked ranges, and holds in each what its mask allows.
func (m *matcher) matchText(want string, ranges []maskedRange, got string) bool {
	if len(ranges) == 0 {
		return want == got
	}
	if !strings.HasPrefix(got, want[:ranges[0].from]) {
		return false
	}
	starts := []int{ranges[0].from}
	var next []int
	for i, h := range ranges {
		last := i == len(ranges)-1
		fixed := want[h.to:]
		if !last {
			fixed = want[h.to:ranges[i+1].from]
		}
		next = next[:0]
		for _, start := range starts {
			rest := got[start:]
			m.matchRange(h, want[h.from:h.to], rest, func(n int) bool {
				end := start + n + len(fixed)
				if (!last || end == len(got)) && strings.HasPrefix(rest[n:], fixed) && !slices.Contains(next, end) {
					next = append(next, end)
				}
				return len(next) < maxPartialMatches
			})
		}
		if len(next) == 0 {
			return false
		}
		starts, next = next, starts
	}
	return true
}

// matchRange calls yield with the length of each prefix of rest that may stand in a masked range, where the
// trusted reply has was.
func (m *matcher) matchRange(h maskedRange, was, rest string, yield func(n int) (more bool)) {
	if strings.HasPrefix(rest, was) {
		yield(len(was))
	}
	switch {
	case h.mask == nil:
		for _, choice := range h.choices {
			if strings.HasPrefix(rest, choice) {
				yield(len(choice))
			}
		}
		if n, _ := lex(rest); h.joinsFields && m.clock.movedOn(was, rest[:n], m.now) {
			yield(n)
		}
	case h.pattern != nil:
		if at := h.pattern.FindStringIndex(rest); at != nil {
			yield(at[1])
		}
	case h.mask.Class == unbroken || h.mask.Class == aLine || h.mask.Class == anyText:
		stops := map[class]string{unbroken: " \t\r\n", aLine: "\n"}[h.mask.Class]
		for n := 0; yield(n) && n < len(rest) && strings.IndexByte(stops, rest[n]) < 0; {
			n++
		}
	default:
		if n, c := lex(rest); m.allows(h.mask, was, rest[:n], c) {
			yield(n)
		}
	}
}

// allows reports whether one token may stand where the trusted reply has was.
func (m *matcher) allows(mask *Mask, was, is string, c class) bool {
	switch {
	case c == "":
		return false
	case mask.Kind == Band:
		w, _ := parseNumber(was)
		g, ok := parseNumber(is)
		return ok && math.Abs(w-g) <= mask.Absolute+mask.Relative*math.Abs(w)
	case mask.Class == sameInstant:
		return isSameInstant(was, is)
	case mask.Kind == Clock && mask.Manual:
		_, ok := readTimestamp(is, c)
		return ok
	case mask.Kind == Clock:
		return m.clock.explainsChange(was, is, m.now)
	}
	return mask.Class.join(c) == mask.Class
}
