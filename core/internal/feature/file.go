package feature

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/textfile"
)

// Limits on a file of probes.
const (
	MaxFileBytes = 4 << 20
	MaxProbes    = 1000
)

const fileRemedy = `write one probe a line, such as {"id": "tree", "prompt": "Name a tree. One word."}`

// userProbe is a probe as a user writes it.
type userProbe struct {
	Probe
	// Like names a built-in probe whose parser, and prompt unless one is given, it takes.
	Like string `json:"like"`
	// Task is an ordinary request to embed it in.
	Task string `json:"task"`
}

// ReadProbes reads a user's own probes: JSON objects, in an array or one
// after another. An error names the line at fault.
func ReadProbes(r io.Reader) ([]Probe, error) {
	data, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading probes: %w", err)
	}
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("a file of probes may hold at most %d MiB", MaxFileBytes>>20)
	}
	probes, err := decodeProbes(data)
	return probes, core.WithRemedy(err, fileRemedy)
}

// decodeProbes parses probes given as a JSON array or as one object after another.
func decodeProbes(data []byte) ([]Probe, error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	inArray := bytes.HasPrefix(bytes.TrimSpace(data), []byte("["))
	if inArray {
		_, _ = dec.Token() // the bracket just seen
	}
	var probes []Probe
	for dec.More() {
		start := len(data) - len(bytes.TrimLeft(data[dec.InputOffset():], ", \t\r\n"))
		p, err := decodeProbe(dec, probes)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(data[:start], []byte("\n")), err)
		}
		probes = append(probes, p)
	}
	rest := string(bytes.TrimSpace(data[dec.InputOffset():]))
	switch {
	case inArray && rest != "]", !inArray && rest != "":
		return nil, errors.New("the list of probes is cut short, or other text follows it")
	case len(probes) == 0:
		return nil, errors.New("the file holds no probe")
	}
	return probes, nil
}

// decodeProbe decodes the next probe, and refuses an id that an earlier or a built-in probe has.
func decodeProbe(dec *json.Decoder, earlier []Probe) (Probe, error) {
	if len(earlier) == MaxProbes {
		return Probe{}, fmt.Errorf("more than %d probes", MaxProbes)
	}
	var own userProbe
	if err := dec.Decode(&own); err != nil {
		return Probe{}, err
	}
	if slices.ContainsFunc(earlier, func(p Probe) bool { return p.ID == own.ID }) {
		return Probe{}, fmt.Errorf("the id %q is used twice", own.ID)
	}
	if _, err := Lookup(own.ID); err == nil {
		return Probe{}, fmt.Errorf("the id %q belongs to a built-in probe", own.ID)
	}
	return own.complete()
}

// complete fills in what the user left out.
func (own userProbe) complete() (Probe, error) {
	p := own.Probe
	if own.Like != "" {
		like, err := Lookup(own.Like)
		if err != nil {
			return Probe{}, err
		}
		p.Prompt, p.Marker = cmp.Or(p.Prompt, like.Prompt), cmp.Or(p.Marker, like.Marker)
		p.Parser = cmp.Or(p.Parser, like.Parser)
		p.Alphabet, p.Length = cmp.Or(p.Alphabet, like.Alphabet), cmp.Or(p.Length, like.Length)
		p.Min, p.Max = cmp.Or(p.Min, like.Min), cmp.Or(p.Max, like.Max)
	}
	switch {
	case p.Parser != "":
	case p.Alphabet != "":
		p.Parser = Symbols
	case p.Min != 0 || p.Max != 0:
		p.Parser = Number
	default:
		p.Parser = Word
	}
	if p.Parser == Symbols {
		p.Length = cmp.Or(p.Length, 1)
	}
	p.MaxTokens = cmp.Or(p.MaxTokens, tokenCap(p.Length))
	if err := p.Validate(); err != nil {
		return Probe{}, err
	}
	if own.Task != "" {
		p = p.embed(own.Task)
	}
	return p, nil
}
