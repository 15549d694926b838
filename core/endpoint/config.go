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
	"strings"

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

// parse reads the servers in the text of a config file.
func (r *configReader) parse(path, text string) (Config, error) {
	top, err := parseFile(path, text)
	if err != nil {
		return Config{}, core.WithRemedy(fmt.Errorf("%s: %w", path, err), "mend the file at that place")
	}
	text, top, guarded := withoutGuards(path, text, top)
	f := configFile{path: path, text: text}
	f.dialect = dialect{
		folder: filepath.Dir(path), bare: r.isGeminis(path) || top.object("mcp").has("excluded", "allowed"),
		own: r.pluginVariables(path),
	}
	if manifest := top.object("server"); manifest.has("mcp_config") {
		r.readDesktopExtension(&f, top)
	} else {
		f.readServers(top)
	}
	if f.entries > maxEntries {
		return Config{}, core.WithRemedy(
			fmt.Errorf("%s lists more than the limit of %d servers", path, maxEntries), "split the file",
		)
	}
	markGuarded(f.Endpoints, guarded)
	r.applySwitches(&f, top)
	return f.Config, nil
}

// configFile gathers the entries of one file.
type configFile struct {
	Config
	path, text string
	dialect    dialect
	entries    int
}

// sectionKeys are the keys that hold servers. Clients differ in the key, so every one is read from every file.
var sectionKeys = []string{"mcpServers", "servers", "mcp.servers", "mcp_servers", "context_servers", "amp.mcpServers"}

// readServers reads a file in any client's shape.
func (f *configFile) readServers(top object) {
	// VS Code's settings may also lie in a workspace file or a dev container's.
	for _, settings := range []object{top, top.object("settings"), top.object("customizations").object("vscode")} {
		for _, key := range sectionKeys {
			f.readSection(settings, key, "")
		}
		if mcp := settings.object("mcp"); !mcp.object("servers").has(launchKeys()...) {
			f.readSection(mcp, "servers", "")
		}
	}
	// Goose's and OpenCode's sections also hold things that are no servers.
	f.readServersAmong(top.object("extensions"))
	f.readServersAmong(top.object("mcp"))
	f.readProjects(top.object("projects"))
	if f.entries == 0 && !top.has(sectionKeys...) {
		f.readWithoutSection(top)
	}
}

// readServersAmong reads those members of a section that look like servers.
func (f *configFile) readServersAmong(section object) {
	for _, name := range slices.Sorted(maps.Keys(section)) {
		if fields := section.object(name); fields.has(launchKeys()...) || fields.hasTransportType() {
			f.addEntry(name, "", section[name])
		}
	}
}

// readWithoutSection reads a file that has no known key for its servers. One that is named for MCP may list them at
// its top, or be a single server. If it is neither, or if a key is misspelled, that is a problem.
func (f *configFile) readWithoutSection(top object) {
	name := filepath.Base(f.path)
	onlyServers := strings.Contains(strings.ToLower(name), "mcp") && filepath.Ext(name) != ".code-workspace" ||
		filepath.Base(filepath.Dir(f.path)) == "mcpServers"
	if command, _ := scalar(top["command"]); onlyServers && (command != "" || top.hasTransportType()) {
		raw, _ := json.Marshal(top) // its values are JSON already
		f.addEntry(strings.TrimSuffix(name, filepath.Ext(name)), "", raw)
	} else if onlyServers {
		f.readServersAmong(top)
	}
	if f.entries > 0 {
		return
	}
	misspelled := regexp.MustCompile(`(?i)^\s*mcp[-_. ]?servers?\s*$`)
	for _, key := range slices.Sorted(maps.Keys(top)) {
		expected := slices.Contains([]string{"inputs", "mcp", "projects", "name", "version", "schema"}, key) ||
			isNoteKey(key)
		if top.has(key) && (onlyServers && !expected || misspelled.MatchString(key)) {
			f.addProblem(key, errors.New(`no known client keeps servers under this key; most use "mcpServers"`))
			return
		}
	}
}

// isNoteKey reports whether a key is of the kind that people use for a comment.
func isNoteKey(key string) bool { return key == "" || strings.IndexAny(key, "_/$") == 0 }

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
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	for i, e := range f.Endpoints {
		_, named := slices.BinarySearch(names, e.Name)
		f.Endpoints[i].Disabled = e.Disabled || named && e.Project == project
	}
}

// readSection reads servers by name, or a list of servers that name themselves.
func (f *configFile) readSection(parent object, key, project string) {
	// A plugin's manifest may name the files that hold its servers, and those are read on their own.
	if !parent.has(key) || filepath.Base(f.path) == "plugin.json" && serverFiles(parent) != nil {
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
	isNote := fields == nil && isNoteKey(name)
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
	d := f.dialect
	d.bare = d.bare || fields.has("httpUrl")
	e = e.rewrite(d.translate)
	if root := d.own["PLUGIN_ROOT"]; root != "" && isInstalledPlugin(f.path) && !strings.HasPrefix(e.Dir, "$") {
		e.Dir = inFolder(root, e.Dir)
	}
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
