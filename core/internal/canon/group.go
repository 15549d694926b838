package canon

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"touchstone/core/internal/stats"
)

// groupKey names the places, in any probe, that are taken to be the same.
type groupKey struct {
	kind        MaskKind
	path, label string
	member      string
	isMember    bool
	// numbers sets quantities apart from other text.
	// counter sets apart those that only ever moved one way.
	numbers, counter bool
}

func keyOf(d *dissent) groupKey {
	return groupKey{d.kind, d.path, d.label, d.member, d.isMember, d.class == aNumber, false}
}

// group is the evidence for one mask.
type group struct {
	groupKey
	sites []Site
	// probes gives the samples of each probe that has a site.
	probes map[int]int
	// absorbed means that a band over all replies has taken its place.
	absorbed bool
	class    class
	// departed counts the samples that differed, of asked.
	departed, asked int
	was, became     string
	// moves holds each trusted number with how far a sample was from it.
	moves []move
	// touched marks a time of last use, which any probe may meet in either state.
	touched bool
}

type move struct{ size, by float64 }

func (l *learner) group(key groupKey) *group {
	g := l.groups[key]
	if g == nil {
		g = &group{groupKey: key, probes: map[int]int{}}
		l.groups[key] = g
		l.order = append(l.order, g)
	}
	return g
}

func (g *group) add(d *dissent, was string, asked int) {
	if g.departed == 0 && len(d.seen) > 0 {
		g.was, g.became = was, d.seen[0]
		if same := commonPrefix(g.was, g.became); same > longestQuote/2 {
			skip := same - longestQuote/4
			g.was, g.became = "…"+strings.ToValidUTF8(g.was[skip:], ""), "…"+strings.ToValidUTF8(g.became[skip:], "")
		}
	}
	g.departed, g.asked, g.class = g.departed+len(d.samples), g.asked+asked, g.class.join(d.class)
	if g.numbers {
		w, _ := numeric(was)
		for _, s := range d.seen {
			v, _ := numeric(s)
			g.moves = append(g.moves, move{math.Abs(w), math.Abs(v - w)})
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

// band fits a width to the moves, absolute or relative, whichever excuses less.
func (g *group) band() (absolute, relative float64, ok bool) {
	if len(g.moves) == 0 || g.counter {
		return 0, 0, false
	}
	sizes := make([]float64, len(g.moves))
	for i, m := range g.moves {
		if m.size >= 1<<53 {
			return 0, 0, false // too long for a float: an id, not a quantity
		}
		sizes[i], absolute, relative = m.size, max(absolute, m.by), max(relative, m.by/max(m.size, math.SmallestNonzeroFloat64))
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

func (g *group) mask(evidence string) Mask {
	m := Mask{Kind: g.kind, Path: g.path, Sites: g.sites, Class: g.class}
	example := fmt.Sprintf("%s, as from %s to %s", evidence, quote(g.was), quote(g.became))
	absolute, relative, banded := g.band()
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
		m.Kind, m.Relative, m.Why = Band, relative, fmt.Sprintf("moved %s; may move by %.2g%%", example, 100*relative)
	case banded:
		m.Kind, m.Absolute, m.Why = Band, absolute, fmt.Sprintf("moved %s; may move by %.3g", example, absolute)
	default:
		m.Why = fmt.Sprintf("changed %s; may be any %s", example, g.class)
	}
	return m
}

// longestQuote bounds the characters of an example.
const longestQuote = 40

func quote(s string) string {
	if runes := []rune(s[:min(len(s), 4*longestQuote+4)]); len(runes) > longestQuote {
		s = string(runes[:longestQuote]) + "…"
	}
	return strconv.Quote(s)
}

// masks turns the evidence into masks.
func (l *learner) masks() []Mask {
	masks := append(l.presumed, l.scattered()...)
	for _, g := range l.order {
		if g.absorbed {
			continue
		}
		m := g.mask(fmt.Sprintf("in %d of %d answers", g.departed, g.asked))
		if g.touched && m.Class == aTime {
			m.Sites, m.Label = nil, g.label
		}
		masks = append(masks, m)
	}
	return masks
}

const (
	// Noise that strikes at random is masked where it touches more than
	// scatteredShare of replies. Unless it stays within a band, or persists at
	// that place in other probes, it must also touch more than tolerableShare
	// of them in all: below that, counting it as self distance keeps more in sight.
	scatteredShare = 0.05
	tolerableShare = 0.25
)

// scattered masks, in all replies, the places where strays are too many to be
// flakes: tokens that bear one label, and failing that whole paths.
func (l *learner) scattered() []Mask {
	var kept, loose []Mask
	touched := map[[2]int]bool{}
	rest := l.strays
	for _, byLabel := range []bool{true, false} {
		keys, strays := sortStrays(rest, byLabel)
		rest = nil
		for _, key := range keys {
			m, hit, ok := l.scatter(key, strays[key])
			switch {
			case !ok:
				rest = append(rest, strays[key]...)
			case m.Kind == Band || m.Kind == Order || l.groups[key] != nil:
				kept = append(kept, m)
			default:
				loose = append(loose, m)
				for sample := range hit {
					touched[sample] = true
				}
			}
		}
	}
	if float64(len(touched)) < tolerableShare*float64(l.total) {
		return kept
	}
	return append(kept, loose...)
}

func sortStrays(all []stray, byLabel bool) ([]groupKey, map[groupKey][]stray) {
	var keys []groupKey
	strays := map[groupKey][]stray{}
	for _, s := range all {
		key := keyOf(s.dissent)
		// A label finds one token, so it cannot stand for a longer span.
		if !byLabel || s.class == unbroken || s.class == aLine || s.class == anyText {
			key.label = ""
		}
		if strays[key] == nil {
			keys = append(keys, key)
		}
		strays[key] = append(strays[key], s)
	}
	return keys, strays
}

// scatter returns the mask for a group of strays and the samples that they
// touched, if those are too many to be flakes.
func (l *learner) scatter(key groupKey, strays []stray) (Mask, map[[2]int]bool, bool) {
	g := &group{groupKey: key}
	hit := map[[2]int]bool{}
	for _, s := range strays {
		g.add(s.dissent, s.was, 0)
		for _, sample := range s.samples {
			hit[[2]int{s.probe, sample}] = true
		}
	}
	asked, known := l.samples[key.path], l.groups[key]
	if known != nil {
		// Probes in which the place is masked already had no chance to stray there.
		masked := maps.Clone(known.probes)
		for _, s := range strays {
			delete(masked, s.probe)
		}
		for _, samples := range masked {
			asked -= samples
		}
		g.moves, g.class, g.departed = append(g.moves, known.moves...), g.class.join(known.class), g.departed+known.departed
	}
	if float64(len(hit)) < scatteredShare*float64(asked) || stats.BinomialAtLeast(len(hit), asked, flakeRate) >= significance {
		return Mask{}, nil, false
	}
	if key.kind == Span && key.label == "" && !key.numbers {
		g.class = g.class.join(aLine)
	}
	m := g.mask(fmt.Sprintf("at random in %d of %d answers", len(hit), asked))
	m.Label = key.label
	if known != nil && m.Kind == Band {
		known.absorbed = true
	}
	if m.Kind == Span {
		m.Rate = min(1, float64(g.departed)/float64(l.leaves[key.path]))
	}
	return m, hit, true
}
