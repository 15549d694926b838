package bank

import "slices"

func (t *tool) learn(p Probe, answer *played, choices []choice) {
	p.Success = answer.outcomes[p.Focus].success && p.Calls[p.Focus].APIStatus == 0
	credit(choices, answer.outcomes[p.Focus])
	// A set-up that fails tests some other tool's errors, not this tool.
	prepared := !slices.ContainsFunc(answer.outcomes[:p.Focus], func(o outcome) bool { return !o.success })
	if p.Source == fromUser || (prepared || p.Source == fromRepeat) && t.affords(answer.size) {
		awkward := p.Source == fromSweep || slices.ContainsFunc(choices, func(c choice) bool { return c.awkward })
		t.record(p, answer, awkward)
	}
}

func (t *tool) affords(size int) bool {
	if size <= bulkyReply {
		return true
	}
	if t.bulky >= minBulky && t.bulk+size > maxBulk {
		t.tooBulky++
		return false
	}
	t.bulk, t.bulky = t.bulk+size, t.bulky+1
	return true
}

func (t *tool) record(p Probe, answer *played, awkward bool) {
	o, lone := answer.outcomes[p.Focus], len(p.Calls) == 1
	c := &candidate{Probe: p, acted: o.acted, sent: lone && answer.sent(), requests: answer.requests()}
	arguments := leavesOf(c.arguments())
	if c.sent && t.observeTraffic(answer, arguments) && p.Source != fromUser {
		return
	}
	bare := o.withoutEcho(arguments)
	c.traits = t.traitsOf(c, answer, arguments, bare)
	t.add(c)
	if !o.success && c.rank == 0 {
		t.takeHints(o, arguments)
	}
	if p.Invalid {
		return
	}
	t.working, t.errors = t.working+count(c.works()), t.errors+count(!c.works())
	t.loneTries += count(lone)
	if o.success {
		t.replies[hash(bare, o.blocks)] = true
	}
	if o.success && lone {
		t.observeAlone(answer, arguments, bare)
	}
	// What the user wrote may name real hosts and paths, so nothing is derived
	// from it but by way of the harvest, whose values are confined.
	switch {
	case p.Source == fromUser:
		t.gather(append(o.values(t.rng), arguments...))
	case p.Source != fromRepeat && answer.size <= bulkyReply:
		t.adopt(c, answer, arguments, awkward)
	case o.success && c.rank == 0:
		t.gather(o.values(t.rng))
	}
}

func (t *tool) add(c *candidate) {
	c.rank = t.seen.add(c.traits)
	t.candidates = append(t.candidates, c)
	if c.rank == 0 && c.Source != fromStatus {
		t.lastNew = len(t.candidates)
	}
}

// traitsOf returns what a candidate showed. Each field and each option is a
// trait of its own, so a new combination of known ones is nothing new.
func (t *tool) traitsOf(c *candidate, answer *played, arguments []leaf, bare string) []string {
	o := answer.outcomes[c.Focus]
	r := &traitReader{}
	if len(answer.Effects) > 0 {
		r = t.traitReader(c.Probe, arguments)
		r.readEffects(answer.Effects)
	}
	switch {
	case c.sent && o.success:
		// The reply is made of the stand-in's answer and the arguments.
		r.traits = append(r.traits, "sent, then "+o.blocks+template(bare, 1))
		r.readFields("reply", o.data, maxFieldDepth)
	case c.sent:
		r.traits = append(r.traits, "sent, then error "+template(bare, 6))
	default:
		r.traits = append(r.traits, o.signature(bare))
	}
	if c.works() && !c.Invalid {
		r.traits = append(r.traits, t.optionsIn("", c.arguments())...)
	}
	slices.Sort(r.traits)
	return slices.Compact(r.traits)
}

// adopt makes a candidate the parent of others, if it is worth that.
func (t *tool) adopt(c *candidate, answer *played, arguments []leaf, awkward bool) {
	o := answer.outcomes[c.Focus]
	// A wrapper that fails after its request does so over the stand-in's answer, not its arguments.
	answered := c.sent && t.wraps()
	if !o.success && !answered && (c.rank < 4 || len(t.wins) == 0) {
		c.suspects = t.suspectsOf(o, c.arguments())
		t.blamed = t.blamed || len(c.suspects) > 0
	}
	if !c.works() {
		if t.working == 0 && !awkward && len(c.Calls) == 1 {
			t.noteListedValues(c, o, arguments)
		}
		if c.rank < 2 || len(t.wins) == 0 && c.rank < 4 {
			t.losses = keep(t.rng, t.losses, maxParents, c)
		}
		return
	}
	if c.rank < 3 || o.success && t.rng.IntN(8) == 0 {
		t.wins = keep(t.rng, t.wins, maxParents, c)
	}
	if awkward {
		return
	}
	t.noteTidy(c, answer, arguments)
	switch {
	case !o.success && len(t.attempts) < maxParents:
		t.attempts = append(t.attempts, c)
	case o.success && len(t.plain) < maxParents:
		c.clutter = c.Focus + clutterOf(arguments)
		t.plain = append(t.plain, c)
		t.noteIDs(o, arguments)
		t.gather(o.values(t.rng))
		if c.Focus == 0 && t.errors > 0 {
			t.shareWorking(arguments)
		}
	}
}

// noteTidy remembers what a tidy call that worked has given.
func (t *tool) noteTidy(c *candidate, answer *played, arguments []leaf) {
	for _, option := range t.optionsIn("", c.arguments()) {
		t.optionWorked[option] = true
	}
	better := func(old *candidate) bool { return old == nil || c.Success && !old.Success }
	for _, l := range arguments {
		if better(t.holders[l.name]) {
			t.holders[l.name] = c
		}
	}
	if c.sent && answer.requests() > 0 && better(t.requester) {
		t.requester = c
	}
}

// bases returns the tidy calls that got furthest.
func (t *tool) bases() []*candidate {
	if len(t.plain) > 0 {
		return t.plain
	}
	return t.attempts
}
