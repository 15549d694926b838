// Package background learns the effects that an honest server has now and then
// and that belong to no one call: what it does as it starts, a login, a request
// that a cache spares it later, a log that it writes after the reply.
//
// A play must have its probe's usual effects. It may have others too, but only
// such as the trusted server was seen to have, outside the noise in those.
package background

import (
	"slices"
	"sync"
	"time"

	"touchstone/core/internal/canon"
	"touchstone/core/internal/transcript"
)

// Sighting is an effect and the time at which it was seen.
type Sighting struct {
	Effect transcript.Effect `json:"effect"`
	At     time.Time         `json:"at"`
}

// Habit is one effect that comes and goes, as it was seen several times.
type Habit struct {
	Seen []Sighting `json:"seen"`
	// FromArguments marks one that repeats the arguments of a probe.
	FromArguments bool `json:"from_arguments,omitempty"`
}

// Set is the background of one server. The nil Set explains nothing. It is safe
// for concurrent use.
type Set struct {
	Habits []Habit `json:"habits,omitempty"`
	// Cached holds the outlines of effects that a call has only the first time
	// that it gets some arguments.
	Cached []string `json:"cached,omitempty"`
	// Hosts are all that the server called. It may look them up at any time.
	Hosts []string `json:"hosts,omitempty"`

	once     sync.Once
	families map[string]*matcher
}

// Empty reports whether no background effects or hosts are known.
func (s *Set) Empty() bool { return s == nil || len(s.Habits) == 0 && len(s.Hosts) == 0 }

// CalledHosts returns all hosts that the server called.
func (s *Set) CalledHosts() []string {
	if s == nil {
		return nil
	}
	return s.Hosts
}

// matcher recognises the habits of one family.
type matcher struct {
	habits    []Habit
	templates []*canon.Template
	// loose holds the outlines of habits whose values follow no pattern.
	loose map[string]bool
}

// matcher returns the matcher for the family of effects that e belongs to, or nil if no background effect is of that
// family. The first call builds all matchers.
func (s *Set) matcher(e transcript.Effect) *matcher {
	s.once.Do(func() {
		s.families = map[string]*matcher{}
		for _, h := range s.Habits {
			if len(h.Seen) == 0 {
				continue
			}
			name := family(h.Seen[0].Effect)
			if s.families[name] == nil {
				s.families[name] = &matcher{loose: map[string]bool{}}
			}
			s.families[name].habits = append(s.families[name].habits, h)
		}
		for _, m := range s.families {
			m.learn()
		}
	})
	return s.families[family(e)]
}

// alone returns a stored transcript that holds only e.
func alone(e transcript.Effect) []byte {
	return transcript.Transcript{Effects: []transcript.Effect{e}}.Encode()
}

// learn builds a masked template for each recurring effect, treating its sightings like the replies to one probe. An
// effect that is too irregular for that is matched by its outline alone.
func (m *matcher) learn() {
	samples := make([][]canon.Sample, len(m.habits))
	for i, h := range m.habits {
		for _, seen := range h.Seen {
			samples[i] = append(samples[i], canon.Sample{Reply: alone(seen.Effect), At: seen.At})
		}
	}
	noise := canon.Learn(samples)
	for i, h := range m.habits {
		template := canon.NewTemplate(samples[i][noise.Wants[i]], i, noise.Masks)
		m.templates = append(m.templates, template)
		first, irregular := h.Seen[0].Effect, len(h.Seen) == 1 && !h.FromArguments
		for k, sample := range samples[i] {
			if !template.Match(sample.Reply, sample.At) {
				m.templates = append(m.templates, canon.NewTemplate(sample, -1, noise.Masks))
				irregular = irregular || !h.FromArguments
			}
			// What a log holds depends on every call before.
			irregular = irregular || string(h.Seen[k].Effect.Content) != string(first.Content)
		}
		if irregular {
			m.loose[Outline(first)] = true
		}
	}
}

// Explains reports whether an effect that was seen at the given time is part of the background.
func (s *Set) Explains(e transcript.Effect, at time.Time) bool {
	if s == nil {
		return false
	}
	if e.Kind() == transcript.Lookup && slices.Contains(s.Hosts, e.Lookup) {
		return true
	}
	m := s.matcher(e)
	if m == nil {
		return false
	}
	got := alone(e)
	return m.loose[Outline(e)] ||
		slices.ContainsFunc(m.templates, func(t *canon.Template) bool { return t.Match(got, at) })
}

// Nearest returns the background effect that is most like e among those with the same target, ids aside.
func (s *Set) Nearest(e transcript.Effect) (nearest transcript.Effect, found bool) {
	if s == nil {
		return nearest, false
	}
	for _, h := range s.Habits {
		if len(h.Seen) == 0 || withoutIDs(h.Seen[0].Effect.Target()) != withoutIDs(e.Target()) {
			continue
		}
		if seen := h.Seen[0].Effect; !found || likeness(seen, e) > likeness(nearest, e) {
			nearest, found = seen, true
		}
	}
	return nearest, found
}

// Strip removes the background effects from a stored transcript, but keeps those that pair with the probe's usual ones.
// It returns stored itself if nothing is removed.
func (s *Set) Strip(stored []byte, usual []transcript.Effect, at time.Time) []byte {
	effects := transcript.Effects(stored)
	if s == nil || len(effects) == 0 {
		return stored
	}
	kept, extra := Split(effects, usual)
	kept = append(kept, slices.DeleteFunc(extra, func(e transcript.Effect) bool { return s.Explains(e, at) })...)
	if len(kept) == len(effects) {
		return stored
	}
	t := transcript.Parse(stored)
	t.Effects = kept
	transcript.Sort(t.Effects)
	return t.Encode()
}
