package bank

import (
	"cmp"
	"slices"

	"touchstone/core"
)

// How many candidates a tool needs, unless Config.Exact asks for a full bank.
const (
	// leastValid probes that work nearly always meet a habit that shows on a
	// tenth of inputs: 0.9^48 is under 1%.
	leastValid = 48
	// leastStateful is for a tool that works on files or other state, whose
	// replies show less of what it does.
	leastStateful = 128
	// quietSpell is how many candidates in a row must bring nothing new.
	quietSpell = 24
	// A tool none of whose calls works is given up after so many candidates
	// that bring nothing new: few if the arguments seem not to matter, and
	// more if errors point at them. Its bank has about hopelessBank probes.
	alikePatience, blamedPatience = 32, 128
	hopelessBank                  = 16
	// fewBreaches is how many schema-invalid probes a small bank has.
	fewBreaches = 2
)

// explore tries one new lone call, or one derived from an earlier probe.
func (t *tool) explore() {
	if t.spent() {
		return
	}
	parents, chance := t.wins, 0.45
	switch {
	case len(t.wins) == 0:
		// An error that is new may be a step nearer to a success.
		parents, chance = t.losses, 0.5
	case t.working < t.errors:
		chance = 0.7
	case len(t.losses) > 0 && 4*t.errors < t.working && !t.wraps() && t.rng.IntN(2) == 0:
		parents, chance = t.losses, 1
	}
	if len(parents) > 0 && t.rng.Float64() < chance {
		t.vary(pick(t.rng, parents))
		return
	}
	g := t.tidyGenerator(nil, 0.1+0.5*float64(count(len(t.plain) < maxParents/4)))
	g.harvesting = len(t.plain) < maxParents/4 && t.errors > t.working && t.rng.IntN(2) == 0
	t.tryFresh(g)
}

// vary tries a parent's episode with the call under test mutated.
func (t *tool) vary(parent *candidate) {
	g := t.generator(t.search.castOf(parent.Calls[:parent.Focus]))
	g.suspects, g.mending = parent.suspects, true
	g.harvesting = len(t.plain) == 0 && t.rng.IntN(2) == 0
	if arguments, ok := g.mutation(parent.arguments()); ok {
		t.try(t.derive(parent, arguments, fromMutation), g.used)
	} else {
		t.stale++
	}
}

func (t *tool) derive(parent *candidate, arguments object, source string) Probe {
	calls := slices.Clone(parent.Calls)
	calls[parent.Focus] = t.call(arguments)
	return Probe{Calls: calls, Focus: parent.Focus, Source: source}
}

// fill gathers candidates until there are enough for a bank and new behaviour
// has stopped coming.
func (t *tool) fill(progress func(float64)) {
	swept, done := false, 0.0
	t.stale = 0
	t.tryBreaches()
	for !t.spent() && t.stale < maxStale {
		done = max(done, min(float64(len(t.candidates))/float64(t.goal()), 1))
		progress(done)
		if !swept && len(t.bases()) > 0 {
			swept = true
			t.tryOptions()
			t.trySweep()
			t.tryErrorStatuses()
		}
		if t.satisfied() {
			break
		}
		switch luck := t.rng.Float64(); {
		case luck < t.episodeShare():
			t.tryEpisode()
		case 1-luck < t.repeatShare():
			t.tryTwice()
		default:
			t.explore()
		}
	}
	progress(1)
}

// goal is the size of bank that what has been seen of the tool calls for.
func (t *tool) goal() int {
	size := t.search.cfg.Size
	switch {
	case t.search.cfg.Exact:
		return size
	case t.wraps():
		return min(size, leastValid)
	case t.computes(), t.hidden(), len(t.setUps) > 0:
		return size
	case t.writesFiles, t.usesSeed:
		return min(size, leastStateful)
	}
	return min(size, leastValid)
}

// computes reports whether the tool's replies vary with its input by more than
// an echo. Each further input may then be the one that a later version gets wrong.
func (t *tool) computes() bool { return len(t.replies) >= max(2*variedReplies, t.working/8) }

// hopeless reports whether no call works, and errors have long been the same.
func (t *tool) hopeless() bool {
	patience := alikePatience
	if t.blamed || len(t.setUps) > 0 {
		patience = blamedPatience
	}
	return t.working == 0 && len(t.candidates)-t.lastNew >= min(patience, 2*t.search.cfg.Size)
}

func (t *tool) satisfied() bool {
	size, goal, have := t.search.cfg.Size, t.goal(), len(t.candidates)
	quiet := have - t.lastNew
	// Lone calls that make hidden state show little, and do not count.
	if t.hidden() {
		have -= t.loneTries * 3 / 4
	}
	switch {
	case t.hopeless(), have >= 2*size+32:
		return true
	case goal < size && have < size:
		return have >= goal && t.working >= max(leastValid, goal/2) && quiet >= max(quietSpell, goal/4)
	}
	balanced := 2*t.working >= goal && (t.errors == 0 || t.errors >= errorQuota(goal) || t.wraps())
	return have >= size && balanced && (quiet > size/8 || have >= size+size/4)
}

// trySweep puts awkward values in each parameter: first the likeliest to matter
// in every parameter, then the next likeliest. It varies the tidy call that has
// the most parameters and needs least set-up, and others for what that one lacks.
func (t *tool) trySweep() {
	fullest := slices.MinFunc(t.bases(), func(a, b *candidate) int {
		return cmp.Or(len(a.Calls)-len(b.Calls), parameters(b)-parameters(a))
	})
	bases := []*candidate{fullest}
	for _, name := range sortedKeys(t.holders) {
		if t.declared[name] && !slices.Contains(bases, t.holders[name]) {
			bases = append(bases, t.holders[name])
		}
	}
	changes, names := t.generator(nil).sweep(bases)
	room := t.search.cfg.Size/3 + 1
	if t.wraps() && !t.search.cfg.Exact {
		room = min(room, max(leastValid/2, 2*names))
	}
	for _, c := range changes {
		arguments := withLeaf(c.base.arguments(), c.index, c.value).(object)
		// An earlier value may just have shown that great numbers are slow.
		if t.unanswered > 0 && slices.ContainsFunc(leavesOf(arguments), t.exceedsCeiling) || !t.schema.accepts(arguments) {
			continue
		}
		p := t.derive(c.base, arguments, fromSweep)
		if t.hidden() {
			p.Calls = t.readBack(p.Calls[:p.Focus+1], t)
		}
		t.try(p, nil)
		if room--; room == 0 {
			break
		}
	}
	t.stale = 0
}

func parameters(c *candidate) int {
	names := map[string]bool{}
	for _, l := range leavesOf(c.arguments()) {
		names[l.name] = true
	}
	return len(names)
}

func (t *tool) tryBreaches() {
	goal := len(t.candidates) + min((t.goal()+16)/32, 8)
	for tries := 0; tries < maxAttempts && len(t.candidates) < goal && !t.spent(); tries++ {
		g := t.generator(nil)
		base, _ := g.arguments()
		if broken := g.breach(base); broken != nil {
			t.try(Probe{Calls: []core.Call{t.call(broken)}, Invalid: true, Source: fromInvalid}, nil)
		}
	}
	t.stale = 0
}
