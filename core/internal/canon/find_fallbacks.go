package canon

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"touchstone/core/internal/stats"
	"touchstone/core/internal/transcript"
)

const (
	// maxFallbacks bounds a tool's fallbacks, and maxStockSize the bytes of a stock reply.
	maxFallbacks = 4
	maxStockSize = 4 << 10
	// Past these shares of the replies, a blank or the stock replies together are the rule and no exception.
	maxBlankShare = 0.75
	maxStockShare = 0.5
	// severalProbes is how many show that a thing does not belong to one probe.
	severalProbes = 3
	// stockSamples bounds the replies that train a stock reply's masks.
	stockSamples = 128
)

// sampleID is a probe and one of its samples.
type sampleID [2]int

// form is a candidate for a fallback.
type form struct {
	Fallback
	// key is the stockKey of a stock reply.
	key    uint64
	hits   map[sampleID]bool
	first  sampleID
	probes map[int]bool
	// answers holds the different answers that it replaced.
	answers map[uint64]bool
	// obvious says that it differs from an answer in type or outcome, and not only as one value does from another.
	obvious bool
	// wavering counts the samples in which a value that is sometimes zero was neither that nor its usual self.
	wavering int
}

// fallbackFinder collects the forms that take the place of other replies to the same probe.
type fallbackFinder struct {
	probes [][]Sample
	// fullest is the sample of each probe that holds the most values.
	fullest []int
	byName  map[string]*form
	forms   []*form
}

// findFallbacks returns a tool's fallbacks, and which of them each sample is, if any.
func findFallbacks(probes [][]Sample) ([]Fallback, map[sampleID]*Fallback) {
	f := fallbackFinder{probes: probes, fullest: make([]int, len(probes)), byName: map[string]*form{}}
	for probe, samples := range probes {
		if slices.ContainsFunc(samples, func(s Sample) bool { return !bytes.Equal(s.Reply, samples[0].Reply) }) {
			f.scanProbe(probe)
		}
	}
	var blanks, stocks []*form
	stockShare := 0.0
	for _, c := range f.forms {
		switch share := f.share(c); {
		case c.Path != "" && share > 0 && share <= maxBlankShare:
			blanks = append(blanks, c)
		case c.Path == "" && share > 0 && share < maxStockShare:
			stocks, stockShare = append(stocks, c), stockShare+share
		}
	}
	if stockShare >= maxStockShare {
		stocks = nil
	}
	kept := slices.Concat(blanks, stocks)
	slices.SortStableFunc(kept, func(a, b *form) int { return len(b.hits) - len(a.hits) })
	var fallbacks []Fallback
	of := map[sampleID]*Fallback{}
	for _, c := range kept[:min(len(kept), maxFallbacks)] {
		if c.Path == "" {
			f.learnStock(c)
		}
		fallbacks = append(fallbacks, c.Fallback)
		for id := range c.hits {
			of[id] = &c.Fallback
		}
	}
	return fallbacks, of
}

// hit counts a sample as one of the named form, in place of an answer with the given hash.
func (f *fallbackFinder) hit(name string, id sampleID, answer uint64) *form {
	c := f.byName[name]
	if c == nil {
		c = &form{first: id, hits: map[sampleID]bool{}, probes: map[int]bool{}, answers: map[uint64]bool{}}
		f.byName[name], f.forms = c, append(f.forms, c)
	}
	c.hits[id], c.probes[id[0]], c.answers[answer] = true, true, true
	return c
}

