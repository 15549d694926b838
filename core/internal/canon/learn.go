package canon

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sync"
)

// Noise is what Learn finds out about one tool.
type Noise struct {
	// Wants gives for each probe the sample that serves as its trusted reply.
	Wants []int  `json:"wants"`
	Masks []Mask `json:"masks,omitempty"`
	// Erratic lists the probes that succeed or fail by turns, which no mask helps.
	Erratic []int `json:"erratic,omitempty"`
	// Varying lists the probes that have noise of their own, times aside.
	Varying []int `json:"varying,omitempty"`
	// Fallbacks are the forms of reply that often take the place of an answer.
	Fallbacks []Fallback `json:"fallbacks,omitempty"`
}

// Learn finds the noise of a tool, given one or more samples of each of its
// probes in the order in which they were taken.
//
// A location is masked in one probe's reply when it keeps varying there, and in
// all replies when noise appears there at random too often to be a flake. Times
// that may come from the clock are masked even if they never varied. A [Fallback] trains no mask.
func Learn(probes [][]Sample) Noise {
	fallbacks, of := findFallbacks(probes)
	noise := learnMasks(probes, of)
	noise.Fallbacks = fallbacks
	return noise
}

// learnMasks is Learn, given the samples that are fallbacks.
func learnMasks(probes [][]Sample, fallbacks map[sampleID]*Fallback) Noise {
	l := learner{groups: map[groupKey]*maskEvidence{}, samples: map[string]int{}, leaves: map[string]int{},
		presumedAt: map[groupKey]bool{}, offsets: offsetFinder{byPath: map[string][]*offset{}}}
	noise := Noise{Wants: make([]int, len(probes))}
	for i, samples := range probes {
		if len(samples) == 0 {
			continue
		}
		training, chosen, want := withoutFallbacks(i, samples, fallbacks)
		noise.Wants[i] = want
		found := l.learnProbe(i, training, chosen)
		for sample := range samples {
			found.varying = found.varying || fallbacks[sampleID{i, sample}] != nil
		}
		if found.erratic {
			noise.Erratic = append(noise.Erratic, i)
		}
		if found.varying || found.erratic {
			noise.Varying = append(noise.Varying, i)
		}
	}
	l.addOffsets()
	noise.Masks = l.masks()
	return noise
}

