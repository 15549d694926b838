package canon

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"touchstone/core/internal/prose"
	"touchstone/core/internal/stats"
)

// groupKey identifies the locations, across probes, that are taken to be the same and share one mask.
type groupKey struct {
	kind        MaskKind
	path, label string
	member      string
	isMember    bool
	// numbers sets numbers apart from other text, and counter those that only ever moved one way.
	numbers, counter bool
}

func keyOf(d *variation) groupKey {
	return groupKey{d.kind, d.path, d.label, d.member, d.isMember, d.class == aNumber, false}
}

// maskEvidence is what the samples of all probes show for one mask.
type maskEvidence struct {
	groupKey
	sites []Site
	// probes counts the samples of each probe that has a site.
	probes map[int]int
	// superseded means that a band over all replies has taken its place.
	superseded bool
	class      class
	// differed counts the samples that differed, out of compared.
	differed, compared int
	was, became        string
	// moves holds each trusted number with how far a sample was from it.
	moves []numberChange
	// accessTime marks a time of last use, which any probe may meet in either state.
	accessTime bool
}

type numberChange struct{ size, by float64 }

// evidenceFor returns the evidence gathered for a possible mask, creating it on first use.
func (l *learner) evidenceFor(key groupKey) *maskEvidence {
	g := l.groups[key]
	if g == nil {
		g = &maskEvidence{groupKey: key, probes: map[int]int{}}
		l.groups[key] = g
		l.order = append(l.order, g)
	}
	return g
}

// add counts a variation whose trusted text is was, out of so many samples.
func (g *maskEvidence) add(d *variation, was string, asked int) {
	if g.differed == 0 && len(d.seen) > 0 {
		g.was, g.became = was, d.seen[0]
		if same := commonPrefix(g.was, g.became); same > longestQuote/2 {
			skip := same - longestQuote/4
			g.was, g.became = "…"+strings.ToValidUTF8(g.was[skip:], ""), "…"+strings.ToValidUTF8(g.became[skip:], "")
		}
	}
	g.differed, g.compared, g.class = g.differed+len(d.samples), g.compared+asked, g.class.join(d.class)
	if g.numbers {
		w, _ := parseNumber(was)
		for _, s := range d.seen {
			v, _ := parseNumber(s)
			g.moves = append(g.moves, numberChange{math.Abs(w), math.Abs(v - w)})
		}
	}
}

const (
	// widestBand is the largest move, as a share of the value, that counts as
	// jitter. A number that moves further may be any number.
	widestBand = 0.35
	// With manyMoves seen, the largest says enough to keep the band tight.
	manyMoves = 50
)

// fitBand returns a tolerance that covers the observed changes of a number, absolute or relative, whichever is tighter.
// ok is false for a counter, an id or changes that are too wide.
func (g *maskEvidence) fitBand() (absolute, relative float64, ok bool) {
	if len(g.moves) == 0 || g.counter {
		return 0, 0, false
	}
	sizes := make([]float64, len(g.moves))
	for i, m := range g.moves {
		if m.size >= 1<<53 {
			return 0, 0, false // too long for a float: an id, not a quantity
		}
		sizes[i], absolute = m.size, max(absolute, m.by)
		relative = max(relative, m.by/max(m.size, math.SmallestNonzeroFloat64))
	}
	slices.Sort(sizes)
	typical, margin := sizes[len(sizes)/2], 3.0
	if len(g.moves) >= manyMoves {
		margin = 1.5
	}
	if relative*typical < absolute {
		return 0, margin * relative, relative <= widestBand
	}
	return margin * absolute, 0, absolute <= widestBand*typical && !math.IsInf(margin*absolute, 0)
}

// mask returns the narrowest mask that covers the variation that was seen, with a reason for the user.
func (g *maskEvidence) mask(evidence string) Mask {
	m := Mask{Kind: g.kind, Path: g.path, Sites: g.sites, Class: g.class}
	example := fmt.Sprintf("%s, as from %s to %s", evidence, quote(g.was), quote(g.became))
	absolute, relative, banded := g.fitBand()
	switch {
	case g.isMember:
		m.Member, m.Why = &g.member, "came or went "+evidence
	case g.kind == Field:
		m.Why = "changed its type or length " + evidence
	case g.kind == Order:
		m.Why = "came in another order " + evidence
	case g.kind == Keys:
		m.Why = "had other keys " + evidence
	case banded && relative > 0:
		m.Kind, m.Relative = Band, relative
		m.Why = fmt.Sprintf("moved %s; may move by %s", example, prose.Percent(relative))
	case banded:
		m.Kind, m.Absolute, m.Why = Band, absolute, fmt.Sprintf("moved %s; may move by %.3g", example, absolute)
	default:
		m.Why = fmt.Sprintf("changed %s; may be any %s", example, g.class)
	}
	return m
}

