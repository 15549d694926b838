package endpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"touchstone/core"
)

// maxEntries bounds the servers of one config file.
const maxEntries = 10_000

// Config is what one or more client config files say.
type Config struct {
	Endpoints []Endpoint
	// Problems name the files and entries that could not be read, each with its
	// line and cause.
	Problems []error
}

// entryError is an error in one named entry of a config file.
type entryError struct {
	error
	name string
}

// ReadConfig reads the config file of any known client. It fails when the file
// as a whole cannot be read; a bad entry is only one of the Problems.
func ReadConfig(path string) (Config, error) {
	path, err := filepath.Abs(expandHome(path))
	if err != nil {
		return Config{}, err
	}
	text, err := readText(path, sizeLimit(path))
	if err != nil {
		return Config{}, core.WithRemedy(err, "name the config file of an MCP client")
	}
	return parseConfig(path, text)
}

// parseConfig reads the servers from the text of any known client's config file.
func parseConfig(path, text string) (Config, error) {
	top, err := parseFile(path, text)
	if err != nil {
		return Config{}, core.WithRemedy(fmt.Errorf("%s: %w", path, err), "mend the file at that place")
	}
	f := configFile{path: path, text: text}
	// Clients differ in the key, so every known one is read from every file.
	mcp := top.object("mcp")
	f.gemini = filepath.Base(filepath.Dir(path)) == ".gemini" || mcp.has("excluded", "allowed")
	for _, key := range []string{"mcpServers", "servers", "mcp.servers", "mcp_servers", "context_servers"} {
		f.readSection(top, key, "")
	}
	if mcp.has("servers") && !mcp.object("servers").has(launchKeys()...) {
		f.readSection(mcp, "servers", "")
	}
	// Goose's and OpenCode's sections also hold things that are no servers.
	for _, key := range []string{"extensions", "mcp"} {
		section := top.object(key)
		for _, name := range slices.Sorted(maps.Keys(section)) {
			if section.object(name).has(launchKeys()...) || section.object(name).hasTransportType() {
				f.addEntry(name, "", section[name])
			}
		}
	}
	f.disable(mcp.names("excluded"), "")
	if allowed := mcp.names("allowed"); allowed != nil {
		for i, e := range f.Endpoints {
			f.Endpoints[i].Disabled = e.Disabled || !slices.Contains(allowed, e.Name)
		}
	}
	f.readProjects(top.object("projects"))
	if f.entries > maxEntries {
		return Config{}, core.WithRemedy(
			fmt.Errorf("%s lists more than %d servers", path, maxEntries), "split the file",
		)
	}
	return f.Config, nil
}

// configFile gathers the entries of one file.
type configFile struct {
	Config
	path, text string
	gemini     bool
	entries    int
}

// readProjects reads the servers that Claude Code keeps for single folders.
func (f *configFile) readProjects(projects object) {
	for _, folder := range slices.Sorted(maps.Keys(projects)) {
		project := projects.object(folder)
		f.readSection(project, "mcpServers", folder)
		f.disable(project.names("disabledMcpServers"), folder)
		if inProject(folder) {
			f.disable(project.names("disabledMcpServers"), "")
		}
	}
}

// disable marks the named entries of a project as switched off.
func (f *configFile) disable(names []string, project string) {
	for _, name := range names {
		for i, e := range f.Endpoints {
			f.Endpoints[i].Disabled = e.Disabled || e.Name == name && e.Project == project
		}
	}
}

// readSection reads servers by name, or a list of servers that name themselves.
func (f *configFile) readSection(parent object, key, project string) {
	if !parent.has(key) {
		return
	}
	var list []json.RawMessage
	if byName := parent.object(key); byName != nil {
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			f.addEntry(name, project, byName[name])
		}
	} else if json.Unmarshal(parent[key], &list) == nil {
		for i, raw := range list {
			fields := asObject(raw)
			name, _ := scalar(fields["name"])
			block, _ := scalar(fields["uses"])
			f.addEntry(cmp.Or(name, block, fmt.Sprintf("%s[%d]", key, i)), project, raw)
		}
	} else {
		f.addProblem(key, errors.New("it is neither an object nor a list"))
	}
}

// addEntry adds the servers of one entry, or its problem. It skips comments and entries with nothing to start.
func (f *configFile) addEntry(name, project string, raw json.RawMessage) {
	if f.entries++; f.entries > maxEntries {
		return
	}
	fields := asObject(raw)
	// A server that the client provides, or fetches itself, has nothing to start.
	provided := fields.has("settings", "source", "uses", "enabled", "bundled")
	isNote := fields == nil && (name == "" || name[0] == '_' || name[0] == '/' || name[0] == '$')
	if !fields.has(launchKeys()...) && (provided || isNote) && !fields.hasTransportType() {
		return
	}
	if fields == nil {
		f.addProblem(name, errors.New("it is not an object"))
		return
	}
	e, err := readEntry(fields)
	if err != nil {
		f.addProblem(name, err)
		return
	}
	e.Name, e.Source, e.Project = name, f.path, project
	e = e.rewrite(dialect{filepath.Dir(f.path), f.gemini || fields.has("httpUrl")}.translate)
	servers, err := serversBehindGuard(e)
	if err == nil && e.URL != "" {
		err = checkURL(e.URL)
	}
	if err != nil {
		f.addProblem(name, err)
		return
	}
	f.Endpoints = append(f.Endpoints, servers...)
}

// addProblem records why an entry cannot be read, with its line if that can be found.
func (f *configFile) addProblem(name string, cause error) {
	where := f.path
	// The parsers keep no positions, so the name is looked for as a key.
	if quoted := regexp.QuoteMeta(name); len(f.Problems) < maxLocated {
		key, err := regexp.Compile(
			`(?m)(?:["'.]|^[ \t]*)` + quoted + `["']?\s*[]:=]|(?:name|uses)"?: *["']?` + quoted + `\b`,
		)
		if err == nil {
			if at := key.FindStringIndex(f.text); at != nil {
				where += fmt.Sprintf(": line %d", lineAt(f.text, at[0]))
			}
		}
	}
	f.Problems = append(f.Problems, entryError{fmt.Errorf("%s: %q: %w", where, name, cause), name})
}

// maxLocated bounds the problems of one file whose line is searched for.
const maxLocated = 100
