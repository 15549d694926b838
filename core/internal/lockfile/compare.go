package lockfile

import (
	"encoding/json"
	"maps"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/offers"
)

// Comparison is how a server differs from what a lock file lists of it.
type Comparison struct {
	// Tools has the card of every tool that either side has, by name.
	Tools        []Card
	Instructions core.Diff
	Listed       []core.ListedChange
}

// Card says how one tool's card compares.
type Card struct {
	Tool   string
	Change core.Change
	Diff   core.Diff
}

// Compare holds a server to what is listed of it. Every difference refuses, but for those in its launch, in the names
// of its headers, and a host or a program that it no longer uses.
func Compare(want, got Server) (c Comparison) {
	wanted, offered := byName(want.Tools, want.AgentTools), byName(got.Tools, got.AgentTools)
	for _, name := range keysOfBoth(wanted, offered) {
		change, diff := offers.Difference(wanted[name], offered[name])
		c.Tools = append(c.Tools, Card{name, change, diff})
	}
	_, c.Instructions = offers.Difference(want.instructions(), got.instructions())
	capabilities := offers.CompareCapabilities(json.RawMessage(want.Capabilities), json.RawMessage(got.Capabilities))
	for i := range capabilities {
		capabilities[i].Refuses = true
	}
	c.Listed = slices.Concat(
		CompareLaunch(want, got), compareHosts(want.Hosts, got.Hosts), comparePrograms(want.Programs, got.Programs),
		offers.CompareEntries(core.ListedPrompt, raw(want.Prompts), raw(got.Prompts)),
		offers.CompareEntries(core.ListedTemplate, raw(want.Templates), raw(got.Templates)),
		offers.CompareEntries(core.ListedResource, raw(want.Resources), raw(got.Resources)), capabilities)
	return c
}

// CompareLaunch returns the change to a server's launch or version, if there is one. It does not refuse.
func CompareLaunch(want, got Server) []core.ListedChange {
	launch := func(s Server) json.RawMessage {
		return marshal(Server{Launch: s.Launch, Package: s.Package, Version: s.Version, CallsItself: s.CallsItself})
	}
	if canon.SameJSON(launch(want), launch(got)) {
		return nil
	}
	diff := canon.DiffJSON(launch(want), launch(got))
	return []core.ListedChange{{Kind: core.ListedLaunch, Change: core.Changed, Diff: diff}}
}

func (s Server) instructions() (all []json.RawMessage) {
	for _, text := range append([]string{s.Instructions}, s.AgentInstructions...) {
		all = append(all, mcp.Quote(text))
	}
	return all
}

func compareHosts(want, got map[string]Host) (changes []core.ListedChange) {
	listed := func(hosts map[string]Host, name string) []json.RawMessage {
		if host, ok := hosts[name]; ok {
			return []json.RawMessage{marshal(host)}
		}
		return nil
	}
	for _, name := range keysOfBoth(want, got) {
		if change, diff := offers.Difference(listed(want, name), listed(got, name)); change != core.Same {
			if change != core.Changed {
				diff = presence(name, change)
			}
			changes = append(changes, core.ListedChange{
				Kind: core.ListedHost, Name: name, Change: change, Refuses: change == core.New, Diff: diff,
			})
		}
	}
	return changes
}

func comparePrograms(want, got []string) (changes []core.ListedChange) {
	for _, name := range sortedSet(slices.Concat(want, got)) {
		change := core.ListedChange{Kind: core.ListedProgram, Name: name, Change: core.Missing}
		if !slices.Contains(want, name) {
			change.Change, change.Refuses = core.New, true
		} else if slices.Contains(got, name) {
			continue
		}
		change.Diff = presence(name, change.Change)
		changes = append(changes, change)
	}
	return changes
}

// presence returns the diff of a name that is New or Missing.
func presence(name string, change core.Change) core.Diff {
	if change == core.New {
		return core.Diff{{Op: core.DiffGot, Text: name}}
	}
	return core.Diff{{Op: core.DiffWant, Text: name}}
}

func nameOf(entry JSON) string { return mcp.Text(mcp.Member(entry, "name")) }

func byName(lists ...[]JSON) map[string][]json.RawMessage {
	cards := map[string][]json.RawMessage{}
	for _, card := range slices.Concat(lists...) {
		cards[nameOf(card)] = append(cards[nameOf(card)], canon.SortedCard(card))
	}
	return cards
}

func keysOfBoth[V any](a, b map[string]V) []string {
	return sortedSet(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))
}

func raw(entries []JSON) (all []json.RawMessage) {
	for _, entry := range entries {
		all = append(all, json.RawMessage(entry))
	}
	return all
}
