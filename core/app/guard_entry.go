package app

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"touchstone/core"
	"touchstone/core/endpoint"
)

// GuardEntry is what a client's config must say of a guard, beside its flags.
type GuardEntry struct {
	// Reference is the name of the reference.
	Reference string
	// Endpoints and Headers are the request's, with secrets replaced by names.
	Endpoints, Headers []string
	// Env has an entry for each variable that the endpoints read, since clients
	// start a server with few of their own.
	Env map[string]string
	// Notes say what confining the server means, if that is asked for.
	Notes []string
	// Tools switches off what the request or any endpoint's config entry does.
	Tools endpoint.ToolFilter
	// Client is the one whose config the request names, or else the one whose config has the server.
	Client endpoint.Client
}

// GuardEntry checks a request, and returns its config entry. It starts nothing.
func (a *App) GuardEntry(req GuardRequest) (GuardEntry, error) {
	ref, endpoints, err := a.resolveGuardRequest(&req)
	if err != nil {
		return GuardEntry{}, err
	}
	confined, err := confinementOf(req, ref, endpoints)
	if err != nil {
		return GuardEntry{}, err
	}
	entry := GuardEntry{
		Reference: ref.name, Env: map[string]string{}, Notes: confined.notes, Tools: sharedToolFilter(ref, endpoints),
		Client: endpoint.ClientOf(cmp.Or(req.Config, endpoints[0].Source)),
	}
	for _, e := range endpoints {
		e = e.Stored()
		entry.addVariables(e)
		// The entry may replace one that an endpoint was found by, so none goes by name.
		if len(req.Endpoints) > 0 {
			if e.Dir != "" || e.EnvFile != "" || len(e.PassEnv) > 0 {
				return entry, core.WithRemedy(
					fmt.Errorf("%s has a folder or inherited variables, which a spelling cannot hold", e),
					"admit that entry, and name no endpoint here")
			}
			entry.Endpoints = append(entry.Endpoints, e.Spelling())
		}
		if len(req.Endpoints) > 0 || len(req.Headers) > 0 {
			for name, value := range e.Headers {
				entry.Headers = append(entry.Headers, name+": "+value)
			}
		}
	}
	slices.Sort(entry.Headers)
	entry.Headers = slices.Compact(entry.Headers)
	return entry, nil
}

// sharedToolFilter returns one filter that switches off each admitted tool that any endpoint's does.
func sharedToolFilter(ref loadedReference, endpoints []endpoint.Endpoint) (shared endpoint.ToolFilter) {
	for _, e := range endpoints {
		shared = shared.With(e.Tools)
	}
	for _, t := range ref.Tools {
		disables := func(e endpoint.Endpoint) bool { return e.Tools.Disables(t.Name) }
		if !shared.Disables(t.Name) && slices.ContainsFunc(endpoints, disables) {
			shared.Exclude = append(shared.Exclude, t.Name)
		}
	}
	slices.Sort(shared.Exclude)
	shared.Exclude = slices.Compact(shared.Exclude)
	return shared
}

// addVariables adds a NAME=${NAME} entry to Env for each environment variable that the stored endpoint needs.
func (g GuardEntry) addVariables(stored endpoint.Endpoint) {
	names := stored.Inherited()
	text, _ := json.Marshal(stored) // it holds only strings
	variable := regexp.MustCompile(`\$\{(secret:|env:)?([A-Z_][A-Z0-9_]*)\}`)
	for _, m := range variable.FindAllStringSubmatch(string(text), -1) {
		name := m[2]
		if m[1] == "secret:" && stored.Env[name] != m[0] {
			name = "INSPECT_SECRET_" + name
		}
		names = append(names, name)
	}
	for _, name := range names {
		g.Env[name] = "${" + name + "}"
	}
}
