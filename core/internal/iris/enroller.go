package iris

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"touchstone/core"
)

// Enroller is the script of an enrolment.
type Enroller struct {
	totals
	Enrolment
	library *Library
	// models holds the place in the library of each subject.
	models     []int
	histograms [][]*histogram
	// failures counts the replies set aside, by model. left counts the answers still needed.
	failures      []int
	left, planned int
}

// NewEnroller starts from base, the answers that are already at hand, and
// leaves it unchanged.
func NewEnroller(e Enrolment, base *Library, price Price) *Enroller {
	f := &Enroller{totals: totals{price: price}, Enrolment: e, library: &Library{Probes: slices.Clone(base.Probes)}}
	for _, m := range base.Models {
		m.Samples = maps.Clone(m.Samples)
		f.library.Models = append(f.library.Models, m)
	}
	for _, q := range e.Questions {
		if _, known := f.library.Probe(q.ID); !known {
			f.library.Probes = append(f.library.Probes, q.Probe)
		}
	}
	for _, subject := range e.Subjects {
		f.addSubject(subject)
	}
	f.planned, f.failures = f.left, make([]int, len(f.library.Models))
	for _, m := range f.library.Models {
		var row []*histogram
		for _, p := range f.library.Probes {
			row = append(row, newHistogram(p, m.Samples[p.ID].Texts))
		}
		f.histograms = append(f.histograms, row)
	}
	return f
}

// addSubject makes a place in the library for a model's answers, and counts those that it lacks.
func (f *Enroller) addSubject(subject Subject) {
	i := slices.Index(f.library.Labels(), subject.Label)
	if i < 0 {
		i = len(f.library.Models)
		f.library.Models = append(f.library.Models, Model{Label: subject.Label, Samples: map[string]Sample{}})
	}
	m := &f.library.Models[i]
	m.Endpoint = subject.Endpoint
	for _, q := range f.Questions {
		s := m.Samples[q.ID]
		s.System, s.MaxTokens, s.Sampling, s.Texts = q.System, q.MaxTokens, q.Sampling, slices.Clip(s.Texts)
		s.Reports, s.Shaping = slices.Clip(s.Reports), q.Shaping
		m.Samples[q.ID] = s
		f.left += max(f.Repeats-len(s.Texts), 0)
	}
	f.models = append(f.models, i)
}

// Library returns all that has been recorded.
func (f *Enroller) Library() *Library { return f.library }

// Quote returns the number of calls still to make, and the most that they can spend.
func (f *Enroller) Quote() (calls int, most core.Spend) {
	for _, q := range f.pendingQueries() {
		most.InputTokens += promptTokens(q.question.Request())
		most.OutputTokens += q.question.MaxTokens
	}
	most.Cost = f.price.cost(most.InputTokens, most.OutputTokens)
	return f.left, most
}

func (f *Enroller) done() bool { return f.left == 0 }

// answerCount is how many answers to a probe the library holds of a subject.
func (f *Enroller) answerCount(subject int, probe string) int {
	return len(f.library.Models[f.models[subject]].Samples[probe].Texts)
}

// wants reports whether the enrolment still needs an answer to q.
func (f *Enroller) wants(q query) bool { return f.answerCount(q.endpoint, q.question.ID) < f.Repeats }

// pendingQueries takes the models and the probes in turn, so that a change over time affects all alike
// and every endpoint is tried at the start.
func (f *Enroller) pendingQueries() []query {
	var pending []query
	for round := range f.Repeats {
		for i := range f.Questions {
			for subject := range f.Subjects {
				if f.answerCount(subject, f.Questions[i].ID) <= round {
					pending = append(pending, query{subject, &f.Questions[i], freeShape(uint64(i), round)})
				}
			}
		}
	}
	return pending
}

