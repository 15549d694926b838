package llm

import (
	"bufio"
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
	"touchstone/core/internal/jsonlist"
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
	// Report is what the reply said about itself, if that was recorded.
	Report Report
}

// ReadFile reads a recording: JSON Lines or an array, plain or gzipped. An error names the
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

// read parses recorded answers from JSON Lines, which may be compressed, within the limits on size and count.
func read(r io.Reader) ([]Record, error) {
	r, err := Unzipped(r)
	if err != nil {
		return nil, err
	}
	var records []Record
	shared := stringPool{}
	limits := jsonlist.Limits{File: MaxRecordingBytes, Object: MaxLineBytes}
	err = jsonlist.Read(r, limits, func(line int, object []byte) error {
		if len(records) == MaxRecords {
			return fmt.Errorf("it holds more than %d answers", MaxRecords)
		}
		record, err := parseRecord(object, shared)
		record.Line = line
		records = append(records, record)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case len(records) == 0:
		return nil, errors.New("it holds no answers")
	}
	return records, nil
}

// Unzipped decompresses r if its first bytes are those of gzip.
func Unzipped(r io.Reader) (io.Reader, error) {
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

// stringPool keeps one copy of the strings that every line repeats.
type stringPool map[string]string

// intern returns one shared copy of each distinct text, to save memory.
func (n stringPool) intern(s scalar) string {
	if kept, ok := n[s.text]; ok {
		return kept
	}
	n[s.text] = s.text
	return s.text
}

// scalar is a field that may be a string or a number. A null is present and empty, and 42.0 is 42.
type scalar struct {
	text             string
	present, complex bool
}

// UnmarshalJSON keeps a string, number or boolean as text, and marks a list or an object as complex.
func (s *scalar) UnmarshalJSON(data []byte) error {
	s.present = true
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, &s.text)
	case '{', '[':
		s.complex = true
	default:
		s.text = string(data)
		if n := new(jsonlist.Int); n.UnmarshalJSON(data) == nil {
			s.text = strconv.FormatInt(int64(*n), 10)
		}
	}
	return nil
}

// parseRecord parses and validates one line of a recording.
func parseRecord(object []byte, shared stringPool) (Record, error) {
	var f struct {
		Model, Probe, Prompt, System, Text, Temperature scalar
		recordedReport
	}
	if err := jsonlist.Decode(object, &f); err != nil {
		return Record{}, err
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
		System: shared.intern(f.System), Report: f.report(shared),
		Text: StripReasoning(f.Text.text), Temperature: DefaultTemperature,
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