// longestQuote bounds the characters of an example.
const longestQuote = 40

// quote returns s in quotes, cut to longestQuote characters.
func quote(s string) string {
	if runes := []rune(s[:min(len(s), 4*longestQuote+4)]); len(runes) > longestQuote {
		s = string(runes[:longestQuote]) + "…"
	}
	return strconv.Quote(s)
}

// masks turns the evidence into masks.
func (l *learner) masks() []Mask {
	masks := append(l.presumed, l.randomNoiseMasks()...)
	for _, g := range l.order {
		if g.superseded {
			continue
		}
		m := g.mask(fmt.Sprintf("in %d of %d answers", g.differed, g.compared))
		if g.accessTime && m.Class == aTime {
			m.Sites, m.Label = nil, g.label
		}
		masks = append(masks, m)
	}
	return masks
}

const (
	// Noise that appears at random is masked where it affects more than randomNoiseShare of replies. Unless it
	// stays within a band, or persists at that location in other probes, it must also affect more than
	// tolerableShare of them in all: below that, counting it as self distance leaves more of each reply compared.
	randomNoiseShare = 0.05
	tolerableShare   = 0.25
)

// randomNoiseMasks returns masks, for all replies, of the locations where sporadic variations are too many to
// be flakes. It tries tokens with one label first, and then whole paths.
func (l *learner) randomNoiseMasks() []Mask {
	var kept, loose []Mask
	affected := map[[2]int]bool{}
	rest := l.sporadic
	for _, byLabel := range []bool{true, false} {
		keys, sporadic := groupSporadic(rest, byLabel)
		rest = nil
		for _, key := range keys {
			m, hit, ok := l.randomNoiseMask(key, sporadic[key])
			switch {
			case !ok:
				rest = append(rest, sporadic[key]...)
			case m.Kind == Band || m.Kind == Order || l.groups[key] != nil:
				kept = append(kept, m)
			default:
				loose = append(loose, m)
				for sample := range hit {
					affected[sample] = true
				}
			}
		}
	}
	if float64(len(affected)) < tolerableShare*float64(l.total) {
		return kept
	}
	return append(kept, loose...)
}

// groupSporadic groups variations by location, and returns the keys in the order in which they were first seen.
func groupSporadic(all []sporadicVariation, byLabel bool) ([]groupKey, map[groupKey][]sporadicVariation) {
	var keys []groupKey
	sporadic := map[groupKey][]sporadicVariation{}
	for _, s := range all {
		key := keyOf(s.variation)
		// A label finds one token, so it cannot stand for a longer span.
		if !byLabel || s.class == unbroken || s.class == aLine || s.class == anyText {
			key.label = ""
		}
		if sporadic[key] == nil {
			keys = append(keys, key)
		}
		sporadic[key] = append(sporadic[key], s)
	}
	return keys, sporadic
}

// randomNoiseMask returns the mask for a group of sporadic variations and the samples that they affected, if
// those are too many to be flakes.
func (l *learner) randomNoiseMask(key groupKey, sporadic []sporadicVariation) (Mask, map[[2]int]bool, bool) {
	g := &maskEvidence{groupKey: key}
	hit := map[[2]int]bool{}
	for _, s := range sporadic {
		g.add(s.variation, s.was, 0)
		for _, sample := range s.samples {
			hit[[2]int{s.probe, sample}] = true
		}
	}
	asked, known := l.samples[key.path], l.groups[key]
	if known != nil {
		// Probes in which the location is masked already had no chance to vary sporadically there.
		masked := maps.Clone(known.probes)
		for _, s := range sporadic {
			delete(masked, s.probe)
		}
		for _, samples := range masked {
			asked -= samples
		}
		g.moves = append(g.moves, known.moves...)
		g.class, g.differed = g.class.join(known.class), g.differed+known.differed
	}
	if float64(len(hit)) < randomNoiseShare*float64(asked) ||
		stats.BinomialAtLeast(len(hit), asked, flakeRate) >= significance {
		return Mask{}, nil, false
	}
	if key.kind == Span && key.label == "" && !key.numbers {
		g.class = g.class.join(aLine)
	}
	m := g.mask(fmt.Sprintf("at random in %d of %d answers", len(hit), asked))
	m.Label = key.label
	if known != nil && m.Kind == Band {
		known.superseded = true
	}
	if m.Kind == Span {
		m.Rate = min(1, float64(g.differed)/float64(l.leaves[key.path]))
	}
	return m, hit, true
}
