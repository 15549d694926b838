package app

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/lockfile"
	"touchstone/core/internal/offers"
	"touchstone/core/internal/prose"
	"touchstone/core/remedy"
)

// heldServer is all that a scan found of one server against a lock file.
type heldServer struct {
	name        string
	found       surveyed
	differences lockfile.Comparison
	check       VerifyRequest
	// verification compared it with the locked launch, which is local if it ran code from this machine.
	verification *core.Snapshot
	local        bool
	// uncompared says why replies were not compared, and unsure that it then cannot be verified.
	uncompared string
	unsure     bool
	// unset names the variables of its entry that have no value here.
	unset []string
}

// snapshot returns the verification, or else one of no probes, with the differences from the file added.
func (h heldServer) snapshot() core.Snapshot {
	snap := core.Snapshot{Done: true, Calls: h.found.calls}
	v := core.Verification{}
	c := core.Candidate{Verdict: core.Verified}
	if h.uncompared == "" {
		snap, v, c = *h.verification, *h.verification.Verification, h.verification.Verification.Candidates[0]
		c.Reason = strings.Replace(c.Reason, "as admitted", "as the locked launch does", 1)
		if h.local {
			snap.Notes = append(slices.Clip(snap.Notes),
				"The locked launch runs local code, which may have changed since it was locked.")
		}
	} else if c.Reason = h.whatMatched() + ", but replies were not compared: " + h.uncompared; h.unsure ||
		h.check.FailOnSkipped || h.check.BehaviourOnly {
		c.Verdict = core.Abstained
	}
	c.Endpoint, c.Tools, c.Listed = h.name, slices.Clone(c.Tools), slices.Clone(c.Listed)
	changed := slices.DeleteFunc([]string{h.addCards(&c), h.addListed(&c)}, func(s string) bool { return s == "" })
	if len(changed) > 0 {
		if h.uncompared != "" {
			c.Reason = "replies were not compared: " + h.uncompared
		} else if c.Verdict == core.Verified {
			c.Reason = "otherwise " + c.Reason
		}
		c.Verdict, c.Reason = core.Refused, "against the lock file, "+strings.Join(changed, ", ")+"; "+c.Reason
	}
	if noted := offers.Describe(h.differences.Listed, false); noted != "" {
		snap.Notes = append(slices.Clip(snap.Notes),
			fmt.Sprintf("The lock file is out of date: %s. `%s` records that.", noted, remedy.Lock))
	}
	if c.Verdict != core.Verified && len(h.unset) > 0 {
		snap.Notes = append(slices.Clip(snap.Notes), fmt.Sprintf(
			"These variables are not set here: %s. If they were when the file was written, set them alike.",
			strings.Join(h.unset, ", ")))
	}
	if v.Reference, v.Candidates, v.Selected = h.name, []core.Candidate{c}, ""; c.Verdict == core.Verified {
		v.Selected = h.name
	}
	snap.Verification, snap.Verdict, snap.Reason = &v, c.Verdict, c.Reason
	snap.Session = core.Session{Kind: core.KindVerify, Subject: h.name, Endpoints: []string{h.name}}
	snap.Session.Progress = snap.Progress()
	return snap
}

// whatMatched says what was held to the file, for a server in which nothing refuses and no reply was compared.
func (h heldServer) whatMatched() string {
	const lists = "its cards, instructions, prompts and fixed resources are as the lock file lists them"
	if h.check.BehaviourOnly {
		return "its cards were not judged"
	}
	if h.found.exercised() {
		return lists + ", and its exercised tools used no other host or program"
	}
	return lists + ", and no tool was exercised"
}

// uncomparedTool returns the check of a tool that only the survey may have called.
func (h heldServer) uncomparedTool(name string) core.ToolCheck {
	t := core.ToolCheck{
		Tool: name, Verdict: core.Skipped, Card: core.Same, Behaviour: core.Unknown,
		Reason: "replies were not compared",
	}
	for _, seen := range h.found.tools {
		if seen.Tool != name {
			continue
		}
		t.Exercised, t.Hosts, t.CommonestError, t.Remedy = seen.Exercised, seen.Hosts, seen.CommonestError, seen.Remedy
		if t.Exercised {
			t.Reason = "it ran only to show its hosts and programs; " + t.Reason
		}
	}
	return t
}

// addCards adds the cards and the instructions that differ from the file. It says which of them refuse, and were not
// found by the verification already.
func (h heldServer) addCards(c *core.Candidate) string {
	var parts, names []string
	for _, card := range h.differences.Tools {
		i := slices.IndexFunc(c.Tools, func(t core.ToolCheck) bool { return t.Tool == card.Tool })
		if i < 0 {
			i, c.Tools = len(c.Tools), append(c.Tools, h.uncomparedTool(card.Tool))
		}
		t := &c.Tools[i]
		if card.Change == core.Same {
			continue
		}
		if t.CardDiff = card.Diff; t.Card != core.Same {
			continue
		}
		t.Card, t.Reason = card.Change, "its card is not as the lock file lists it; "+t.Reason
		if !h.check.BehaviourOnly {
			t.Verdict, names = core.Refused, append(names, t.Tool)
		}
	}
	if len(names) > 4 {
		parts = append(parts, "cards differ for "+prose.Counted(len(names), "tool"))
	} else if len(names) > 0 {
		parts = append(parts, "cards differ for "+strings.Join(names, ", "))
	}
	if c.Instructions == nil && h.differences.Instructions != nil {
		if c.Instructions = h.differences.Instructions; !h.check.BehaviourOnly {
			parts = append(parts, "its instructions changed")
		}
	}
	return strings.Join(parts, ", ")
}

// addListed is addCards for everything else that the file lists. Hosts and programs are behaviour.
func (h heldServer) addListed(c *core.Candidate) string {
	var added []core.ListedChange
	for _, change := range h.differences.Listed {
		isBehaviour := change.Kind == core.ListedHost || change.Kind == core.ListedProgram
		change.Refuses = change.Refuses && (isBehaviour || !h.check.BehaviourOnly)
		same := func(known core.ListedChange) bool { return known.Kind == change.Kind && known.Name == change.Name }
		if i := slices.IndexFunc(c.Listed, same); i < 0 || !c.Listed[i].Refuses {
			c.Listed, added = slices.DeleteFunc(c.Listed, same), append(added, change)
		}
	}
	c.Listed = append(added, c.Listed...)
	return offers.Describe(added, true)
}
