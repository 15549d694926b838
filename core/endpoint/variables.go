package endpoint

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"touchstone/core"
)

// Limits on variables inside variables, and on what one endpoint's expand to.
const (
	maxNesting   = 8
	maxExpansion = 1 << 20
)

// expansion replaces the variables in one endpoint's texts. It keeps the first
// error, and every value that came from a secret source.
type expansion struct {
	endpoint Endpoint
	depth    int
	// within names the entry's own variables that are being expanded.
	within  []string
	size    int
	secrets []struct{ name, value string }
	err     error
}

// cutVariable finds the first ${…} in text, which may hold others. "$${" stands
// for a literal "${".
func cutVariable(text string) (before, variable, after string, found bool) {
	for from := 0; ; {
		i := strings.Index(text[from:], "${")
		if i < 0 {
			return text, "", "", false
		}
		i += from
		if from = i + 2; i > 0 && text[i-1] == '$' {
			continue
		}
		for end, depth := from, 1; end < len(text); end++ {
			switch text[end] {
			case '{':
				depth++
			case '}':
				if depth--; depth == 0 {
					return text[:i], text[from:end], text[end+1:], true
				}
			}
		}
		return text, "", "", false
	}
}

// expand returns text with its variables replaced. A failure is kept in x.err.
func (x *expansion) expand(text string) string {
	if x.depth++; x.depth > maxNesting {
		x.err = cmp.Or(x.err, fmt.Errorf("variables are nested more than %d deep", maxNesting))
	}
	defer func() { x.depth-- }()
	var b strings.Builder
	for x.err == nil {
		before, variable, after, found := cutVariable(text)
		b.WriteString(strings.ReplaceAll(before, "$${", "${"))
		if !found {
			break
		}
		value, err := x.value(variable)
		x.err = cmp.Or(x.err, err)
		if x.size += 1 + len(value); x.size > maxExpansion {
			x.err = cmp.Or(x.err, fmt.Errorf("variables expand to more than %d bytes", maxExpansion))
		}
		b.WriteString(value)
		text = after
	}
	return b.String()
}

// value returns the value of one variable, given without its ${ and }.
func (x *expansion) value(variable string) (string, error) {
	variable, fallback, hasFallback := strings.Cut(variable, ":-")
	kind, name, found := strings.Cut(variable, ":")
	if !found {
		kind, name = "env", variable
	}
	switch {
	case variable == "userHome":
		return os.UserHomeDir()
	case isProjectVariable(variable) && os.Getenv(variable) == "":
		return x.endpoint.projectFolder()
	case variable == "workspaceFolderBasename":
		folder, err := x.endpoint.projectFolder()
		return filepath.Base(folder), err
	case variable == "pathSeparator" || variable == "/":
		return string(os.PathSeparator), nil
	case kind == "secret":
		value, err := x.secret(name)
		return x.recordSecret(name, value, true), err
	case kind == "file":
		text, err := readText(expandHome(name), maxSmallFile)
		return x.recordSecret("FILE_SECRET", strings.TrimSpace(text), true), err
	case kind == "input":
		// The client would prompt for it; here the environment answers.
		name = inputPrefix + variableName(name)
	case kind == "dotenv":
		if value, ok, err := x.endpoint.lookupDotenv(name); ok || err != nil {
			return x.recordSecret(name, value, true), err
		}
	case kind != "env":
		return "", core.WithRemedy(
			fmt.Errorf("only the client itself can expand ${%s}", variable), "put ${VARIABLE} in its place",
		)
	}
	value, set := x.lookup(name)
	switch {
	case hasFallback && value == "":
		value = x.expand(fallback)
	case !set:
		return "", core.WithRemedy(fmt.Errorf("the variable %s is not set", name), "export "+name+" and try again")
	}
	return x.recordSecret(name, value, kind == "dotenv" || isSecretName(name)), nil
}

// isProjectVariable reports whether a variable is some client's name for the project's folder.
func isProjectVariable(name string) bool {
	return slices.Contains([]string{"workspaceFolder", "workspaceRoot", "workspacePath", "CLAUDE_PROJECT_DIR"}, name)
}

// lookup finds a variable. Entries that run mcp-remote name their own variables
// in their arguments, so those count when nothing else sets them.
func (x *expansion) lookup(name string) (string, bool) {
	text, own := x.endpoint.GuardEnv[name]
	// A value that names its own variable means the one from further out.
	if inside := slices.Contains(x.within, name); inside || !own {
		if value, set := os.LookupEnv(name); set || inside {
			return value, set
		}
		if text, own = x.endpoint.Env[name]; !own {
			return "", false
		}
	}
	x.within = append(x.within, name)
	defer func() { x.within = x.within[:len(x.within)-1] }()
	return x.expand(text), true
}

// recordSecret returns value, and records it if it is secret and long enough to be hidden.
func (x *expansion) recordSecret(name, value string, secret bool) string {
	if secret && len(value) >= minSecret {
		x.secrets = append(x.secrets, struct{ name, value string }{variableName(name), value})
	}
	return value
}

// Shown returns e for a list: with its secrets hidden, and with folders and
// variables that have a default as they are now. Other variables stay as written.
func (e Endpoint) Shown() Endpoint {
	e, _ = e.withoutSecrets()
	e, _ = e.rewrite(func(_ place, text string) string {
		var b strings.Builder
		for {
			before, variable, after, found := cutVariable(text)
			if b.WriteString(before); !found {
				return b.String()
			}
			value := "${" + variable + "}"
			if variable == "userHome" || isProjectVariable(variable) || strings.Contains(variable, ":-") {
				x := expansion{endpoint: e}
				if now := x.expand(value); x.err == nil && len(x.secrets) == 0 {
					value = now
				}
			}
			b.WriteString(value)
			text = after
		}
	}).withoutSecrets()
	return e
}

// variableName turns a header, flag or parameter into the name of a variable.
func variableName(name string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		if (r < 'A' || r > 'Z') && (r < '0' || r > '9') {
			return '_'
		}
		return r
	}, strings.ToUpper(name)), "_")
}

func expandHome(path string) string {
	home, err := os.UserHomeDir()
	if err != nil || !strings.HasPrefix(path, "~/") {
		return path
	}
	return home + path[1:]
}
