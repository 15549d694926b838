package canon

import (
	"slices"
	"strings"

	"touchstone/core/internal/transcript"
)

// location is where a sample may differ from the trusted reply of its probe: a value as a whole, one member of
// it, or one token of its text.
type location struct {
	value    *node
	kind     MaskKind
	member   string
	isMember bool
	from, to int
}

// variation records the samples of one probe that differ from its trusted reply at one location.
type variation struct {
	location
	path, label string
	// samples lists them in order, and seen what each held there.
	samples []int
	seen    []string
	class   class
	// accessTime marks a time that is the present in some samples and long ago in others.
	accessTime bool
}

// variationFinder collects the variations among the samples of one probe.
type variationFinder struct {
	// replaced says that the latest sample was another sort of answer altogether.
	replaced bool
	*matcher
	sample     int
	byLocation map[location]*variation
	all        []*variation
}

// record notes that the current sample differs at a location, and returns that location's variation.
func (w *variationFinder) record(at path, p location) *variation {
	d := w.byLocation[p]
	if d == nil {
		d = &variation{location: p, path: at.pattern()}
		w.byLocation[p] = d
		w.all = append(w.all, d)
	}
	if n := len(d.samples); n == 0 || d.samples[n-1] != w.sample {
		d.samples = append(d.samples, w.sample)
	}
	return d
}

// compare records each location at which got differs from want.
func (w *variationFinder) compare(at path, want, got *node) {
	switch {
	case !want.sameKind(got) || want.kind == array && len(want.kids) != len(got.kids):
		w.record(at, location{value: want, kind: Field})
	case want.isLeaf():
		if want.text != got.text {
			w.compareText(at, want, got.text)
		}
	case !equal(want, got):
		w.compareChildren(at, want, got)
	}
}

// compareChildren pairs the members of two lists or objects, records any that moved or are unpaired, and compares the
// rest.
func (w *variationFinder) compareChildren(at path, want, got *node) {
	// The replies of an episode come in the order of its calls.
	anyOrder := len(at) > 1 || len(at) == 1 && at[0].key == transcript.EffectsKey
	pairs, moved := pairing{anyOrder: anyOrder, anyKeys: len(at) > 0}.pairs(want, got)
	switch {
	case !moved:
		pairs, _ = pairing{}.pairs(want, got)
	case want.kind == array:
		w.record(at, location{value: want, kind: Order})
	default:
		w.record(at, location{value: want, kind: Keys})
	}
	if mostMembersReplaced(pairs, len(want.kids)) {
		w.replaced = true
		return
	}
	for i, p := range pairs {
		if p.want == nil || p.got == nil {
			w.record(at, location{value: want, kind: Field, member: p.either().key, isMember: true})
		} else {
			w.compare(at.child(want, p.want, i), p.want, p.got)
		}
	}
}

// mostMembersReplaced reports whether most of an object's members gave way to others,
// as when a record becomes {"status": "pending"}. Masking them would let a
// server pass that never gives the record.
func mostMembersReplaced(pairs []pair, members int) bool {
	gone, come := 0, 0
	for _, p := range pairs {
		if p.got == nil {
			gone++
		} else if p.want == nil {
			come++
		}
	}
	return come > 0 && 2*gone > members
}

// compareText records the tokens that differ between two texts, and whether lines moved.
func (w *variationFinder) compareText(at path, want *node, got string) {
	if sorted, moved := sortLines(want.text, got); moved {
		w.record(at, location{value: want, kind: Order})
		got = sorted
	}
	wants, gots := lines(want.text), lines(got)
	starts := offsets(wants)
	for _, h := range lineHunks(wants, gots) {
		h = h.widened(len(wants))
		was, is := strings.Join(wants[h.w0:h.w1], ""), strings.Join(gots[h.g0:h.g1], "")
		w.compareTokens(at, want, starts[h.w0], was, is)
	}
}

// widened extends a hunk that only inserts by one neighbouring item, so that it covers part of the trusted
// side.
func (h hunk) widened(wants int) hunk {
	switch {
	case h.w0 < h.w1 || wants == 0:
		return h
	case h.w0 > 0:
		return hunk{h.w0 - 1, h.w1, h.g0 - 1, h.g1}
	}
	return hunk{h.w0, h.w1 + 1, h.g0, h.g1 + 1}
}

func tokenize(text string) (texts []string, classes []class) {
	scan(text, func(t token) {
		texts, classes = append(texts, text[t.from:t.to]), append(classes, t.class)
	})
	return texts, classes
}

// compareTokens records the tokens that differ between was and is. The text was starts a line, at offset in the
// text of want.
func (w *variationFinder) compareTokens(at path, want *node, offset int, was, is string) {
	wants, wantClasses := tokenize(was)
	gots, gotClasses := tokenize(is)
	if len(wants) == 0 {
		wants, wantClasses = []string{""}, []class{""}
	}
	starts := offsets(wants)
	var labels labeller
	labelled := 0
	note := func(i int, seen string, c class) {
		d := w.record(at, location{value: want, kind: Span, from: offset + starts[i], to: offset + starts[i+1]})
		for ; labelled <= i; labelled++ {
			d.label = labels.next(wants[labelled], wantClasses[labelled])
		}
		d.seen, d.class = append(d.seen, seen), d.class.join(c)
		d.accessTime = d.accessTime || c == aTime && looksLikeAccessTime(wants[i], w.clock.repliedAt, seen, w.now)
	}
	for _, h := range tokenHunks(wants, gots, wantClasses, gotClasses) {
		h = h.widened(len(wants))
		if h.w1-h.w0 == 1 && h.g1-h.g0 == 1 && w.onlyTimePassed(want, offset+starts[h.w0], wants[h.w0], gots[h.g0]) {
			continue
		}
		seen := strings.Join(gots[h.g0:min(h.g1, len(gots))], "")
		c := classOf(was[starts[h.w0]:starts[h.w1]]).join(classOf(seen))
		if c == aTime && isSameInstant(wants[h.w0], seen) {
			c = sameInstant
		}
		for i := h.w0; i < h.w1; i++ {
			note(i, seen, c)
		}
	}
}

// onlyTimePassed reports whether a token lies in a clock mask and changed as a clock would.
func (w *variationFinder) onlyTimePassed(want *node, from int, was, is string) bool {
	_, claimed := slices.BinarySearchFunc(w.ruleFor(want).ranges, from, func(h maskedRange, from int) int {
		return h.from - from
	})
	return claimed && w.clock.explainsChange(was, is, w.now)
}

// tokenHunks aligns tokens, one to one wherever the punctuation is unchanged.
func tokenHunks(want, got []string, wantClasses, gotClasses []class) []hunk {
	var hunks []hunk
	pairOff := func(h hunk) bool {
		if h.w1-h.w0 != h.g1-h.g0 {
			return false
		}
		before := len(hunks)
		for w, g := h.w0, h.g0; w < h.w1; w, g = w+1, g+1 {
			switch {
			case want[w] == got[g]:
			case wantClasses[w] == "" || gotClasses[g] == "":
				hunks = hunks[:before]
				return false
			default:
				hunks = append(hunks, hunk{w, w + 1, g, g + 1})
			}
		}
		return true
	}
	if pairOff(hunk{0, len(want), 0, len(got)}) {
		return hunks
	}
	// Short tokens agree by chance.
	isAnchor := func(word string) bool { return len(word) > 2 || len(word) == 2 && isLetter(word[0]) }
	for _, h := range align(want, got, isAnchor) {
		if !pairOff(h) {
			hunks = append(hunks, h)
		}
	}
	return hunks
}
