package iris

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/iris/identity"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

const (
	// modelsRanked is how many models a snapshot ranks.
	modelsRanked = 10
	// enoughToName is the chance that a name needs, and majority the chance that "none of these" needs. A wrong name
	// does more harm than none.
	enoughToName, majority = 2.0 / 3, 0.5
	// likely is the chance below which a named model comes with a warning.
	likely = 0.9
	// Models that lie up to twinSeparation standard deviations apart are twins, which a result names together. Up to
	// nearTwinSeparation, the other is named in a note.
	twinSeparation, nearTwinSeparation = 2, 4
)

// identifier is the script of an identification. Each query depends on the answers before it, so only one is ever
// pending.
type identifier struct {
	totals
	*lineup
	search *identity.Search
	view   core.Identification
	// next is the question to ask, or -1 when the run is finished. bits is what it is expected to tell.
	next int
	bits float64
	// ranking holds the numbers of the models in view.Likeliest.
	ranking []int
	// offFormat counts the answers that could not be weighed.
	offFormat int
	found     finding
}

func newIdentifier(id Identification, u *lineup) *identifier {
	f := &identifier{totals: totals{price: id.Price}, lineup: u, search: u.table.NewSearch()}
	f.view = core.Identification{
		Library: id.Library, Endpoint: id.Endpoint, Models: len(u.labels), Sources: u.sources, Queries: id.Queries,
	}
	f.rank()
	f.chooseNext()
	return f
}

func (f *identifier) done() bool { return f.next < 0 || f.stopped != "" }

func (f *identifier) pendingQueries() []query { return []query{{question: &f.questions[f.next]}} }

func (f *identifier) wants(q query) bool {
	return f.next >= 0 && q.question.ID == f.questions[f.next].ID
}

// takesOffFormat has an answer that is off format logged as any other, so that the next query can try another probe.
func (*identifier) takesOffFormat() {}

// Apply implements core.Fold.
func (f *identifier) Apply(o core.Observation) {
	reply := f.addObservation(o)
	asked := slices.IndexFunc(f.questions, func(q Question) bool { return q.ID == o.Subject })
	switch {
	case f.next < 0 || asked < 0:
		return
	case o.Role == roleSpent:
		f.search.Retire(asked)
	case o.Role == roleAnswer:
		f.addAnswer(asked, reply)
	default:
		return
	}
	f.chooseNext()
}

// addAnswer weighs an answer. One that a published data set would have left out says nothing about its models.
func (f *identifier) addAnswer(asked int, reply record) {
	q := f.questions[asked]
	value := valueOf(q, reply.Text)
	switch number, known := f.numbers[asked][value]; {
	case q.OffFormat(reply.Text):
		f.offFormat++
		f.search.Retire(asked)
	case known:
		f.search.Add(asked, number)
	default:
		f.search.Add(asked, identity.Unseen)
	}
	f.rank()
	v := &f.view
	v.Clues = append(v.Clues, core.Clue{Probe: q.ID, Bits: f.bits, Value: value, Likeliest: v.Likeliest, None: v.None})
	v.Served = withServed(v.Served, reply.Reply)
	f.last = &core.Answer{Endpoint: v.Endpoint, Probe: q.ID, Prompt: q.Prompt, Text: reply.Text, Value: value}
}

// rank orders the likeliest models.
func (f *identifier) rank() {
	chances, none := f.search.Chances()
	order := make([]int, len(chances))
	for m := range order {
		order[m] = m
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(chances[b], chances[a]) })
	f.ranking, f.view.Likeliest, f.view.None = order[:min(len(order), modelsRanked)], nil, none
	for _, m := range f.ranking {
		f.view.Likeliest = append(f.view.Likeliest, core.ModelOdds{Model: f.labels[m], Share: chances[m]})
	}
}

// chooseNext picks the next question, or concludes when there is none.
func (f *identifier) chooseNext() {
	f.next, f.view.Next = -1, ""
	if len(f.view.Clues) < f.view.Queries {
		f.next, f.bits = f.search.Next()
	}
	if f.next < 0 {
		f.found = f.conclude()
		return
	}
	f.view.Next = f.questions[f.next].ID
}

