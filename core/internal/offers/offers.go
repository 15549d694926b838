// Package offers holds what an MCP server lists beside its tools: prompts, resource templates and resources. It
// compares two such listings, and decides which differences refuse.
package offers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/canon"
	"touchstone/core/internal/mcp"
	"touchstone/core/internal/prose"
	"touchstone/core/internal/workspace"
)

// Offers is one listing. A kind that the server does not declare is absent.
type Offers map[core.ListedKind]List

// List is what a server lists of one kind.
type List struct {
	Entries []json.RawMessage `json:"entries,omitempty"`
	// Failure says why it could not be read.
	Failure string `json:"failure,omitempty"`
	// Unsteady names the entries in which two processes of the server differed.
	Unsteady []string `json:"unsteady,omitempty"`
}

// source says how one kind is asked for, and which member names an entry.
type source struct {
	kind                        core.ListedKind
	capability, method, key, id string
}

var sources = []source{
	{core.ListedPrompt, "prompts", "prompts/list", "prompts", "name"},
	{core.ListedTemplate, "resources", "resources/templates/list", "resourceTemplates", "uriTemplate"},
	{core.ListedResource, "resources", "resources/list", "resources", "uri"},
}

// Declared reports whether a server's capabilities say that it has anything to list.
func Declared(capabilities json.RawMessage) bool {
	return slices.ContainsFunc(sources, func(s source) bool { return mcp.Member(capabilities, s.capability) != nil })
}

