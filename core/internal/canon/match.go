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
	return m.match(t.root, read(got)) && !m.tooMany()
}

// matcher is one comparison with a template.
type matcher struct {
	*Template
	now    time.Time
	turned map[string][]string
	// struck counts the leaves that were excused as random noise.
	struck int
}

func (t *Template) matcher(now time.Time) *matcher {
	m := &matcher{Template: t, now: now}
	if t.clock != nil {
		m.turned = t.clock.turnedPages(now)
	}
	return m
}

// tooMany reports whether more leaves were struck than their rates explain.
func (m *matcher) tooMany() bool {
	if m.struck == 0 {
		return false
	}
	leaves, rate := 0, 0.0
	for _, r := range m.rules {
		if r.rate > 0 {
			leaves, rate = leaves+1, max(rate, r.rate)
		}
	}
	// The trusted reply was open to the same noise.
	return stats.BinomialAtLeast(m.struck, leaves, 1-(1-rate)*(1-rate)) < significance
}

func (m *matcher) match(want, got *node) bool {
	if want == nil {
		return false
	}
	r := m.rule(want)
	switch {
	case r.free:
		return true
	case got == nil || !want.sameKind(got):
		return false
	case want.isLeaf():
		return m.matchLeaf(want, got.text)
	}
	pairs, _ := r.pairs(want, got)
	for _, p := range pairs {
		if !r.frees(p) && !m.match(p.want, p.got) {
			return false
		}
	}
	return true
}

func (p pair) either() *node {
	if p.want != nil {
		return p.want
	}
	return p.got
}

// frees excuses a member that only one side has. Where both have it, it is compared.
func (r *rule) frees(p pair) bool {
	return (p.want == nil || p.got == nil) && slices.Contains(r.freeMembers, p.either().key)
}

// aboutToday reports whether a bare number or name in a leaf may be a fact
// about the day: the leaf is short, and it or its key speaks of the calendar.
func aboutToday(leaf *node) bool {
	const longest = 400
	if len(leaf.text) > longest {
		return false
	}
	text := strings.ToLower(leaf.key + " " + leaf.text)
	return slices.ContainsFunc([]string{"day", "week", "month", "year", "date"}, func(word string) bool { return strings.Contains(text, word) })
}

func (m *matcher) matchLeaf(want *node, got string) bool {
	if want.text == got {
		return true
	}
	r := m.rule(want)
	if r.anyOrder {
		got = inOrderOf(want.text, got)
	}
	if m.fits(want.text, r.holes, got) {
		if r.rate > 0 {
			m.struck++
		}
		return true
	}
	if len(m.turned) == 0 || !aboutToday(want) {
		return false
	}
	holes := slices.Clone(r.holes)
	scan(want.text, func(t token) {
		if word := want.text[t.from:t.to]; m.turned[word] != nil {
			holes = append(holes, hole{from: t.from, to: t.to, choices: append([]string{word}, m.turned[word]...)})
		}
	})
	return m.fits(want.text, tidy(holes), got)
}

// inOrderOf puts the lines of got into the order of their counterparts in want.
func inOrderOf(want, got string) string {
	sorted, _ := sortLines(want, got)
	return sorted
}

// sortLines is inOrderOf, and reports whether lines had clearly moved.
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
	partner, sure := reorder(split(want), gots)
	ordered := make([]string, len(partner))
	for i, j := range partner {
		ordered[i] = gots[j].text
	}
	return strings.Join(ordered, "\n"), sure && !slices.IsSorted(partner)
}

// maxReadings bounds the ways of filling the holes so far that fits pursues.
const maxReadings = 64

// fits reports whether got is want with its holes filled as their masks allow.
func (m *matcher) fits(want string, holes []hole, got string) bool {
	if len(holes) == 0 {
		return want == got
	}
	if !strings.HasPrefix(got, want[:holes[0].from]) {
		return false
	}
	starts := []int{holes[0].from}
	var next []int
	for i, h := range holes {
		last := i == len(holes)-1
		fixed := want[h.to:]
		if !last {
			fixed = want[h.to:holes[i+1].from]
		}
		next = next[:0]
		for _, start := range starts {
			rest := got[start:]
			m.fill(h, want[h.from:h.to], rest, func(n int) bool {
				end := start + n + len(fixed)
				if (!last || end == len(got)) && strings.HasPrefix(rest[n:], fixed) && !slices.Contains(next, end) {
					next = append(next, end)
				}
				return len(next) < maxReadings
			})
		}
		if len(next) == 0 {
			return false
		}
		starts, next = next, starts
	}
	return true
}

// fill offers the length of each start of rest that may stand in a hole.
func (m *matcher) fill(h hole, was, rest string, offer func(n int) (more bool)) {
	if strings.HasPrefix(rest, was) {
		offer(len(was))
	}
	switch {
	case h.mask == nil:
		for _, choice := range h.choices {
			if strings.HasPrefix(rest, choice) {
				offer(len(choice))
			}
		}
	case h.pattern != nil:
		if at := h.pattern.FindStringIndex(rest); at != nil {
			offer(at[1])
		}
	case h.mask.Class == unbroken || h.mask.Class == aLine || h.mask.Class == anyText:
		stops := map[class]string{unbroken: " \t\r\n", aLine: "\n"}[h.mask.Class]
		for n := 0; offer(n) && n < len(rest) && strings.IndexByte(stops, rest[n]) < 0; {
			n++
		}
	default:
		if n, c := lex(rest); m.allows(h.mask, was, rest[:n], c) {
			offer(n)
		}
	}
}

// allows reports whether one token may stand where the trusted reply has was.
func (m *matcher) allows(mask *Mask, was, is string, c class) bool {
	switch {
	case c == "":
		return false
	case mask.Kind == Band:
		w, _ := numeric(was)
		g, ok := numeric(is)
		return ok && math.Abs(w-g) <= mask.Absolute+mask.Relative*math.Abs(w)
	case mask.Class == sameInstant:
		return oneInstant(was, is)
	case mask.Kind == Clock && mask.Manual:
		_, ok := readStamp(is, c)
		return ok
	case mask.Kind == Clock:
		return m.clock.explains(was, is, m.now)
	}
	return mask.Class.join(c) == mask.Class
}
