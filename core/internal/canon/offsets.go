package canon

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxOffsets bounds the offsets that are followed at one path.
const maxOffsets = 64

// offset is a distance from now at which trusted replies hold a time.
type offset struct {
	ahead   time.Duration
	example string
	// probes counts those that show it, of which last is the latest and undated have no date in their request.
	probes, last, undated int
	// inputs holds the different dates in the requests of the others.
	inputs map[string]bool
}

// offsetFinder finds the times that stay the same distance from now whatever date the request holds. One reply
// cannot tell those from times that are computed from the request.
type offsetFinder struct {
	paths  []string
	byPath map[string][]*offset
	// dated counts the probes whose request holds a date.
	dated int
}

// isAhead reports whether s lies the given time after now.
func (s timestamp) isAhead(now time.Time, ahead time.Duration) bool {
	return !s.undated && !s.relative && (s.nearest(now).Sub(now)-ahead).Abs() <= s.tolerance()
}

// add notes the times in one leaf of a probe's trusted reply.
func (f *offsetFinder) add(probe int, c *clock, where, text string) {
	withoutRequest := clock{repliedAt: c.repliedAt}
	scan(text, func(tok token) {
		word := text[tok.from:tok.to]
		st, ok := readTimestamp(word, tok.class)
		if !ok || st.undated || st.relative || strings.Contains(c.request, word) ||
			!withoutRequest.mayBeFromClock(word, tok.class, nil) {
			return
		}
		known := f.byPath[where]
		i := slices.IndexFunc(known, func(o *offset) bool { return st.isAhead(c.repliedAt, o.ahead) })
		if i < 0 && len(known) == maxOffsets {
			return
		}
		if len(known) == 0 {
			f.paths = append(f.paths, where)
		}
		if i < 0 {
			ahead := st.nearest(c.repliedAt).Sub(c.repliedAt)
			i, known = len(known), append(known, &offset{ahead: ahead, example: word, last: -1})
			known[i].inputs, f.byPath[where] = map[string]bool{}, known
		}
		known[i].count(probe, c.requestDates)
	})
}

func (o *offset) count(probe int, requestDates []time.Time) {
	if o.last == probe {
		return
	}
	o.probes, o.last = o.probes+1, probe
	if len(requestDates) == 0 {
		o.undated++
	} else {
		o.inputs[fmt.Sprint(requestDates)] = true
	}
}

// addOffsets gives each clock mask the offsets at its path that owe nothing to the request: those of a probe
// with no date, and those that most probes share although their dates differ.
func (l *learner) addOffsets() {
	const distinctInputs = 3
	f := &l.offsets
	if f.dated == 0 {
		return
	}
	for _, where := range f.paths {
		for _, o := range f.byPath[where] {
			shared := len(o.inputs) >= distinctInputs && 2*(o.probes-o.undated) > f.dated
			if !shared && (o.undated == 0 || o.probes < 2) {
				continue
			}
			l.addPresumedMask(Mask{Kind: Clock, Path: where}, o.example,
				"may come from the clock, since it is the same whatever date the input holds")
			i := slices.IndexFunc(l.presumed, func(m Mask) bool { return m.Kind == Clock && m.Path == where })
			l.presumed[i].Offsets = append(l.presumed[i].Offsets, o.ahead)
		}
	}
}
