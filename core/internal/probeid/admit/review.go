package admit

import (
	"encoding/json"
	"errors"
	"fmt"

	"touchstone/core"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/target"
	"touchstone/core/internal/transcript"
)

// roleAside holds a list of Seen. Only a review logs it.
const roleAside = "aside"

// looksOnly reports whether the run is a review that makes no reference, and so ends with the search.
func (s Setup) looksOnly() bool { return s.Review && s.Name == "" }

// review runs the script of a review. A server that could not be admitted is still reported on.
func (s *script) review() error {
	err := s.plan()
	switch {
	case errors.Is(err, bank.ErrStop), err != nil && len(s.cards.Tools) > 0:
		return err
	case err == nil && s.looksOnly():
		err = s.look()
	case err == nil:
		if err = s.record(); err == nil {
			return nil
		}
	}
	if errors.Is(err, bank.ErrStop) {
		return err
	}
	s.stopServer()
	for _, t := range s.active() {
		if t.learned == nil && len(t.probes) > 0 {
			t.learn() // which tells whether it was exercised
		}
	}
	last := mark{Phase: "done", Fraction: 1, Done: true, Tools: describe(s.tools)}
	if s.ranOut {
		last.Notes = append(last.Notes, s.timeNote())
	}
	if err != nil && !s.looksOnly() {
		last.Notes = append(last.Notes, fmt.Sprintf("No reference was kept: %s.", prose.FirstLine(err.Error())))
		last.Unsaved = true
	}
	return s.mark(last, true)
}

// look tries every tool as an admission does, and lists the cards again, but learns no noise.
func (s *script) look() error {
	s.deadline = s.share(scoutEnds)
	if err := s.scout(); err != nil {
		return err
	}
	s.deadline = s.share(searchEnds)
	if err := s.search(); err != nil {
		return err
	}
	if _, err := s.askCards(func(*listing) error { return nil }); err != nil {
		return err
	}
	s.stopServer()
	return s.listHostedCards()
}

// GiveUp ends a review that an error has interrupted, and returns the last observation of its log.
func (r *Run) GiveUp(why error) core.Observation {
	reply, _ := json.Marshal(mark{ // it holds nothing that cannot be encoded
		Phase: "done", Fraction: 1, Done: true, Unsaved: true,
		Notes: []string{"The review ended early: " + prose.FirstLine(why.Error())},
	})
	o := core.Observation{Step: r.fold.steps, Role: roleMark, Reply: reply, At: now()}
	r.fold.Apply(o)
	return o
}

// Unsaved reports whether a review that was to make a reference has ended without one.
func (f *Fold) Unsaved() bool { return f.unsaved }

// Reader finds in the log of a review what the server said and did. It must be given every observation, in order.
type Reader struct {
	position int
	// long holds the transcripts that a later play may echo.
	long map[int][]byte
}

// Read returns the listings of cards and the effects that an observation holds.
func (r *Reader) Read(o core.Observation) (cards []target.Cards, seen []Seen) {
	if r.long == nil {
		r.long = map[int][]byte{}
	}
	r.position++
	switch o.Role {
	case roleCards:
		var l listing
		if json.Unmarshal(o.Reply, &l) == nil {
			cards = append([]target.Cards{l.Cards}, l.Others...)
		}
	case roleHosted:
		var hosted hostedCards
		_ = json.Unmarshal(o.Reply, &hosted) // what cannot be read is left out
		cards = []target.Cards{{Tools: hosted.Tools}}
		for _, text := range hosted.Instructions {
			cards = append(cards, target.Cards{Info: mcp.Info{Instructions: text}})
		}
	case roleAside:
		_ = json.Unmarshal(o.Reply, &seen) // what cannot be read is left out
	case rolePlay, roleEcho:
		if o.Role == roleEcho {
			o.Reply = r.long[o.Probe]
		} else if len(o.Reply) >= longReply {
			r.long[r.position-1] = o.Reply
		}
		var calls []core.Call
		played := transcript.Parse(o.Reply)
		if len(played.Effects)+len(played.Workspace) > 0 && json.Unmarshal(o.Request, &calls) == nil {
			seen = append(seen, seenInPlay(o.Subject, calls, played))
		}
	}
	return cards, seen
}
