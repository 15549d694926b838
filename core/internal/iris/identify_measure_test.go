//go:build measure

package iris

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"touchstone/core"
)

// identifyTally counts the outcomes for some models. The last three are with the true model left out: another is
// named, one that is no near twin is, and that has a chance of at least likely.
type identifyTally struct{ first, named, misnamed, other, otherNoTwin, likelyOther proportion }

// TestMeasureIdentify enrolls half of each cell of the published data set, and answers from the other half.
func TestMeasureIdentify(t *testing.T) {
	whole := publishedSubset(t)
	tallies := measureIdentify(t, whole, splits(20), func(m int, nearTwin bool) []string {
		switch {
		case m%2 == 0:
			return []string{"all", "tuned on"}
		case nearTwin:
			return []string{"all", "held out"}
		}
		return []string{"all", "held out", "held out, with no near twin"}
	})
	if c := tallies["held out"]; c.named.rate() < 0.92 || c.otherNoTwin.rate() > 0.15 {
		t.Error("the held-out models miss a target: 92% named, and at most 15% of those left out taken for another")
	}
}

// TestMeasureNewModels does the same with the whole data set. Its suspects are the models that nothing was tuned on.
func TestMeasureNewModels(t *testing.T) {
	whole, seen := wholeDataSet(t)
	measureIdentify(t, whole, 1, func(m int, nearTwin bool) []string {
		switch {
		case slices.Contains(seen, whole.Models[m].Label):
			return nil
		case nearTwin:
			return []string{"new"}
		}
		return []string{"new", "new, with no near twin"}
	})
}

// measureIdentify runs each model on so many splits, and counts the outcomes in each of its groups.
func measureIdentify(
	t *testing.T, whole *Library, splits int, groupsOf func(m int, nearTwin bool) []string,
) map[string]identifyTally {
	const runsPerSplit = 3
	tallies := map[string]identifyTally{}
	for split := range uint64(splits) {
		rng := rand.New(rand.NewPCG(split, 13))
		enrolled, suspects := halveCells(whole, rng)
		withAll := identifiers(t, enrolled)
		lineup := withAll().(*identifier).lineup
		for m, suspect := range suspects {
			nearTwins := nearTwinsOf(lineup, suspect.Label)
			groups := groupsOf(m, len(nearTwins) > 1)
			if len(groups) == 0 || len(nearTwins) == 0 {
				continue
			}
			without := identifiers(t, &Library{
				Probes: enrolled.Probes, Models: slices.Delete(slices.Clone(enrolled.Models), m, m+1),
			})
			for range runsPerSplit {
				in := answerAll(withAll(), drawFrom(suspect, rng)).Identification
				out := answerAll(without(), drawFrom(suspect, rng)).Identification
				noTwin := out.Model != "" && !slices.Contains(nearTwins, out.Model)
				for _, group := range groups {
					tallies[group] = tallies[group].with(suspect.Label, in, out, noTwin)
				}
			}
		}
	}
	for _, group := range slices.Sorted(maps.Keys(tallies)) {
		c := tallies[group]
		t.Logf("%s: ranked first %v, named %v, a model that is not its twin named %v; "+
			"left out: another named %v, near twins apart %v, with a chance of 90%% %v",
			group, c.first, c.named, c.misnamed, c.other, c.otherNoTwin, c.likelyOther)
	}
	return tallies
}

// with counts one run with the true model in the library, and one with it left out.
func (c identifyTally) with(truth string, in, out *core.Identification, noTwin bool) identifyTally {
	c.first.add(in.Likeliest[0].Model == truth)
	c.named.add(in.Model == truth)
	c.misnamed.add(in.Model != truth && in.Model != "" && !slices.Contains(in.Twins, truth))
	c.other.add(out.Model != "")
	c.otherNoTwin.add(noTwin)
	c.likelyOther.add(noTwin && out.Likeliest[0].Share >= likely)
	return c
}

// nearTwinsOf lists a model and its near twins. It is empty if the lineup leaves the model out.
func nearTwinsOf(u *lineup, label string) (twins []string) {
	m := slices.Index(u.labels, label)
	for other, name := range u.labels {
		if other == m || m >= 0 && u.table.Separation(m, other) <= nearTwinSeparation {
			twins = append(twins, name)
		}
	}
	return twins
}

// halveCells splits every sample at random.
func halveCells(l *Library, rng *rand.Rand) (enrolled *Library, suspects []Model) {
	enrolled = &Library{Probes: l.Probes}
	for _, m := range l.Models {
		first, second := map[string]Sample{}, map[string]Sample{}
		for _, p := range l.Probes {
			s := m.Samples[p.ID]
			texts := slices.Clone(s.Texts)
			rng.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
			s.Texts = texts[:len(texts)/2]
			first[p.ID], second[p.ID] = s, Sample{Texts: texts[len(texts)/2:]}
		}
		enrolled.Models = append(enrolled.Models, Model{Label: m.Label, Samples: first})
		suspects = append(suspects, Model{Label: m.Label, Samples: second})
	}
	return enrolled, suspects
}

// drawFrom serves each of a model's answers once, in random order.
func drawFrom(m Model, rng *rand.Rand) func(probe string) string {
	orders := map[string][]int{}
	return func(probe string) string {
		texts := m.Samples[probe].Texts
		order, drawn := orders[probe]
		if !drawn {
			order = rng.Perm(len(texts))
		}
		if len(order) == 0 {
			return ""
		}
		orders[probe] = order[1:]
		return texts[order[0]]
	}
}
