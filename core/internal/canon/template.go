package canon

import (
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"
)

// Template is a trusted reply with its masks in place. It is safe for use from
// several goroutines.
type Template struct {
	root  *node
	rules map[*node]*rule
	clock *clock
	// atClockMask holds the values at the path of a clock mask, even those in which it recognises no time.
	atClockMask map[*node]bool
}

// rule is what the masks allow at one value.
type rule struct {
	pairing
	// anyValue excuses everything, and optionalMembers only that some keys of an object come and go.
	anyValue        bool
	optionalMembers []string
	// ranges are sorted and do not overlap.
	ranges []maskedRange
	// rate is the rate of the mask for random noise that covers this leaf, or 0.
	rate float64
}

// maskedRange is a range of a text that a mask covers.
type maskedRange struct {
	from, to int
	mask     *Mask
	pattern  *regexp.Regexp // the mask's, anchored
	// A range that has no mask may hold one of choices, or if joinsFields is set, the same fields of a later time.
	choices     []string
	joinsFields bool
}

var noRule rule

// NewTemplate applies a tool's masks to the trusted reply of one of its probes.
func NewTemplate(want Sample, probe int, masks []Mask) *Template {
	t := &Template{
		root: parseCanonical(want.Reply), rules: map[*node]*rule{}, clock: newClock(want),
		atClockMask: map[*node]bool{},
	}
	var values []*node
	for i := range masks {
		m := &masks[i]
		if len(m.Sites) == 0 {
			t.applyAtPath(m)
			continue
		}
		first := sort.Search(len(m.Sites), func(k int) bool { return m.Sites[k][0] >= probe })
		for _, s := range m.Sites[first:] {
			if s[0] != probe {
				break
			}
			if values == nil {
				t.root.each(func(n *node) { values = append(values, n) })
			}
			if s[1] >= 0 && s[1] < len(values) && s[2] >= 0 && s[2] <= s[3] && s[3] <= len(values[s[1]].text) {
				t.apply(m, values[s[1]], maskedRange{from: s[2], to: s[3], mask: m})
			}
		}
	}
	for _, r := range t.rules {
		r.ranges = mergeRanges(r.ranges)
	}
	return t
}

func (t *Template) ruleFor(n *node) *rule {
	if r := t.rules[n]; r != nil {
		return r
	}
	return &noRule
}

// apply adds a mask to the rule of a value. h is the range that it covers, for masks on part of a text.
func (t *Template) apply(m *Mask, n *node, h maskedRange) {
	r := t.rules[n]
	if r == nil {
		r = &rule{}
		t.rules[n] = r
	}
	switch {
	case m.Member != nil:
		r.optionalMembers = append(r.optionalMembers, *m.Member)
	case m.Kind == Field:
		r.anyValue = true
	case m.Kind == Order:
		r.anyOrder = true
	case m.Kind == Keys:
		r.anyKeys = true
	default:
		r.ranges = append(r.ranges, h)
	}
	r.rate = max(r.rate, m.Rate)
}

// applyAtPath applies a mask wherever its path leads.
func (t *Template) applyAtPath(m *Mask) {
	p, err := parsePath(m.Path)
	if err != nil {
		return
	}
	if last := len(p) - 1; m.Manual && m.Kind == Field && last >= 0 && p[last].index == byKey {
		// The operator may also mean a member that the trusted reply lacks.
		p[:last].find(t.root, func(n *node) { t.apply(&Mask{Member: &p[last].key}, n, maskedRange{}) })
	}
	p.find(t.root, func(n *node) {
		if m.Kind == Clock {
			t.atClockMask[n] = true
		}
		switch m.Kind {
		case Span, Band, Clock:
			for _, h := range t.rangesFor(m, n) {
				t.apply(m, n, h)
			}
		default:
			t.apply(m, n, maskedRange{})
		}
	})
}

