package endpoint

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"touchstone/core/internal/textfile"
)

// maxFileSize bounds a config or .env file. Claude Code keeps its history in
// its config, which can reach tens of megabytes.
const maxFileSize = 128 << 20

// readText returns a file as UTF-8 with LF line ends.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(textfile.NewReader(f), maxFileSize+1))
	switch {
	case errors.Is(err, textfile.ErrEncoding):
		return "", fmt.Errorf("%s: %w", path, err)
	case err != nil:
		return "", err
	case len(data) > maxFileSize:
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	// Old Windows tools end a file with Ctrl-Z.
	text := strings.TrimRight(strings.TrimLeft(string(data), "\ufeff"), "\x1a")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), nil
}
