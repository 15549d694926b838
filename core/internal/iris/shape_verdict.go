package iris

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/iris/exact"
	"touchstone/core/internal/llm"
	"touchstone/core/internal/stats"
	"touchstone/core/remedy"
)

// Nothing here decides a verdict: the test refuses a cheat on one shape, as a dilution or by its part.
// This only says where a refusal comes from, and what a "verified" does not cover.
const (
	// A refusal names a shape when the answers in it are less like the enrolled ones than the others are, by blameZ
	// standard errors, and the others stray at most blameRatio as far.
	blameZ     = 3.2
	blameRatio = 0.4
	// A shape counts as tried from this share of the answers on.
	triedShare = 0.2
)

// blame is one side of a trait, and how clearly the odd answers gather there.
type blame struct {
	trait
	has bool
	z   float64
}

func (b blame) description() string {
	_, description := b.side(b.has)
	return description
}

// shapeJudge is a judge whose own test may find the shape that is cheated on.
type shapeJudge interface{ blamedShape() blame }

func (j *exactJudge) blamedShape() blame { return j.takenShape }

// scored is how unlike the enrolled ones an answer is, with the shape of its request.
type scored struct {
	score float64
	shape llm.Shape
}

// split summarises the scores on one side of a trait, on the other, and on both.
func split(answers []scored, t trait, has bool) (side, rest, all stats.Moments) {
	for _, a := range answers {
		if all.Add(a.score, 1); t.in(a.shape) == has {
			side.Add(a.score, 1)
		} else {
			rest.Add(a.score, 1)
		}
	}
	return side, rest, all
}

// blameOf returns the shape in which the odd answers gather most clearly, by any of several kinds of score. Its z is
// zero if there is none.
func blameOf(kinds ...[]scored) (found blame) {
	for _, t := range traits {
		for _, has := range []bool{true, false} {
			b := blame{trait: t, has: has}
			if b.z = b.clearness(kinds); b.z >= blameZ && b.z > found.z {
				found = b
			}
		}
	}
	return found
}

// clearness returns by how many standard errors b's side scores above the other. It is zero if the other side is odd
// too, since the endpoint then differs in every shape.
func (b blame) clearness(kinds [][]scored) (z float64) {
	for _, answers := range kinds {
		side, rest, all := split(answers, b.trait, b.has)
		if side.N < 2 || rest.N < 2 {
			continue
		}
		if rest.Mean() > max(blameRatio*side.Mean(), blameZ*math.Sqrt(rest.Variance()/rest.N)) {
			return 0
		}
		if rest.Mean() <= blameRatio*side.Mean() {
			z = max(z, (side.Mean()-rest.Mean())/math.Sqrt(all.Variance()*(1/side.N+1/rest.N)+1e-9))
		}
	}
	return z
}

// textScores scores the answers of a round against enrolled texts, which are by probe and then by model.
func (r *round) textScores(enrolled [][][]string, seed uint64) []scored {
	probes, values := make([]exact.Probe, len(r.questions)), make([][]string, len(r.questions))
	for i, q := range r.questions {
		probes[i].Answers = make([][]string, len(enrolled[i]))
		if len(enrolled[i][0]) >= MinEnrolled {
			reducer := newAnswerReducer(q.Probe, enrolled[i], seed)
			probes[i], values[i] = reducer.enrolled, reducer.reduceAll(r.texts[i])
		}
	}
	var answers []scored
	for probe, scores := range exact.Unlikeness(probes, values) {
		for i, score := range scores {
			answers = append(answers, scored{score, r.shapes[probe][i]})
		}
	}
	return answers
}

