package bank

import "slices"

// choose returns the bank: the user's probes, then those that worked, the errors
// and the schema-invalid probes. Of each sort it takes every behaviour before it
// takes any behaviour again.
func (t *tool) choose() []Probe {
	var given, working, errors, invalid []Probe
	essentialWorking, essentialErrors := 0, 0
	for _, c := range t.ranked() {
		switch {
		case c.Source == fromUser:
			given = append(given, c.Probe)
		case c.Invalid:
			invalid = append(invalid, c.Probe)
		case c.works():
			working = append(working, c.Probe)
			essentialWorking += count(c.precedence() <= 1)
		default:
			errors = append(errors, c.Probe)
			essentialErrors += count(c.precedence() <= 1)
		}
	}
	size := t.search.cfg.Size
	quota := errorQuota(size)
	switch {
	case t.hopeless():
		size = min(size, len(given)+max(essentialErrors, hopelessBank))
	case t.wraps() && !t.search.cfg.Exact:
		// A wrapper's behaviour is what it sends, so its errors need no quota.
		valid := max(essentialWorking+essentialErrors, leastValid+min(essentialErrors, leastValid/8))
		size, quota = min(size, len(given)+valid+min(len(invalid), fewBreaches)), 0
	}
	room := max(size-len(given), 0)
	invalid = invalid[:min(len(invalid), max(room/16, room-len(working)-len(errors)))]
	room -= len(invalid)
	errors = errors[:min(len(errors), room, max(quota, min(essentialErrors, 2*size/5), room-len(working)))]
	working = working[:min(len(working), room-len(errors))]
	return slices.Concat(given, working, errors, invalid)
}

// errorQuota is the fewest error probes in a bank, where there are so many.
func errorQuota(size int) int { return (size + 3) / 5 }

// ranked returns the candidates, those first that a bank needs most.
func (t *tool) ranked() []*candidate {
	// An error that a lone call can show needs no set-up, but a success is worth
	// more when it is read back. Probes that are kept anyway go first, so that no
	// other is kept for a trait that they have too.
	cost := func(c *candidate) int {
		switch {
		case c.Success && t.sends && c.planned():
			return -1
		case c.Success:
			return count(c.Focus == len(c.Calls)-1)
		}
		return len(c.Calls)
	}
	ranked := slices.Clone(t.candidates)
	slices.SortStableFunc(ranked, func(a, b *candidate) int { return cost(a) - cost(b) })
	seen := traitCounts{}
	for _, c := range ranked {
		c.rank = seen.add(c.traits)
	}
	slices.SortStableFunc(ranked, func(a, b *candidate) int { return a.precedence() - b.precedence() })
	return ranked
}

// planned reports whether a candidate gives an option or an awkward value its turn.
func (c *candidate) planned() bool { return c.Source == fromSweep || c.Source == fromOption }

// precedence puts options and awkward values just after new behaviour: the
// trusted server may treat them like any other, where a later version does not.
func (c *candidate) precedence() int {
	switch {
	case c.planned():
		return min(c.rank, 1)
	case c.rank == 1 && (c.sent || len(c.traits) > 1):
		// Among many traits, one that is seen for the second time is no rarity.
		return 2
	}
	return c.rank
}

// traitCounts counts the candidates that have each trait.
type traitCounts map[string]int

// add counts a candidate's traits, and returns how often the rarest had been seen before.
func (seen traitCounts) add(traits []string) (rank int) {
	for i, trait := range traits {
		if i == 0 || seen[trait] < rank {
			rank = seen[trait]
		}
		seen[trait]++
	}
	return rank
}
