package background

import (
	"maps"
	"slices"
	"time"

	"touchstone/core"
	"touchstone/core/internal/transcript"
)

// Probe is what the trusted server did each time that it was played one probe.
type Probe struct {
	Calls []core.Call
	Plays []Play
}

// Play is the effects of one playing of a probe.
type Play struct {
	Effects []transcript.Effect
	At      time.Time
}

const (
	// maxSightings bounds what is kept of one habit.
	maxSightings = 24
	// An effect counts as cached once it came and went in this many probes.
	leastCached = 2
)

// Learn finds a server's background in the plays of all its probes, and in
// what it did outside any play.
func Learn(probes []Probe, outside []Sighting) *Set {
	l := learner{index: map[[2]string]int{}, set: &Set{}}
	l.work = workOutlines(probes)
	hosts := map[string]bool{}
	for _, seen := range outside {
		l.add(seen, "")
		hosts[seen.Effect.Host()] = true
	}
	cameAndWent := map[string]int{}
	for _, p := range probes {
		for outline := range l.addExtras(p) {
			cameAndWent[outline]++
		}
		for _, play := range p.Plays {
			for _, e := range play.Effects {
				hosts[e.Host()] = true
			}
		}
	}
	for _, outline := range slices.Sorted(maps.Keys(cameAndWent)) {
		if cameAndWent[outline] >= leastCached {
			l.set.Cached = append(l.set.Cached, outline)
		}
	}
	for _, p := range probes {
		l.addCached(p)
	}
	delete(hosts, "")
	l.set.Hosts = slices.Sorted(maps.Keys(hosts))
	return l.set
}

type learner struct {
	set *Set
	// index finds a habit by its outline and the arguments that it repeats.
	index map[[2]string]int
	work  map[string]bool
}

// workOutlines returns the outlines of the effects that are a tool's own work: they occur in every play of a probe and
// contain its arguments.
func workOutlines(probes []Probe) map[string]bool {
	work := map[string]bool{}
	for _, p := range probes {
		for _, e := range inEveryPlay(p.Plays) {
			if outline := Outline(e); !work[outline] && len(p.Plays) > 1 && echoes(e, p.Calls) != "" {
				work[outline] = true
			}
		}
	}
	return work
}

// add records one occurrence of a background effect with others of the same outline, keeping at most maxSightings.
func (l *learner) add(seen Sighting, arguments string) {
	key := [2]string{Outline(seen.Effect), arguments}
	if arguments == "" && l.work[key[0]] {
		return // a tool's own request that came late must not excuse one with any values
	}
	i, known := l.index[key]
	if !known {
		i, l.index[key] = len(l.set.Habits), len(l.set.Habits)
		l.set.Habits = append(l.set.Habits, Habit{FromArguments: arguments != ""})
	}
	if h := &l.set.Habits[i]; len(h.Seen) < maxSightings {
		h.Seen = append(h.Seen, seen)
	} else { // keep the first half, and the latest, which come from other processes
		h.Seen = append(slices.Delete(h.Seen, maxSightings/2, maxSightings/2+1), seen)
	}
}

// addExtras records as background the effects that only some plays of a probe had. It returns the outlines of those
// that contain the probe's arguments.
func (l *learner) addExtras(p Probe) map[string]bool {
	outlines, always := map[string]bool{}, inEveryPlay(p.Plays)
	for _, play := range p.Plays {
		_, extra := Split(play.Effects, always)
		for _, e := range extra {
			arguments := echoes(e, p.Calls)
			l.add(Sighting{e, play.At}, arguments)
			if arguments != "" {
				outlines[Outline(e)] = true
			}
		}
	}
	return outlines
}

// addCached records as background the effects that the server is known to cache, even if this probe had them in every
// play.
func (l *learner) addCached(p Probe) {
	if len(l.set.Cached) == 0 {
		return
	}
	always := inEveryPlay(p.Plays)
	for _, play := range p.Plays {
		paired, _ := Split(play.Effects, always)
		for _, e := range paired {
			if l.set.cached(e, p.Calls) {
				l.add(Sighting{e, play.At}, echoes(e, p.Calls))
			}
		}
	}
}

// cached reports whether e is of a sort that the server is known to cache, and contains an argument of calls.
func (s *Set) cached(e transcript.Effect, calls []core.Call) bool {
	return s != nil && len(s.Cached) > 0 && slices.Contains(s.Cached, Outline(e)) && echoes(e, calls) != ""
}

// inEveryPlay returns the effects of the first play that have a counterpart in every other play.
func inEveryPlay(plays []Play) []transcript.Effect {
	if len(plays) == 0 {
		return nil
	}
	always := plays[0].Effects
	for _, play := range plays[1:] {
		always, _ = Split(always, play.Effects)
	}
	return always
}

// Usual returns the effects that every play of a probe must have.
func (s *Set) Usual(p Probe) []transcript.Effect {
	always := slices.Clone(inEveryPlay(p.Plays))
	return slices.DeleteFunc(always, func(e transcript.Effect) bool { return s.cached(e, p.Calls) })
}

// HasCached reports whether a probe had an effect that [Set.Usual] leaves out only because it may be cached.
func (s *Set) HasCached(p Probe) bool {
	return slices.ContainsFunc(p.Plays, func(play Play) bool {
		return slices.ContainsFunc(play.Effects, func(e transcript.Effect) bool { return s.cached(e, p.Calls) })
	})
}