// Read lists what a server declares. hide replaces its secrets and folders. The resources of a server that uses an
// account are private, and are not asked for.
func Read(ctx context.Context, client *mcp.Client, hide func([]byte) []byte, account bool) Offers {
	o := Offers{}
	for _, s := range sources {
		if mcp.Member(client.Info().Capabilities, s.capability) == nil || account && s.kind == core.ListedResource {
			continue
		}
		var list List
		entries, err := client.List(ctx, s.method, s.key)
		if err != nil {
			list.Failure = prose.FirstLine(string(hide([]byte(err.Error()))))
		}
		for _, entry := range entries {
			list.Entries = append(list.Entries, canon.SortedCard(hide(entry)))
		}
		slices.SortFunc(list.Entries, func(a, b json.RawMessage) int {
			if order := strings.Compare(s.name(a), s.name(b)); order != 0 {
				return order
			}
			return bytes.Compare(a, b)
		})
		list.Entries = slices.CompactFunc(list.Entries, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
		o[s.kind] = list
	}
	return o
}

// Unread returns the listing of a server that could not be asked.
func Unread(err error) Offers {
	o := Offers{}
	for _, s := range sources {
		o[s.kind] = List{Failure: prose.FirstLine(err.Error())}
	}
	return o
}

func (s source) name(entry json.RawMessage) string {
	if name := mcp.Text(mcp.Member(entry, s.id)); name != "" {
		return name
	}
	return "(unnamed)"
}

// Empty reports whether nothing is listed.
func (o Offers) Empty() bool {
	return !slices.ContainsFunc(sources, func(s source) bool { return len(o[s.kind].Entries) > 0 })
}

// NoteUnsteady records the entries that another process of the same server listed differently.
func (o Offers) NoteUnsteady(other Offers) {
	for _, s := range sources {
		list, listed := o[s.kind]
		if !listed || other[s.kind].Failure != "" {
			continue
		}
		for _, change := range CompareEntries(s.kind, list.Entries, other[s.kind].Entries) {
			list.Unsteady = append(list.Unsteady, change.Name)
		}
		o[s.kind] = list
	}
}

// isData reports whether an entry may change while the server's code does not. Resources are data unless the server is
// in the sandbox, where it finds the same world each time. Even there a file is, and so is all of an unsteady list.
func (l List) isData(kind core.ListedKind, name string, confined bool) bool {
	if kind != core.ListedResource {
		return slices.Contains(l.Unsteady, name)
	}
	isFile := strings.HasPrefix(name, "file:") && !strings.Contains(name, "{install}") ||
		strings.Contains(name, workspace.Placeholder)
	return !confined || len(l.Unsteady) > 0 || isFile
}

// Fixed returns the entries of one kind that are not data.
func (o Offers) Fixed(kind core.ListedKind, confined bool) (fixed []json.RawMessage) {
	list, s := o[kind], sourceOf(kind)
	for _, entry := range list.Entries {
		if !list.isData(kind, s.name(entry), confined) {
			fixed = append(fixed, withoutStamps(entry))
		}
	}
	return fixed
}

func sourceOf(kind core.ListedKind) source {
	return sources[slices.IndexFunc(sources, func(s source) bool { return s.kind == kind })]
}

// withoutStamps drops the time at which a resource was last written, which differs with each installation.
func withoutStamps(entry json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	var annotations map[string]json.RawMessage
	if json.Unmarshal(entry, &members) != nil || json.Unmarshal(members["annotations"], &annotations) != nil ||
		annotations["lastModified"] == nil {
		return entry
	}
	delete(annotations, "lastModified")
	members["annotations"], _ = json.Marshal(annotations) // both were just decoded
	entry, _ = json.Marshal(members)
	return canon.SortedCard(entry)
}

// Comparison is how a listing differs from the trusted one.
type Comparison struct {
	Changes []core.ListedChange
	// Unread has a clause on each list that could not be compared. Withheld is the first of them that rules out a
	// verdict: the trusted server gave that list, and it is not one of data.
	Unread   []string
	Withheld string
}

// Compare compares two listings. confined says that both were made in the sandbox. A change to data does not refuse.
func Compare(want, got Offers, confined bool) (c Comparison) {
	for _, s := range sources {
		w, g := want[s.kind], got[s.kind]
		switch {
		case w.Failure != "":
			c.Unread = append(c.Unread,
				fmt.Sprintf("the trusted server's %ss could not be listed: %s", s.kind, w.Failure))
			continue
		case g.Failure != "":
			why := fmt.Sprintf("its %ss could not be listed: %s", s.kind, g.Failure)
			if c.Unread = append(c.Unread, why); c.Withheld == "" && s.kind != core.ListedResource {
				c.Withheld = why
			}
			continue
		}
		for _, change := range CompareEntries(s.kind, w.Entries, g.Entries) {
			change.Refuses = !w.isData(s.kind, change.Name, confined)
			c.Changes = append(c.Changes, change)
		}
	}
	return c
}

// Amend returns the verdict on a server, given the one that its tools have earned.
func (c Comparison) Amend(verdict core.Verdict, reason string) (core.Verdict, string) {
	switch changed := Describe(c.Changes, true); {
	case changed != "" && (verdict == core.Refused || verdict == core.Abstained):
		return core.Refused, changed + "; " + reason
	case changed != "":
		return core.Refused, changed + "; otherwise " + reason
	case c.Withheld != "" && verdict == core.Verified:
		return core.Abstained, c.Withheld + "; otherwise " + reason
	}
	return verdict, reason
}

// CompareEntries returns the differences between two lists of one kind, each of which refuses.
func CompareEntries(kind core.ListedKind, want, got []json.RawMessage) (changes []core.ListedChange) {
	s, byName := sourceOf(kind), map[string][2][]json.RawMessage{}
	for side, entries := range [][]json.RawMessage{want, got} {
		for _, entry := range entries {
			pair := byName[s.name(entry)]
			pair[side] = append(pair[side], withoutStamps(entry))
			byName[s.name(entry)] = pair
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if change, diff := Difference(byName[name][0], byName[name][1]); change != core.Same {
			changes = append(changes,
				core.ListedChange{Kind: kind, Name: name, Change: change, Refuses: true, Diff: diff})
		}
	}
	return changes
}

// Difference compares what two listings hold under one name, which is usually one entry or none.
func Difference(want, got []json.RawMessage) (core.Change, core.Diff) {
	whole := func(entries []json.RawMessage) []byte {
		switch len(entries) {
		case 0:
			return []byte("{}")
		case 1:
			return entries[0]
		}
		list, _ := json.Marshal(entries) // they are JSON already
		return list
	}
	change := core.Changed
	switch {
	case len(want) == 0:
		change = core.New
	case len(got) == 0:
		change = core.Missing
	case canon.SameJSON(whole(want), whole(got)):
		return core.Same, nil
	}
	return change, canon.DiffJSON(whole(want), whole(got))
}

// CompareCapabilities returns the change to a server's capabilities, if there is one. It does not refuse: they hold no
// text for the model, and often move with the SDK.
func CompareCapabilities(want, got json.RawMessage) []core.ListedChange {
	orEmpty := func(capabilities json.RawMessage) json.RawMessage {
		if len(capabilities) == 0 {
			return json.RawMessage("{}")
		}
		return capabilities
	}
	if want, got = orEmpty(want), orEmpty(got); canon.SameJSON(want, got) {
		return nil
	}
	return []core.ListedChange{{Kind: core.ListedCapabilities, Change: core.Changed, Diff: canon.DiffJSON(want, got)}}
}

// Describe words the changes that refuse, or else those that do not. It names the first few and counts the rest.
func Describe(changes []core.ListedChange, refusing bool) string {
	const named = 3
	var parts []string
	for _, c := range changes {
		if c.Refuses == refusing {
			parts = append(parts, c.String())
		}
	}
	if len(parts) > named {
		parts = append(parts[:named], "and "+prose.Counted(len(parts)-named, "more such change"))
	}
	return strings.Join(parts, ", ")
}
