// Package endpoint says what to talk to. It reads the spellings of the command
// line and the config files of MCP clients, expands their variables, and keeps
// their secrets out of whatever is stored or shown. It starts and calls nothing.
package endpoint

import (
	"maps"
	"slices"
	"strings"
)

// Transport is the way that an endpoint is reached.
type Transport string

// The transports. The first three carry MCP; the others reach an LLM.
const (
	Stdio      Transport = "stdio"
	HTTP       Transport = "http"
	SSE        Transport = "sse"
	OpenAI     Transport = "openai"
	Responses  Transport = "responses"
	Anthropic  Transport = "anthropic"
	Gemini     Transport = "gemini"
	Ollama     Transport = "ollama"
	OpenRouter Transport = "openrouter"
	Replay     Transport = "replay"
)

// Endpoint is an MCP server or an LLM as it was written down. Its variables
// are unexpanded, and it may hold literal secrets: keep only [Endpoint.Stored].
type Endpoint struct {
	// Name and Source are the entry and the config file that it came from, and
	// Project is the folder that the file limits it to.
	Name      string    `json:"name,omitempty"`
	Source    string    `json:"source,omitempty"`
	Project   string    `json:"project,omitempty"`
	Transport Transport `json:"transport"`
	Disabled  bool      `json:"disabled,omitempty"`
	// Tools says which of the server's tools the entry switches off.
	Tools ToolFilter `json:"tools,omitzero"`

	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// PassEnv names variables that the server inherits if they are set, and
	// EnvFile a file of further ones. Resolve moves both into Env.
	PassEnv []string `json:"pass_env,omitempty"`
	EnvFile string   `json:"env_file,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	// Origin is the folder from which Stored saw the command name a file. Resolve
	// finds that file there, from whichever folder it is called.
	Origin string `json:"origin,omitempty"`

	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	// OAuth says how to sign in.
	OAuth OAuth `json:"oauth,omitzero"`

	Model string `json:"model,omitempty"`
	// KeyVar names the variable that holds this LLM endpoint's key.
	KeyVar string `json:"key_var,omitempty"`
	// File holds recorded answers.
	File string `json:"file,omitempty"`
	// Options are the further ",name=value" parts of an LLM's spelling.
	Options map[string]string `json:"options,omitempty"`

	// Guard is the reference that a config entry runs `inspect guard` with. The
	// other fields then describe the server behind the guard, as far as the
	// entry spells it out: Transport is empty when it does not.
	Guard string `json:"guard,omitempty"`
	// GuardEnv is the environment that such an entry gives the guard. Variables
	// are looked up there first; the server does not inherit it.
	GuardEnv map[string]string `json:"guard_env,omitempty"`
	// GuardProgram is what such an entry starts the guard by.
	GuardProgram string `json:"-"`
	// Ticket lets the process that called Stored, and no other, find the
	// secrets that it took out.
	Ticket string `json:"ticket,omitempty"`
}

// IsLLM reports whether e is a language model rather than an MCP server.
func (e Endpoint) IsLLM() bool {
	_, ok := vendorOf(e.Transport)
	return ok || e.Transport == Replay
}

// String returns e's name if it has one, and otherwise its spelling.
func (e Endpoint) String() string {
	if e.Name != "" {
		return e.Name
	}
	return e.Spelling()
}

// Spelling returns e as the command line spells it, with secrets hidden.
func (e Endpoint) Spelling() string {
	e, _ = e.withoutSecrets()
	switch e.Transport {
	case "":
		return ""
	case Stdio:
		var words []string
		for _, name := range slices.Sorted(maps.Keys(e.Env)) {
			words = append(words, name+"="+quote(e.Env[name]))
		}
		for _, word := range e.Command {
			words = append(words, quote(word))
		}
		return "cmd:" + strings.Join(words, " ")
	case HTTP:
		return e.URL
	case SSE:
		return "sse:" + e.URL
	case Replay:
		if e.Model == "" {
			return "replay:" + e.File
		}
		return "replay:" + e.File + "#" + e.Model
	}
	spelling := string(e.Transport) + ":" + e.Model
	if e.URL != "" {
		spelling += "@" + e.URL
	}
	if e.KeyVar != "" {
		spelling += ",key=" + e.KeyVar
	}
	for _, name := range slices.Sorted(maps.Keys(e.Options)) {
		spelling += "," + name + "=" + e.Options[name]
	}
	return spelling
}

// SameLaunch reports whether e and other start the same program in the same
// environment, or reach the same URL with the same headers. Names, and the
// values of secrets, do not count: a rotated key is no change.
func (e Endpoint) SameLaunch(other Endpoint) bool {
	if e.Transport != other.Transport || len(e.Command) != len(other.Command) || len(e.Env) != len(other.Env) {
		return false
	}
	sameWithout := func(find func(place, string) []span) bool {
		a, _ := e.without(find)
		b, _ := other.without(find)
		return a.URL == b.URL && maps.Equal(a.Headers, b.Headers) &&
			slices.Equal(a.Command, b.Command) && maps.Equal(a.Env, b.Env) && slices.Equal(a.PassEnv, b.PassEnv) &&
			a.EnvFile == b.EnvFile && a.Dir == b.Dir && a.Model == b.Model && a.File == b.File
	}
	// In a reference of format 1, a secret that ends a variable's default has taken the closing brace with it.
	return sameWithout(findSecrets) || sameWithout(secretsInPlainText)
}

// place is where in an endpoint a text stands.
type place struct {
	// name is the variable, header, option or preceding flag that the text is
	// the value of.
	name string
	// credential marks a place where a value of any length is a secret.
	credential bool
	// script marks a text that a shell will run.
	script bool
}

// rewrite returns a copy of e with change applied, in a fixed order, to every
// text that may hold a variable or a secret.
func (e Endpoint) rewrite(change func(at place, text string) string) Endpoint {
	values := func(m map[string]string, credential func(string) bool) map[string]string {
		m = maps.Clone(m)
		for _, name := range slices.Sorted(maps.Keys(m)) {
			m[name] = change(place{name: name, credential: credential(name)}, m[name])
		}
		return m
	}
	never := func(string) bool { return false }
	e.Env = values(e.Env, never)
	e.Headers = values(e.Headers, isCredentialName)
	e.Options = values(e.Options, never)

	words, script := e.Command, scriptStart(e.Command)
	e.Command = slices.Clone(words)
	for i, word := range words {
		var at place
		if i > 0 && isFlag(words[i-1]) && !strings.HasPrefix(word, "--") {
			at.name = words[i-1]
		}
		at.script = i >= script
		e.Command[i] = change(at, word)
	}
	e.URL = change(place{}, e.URL)
	e.GuardEnv = values(e.GuardEnv, never)
	e.Dir = change(place{}, e.Dir)
	e.EnvFile = change(place{}, e.EnvFile)
	e.OAuth.ClientID = change(place{}, e.OAuth.ClientID)
	e.OAuth.ClientSecret = change(place{name: "CLIENT_SECRET", credential: true}, e.OAuth.ClientSecret)
	for _, address := range e.OAuth.addresses() {
		*address = change(place{}, *address)
	}
	return e
}

func isFlag(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.ContainsAny(word, "= ")
}
