package app

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/iris"
	"touchstone/core/remedy"
)

// applyToRecorded gives recorded answers the settings that a recording does not state: the token cap, the reasoning,
// the cuts and the parser. An audit then asks in the same way. It fails for an option that would have no effect.
func (req EnrollRequest) applyToRecorded(base *iris.Library, e *iris.Enrolment) error {
	onlyRecorded := len(e.Subjects) == 0
	if onlyRecorded && req.Extend {
		return core.WithRemedy(fmt.Errorf("%s asks an endpoint for more answers, and none is named", remedy.Extend),
			"leave it out, and enroll one file that holds all the answers")
	}
	if err := req.useOwnProbes(base, onlyRecorded); err != nil {
		return err
	}
	if differs := req.contradiction(base); differs != "" && onlyRecorded {
		return core.WithRemedy(fmt.Errorf("%s, and recorded answers cannot be asked again", differs),
			`leave it out, or correct the recording's "temperature" and "system"`)
	} else if differs != "" {
		e.Notes = append(e.Notes, differs+", so that setting holds only for the endpoints.")
	}
	for _, m := range base.Models {
		for id, s := range m.Samples {
			s.MaxTokens, s.Reasoning = cmp.Or(req.MaxTokens, s.MaxTokens), cmp.Or(req.Reasoning, s.Reasoning)
			s.Untruncated = s.Untruncated || req.Untruncated
			m.Samples[id] = s
		}
	}
	return nil
}

// contradiction names the first setting of q that a recording states otherwise, or returns "".
func (q Questions) contradiction(recorded *iris.Library) string {
	for _, m := range recorded.Models {
		for _, p := range recorded.Probes {
			switch s, found := m.Samples[p.ID]; {
			case !found:
			case q.Temperature != nil && *q.Temperature != s.Temperature:
				return fmt.Sprintf("%s was recorded at the temperature %g, not at %s", m.Label, s.Temperature,
					remedy.Temperature.With(*q.Temperature))
			case q.System != "" && q.System != s.System:
				return m.Label + " was not recorded with the system prompt that is given"
			}
		}
	}
	return ""
}

// useOwnProbes reads recorded answers to the user's own probes with the parsers and caps of those. If required,
// each of them must have been recorded.
func (q Questions) useOwnProbes(recorded *iris.Library, required bool) error {
	own, err := readOwnProbes(q.ProbesFile)
	if err != nil {
		return err
	}
	for _, p := range own {
		i := slices.IndexFunc(recorded.Probes, func(r feature.Probe) bool {
			return r.ID == p.ID && strings.TrimSpace(r.Prompt) == strings.TrimSpace(p.Prompt)
		})
		if i < 0 && required {
			return core.WithRemedy(fmt.Errorf("no recording holds answers to the probe %q as %s words it",
				p.ID, q.ProbesFile), "give it the recording's id and prompt, or leave it out")
		} else if i < 0 {
			continue
		}
		recorded.Probes[i] = p
		for _, m := range recorded.Models {
			if s, found := m.Samples[p.ID]; found {
				s.MaxTokens = p.MaxTokens
				m.Samples[p.ID] = s
			}
		}
	}
	return nil
}
