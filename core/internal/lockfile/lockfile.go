// Package lockfile reads, writes and compares lock files. A lock file is YAML that lists what each server of a config
// is launched with, what it says of itself and what it reaches.
package lockfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// formatVersion is the value of a file's first key.
const formatVersion = 1

// maxBytes bounds a lock file.
const maxBytes = 16 << 20

// File is a lock file.
type File struct {
	Format  int               `json:"touchstone_lock" yaml:"touchstone_lock"`
	Servers map[string]Server `json:"servers"         yaml:"servers"`
}

// Server is what a lock file lists of one config entry.
type Server struct {
	Launch Launch `json:"launch" yaml:"launch"`
	// A server that is Disabled in its config, or was Skipped on request, has only its launch listed.
	Disabled bool `json:"disabled,omitempty" yaml:"disabled"`
	Skipped  bool `json:"skipped,omitempty"  yaml:"skipped"`
	// Package and Version are the release that its launch resolved to. CallsItself is its own name and version.
	Package     string `json:"package,omitempty"      yaml:"package"`
	Version     string `json:"version,omitempty"      yaml:"version"`
	CallsItself string `json:"calls_itself,omitempty" yaml:"calls_itself"`

	Hosts    map[string]Host `json:"hosts,omitempty"    yaml:"hosts"`
	Programs []string        `json:"programs,omitempty" yaml:"programs"`

	Capabilities JSON   `json:"capabilities,omitempty" yaml:"capabilities"`
	Instructions string `json:"instructions,omitempty" yaml:"instructions"`
	Tools        []JSON `json:"tools,omitempty"        yaml:"tools"`
	// AgentInstructions and AgentTools are shown only to clients with other capabilities or protocol versions.
	AgentInstructions []string `json:"agent_instructions,omitempty" yaml:"agent_instructions"`
	AgentTools        []JSON   `json:"agent_tools,omitempty"        yaml:"agent_tools"`

	Prompts   []JSON `json:"prompts,omitempty"            yaml:"prompts"`
	Templates []JSON `json:"resource_templates,omitempty" yaml:"resource_templates"`
	// Resources leaves out those that are live data.
	Resources []JSON `json:"resources,omitempty" yaml:"resources"`
}

// Launch is how a server is started or reached, with no secret.
type Launch struct {
	Command []string          `json:"command,omitempty" yaml:"command"`
	Env     map[string]string `json:"env,omitempty"     yaml:"env"`
	Dir     string            `json:"dir,omitempty"     yaml:"dir"`
	URL     string            `json:"url,omitempty"     yaml:"url"`
	Headers map[string]string `json:"headers,omitempty" yaml:"headers"`
	OAuth   JSON              `json:"oauth,omitempty"   yaml:"oauth"`

	// Folders are the arguments that {workspace} stands for in Command.
	Folders []string `json:"folders,omitempty" yaml:"folders"`
	// Runner is the path by which the config names npx or its like, and Path is its PATH.
	Runner []string `json:"runner,omitempty" yaml:"runner"`
	Path   string   `json:"path,omitempty"   yaml:"path"`
	// Guard is the program that stands before the server as its guard, if the project could supply that.
	Guard string `json:"guard,omitempty" yaml:"guard"`
	// PassEnv and EnvFile bring in further variables.
	PassEnv []string `json:"pass_env,omitempty" yaml:"pass_env"`
	EnvFile string   `json:"env_file,omitempty" yaml:"env_file"`
}

// Untestable names the parts in which l differs from other, and whose effect no run in the sandbox would show. The
// sandbox replaces them, or gives both launches the same.
func (l Launch) Untestable(other Launch) (parts []string) {
	for part, same := range map[string]bool{
		"folders": slices.Equal(l.Folders, other.Folders), "runner": slices.Equal(l.Runner, other.Runner),
		"path": l.Path == other.Path, "dir": l.Dir == other.Dir, "guard": l.Guard == other.Guard,
		"pass_env": slices.Equal(l.PassEnv, other.PassEnv), "env_file": l.EnvFile == other.EnvFile,
	} {
		if !same {
			parts = append(parts, part)
		}
	}
	return sortedSet(parts)
}

// Equal reports whether two launches are written alike.
func (l Launch) Equal(other Launch) bool { return bytes.Equal(marshal(l), marshal(other)) }

// Host is what a server sends to one host.
type Host struct {
	// Headers are the names of its requests' headers.
	Headers []string `json:"headers,omitempty" yaml:"headers"`
}

// JSON is a value that a server sent, such as a card.
type JSON json.RawMessage

// MarshalJSON returns the value as it is.
func (j JSON) MarshalJSON() ([]byte, error) { return j, nil }

// Encode returns the text of a lock file for the servers. Equal servers give equal bytes.
func Encode(servers map[string]Server) ([]byte, error) {
	sorted := map[string]Server{}
	for name, s := range servers {
		for _, list := range []*[]JSON{&s.Tools, &s.AgentTools, &s.Prompts, &s.Templates, &s.Resources} {
			*list = slices.SortedFunc(slices.Values(*list), compareEntries)
		}
		s.Programs, s.AgentInstructions = sortedSet(s.Programs), sortedSet(s.AgentInstructions)
		sorted[name] = s
	}
	document, err := json.Marshal(File{formatVersion, sorted})
	if err != nil {
		return nil, fmt.Errorf("encode the lock file: %w", err)
	}
	var w writer
	w.WriteString("# Written by Touchstone. Review each change to this file as you would a change to code.\n")
	if w.members(document, 0, false); w.Len() > maxBytes {
		return nil, fmt.Errorf("the lock file would be larger than the limit of %d MiB", maxBytes>>20)
	}
	return w.Bytes(), nil
}

// AsRead returns s as it would be after it was written and read again.
func (s Server) AsRead() (Server, error) {
	text, err := Encode(map[string]Server{"server": s})
	if err != nil {
		return s, err
	}
	f, err := parse(text)
	return f.Servers["server"], err
}

func compareEntries(a, b JSON) int {
	if order := strings.Compare(nameOf(a), nameOf(b)); order != 0 {
		return order
	}
	return bytes.Compare(a, b)
}

func sortedSet(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// marshal encodes one of this package's own types, which cannot fail.
func marshal(v any) json.RawMessage {
	b, _ := json.Marshal(v)
	return b
}
