package bank

import "slices"

// chooseBank picks the probes to keep: the user's, then those that worked, the errors and the schema-invalid ones.
// Within each sort, probes that showed new behaviour come before repeats.
func (t *toolSearch) chooseBank() []Probe {
	var given, working, errors, invalid []Probe
	essentialWorking, essentialErrors := 0, 0
	for _, c := range t.rankedProbes() {
		switch {
		case c.Source == fromUser:
			given = append(given, c.Probe)
		case c.Invalid:
			invalid = append(invalid, c.Probe)
		case c.works():
			working = append(working, c.Probe)
			essentialWorking += oneIf(c.priority() <= 1)
		default:
			errors = append(errors, c.Probe)
			essentialErrors += oneIf(c.priority() <= 1)
		}
	}
	size := t.search.cfg.Size
	quota := errorQuota(size)
	switch {
	case t.alwaysFails():
		size = min(size, len(given)+max(essentialErrors, failingBankSize))
	case t.isAPIWrapper() && !t.search.cfg.Exact:
		// A wrapper's behaviour is what it sends, so its errors need no quota.
		valid := max(essentialWorking+essentialErrors, minWorking+min(essentialErrors, minWorking/8))
		size, quota = min(size, len(given)+valid+min(len(invalid), fewInvalid)), 0
	}
	room := max(size-len(given), 0)
	invalid = invalid[:min(len(invalid), max(room/16, room-len(working)-len(errors)))]
	room -= len(invalid)
	errors = errors[:min(len(errors), room, max(quota, min(essentialErrors, 2*size/5), room-len(working)))]
	working = working[:min(len(working), room-len(errors))]
	return slices.Concat(given, working, errors, invalid)
}

// errorQuota returns how many places in a bank of this size are reserved for probes that end in an error: a fifth.
func errorQuota(size int) int { return (size + 3) / 5 }

// rankedProbes returns the played probes, with the most useful for a bank first.
func (t *toolSearch) rankedProbes() []*playedProbe {
	// An error that a single call can show needs no set-up, but a success is worth
	// more when it is read back. Probes that are kept anyway go first, so that no
	// other is kept for a trait that they have too.
	cost := func(c *playedProbe) int {
		switch {
		case c.Success && t.sendsRequests && c.isSystematic():
			return -1
		case c.Success:
			return oneIf(c.Focus == len(c.Calls)-1)
		}
		return len(c.Calls)
	}
	ranked := slices.Clone(t.played)
	slices.SortStableFunc(ranked, func(a, b *playedProbe) int { return cost(a) - cost(b) })
	seen := traitCounts{}
	for _, c := range ranked {
		c.rank = seen.add(c.traits)
	}
	slices.SortStableFunc(ranked, func(a, b *playedProbe) int { return a.priority() - b.priority() })
	return ranked
}

// isSystematic reports whether the probe was made to try a particular option or awkward value.
func (c *playedProbe) isSystematic() bool { return c.Source == fromAwkward || c.Source == fromOption }

// priority orders probes for the bank, lowest first. Probes of options and edge-case values come just after those that
// showed new behaviour, since a later version may treat them differently.
func (c *playedProbe) priority() int {
	switch {
	case c.isSystematic():
		return min(c.rank, 1)
	case c.rank == 1 && (c.usedNetwork || len(c.traits) > 1):
		// Among many traits, one that is seen for the second time is no rarity.
		return 2
	}
	return c.rank
}

// traitCounts counts the played probes that have each trait.
type traitCounts map[string]int

// add counts a played probe's traits, and returns how often the rarest had been seen before.
func (seen traitCounts) add(traits []string) (rank int) {
	for i, trait := range traits {
		if i == 0 || seen[trait] < rank {
			rank = seen[trait]
		}
		seen[trait]++
	}
	return rank
}
