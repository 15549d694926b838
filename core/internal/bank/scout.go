package bank

import (
	"slices"

	"touchstone/core"
)

// ScoutCalls bounds the calls that [Scout] makes of one tool.
const ScoutCalls = 12

// maxScouted bounds the probes that Scout returns for one tool.
const maxScouted = 3

// Scout makes a few calls of each tool, and stops with a tool once a call has
// succeeded or sent a request. It returns each tool's best few probes, best
// first. Like [Search], it depends only on cfg and on the transcripts.
func Scout(cfg Config, ask Ask) (map[string][]Probe, error) {
	s := newSearch(cfg, ask)
	s.maxCalls = ScoutCalls
	wanted := s.wanted()
	if err := s.playUserProbes(wanted); err != nil {
		return nil, err
	}
	s.harvestResources()
	// The second round has the values that the first one harvested.
	for round, tries := range []int{2 * ScoutCalls / 3, ScoutCalls} {
		for i, t := range wanted {
			s.report(t, (float64(round)+float64(i)/float64(len(wanted)))/2)
			t.open(tries)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	best := make(map[string][]Probe, len(wanted))
	for _, t := range wanted {
		ranked := slices.Clone(t.candidates)
		slices.SortStableFunc(ranked, func(a, b *candidate) int { return b.worth() - a.worth() })
		best[t.name] = nil
		for _, c := range ranked[:min(len(ranked), maxScouted)] {
			best[t.name] = append(best[t.name], c.Probe)
		}
	}
	return best, nil
}

// worth orders candidates by how far into the tool they got.
func (c *candidate) worth() int {
	return 8*count(c.sent) + 4*count(c.Success) + 2*count(c.acted) + count(c.rank == 0)
}

// opened reports whether a call has succeeded or sent a request.
func (t *tool) opened() bool {
	return slices.ContainsFunc(t.candidates, func(c *candidate) bool { return c.Success || c.sent })
}

// open looks for a first call that gets past the tool's checks, until the tool
// has had so many calls. It tries the least that the schema allows, then all that
// it allows, and mends a call whose error points at some of its parameters.
func (t *tool) open(calls int) {
	for tries := 0; tries < 2*calls && t.calls < calls && !t.spent() && !t.opened(); tries++ {
		if n := len(t.candidates); n > 0 && tries%4 != 3 && t.mend(t.candidates[n-1]) {
			continue
		}
		g := t.tidyGenerator(nil, 1)
		g.optional = []optionals{noOptionals, allOptionals, someOptionals, noOptionals}[t.openings%4]
		g.harvesting = t.openings >= 2 && t.openings%3 != 1
		t.openings++
		t.tryFresh(g)
	}
}

// mend tries a failed call again with a change to the parameters that its error
// points at. It reports whether there was such a change to make.
func (t *tool) mend(failed *candidate) bool {
	if len(failed.suspects) == 0 {
		return false
	}
	g := t.tidyGenerator(nil, 1)
	g.suspects, g.harvesting = failed.suspects, t.rng.IntN(2) == 0
	arguments, ok := g.valid(func() any { return g.mended(flatten(g.rng, g.schema), failed.arguments()) })
	before := t.calls
	if ok {
		t.try(t.derive(failed, arguments, fromMutation), g.used)
	}
	return t.calls > before
}

func (t *tool) tryFresh(g *generator) {
	arguments, valid := g.arguments()
	t.try(Probe{Calls: []core.Call{t.call(arguments)}, Invalid: !valid, Source: fromFresh}, g.used)
}
