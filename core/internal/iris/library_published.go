package iris

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/iris/published"
	"touchstone/core/internal/llm"
)

// Published makes a library of a published data set, and notes what it left out.
func Published(source string, set *published.Set, keep Selection) (l *Library, notes []string, err error) {
	l = &Library{}
	places, answered := map[string]int{}, map[string]bool{}
	for _, c := range set.Cells {
		if len(keep.Probes) > 0 && !slices.Contains(keep.Probes, c.Probe) {
			continue
		}
		if _, known := places[c.Model]; !known {
			if len(l.Models) == MaxModels {
				return nil, nil, fmt.Errorf("%s holds more than %d models", source, MaxModels)
			}
			places[c.Model] = len(l.Models)
			l.Models = append(l.Models, Model{Label: c.Model, Endpoint: source, Samples: map[string]Sample{}})
		}
		p := set.Probes[slices.IndexFunc(set.Probes, func(p feature.Probe) bool { return p.ID == c.Probe })]
		texts := slices.DeleteFunc(slices.Clone(c.Answers), p.OffFormat)
		l.Models[places[c.Model]].Samples[p.ID] = Sample{
			System: p.System, MaxTokens: p.MaxTokens, Date: set.Date,
			Sampling: llm.Sampling{Temperature: c.Temperature, Reasoning: published.Reasoning},
			Texts:    texts[:min(len(texts), cmp.Or(keep.Repeats, len(texts)))],
		}
		answered[p.ID] = true
	}
	if len(l.Models) == 0 {
		return nil, nil, core.WithRemedy(fmt.Errorf("%s holds no answers to those probes", source),
			"name a probe as TASK:LANGUAGE, such as "+set.Cells[0].Probe)
	}
	l.Probes = slices.DeleteFunc(slices.Clone(set.Probes), func(p feature.Probe) bool { return !answered[p.ID] })
	slices.SortFunc(l.Models, func(a, b Model) int { return strings.Compare(a.Label, b.Label) })
	notes = []string{fmt.Sprintf("%s is of %s.", source, cmp.Or(set.Date, "an unknown date")), publishedCaveat}
	if len(set.Unprompted) > 0 {
		notes = append(notes, fmt.Sprintf("Answers were left out for want of their prompts: %s.",
			listNames(set.Unprompted)))
	}
	return l, notes, nil
}

// publishedCaveat says how little a difference from published answers shows.
const publishedCaveat = "The reference is published data that someone else sampled. A refusal or a mismatch " +
	`means "not as then and there": a model may have been updated since, and another host may answer otherwise.`

// anyPublished reports whether some question comes from a published data set.
func anyPublished(questions []Question) bool {
	return slices.ContainsFunc(questions, func(q Question) bool { return q.Form != "" })
}

// notePublished marks a plan whose reference is a published data set.
func (p *Plan) notePublished() {
	if anyPublished(p.Questions) {
		p.Published, p.Notes = &core.Source{Name: p.Source, Date: p.Date}, append(p.Notes, publishedCaveat)
	}
}
