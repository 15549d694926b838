package endpoint

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"touchstone/core/internal/textfile"
)

// readText returns a file of at most limit bytes as UTF-8 with LF line ends.
func readText(path string, limit int64) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	tooLarge := fmt.Errorf("%s is larger than the limit of %d MiB", path, limit>>20)
	var data strings.Builder
	if info, err := f.Stat(); err == nil {
		if info.Size() > limit {
			return "", tooLarge
		}
		data.Grow(int(info.Size()))
	}
	size, err := io.Copy(&data, io.LimitReader(textfile.NewReader(f), limit+1))
	switch {
	case errors.Is(err, textfile.ErrEncoding):
		return "", fmt.Errorf("%s: %w", path, err)
	case err != nil:
		return "", err
	case size > limit:
		return "", tooLarge
	}
	// Old Windows tools end a file with Ctrl-Z.
	return withPlainLineEnds(strings.TrimRight(strings.TrimLeft(data.String(), "\ufeff"), "\x1a")), nil
}

func withPlainLineEnds(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}