// countScores scores an answer 1 if no enrolled reply to its probe counted the prompt as it did. It returns nothing
// unless most of the requests of some shape kept to those counts, since an honest gateway may add to every prompt.
func (r *round) countScores(enrolled func(probe int) []llm.Report) []scored {
	var answers []scored
	odd := 0.0
	for probe, reports := range r.reports {
		seen := map[int]bool{}
		for _, report := range enrolled(probe) {
			seen[report.Input] = true
		}
		delete(seen, 0)
		for i, report := range reports {
			if report.Input == 0 || len(seen) == 0 {
				continue
			}
			a := scored{shape: r.shapes[probe][i]}
			if !seen[report.Input] {
				a.score = 1
			}
			answers, odd = append(answers, a), odd+a.score
		}
	}
	if odd > (1-triedShare)*float64(len(answers)) {
		return nil
	}
	return answers
}

// sent counts the answers to requests that had a trait, or that lacked it.
func (r *round) sent(t trait, has bool) (n int) {
	for _, shape := range slices.Concat(r.shapes...) {
		if t.in(shape) == has {
			n++
		}
	}
	return n
}

// isShaped reports whether the requests differed in shape. Those to a recording do not.
func (r *round) isShaped() bool {
	return slices.ContainsFunc(traits, func(t trait) bool { return r.sent(t, true) > 0 && r.sent(t, false) > 0 })
}

// withBlame adds the shape that b names, if any, to a refusal and to a.
func (r *round) withBlame(f finding, b blame, a *core.Audit) finding {
	if b.z == 0 {
		return f
	}
	name, description := b.side(b.has)
	a.CheatedShape = name
	f.reason += fmt.Sprintf(" The difference lies in %s (%d of %d).", description, r.sent(b.trait, b.has), r.answers())
	return f
}

// withUntried adds the shapes that the round did not try to a "verified" and to a.
func (r *round) withUntried(f finding, a *core.Audit) finding {
	var descriptions, toEnroll []string
	for _, t := range traits {
		for _, has := range []bool{true, false} {
			if float64(r.sent(t, has)) >= triedShare*float64(r.answers()) {
				continue
			}
			name, description := t.side(has)
			a.UntriedShapes, descriptions = append(a.UntriedShapes, name), append(descriptions, description)
			if has && !t.free {
				toEnroll = append(toEnroll, name)
			}
		}
	}
	switch {
	case len(descriptions) == 0:
	case r.isShaped() && len(toEnroll) > 0:
		f.notes = append(f.notes, fmt.Sprintf("To try more shapes of request, enroll with %s.",
			remedy.Shape.With(strings.Join(toEnroll, ","))))
		fallthrough
	default:
		f.reason += " Not tried: " + strings.Join(descriptions, ", ") + "."
	}
	return f
}

// withShapes says in which shape a refused suspect differs, or in which a verified one was not asked.
func (f *auditor) withShapes(found finding) finding {
	r, p := f.rounds[suspect], f.plan
	switch {
	case found.verdict == core.Verified:
		return r.withUntried(found, &f.view)
	case found.verdict == core.Refused && r.isShaped():
		if j, ok := f.judge.(shapeJudge); ok && j.blamedShape().z > 0 {
			return r.withBlame(found, j.blamedShape(), &f.view)
		}
		counts := r.countScores(func(probe int) []llm.Report { return p.reports(probe, 0) })
		return r.withBlame(found, blameOf(r.textScores(p.Texts, p.Seed), counts), &f.view)
	}
	return found
}

// withShapes says in which shape two endpoints differ. Either may be the one that treats it apart.
func (f *comparer) withShapes(found finding) finding {
	var clearest blame
	var where *round
	for side, r := range f.rounds {
		if found.verdict != core.Refused || !r.isShaped() {
			continue
		}
		other := f.rounds[1-side]
		enrolled := make([][][]string, len(other.texts))
		for probe, texts := range other.texts {
			enrolled[probe] = [][]string{texts}
		}
		if b := blameOf(r.textScores(enrolled, f.Seed)); b.z > clearest.z {
			clearest, where = b, r
		}
	}
	if where == nil {
		return found
	}
	return where.withBlame(found, clearest, &f.view)
}
