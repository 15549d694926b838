package admit

import (
	"reflect"

	"touchstone/core/internal/target"
)

// overlap holds the processes that let a diff's admission work while it waits.
type overlap struct {
	// ahead was started before scouting, with the setup aheadWith.
	ahead     *comparer
	aheadWith Setup
	// searched is the search's process, which idles during the first pass so that its late effects show.
	searched server
}

func (o *overlap) close() {
	if o.ahead != nil {
		o.ahead.close()
	}
	if o.searched != nil {
		_ = o.searched.Close() // at worst a scratch folder is left behind
	}
	*o = overlap{}
}

// overlapsWaits reports whether other processes may work while one is waited for. They are then confined, and cannot
// get in each other's way.
func (s Setup) overlapsWaits() bool { return s.Suspect != nil && s.Sandbox && !s.Review }

// startComparer starts the processes that compare the suspect, in the hope that scouting will change nothing.
func (s *script) startComparer(versions target.Versions) {
	if s.overlapsWaits() && s.ahead == nil {
		s.ahead, s.aheadWith = s.newComparer(versions), s.Setup
		s.ahead.startSpares()
	}
}

// takeComparer returns the comparer that was started ahead if its surroundings still hold, and otherwise a new one.
func (s *script) takeComparer() *comparer {
	c := s.ahead
	if s.ahead = nil; c != nil {
		if reflect.DeepEqual(s.aheadWith, s.Setup) {
			return c
		}
		c.close()
	}
	return s.newComparer(s.cards.Versions)
}

// checkSearchedCards checks the cards of the search's process, unless that is left to finishSearched.
func (s *script) checkSearchedCards() error {
	if s.overlapsWaits() {
		return nil
	}
	return s.checkCards(false)
}

// finishSearched returns to the search's process for its late effects and its cards, and stops it.
func (s *script) finishSearched() error {
	pass := s.connection
	s.server, s.env, s.processPool, s.searched = s.searched, nil, nil, nil
	defer func() {
		s.stopServer()
		pass.firstListings = s.firstListings
		s.connection = pass
	}()
	if err := s.watchOutside(true); err != nil {
		return err
	}
	return s.checkCards(false)
}
