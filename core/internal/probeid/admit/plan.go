package admit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/bank"
	"touchstone/core/internal/policy"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// The default size of a bank. In a sandbox, calls are free.
const (
	SandboxBank    = 256
	UnconfinedBank = 64
)

func (s Setup) bankSize() int {
	if s.Sandbox {
		return cmp.Or(s.Bank, SandboxBank)
	}
	return cmp.Or(s.Bank, UnconfinedBank)
}

// plan lists the server's tools, and logs which will be called and how often. A dry run ends here.
func (s *script) plan() (err error) {
	if err = s.pinCards(); err != nil {
		return err
	}
	if len(s.cards.Tools) == 0 {
		return core.WithRemedy(
			fmt.Errorf("%s has no tools", s.Endpoint),
			"check that this is the server you mean, and that it is set up",
		)
	}
	for _, card := range s.cards.Tools {
		if twin := s.byName[card.Name]; twin != nil {
			twin.skipped, twin.callable = "it is listed twice, and a call could reach either", false
			continue
		}
		t := &tool{card: card, heldOut: minHeldOut}
		s.applyPolicy(t)
		s.tools, s.byName[card.Name] = append(s.tools, t), t
	}
	for _, check := range []func() error{s.checkNames, s.checkProbes, s.checkAnyToProbe, s.shareCalls} {
		if err := check(); err != nil {
			return err
		}
	}
	info := s.cards.Info
	m := mark{
		Server: strings.TrimSpace(info.Name + " " + info.Version),
		Tools:  describe(s.tools),
		Notes:  slices.Concat(s.Notes, s.floatingNotes(), s.cards.LeftOut),
		Phase:  "planned",
	}
	m.Reason = "Will call " + s.describePlan() + "."
	if s.DryRun {
		s.stopServer()
		m.Reason, m.Fraction, m.Done = "Would call "+s.describePlan()+". Nothing was called or recorded.", 1, true
	}
	return s.mark(m, true)
}

// applyPolicy sets whether a tool may be called, and why it is not probed if it is not.
func (s *script) applyPolicy(t *tool) {
	allowed, named := slices.Contains(s.Allow, t.card.Name), slices.Contains(s.Only, t.card.Name)
	site, reason := policy.Decide(policy.Facts{
		Tool:     policy.Tool{ReadOnly: t.card.ReadOnly, Disabled: s.Endpoint.Tools.Disables(t.card.Name)},
		Server:   policy.Server{Sandbox: s.Sandbox, Credentialed: s.Credentialed},
		Operator: policy.Operator{Allowed: allowed, Named: named, Skipped: s.CardsOnly},
	})
	t.callable = site != policy.Nowhere
	switch {
	case reason == policy.Skipped:
		t.skipped = "cards only"
	case reason == policy.Disabled:
		t.skipped = "its config entry disables it"
	case len(s.Only) > 0 && !named && (!allowed || s.Sandbox):
		// In the sandbox it may still supply values and state to the tools that are probed.
		t.skipped, t.callable = fmt.Sprintf("not named by %s", remedy.Tool), s.Sandbox
	case reason == policy.MayWrite && t.card.WritingWord != "":
		t.skipped = fmt.Sprintf("marked read-only, but its card says %q; use %s or %s", t.card.WritingWord,
			remedy.Sandbox, remedy.Allow)
	case reason == policy.MayWrite:
		t.skipped = fmt.Sprintf("not marked read-only; use %s or %s", remedy.Sandbox, remedy.Allow)
	case reason == policy.UsesAccount:
		t.skipped = fmt.Sprintf("it would use a real account; name it with %s", remedy.Tool)
	}
}

// namesListed is how many tools an error lists.
const namesListed = 12

// checkNames returns an error if the user named a tool that the server lacks, unless a reference is being renewed.
func (s *script) checkNames() error {
	for _, name := range slices.Concat(s.Only, s.Allow) {
		if s.byName[name] != nil || s.Renewal {
			continue
		}
		var names []string
		for _, t := range s.tools[:min(len(s.tools), namesListed)] {
			names = append(names, t.card.Name)
		}
		if len(s.tools) > namesListed {
			names = append(names, "…")
		}
		return core.WithRemedy(
			fmt.Errorf("%s has no tool %q", s.Endpoint, name),
			"its tools are "+strings.Join(names, ", "),
		)
	}
	return nil
}

// checkProbes returns an error for the first of the user's probes that cannot be played.
func (s *script) checkProbes() error {
	for i, p := range s.Probes {
		if err := s.checkPlayable(p); err != nil && !s.CardsOnly {
			return fmt.Errorf("probe %d of yours %w", i+1, err)
		}
	}
	return nil
}

