package published

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"touchstone/core/internal/feature"
)

// The settings that the data set was sampled with. Its files state only the temperature; these are in the run
// configuration of its software.
const (
	MaxTokens = 16
	Reasoning = "none"
)

type promptsFile struct {
	SystemPrompts map[string]string `json:"system_prompts"`
	Tasks         []task            `json:"tasks"`
}

type task struct {
	ID          string            `json:"id"`
	AnswerSpace string            `json:"answer_space"`
	NormalizeAs feature.Form      `json:"normalize_as"`
	Prompts     map[string]string `json:"prompts"`
}

// probeID names a task in one language.
func probeID(task, language string) string {
	return strings.TrimSpace(task) + ":" + strings.TrimSpace(language)
}

// readPrompts returns a probe for each task and language of prompts.json.
func readPrompts(path string) ([]feature.Probe, error) {
	var file promptsFile
	if err := readObject(path, &file); err != nil {
		return nil, err
	}
	if len(file.Tasks) == 0 {
		return nil, fmt.Errorf(`%s lists no "tasks", so it is not the data set's prompts.json`, path)
	}
	var probes []feature.Probe
	for i, t := range file.Tasks {
		if strings.TrimSpace(t.ID) == "" || len(t.Prompts) == 0 {
			return nil, fmt.Errorf(`%s: task %d lacks its "id" or its "prompts"`, path, i+1)
		}
		for _, language := range slices.Sorted(maps.Keys(t.Prompts)) {
			p, err := file.probe(t, language)
			switch {
			case err != nil:
				return nil, fmt.Errorf("%s: task %.80q: %w", path, p.ID, err)
			case slices.ContainsFunc(probes, func(other feature.Probe) bool { return other.ID == p.ID }):
				return nil, fmt.Errorf("%s lists the task %.80q twice", path, t.ID)
			case len(probes) == feature.MaxProbes:
				return nil, fmt.Errorf("%s holds more than %d prompts", path, feature.MaxProbes)
			}
			probes = append(probes, p)
		}
	}
	return probes, nil
}

// probe returns a task as it was asked in one language.
func (f promptsFile) probe(t task, language string) (feature.Probe, error) {
	system, hasSystem := f.SystemPrompts[language]
	p := feature.Probe{
		ID: probeID(t.ID, language), Prompt: t.Prompts[language], System: system, Parser: feature.Word,
		Form: t.NormalizeAs, MaxTokens: MaxTokens,
	}
	switch {
	case !hasSystem:
		return p, fmt.Errorf(`"system_prompts" has none for the language %.20q`, language)
	case !p.Form.Known():
		return p, fmt.Errorf(`"normalize_as" is %.20q, not integer, word, grapheme or binary`, p.Form)
	case p.Form == feature.FormBinary && p.Choices() == nil:
		return p, errors.New("it is binary, but its prompt does not quote two choices")
	case p.Form == feature.FormInteger:
		p.Parser = feature.Number
		if _, err := fmt.Sscanf(t.AnswerSpace, "integer %d-%d", &p.Min, &p.Max); err != nil {
			p.Min, p.Max = 0, 0 // any number will do
		}
	}
	return p, p.Validate()
}
