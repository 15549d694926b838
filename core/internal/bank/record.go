package bank

import (
	"bytes"
	"slices"

	"touchstone/core/internal/recall"
)

// recordResult credits the sources of a played probe's values, and keeps the probe unless its set-up failed or
// its transcript is too large.
func (t *toolSearch) recordResult(p Probe, answer *playResult, drawn []drawnValue) {
	p.Success = answer.outcomes[p.Focus].success && p.Calls[p.Focus].APIStatus == 0
	creditSources(drawn, answer.outcomes[p.Focus])
	// A set-up that fails tests some other tool's errors, not this tool.
	prepared := !slices.ContainsFunc(answer.outcomes[:p.Focus], func(o outcome) bool { return !o.success })
	if p.Source == fromUser || (prepared || p.Source == fromRepeat) && t.reserveSpace(answer.size) {
		awkward := p.Source == fromAwkward || slices.ContainsFunc(drawn, func(c drawnValue) bool { return c.awkward })
		t.keepProbe(p, answer, awkward)
	}
}

// reserveSpace counts a transcript against the bank's allowance for large ones, and reports whether it fits.
func (t *toolSearch) reserveSpace(size int) bool {
	if size <= largeReply {
		return true
	}
	if t.largeKept >= minLargeReplies && t.largeBytes+size > maxLargeBytes {
		t.largeDropped++
		return false
	}
	t.largeBytes, t.largeKept = t.largeBytes+size, t.largeKept+1
	return true
}

// keepProbe adds a played probe to those that the bank is chosen from, and learns from its reply.
func (t *toolSearch) keepProbe(p Probe, answer *playResult, awkward bool) {
	o, single := answer.outcomes[p.Focus], len(p.Calls) == 1
	c := &playedProbe{
		Probe: p, hadEffect: o.hadEffect, usedNetwork: single && answer.usedNetwork(), requests: answer.requestCount(),
	}
	arguments := leavesOf(c.arguments())
	if c.usedNetwork && t.recordNetworkUse(answer, arguments) && p.Source != fromUser {
		return
	}
	withoutEchoes := o.withoutEcho(arguments)
	c.traits = t.traitsOf(c, answer, arguments, withoutEchoes)
	t.addPlayed(c)
	if found := t.search.cfg.Found; found != nil {
		found(t.name, p)
	}
	if !o.success && c.rank == 0 {
		t.recordHints(o, arguments)
	}
	if p.Invalid {
		return
	}
	t.working, t.errors = t.working+oneIf(c.works()), t.errors+oneIf(!c.works())
	t.singleCalls += oneIf(single)
	if o.success {
		t.replies[hash(withoutEchoes, o.blocks)] = true
	}
	if o.success && single {
		t.recordSingleCall(answer, arguments, withoutEchoes)
	}
	// What the user wrote may name real hosts and paths, so nothing is derived
	// from it but by way of the harvest, whose values are confined.
	switch {
	case p.Source == fromUser:
		t.addToHarvest(append(o.sampledValues(t.rng), arguments...))
	case p.Source != fromRepeat && answer.size <= largeReply:
		t.keepAsParent(c, answer, arguments, awkward)
	case o.success && c.rank == 0:
		t.addToHarvest(o.sampledValues(t.rng))
	}
}

// addPlayed ranks a probe by how new its traits are, and appends it to t.played.
func (t *toolSearch) addPlayed(c *playedProbe) {
	c.rank = t.seen.add(c.traits)
	t.played = append(t.played, c)
	if c.rank == 0 && c.Source != fromStatus {
		t.lastNew = len(t.played)
	}
}

