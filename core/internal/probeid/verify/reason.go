package verify

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// runReason is the one sentence that says what the evidence means so far.
func (f *Fold) runReason(s core.Snapshot) string {
	candidates := s.Verification.Candidates
	switch {
	case s.Done:
		return conclusion(s)
	case !f.opened:
		return fmt.Sprintf(
			"Nothing has been asked yet. The first step compares the tool cards with those admitted as %s.",
			f.q.set.Reference,
		)
	case f.last != nil:
		return f.latestProbeReason(candidates)
	}
	for _, c := range candidates {
		if c.Verdict != core.Undecided {
			return fmt.Sprintf("%s: %s.", c.Endpoint, c.Reason)
		}
	}
	return "The cards give nothing away, but cards can be copied. Only the answers to probes can tell."
}

// conclusion returns the sentence that explains a verification's overall verdict.
func conclusion(s core.Snapshot) string {
	candidates := s.Verification.Candidates
	if len(candidates) == 1 {
		return sentence(candidates[0].Reason)
	}
	verified := withVerdict(candidates, core.Verified)
	switch {
	case s.Verdict == core.Verified:
		return fmt.Sprintf(
			"Selected %s: %s, and every other candidate is refused.",
			verified[0].Endpoint,
			verified[0].Reason,
		)
	case s.Verdict == core.Refused:
		return fmt.Sprintf(
			"All %d candidates are refused. In %s, %s.",
			len(candidates),
			candidates[0].Endpoint,
			candidates[0].Reason,
		)
	case len(verified) > 1:
		return fmt.Sprintf(
			"No probe tells %s apart, so none is selected. Of each: %s.",
			endpointNames(verified),
			verified[0].Reason,
		)
	}
	open := withVerdict(candidates, core.Abstained)[0]
	return fmt.Sprintf("None is selected, because %s is neither verified nor refused: %s.", open.Endpoint, open.Reason)
}

// latestProbeReason returns the status sentence about the tool being probed: a refusal, else a difference, else the
// progress so far.
func (f *Fold) latestProbeReason(candidates []core.Candidate) string {
	t := f.last
	at := slices.Index(f.tools, t)
	for i, c := range candidates {
		if check := c.Tools[at]; check.Behaviour == core.Changed {
			return fmt.Sprintf("%s is not the admitted %s: %s.", c.Endpoint, t.ref.Name, check.Reason)
		} else if t.checks[i].lastDiffered {
			return fmt.Sprintf(
				"%s answered this probe of %s differently, which noise may yet explain: %s.",
				c.Endpoint,
				t.ref.Name,
				check.Reason,
			)
		}
	}
	for _, c := range candidates {
		if c.Verdict == core.Refused {
			return fmt.Sprintf("%s is already refused: %s. Now probing %s.", c.Endpoint, c.Reason, t.ref.Name)
		}
	}
	slowest := candidates[0]
	for _, c := range candidates {
		if c.Tools[at].Needs > slowest.Tools[at].Needs {
			slowest = c
		}
	}
	return fmt.Sprintf(
		"Nothing sets %s apart from the admitted %s so far: %s.",
		slowest.Endpoint,
		t.ref.Name,
		slowest.Tools[at].Reason,
	)
}

// mostlyMasked is the share of a reply below which a verdict says how little was compared.
const mostlyMasked = 0.4