// mostTypical returns the sample that has most in common with the others.
func mostTypical(samples []Sample) int {
	for i := range samples[:min(len(samples), 3)] {
		copies := 0
		for _, s := range samples {
			if bytes.Equal(s.Reply, samples[i].Reply) {
				copies++
			}
		}
		if 2*copies > len(samples) {
			return i
		}
	}
	features := make([][]uint64, len(samples))
	holders := map[uint64]int{}
	for i, s := range samples {
		parseCanonical(s.Reply).leaves(0, func(path uint64, leaf *node) {
			features[i] = append(features[i], path)
			for word := range words(leaf.text) {
				features[i] = append(features[i], hashText(path, word))
			}
		})
		slices.Sort(features[i])
		features[i] = slices.Compact(features[i])
		for _, f := range features[i] {
			holders[f]++
		}
	}
	// The score ranks samples as their summed distances to all others would.
	// The latest are preferred, since they come from the server's own zone.
	const candidates = 3
	best, bestScore := 0, math.MinInt
	for i := max(0, len(samples)-candidates); i < len(samples); i++ {
		score := 0
		for _, f := range features[i] {
			score += 2*holders[f] - len(samples)
		}
		if score >= bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// learner pools the evidence of a tool's probes.
type learner struct {
	groups     map[groupKey]*maskEvidence
	order      []*maskEvidence
	presumed   []Mask
	presumedAt map[groupKey]bool
	offsets    offsetFinder
	// samples and leaves count, for each path, the chances that noise had there.
	samples, leaves map[string]int
	// sporadic holds the variations that are not persistent in their own probe.
	sporadic []sporadicVariation
	total    int
}

// sporadicVariation is a variation that too few samples of its own probe show to earn a mask there.
type sporadicVariation struct {
	*variation
	probe int
	was   string
}

type probeNoise struct{ varying, erratic bool }

// learnProbe compares the samples of one probe with the chosen one, and adds what varies to the evidence.
func (l *learner) learnProbe(probe int, samples []Sample, chosen int) probeNoise {
	want := samples[chosen]
	t := NewTemplate(want, probe, nil)
	l.total += len(samples)
	l.scanTrustedReply(probe, t, len(samples))
	w := variationFinder{byLocation: map[location]*variation{}}
	var found probeNoise
	var flipped []int
	wanted := sync.OnceValue(func() string { return outcomeKey(want.Reply) })
	for i, s := range samples {
		if bytes.Equal(s.Reply, want.Reply) {
			continue
		}
		if outcomeKey(s.Reply) != wanted() {
			flipped = append(flipped, i)
			continue
		}
		w.matcher, w.sample, w.replaced = t.matcher(s.At), i, false
		if w.compare(nil, t.root, parseCanonical(s.Reply)); w.replaced {
			flipped = append(flipped, i)
		}
	}
	found.erratic = persistent(flipped, len(samples))
	if len(w.all) > 0 && !found.erratic {
		found.varying = l.addVariations(probe, t.root, w.all, len(samples), chosen)
	}
	return found
}

// scanTrustedReply counts the paths of a trusted reply, and masks what is noise even if it never varied: clock
// times and minified names.
func (l *learner) scanTrustedReply(probe int, t *Template, samples int) {
	if len(t.clock.requestDates) > 0 {
		l.offsets.dated++
	}
	seen := map[string]bool{}
	t.root.walk(nil, func(at path, n *node) {
		where := at.pattern()
		if l.leaves[where] += samples; !seen[where] {
			seen[where] = true
			l.samples[where] += samples
		}
		l.offsets.add(probe, t.clock, where, n.text)
		clock := &Mask{Kind: Clock, Path: where}
		for _, h := range t.rangesFor(clock, n) {
			t.apply(clock, n, h)
			l.addPresumedMask(*clock, n.text[h.from:h.to], "may come from the clock, and did not come from the input")
		}
		for _, h := range minifiedNames(n.text, nil) {
			l.addPresumedMask(Mask{Kind: Span, Path: where, Class: aMinifiedName}, n.text[h.from:h.to],
				"is a minifier's name in an error, and changes with each build")
		}
	})
}

// addPresumedMask adds, once for each path, a mask that needs no variation as evidence.
func (l *learner) addPresumedMask(m Mask, example, why string) {
	if key := (groupKey{kind: m.Kind, path: m.Path}); !l.presumedAt[key] {
		l.presumedAt[key] = true
		m.Why = quote(example) + " " + why
		l.presumed = append(l.presumed, m)
	}
}

// addVariations adds the variations of one probe to the evidence, and reports whether more than times vary.
func (l *learner) addVariations(probe int, root *node, all []*variation, samples, chosen int) bool {
	index := map[*node]int{}
	root.each(func(n *node) { index[n] = len(index) })
	slices.SortStableFunc(all, func(a, b *variation) int {
		return cmp.Or(index[a.value]-index[b.value], a.from-b.from)
	})
	varying := false
	for len(all) > 0 {
		run := all[:adjacentTokens(all)]
		all = all[len(run):]
		d := mergeAdjacent(run, samples)
		if from, to, ok := widenToBase64(d.value.text, d.from, d.to); ok && d.kind == Span {
			d.from, d.to, d.class = from, to, d.class.join(unbroken)
		}
		was := d.value.text[d.from:d.to]
		if !persistent(d.samples, samples) {
			l.sporadic = append(l.sporadic, sporadicVariation{d, probe, was})
			continue
		}
		varying = varying || d.class != aTime && d.class != sameInstant
		key := keyOf(d)
		key.counter = isMonotonic(d, was, chosen)
		g := l.evidenceFor(key)
		g.accessTime = g.accessTime || d.accessTime && len(run) == 1
		g.add(d, was, samples)
		g.probes[probe] = samples
		g.sites = append(g.sites, Site{probe, index[d.value], d.from, d.to})
		// What a flake changed on either side stays compared.
		for _, part := range run {
			if part.to <= d.from && part.from < d.from || part.from >= d.to && part.to > d.to {
				l.sporadic = append(l.sporadic, sporadicVariation{part, probe, part.value.text[part.from:part.to]})
			}
		}
	}
	return varying
}

// adjacentTokens counts the tokens at the start of all that follow one another.
func adjacentTokens(all []*variation) int {
	n := 1
	for n < len(all) && all[0].kind == Span && all[n].kind == Span && all[n].value == all[0].value &&
		all[n].from == all[n-1].to {
		n++
	}
	return n
}

// mergeAdjacent joins the variations of adjacent tokens into one, leaving out those at either end that differed
// only once.
func mergeAdjacent(run []*variation, samples int) *variation {
	if slices.ContainsFunc(run, func(d *variation) bool { return persistent(d.samples, samples) }) {
		for len(run) > 1 && len(run[0].samples) == 1 && !persistent(run[0].samples, samples) {
			run = run[1:]
		}
		for last := len(run) - 1; last > 0 && len(run[last].samples) == 1 &&
			!persistent(run[last].samples, samples); last-- {
			run = run[:last]
		}
	}
	if len(run) == 1 {
		return run[0]
	}
	d := *run[0]
	d.to, d.samples = run[len(run)-1].to, nil
	for _, part := range run {
		d.samples, d.class = append(d.samples, part.samples...), d.class.join(part.class)
	}
	slices.Sort(d.samples)
	d.samples, d.class = slices.Compact(d.samples), d.class.join(classOf(d.value.text[d.from:d.to]))
	return &d
}

// isMonotonic reports whether a number only ever moved one way, as a counter does.
// No band can hold it.
func isMonotonic(d *variation, was string, chosen int) bool {
	if d.class != aNumber || len(d.seen) != len(d.samples) {
		return false
	}
	at, _ := slices.BinarySearch(d.samples, chosen)
	var values []float64
	for _, s := range slices.Insert(slices.Clone(d.seen), at, was) {
		v, _ := parseNumber(s)
		values = append(values, v)
	}
	if slices.IsSorted(values) {
		return true
	}
	slices.Reverse(values)
	return slices.IsSorted(values)
}
