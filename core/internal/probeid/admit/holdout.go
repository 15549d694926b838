package admit

import (
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/failure"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

const (
	// minHeldOut is the fewest calls that a self distance is measured on.
	minHeldOut = 64
	// heldOutRounds bounds the held-out passes. One that uncovers noise, and
	// not just flakes, becomes training, and another takes its place.
	heldOutRounds = 3
	// A mismatch is noise when most of mismatchRepeats further replies mismatch too.
	mismatchRepeats = 3

	// A tool is all noise when less than minCompared of its replies is left to
	// compare, or it differs from itself on more than maxSelfDistance of them.
	minCompared     = 0.01
	maxSelfDistance = 0.5
	// The stand-in always answers alike. So where more than maxUnexplained of a wrapper's replies differ outside
	// the masks, they depend on the history of the process, which a verification does not repeat.
	maxUnexplained = 0.05
)

// holdOut measures how often each tool differs from itself, on fresh replies that the masks were not learned from. It
// skips tools that prove too noisy or stop answering.
func (s *script) holdOut() error {
	all := s.active()
	for _, t := range all {
		if t.learned.Compared() < minCompared {
			t.skip("all noise: nothing in its replies stays the same")
		}
	}
	for round, pending := 1, s.active(); len(pending) > 0; round++ {
		began := s.elapsed
		noisy, err := s.heldOutPass(pending, round < heldOutRounds)
		if err != nil {
			return err
		}
		inTime := s.elapsed+(s.elapsed-began)/2 < s.deadline
		pending = slices.DeleteFunc(pending, func(t *tool) bool { return !t.recordHeldOut(noisy[t] && inTime) })
	}
	for _, t := range s.active() {
		if t.learned.HasEffects() && t.learned.UnexplainedShare() > maxUnexplained {
			t.learned.CompareOnlyEffects()
		}
		switch l := t.learned; {
		case l.Compared() < minCompared:
			t.skip("all noise: nothing in its replies stays the same")
		case l.WrongShare() > maxSelfDistance:
			t.skip(
				fmt.Sprintf(
					"all noise: it differed from itself on %d of %d calls, in no way that a mask describes",
					l.Mismatches,
					l.HeldOut,
				),
			)
		case l.HeldOut == 0 && s.ranOut:
			t.skip(outOfTime)
		case l.HeldOut < t.heldOut && !s.overdue():
			t.skip("stopped answering: " + prose.FirstLine(t.trouble))
		}
	}
	return s.checkAnyLeft()
}

// heldOutPass replays the tools' probes in a fresh process, and keeps the replies as held-out ones. With recheck, it
// returns the tools that kept differing in a way that no mask covers.
func (s *script) heldOutPass(tools []*tool, recheck bool) (map[*tool]bool, error) {
	s.useFreshProcess(nil)
	noisy, index, answered := map[*tool]bool{}, map[*probe]int{}, map[*tool]int{}
	for _, t := range tools {
		for i, p := range t.probes {
			index[p] = i
		}
	}
	take := func(u turn) error {
		t, p := u.tool, u.probe
		reply, ok, err := s.answer(u, t.isolation)
		if !ok {
			answered[t] -= len(p.HeldOut)
			return err
		}
		p.HeldOut = append(p.HeldOut, reply)
		answered[t]++
		if recheck && !t.learned.Explains(index[p], reply.Transcript, reply.At) {
			keeps, err := s.keepsDiffering(u, index[p])
			noisy[t] = noisy[t] || keeps
			return err
		}
		return nil
	}
	const phase, end = "measuring self distance", 0.98
	if err := s.playTurns(phase, s.fraction, end, s.interleave(tools, 0), take); err != nil {
		return nil, err
	}
	// Make up for probes that were lost on the way.
	for _, t := range tools {
		for _, u := range t.rounds(2 * minHeldOut) {
			if answered[t] < t.heldOut && t.skipped == "" && !u.probe.lost {
				if err := take(u); err != nil {
					return nil, err
				}
			}
		}
	}
	return noisy, nil
}

// keepsDiffering replays a probe that mismatched, and reports whether most of the repeats differ too. Their replies are
// kept for the next round of learning.
func (s *script) keepsDiffering(u turn, index int) (bool, error) {
	differing := 0
	for look := 0; look < mismatchRepeats && u.tool.takeSpareCalls(u.probe); look++ {
		reply, ok, err := s.answer(u, u.tool.isolation)
		if !ok {
			return false, err
		}
		u.probe.rechecks = append(u.probe.rechecks, reply)
		if !u.tool.learned.Explains(index, reply.Transcript, reply.At) {
			differing++
		}
	}
	return 2*differing > mismatchRepeats, nil
}

// recordHeldOut measures the tool on its held-out replies. If it was noisy and calls are left, it learns from those
// replies instead, and reports that another pass is needed.
func (t *tool) recordHeldOut(noisy bool) (again bool) {
	if t.skipped != "" {
		return false
	}
	cost := 0
	for _, u := range t.rounds(t.heldOut) {
		cost += len(u.probe.Calls)
	}
	for _, p := range t.probes[:min(openingProbes, len(t.probes))] {
		cost += openingProbes * len(p.Calls)
	}
	if noisy && t.spare >= cost {
		t.spare -= cost
		for _, p := range t.probes {
			p.Replies, p.HeldOut, p.rechecks = slices.Concat(p.Replies, p.HeldOut, p.rechecks), nil, nil
		}
		t.learnWithoutErratic()
		return t.skipped == ""
	}
	if slices.ContainsFunc(t.probes, func(p *probe) bool { return p.lost }) {
		t.learn()
		return false
	}
	for i, p := range t.probes {
		t.learned.Probes[i].HeldOut = p.HeldOut
	}
	t.learned.Measure()
	return false
}

// checkAnyLeft fails an admission that has given up on every tool.
func (s *script) checkAnyLeft() error {
	if len(s.active()) > 0 {
		return nil
	}
	first := s.tools[slices.IndexFunc(s.tools, func(t *tool) bool { return t.probed })]
	advice := fmt.Sprintf(
		"pin the cards alone with %s, or give probes that it answers with %s",
		remedy.CardsOnly,
		remedy.Probes,
	)
	switch {
	case first.troubleKind == failure.Login:
		advice = fmt.Sprintf(
			"check the endpoint's credential (%s, its variables, or `%s`), then admit it again",
			remedy.Header,
			remedy.Login,
		)
	case first.skipped == outOfTime:
		advice = fmt.Sprintf("allow more time with %s, or probe fewer tools with %s", remedy.Time, remedy.Tool)
	case first.troubleKind == failure.Throttled:
		advice = fmt.Sprintf("slow down with %s", remedy.Rate)
	}
	return core.WithRemedy(fmt.Errorf("nothing could be admitted: %s: %s", first.card.Name, first.skipped), advice)
}
