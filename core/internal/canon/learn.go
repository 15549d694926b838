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
}

// Learn finds the noise of a tool, given one or more samples of each of its
// probes in the order in which they were taken.
//
// A place is masked in one probe's reply when it keeps varying there, and in
// all replies when noise strikes it at random too often to be a flake. Times
// that may come from the clock are masked even if they never varied.
func Learn(probes [][]Sample) Noise {
	l := learner{groups: map[groupKey]*group{}, samples: map[string]int{}, leaves: map[string]int{}, presumedAt: map[groupKey]bool{}}
	noise := Noise{Wants: make([]int, len(probes))}
	for i, samples := range probes {
		if len(samples) == 0 {
			continue
		}
		noise.Wants[i] = typical(samples)
		found := l.study(i, samples, noise.Wants[i])
		if found.erratic {
			noise.Erratic = append(noise.Erratic, i)
		}
		if found.varying || found.erratic {
			noise.Varying = append(noise.Varying, i)
		}
	}
	noise.Masks = l.masks()
	return noise
}

// typical returns the sample that has most in common with the others.
func typical(samples []Sample) int {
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
		read(s.Reply).leaves(0, func(path uint64, leaf *node) {
			features[i] = append(features[i], path)
			for word := range words(leaf.text) {
				features[i] = append(features[i], mix(path, word))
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
	groups     map[groupKey]*group
	order      []*group
	presumed   []Mask
	presumedAt map[groupKey]bool
	// samples and leaves count, for each path, the chances that noise had there.
	samples, leaves map[string]int
	// strays holds the dissent that is not persistent in its own probe.
	strays []stray
	total  int
}

type stray struct {
	*dissent
	probe int
	was   string
}

type findings struct{ varying, erratic bool }

func (l *learner) study(probe int, samples []Sample, chosen int) findings {
	want := samples[chosen]
	t := NewTemplate(want, probe, nil)
	l.total += len(samples)
	l.survey(t, len(samples))
	w := witness{byPlace: map[place]*dissent{}}
	var found findings
	var flipped []int
	wanted := sync.OnceValue(func() string { return outcome(want.Reply) })
	for i, s := range samples {
		if bytes.Equal(s.Reply, want.Reply) {
			continue
		}
		if outcome(s.Reply) != wanted() {
			flipped = append(flipped, i)
			continue
		}
		w.matcher, w.sample, w.replaced = t.matcher(s.At), i, false
		if w.compare(nil, t.root, read(s.Reply)); w.replaced {
			flipped = append(flipped, i)
		}
	}
	found.erratic = persistent(flipped, len(samples))
	if len(w.all) > 0 && !found.erratic {
		found.varying = l.pool(probe, t.root, w.all, len(samples), chosen)
	}
	return found
}

// survey counts the paths of a trusted reply, and masks what is noise on its face.
func (l *learner) survey(t *Template, samples int) {
	seen := map[string]bool{}
	t.root.walk(nil, func(at path, n *node) {
		where := at.pattern()
		if l.leaves[where] += samples; !seen[where] {
			seen[where] = true
			l.samples[where] += samples
		}
		clock := &Mask{Kind: Clock, Path: where}
		for _, h := range t.holesFor(clock, n) {
			t.apply(clock, n, h)
			l.presume(*clock, n.text[h.from:h.to], "may come from the clock, and did not come from the input")
		}
		for _, h := range minifiedNames(n.text, nil) {
			l.presume(Mask{Kind: Span, Path: where, Class: aMinifiedName}, n.text[h.from:h.to], "is a minifier's name in an error, and changes with each build")
		}
	})
}

// presume adds, once for each path, a mask that needs no variation as evidence.
func (l *learner) presume(m Mask, example, why string) {
	if key := (groupKey{kind: m.Kind, path: m.Path}); !l.presumedAt[key] {
		l.presumedAt[key] = true
		m.Why = quote(example) + " " + why
		l.presumed = append(l.presumed, m)
	}
}

// pool files the dissent of one probe, and reports whether it varies in more than times.
func (l *learner) pool(probe int, root *node, all []*dissent, samples, chosen int) bool {
	index := map[*node]int{}
	root.each(func(n *node) { index[n] = len(index) })
	slices.SortStableFunc(all, func(a, b *dissent) int { return cmp.Or(index[a.value]-index[b.value], a.from-b.from) })
	varying := false
	for len(all) > 0 {
		run := all[:runLength(all)]
		all = all[len(run):]
		d := merge(run, samples)
		if from, to, ok := encodedText(d.value.text, d.from, d.to); ok && d.kind == Span {
			d.from, d.to, d.class = from, to, d.class.join(unbroken)
		}
		was := d.value.text[d.from:d.to]
		if !persistent(d.samples, samples) {
			l.strays = append(l.strays, stray{d, probe, was})
			continue
		}
		varying = varying || d.class != aTime && d.class != sameInstant
		key := keyOf(d)
		key.counter = rising(d, was, chosen)
		g := l.group(key)
		g.touched = g.touched || d.touched && len(run) == 1
		g.add(d, was, samples)
		g.probes[probe] = samples
		g.sites = append(g.sites, Site{probe, index[d.value], d.from, d.to})
		// What a flake touched on either side stays compared.
		for _, part := range run {
			if part.to <= d.from && part.from < d.from || part.from >= d.to && part.to > d.to {
				l.strays = append(l.strays, stray{part, probe, part.value.text[part.from:part.to]})
			}
		}
	}
	return varying
}

// runLength counts the tokens at the start of all that follow one another.
func runLength(all []*dissent) int {
	n := 1
	for n < len(all) && all[0].kind == Span && all[n].kind == Span && all[n].value == all[0].value && all[n].from == all[n-1].to {
		n++
	}
	return n
}

// merge joins a run of tokens into one place, less those at either end that
// departed only once.
func merge(run []*dissent, samples int) *dissent {
	if slices.ContainsFunc(run, func(d *dissent) bool { return persistent(d.samples, samples) }) {
		for len(run) > 1 && len(run[0].samples) == 1 && !persistent(run[0].samples, samples) {
			run = run[1:]
		}
		for last := len(run) - 1; last > 0 && len(run[last].samples) == 1 && !persistent(run[last].samples, samples); last-- {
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

// rising reports whether a number only ever moved one way, as a counter does.
// No band can hold it.
func rising(d *dissent, was string, chosen int) bool {
	if d.class != aNumber || len(d.seen) != len(d.samples) {
		return false
	}
	at, _ := slices.BinarySearch(d.samples, chosen)
	var values []float64
	for _, s := range slices.Insert(slices.Clone(d.seen), at, was) {
		v, _ := numeric(s)
		values = append(values, v)
	}
	if slices.IsSorted(values) {
		return true
	}
	slices.Reverse(values)
	return slices.IsSorted(values)
}
