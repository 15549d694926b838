package endpoint

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"touchstone/core"
)

// Resolved is an endpoint that is ready to be reached. It holds secrets in the
// clear, so it is never stored or shown.
type Resolved struct {
	Endpoint
	// Key is an LLM endpoint's key, or "" when it has none.
	Key     string
	Secrets Secrets
	// Base is the project folder that the entry's client starts it in, or "" if it belongs to no project.
	Base string
}

// String names the endpoint with its secrets hidden.
func (r Resolved) String() string { return r.Secrets.HideString(r.Endpoint.String()) }

// vendor holds an LLM API's default URL and the variables that usually hold its key.
type vendor struct{ url, keyVar, otherKeyVar string }

// vendorOf returns the default URL and API key variables of an LLM transport.
func vendorOf(t Transport) (vendor, bool) {
	switch t {
	case OpenAI, Responses:
		return vendor{url: "https://api.openai.com/v1", keyVar: "OPENAI_API_KEY"}, true
	case Anthropic:
		return vendor{url: "https://api.anthropic.com/v1", keyVar: "ANTHROPIC_API_KEY"}, true
	case Gemini:
		return vendor{"https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY", "GOOGLE_API_KEY"}, true
	case OpenRouter:
		return vendor{url: "https://openrouter.ai/api/v1", keyVar: "OPENROUTER_API_KEY"}, true
	case Ollama:
		return vendor{url: "http://localhost:11434"}, true
	}
	return vendor{}, false
}

// Resolve expands e's variables and reads its secrets, as they are now. An
// unset variable is an error that names it. {workspace} and {inspect} are left
// for whoever starts the server.
func (e Endpoint) Resolve() (Resolved, error) {
	r, err := e.resolve()
	if err != nil {
		return Resolved{}, fmt.Errorf("%s: %w", e, err)
	}
	return r, nil
}

// resolve expands the endpoint's variables, makes its paths absolute, reads its environment and key, and collects the
// secrets to hide.
func (e Endpoint) resolve() (Resolved, error) {
	if e.Transport == "" {
		return Resolved{}, core.WithRemedy(errors.New("the entry runs a guard and names no server of its own"),
			"leave the endpoint out to use the admitted one")
	}
	x := expansion{endpoint: e}
	e.GuardEnv, e.PassEnv = nil, e.Inherited()
	r := Resolved{Endpoint: e.rewrite(func(_ place, text string) string { return x.expand(text) })}
	if x.err != nil {
		return r, x.err
	}
	if folder, err := e.projectFolder(); err == nil && e.Source != "" {
		r.Dir, r.EnvFile = inFolder(folder, r.Dir), inFolder(folder, r.EnvFile)
	}
	if e.Origin == "" {
		r.Base = e.baseFolder()
	}
	r.makeFilesAbsolute()
	if err := r.mergeEnv(); err != nil {
		return r, err
	}
	if v, ok := vendorOf(e.Transport); ok {
		if err := r.readKey(v); err != nil {
			return r, err
		}
	}
	// A secret is named after its place first, so that it reads the same
	// whether it was written out or came from a variable.
	r.rewrite(func(at place, text string) string {
		for _, s := range findSecrets(at, text) {
			r.Secrets.add(s.name, text[s.start:s.end], text[s.from:s.to])
		}
		return text
	})
	for _, v := range x.secrets {
		r.Secrets.add(v.name, v.value, v.value)
	}
	r.Secrets.addBasicAuth(r.URL)
	if r.URL != "" && checkURL(strings.ReplaceAll(r.URL, "${", "{")) != nil {
		return r, core.WithRemedy(
			fmt.Errorf("%q is not an HTTP URL", Redact(r.Secrets.HideString(r.URL))), "check the variables in it",
		)
	}
	return r, nil
}

// inFolder makes a relative path absolute from folder. It leaves an empty path and one in the workspace as they are.
func inFolder(folder, path string) string {
	if path = expandHome(path); path == "" || filepath.IsAbs(path) || strings.HasPrefix(path, "{workspace}") {
		return path
	}
	return filepath.Join(folder, path)
}

// mergeEnv moves PassEnv and EnvFile into Env, below what Env itself sets.
func (r *Resolved) mergeEnv() error {
	if r.EnvFile == "" && len(r.PassEnv) == 0 {
		return nil
	}
	env := map[string]string{}
	if r.EnvFile != "" {
		var err error
		if env, err = readEnvFile(r.EnvFile); err != nil {
			return err
		}
	}
	for _, name := range r.PassEnv {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	maps.Copy(env, r.Env)
	r.Env, r.PassEnv, r.EnvFile = env, nil, ""
	return nil
}

// readKey reads the key that belongs to this endpoint: the one that it names,
// or else the vendor's usual one, which goes only to the vendor's own host.
func (r *Resolved) readKey(v vendor) error {
	r.URL = cmp.Or(r.URL, v.url)
	name := r.KeyVar
	if name == "" && originOf(r.URL) == originOf(v.url) {
		name = v.keyVar
		if os.Getenv(name) == "" && os.Getenv(v.otherKeyVar) != "" {
			name = v.otherKeyVar
		}
	}
	if name == "" {
		return nil
	}
	if r.Key = strings.TrimSpace(os.Getenv(name)); r.Key == "" {
		return core.WithRemedy(fmt.Errorf("the variable %s is not set", name),
			"export the key as "+name+", or name another variable with ,key=VARIABLE")
	}
	r.Secrets.add(name, r.Key, "Bearer "+r.Key)
	return nil
}
