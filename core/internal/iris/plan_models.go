package iris

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// isEnrolledOn reports whether the model has enough answers to a probe for a plan to use.
func (m Model) isEnrolledOn(p feature.Probe) bool { return len(m.Samples[p.ID].Texts) >= MinEnrolled }

// usableProbes returns the wanted probes with their variants, or all that the claimed model is enrolled on if none is
// named. It fails for one that the model is not enrolled on.
func usableProbes(l *Library, claimed Model, wanted []string) ([]feature.Probe, error) {
	var all, chosen []feature.Probe
	var ids []string
	for _, p := range l.Probes {
		if claimed.isEnrolledOn(p) {
			all, ids = append(all, p), append(ids, p.ID)
		}
	}
	if len(all) == 0 {
		return nil, core.WithRemedy(fmt.Errorf("%s has fewer than %d answers to every probe",
			claimed.Label, MinEnrolled), fmt.Sprintf("enroll more of them, with %s", remedy.Repeats))
	}
	for _, id := range wanted {
		if builtIn, err := feature.Lookup(id); err == nil && !slices.Contains(ids, id) {
			id = builtIn.ID
		}
		if !slices.Contains(ids, id) {
			return nil, core.WithRemedy(fmt.Errorf("%s is not enrolled on the probe %q", claimed.Label, id),
				"choose from "+strings.Join(ids, ", "))
		}
		for _, p := range all {
			if (p.ID == id || claimed.Samples[p.ID].VariantOf(p.ID) == id) && !slices.Contains(chosen, p) {
				chosen = append(chosen, p)
			}
		}
	}
	if len(wanted) == 0 {
		return all, nil
	}
	return chosen, nil
}

// candidatesOf returns the candidates, and the labels of those that are left out for answering too few of the probes.
// One that the user named is left out only if it answered none.
func candidatesOf(
	l *Library, o PlanOptions, probes []feature.Probe,
) (candidates []Model, unenrolled []string, err error) {
	for _, label := range o.Against {
		if label == o.Claimed {
			return nil, nil, core.WithRemedy(fmt.Errorf("%s is the claimed model, so it cannot be a candidate", label),
				fmt.Sprintf("leave it out of %s", remedy.Against))
		}
		if _, err := l.Model(label); err != nil {
			return nil, nil, err
		}
	}
	for _, m := range l.Models {
		switch {
		case m.Label == o.Claimed, len(o.Against) > 0 && !slices.Contains(o.Against, m.Label):
		case slices.ContainsFunc(probes, m.isEnrolledOn):
			candidates = append(candidates, m)
		default:
			unenrolled = append(unenrolled, m.Label)
		}
	}
	if len(o.Against) > 0 || len(candidates) == 0 {
		return candidates, unenrolled, nil
	}
	candidates, incomplete := withoutIncomplete(candidates, probes)
	return candidates, append(unenrolled, incomplete...), nil
}

// withoutIncomplete leaves out the models that would cost a plan too many probes, since it asks only those that all its
// models answered. It gives up at most a quarter of the probes that the fullest model answered.
func withoutIncomplete(models []Model, probes []feature.Probe) (kept []Model, leftOut []string) {
	answered := func(m Model, among []feature.Probe) []feature.Probe {
		return slices.DeleteFunc(slices.Clone(among), func(p feature.Probe) bool { return !m.isEnrolledOn(p) })
	}
	fullestFirst := slices.SortedStableFunc(slices.Values(models), func(a, b Model) int {
		return len(answered(b, probes)) - len(answered(a, probes))
	})
	shared := answered(fullestFirst[0], probes)
	most := len(shared)
	for _, m := range fullestFirst {
		if left := answered(m, shared); 4*len(left) >= 3*most {
			shared = left
		}
	}
	for _, m := range models {
		if len(answered(m, shared)) == len(shared) {
			kept = append(kept, m)
		} else {
			leftOut = append(leftOut, m.Label)
		}
	}
	return kept, leftOut
}

// addSharedProbes fills p with the models, and with the probes that all of them answered.
func (p *Plan) addSharedProbes(models []Model, probes []feature.Probe) error {
	for _, m := range models {
		p.Models = append(p.Models, m.Label)
	}
	for _, probe := range probes {
		if slices.ContainsFunc(models, func(m Model) bool { return !m.isEnrolledOn(probe) }) {
			continue
		}
		texts := make([][]string, len(models))
		for i, m := range models {
			texts[i] = m.Samples[probe.ID].Texts
		}
		p.Probes, p.Texts = append(p.Probes, probe.ID), append(p.Texts, texts)
		p.keepReports(probe.ID, models)
		p.Questions = append(p.Questions, models[0].Samples[probe.ID].question(probe))
	}
	if len(p.Probes) == 0 {
		return core.WithRemedy(errors.New("no probe was answered by all the candidates"),
			fmt.Sprintf("choose candidates with %s, or enroll them on a common probe", remedy.Against))
	}
	if left := len(probes) - len(p.Probes); left > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Left out, since some candidate was not enrolled on them: %s.",
			prose.Counted(left, "probe")))
	}
	return nil
}

// addOthers keeps the answers of the models that are not in the plan, but are enrolled on all its probes.
func (p *Plan) addOthers(l *Library) {
	for _, m := range l.Models {
		lacks := func(q Question) bool { return !m.isEnrolledOn(q.Probe) }
		if slices.Contains(p.Models, m.Label) || slices.ContainsFunc(p.Questions, lacks) {
			continue
		}
		if p.Others == nil {
			p.Others = make([][][]string, len(p.Probes))
		}
		for i, id := range p.Probes {
			p.Others[i] = append(p.Others[i], m.Samples[id].Texts)
		}
	}
}
