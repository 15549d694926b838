package iris

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/llm"
	"touchstone/core/internal/prose"
)

// round collects one endpoint's answers: counts says how many each probe needs, and texts holds those
// so far.
type round struct {
	endpoint  int
	questions []Question
	counts    []int
	seed      uint64
	texts     [][]string
	// reports holds what the reply of each text said about itself.
	reports [][]llm.Report
	// shapes holds the shape that each text was asked in, and capped marks the probes whose cap stopped an answer.
	shapes [][]llm.Shape
	capped []bool
	left   int
	// short marks a recording that ran out.
	short bool
	// empty, declined and cached count the replies that were set aside.
	empty, declined, cached int
}

func newRound(endpoint int, questions []Question, counts []int, seed uint64) *round {
	r := &round{
		endpoint: endpoint, questions: questions, counts: slices.Clone(counts), seed: seed,
		texts: make([][]string, len(counts)), reports: make([][]llm.Report, len(counts)),
		shapes: make([][]llm.Shape, len(counts)), capped: make([]bool, len(counts)),
	}
	for _, n := range counts {
		r.left += n
	}
	return r
}

// pendingProbe returns the index of the probe with this id if it still needs answers, or -1.
func (r *round) pendingProbe(id string) int {
	i := slices.IndexFunc(r.questions, func(q Question) bool { return q.ID == id })
	if i < 0 || len(r.texts[i]) >= r.counts[i] {
		return -1
	}
	return i
}

// addReply records an observation, and returns the index of the probe that it answers, or -1.
func (r *round) addReply(o core.Observation, reply record) int {
	r.empty, r.declined, r.cached = r.empty+reply.Empty, r.declined+reply.Declined, r.cached+reply.Cached
	i := r.pendingProbe(o.Subject)
	switch {
	case i < 0:
	case o.Role == roleSpent:
		r.left -= r.counts[i] - len(r.texts[i])
		r.counts[i], r.short = len(r.texts[i]), true
	case o.Role == roleAnswer && reply.Text != "":
		r.texts[i], r.left = append(r.texts[i], reply.Text), r.left-1
		r.reports[i] = append(r.reports[i], reply.report())
		r.shapes[i] = append(r.shapes[i], reply.Sent)
		r.capped[i] = r.capped[i] || reply.reached(r.questions[i].MaxTokens)
		return i
	}
	return -1
}

// answers returns how many answers the round has collected.
func (r *round) answers() (n int) {
	for _, texts := range r.texts {
		n += len(texts)
	}
	return n
}

// pendingQueries lists the queries still to send. Each probe's are spread evenly over the round, in an
// order that the endpoint cannot foresee and that a resumed run repeats.
func (r *round) pendingQueries() []query {
	type slot struct {
		query
		at float64
	}
	var slots []slot
	for i, count := range r.counts {
		rng := rand.New(rand.NewPCG(r.seed, ^uint64(i)))
		for n := range count {
			if at := (float64(n) + rng.Float64()) / float64(count); n >= len(r.texts[i]) {
				slots = append(slots, slot{query{endpoint: r.endpoint, question: &r.questions[i]}, at})
			}
		}
	}
	slices.SortFunc(slots, func(a, b slot) int { return cmp.Compare(a.at, b.at) })
	pending, asked := make([]query, len(slots)), r.answers()
	for i, s := range slots {
		pending[i] = s.query
		pending[i].free = freeShape(r.seed, asked+i)
	}
	return pending
}

// abstainIfManySetAside turns a "verified" into an abstention when so many replies were empty, declined or
// cached that a diluent could hide among them.
func (r *round) abstainIfManySetAside(f finding, epsilon float64) finding {
	const cachedShare, emptyShareOfEpsilon = 0.02, 0.25
	replies := float64(r.answers() + r.empty + r.declined + r.cached)
	switch {
	case f.verdict != core.Verified:
	case float64(r.cached) > cachedShare*replies:
		f.verdict = core.Abstained
		f.reason = fmt.Sprintf("No difference was found, but %d of %.0f replies came from a cache, "+
			"which hides who answers.", r.cached, replies)
	case float64(r.empty+r.declined) > emptyShareOfEpsilon*min(epsilon, DefaultEpsilon)*replies:
		f.verdict = core.Abstained
		what := "empty"
		if r.declined > 0 {
			what = "refusals, off format or empty"
		}
		f.reason = fmt.Sprintf("No difference was found, but %d of %.0f replies were %s, "+
			"and another model may have given those.", r.empty+r.declined, replies, what)
	}
	return f
}

// notes says what was irregular about a round.
func (r *round) notes(name string) []string {
	var notes []string
	if r.short {
		notes = append(notes,
			fmt.Sprintf("The recording %s ran out after %s.", name, prose.Counted(r.answers(), "answer")))
	}
	if r.empty+r.cached > 0 {
		notes = append(notes, fmt.Sprintf("Replies of %s that were set aside: %d empty, %d cached.",
			name, r.empty, r.cached))
	}
	if r.declined > 0 {
		notes = append(notes, fmt.Sprintf("Refusals and off-format answers of %s that were set aside: %d.",
			name, r.declined))
	}
	return notes
}