// rangesFor returns the ranges of a leaf's text that a mask with no sites covers.
func (t *Template) rangesFor(m *Mask, n *node) []maskedRange {
	var ranges []maskedRange
	switch {
	case !n.isLeaf():
	case m.Class == aMinifiedName:
		return minifiedNames(n.text, m)
	case m.Pattern != "":
		re, err := regexp.Compile(m.Pattern)
		anchored, errAnchored := regexp.Compile(`^(?:` + m.Pattern + `)`)
		if err != nil || errAnchored != nil {
			return nil
		}
		for _, at := range re.FindAllStringIndex(n.text, -1) {
			ranges = append(ranges, maskedRange{from: at[0], to: at[1], mask: m, pattern: anchored})
		}
	case m.Kind == Span && m.Label == "" && m.Class != aNumber:
		ranges = append(ranges, maskedRange{to: len(n.text), mask: m})
	default:
		var labels labeller
		scan(n.text, func(tok token) {
			text := n.text[tok.from:tok.to]
			if (m.Label == "" || labels.next(text, tok.class) == m.Label) && t.coversToken(m, text, tok.class) {
				ranges = append(ranges, maskedRange{from: tok.from, to: tok.to, mask: m})
			}
		})
	}
	return ranges
}

// coversToken reports whether a mask with no sites covers a token.
func (t *Template) coversToken(m *Mask, text string, c class) bool {
	switch {
	case m.Kind == Clock && m.Manual:
		_, ok := readTimestamp(text, c)
		return ok
	case m.Kind == Clock:
		return t.clock.mayBeFromClock(text, c, m.Offsets)
	case m.Kind == Band:
		return c == aNumber
	}
	return c != "" && m.Class.join(c) == m.Class
}

// mergeRanges sorts masked ranges and removes overlaps. A range inside another is dropped, and two that overlap
// in part become one that allows any text.
func mergeRanges(ranges []maskedRange) []maskedRange {
	strictness := func(h maskedRange) int {
		if h.mask == nil {
			return 3
		}
		return slices.Index([]MaskKind{Span, Clock, Band}, h.mask.Kind)
	}
	slices.SortStableFunc(ranges, func(a, b maskedRange) int {
		return cmp.Or(a.from-b.from, b.to-a.to, strictness(a)-strictness(b))
	})
	kept := ranges[:0]
	for _, h := range ranges {
		if len(kept) == 0 {
			kept = append(kept, h)
			continue
		}
		switch last := &kept[len(kept)-1]; {
		case h.from >= last.to && h.to > last.to:
			kept = append(kept, h)
		case h.to > last.to:
			*last = maskedRange{from: last.from, to: h.to, mask: &Mask{Kind: Span, Class: anyText}}
		}
	}
	return kept
}

// stillCompares reports whether the range's value must still agree with the trusted one, as in a band or in "3
// days ago".
func (h maskedRange) stillCompares(text string) bool {
	if h.mask.Kind == Clock && !h.mask.Manual {
		st, _ := lexTime(text[h.from:h.to])
		return st.relative
	}
	return h.mask.Kind == Band || h.mask.Class == sameInstant
}

// Masked reports whether any mask applies.
func (t *Template) Masked() bool { return len(t.rules) > 0 }

// Touches reports whether a mask finds something of its kind in a transcript. Unlike [Template.Masked], it does
// not count a member that is absent.
func Touches(m Mask, stored []byte) bool {
	for n, r := range NewTemplate(Sample{Reply: stored}, 0, []Mask{m}).rules {
		ordered := n.kind == array || strings.Contains(n.text, "\n")
		if r.anyValue || len(r.ranges) > 0 || r.anyOrder && ordered || r.anyKeys && n.kind == object {
			return true
		}
	}
	return false
}

// Compared returns the share of the reply's text that lies outside the masks.
// A leaf that noise affects only now and then counts in part.
func (t *Template) Compared() float64 {
	labels := map[*node]bool{}
	all := replies(t.root)
	for i := range all {
		for _, block := range contentBlocks(&all[i]) {
			labels[block.member("type")] = true
		}
	}
	var total, masked float64
	var count func(n *node, free bool)
	count = func(n *node, free bool) {
		r := t.ruleFor(n)
		free = free || r.anyValue
		for i := range n.kids {
			count(&n.kids[i], free)
		}
		if len(n.kids) > 0 || labels[n] {
			return
		}
		size := float64(max(len(n.text), 1))
		total += size
		if free {
			masked += size
			return
		}
		for _, h := range r.ranges {
			if !h.stillCompares(n.text) {
				masked += float64(max(h.to-h.from, 1)) * cmp.Or(h.mask.Rate, 1)
			}
		}
	}
	count(t.root, false)
	return max(0, 1-masked/max(total, 1))
}
