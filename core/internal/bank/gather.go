package bank

import (
	"cmp"
	"slices"

	"touchstone/core"
)

// How many played probes a tool needs, unless Config.Exact asks for a full bank.
const (
	// minWorking probes that work nearly always meet a behaviour that shows on a
	// tenth of inputs: 0.9^48 is under 1%.
	minWorking = 48
	// minStateful is for a tool that works on files or other state, whose
	// replies show less of what it does.
	minStateful = 128
	// minProbesWithNothingNew is how many probes in a row must show nothing new before a search ends.
	minProbesWithNothingNew = 24
	// A tool none of whose calls works is given up after so many probes that show nothing new: few if the arguments
	// seem not to matter, and more if errors point at them. Its bank has about failingBankSize probes.
	giveUpAfter, giveUpAfterIfBlamed = 32, 128
	failingBankSize                  = 16
	// fewInvalid is how many schema-invalid probes a small bank has.
	fewInvalid = 2
)

// tryNewOrMutated tries one new single call, or one derived from an earlier probe.
func (t *toolSearch) tryNewOrMutated() {
	if t.mustStop() {
		return
	}
	parents, chance := t.workingParents, 0.45
	switch {
	case len(t.workingParents) == 0:
		// An error that is new may be a step nearer to a success.
		parents, chance = t.failingParents, 0.5
	case t.working < t.errors:
		chance = 0.7
	case len(t.failingParents) > 0 && 4*t.errors < t.working && !t.isAPIWrapper() && t.rng.IntN(2) == 0:
		parents, chance = t.failingParents, 1
	}
	if len(parents) > 0 && t.rng.Float64() < chance {
		t.tryMutation(pick(t.rng, parents))
		return
	}
	g := t.ordinaryGenerator(nil, 0.1+0.5*float64(oneIf(len(t.ordinarySuccesses) < maxParents/4)))
	g.preferHarvested = len(t.ordinarySuccesses) < maxParents/4 && t.errors > t.working && t.rng.IntN(2) == 0
	t.tryGenerated(g)
}

// tryMutation tries a parent's episode with the call under test mutated.
func (t *toolSearch) tryMutation(parent *playedProbe) {
	g := t.newGenerator(t.search.earlierValuesOf(parent.Calls[:parent.Focus]))
	g.toChange, g.repairing = parent.blamed, true
	g.preferHarvested = len(t.ordinarySuccesses) == 0 && t.rng.IntN(2) == 0
	if arguments, ok := g.mutation(parent.arguments()); ok {
		t.try(t.withArguments(parent, arguments, fromMutation), g.used)
	} else {
		t.repeatsInARow++
	}
}

// withArguments returns parent's episode with other arguments for the call under test.
func (t *toolSearch) withArguments(parent *playedProbe, arguments object, source string) Probe {
	calls := slices.Clone(parent.Calls)
	calls[parent.Focus] = t.call(arguments)
	return Probe{Calls: calls, Focus: parent.Focus, Source: source}
}

// gatherProbes plays probes until there are enough for a bank and new behaviour
// has stopped coming.
func (t *toolSearch) gatherProbes(progress func(float64)) {
	swept, done := false, 0.0
	t.repeatsInARow, t.gathering = 0, true
	defer func() { t.gathering = false }()
	t.tryInvalidArguments()
	for !t.mustStop() && t.repeatsInARow < maxRepeats {
		done = max(done, min(float64(len(t.played))/float64(t.targetSize()), 1))
		progress(done)
		if !swept && len(t.baseProbes()) > 0 {
			swept = true
			t.tryOptions()
			t.tryAwkwardValues()
			t.tryErrorStatuses()
		}
		if t.hasEnoughProbes() {
			break
		}
		switch roll := t.rng.Float64(); {
		case roll < t.episodeShare():
			t.tryEpisode()
		case 1-roll < t.repeatShare():
			t.tryTwice()
		default:
			t.tryNewOrMutated()
		}
	}
	progress(1)
}

// settled reports whether gathering can end because the caller needs no more probes of the tool. It first gets
// enough successes to count as reached, and more if it sets up other tools.
func (t *toolSearch) settled() bool {
	enough := 5
	if len(t.readers) > 0 {
		enough = maxParents / 4
	}
	settled := t.search.cfg.Settled
	return t.gathering && settled != nil && len(t.ordinarySuccesses) >= enough && settled(t.name)
}