// scanProbe notes the samples of a probe that are blank, or unlike another of its samples.
func (f *fallbackFinder) scanProbe(probe int) {
	samples := f.probes[probe]
	roots, most := make([]*node, len(samples)), 0
	for i, s := range samples {
		roots[i] = parseCanonical(s.Reply)
		values := 0
		roots[i].each(func(n *node) {
			if !n.isBlank() {
				values++
			}
		})
		if values > most {
			f.fullest[probe], most = i, values
		}
	}
	var rest []int
	for i := range samples {
		if !f.noteBlanks(sampleID{probe, i}, roots) {
			rest = append(rest, i)
		}
	}
	keys := make([]uint64, len(samples))
	for _, i := range rest {
		keys[i] = stockKey(samples[i], roots[i])
	}
	for _, i := range rest {
		other := slices.IndexFunc(rest, func(j int) bool { return keys[j] != keys[i] })
		if keys[i] == 0 || other < 0 {
			continue
		}
		other = rest[other]
		flipped := outcomeKey(samples[i].Reply) != outcomeKey(samples[other].Reply)
		if retyped := shape(roots[i]) != shape(roots[other]); flipped || sharesLittle(roots[i], roots[other]) {
			c := f.hit(fmt.Sprint(keys[i]), sampleID{probe, i}, roots[other].hash())
			c.key, c.obvious = keys[i], c.obvious || flipped || retyped
		}
	}
}

// noteBlanks counts a sample that leaves blank what its probe's fullest sample fills. It reports whether a blank
// is more than a zero or a false.
func (f *fallbackFinder) noteBlanks(id sampleID, roots []*node) bool {
	samples, fullest := f.probes[id[0]], f.fullest[id[0]]
	var blanks []blank
	findBlanks(nil, roots[fullest], roots[id[1]], func(b blank) { blanks = append(blanks, b) })
	if len(blanks) == 0 || outcomeKey(samples[id[1]].Reply) != outcomeKey(samples[fullest].Reply) {
		return false
	}
	i := slices.IndexFunc(blanks, func(b blank) bool { return b.got.kind != number && b.got.text != "false" })
	lead := blanks[max(i, 0)]
	c := f.hit(lead.path, id, lead.want.hash())
	c.Path, c.obvious = lead.path, c.obvious || i >= 0
	c.Name = fmt.Sprintf("%s at %s", strings.Replace(string(lead.got.appendJSON(nil)), `"[]"`, "[]", 1), lead.path)
	for _, b := range blanks {
		if !slices.Contains(c.Blanks, b.String()) {
			c.Blanks = append(c.Blanks, b.String())
		}
	}
	if i < 0 && slices.ContainsFunc(roots, func(root *node) bool {
		n := filledAt(root, lead.path)
		return n != nil && !equal(n, lead.want)
	}) {
		c.wavering++
	}
	return i >= 0
}

// stockKey is equal for replies that differ only in numbers, ids and words of the request. It is 0 for a
// transcript that cannot be a stock reply: a long one, an episode, or one with effects.
func stockKey(s Sample, root *node) uint64 {
	if len(s.Reply) > maxStockSize || len(root.kids) != 1 || len(root.kids[0].kids) != 1 ||
		root.kids[0].key != transcript.RepliesKey {
		return 0
	}
	asked, key := slices.Collect(words(string(s.Request))), shape(root)
	root.each(func(n *node) {
		scan(n.text, func(t token) {
			word := n.text[t.from:t.to]
			if t.class != "" && !strings.ContainsAny(word, "0123456789") && !slices.Contains(asked, word) {
				key = hashText(key, word)
			}
		})
	})
	return key
}

// shape digests the paths and types of a value's leaves.
func shape(root *node) (h uint64) {
	root.leaves(0, func(path uint64, leaf *node) { h = combineHashes(h, path+uint64(leaf.kind)) })
	return h
}

// sharesLittle reports whether a reply lacks most of the members and words of an answer.
func sharesLittle(reply, answer *node) bool {
	features := func(root *node) map[uint64]bool {
		all := map[uint64]bool{}
		root.leaves(0, func(path uint64, leaf *node) {
			if leaf.key == "type" && leaf.text == "text" {
				return
			}
			if leaf.key != "text" {
				all[path] = true
			}
			for word := range words(leaf.text) {
				all[hashText(path, word)] = true
			}
		})
		return all
	}
	has, wanted, shared := features(reply), features(answer), 0
	for feature := range wanted {
		if has[feature] {
			shared++
		}
	}
	return 2*shared < len(wanted)
}

