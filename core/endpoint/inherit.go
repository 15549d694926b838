package endpoint

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var scriptPatterns = sync.OnceValue(func() (p struct{ shell, flag, variable, computed *regexp.Regexp }) {
	p.shell = regexp.MustCompile(`(?i)^(?:(?:a|ba|da|fi|k|z)?sh|cmd|pwsh|powershell)(?:\.exe)?$`)
	p.flag = regexp.MustCompile(`(?i)^(?:-[eilux]*c[eilux]*|/c|--?command)$`)
	p.variable = regexp.MustCompile(`\$(?:env:)?([A-Za-z_]\w*)|%([A-Za-z_]\w*)%`)
	p.computed = regexp.MustCompile("^(?:\\$(?:env:)?[A-Za-z_]\\w*|%[A-Za-z_]\\w*%|\\$\\(\\S+|`\\S+)$|^\\$\\(.*\\)$")
	return p
})

// scriptStart returns the index of the first word that a command hands to a shell to run, or else its length.
func scriptStart(command []string) int {
	p, inShell := scriptPatterns(), false
	for i, word := range command {
		if inShell && p.flag.MatchString(word) {
			return i + 1
		}
		inShell = inShell && strings.IndexAny(word, "-/") == 0 ||
			p.shell.MatchString(path.Base(strings.ReplaceAll(word, `\`, "/")))
	}
	return len(command)
}

// shellExpands reports whether a value in a script is a variable or a command's output, and so gives nothing away.
// Between single quotes it is neither.
func shellExpands(script string, start, end int) bool {
	return scriptPatterns().computed.MatchString(script[start:end]) && !strings.HasSuffix(script[:start], "'")
}

// Inherited names the variables that the server takes from the environment if they are set: those that its entry
// passes on, and those that the entry's shell script reads.
func (e Endpoint) Inherited() []string {
	names := slices.Clone(e.PassEnv)
	if e.Source == "" {
		return names
	}
	script := strings.Join(e.Command[scriptStart(e.Command):], " ")
	for _, m := range scriptPatterns().variable.FindAllStringSubmatch(script, -1) {
		if name := m[1] + m[2]; !isSessionVariable(name) {
			names = append(names, name)
		}
	}
	return names
}

// isSessionVariable reports whether a variable is one that a server gets from whoever starts it, or one that would
// make its replies differ with the user's terminal.
func isSessionVariable(name string) bool {
	return strings.HasPrefix(name, "LC_") || slices.Contains([]string{
		"HOME", "USER", "LOGNAME", "SHELL", "PATH", "TMPDIR", "PWD", "OLDPWD", "SHLVL", "_",
		"TZ", "LANG", "LANGUAGE", "TERM", "COLORTERM", "FORCE_COLOR", "COLUMNS", "LINES",
	}, name)
}

// Inheriting returns e with this process's environment passed on to it, as a client would pass its own. A secret is
// left out: a server gets one only by naming it, so that it is known to carry a credential.
func (e Endpoint) Inheriting() Endpoint {
	if e.Transport != Stdio {
		return e
	}
	e.PassEnv = slices.Clone(e.PassEnv)
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if name != "" && !strings.HasPrefix(name, "INSPECT_") && !isSessionVariable(name) && !isSecretName(name) &&
			len(findSecrets(place{name: name}, value)) == 0 {
			e.PassEnv = append(e.PassEnv, name)
		}
	}
	return e
}
