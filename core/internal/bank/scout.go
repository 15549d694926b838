package bank

import (
	"slices"

	"touchstone/core"
)

// ScoutCalls bounds the calls that [Scout] makes of one tool.
const ScoutCalls = 12

// maxScouted bounds the probes that Scout returns for one tool.
const maxScouted = 3

// Scout makes a few calls of each tool, and stops with a tool once a call has succeeded or sent a request. It
// returns each tool's best few probes, best first. Like [Search], it depends only on cfg and on the
// transcripts.
func Scout(cfg Config, ask Ask) (map[string][]Probe, error) {
	s := newSearch(cfg, ask)
	s.maxCalls = ScoutCalls
	wanted := s.toolsNeedingBanks()
	if err := s.playUserProbes(wanted); err != nil {
		return nil, err
	}
	s.harvestResources()
	// The second round has the values that the first one harvested.
	for round, tries := range []int{2 * ScoutCalls / 3, ScoutCalls} {
		for i, t := range wanted {
			s.reportProgress(t, (float64(round)+float64(i)/float64(len(wanted)))/2)
			t.findWorkingCall(tries)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	best := make(map[string][]Probe, len(wanted))
	for _, t := range wanted {
		ranked := slices.Clone(t.played)
		slices.SortStableFunc(ranked, func(a, b *playedProbe) int { return b.progress() - a.progress() })
		best[t.name] = nil
		for _, c := range ranked[:min(len(ranked), maxScouted)] {
			best[t.name] = append(best[t.name], c.Probe)
		}
	}
	return best, nil
}

// progress scores how far into the tool's code the probe got.
func (c *playedProbe) progress() int {
	return 8*oneIf(c.usedNetwork) + 4*oneIf(c.Success) + 2*oneIf(c.hadEffect) + oneIf(c.rank == 0)
}

// hasWorkingCall reports whether a call has succeeded or sent a request.
func (t *toolSearch) hasWorkingCall() bool {
	return slices.ContainsFunc(t.played, func(c *playedProbe) bool { return c.Success || c.usedNetwork })
}

// findWorkingCall looks for a first call that gets past the tool's checks, until the tool has had so many
// calls. It tries the fewest arguments that the schema allows, then all of them, and repairs a call whose error
// points at some of its parameters.
func (t *toolSearch) findWorkingCall(calls int) {
	for tries := 0; tries < 2*calls && t.calls < calls && !t.mustStop() && !t.hasWorkingCall(); tries++ {
		if n := len(t.played); n > 0 && tries%4 != 3 && t.tryRepair(t.played[n-1]) {
			continue
		}
		g := t.ordinaryGenerator(nil, 1)
		g.optional = []optionals{noOptionals, allOptionals, someOptionals, noOptionals}[t.firstCallTries%4]
		g.preferHarvested = t.firstCallTries >= 2 && t.firstCallTries%3 != 1
		t.firstCallTries++
		t.tryGenerated(g)
	}
}

// tryRepair tries a failed call again with a change to the parameters that its error
// points at. It reports whether there was such a change to make.
func (t *toolSearch) tryRepair(failed *playedProbe) bool {
	if len(failed.blamed) == 0 {
		return false
	}
	g := t.ordinaryGenerator(nil, 1)
	g.toChange, g.preferHarvested = failed.blamed, t.rng.IntN(2) == 0
	arguments, ok := g.retryUntilValid(func() any {
		return g.repairedArguments(flatten(g.rng, g.schema), failed.arguments())
	})
	before := t.calls
	if ok {
		t.try(t.withArguments(failed, arguments, fromMutation), g.used)
	}
	return t.calls > before
}

// tryGenerated plays a single call with new arguments from g.
func (t *toolSearch) tryGenerated(g *generator) {
	arguments, valid := g.arguments()
	t.try(Probe{Calls: []core.Call{t.call(arguments)}, Invalid: !valid, Source: fromGenerator}, g.used)
}