// share returns how often a form came, among the replies that it could have replaced. It is 0 unless the form is
// too frequent for a flake, comes at random, and is more than one value of a random choice.
func (f *fallbackFinder) share(c *form) float64 {
	if len(c.hits) < severalProbes || len(c.probes) < min(severalProbes, len(f.probes)) ||
		!c.obvious && (len(c.answers) < severalProbes || 4*c.wavering > len(c.hits)) {
		return 0
	}
	type event struct {
		at  time.Time
		hit bool
	}
	var events []event
	for probe, samples := range f.probes {
		if len(samples) > 0 && (c.probes[probe] || f.canReplace(c, samples[f.fullest[probe]])) {
			for i, s := range samples {
				events = append(events, event{s.At, c.hits[sampleID{probe, i}]})
			}
		}
	}
	share := float64(len(c.hits)) / float64(len(events))
	if share < randomNoiseShare || stats.BinomialAtLeast(len(c.hits), len(events), flakeRate) >= significance {
		return 0
	}
	// A form that comes in long runs follows the server's state or zone, and has no rate to compare.
	slices.SortStableFunc(events, func(a, b event) int { return a.at.Compare(b.at) })
	switches := 0
	for i := 1; i < len(events); i++ {
		if events[i].hit != events[i-1].hit {
			switches++
		}
	}
	if atRandom := 2 * float64(len(c.hits)) * (1 - share); float64(switches) < atRandom/2 {
		return 0
	}
	return share
}

func (f *fallbackFinder) canReplace(c *form, s Sample) bool {
	if c.Path != "" {
		return c.CanReplace(s)
	}
	return stockKey(s, parseCanonical(s.Reply)) != c.key
}

// learnStock learns what varies within a stock reply, as if all its samples answered one probe.
func (f *fallbackFinder) learnStock(c *form) {
	var samples []Sample
	for probe := c.first[0]; probe < len(f.probes) && len(samples) < stockSamples; probe++ {
		for i, s := range f.probes[probe] {
			if c.hits[sampleID{probe, i}] {
				samples = append(samples, s)
			}
		}
	}
	noise := learnMasks([][]Sample{samples}, nil)
	c.Stock, c.Masks = &samples[noise.Wants[0]], noise.Masks
	said := &replies(parseCanonical(c.Stock.Reply))[0]
	if blocks := contentBlocks(said); len(blocks) > 0 && blocks[0].member("text") != nil {
		said = blocks[0].member("text")
	}
	text := said.text
	if !said.isLeaf() {
		text = string((&node{kind: said.kind, kids: said.kids}).appendJSON(nil))
	}
	c.Name = "the reply " + strings.ReplaceAll(quote(text), `\"`, `'`)
}

// withoutFallbacks returns the samples of a probe that train its masks: its answers, and those with blanks once
// they are refilled. It also returns the trusted sample, by its place among those and among all.
func withoutFallbacks(probe int, all []Sample, of map[sampleID]*Fallback) (kept []Sample, chosen, want int) {
	var answers []Sample
	var places []int
	for i, s := range all {
		if of[sampleID{probe, i}] == nil {
			answers, places = append(answers, s), append(places, i)
		}
	}
	if len(answers) == 0 || len(answers) == len(all) {
		want = mostTypical(all)
		return all, want, want
	}
	want = places[mostTypical(answers)]
	trusted := parseCanonical(all[want].Reply)
	for i, s := range all {
		if i == want {
			chosen = len(kept)
		}
		if f := of[sampleID{probe, i}]; f != nil && f.Stock != nil {
			continue
		} else if f != nil {
			root := parseCanonical(s.Reply)
			f.refill(trusted, root)
			s.Reply = root.appendJSON(nil)
		}
		kept = append(kept, s)
	}
	return kept, chosen, want
}