// checkPlayable says why a probe may not be played. No probe gets round the safety rules.
func (s *script) checkPlayable(p bank.Probe) error {
	for _, c := range p.Calls {
		switch t := s.byName[c.Tool]; {
		case t == nil:
			return core.WithRemedy(
				fmt.Errorf("calls %q, which the server does not have", c.Tool),
				"mend or remove that probe",
			)
		case !t.callable:
			return core.WithRemedy(
				fmt.Errorf("calls %q, which is skipped: %s", c.Tool, t.skipped),
				"allow that tool, or remove the probe",
			)
		}
	}
	return nil
}

// checkAnyToProbe returns an error if the admission is meant to call tools and may call none.
func (s *script) checkAnyToProbe() error {
	if s.CardsOnly || s.DryRun || len(s.active()) > 0 {
		return nil
	}
	if !slices.ContainsFunc(s.tools, func(t *tool) bool { return !s.Endpoint.Tools.Disables(t.card.Name) }) {
		return core.WithRemedy(errors.New("nothing could be admitted: the config entry disables every tool"),
			fmt.Sprintf("enable one there, or pin the cards alone with %s", remedy.CardsOnly))
	}
	return core.WithRemedy(
		errors.New("nothing could be admitted: no tool that may be probed is marked read-only"),
		fmt.Sprintf(
			"confine the server with %s, name safe tools with %s, or pin its cards alone with %s",
			remedy.Sandbox,
			remedy.Allow,
			remedy.CardsOnly,
		),
	)
}

// minCalls admits a tool with a handful of probes.
const minCalls = 160

// shareCalls sets each tool's limits on calls, dividing the budget if there is one. It fails if the budget is too
// small.
func (s *script) shareCalls() error {
	const (
		playsOfProbe  = 16
		episodeLength = 3
		// Tools that only supply values and state get one part in helpersShare of a budget.
		helpersShare = 5
	)
	active := s.active()
	if len(active) == 0 {
		return nil
	}
	cfg := s.bankConfig()
	search, learning := bank.MaxCalls(cfg), playsOfProbe*(s.bankSize()+len(cfg.User))+4*minHeldOut
	if len(cfg.User) > 0 || slices.ContainsFunc(s.tools, func(t *tool) bool { return t.callable && !t.card.ReadOnly }) {
		learning *= episodeLength
	}
	scouting := 0
	if s.Watch.SeesEffects() {
		scouting = scoutCalls
	}
	helpers := slices.DeleteFunc(slices.Clone(s.tools), func(t *tool) bool { return !t.callable || t.skipped == "" })
	planned, helping := scouting+search+learning, search
	if s.Budget > 0 && s.Budget < len(active)*planned+len(helpers)*helping {
		helping = min(helping, max(0, s.Budget-len(active)*minCalls)/helpersShare/max(len(helpers), 1))
		if planned = (s.Budget - len(helpers)*helping) / len(active); planned < minCalls {
			return core.WithRemedy(
				fmt.Errorf(
					"a budget of %d calls is too small to admit %s",
					s.Budget,
					prose.Counted(len(active), "tool"),
				),
				fmt.Sprintf(
					"give %s or more, or fewer tools with %s",
					remedy.Budget.With(minCalls*len(active)),
					remedy.Tool,
				),
			)
		}
		search, scouting = min(search, (planned-minHeldOut)/4), min(scouting, (planned-minHeldOut)/8)
	}
	for _, t := range active {
		t.probed, t.planned, t.searchCalls, t.scoutCalls = true, planned, search, scouting
		if s.Suspect != nil {
			t.comparingCalls = search + confirmingCalls
		}
	}
	for _, t := range helpers {
		t.planned, t.searchCalls, t.scoutCalls = helping, helping, min(scouting, helping/4)
	}
	return nil
}

// describePlan says how many tools the admission will call, where, and how often at most.
func (s *script) describePlan() string {
	active := s.active()
	if len(active) == 0 {
		return fmt.Sprintf("no tool, and pin the cards of %d", len(s.tools))
	}
	where := "unconfined"
	if s.Sandbox {
		where = "in the sandbox"
	}
	calls := 0
	for _, t := range s.tools {
		calls += t.planned + t.comparingCalls
	}
	return fmt.Sprintf(
		"%d of %s %s, making at most %d calls",
		len(active),
		prose.Counted(len(s.tools), "tool"),
		where,
		calls,
	)
}
