package endpoint

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
)

// readEnvFile reads a .env file. Variables in its values are not expanded, and its errors quote nothing from it.
func readEnvFile(path string) (map[string]string, error) {
	text, err := readText(path, maxSmallFile)
	if err != nil {
		return nil, err
	}
	// The parser would expand a $ in a password.
	text = strings.ReplaceAll(maskPaths(text), "$", maskedDollar)
	// The parser then looks up only a name that stands alone on its line.
	bareName := false
	env, err := dotenv.UnmarshalWithLookup(text+"\n", func(string) (string, bool) {
		bareName = true
		return "", false
	})
	if err != nil {
		// The parser's message quotes the line, so only its number is kept.
		var line int
		_, _ = fmt.Sscanf(err.Error(), "line %d:", &line)
		if strings.Contains(err.Error(), ": unterminated quoted value") {
			return nil, fmt.Errorf("%s: a quote is never closed", path)
		}
		return nil, fmt.Errorf("%s: line %d is not NAME=value", path, max(line, 1))
	}
	if _, unnamed := env[""]; unnamed || bareName {
		return nil, fmt.Errorf("%s: a line is not NAME=value", path)
	}
	unmask := strings.NewReplacer(maskedDollar, "$", maskedBackslash, `\`)
	for name, value := range env {
		env[name] = unmask.Replace(value)
	}
	return env, nil
}

// Characters that the parser must leave alone are masked with a zero byte, which no text file holds.
const (
	maskedDollar    = "\x00d"
	maskedBackslash = "\x00b"
)

// maskPaths masks the backslashes of each quoted value in which they are no escapes: one that starts like a Windows
// path, or in which a backslash stands before a character that has no escape.
func maskPaths(text string) string {
	quoted := regexp.MustCompile(`(?m)^([^=\n]+=[ \t]*)("[^"\n]*"|'[^'\n]*')([ \t]*(?:#.*)?)$`)
	path := regexp.MustCompile(`(?:^.|[;=])(?:[A-Za-z]:|\.\.?|~|%\w+%|\$\{?\w+\}?|\\\\[\w.-]+)\\[^\\]`)
	escape := regexp.MustCompile(`\\[nrt$\\]`)
	return quoted.ReplaceAllStringFunc(text, func(line string) string {
		m := quoted.FindStringSubmatch(line)
		if value := m[2]; path.MatchString(value) || strings.Contains(escape.ReplaceAllString(value, ""), `\`) {
			return m[1] + strings.ReplaceAll(value, `\`, maskedBackslash) + m[3]
		}
		return line
	})
}

// lookupDotenv looks a secret up where Continue does: in the project's .env files, and then in the one beside its
// config. A file that cannot be read is an error, unless another file or the environment has the secret.
func (e Endpoint) lookupDotenv(name string) (value string, found bool, unread error) {
	dir, _ := e.projectFolder()
	for _, folder := range []string{dir, filepath.Join(dir, ".continue"), filepath.Dir(e.Source)} {
		path := filepath.Join(folder, ".env")
		if info, err := os.Stat(path); err != nil || info.IsDir() { // a folder of this name is Python's
			continue
		}
		env, err := readEnvFile(path)
		if value, ok := env[name]; ok {
			return value, true, nil
		}
		unread = cmp.Or(unread, err)
	}
	if _, set := os.LookupEnv(name); set {
		return "", false, nil
	}
	return "", false, unread
}