// traitsOf returns the labels by which a probe's behaviour is judged new: its sort of reply, its effects and its
// options. Each field and option is a trait of its own, so a new combination of known ones is not new.
func (t *toolSearch) traitsOf(c *playedProbe, answer *playResult, arguments []leaf, withoutEchoes string) []string {
	o := answer.outcomes[c.Focus]
	r := &traitReader{}
	if len(answer.Effects) > 0 {
		r = t.newTraitReader(c.Probe, arguments)
		r.readEffects(answer.Effects)
	}
	switch {
	case c.usedNetwork && o.success:
		// The reply is made of the stand-in's answer and the arguments.
		r.traits = append(r.traits, "sent, then "+o.blocks+firstWords(withoutEchoes, 1))
		r.readFields("reply", o.data, maxFieldDepth)
	case c.usedNetwork:
		r.traits = append(r.traits, "sent, then error "+firstWords(withoutEchoes, 6))
	default:
		r.traits = append(r.traits, o.signature(withoutEchoes))
	}
	if c.works() && !c.Invalid {
		r.traits = append(r.traits, t.optionsIn("", c.arguments())...)
	}
	if c.worksOnWhatWasSetUp() {
		// A tool may reply alike whether or not the thing is there, as a delete often does.
		r.traits = append(r.traits, "after "+c.Calls[c.Focus-1].Tool)
	}
	slices.Sort(r.traits)
	return slices.Compact(r.traits)
}

// worksOnWhatWasSetUp reports whether the call under test succeeded on a string that the previous call was given, or on
// an id from an earlier reply.
func (c *playedProbe) worksOnWhatWasSetUp() bool {
	return c.Success && c.Focus > 0 && slices.ContainsFunc(leavesOf(c.arguments()), func(l leaf) bool {
		text, _ := l.value.(string)
		return text != "" && (recall.IsMark(text) || bytes.Contains(c.Calls[c.Focus-1].Arguments, encode(text)))
	})
}

// keepAsParent keeps a probe for others to be mutated from, if it is new or ordinary enough. It also learns from the
// probe's error or harvests values from its reply.
func (t *toolSearch) keepAsParent(c *playedProbe, answer *playResult, arguments []leaf, awkward bool) {
	o := answer.outcomes[c.Focus]
	// A wrapper that fails after its request does so over the stand-in's answer, not its arguments.
	answered := c.usedNetwork && t.isAPIWrapper()
	if !o.success && !answered && (c.rank < 4 || len(t.workingParents) == 0) {
		c.blamed = t.blamedParameters(o, c.arguments())
		t.errorBlamedParameter = t.errorBlamedParameter || len(c.blamed) > 0
	}
	if !c.works() {
		if t.working == 0 && !awkward && len(c.Calls) == 1 {
			t.noteListedValues(c, o, arguments)
		}
		if c.rank < 2 || len(t.workingParents) == 0 && c.rank < 4 {
			t.failingParents = addOrReplace(t.rng, t.failingParents, maxParents, c)
		}
		return
	}
	if c.rank < 3 || o.success && t.rng.IntN(8) == 0 {
		t.workingParents = addOrReplace(t.rng, t.workingParents, maxParents, c)
	}
	if awkward {
		return
	}
	t.recordOrdinaryCall(c, answer, arguments)
	switch {
	case !o.success && len(t.ordinaryFailures) < maxParents:
		t.ordinaryFailures = append(t.ordinaryFailures, c)
	case o.success && len(t.ordinarySuccesses) < maxParents:
		c.oddness = c.Focus + oddnessOf(arguments)
		t.ordinarySuccesses = append(t.ordinarySuccesses, c)
		t.recordIDLabels(o, arguments)
		t.addToHarvest(o.sampledValues(t.rng))
		if c.Focus == 0 && t.errors > 0 {
			t.shareWorkingArguments(arguments)
		}
	}
}

// recordOrdinaryCall remembers the options and parameters of a call that worked with ordinary values.
func (t *toolSearch) recordOrdinaryCall(c *playedProbe, answer *playResult, arguments []leaf) {
	for _, option := range t.optionsIn("", c.arguments()) {
		t.optionWorked[option] = true
	}
	better := func(old *playedProbe) bool { return old == nil || c.Success && !old.Success }
	for _, l := range arguments {
		if better(t.workingCallWith[l.name]) {
			t.workingCallWith[l.name] = c
		}
	}
	if c.usedNetwork && answer.requestCount() > 0 && better(t.requestingCall) {
		t.requestingCall = c
	}
}

// baseProbes returns the ordinary calls that succeeded, or else those that at least had an effect.
func (t *toolSearch) baseProbes() []*playedProbe {
	if len(t.ordinarySuccesses) > 0 {
		return t.ordinarySuccesses
	}
	return t.ordinaryFailures
}
