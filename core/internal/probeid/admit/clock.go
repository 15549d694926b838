package admit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/remedy"
)

// DefaultTime is how long an admission may take.
const DefaultTime = 5 * time.Minute

// The share of its time by which an admission ends each stage, done or not.
const (
	scoutEnds      = 0.2
	searchEnds     = 0.45
	passesEnd      = 0.8
	resamplingEnds = 0.87
	heldOutEnds    = 0.98
)

var outOfTime = fmt.Sprintf("the time ran out before it was learned; allow more with %s", remedy.Time)

const (
	// longestPause is the most that counts of the time between two observations.
	// The rest was the operator's pause, or lay between a kill and a resume.
	longestPause = 2 * time.Second
	// fewestHeldOut is how far a lack of time may cut a tool's held-out calls.
	fewestHeldOut = 8
)

// clock tells how long an admission has taken from its observations alone, so
// that a resumed run decides as it did the first time.
type clock struct {
	elapsed time.Duration
	last    time.Time
	// startTime is how long the server took to start.
	startTime time.Duration
	// deadline is when the present stage must end. ranOut says that some stage
	// or bank was cut short.
	deadline time.Duration
	ranOut   bool
}

// tick adds the time since the last observation to the elapsed time. A pause counts for at most longestPause, and
// a wait for the suspect not at all.
func (c *clock) tick(o core.Observation) {
	if o.Role == roleCompared {
		c.last = o.At
		return
	}
	gap := o.Elapsed
	if !c.last.IsZero() {
		gap = min(max(o.At.Sub(c.last), 0), o.Elapsed+longestPause)
	}
	c.elapsed, c.last = c.elapsed+gap, o.At
}

// overdue reports whether the present stage has used up its time.
func (c *clock) overdue() bool {
	late := c.elapsed > c.deadline
	c.ranOut = c.ranOut || late
	return late
}

func (s Setup) timeLimit() time.Duration { return cmp.Or(s.Time, DefaultTime) }

// share returns a fraction of the admission's time limit.
func (s Setup) share(part float64) time.Duration { return time.Duration(part * float64(s.timeLimit())) }

// searchedEnough reports whether a tool has had its share of the search's time.
// While the search as a whole is early, a slow tool may take more.
func (s *script) searchedEnough(t *tool) bool {
	const mostShares = 4
	window := s.deadline - s.searchBegan
	share := window / time.Duration(max(len(s.active()), 1))
	used := s.elapsed - s.searchBegan
	over := t.time > mostShares*share || t.time > share && used > window/2 || used > window+window/4
	s.ranOut = s.ranOut || over
	return over
}

// cutBanksToTime cuts the slowest banks until all passes should end in time.
func (s *script) cutBanksToTime() {
	const safety = 0.7
	s.estimatePlayTimes()
	tools := s.active()
	slices.SortStableFunc(tools, func(a, b *tool) int { return cmp.Compare(a.learningTime(), b.learningTime()) })
	left := time.Duration(safety * float64(s.share(heldOutEnds)-s.elapsed))
	for i, t := range tools {
		if share := left / time.Duration(len(tools)-i); t.learningTime() > share {
			s.ranOut, t.costly = true, true
			t.cutToPlays(int(share / max(t.playTime, 1)))
		}
		left -= t.learningTime()
	}
}

// freshPlays returns how many server restarts each of so many tools has time for.
func (s *script) freshPlays(tools int) int {
	const safety = 0.6
	left := safety * float64(s.share(resamplingEnds)-s.elapsed)
	return int(left / float64(max(s.startTime, time.Millisecond)) / float64(max(tools, 1)))
}

// timeForFreshProcesses reports whether the smallest banks of some tools can be learned with a process for each play.
func (s *script) timeForFreshProcesses(tools []*tool) bool {
	enough := len(tools) == 0 || s.freshPlays(len(tools)) >= callsForPasses(minBank, minBank, 1, fewestHeldOut)
	s.ranOut = s.ranOut || !enough
	return enough
}

// estimatePlayTimes sets how long a play of each tool is expected to take: its median in the search, stretched so
// that the restarts and pauses of the whole search are shared among all tools.
func (s *script) estimatePlayTimes() {
	var spent, expected time.Duration
	for _, t := range s.active() {
		times := make([]time.Duration, len(t.probes))
		for i, p := range t.probes {
			times[i] = p.took
		}
		slices.Sort(times)
		if t.playTime = times[len(times)/2]; !t.setter {
			spent, expected = spent+t.time, expected+t.playTime*time.Duration(t.plays)
		}
	}
	for _, t := range s.active() {
		if spent > expected && expected > 0 && !t.setter {
			t.playTime = time.Duration(float64(t.playTime) * float64(spent) / float64(expected))
		}
	}
}

// learningTime estimates how long the passes of a tool's bank will take.
func (t *tool) learningTime() time.Duration {
	if len(t.probes) == 0 {
		return 0
	}
	return t.playTime * time.Duration(callsForPasses(len(t.probes), len(t.probes), 1, t.heldOut))
}

// cutToPlays shrinks a bank, and then its held-out pass, until learning takes no more than the given plays.
func (t *tool) cutToPlays(plays int) {
	const smallBank = 12
	size := len(t.probes)
	for callsForPasses(size, size, 1, t.heldOut) > plays {
		switch {
		case size > smallBank || t.heldOut == fewestHeldOut && size > minBank:
			size--
		case t.heldOut > fewestHeldOut:
			t.heldOut--
		default:
			plays = callsForPasses(size, size, 1, t.heldOut)
		}
	}
	t.cutBank(size)
}

func (s *script) timeNote() string {
	return fmt.Sprintf("The time limit of %v cut some searches, banks or passes short, and what was found is kept. "+
		"Allow more with %s.", s.timeLimit(), remedy.Time)
}
