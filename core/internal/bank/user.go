package bank

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/jsonlist"
	"touchstone/core/remedy"
)

// Limits on a file of probes.
const (
	maxProbeFile    = 32 << 20
	maxEpisodeCalls = 64
)

const probeFileRemedy = `Write one probe a line: {"tool": "NAME", "arguments": {…}}, or {"calls": [{"tool": …}, …],` +
	` "focus": 0} for an episode.`

// writtenProbe is a single call or an episode. Want and Got are there so that a
// witness can be pasted as it is.
type writtenProbe struct {
	writtenCall
	Calls []writtenCall   `json:"calls"`
	Focus *jsonlist.Int   `json:"focus"`
	Want  json.RawMessage `json:"want"`
	Got   json.RawMessage `json:"got"`
}

type writtenCall struct {
	Tool string `json:"tool"`
	// Name is what the protocol calls the tool.
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	APIStatus jsonlist.Int    `json:"api_status"`
}

// ReadProbes reads the user's own probes: JSON objects, one after another or in
// an array. An episode tests its last call unless "focus" indexes another.
func ReadProbes(r io.Reader) ([]Probe, error) {
	var probes []Probe
	limits := jsonlist.Limits{File: maxProbeFile, Object: maxProbeFile}
	err := jsonlist.Read(r, limits, func(_ int, object []byte) error {
		p, err := readProbe(object)
		probes = append(probes, p)
		return err
	})
	if err == nil && len(probes) == 0 {
		err = errors.New("the file holds no probes")
	}
	if err != nil {
		return nil, core.WithRemedy(err, probeFileRemedy)
	}
	return probes, nil
}

// readProbe decodes and validates a probe, which is one call or a list of calls.
func readProbe(object []byte) (Probe, error) {
	var w writtenProbe
	switch err := jsonlist.DecodeStrict(object, &w); {
	case err != nil:
		return Probe{}, err
	case len(w.Calls) == 0:
		w.Calls = []writtenCall{w.writtenCall}
	case w.Tool != "" || w.Name != "" || w.Arguments != nil || w.APIStatus != 0:
		return Probe{}, errors.New(`it has both "calls" and a call of its own`)
	case len(w.Calls) > maxEpisodeCalls:
		return Probe{}, fmt.Errorf("it has more than %d calls", maxEpisodeCalls)
	}
	p := Probe{Focus: len(w.Calls) - 1, Source: fromUser}
	if w.Focus != nil {
		p.Focus = int(*w.Focus)
	}
	if p.Focus < 0 || p.Focus >= len(w.Calls) {
		return Probe{}, fmt.Errorf(`"focus" is %d, but its calls are numbered from 0 to %d`, p.Focus, len(w.Calls)-1)
	}
	for _, c := range w.Calls {
		call, err := c.call()
		if err != nil {
			return Probe{}, err
		}
		p.Calls = append(p.Calls, call)
	}
	return p, nil
}

// call validates a call that the user wrote, and returns it with its arguments as compact JSON.
func (c writtenCall) call() (core.Call, error) {
	if (c.Tool == "") == (c.Name == "") {
		return core.Call{}, errors.New(`a call needs one "tool"`)
	}
	if c.APIStatus != 0 && (c.APIStatus < 400 || c.APIStatus > 599) {
		return core.Call{}, fmt.Errorf(`"api_status" is %d, but an error status lies from 400 to 599`, c.APIStatus)
	}
	call := core.Call{Tool: c.Tool + c.Name, Arguments: json.RawMessage("{}"), APIStatus: int(c.APIStatus)}
	if c.Arguments == nil || string(c.Arguments) == "null" {
		return call, nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, c.Arguments); err != nil || c.Arguments[0] != '{' {
		return core.Call{}, fmt.Errorf(`the "arguments" of %q are not an object`, call.Tool)
	}
	call.Arguments = compact.Bytes()
	return call, nil
}

// playUserProbes checks all of the user's probes, and then plays those that
// test a wanted tool.
func (s *serverSearch) playUserProbes(wanted []*toolSearch) error {
	for i, p := range s.cfg.User {
		if p.Focus < 0 || p.Focus >= len(p.Calls) {
			return fmt.Errorf("probe %d has no call under test", i+1)
		}
		for _, c := range p.Calls {
			if s.byName[c.Tool] == nil {
				return core.WithRemedy(fmt.Errorf("probe %d calls %q, which is not among the tools that may be called",
					i+1, c.Tool),
					fmt.Sprintf("Check its spelling. A tool that is not read-only needs %s or %s.", remedy.Sandbox,
						remedy.Allow))
			}
		}
	}
	for _, p := range s.cfg.User {
		if t := s.byName[p.Calls[p.Focus].Tool]; slices.Contains(wanted, t) {
			arguments, _ := decode(p.Calls[p.Focus].Arguments)
			p.Source, p.Invalid = fromUser, !t.schema.accepts(arguments)
			t.try(p, nil)
		}
	}
	return nil
}
