package view

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
)

// namesShown is how many names a line lists before it counts the rest.
const namesShown = 8

// Unreached is the tools that were not reached and have one remedy.
type Unreached struct {
	Groups []ErrorGroup
	Remedy string
}

// ErrorGroup names the tools that have the same commonest error, which may be empty.
type ErrorGroup struct{ Tools, Error string }

// reach is what an admission and a verification both know of how far a tool's probes got.
type reach struct {
	tool, commonestError, remedy string
	hosts                        []string
}

func checkedReach(t core.ToolCheck) reach { return reach{t.Tool, t.CommonestError, t.Remedy, t.Hosts} }

// facts returns the tool's commonest error and its remedy, as far as it has them.
func (r reach) facts() []Fact {
	return withValues(Fact{Name: "usual error", Value: r.commonestError, Quoted: true},
		Fact{Name: "remedy", Value: r.remedy})
}

// RemedyFacts returns a tool's commonest error at admission and the advice for it, if too few of its probes succeeded.
func (View) RemedyFacts(t core.ToolCheck) []Fact { return checkedReach(t).facts() }

// ToolUnreached returns a single tool's commonest error and remedy, in the form of [Section.Unreached].
func ToolUnreached(t core.ToolCheck) []Unreached { return unreached([]reach{checkedReach(t)}) }

// groupBy divides items by a key, in the order in which the keys first appear.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	place := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := place[k]; !seen {
			place[k], groups = len(groups), append(groups, nil)
		}
		groups[place[k]] = append(groups[place[k]], item)
	}
	return groups
}

// unreached groups the tools that have an error or a remedy to show, by remedy and then by commonest error.
func unreached(tools []reach) (all []Unreached) {
	tools = slices.DeleteFunc(slices.Clone(tools), func(t reach) bool { return t.commonestError+t.remedy == "" })
	for _, sameRemedy := range groupBy(tools, func(t reach) string { return t.remedy }) {
		u := Unreached{Remedy: sameRemedy[0].remedy}
		for _, group := range groupBy(sameRemedy, func(t reach) string { return t.commonestError }) {
			u.Groups = append(u.Groups, ErrorGroup{toolNames(group), group[0].commonestError})
		}
		all = append(all, u)
	}
	return all
}

// hostRemarks lists the hosts that tools call, once for the tools that share them.
func hostRemarks(tools []reach) (facts []Fact) {
	for _, group := range groupBy(tools, func(t reach) string { return shortList(t.hosts) }) {
		facts = append(facts, Fact{Name: "hosts of " + toolNames(group), Value: shortList(group[0].hosts)})
	}
	return withValues(facts...)
}

func toolNames(tools []reach) string {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.tool
	}
	return shortList(names)
}

func shortList(names []string) string {
	if len(names) <= namesShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown-1], ", "), len(names)-namesShown+1)
}
