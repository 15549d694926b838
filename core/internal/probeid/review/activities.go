package review

import (
	"maps"
	"slices"

	"touchstone/core"
)

// maxListed bounds each list of a review, and maxCounted what is counted beyond that.
const (
	maxListed  = 200
	maxCounted = 100_000
)

// activities collects hosts, programs or files, with each tool's use of them.
type activities struct {
	byName  map[string]map[string]*core.ToolUse
	omitted map[string]bool
}

// add counts an effect on the named thing, which carried the given credentials.
func (a *activities) add(name string, e event, credentials []string) {
	if a.byName == nil {
		a.byName, a.omitted = map[string]map[string]*core.ToolUse{}, map[string]bool{}
	}
	uses := a.byName[name]
	if uses == nil {
		if len(a.byName) >= maxListed {
			if len(a.omitted) < maxCounted {
				a.omitted[name] = true
			}
			return
		}
		uses = map[string]*core.ToolUse{}
		a.byName[name] = uses
	}
	// In an episode of several tools, the effect is put down to one that is known to have it.
	tool := e.tool()
	for _, c := range e.Calls {
		if uses[tool] == nil && uses[c.Tool] != nil {
			tool = c.Tool
		}
	}
	use := uses[tool]
	if use == nil {
		use = &core.ToolUse{Tool: tool}
		uses[tool] = use
	}
	known := len(use.Credentials)
	if use.Credentials = union(use.Credentials, credentials); use.Count == 0 || len(use.Credentials) > known {
		use.Example = e.sighting()
	}
	use.Count++
}

func (a *activities) list() []core.Activity {
	var all []core.Activity
	for _, name := range slices.Sorted(maps.Keys(a.byName)) {
		activity := core.Activity{Name: name}
		for _, tool := range slices.Sorted(maps.Keys(a.byName[name])) {
			activity.Uses = append(activity.Uses, *a.byName[name][tool])
		}
		all = append(all, activity)
	}
	return all
}
