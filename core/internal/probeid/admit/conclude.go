package admit

import (
	"fmt"
	"strings"

	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/prose"
)

// conclude builds the reference from what was learned, and logs the admission as done.
func (s *script) conclude() error {
	ref := &reference.Reference{
		Name:         s.Name,
		Endpoint:     s.Endpoint,
		Sandbox:      s.Sandbox,
		Seed:         s.Files,
		Readable:     s.Readable,
		CardsOnly:    s.CardsOnly,
		Credentialed: s.Credentialed && !s.CardsOnly,
		Only:         s.Only,
		Allow:        s.Allow,
		Bank:         s.Bank,
		Cards:        s.cards,
		Watch:        s.watched(),
		OwnFiles:     s.OwnFiles,
		Time:         s.Time,
		Hosted:       s.hosted.Tools,

		HostedInstructions: s.hosted.Instructions,
		CardNoise:          s.cardNoise,
	}
	for _, t := range s.tools {
		if t.learned == nil {
			ref.Tools = append(
				ref.Tools,
				&reference.Tool{Name: t.card.Name, Skipped: t.skipped, ReadOnly: t.card.ReadOnly, Partial: t.partial()},
			)
			continue
		}
		t.learned.Isolation, t.learned.Costly, t.learned.ReadOnly = t.isolation, t.costly, s.readOnly(t)
		t.learned.Partial = t.partial()
		if edits, ok := s.Edits[t.card.Name]; ok {
			t.learned.EditMasks(edits.Add, edits.Remove)
		}
		ref.Tools = append(ref.Tools, t.learned)
	}
	s.result = ref
	notes := s.limitNotes()
	if ref.Watch.SeesEffects() {
		if note := ref.Reach().FetcherNote(); note != "" {
			notes = append(notes, note)
		}
	}
	return s.mark(mark{
		Phase: "done", Fraction: 1, Done: true, Tools: describe(s.tools), Notes: notes,
		Reason: fmt.Sprintf("Admitted %s: %s.", s.Name, ref.Summary()),
	}, true)
}

// limitNotes returns warnings about the reference, such as tools that were not exercised or time that ran out.
func (s *script) limitNotes() []string {
	var notes, unreached, idle []string
	for _, t := range s.active() {
		if !t.learned.Coverage().Exercised {
			idle = append(idle, t.card.Name)
		} else if !t.learned.Reached {
			unreached = append(unreached, t.card.Name)
		}
	}
	if len(idle) > 0 {
		notes = append(
			notes,
			fmt.Sprintf("No probe made %s do anything but fail. Such a tool can be refused, but never verified.",
				countedNames(idle)),
		)
	}
	if len(unreached) > 0 {
		notes = append(
			notes,
			fmt.Sprintf("Too few probes succeeded on %s, so mostly errors and effects are compared there.",
				countedNames(unreached)),
		)
	}
	if s.ranOut {
		notes = append(notes, s.timeNote())
	}
	switch {
	case s.CardsOnly:
		notes = append(notes, "Only the cards are pinned: a change in behaviour behind them will pass.")
	case s.Credentialed:
		notes = append(notes, "The reference holds replies from a real account. Keep it private.")
	}
	return append(notes, s.hosted.notes()...)
}

// countedNames spells tools as in "2 tools (read, write)".
func countedNames(tools []string) string {
	n := len(tools)
	if n > namesListed {
		tools = append(tools[:namesListed:namesListed], "…")
	}
	return fmt.Sprintf("%s (%s)", prose.Counted(n, "tool"), strings.Join(tools, ", "))
}
