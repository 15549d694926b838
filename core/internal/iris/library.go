// Package iris audits LLM endpoints: it enrolls trusted models in a library,
// plans an audit from the library, and questions a suspect by that plan.
//
// The claimed model is the one that the suspect, the endpoint under audit, says it serves. The other
// enrolled models are candidates for its substitute, or for the diluent that gives a share of its
// answers. An audit raises a false alarm with chance alpha, and misses a dilution of epsilon with
// chance delta.
//
// This package holds the runs, their folds and their files. The statistics of
// each method are pure functions in the packages exact and paper.
package iris

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/llm"
	"touchstone/core/internal/prose"
)

// formatVersion is that of stored libraries and plans.
const formatVersion = 1

// Library holds the raw answers of trusted models.
type Library struct {
	Version int             `json:"version"`
	Probes  []feature.Probe `json:"probes"`
	Models  []Model         `json:"models"`
}

// Model is one enrolled model.
type Model struct {
	Label string `json:"label"`
	// Endpoint is where the answers came from, with secrets hidden.
	Endpoint string `json:"endpoint"`
	// Served lists the names of model and provider that the replies carried.
	Served []string `json:"served,omitempty"`
	// Samples are keyed by the probe's id.
	Samples map[string]Sample `json:"samples"`
}

// Sample is one model's answers to one probe, with how they were asked for.
type Sample struct {
	System    string `json:"system,omitempty"`
	MaxTokens int    `json:"max_tokens"`
	llm.Sampling
	Shaping
	Texts []string `json:"texts"`
	// Reports holds what the reply of each text said about itself. It is empty if nothing was kept.
	Reports []llm.Report `json:"reports,omitempty"`
	// Date is the day of the first answer, as 2006-01-02 in UTC, if it is known.
	Date string `json:"date,omitempty"`
	// Capped says that some attempt reached MaxTokens.
	Capped bool `json:"capped,omitempty"`
	// Used sums the tokens that the texts took.
	Used llm.Usage `json:"used"`
}

// Question is a probe with every setting of its request.
type Question struct {
	feature.Probe
	llm.Sampling
	Shaping
}

// Request returns the question as it is sent, with none of the free shapes.
func (q Question) Request() llm.Request {
	return llm.Request{
		Probe: q.ID, Prompt: q.Prompt, System: q.System, MaxTokens: q.MaxTokens, Sampling: q.Sampling, Shape: q.Always,
	}
}

// question returns the probe as the sample's texts were asked for.
func (s Sample) question(p feature.Probe) Question {
	p.System, p.MaxTokens = s.System, s.MaxTokens
	return Question{p, s.Sampling, s.Shaping}
}

// DecodeLibrary reads a stored library.
func DecodeLibrary(body []byte) (*Library, error) {
	var l Library
	if err := decode(body, "library", &l, &l.Version); err != nil {
		return nil, err
	}
	for _, p := range l.Probes {
		if err := p.Validate(); err != nil {
			return nil, fmt.Errorf("the library's probe %q is damaged: %w", p.ID, err)
		}
	}
	for _, m := range l.Models {
		for _, s := range m.Samples {
			stripStoredReasoning(s.Texts)
		}
	}
	return &l, nil
}

// stripStoredReasoning makes stored answers comparable with new ones. An earlier release knew fewer
// marks of reasoning, and left the others in.
func stripStoredReasoning(texts []string) {
	for i, text := range texts {
		texts[i] = llm.StripReasoning(text)
	}
}

// decode reads a stored library or plan into into, whose format number version points to, and rejects
// a format that is missing or too new.
func decode(body []byte, what string, into any, version *int) error {
	err := json.Unmarshal(body, into)
	switch {
	case *version > formatVersion:
		return core.WithRemedy(fmt.Errorf("the %s has format %d, and this version reads %d",
			what, *version, formatVersion), "use a newer inspect")
	case err != nil:
		return fmt.Errorf("the %s is damaged: %w", what, err)
	case *version < 1:
		return fmt.Errorf("the %s is damaged: it states no format", what)
	}
	return nil
}

// Encode returns the library as it is stored.
func (l Library) Encode() ([]byte, error) {
	l.Version = formatVersion
	return json.Marshal(l)
}

// Labels lists the enrolled models.
func (l *Library) Labels() []string {
	labels := make([]string, len(l.Models))
	for i, m := range l.Models {
		labels[i] = m.Label
	}
	return labels
}

// Model finds an enrolled model by its label.
func (l *Library) Model(label string) (Model, error) {
	i := slices.Index(l.Labels(), label)
	if i < 0 {
		return Model{}, core.WithRemedy(fmt.Errorf("the library holds no model %q", label),
			"choose from "+strings.Join(l.Labels(), ", "))
	}
	return l.Models[i], nil
}

// Probe finds an enrolled probe by its id.
func (l *Library) Probe(id string) (feature.Probe, bool) {
	i := slices.IndexFunc(l.Probes, func(p feature.Probe) bool { return p.ID == id })
	if i < 0 {
		return feature.Probe{}, false
	}
	return l.Probes[i], true
}

// AddProbe adds p unless it is there. Answers to different prompts cannot be
// compared, so it fails when p's id already stands for another.
func (l *Library) AddProbe(p feature.Probe) error {
	have, found := l.Probe(p.ID)
	if !found {
		l.Probes = append(l.Probes, p)
	} else if strings.TrimSpace(have.Prompt) != strings.TrimSpace(p.Prompt) {
		return core.WithRemedy(fmt.Errorf("the probe %q is already enrolled with another prompt", p.ID),
			"give it another id, or use another library")
	}
	return nil
}

// Merge adds other's answers to l. They replace what l holds for the same
// label and probe.
func (l *Library) Merge(other *Library) error {
	for _, p := range other.Probes {
		if err := l.AddProbe(p); err != nil {
			return err
		}
	}
	for _, m := range other.Models {
		i := slices.Index(l.Labels(), m.Label)
		if i < 0 {
			l.Models = append(l.Models, m)
			continue
		}
		samples := map[string]Sample{}
		maps.Copy(samples, l.Models[i].Samples)
		maps.Copy(samples, m.Samples)
		m.Samples = samples
		l.Models[i] = m
	}
	return nil
}

// Overlap finds a label and a probe to which both libraries hold answers.
func (l *Library) Overlap(other *Library) (label, probe string, found bool) {
	for _, m := range other.Models {
		own, _ := l.Model(m.Label) // a label that is not there has no samples
		for _, p := range other.Probes {
			if len(m.Samples[p.ID].Texts) > 0 && len(own.Samples[p.ID].Texts) > 0 {
				return m.Label, p.ID, true
			}
		}
	}
	return "", "", false
}

// Summary describes the library in one line.
func (l *Library) Summary() string {
	answers := 0
	for _, m := range l.Models {
		for _, s := range m.Samples {
			answers += len(s.Texts)
		}
	}
	return fmt.Sprintf("%s, %s, %s", prose.Counted(len(l.Models), "model"), prose.Counted(len(l.Probes), "probe"),
		prose.Counted(answers, "answer"))
}
