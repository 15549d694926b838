//go:build measure

package iris

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"touchstone/core"
	"touchstone/core/internal/iris/identity"
	"touchstone/core/internal/iris/published"
)

// identifyTally counts the outcomes for some models, with the true model enrolled and with it left out.
type identifyTally struct{ runs, first, named, misnamed, twins, other, otherNoTwin int }

// TestMeasureIdentify enrolls half of each cell of the published data set, and answers from the other half.
func TestMeasureIdentify(t *testing.T) {
	const splits, runsPerSplit = 6, 3
	dir := os.Getenv("TOUCHSTONE_ANSWERS")
	if dir == "" {
		t.Skip("TOUCHSTONE_ANSWERS names no folder")
	}
	set, err := published.Read(filepath.Join(dir, "published-distributions.json.gz"),
		filepath.Join(dir, "published-prompts.json"))
	if err != nil {
		t.Fatal(err)
	}
	whole, _, err := Published("published", set, Selection{})
	if err != nil {
		t.Fatal(err)
	}
	var tallies [4]identifyTally
	for split := range uint64(splits) {
		rng := rand.New(rand.NewPCG(split, 13))
		enrolled, suspects := halveCells(whole, rng)
		withAll := identifiers(t, enrolled)
		table := withAll().(*identifier).table
		for m, suspect := range suspects {
			without := identifiers(t, &Library{
				Probes: enrolled.Probes, Models: slices.Delete(slices.Clone(enrolled.Models), m, m+1),
			})
			tally := &tallies[m%2+2*oneIf(hasNearTwin(table, m, len(suspects)))]
			for range runsPerSplit {
				tally.addEnrolled(answerAll(withAll(), drawFrom(suspect, rng)).Identification, suspect.Label)
				other := slices.Index(whole.Labels(), answerAll(without(), drawFrom(suspect, rng)).Identification.Model)
				if other >= 0 {
					tally.other++
					tally.otherNoTwin += oneIf(table.Separation(m, other) > nearTwinSeparation)
				}
			}
		}
	}
	heldOut := tallies[1].plus(tallies[3])
	for name, c := range map[string]identifyTally{
		"tuned on": tallies[0].plus(tallies[2]), "held out": heldOut, "held out, with no near twin": tallies[1],
	} {
		share := func(n int) float64 { return float64(n) / float64(c.runs) }
		t.Logf("%s, %d runs: ranked first %.3f, named %.3f, another named %.3f, twins %.3f; "+
			"left out: another named %.3f, twins apart %.3f", name, c.runs,
			share(c.first), share(c.named), share(c.misnamed), share(c.twins), share(c.other), share(c.otherNoTwin))
	}
	if c := heldOut; 100*c.named < 92*c.runs || 100*c.otherNoTwin > 15*c.runs {
		t.Error("the held-out models miss a target: 92% named, and at most 15% of those left out taken for another")
	}
}

func (c *identifyTally) addEnrolled(id *core.Identification, truth string) {
	c.runs++
	c.first += oneIf(id.Likeliest[0].Model == truth)
	c.named += oneIf(id.Model == truth)
	c.misnamed += oneIf(id.Model != truth && id.Model != "")
	c.twins += oneIf(slices.Contains(id.Twins, truth))
}

func (c *identifyTally) plus(d identifyTally) identifyTally {
	return identifyTally{
		c.runs + d.runs, c.first + d.first, c.named + d.named, c.misnamed + d.misnamed, c.twins + d.twins,
		c.other + d.other, c.otherNoTwin + d.otherNoTwin,
	}
}

func hasNearTwin(table *identity.Table, m, models int) bool {
	for other := range models {
		if other != m && table.Separation(m, other) <= nearTwinSeparation {
			return true
		}
	}
	return false
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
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
