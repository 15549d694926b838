package admit

import (
	"fmt"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/probeid/reference"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/target"
	"touchstone/core/remedy"
)

// checkCards lists the tools again, and fails if they or the instructions changed during the admission, since no
// verification could then pass.
func (s *script) checkCards() error {
	now, err := s.askCards()
	if err != nil {
		return err
	}
	what, diff := cardChange(s.cards, now)
	if what == "" {
		return nil
	}
	var detail strings.Builder
	for _, line := range diff {
		if sign, ok := map[core.DiffOp]string{core.DiffWant: "-", core.DiffGot: "+"}[line.Op]; ok {
			fmt.Fprintf(&detail, "\n%s %s: %s", sign, line.Path, line.Text)
		}
	}
	return core.WithRemedy(
		fmt.Errorf("the cards of %s are not stable: %s while it was being admitted%s", s.Endpoint, what, &detail),
		fmt.Sprintf(
			"do not trust it until you know why; if one of its tools switches others on, leave that one out with %s",
			remedy.Tool,
		),
	)
}

// cardChange describes the first difference between two listings of a server's instructions and tools. what is empty if
// there is none.
func cardChange(before, after target.Cards) (what string, diff core.Diff) {
	if before.Info.Instructions != after.Info.Instructions {
		return "its instructions changed", core.Diff{
			{Op: core.DiffWant, Path: "instructions", Text: before.Info.Instructions},
			{Op: core.DiffGot, Path: "instructions", Text: after.Info.Instructions},
		}
	}
	unseen := map[string][][]byte{}
	for _, t := range before.Tools {
		unseen[t.Name] = append(unseen[t.Name], t.Raw)
	}
	for _, t := range after.Tools {
		was := unseen[t.Name]
		if len(was) == 0 {
			return fmt.Sprintf("the tool %q appeared", t.Name), nil
		}
		if !canon.SameJSON(was[0], t.Raw) {
			return fmt.Sprintf("the card of %q changed", t.Name), canon.DiffJSON(was[0], t.Raw)
		}
		unseen[t.Name] = was[1:]
	}
	for _, t := range before.Tools {
		if len(unseen[t.Name]) > 0 {
			return fmt.Sprintf("the tool %q went away", t.Name), nil
		}
	}
	return "", nil
}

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
	}
	for _, t := range s.tools {
		if t.learned == nil {
			ref.Tools = append(
				ref.Tools,
				&reference.Tool{Name: t.card.Name, Skipped: t.skipped, ReadOnly: t.card.ReadOnly},
			)
			continue
		}
		t.learned.Isolation, t.learned.Costly, t.learned.ReadOnly = t.isolation, t.costly, s.readOnly(t)
		if edits, ok := s.Edits[t.card.Name]; ok {
			t.learned.EditMasks(edits.Add, edits.Remove)
		}
		ref.Tools = append(ref.Tools, t.learned)
	}
	s.result = ref
	return s.mark(mark{
		Phase: "done", Fraction: 1, Done: true, Tools: describe(s.tools), Notes: s.limitNotes(),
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
