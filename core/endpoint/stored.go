package endpoint

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"touchstone/core"
)

// secretsInMemory keeps, by ticket, the secrets that Stored took out in this process, so
// that a run which is rebuilt from its stored settings can still start.
var secretsInMemory struct {
	sync.Mutex
	byTicket map[string]map[string]string
}

// Stored returns e with each literal secret replaced by ${secret:NAME}.
// [Endpoint.Resolve] reads it again: from this process's memory, from the
// config entry if that still launches the same thing, or from the environment.
func (e Endpoint) Stored() Endpoint {
	stored, secrets := e.withoutSecrets()
	stored.recordOrigin()
	if len(secrets) == 0 {
		return stored
	}
	secretsInMemory.Lock()
	defer secretsInMemory.Unlock()
	for name, value := range secretsInMemory.byTicket[e.Ticket] {
		if _, ok := secrets[name]; !ok {
			secrets[name] = value
		}
	}
	for ticket, have := range secretsInMemory.byTicket {
		if maps.Equal(have, secrets) {
			stored.Ticket = ticket
			return stored
		}
	}
	if secretsInMemory.byTicket == nil {
		secretsInMemory.byTicket = map[string]map[string]string{}
	}
	stored.Ticket = rand.Text()
	secretsInMemory.byTicket[stored.Ticket] = secrets
	return stored
}

// HasSecrets reports whether e, as written, holds a secret or a variable for one.
func (e Endpoint) HasSecrets() bool {
	found := false
	e.rewrite(func(at place, text string) string {
		_, variable, _, _ := cutVariable(text)
		found = found || len(findSecrets(at, text)) > 0 || isSecretName(variable)
		return text
	})
	return found || slices.ContainsFunc(e.PassEnv, isSecretName)
}

// Redact returns free text, such as a command line that could not be parsed,
// with whatever looks like a secret replaced by its name.
func Redact(text string) string {
	e, _ := Endpoint{URL: text}.withoutSecrets()
	return e.URL
}

// withoutSecrets returns e without its literal secrets, and those by name.
func (e Endpoint) withoutSecrets() (Endpoint, map[string]string) { return e.without(findSecrets) }

// without is withoutSecrets for the secrets that find finds.
func (e Endpoint) without(find func(place, string) []span) (Endpoint, map[string]string) {
	secrets := map[string]string{}
	return e.rewrite(func(at place, text string) string {
		var b strings.Builder
		done := 0
		for _, s := range find(at, text) {
			value := text[s.start:s.end]
			if !isLiteral(value) || at.script && shellExpands(text, s.start, s.end) {
				continue
			}
			name := s.name
			for n := 2; secrets[name] != ""; n++ {
				name = s.name + "_" + strconv.Itoa(n)
			}
			secrets[name] = value
			b.WriteString(text[done:s.start] + "${secret:" + name + "}")
			done = s.end
		}
		return b.String() + text[done:]
	}), secrets
}

// isLiteral reports whether a value holds the secret itself, rather than only references to variables.
func isLiteral(value string) bool {
	literal, variables := 0, 0
	for {
		before, variable, after, found := cutVariable(value)
		literal += len(before)
		if !found {
			return literal >= minSecret || variables == 0 && literal > 0
		}
		if _, fallback, _ := strings.Cut(variable, ":-"); fallback != "" && !strings.HasPrefix(fallback, "${") {
			return true
		}
		value, variables = after, variables+1
	}
}

// secret returns the value that Stored replaced by ${secret:name}.
func (x *expansion) secret(name string) (string, error) {
	e := x.endpoint
	secretsInMemory.Lock()
	text, ok := secretsInMemory.byTicket[e.Ticket][name]
	secretsInMemory.Unlock()
	if !ok {
		text, ok = e.configuredSecrets()[name]
	}
	if ok {
		return x.expand(text), nil
	}
	// A name such as TOKEN, made from a URL, must not pick up another service's
	// variable. Only a server's own variables are read under their plain names.
	variables := []string{secretPrefix + name}
	for own, text := range e.Env {
		if text == "${secret:"+name+"}" {
			variables = append(variables, own)
		}
	}
	for _, variable := range variables {
		if text, ok := e.GuardEnv[variable]; ok && text != "${secret:"+name+"}" {
			return x.expand(text), nil
		}
		if value, ok := os.LookupEnv(variable); ok {
			return value, nil
		}
	}
	variable := variables[len(variables)-1]
	return "", core.WithRemedy(
		fmt.Errorf("the secret %s was not stored, and the variable %s is not set", name, variable),
		"export "+variable+", or spell the endpoint out again",
	)
}

// Prefixes of the variables that stand in for a secret which was not stored, and
// for what a client would prompt for.
const (
	secretPrefix = "INSPECT_SECRET_"
	inputPrefix  = "INSPECT_INPUT_"
)

// configuredSecrets returns the secrets of e's config entry, unless that now
// launches something else: a secret goes only to the server that it was written for.
func (e Endpoint) configuredSecrets() map[string]string {
	if e.Source == "" {
		return nil
	}
	config, _ := ReadConfig(e.Source) // without it, the environment may still serve
	for _, entry := range config.Endpoints {
		if entry.Name != e.Name || entry.Project != e.Project {
			continue
		}
		if entry = entry.Guarding(e).InWorkspaceOf(e); entry.SameLaunch(e) {
			_, secrets := entry.withoutSecrets()
			return secrets
		}
	}
	return nil
}
