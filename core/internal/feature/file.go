package feature

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/jsonlist"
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
	// These take the place of the Probe's numbers while it is read.
	Length    jsonlist.Int `json:"length"`
	Min       jsonlist.Int `json:"min"`
	Max       jsonlist.Int `json:"max"`
	MaxTokens jsonlist.Int `json:"max_tokens"`
}

// ReadProbes reads a user's own probes: JSON objects, in an array or one
// after another. An error names the line at fault.
func ReadProbes(r io.Reader) ([]Probe, error) {
	var probes []Probe
	limits := jsonlist.Limits{File: MaxFileBytes, Object: MaxFileBytes}
	err := jsonlist.Read(r, limits, func(_ int, object []byte) error {
		p, err := decodeProbe(object, probes)
		probes = append(probes, p)
		return err
	})
	if err == nil && len(probes) == 0 {
		err = errors.New("the file holds no probe")
	}
	if err != nil {
		return nil, core.WithRemedy(err, fileRemedy)
	}
	return probes, nil
}

// decodeProbe decodes a probe, and refuses an id that an earlier or a built-in probe has.
func decodeProbe(object []byte, earlier []Probe) (Probe, error) {
	if len(earlier) == MaxProbes {
		return Probe{}, fmt.Errorf("more than %d probes", MaxProbes)
	}
	var own userProbe
	if err := jsonlist.DecodeStrict(object, &own); err != nil {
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
	p.Length, p.MaxTokens, p.Min, p.Max = int(own.Length), int(own.MaxTokens), int64(own.Min), int64(own.Max)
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