// notes returns the caveats of a verification, such as likely renamings, heavily masked replies and the error bound.
func (f *Fold) notes(v *core.Verification) []string {
	notes := slices.Clone(f.q.set.Notes)
	for i, suspect := range f.candidates {
		if len(suspect.renames) > 0 {
			notes = append(
				notes,
				fmt.Sprintf(
					"%s has new tools that take the same input as missing ones. If they were renamed, pair them "+
						"with %s",
					suspect.name,
					remedy.Map.WithEach(suspect.renames),
				),
			)
		}
		notes = append(notes, suspect.offerNotes()...)
		if n := f.cardChanges(i); n > 0 && f.q.set.BehaviourOnly {
			notes = append(
				notes,
				fmt.Sprintf("%s: %s to its cards did not count, as asked.", suspect.name, prose.Counted(n, "change")),
			)
		}
	}
	notes = append(notes, f.effectNotes()...)
	var shallow, masked []string
	probed := false
	for _, t := range f.tools {
		probed = probed || t.plan != nil
		if t.plan != nil && !t.ref.Reached && t.ref.Coverage().Exercised {
			shallow = append(shallow, t.ref.Name)
		}
		if t.plan != nil && f.scoring.Compare == core.CompareLearned && t.ref.Compared() < mostlyMasked {
			masked = append(masked, fmt.Sprintf("%s of %s", prose.Percent(t.ref.Compared()), t.ref.Name))
		}
	}
	if len(shallow) > 0 {
		notes = append(
			notes,
			fmt.Sprintf(
				"Few probes succeed on %s, so mostly errors and effects are compared there.",
				joinNames(shallow, 4),
			),
		)
	}
	if len(masked) > 0 {
		notes = append(
			notes,
			fmt.Sprintf(
				"Noise leaves little of some replies to compare: %s. `%s` shows what is masked.",
				joinNames(masked, 4),
				remedy.Masks,
			),
		)
	}
	if probed && f.closed && len(withVerdict(v.Candidates, core.Abstained)) < len(v.Candidates) {
		notes = append(notes, f.errorBoundNote(len(withVerdict(v.Candidates, core.Verified)) > 0))
	}
	return notes
}

// effectNotes say where effects were not compared, or not in full.
func (f *Fold) effectNotes() (notes []string) {
	ref := f.q.ref
	switch {
	case ref.CardsOnly:
	case ref.Sandbox && !ref.Watch.SeesEffects():
		notes = append(
			notes,
			"The reference recorded no effects, so the server ran with no network and only its replies "+
				"and its workspace were compared. Admit it again to compare what it sends, starts and writes.",
		)
	case ref.Watch.SeesEffects() && !f.q.set.Confined:
		notes = append(
			notes,
			"These probes ran outside the sandbox, so what the server sends, starts and writes was not seen.",
		)
	}
	trusted := ref.Cards.Versions
	for _, suspect := range f.candidates {
		if v := suspect.versions; v != nil && len(ref.Background().CalledHosts()) > 0 &&
			trusted.String() != v.String() {
			notes = append(notes, fmt.Sprintf("%s is version %s, and the trusted server was %s. "+
				"Where a request's header holds its own version, that is read and shown as the trusted one.",
				suspect.name, v, trusted))
		}
	}
	return notes
}

// errorBoundNote states the error that the rule allows.
func (f *Fold) errorBoundNote(verified bool) string {
	s := f.scoring
	switch {
	case s.Rule == core.RuleStrict || s.Rule == core.RuleFixed:
		return fmt.Sprintf("The %s rule has no error bound.", s.Rule)
	case verified:
		return fmt.Sprintf(
			"A tool that differs on more than %s of its probes, beyond its own noise, passes with a chance of at "+
				"most %s. "+
				"Drift that no probe reaches always passes, and alike does not mean safe.",
			prose.Percent(f.resolution()),
			prose.Percent(s.Delta),
		)
	case s.Rule == core.RuleAnytime || s.Rule == core.RuleExact:
		return fmt.Sprintf("An unchanged server is refused with a chance of at most %s.", prose.Percent(s.Alpha))
	}
	return fmt.Sprintf("An unchanged tool is refused with a chance of at most %s.", prose.Percent(s.Delta))
}

// resolution returns the share of differing probes that the run can rule out: the one asked for, or a larger one if a
// fixed number of draws is too few.
func (f *Fold) resolution() float64 {
	coarsest := f.scoring.Resolution
	for _, t := range f.tools {
		if t.plan != nil && f.q.set.Draws > 0 && f.scoring.Rule != core.RuleAnytime {
			coarsest = max(coarsest, t.plan.Tolerance-t.plan.Self)
		}
	}
	return coarsest
}

func endpointNames(candidates []core.Candidate) string {
	names := make([]string, len(candidates))
	for i, c := range candidates {
		names[i] = c.Endpoint
	}
	return joinNames(names, 3)
}

// sentence makes a clause stand alone. Only our own opening words are
// capitalised: a tool's name stays as it is.
func sentence(clause string) string {
	for _, opening := range []string{"it ", "its ", "no ", "the ", "behaviour ", "cards ", "skipped ", "as ",
		"during "} {
		if strings.HasPrefix(clause, opening) {
			return strings.ToUpper(clause[:1]) + clause[1:] + "."
		}
	}
	return clause + "."
}
