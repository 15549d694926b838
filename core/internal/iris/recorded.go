package iris

import (
	"fmt"
	"slices"
	"strings"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/llm"
)

// Limits on what one recording may enroll.
const (
	MaxModels = 1000
	MaxProbes = feature.MaxProbes
)

// Selection picks answers out of a recording.
type Selection struct {
	// Probes lists those to keep, and Repeats bounds the answers kept for each
	// model and probe, in file order. Zero values keep all.
	Probes  []string
	Repeats int
	// Label, when set, enrolls all the answers as one model.
	Label string
}

// Recorded makes a library of recorded answers, and counts the empty ones that
// it left out. Its errors name source and a line.
func Recorded(source string, records []llm.Record, keep Selection) (l *Library, empty int, err error) {
	l = &Library{}
	models, firstOfProbe, firstOfSample := map[string]int{}, map[string]llm.Record{}, map[[2]string]llm.Record{}
	var probes []string
	for _, r := range records {
		if keep.Label != "" {
			r.Model = keep.Label
		}
		if len(keep.Probes) > 0 && !slices.Contains(keep.Probes, r.Probe) {
			continue
		}
		if r.Text == "" {
			empty++
			continue
		}
		if _, ok := firstOfProbe[r.Probe]; !ok {
			firstOfProbe[r.Probe], probes = r, append(probes, r.Probe)
		}
		if _, ok := models[r.Model]; !ok {
			models[r.Model] = len(l.Models)
			l.Models = append(l.Models, Model{Label: r.Model, Endpoint: source, Samples: map[string]Sample{}})
		}
		key := [2]string{r.Model, r.Probe}
		if _, ok := firstOfSample[key]; !ok {
			firstOfSample[key] = r
		}
		if err := checkSameSettings(r, firstOfProbe[r.Probe], firstOfSample[key]); err != nil {
			return nil, 0, fmt.Errorf("%s: line %d: %w", source, r.Line, err)
		}
		if len(l.Models) > MaxModels || len(probes) > MaxProbes {
			return nil, 0, fmt.Errorf("%s: line %d: more than %d models or %d probes",
				source, r.Line, MaxModels, MaxProbes)
		}
		samples := l.Models[models[r.Model]].Samples
		if s := samples[r.Probe]; keep.Repeats == 0 || len(s.Texts) < keep.Repeats {
			s.Temperature, s.System = r.Temperature, r.System
			s.add(r.Text, r.Report)
			samples[r.Probe] = s
		}
	}
	if len(l.Models) == 0 {
		return nil, 0, nothingRecorded(source, records, empty)
	}
	for _, id := range probes {
		l.addRecordedProbe(firstOfProbe[id])
	}
	return l, empty, nil
}

// checkSameSettings reports a record whose prompt differs from that of the probe's first record, or
// whose settings differ from those of the model's first answer to the probe.
func checkSameSettings(r, ofProbe, ofSample llm.Record) error {
	switch {
	case strings.TrimSpace(r.Prompt) != strings.TrimSpace(ofProbe.Prompt):
		return core.WithRemedy(fmt.Errorf("the probe %q has another prompt than on line %d", r.Probe, ofProbe.Line),
			"give each wording its own probe id, since wording moves the answers")
	case r.Temperature != ofSample.Temperature || r.System != ofSample.System:
		return core.WithRemedy(fmt.Errorf("%q was asked %q with another temperature or system prompt than on line %d",
			r.Model, r.Probe, ofSample.Line),
			"give each setting its own model name, since settings move the answers")
	}
	return nil
}

// nothingRecorded explains why a recording gave no answers to enroll.
func nothingRecorded(source string, records []llm.Record, empty int) error {
	if empty > 0 {
		return core.WithRemedy(fmt.Errorf("%s: all the answers are empty", source),
			"record them again with a higher token cap")
	}
	var ids []string
	for _, r := range records {
		if len(ids) < namesShown && !slices.Contains(ids, r.Probe) {
			ids = append(ids, r.Probe)
		}
	}
	return core.WithRemedy(fmt.Errorf("%s holds no answers to those probes", source),
		"choose from those it holds, such as "+strings.Join(ids, ", "))
}

// addRecordedProbe adds the probe that a record answers: the built-in one if that is what was asked,
// and else one with a parser inferred from all the answers.
func (l *Library) addRecordedProbe(r llm.Record) {
	p, err := feature.Lookup(r.Probe)
	if err != nil || p.ID != r.Probe || p.Prompt != r.Prompt {
		var texts []string
		for _, m := range l.Models {
			texts = append(texts, m.Samples[r.Probe].Texts...)
		}
		p = feature.Infer(r.Probe, r.Prompt, texts)
	}
	p.System = r.System
	l.Probes = append(l.Probes, p)
	for _, m := range l.Models {
		if s, ok := m.Samples[p.ID]; ok {
			s.MaxTokens = p.MaxTokens
			m.Samples[p.ID] = s
		}
	}
}

// Questions returns the probes as the first model to answer each was asked.
func (l *Library) Questions() []Question {
	var questions []Question
	for _, p := range l.Probes {
		for _, m := range l.Models {
			if s, ok := m.Samples[p.ID]; ok {
				questions = append(questions, s.question(p))
				break
			}
		}
	}
	return questions
}

// namesShown is how many names a sentence lists.
const namesShown = 8

// listNames joins names, and counts those past the first few.
func listNames(names []string) string {
	if len(names) <= namesShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown], ", "), len(names)-namesShown)
}
