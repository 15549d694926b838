package endpoint

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Portable returns e as a file for other machines may hold it: with no secret and no PATH, and with variables in place
// of its project's folder and of anybody's home.
func (e Endpoint) Portable() Endpoint {
	folders := []string{`(?:/home|/Users|[A-Za-z]:\\Users)[/\\][^/\\\s]+`}
	if home, err := os.UserHomeDir(); err == nil && filepath.Dir(home) != home {
		folders = slices.Insert(folders, 0, regexp.QuoteMeta(home))
	}
	whole := func(folder string) *regexp.Regexp {
		return regexp.MustCompile(`(^|[\s=:"'])(?:` + folder + `)($|[/\\\s:"'])`)
	}
	homes := whole(strings.Join(folders, "|"))
	project, err := e.projectFolder()
	inProject := whole(regexp.QuoteMeta(project))
	e, _ = e.withoutSecrets()
	url, headers := e.URL, e.Headers
	e = e.rewrite(func(_ place, text string) string {
		if err == nil && filepath.Dir(project) != project && homes.ReplaceAllString(project, "$2") != "" {
			text = inProject.ReplaceAllString(text, "$1$${workspaceFolder}$2")
		}
		return homes.ReplaceAllString(text, "$1$${userHome}$2")
	})
	e.URL, e.Headers = url, headers
	delete(e.Env, "PATH")
	return e
}

// Launching returns e with the command and the variables that another file recorded in their portable form. What the
// two share is spelled as e spells it. In the rest, variables get made-up values, so that the other file cannot read
// this machine's.
func (e Endpoint) Launching(command []string, env map[string]string) Endpoint {
	own, portable := e, e.Portable()
	foreign := func(text string) string {
		return replaceVariables(text, func(variable string) string {
			if variable == "userHome" || variable == "workspaceFolder" {
				return "${" + variable + "}"
			}
			return madeUpValue(variable)
		})
	}
	e.Transport, e.URL, e.Headers, e.Command, e.Env = Stdio, "", nil, nil, map[string]string{}
	for _, word := range command {
		if i := slices.Index(portable.Command, word); i >= 0 {
			e.Command = append(e.Command, own.Command[i])
		} else {
			e.Command = append(e.Command, foreign(word))
		}
	}
	for name, value := range env {
		if same, set := portable.Env[name]; set && same == value {
			e.Env[name] = own.Env[name]
		} else {
			e.Env[name] = foreign(value)
		}
	}
	if delete(e.Env, "PATH"); own.Env["PATH"] != "" {
		e.Env["PATH"] = own.Env["PATH"]
	}
	// Without a source, it inherits none of the variables that its shell script names.
	if !slices.Equal(e.Command, own.Command) && scriptStart(e.Command) < len(e.Command) {
		e.Project, e.Source = own.ownProject(), ""
	}
	return e
}

// WithMadeUpSecrets returns a local server for the sandbox, with its variables expanded. Each secret, and each variable
// that is not set, gets a made-up value, so that it runs alike with and without the real ones.
func (e Endpoint) WithMadeUpSecrets() (Endpoint, error) {
	e.Env = maps.Collect(maps.All(e.Env))
	for _, name := range e.Inherited() {
		if _, set := e.Env[name]; !set && isSecretName(name) {
			e.Env[name] = "${" + name + "}"
		}
	}
	if x := (expansion{endpoint: e}); e.EnvFile != "" {
		folder, _ := e.projectFolder() // without one, the file is looked for here
		if _, err := os.Stat(inFolder(folder, x.expand(e.EnvFile))); err != nil {
			e.EnvFile = ""
		}
	}
	r, err := e.madeUp().Resolve()
	if err != nil {
		return e, err
	}
	// A file or a variable may have brought further secrets.
	return r.rewrite(func(_ place, text string) string { return strings.ReplaceAll(text, "${", "$${") }).madeUp(), nil
}

// madeUp replaces e's secrets, and the variables that have no value here.
func (e Endpoint) madeUp() Endpoint {
	e, _ = e.withoutSecrets()
	return e.rewrite(func(at place, text string) string { return e.madeUpText(at, text, maxNesting) })
}

// madeUpText is madeUp for one text, and for the defaults of its variables down to a depth.
func (e Endpoint) madeUpText(at place, text string, depth int) string {
	return replaceVariables(text, func(variable string) string {
		kept := "${" + variable + "}"
		if name, fallback, found := strings.Cut(variable, ":-"); found && depth > 0 {
			kept = "${" + name + ":-" + e.madeUpText(at, fallback, depth-1) + "}"
		}
		x := expansion{endpoint: e}
		x.expand(kept)
		kind, name := kindAndName(variable)
		if x.err == nil && kind == "env" && !isSecretName(name) && !isSecretName(at.name) {
			return kept
		}
		if at.name != "" && text == "${"+variable+"}" && (kind == "file" || isSecretName(at.name)) {
			name = at.name
		}
		if value, set := os.LookupEnv(secretPrefix + variableName(name)); set {
			return strings.ReplaceAll(value, "${", "$${")
		}
		return madeUpValue(name)
	})
}

// UnsetVariables returns the environment variables that e reads, that are not set here, and that name no secret.
func (e Endpoint) UnsetVariables() []string {
	return slices.DeleteFunc(e.environmentNames(), func(name string) bool {
		_, set := (&expansion{endpoint: e}).lookup(name)
		return set || isSecretName(name) || isProjectVariable(name)
	})
}

// kindAndName splits a variable such as input:token, and drops its default.
func kindAndName(variable string) (kind, name string) {
	variable, _, _ = strings.Cut(variable, ":-")
	if kind, name, found := strings.Cut(variable, ":"); found {
		return kind, name
	}
	return "env", variable
}

// madeUpValue returns a value of the sort that a variable's name suggests.
func madeUpValue(variable string) string {
	_, name := kindAndName(variable)
	words := append([]string{"made", "up"}, nameWords(name)...)
	switch words[len(words)-1] {
	case "url", "uri", "endpoint":
		return "https://made-up.invalid"
	case "host", "hostname", "domain":
		return "made-up.invalid"
	case "dir", "directory", "folder", "root":
		return "{workspace}"
	case "port":
		return "8080"
	}
	return strings.Join(words, "-")
}

// replaceVariables returns text with the result of change in place of each ${…}.
func replaceVariables(text string, change func(variable string) string) string {
	var b strings.Builder
	for {
		before, variable, after, found := cutVariable(text)
		if b.WriteString(before); !found {
			return b.String()
		}
		b.WriteString(change(variable))
		text = after
	}
}