// targetSize returns the size of bank that the tool needs, judging by what has been seen of it.
func (t *toolSearch) targetSize() int {
	size := t.search.cfg.Size
	switch {
	case t.search.cfg.Exact:
		return size
	case t.isAPIWrapper():
		return min(size, minWorking)
	case t.repliesVary(), t.hasHiddenState(), len(t.setUps) > 0:
		return size
	case t.writesFiles, t.worksOnSeedFiles:
		return min(size, minStateful)
	}
	return min(size, minWorking)
}

// repliesVary reports whether the tool's replies vary with its input by more than
// an echo. Each further input may then be the one that a later version gets wrong.
func (t *toolSearch) repliesVary() bool { return len(t.replies) >= max(2*variedReplies, t.working/8) }

// alwaysFails reports whether no call works, and errors have long been the same.
func (t *toolSearch) alwaysFails() bool {
	patience := giveUpAfter
	if t.errorBlamedParameter || len(t.setUps) > 0 {
		patience = giveUpAfterIfBlamed
	}
	return t.working == 0 && len(t.played)-t.lastNew >= min(patience, 2*t.search.cfg.Size)
}

// hasEnoughProbes reports whether the search for this tool's bank can end.
func (t *toolSearch) hasEnoughProbes() bool {
	size, goal, have := t.search.cfg.Size, t.targetSize(), len(t.played)
	quiet := have - t.lastNew
	// Lone calls that make hidden state show little, and do not count.
	if t.hasHiddenState() {
		have -= t.singleCalls * 3 / 4
	}
	switch {
	case t.alwaysFails(), have >= 2*size+32:
		return true
	case len(t.setUps) > 0 && t.episodeShare() > 0 &&
		!slices.ContainsFunc(t.played, (*playedProbe).worksOnWhatWasSetUp):
		return false
	case goal < size && have < size:
		return have >= goal && t.working >= max(minWorking, goal/2) && quiet >= max(minProbesWithNothingNew, goal/4)
	}
	balanced := 2*t.working >= goal && (t.errors == 0 || t.errors >= errorQuota(goal) || t.isAPIWrapper())
	return have >= size && balanced && (quiet > size/8 || have >= size+size/4)
}

// tryAwkwardValues tries edge-case values in each parameter, the likeliest to matter first, up to a third of the bank.
// It varies the working call that needs least set-up and has most parameters, and other calls for the parameters that
// this one lacks.
func (t *toolSearch) tryAwkwardValues() {
	fullest := slices.MinFunc(t.baseProbes(), func(a, b *playedProbe) int {
		return cmp.Or(len(a.Calls)-len(b.Calls), parameterCount(b)-parameterCount(a))
	})
	bases := []*playedProbe{fullest}
	for _, name := range sortedKeys(t.workingCallWith) {
		if t.declared[name] && !slices.Contains(bases, t.workingCallWith[name]) {
			bases = append(bases, t.workingCallWith[name])
		}
	}
	changes, names := t.newGenerator(nil).awkwardReplacements(bases)
	room := t.search.cfg.Size/3 + 1
	if t.isAPIWrapper() && !t.search.cfg.Exact {
		room = min(room, max(minWorking/2, 2*names))
	}
	for _, c := range changes {
		arguments := withLeaf(c.base.arguments(), c.index, c.value).(object)
		// An earlier value may just have shown that great numbers are slow.
		if t.unanswered > 0 && slices.ContainsFunc(leavesOf(arguments), t.exceedsMaxMagnitude) ||
			!t.schema.accepts(arguments) {
			continue
		}
		p := t.withArguments(c.base, arguments, fromAwkward)
		if t.hasHiddenState() {
			p.Calls = t.appendReadBack(p.Calls[:p.Focus+1], t)
		}
		t.try(p, nil)
		if room--; room == 0 {
			break
		}
	}
	t.repeatsInARow = 0
}

// parameterCount returns how many distinct argument names a probe uses, nested ones included.
func parameterCount(c *playedProbe) int {
	names := map[string]bool{}
	for _, l := range leavesOf(c.arguments()) {
		names[l.name] = true
	}
	return len(names)
}

// tryInvalidArguments plays a few calls that break the tool's schema.
func (t *toolSearch) tryInvalidArguments() {
	goal := len(t.played) + min((t.targetSize()+16)/32, 8)
	for tries := 0; tries < maxAttempts && len(t.played) < goal && !t.mustStop(); tries++ {
		g := t.newGenerator(nil)
		base, _ := g.arguments()
		if broken := g.invalidArguments(base); broken != nil {
			t.try(Probe{Calls: []core.Call{t.call(broken)}, Invalid: true, Source: fromInvalid}, nil)
		}
	}
	t.repeatsInARow = 0
}
