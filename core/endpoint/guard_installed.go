package endpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/configtext"
	"touchstone/core/remedy"
)

// isInstalledGuard reports whether a command line is one that [ConfigFile.Guard] writes.
func isInstalledGuard(words []string) bool {
	if len(words) < 4 || words[1] != "guard" {
		return false
	}
	self, _ := os.Executable() // without it, the program's name still tells
	_, values := guardArguments(guardsOwn(words)[1:])
	return (isInspect(words[0]) || words[0] == self) && values[serveFlag] != nil
}

// guardsOwn returns a guard's command line without that of its server.
func guardsOwn(words []string) []string {
	if i := slices.Index(words, "--"); i > 0 {
		return words[:i]
	}
	return words
}

// locateEntries finds the entries in the checked text of a config file.
func locateEntries(path, text string) ([]entryText, error) {
	d, err := configtext.Parse(formatOf(path, text), text)
	if err != nil {
		return nil, errors.New("its entries cannot be located")
	}
	return entryTexts(d, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))), nil
}

// withoutGuards returns a config's text and values as they would be with no guard installed, and the entries that have
// one. An entry that cannot be restored is left as it is.
func withoutGuards(path, text string, top object) (string, object, []entryText) {
	if !strings.Contains(text, serveFlag) {
		return text, top, nil
	}
	entries, _ := locateEntries(path, text) // their guards are then reported as problems
	var guarded []entryText
	var edits []configtext.Edit
	for _, t := range entries {
		if !isInstalledGuard(t.words()) {
			continue
		}
		if own, err := t.unguard(); err == nil {
			guarded, edits = append(guarded, t), append(edits, own...)
		}
	}
	if len(guarded) == 0 {
		return text, top, nil
	}
	restored := guarded[0].With(edits...)
	values, err := parseFile(path, restored)
	if err != nil {
		return text, top, nil
	}
	return restored, values, guarded
}

// markGuarded notes in each endpoint the guard that is installed before it.
func markGuarded(endpoints []Endpoint, guarded []entryText) {
	for _, t := range guarded {
		operands, values := guardArguments(guardsOwn(t.words())[1:])
		for i, e := range endpoints {
			if len(operands) > 1 && t.describes(e) {
				endpoints[i].Guard, endpoints[i].GuardProgram = operands[1], t.words()[0]
				endpoints[i].Tools = e.Tools.With(
					ToolFilter{Include: values["--only-tool"], Exclude: values["--disable-tool"]})
			}
		}
	}
}

func (t entryText) describes(e Endpoint) bool { return t.name == e.Name && t.project == e.Project }

// FindInstalled returns the server of the config entry that started this process as its guard. given is the server's
// command as the client passed it on.
//
// The entry is read from its file, so that its variables are known by name and their values stay out of the store.
// Those that only the client can expand, such as a prompted token, are set in this process from what the client passed.
func FindInstalled(spelling, configFile string, given []string) (Endpoint, error) {
	again := fmt.Sprintf("run `%s`, and then `%s`", remedy.Guard.With(remedy.Uninstall),
		remedy.Guard.With(remedy.Install))
	f, err := OpenConfig(configFile)
	var e Endpoint
	if err == nil {
		e, err = f.config.lookUp(spelling)
	}
	if err != nil {
		return e, core.WithRemedy(fmt.Errorf("the guard's entry was moved or renamed: %w", err), again)
	}
	if len(given) > 0 && len(given) != len(e.Command) {
		words, _ := splitCommand(given[0]) // some clients take a whole command line
		given = append(words, given[1:]...)
	}
	same := func(written, passed string) bool { return written == passed || strings.ContainsAny(written, "$~%{") }
	if !slices.EqualFunc(e.Command, given, same) {
		return e, core.WithRemedy(fmt.Errorf("the entry %s in %s has another command than the one that was started",
			spelling, f.Path), "restart the client; if the entry was copied, "+again)
	}
	for i, word := range e.Command {
		adoptVariables(word, given[i])
	}
	for name, value := range e.Env {
		if passed, ok := os.LookupEnv(name); ok {
			adoptVariables(value, passed)
		}
	}
	if t, err := f.locate(e); err == nil && t.record() != "" {
		d := dialect{folder: filepath.Dir(f.Path), bare: newConfigReader().isGeminis(f.Path)}
		adoptVariables(d.translate(place{}, t.record()), os.Getenv(recordVariable))
	}
	return e, nil
}

// adoptVariables sets each unset variable of a written text to what stands in its place in the expanded one.
func adoptVariables(written, expanded string) {
	var names []string
	pattern := `(?s)^`
	for {
		before, variable, after, found := cutVariable(written)
		if pattern += regexp.QuoteMeta(before); !found {
			break
		}
		names, pattern, written = append(names, environmentName(variable)), pattern+"(.*?)", after
	}
	fits, err := regexp.Compile(pattern + "$")
	if err != nil {
		return
	}
	values := fits.FindStringSubmatch(expanded)
	for i := 1; i < len(values); i++ {
		name, value := names[i-1], values[i]
		unexpanded := strings.HasPrefix(value, "${") || strings.HasPrefix(value, "{env:") || value == "$"+name
		if _, set := os.LookupEnv(name); name != "" && !set && !unexpanded {
			_ = os.Setenv(name, value) // if it stays unset, resolving the entry says so
		}
	}
}

// environmentName returns the environment variable that a variable, given without its ${ and }, is read from, or "".
func environmentName(variable string) string {
	variable, _, _ = strings.Cut(variable, ":-")
	switch kind, name, found := strings.Cut(variable, ":"); {
	case variable == "userHome" || variable == "pathSeparator" || variable == "/":
	case !found:
		return variable
	case kind == "env" || kind == "dotenv":
		return name
	case kind == "input":
		return inputPrefix + variableName(name)
	}
	return ""
}

// environmentNames returns the environment variables that e reads, sorted.
func (e Endpoint) environmentNames() (names []string) {
	e.rewrite(func(_ place, text string) string {
		for _, variable, after, found := cutVariable(text); found; _, variable, after, found = cutVariable(after) {
			if name := environmentName(variable); name != "" {
				names = append(names, name)
			}
		}
		return text
	})
	slices.Sort(names)
	return slices.Compact(names)
}
