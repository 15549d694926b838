// Package published reads a data set of answer distributions as its author publishes it: distributions.json, with
// the share of each normalized answer by model, task and language, and prompts.json, with what was asked.
package published

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"touchstone/core"
	"touchstone/core/internal/jsonlist"
	"touchstone/core/internal/llm"
	"touchstone/core/internal/textfile"
)

// maxFileBytes bounds each file, after unzipping.
const maxFileBytes = 128 << 20

// readText returns up to limit bytes of the text of a file that may be gzipped.
func readText(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, core.WithRemedy(err, "check the file's name")
	}
	defer f.Close()
	r, err := llm.Unzipped(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), limit))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("%s is cut short", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// readObject decodes a file that holds one JSON object.
func readObject(path string, into any) error {
	text, err := readText(path, maxFileBytes+1)
	switch start := bytes.TrimSpace(text); {
	case err != nil:
		return err
	case len(text) > maxFileBytes:
		return fmt.Errorf("%s is larger than %d MB", path, maxFileBytes>>20)
	case len(start) == 0:
		return fmt.Errorf("%s is empty", path)
	case bytes.HasPrefix(start, []byte("PK")):
		return core.WithRemedy(fmt.Errorf("%s is a zip archive", path), "unpack it, and name the JSON file in it")
	case start[0] != '{':
		return fmt.Errorf("%s is not a JSON object: it starts with %.20q", path, start)
	}
	err = jsonlist.Decode(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: line %d: %w", path, 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// IsDistributions reports whether a file starts as distributions.json does. Only a regular file is looked at, since
// a pipe can be read once.
func IsDistributions(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	start, err := readText(path, 4<<10)
	d := json.NewDecoder(bytes.NewReader(start))
	if open, _ := d.Token(); err != nil || open != json.Delim('{') { // an error gives no token
		return false
	}
	for {
		key, err := d.Token()
		if key == "distributions" || key == "determinism_t0" {
			return true
		}
		if err != nil || key == json.Delim('}') || d.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
}
