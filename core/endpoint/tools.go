package endpoint

import (
	"path"
	"slices"
	"strings"
)

// ToolFilter holds a config entry's lists of tools. A * in a name stands for any text.
type ToolFilter struct {
	// Include, unless it is nil, names the only tools that are enabled. Exclude overrides it.
	Include []string `json:"include,omitzero"`
	Exclude []string `json:"exclude,omitempty"`
}

// Disables reports whether the lists switch a tool off.
func (f ToolFilter) Disables(tool string) bool {
	matches := func(pattern string) bool { return matchesName(pattern, tool) }
	return slices.ContainsFunc(f.Exclude, matches) || f.Include != nil && !slices.ContainsFunc(f.Include, matches)
}

// matchesName reports whether name fits a pattern with wildcards, in which a slash is an ordinary character.
func matchesName(pattern, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched || pattern == name
}

// WithCurrentTools returns a stored endpoint with the lists that its config entry has now. If the entry is gone, or
// has given way to a guard's, the stored lists still apply.
func (e Endpoint) WithCurrentTools() Endpoint {
	if e.Source == "" {
		return e
	}
	config, _ := ReadConfig(e.Source)
	for _, entry := range config.Endpoints {
		switch {
		case entry.Name != e.Name || entry.Project != e.Project:
		case entry.Guard != "":
			e.Tools = e.Tools.With(entry.Tools)
		default:
			e.Tools = entry.Tools
		}
	}
	return e
}

// With adds the exclusions of a newer filter to f, and takes its list of included tools if it has one.
func (f ToolFilter) With(newer ToolFilter) ToolFilter {
	if newer.Include != nil {
		f.Include = newer.Include
	}
	f.Exclude = slices.Concat(f.Exclude, newer.Exclude)
	return f
}

// toolFilter reads an entry's lists of tools, under any client's names for them.
func (r fieldReader) toolFilter() (f ToolFilter) {
	for _, key := range []string{"disabled_tools", "disabledTools", "excludeTools"} {
		f.Exclude = append(f.Exclude, r.list(key)...)
	}
	// To Goose, an empty list means every tool.
	f.Include = r.list("available_tools")
	for _, key := range []string{"enabled_tools", "enabledTools", "includeTools"} {
		if r.fields.has(key) {
			f.Include = append([]string{}, r.list(key)...)
		}
	}
	// Copilot's "tools" is a list of names, or one text. Other files describe their tools under that key.
	if names := r.fields.names("tools"); names != nil {
		f.Include = names
	} else if text, _ := scalar(r.fields["tools"]); strings.HasPrefix(string(r.fields["tools"]), `"`) {
		f.Include = strings.Fields(strings.ReplaceAll(text, ",", " "))
	}
	for i, name := range f.Include {
		f.Include[i], _, _ = strings.Cut(name, "(") // Gemini allows arguments after a name
	}
	if slices.Contains(f.Include, "*") {
		f.Include = nil
	}
	return f
}
