package llm

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"touchstone/core"
	"touchstone/core/internal/textfile"
)

// Limits on a recording, after unzipping.
const (
	MaxRecordingBytes = 512 << 20
	MaxRecords        = 1_000_000
	MaxLineBytes      = 1 << 20
)

const recordingRemedy = `write one answer a line, in UTF-8, as {"model": …, "probe": …, "prompt": …, "text": …}`

// Record is one recorded answer.
type Record struct {
	Line                               int
	Model, Probe, Prompt, System, Text string
	Temperature                        float64
}

// ReadFile reads a recording: JSON Lines, plain or gzipped. An error names the
// file and the line.
func ReadFile(path string) ([]Record, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, core.WithRemedy(fmt.Errorf("read the recording: %w", err), "check the file's name")
	}
	defer f.Close()
	records, err := read(f)
	if err != nil {
		return nil, core.WithRemedy(fmt.Errorf("%s: %w", path, err), recordingRemedy)
	}
	return records, nil
}

func read(r io.Reader) ([]Record, error) {
	r, err := unzipped(r)
	if err != nil {
		return nil, err
	}
	bounded := &io.LimitedReader{R: r, N: MaxRecordingBytes + 1}
	lines := bufio.NewScanner(textfile.NewReader(bounded))
	lines.Buffer(nil, MaxLineBytes)
	lines.Split(splitLines)

	var records []Record
	shared := stringPool{}
	number := 1
	for ; lines.Scan() && bounded.N > 0 && len(records) <= MaxRecords; number++ {
		// Files that were joined have a byte order mark at each joint.
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		record, err := parseRecord(line, shared)
		if err != nil {
			if lines.Err() != nil {
				break // the line is only what came before the damage
			}
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		record.Line = number
		records = append(records, record)
	}
	switch err := lines.Err(); {
	case bounded.N == 0 || len(records) > MaxRecords:
		return nil, fmt.Errorf("it holds more than %d answers or %d MB", MaxRecords, MaxRecordingBytes>>20)
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: longer than %d bytes", number, MaxLineBytes)
	case errors.Is(err, textfile.ErrEncoding):
		return nil, fmt.Errorf("line %d: %w", number, err)
	case err != nil:
		return nil, fmt.Errorf("line %d: the file cannot be read on: %w", number, err)
	case len(records) == 0:
		return nil, errors.New("it holds no answers")
	}
	return records, nil
}

// unzipped decompresses r if its first bytes are those of gzip.
func unzipped(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if magic, _ := buffered.Peek(2); string(magic) != "\x1f\x8b" {
		return buffered, nil
	}
	z, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, fmt.Errorf("damaged gzip data: %w", err)
	}
	return z, nil
}

// splitLines ends a line at LF, CRLF or CR.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

// stringPool keeps one copy of the strings that every line repeats.
type stringPool map[string]string

func (n stringPool) intern(s scalar) string {
	if kept, ok := n[s.text]; ok {
		return kept
	}
	n[s.text] = s.text
	return s.text
}

// scalar is a field that may be a string or a number. A null is present and empty.
type scalar struct {
	text             string
	present, complex bool
}

func (s *scalar) UnmarshalJSON(data []byte) error {
	s.present = true
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, &s.text)
	case '{', '[':
		s.complex = true
	default:
		s.text = string(data)
	}
	return nil
}

func parseRecord(line []byte, shared stringPool) (Record, error) {
	var f struct{ Model, Probe, Prompt, System, Text, Temperature scalar }
	if line[0] != '{' {
		return Record{}, errors.New("not a JSON object")
	}
	if err := json.Unmarshal(line, &f); err != nil {
		return Record{}, fmt.Errorf("not one JSON object: %w", err)
	}
	f.Model.text = norm.NFC.String(strings.TrimSpace(f.Model.text))
	f.Probe.text = norm.NFC.String(strings.TrimSpace(f.Probe.text))
	for _, field := range []struct {
		name    string
		value   scalar
		missing bool
	}{
		{"model", f.Model, f.Model.text == ""},
		{"probe", f.Probe, f.Probe.text == ""},
		{"prompt", f.Prompt, strings.TrimSpace(f.Prompt.text) == ""},
		{"text", f.Text, !f.Text.present},
		{"system", f.System, false},
		{"temperature", f.Temperature, false},
	} {
		if field.value.complex {
			return Record{}, fmt.Errorf("%q is a list or an object", field.name)
		}
		if field.missing {
			return Record{}, fmt.Errorf("%q is missing", field.name)
		}
	}
	record := Record{
		Model: shared.intern(f.Model), Probe: shared.intern(f.Probe), Prompt: shared.intern(f.Prompt),
		System: shared.intern(f.System),
		Text:   stripReasoning(f.Text.text), Temperature: DefaultTemperature,
	}
	if f.Temperature.text != "" {
		t, err := strconv.ParseFloat(strings.TrimSpace(f.Temperature.text), 64)
		if err != nil || !ValidTemperature(t) {
			return Record{}, fmt.Errorf(`"temperature" is %.20q, not a number from 0 to %d`, f.Temperature.text,
				MaxTemperature)
		}
		record.Temperature = t
	}
	return record, nil
}

// MaxTemperature is the highest temperature accepted, which is above any in real use.
const MaxTemperature = 100

// ValidTemperature reports whether t can be sent. NaN cannot.
func ValidTemperature(t float64) bool { return t >= 0 && t <= MaxTemperature }
