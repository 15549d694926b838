package admit

import (
	"encoding/json"
	"fmt"
	"slices"

	"touchstone/core"
)

// The roles of an admission's observations.
const (
	// roleCards holds the server's cards.
	roleCards = "cards"
	// rolePlay holds a probe and its transcript.
	rolePlay = "play"
	// roleEcho is rolePlay for a long transcript that the log holds already, at
	// the position in Probe.
	roleEcho = "echo"
	// roleScout holds what scouting found, roleResources the server's resources,
	// and roleOutside what a process did outside its plays.
	roleScout     = "scout"
	roleResources = "resources"
	roleOutside   = "outside"
	// roleCompared holds a comparison of the suspect with the server.
	roleCompared = "compared"
	// roleMark holds a mark, and stands for no call.
	roleMark = "mark"
)

// mark is what the script has concluded, written down so that a fold need not
// search or learn anything again.
type mark struct {
	Phase    string  `json:"phase,omitempty"`
	Fraction float64 `json:"fraction,omitempty"`
	Server   string  `json:"server,omitempty"`
	// Tools replace those of the same name, all but their count of calls.
	Tools  []core.AdmittedTool `json:"tools,omitempty"`
	Notes  []string            `json:"notes,omitempty"`
	Reason string              `json:"reason,omitempty"`
	Done   bool                `json:"done,omitempty"`
	// Scouted counts the calls of a review's scouting so far, which the log is charged only once it ends.
	Scouted int `json:"scouted,omitempty"`
	// Unsaved ends a review whose reference could not be made.
	Unsaved bool `json:"unsaved,omitempty"`
}

// Fold turns an admission's log into snapshots. It implements core.Fold.
type Fold struct {
	state        core.Admission
	index        map[string]int
	notes        []string
	reason       string
	steps, calls int
	scouted      int
	done         bool
	unsaved      bool
}

// NewFold returns the state before the first step.
func NewFold(setup Setup) *Fold {
	return &Fold{
		state: core.Admission{
			Reference: setup.Name, Endpoint: setup.Endpoint.String(), Sandbox: setup.Sandbox,
			DryRun: setup.DryRun, Phase: "listing tools",
		},
		index:  map[string]int{},
		reason: "Nothing has been asked yet.",
	}
}

// Apply folds the next observation.
func (f *Fold) Apply(o core.Observation) {
	f.steps, f.calls = o.Step, f.calls+o.Calls
	if i, ok := f.index[o.Subject]; ok {
		f.state.Tools[i].Calls += o.Calls
	}
	if o.Role == roleScout {
		f.scouted = 0
		var found scouted
		_ = json.Unmarshal(o.Reply, &found) // the script checks it
		for name, i := range f.index {
			f.state.Tools[i].Calls += found.Calls[name]
		}
	}
	if o.Role == roleCompared {
		if w := comparisonIn(o).Witness; w != nil {
			w.Step = o.Step
			f.state.Witnesses = append(f.state.Witnesses, core.EarlyWitness{Tool: o.Subject, Witness: *w})
		}
	}
	var m mark
	if o.Role != roleMark || json.Unmarshal(o.Reply, &m) != nil {
		return
	}
	if m.Phase != "" {
		f.state.Phase, f.state.Fraction = m.Phase, max(f.state.Fraction, m.Fraction)
		f.reason = fmt.Sprintf("Recording %s: %s.", f.state.Reference, m.Phase)
	}
	f.scouted = max(f.scouted, m.Scouted)
	if m.Server != "" {
		f.state.Server = m.Server
	}
	if m.Reason != "" {
		f.reason = m.Reason
	}
	for _, t := range m.Tools {
		if i, ok := f.index[t.Tool]; ok {
			t.Calls = f.state.Tools[i].Calls
			f.state.Tools[i] = t
		} else {
			f.index[t.Tool] = len(f.state.Tools)
			f.state.Tools = append(f.state.Tools, t)
		}
	}
	f.notes, f.done, f.unsaved = append(f.notes, m.Notes...), m.Done, m.Unsaved
}

// Snapshot returns the present state.
func (f *Fold) Snapshot() core.Snapshot {
	state := f.state
	state.Tools, state.Witnesses = slices.Clone(state.Tools), slices.Clip(state.Witnesses)
	s := core.Snapshot{
		Step:      f.steps,
		Calls:     f.calls + f.scouted,
		Done:      f.done,
		Reason:    f.reason,
		Notes:     slices.Clip(f.notes),
		Admission: &state,
	}
	if state.Fraction > 0 {
		s.Planned = max(f.steps, int(float64(f.steps)/state.Fraction))
	}
	return s
}
