package endpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"

	"touchstone/core/internal/textfile"
)

// readEnvFile reads a .env file. Variables in its values are not expanded, and its errors quote nothing from it.
func readEnvFile(path string) (map[string]string, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	// The parser would expand a $ in a password. So each is passed as a zero byte, which no text file holds.
	text = strings.ReplaceAll(text, "$", "\x00")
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
	for name, value := range env {
		env[name] = strings.ReplaceAll(value, "\x00", "$")
	}
	return env, nil
}

// lookupDotenv looks a secret up where Continue does: in the project's .env files, and then in the one beside its
// config. It skips a file that is absent or is no .env file, and fails on one in a wrong encoding.
func (e Endpoint) lookupDotenv(name string) (value string, found bool, err error) {
	dir, _ := os.Getwd()
	for _, folder := range []string{dir, filepath.Join(dir, ".continue"), filepath.Dir(e.Source)} {
		env, err := readEnvFile(filepath.Join(folder, ".env"))
		if errors.Is(err, textfile.ErrEncoding) {
			return "", false, err
		}
		if value, ok := env[name]; ok {
			return value, true, nil
		}
	}
	return "", false, nil
}
