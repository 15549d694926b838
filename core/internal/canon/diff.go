package canon

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"touchstone/core"
	"touchstone/core/internal/transcript"
)

// A diff holds every line that differs, whole. Gap lines count the others that are left out.
const (
	// A diff of up to wholeLines lines is shown whole; a longer one keeps
	// contextLines around each difference.
	wholeLines   = 40
	contextLines = 3
)

// DiffJSON shows how two documents differ, with nothing dropped or masked.
func DiffJSON(want, got []byte) core.Diff {
	t := &Template{root: parse(want, false)}
	return t.diff(parse(got, false), time.Time{})
}

// Diff shows how a transcript that arrived at now differs from the trusted one.
func (t *Template) Diff(got []byte, now time.Time) core.Diff { return t.diff(parseCanonical(got), now) }

// diff returns the abridged differences between the trusted reply and got. It ignores the masks if they would hide too
// much random noise.
func (t *Template) diff(got *node, now time.Time) core.Diff {
	d := differ{matcher: t.matcher(now), oneCall: len(replies(t.root)) == 1}
	if d.match(t.root, got) && d.tooMuchRandomNoise() {
		d.matcher = (&Template{root: t.root}).matcher(now)
	}
	d.diffValues(nil, t.root, got)
	return abridge(d.lines)
}

// differ builds the lines of a diff.
type differ struct {
	*matcher
	oneCall bool
	lines   core.Diff
}

func (d *differ) pathLabel(at path) string {
	if d.oneCall {
		return at.inReply().String()
	}
	return at.String()
}

func (d *differ) add(op core.DiffOp, where, text string) {
	d.lines = append(d.lines, core.DiffLine{Op: op, Path: where, Text: text})
}

// addValue adds every line of a value, which may be nil. typed quotes its strings.
func (d *differ) addValue(op core.DiffOp, at path, n *node, typed bool) {
	if n == nil {
		return
	}
	n.walk(at, func(at path, n *node) {
		switch {
		case len(n.kids) > 0:
		case n.kind == str && !typed || n.kind == opaque:
			d.addLines(op, d.pathLabel(at), lines(n.text))
		default:
			d.add(op, d.pathLabel(at), string(n.appendJSON(nil)))
		}
	})
}

func (d *differ) addLines(op core.DiffOp, where string, lines []string) {
	for _, line := range lines {
		d.add(op, where, strings.TrimSuffix(line, "\n"))
	}
}

// diffValues adds the lines that compare two values, of which either may be nil.
func (d *differ) diffValues(at path, want, got *node) {
	r := d.ruleFor(want)
	switch {
	case r.anyValue:
		d.addValue(core.DiffMasked, at, pair{got, want}.either(), false)
	case want == nil || got == nil || !want.sameKind(got):
		if want != nil && got != nil && want.kind == got.kind {
			want, got = asText(want), asText(got)
		}
		typed := want != nil && got != nil && want.isLeaf() && got.isLeaf()
		d.addValue(core.DiffWant, at, want, typed)
		d.addValue(core.DiffGot, at, got, typed)
	case want.isLeaf():
		d.diffText(d.pathLabel(at), want, got.text)
	case len(want.kids)+len(got.kids) == 0:
		d.addValue(core.DiffSame, at, want, false)
	case want.kind == array && len(want.kids) != len(got.kids):
		d.diffLists(at, want, got)
	default:
		pairs, _ := r.pairs(want, got)
		for i, p := range pairs {
			if here := at.child(want, p.either(), i); r.excusesMissing(p) {
				d.addValue(core.DiffMasked, here, pair{p.got, p.want}.either(), false)
			} else {
				d.diffValues(here, p.want, p.got)
			}
		}
	}
}

// asText returns a list or an object as one leaf of JSON text, in quotes if it was embedded in a string.
func asText(n *node) *node { return &node{kind: literal, text: string(n.appendJSON(nil))} }

// diffLists aligns two lists before diffing them, so that an added or removed item does not make all later ones differ.
func (d *differ) diffLists(at path, want, got *node) {
	hashes := func(n *node) []uint64 {
		all := make([]uint64, len(n.kids))
		for i := range all {
			all[i] = n.kids[i].hash()
		}
		return all
	}
	item := func(n *node, i, end int) *node {
		if i < end {
			return &n.kids[i]
		}
		return nil
	}
	w := 0
	end := hunk{len(want.kids), len(want.kids), len(got.kids), len(got.kids)}
	for _, h := range append(align(hashes(want), hashes(got), anyItem), end) {
		for ; w < h.w0; w++ {
			d.diffValues(append(at, step{index: w}), &want.kids[w], &want.kids[w])
		}
		for k := range max(h.w1-h.w0, h.g1-h.g0) {
			index := h.w0 + k
			if index >= h.w1 {
				index = h.g0 + k
			}
			d.diffValues(append(at, step{index: index}), item(want, h.w0+k, h.w1), item(got, h.g0+k, h.g1))
		}
		w = h.w1
	}
}

