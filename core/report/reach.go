package report

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
)

// namesShown is how many names a line of text lists before it counts the rest.
const namesShown = 8

// toolReach is what an admission and a verification both know of how far a tool's probes got.
type toolReach struct {
	Exercised      bool     `json:"exercised"`
	Hosts          []string `json:"hosts"`
	CommonestError *string  `json:"commonest_error"`
	Remedy         *string  `json:"remedy"`
	tool           string
}

func reachOf(tool string, exercised bool, hosts []string, commonestError, remedy string) toolReach {
	return toolReach{exercised, append([]string{}, hosts...), orNull(commonestError), orNull(remedy), tool}
}

func admittedReach(t core.AdmittedTool) toolReach {
	return reachOf(t.Tool, t.Exercised, t.Hosts, t.CommonestError, t.Remedy)
}

func checkedReach(t core.ToolCheck) toolReach {
	return reachOf(t.Tool, t.Exercised, t.Hosts, t.CommonestError, t.Remedy)
}

func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

// group is the tools that have some text in common.
type group struct {
	Text  string
	tools []toolReach
}

// groupBy keeps the order in which texts first appear.
func groupBy(tools []toolReach, text func(toolReach) string) []group {
	var groups []group
	place := map[string]int{}
	for _, t := range tools {
		key := text(t)
		if _, seen := place[key]; !seen {
			place[key], groups = len(groups), append(groups, group{Text: key})
		}
		groups[place[key]].tools = append(groups[place[key]].tools, t)
	}
	return groups
}

// Names lists the group's tools.
func (g group) Names() string {
	return shortList(each(g.tools, func(t toolReach) string { return t.tool }))
}

// Errors divides the group by its tools' commonest errors.
func (g group) Errors() []group {
	return groupBy(g.tools, func(t toolReach) string { return orEmpty(t.CommonestError) })
}

// unreached groups the tools that were not reached by their remedies.
func unreached(tools []toolReach) []group {
	tools = slices.DeleteFunc(slices.Clone(tools), func(t toolReach) bool {
		return t.CommonestError == nil && t.Remedy == nil
	})
	return groupBy(tools, func(t toolReach) string { return orEmpty(t.Remedy) })
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func shortList(names []string) string {
	if len(names) <= namesShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown-1], ", "), len(names)-namesShown+1)
}

// reachText writes the hosts that tools call, and why some tools were not reached.
func reachText(b *strings.Builder, tools []toolReach) {
	for _, g := range groupBy(tools, func(t toolReach) string { return shortList(t.Hosts) }) {
		if g.Text != "" {
			fmt.Fprintf(b, "  hosts of %s: %s\n", core.Visible(g.Names()), core.Visible(g.Text))
		}
	}
	unreachedText(b, tools)
}

func unreachedText(b *strings.Builder, tools []toolReach) {
	for _, remedy := range unreached(tools) {
		b.WriteString("\n")
		for _, failure := range remedy.Errors() {
			fmt.Fprintf(b, "  not reached: %s\n", core.Visible(failure.Names()))
			if failure.Text != "" {
				fmt.Fprintf(b, "    commonest error: %s\n", clipLine(failure.Text))
			}
		}
		if remedy.Text != "" {
			fmt.Fprintf(b, "    remedy: %s\n", core.Visible(remedy.Text))
		}
	}
}
