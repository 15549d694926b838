package report

import (
	"encoding/json"

	"touchstone/core"
)

type verificationJSON struct {
	Session    string          `json:"session"`
	Reference  string          `json:"reference"`
	Verdict    core.Verdict    `json:"verdict"`
	Reason     string          `json:"reason"`
	Coverage   core.Coverage   `json:"coverage"`
	Selected   *string         `json:"selected"`
	Calls      int             `json:"calls"`
	Scoring    core.Scoring    `json:"scoring"`
	WhatIf     bool            `json:"what_if,omitempty"`
	Notes      []string        `json:"notes"`
	Candidates []candidateJSON `json:"candidates"`
}

type candidateJSON struct {
	Endpoint     string          `json:"endpoint"`
	Verdict      core.Verdict    `json:"verdict"`
	Reason       string          `json:"reason"`
	Coverage     core.Coverage   `json:"coverage"`
	Instructions core.Diff       `json:"instructions_diff,omitempty"`
	Tools        []toolCheckJSON `json:"tools"`

	Listed []core.ListedChange `json:"listed_changes,omitempty"`
}

type toolCheckJSON struct {
	Tool       string       `json:"tool"`
	Verdict    core.Verdict `json:"verdict"`
	Card       core.Change  `json:"card"`
	Behaviour  core.Change  `json:"behaviour"`
	Probes     int          `json:"probes"`
	Mismatches int          `json:"mismatches"`
	Failures   int          `json:"failures"`
	Distance   float64      `json:"distance"`
	Low        float64      `json:"low"`
	High       float64      `json:"high"`
	Reason     string       `json:"reason"`
	CardDiff   core.Diff    `json:"card_diff,omitempty"`
	Witness    *witnessJSON `json:"witness"`
	reachJSON
}

type witnessJSON struct {
	Step    int             `json:"step"`
	Calls   []core.Call     `json:"calls"`
	Want    json.RawMessage `json:"want"`
	Got     json.RawMessage `json:"got"`
	Repeats int             `json:"repeats"`
	Diff    core.Diff       `json:"diff"`
}

// verificationDocument returns the JSON form of a verification.
func verificationDocument(s core.Snapshot) verificationJSON {
	v := s.Verification
	doc := verificationJSON{
		Session: s.Session.ID, Reference: v.Reference, Verdict: s.Verdict, Reason: s.Reason,
		Selected: orNull(v.Selected), Calls: s.Calls, Scoring: v.Scoring, WhatIf: v.WhatIf,
		Notes: append([]string{}, s.Notes...), Candidates: []candidateJSON{}, Coverage: s.Coverage(),
	}
	for _, c := range v.Candidates {
		candidate := candidateJSON{
			Endpoint: c.Endpoint, Verdict: c.Verdict, Reason: c.Reason, Instructions: c.Instructions,
			Tools: make([]toolCheckJSON, len(c.Tools)), Coverage: c.Coverage(), Listed: c.Listed,
		}
		for i, t := range c.Tools {
			candidate.Tools[i] = toolCheckDocument(t)
		}
		doc.Candidates = append(doc.Candidates, candidate)
	}
	return doc
}

// toolCheckDocument returns the JSON form of one tool's result.
func toolCheckDocument(t core.ToolCheck) toolCheckJSON {
	doc := toolCheckJSON{
		Tool: t.Tool, Verdict: t.Verdict, Card: t.Card, Behaviour: t.Behaviour,
		Probes: t.Probes, Mismatches: t.Mismatches, Failures: t.Failures,
		Distance: t.Distance, Low: t.Low, High: t.High, Reason: t.Reason, CardDiff: t.CardDiff,
		reachJSON: reachDocument(t.Exercised, t.Hosts, t.CommonestError, t.Remedy),
	}
	if w := t.Witness; w != nil {
		doc.Witness = &witnessJSON{
			Step: w.Step, Calls: append([]core.Call{}, w.Calls...), Want: w.Want, Got: w.Got,
			Repeats: w.Repeats, Diff: w.Diff,
		}
	}
	return doc
}

// reachJSON says how far a tool's probes got, in an admission and in a verification.
type reachJSON struct {
	Exercised      bool     `json:"exercised"`
	Hosts          []string `json:"hosts"`
	CommonestError *string  `json:"commonest_error"`
	Remedy         *string  `json:"remedy"`
}

func reachDocument(exercised bool, hosts []string, commonestError, remedy string) reachJSON {
	return reachJSON{exercised, listOf(hosts), orNull(commonestError), orNull(remedy)}
}
