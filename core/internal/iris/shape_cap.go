package iris

import (
	"slices"

	"touchstone/core/internal/llm"
)

// A large cap is free only where the question's own cap stops nothing. Elsewhere it would let answers run on that were
// cut off at enrolment, and pay for them. So it is sent only once minUncapped answers have ended under the own cap, and
// none has reached it.
const minUncapped = 10

// capJudge is a Script that mixes large caps into its queries.
type capJudge interface {
	// capIsSlack reports whether a large cap would leave the answers to q as they are.
	capIsSlack(q query) bool
}

// withSoundCap returns q without its large cap, unless the script knows that it changes nothing.
func withSoundCap(script Script, q query) query {
	judge, ok := script.(capJudge)
	// Routers derive a budget for reasoning from the effort and the cap.
	hasEffort := q.question.Reasoning != "" && q.question.Reasoning != "none"
	q.free.LargeCap = q.free.LargeCap && ok && !hasEffort && judge.capIsSlack(q)
	return q
}

// reached reports whether an attempt at this answer reached the cap, or would have. Reasoning that uses the whole cap
// leaves an empty reply.
func (r record) reached(maxTokens int) bool {
	return r.Truncated || r.Empty > 0 || r.Reported.Output >= maxTokens
}

// endedUnder reports whether enough answers show that a cap stops none. Where no tokens were counted it goes by their
// bytes, of which a token has at least one. That is so cautious that one longer text in fifty is let pass.
func endedUnder(maxTokens int, texts []string, reports []llm.Report) bool {
	const longShare = 0.02
	long := 0
	for i, report := range padded(reports, len(texts)) {
		switch {
		case report.Output >= maxTokens:
			return false
		case report.Output == 0 && len(texts[i]) >= maxTokens:
			long++
		}
	}
	return len(texts) >= minUncapped && float64(long) <= longShare*float64(len(texts))
}

func (f *Enroller) capIsSlack(q query) bool {
	s := f.library.Models[f.models[q.endpoint]].Samples[q.question.ID]
	return !s.Capped && endedUnder(s.MaxTokens, s.Texts, s.Reports)
}

// capIsSlack goes by both sides, so that they are asked alike.
func (f *comparer) capIsSlack(q query) bool {
	probe := slices.IndexFunc(f.Questions, func(other Question) bool { return other.ID == q.question.ID })
	return !slices.ContainsFunc(f.rounds[:], func(r *round) bool {
		return r.capped[probe] || !endedUnder(q.question.MaxTokens, r.texts[probe], r.reports[probe])
	})
}

// capIsSlack goes by the enrolment alone, so that a suspect cannot turn large caps off.
func (f *auditor) capIsSlack(q query) bool {
	p := f.plan
	probe := slices.Index(p.Probes, q.question.ID)
	return probe >= 0 && !slices.Contains(p.Capped, q.question.ID) && !p.hidesReasoning() &&
		endedUnder(q.question.MaxTokens, p.Texts[probe][0], p.reports(probe, 0))
}

// hidesReasoning reports whether a plan that holds no counts expects more output than its texts explain.
func (p *Plan) hidesReasoning() bool {
	if p.hasCounts() {
		return false
	}
	const endTokens = 4
	most := 0
	for probe, count := range p.Counts {
		bytes := 0
		for _, text := range p.Texts[probe][0] {
			bytes += len(text) + endTokens
		}
		most += count * bytes / len(p.Texts[probe][0])
	}
	return p.Expected.OutputTokens > most
}

// keepCapped lists the probes whose cap stopped an answer of the claimed model.
func (p *Plan) keepCapped(claimed Model) {
	for _, id := range p.Probes {
		if claimed.Samples[id].Capped {
			p.Capped = append(p.Capped, id)
		}
	}
}
