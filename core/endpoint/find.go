package endpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core"
)

// Find reads any spelling of an endpoint. A name is looked up in the config
// file, or in the discovered ones when that is "".
func Find(spelling, configFile string) (Endpoint, error) {
	e, err := Parse(spelling)
	if !errors.Is(err, ErrName) {
		return e, err
	}
	if _, path, qualified := cutLocation(spelling); qualified && configFile == "" {
		if info, err := os.Stat(expandHome(path)); err == nil && !info.IsDir() {
			configFile = path
		}
	}
	config, err := Load(configFile)
	if err != nil {
		return Endpoint{}, err
	}
	return config.lookUp(strings.TrimSpace(spelling))
}

// Load is [ReadConfig]. When configFile is "", it reads every client config that
// it finds in the user's folders and the present project.
func Load(configFile string) (Config, error) {
	if configFile == "" {
		return discover(), nil
	}
	return ReadConfig(configFile)
}

// Spelling returns what [Find] needs in order to find one of c's endpoints: its
// name, or NAME@PLACE where the name alone means another or several.
func (c Config) Spelling(e Endpoint) string {
	if !slices.ContainsFunc(
		c.Endpoints, func(other Endpoint) bool { return other.Name == e.Name && other.location() != e.location() },
	) {
		return e.Name
	}
	if e.Project == "" || inProject(e.Project) {
		if found, err := c.lookUp(e.Name); err == nil && found.location() == e.location() {
			return e.Name
		}
	}
	return e.Name + "@" + e.location()
}

// location is the project that an entry is limited to, or else its file.
func (e Endpoint) location() string {
	if e.Project != "" {
		return e.Project
	}
	return e.Source
}

// cutLocation splits NAME@PLACE. A name may start with an @ of its own.
func cutLocation(spelling string) (name, place string, found bool) {
	if spelling == "" {
		return "", "", false
	}
	name, place, found = strings.Cut(spelling[1:], "@")
	return spelling[:1] + name, place, found
}

// lookUp returns the one endpoint that NAME or NAME@PLACE means, and fails if there is none or several.
func (c Config) lookUp(spelling string) (Endpoint, error) {
	name, place, qualified := cutLocation(spelling)
	absolute := place
	if qualified {
		absolute, _ = filepath.Abs(expandHome(place))
	}
	var found []Endpoint
	for _, e := range c.Endpoints {
		if e.Name == spelling || qualified && e.Name == name && (e.location() == place || e.location() == absolute) {
			found = append(found, e)
		}
	}
	if len(found) == 0 {
		return Endpoint{}, c.notFound(spelling)
	}
	// As clients do, prefer what applies here, and what is switched on.
	found = prefer(found, func(e Endpoint) bool { return e.Project == "" || inProject(e.Project) })
	found = prefer(found, func(e Endpoint) bool { return !e.Disabled })
	found = prefer(found, func(e Endpoint) bool { return e.Transport != "" })
	if !slices.ContainsFunc(found, func(e Endpoint) bool { return !e.SameLaunch(found[0]) }) {
		return found[0], nil
	}
	var choices []string
	for _, e := range found {
		choices = append(choices, fmt.Sprintf("%q", e.Name+"@"+e.location()))
	}
	remedy := "write one of " + strings.Join(choices, ", ")
	if len(slices.Compact(choices)) == 1 {
		remedy = "spell out the one that you mean"
	}
	return Endpoint{}, core.WithRemedy(fmt.Errorf("%q names %d different servers", spelling, len(found)), remedy)
}

// prefer returns the endpoints for which better is true, or all of them if there is none.
func prefer(list []Endpoint, better func(Endpoint) bool) []Endpoint {
	if !slices.ContainsFunc(list, better) {
		return list
	}
	return slices.DeleteFunc(list, func(e Endpoint) bool { return !better(e) })
}

// inProject reports whether the working folder lies in a project's folder.
func inProject(folder string) bool {
	dir, _ := os.Getwd()
	rel, err := filepath.Rel(filepath.FromSlash(folder), dir)
	return err == nil && filepath.IsLocal(rel)
}

// notFound returns the error for an unknown name, with the likeliest cause.
func (c Config) notFound(name string) error {
	var unread error
	for _, problem := range c.Problems {
		var entry entryError
		if !errors.As(problem, &entry) {
			unread = problem
		} else if entry.name == name {
			return core.WithRemedy(problem, "mend the entry")
		}
	}
	err := fmt.Errorf("no configured server is named %q", Redact(name))
	switch {
	case strings.ContainsAny(name, ` /\`) && !strings.Contains(name, "@/"):
		return core.WithRemedy(err, fmt.Sprintf("to start it as a program, write %q", "cmd:"+Redact(name)))
	case unread != nil:
		return core.WithRemedy(
			fmt.Errorf("%w, but a config could not be read: %w", err, unread), "mend that file, or "+spellings,
		)
	}
	return core.WithRemedy(err, spellings)
}
