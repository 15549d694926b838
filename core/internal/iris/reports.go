package iris

import (
	"slices"

	"touchstone/core/internal/llm"
)

// add appends an answer. Reports stays empty until some reply reports something, and then has one entry a text.
func (s *Sample) add(text string, report llm.Report) {
	if report != (llm.Report{}) || len(s.Reports) > 0 {
		s.Reports = append(s.reports(), report)
	}
	s.Texts = append(s.Texts, text)
}

// reports returns one report for each text. It is zero where nothing was kept.
func (s Sample) reports() []llm.Report { return padded(s.Reports, len(s.Texts)) }

// padded returns exactly n reports, and never changes reports in place.
func padded(reports []llm.Report, n int) []llm.Report {
	if len(reports) >= n {
		return reports[:n]
	}
	return append(slices.Clip(reports), make([]llm.Report, n-len(reports))...)
}

// reports returns one report for each of Texts[probe][model]. It is zero where nothing was kept.
func (p *Plan) reports(probe, model int) []llm.Report {
	var kept []llm.Report
	if len(p.Reports[p.Probes[probe]]) > model {
		kept = p.Reports[p.Probes[probe]][model]
	}
	return padded(kept, len(p.Texts[probe][model]))
}

// keepReports copies what the models' replies to a probe reported, but for their ids, which an audit has no use for.
func (p *Plan) keepReports(probe string, models []Model) {
	byModel, found := make([][]llm.Report, len(models)), false
	for i, m := range models {
		byModel[i] = slices.Clone(m.Samples[probe].Reports)
		for j := range byModel[i] {
			byModel[i][j].ID, found = "", true
		}
	}
	if !found {
		return
	}
	if p.Reports == nil {
		p.Reports = map[string][][]llm.Report{}
	}
	p.Reports[probe] = byModel
}

// describeReference sets the source and date of the claimed model's answers to the plan's probes.
func (p *Plan) describeReference(claimed Model) {
	p.Source = claimed.Endpoint
	for _, id := range p.Probes {
		if date := claimed.Samples[id].Date; date != "" && (p.Date == "" || date < p.Date) {
			p.Date = date
		}
	}
}

// hasCounts reports whether any enrolled reply of the claimed model counted its tokens.
func (p *Plan) hasCounts() bool {
	for probe := range p.Probes {
		if slices.ContainsFunc(p.reports(probe, 0), func(r llm.Report) bool { return r.Counts != llm.Counts{} }) {
			return true
		}
	}
	return false
}