// Apply implements core.Fold.
func (f *Enroller) Apply(o core.Observation) {
	r := f.addObservation(o)
	asked := slices.IndexFunc(f.Questions, func(q Question) bool { return q.ID == o.Subject })
	if asked < 0 || o.Endpoint < 0 || o.Endpoint >= len(f.models) {
		return
	}
	q, place := &f.Questions[asked], f.models[o.Endpoint]
	f.failures[place] += r.Empty + r.Declined + r.Cached
	if o.Role != roleAnswer || r.Text == "" || !f.wants(query{endpoint: o.Endpoint, question: q}) {
		return
	}
	m := &f.library.Models[place]
	s := m.Samples[q.ID]
	if len(s.Texts) == 0 && !o.At.IsZero() {
		s.Date = o.At.UTC().Format(time.DateOnly)
	}
	s.add(r.Text, r.report())
	s.Capped = s.Capped || r.reached(q.MaxTokens)
	s.Used.Input, s.Used.Output = s.Used.Input+r.Input, s.Used.Output+r.Output
	m.Samples[q.ID], m.Served = s, withServed(m.Served, r.Reply)
	for _, h := range f.histograms[place] {
		if h.probe.ID == q.ID {
			h.bin(r.Text).Reference++
		}
	}
	f.left--
	f.last = &core.Answer{
		Endpoint: m.Endpoint, Probe: q.ID, Prompt: q.Prompt, Text: r.Text, Value: category(q.Probe, r.Text),
	}
}

// Snapshot implements core.Fold.
func (f *Enroller) Snapshot() core.Snapshot {
	e := &core.Enrolment{Library: f.Enrolment.Library, Spend: f.spend, Last: f.last}
	s := core.Snapshot{
		Step: f.step, Planned: f.step + f.left, Calls: f.calls, Done: f.done(), Notes: slices.Clip(f.Notes),
		Enrolment: e,
	}
	for _, p := range f.library.Probes {
		e.Probes = append(e.Probes, p.ID)
	}
	for i, m := range f.library.Models {
		model := core.EnrolledModel{
			Label: m.Label, Endpoint: m.Endpoint, Failures: f.failures[i], Served: m.Served,
			Fingerprint: views(f.histograms[i]),
		}
		for _, sample := range m.Samples {
			model.Answers += len(sample.Texts)
		}
		model.Planned = model.Answers
		if subject := slices.Index(f.models, i); subject >= 0 {
			for _, q := range f.Questions {
				model.Planned += max(f.Repeats-f.answerCount(subject, q.ID), 0)
			}
		}
		e.Models = append(e.Models, model)
		s.Notes = append(s.Notes, warnings(model)...)
	}
	switch {
	case s.Done:
		s.Reason = fmt.Sprintf("Enrolled %s in the library %s.", f.library.Summary(), e.Library)
	case f.stopped != "":
		s.Reason = fmt.Sprintf("Stopped with %d of %d answers, which are kept: %s.",
			f.planned-f.left, f.planned, f.stopped)
	default:
		s.Reason = fmt.Sprintf("Recording how %s answer: %d of %d answers so far.",
			listNames(f.subjectLabels()), f.planned-f.left, f.planned)
	}
	return s
}

func (f *Enroller) subjectLabels() []string {
	labels := make([]string, len(f.Subjects))
	for i, s := range f.Subjects {
		labels[i] = s.Label
	}
	return labels
}

// warnings says what makes a model's answers a poor reference.
func warnings(m core.EnrolledModel) []string {
	var notes []string
	if len(m.Served) > 1 {
		notes = append(notes, fmt.Sprintf("%s was served as %s. If these differ, pin one with ,provider=NAME.",
			m.Label, listNames(m.Served)))
	}
	if m.Failures > 0 {
		notes = append(notes, fmt.Sprintf("Empty or cached replies of %s were set aside: %d.", m.Label, m.Failures))
	}
	unread := 0
	for _, h := range m.Fingerprint {
		if last := len(h.Bins) - 1; last >= 0 && h.Bins[last].Value == unparsed {
			unread += h.Bins[last].Reference
		}
	}
	if 2*unread > m.Answers {
		notes = append(notes,
			fmt.Sprintf("Most answers of %s are not of the kind asked for, so they say little about it.", m.Label))
	}
	return notes
}