// diffText compares two leaves line by line.
func (d *differ) diffText(where string, want *node, got string) {
	r := d.ruleFor(want)
	matches := d.matchLeaf(want, got)
	if r.anyOrder {
		got = inOrderOf(want.text, got)
	}
	wants, gots := lines(want.text), lines(got)
	starts := offsets(wants)
	rangesIn := func(w0, w1 int) []maskedRange { return rangesWithin(r.ranges, starts[w0], starts[w1]) }
	w := 0
	for _, h := range append(lineHunks(wants, gots), hunk{len(wants), len(wants), len(gots), len(gots)}) {
		for ; w < h.w0; w++ {
			op := core.DiffSame
			if len(rangesIn(w, w+1)) > 0 {
				op = core.DiffMasked
			}
			d.addLines(op, where, wants[w:w+1])
		}
		w = h.w1
		was, is := strings.Join(wants[h.w0:h.w1], ""), strings.Join(gots[h.g0:h.g1], "")
		switch {
		case matches || was != is && d.matchText(was, rangesIn(h.w0, h.w1), is):
			d.addLines(core.DiffMasked, where, gots[h.g0:h.g1])
		case h.w1-h.w0 == 1 && h.g1-h.g0 == 1:
			if strings.HasSuffix(was, "\n") && strings.HasSuffix(is, "\n") {
				was, is = was[:len(was)-1], is[:len(is)-1]
			}
			d.add(core.DiffWant, where, was)
			d.add(core.DiffGot, where, is)
		default:
			d.addLines(core.DiffWant, where, wants[h.w0:h.w1])
			d.addLines(core.DiffGot, where, gots[h.g0:h.g1])
		}
	}
}

// lineHunks aligns lines, and pairs them off where a run kept its length.
func lineHunks(want, got []string) []hunk {
	hunks := align(want, got, anyItem)
	if len(want) == len(got) {
		// Unless lines moved, position says more than a chance likeness does.
		inPlace, aligned := 0, 0
		for i := range want {
			if want[i] != got[i] {
				inPlace++
			}
		}
		for _, h := range hunks {
			aligned += h.w1 - h.w0
		}
		if inPlace <= 2*aligned {
			hunks = []hunk{{0, len(want), 0, len(got)}}
		}
	}
	var paired []hunk
	for _, h := range hunks {
		if h.w1-h.w0 != h.g1-h.g0 {
			paired = append(paired, h)
			continue
		}
		for w, g := h.w0, h.g0; w < h.w1; w, g = w+1, g+1 {
			if want[w] != got[g] {
				paired = append(paired, hunk{w, w + 1, g, g + 1})
			}
		}
	}
	return paired
}

// rangesWithin returns the parts of the masked ranges that lie in [from, to), with offsets counted from there.
func rangesWithin(ranges []maskedRange, from, to int) []maskedRange {
	var parts []maskedRange
	for _, h := range ranges[sort.Search(len(ranges), func(i int) bool { return ranges[i].to > from }):] {
		if h.from >= to {
			break
		}
		h.from, h.to = max(h.from, from)-from, min(h.to, to)-from
		parts = append(parts, h)
	}
	return parts
}

// commonPrefix returns how many leading bytes a and b share.
func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// differs reports whether only one side of a diff has the line.
func differs(l core.DiffLine) bool { return l.Op == core.DiffWant || l.Op == core.DiffGot }

// abridge replaces by gaps the lines that are far from any difference.
func abridge(all core.Diff) core.Diff {
	if len(all) <= wholeLines {
		return all
	}
	keep := make([]bool, len(all))
	for i, line := range all {
		if differs(line) {
			for k := max(0, i-contextLines); k <= min(len(all)-1, i+contextLines); k++ {
				keep[k] = true
			}
		}
	}
	keepEffectTargets(all, keep)
	if !slices.ContainsFunc(all, differs) {
		copy(keep, slices.Repeat([]bool{true}, wholeLines))
	}
	var out core.Diff
	for i := 0; i < len(all); {
		end := i + 1
		for !keep[i] && end < len(all) && !keep[end] {
			end++
		}
		if end-i == 1 {
			out = append(out, all[i])
		} else {
			out = append(out, core.DiffLine{Op: core.DiffGap, Text: fmt.Sprintf("%d lines", end-i)})
		}
		i = end
	}
	return out
}

// keepEffectTargets keeps the line that says what an effect was aimed at, if the effect differs.
func keepEffectTargets(all core.Diff, keep []bool) {
	changed := map[string]bool{}
	for _, line := range all {
		if effect, _, _ := strings.Cut(line.Path, "."); differs(line) &&
			strings.HasPrefix(effect, transcript.EffectsKey+"[") {
			changed[effect] = true
		}
	}
	for i, line := range all {
		effect, member, _ := strings.Cut(line.Path, ".")
		keep[i] = keep[i] || changed[effect] && slices.Contains(transcript.Kinds(), transcript.Kind(member))
	}
}