// conclude names a model, or says why it names none. Naming is no verdict: only an audit verifies.
func (f *identifier) conclude() finding {
	v := &f.view
	best, answers := v.Likeliest[0], prose.Counted(len(v.Clues), "answer")
	abstain := func(format string, args ...any) finding {
		return finding{verdict: core.Abstained, reason: fmt.Sprintf(format, args...)}
	}
	separations := f.separations()
	twins, together := f.within(separations, twinSeparation)
	near, _ := f.within(separations, nearTwinSeparation)
	near = slices.DeleteFunc(near, func(label string) bool { return slices.Contains(twins, label) })
	switch {
	case len(v.Clues) == 0:
		return abstain("%s holds no answers to the probes of %s.", v.Endpoint, v.Library)
	case 2*f.offFormat >= len(v.Clues):
		return abstain("%d of %s were not of the kind asked for, so no model is named.", f.offFormat, answers)
	case len(twins) > 1 && together >= enoughToName:
		v.Model, v.Twins = best.Model, twins
		return finding{notes: f.namingNotes(near, together), reason: fmt.Sprintf(
			"It answers as %s does, or as %s, which the library cannot tell from it: a chance of %s after %s.",
			best.Model, strings.Join(twins[1:], " or "), prose.Percent(together), answers)}
	case best.Share >= enoughToName:
		v.Model = best.Model
		return finding{notes: f.namingNotes(near, best.Share), reason: fmt.Sprintf(
			"It answers as %s does: a chance of %s after %s.", best.Model, prose.Percent(best.Share), answers)}
	case v.None >= majority:
		return abstain("None of these: after %s, the chance is %s that it is not in the library %s. "+
			"The nearest is %s.",
			answers, prose.Percent(v.None), v.Library, best.Model)
	}
	found := abstain("%s did not settle it. The likeliest is %s, at %s.", answers, best.Model,
		prose.Percent(best.Share))
	found.notes = []string{f.askMore()}
	return found
}

// separations says how far each ranked model lies from the likeliest.
func (f *identifier) separations() []float64 {
	all := []float64{0}
	for _, m := range f.ranking[1:] {
		all = append(all, f.table.Separation(f.ranking[0], m))
	}
	return all
}

// within lists the ranked models whose separation is at most limit, with their chance together.
func (f *identifier) within(separations []float64, limit float64) (labels []string, together float64) {
	for i, odds := range f.view.Likeliest {
		if separations[i] <= limit {
			labels, together = append(labels, odds.Model), together+odds.Share
		}
	}
	return labels, together
}

// namingNotes says what naming a model does not show.
func (f *identifier) namingNotes(nearTwins []string, chance float64) []string {
	notes := []string{"A name is not a verification: a share of the answers may still come from another model, " +
		"and a close relative that is not enrolled can pass for this one."}
	if len(nearTwins) > 0 {
		notes = append(notes, fmt.Sprintf("The library can barely tell it from %s, which may be the source instead.",
			listNames(nearTwins)))
	}
	if chance < likely {
		notes = append(notes, f.askMore())
	}
	return notes
}

func (f *identifier) askMore() string {
	return fmt.Sprintf("More answers would make it surer: try %s.",
		remedy.Queries.With(min(2*f.view.Queries, MaxIdentifyQueries)))
}

// Snapshot implements core.Fold.
func (f *identifier) Snapshot() core.Snapshot {
	v := f.view
	v.Spend, v.Last, v.Clues = f.spend, f.last, slices.Clip(v.Clues)
	s := core.Snapshot{Step: f.step, Planned: f.step, Calls: f.calls, Done: f.done(), Identification: &v}
	s.Notes = slices.Concat(f.found.notes, f.notes)
	if f.offFormat > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Answers that were off format, and not weighed: %d.", f.offFormat))
	}
	switch {
	case f.next < 0:
		s.Verdict, s.Reason = f.found.verdict, f.found.reason
	case f.stopped != "":
		f.setStopped(&s, len(v.Clues), v.Queries)
	default:
		s.Planned, s.Reason = f.step+v.Queries-len(v.Clues), f.progressReason()
	}
	return s
}

// progressReason says what the answers so far point to.
func (f *identifier) progressReason() string {
	v := &f.view
	if len(v.Clues) == 0 {
		return fmt.Sprintf("Up to %s will show which of %s answers here, if any does.",
			prose.Counted(v.Queries, "short question"), prose.Counted(v.Models, "enrolled model"))
	}
	return fmt.Sprintf("After %s the likeliest model is %s at %s, and none of these is at %s.",
		prose.Counted(len(v.Clues), "answer"), v.Likeliest[0].Model, prose.Percent(v.Likeliest[0].Share),
		prose.Percent(v.None))
}
