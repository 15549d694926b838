package iris

import (
	"cmp"
	"fmt"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/iris/identity"
	"touchstone/core/remedy"
)

// DefaultIdentifyQueries is how many queries an identification sends unless it is told otherwise.
const DefaultIdentifyQueries = 16

// MaxIdentifyQueries bounds them, far above what the enrolled answers can make use of.
const MaxIdentifyQueries = 1000

// Identification says how to ask which enrolled model an endpoint serves.
type Identification struct {
	Library  string `json:"library"`
	Endpoint string `json:"endpoint"`
	Queries  int    `json:"queries"`
	// MaxTokens and Reasoning, if set, replace the enrolled settings.
	MaxTokens int    `json:"max_tokens,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	Price     Price  `json:"price"`
}

// lineup is a library as identifications use it. They share it, and do not change it.
type lineup struct {
	labels    []string
	questions []Question
	// numbers gives, for each question, the number that the table has for each enrolled value.
	numbers []map[string]int
	table   *identity.Table
	sources []core.Source
	notes   []string
}

// Identifiers does the work that depends on the library alone, and returns a function that makes a fresh script of
// the identification.
func (id Identification) Identifiers(l *Library) (func() Script, error) {
	l, sparse := withoutSparse(l)
	u := &lineup{labels: l.Labels(), questions: l.Questions()}
	if len(sparse) > 0 {
		u.notes = []string{fmt.Sprintf("Left out, with too few answers to be recognised: %s.", listNames(sparse))}
	}
	if len(u.questions) == 0 {
		return nil, core.WithRemedy(fmt.Errorf("the library %s holds no answers", id.Library),
			fmt.Sprintf("add some with `%s`", remedy.Enroll))
	}
	cells := make([][]identity.Cell, len(u.questions))
	for i, q := range u.questions {
		cells[i] = u.countAnswers(l.Models, q)
	}
	u.table = identity.NewTable(cells)
	u.describeSources(l.Models)
	if id.MaxTokens > 0 || id.Reasoning != "" {
		u.notes = append(u.notes,
			"The token cap or the reasoning was not the enrolled one, which may move the answers.")
	}
	for i := range u.questions {
		q := &u.questions[i]
		q.MaxTokens, q.Reasoning = cmp.Or(id.MaxTokens, q.MaxTokens), cmp.Or(id.Reasoning, q.Reasoning)
	}
	return func() Script { return newIdentifier(id, u) }, nil
}

// withoutSparse leaves out the models with under a tenth of the usual number of answers, and returns their labels. So
// little is known of them that they would pass for any endpoint, and for a twin of any model.
func withoutSparse(l *Library) (kept *Library, leftOut []string) {
	sizes := make([]int, len(l.Models))
	for m, model := range l.Models {
		for _, s := range model.Samples {
			sizes[m] += len(s.Texts)
		}
	}
	kept, sorted := &Library{Probes: l.Probes}, slices.Sorted(slices.Values(sizes))
	for m, model := range l.Models {
		if 10*sizes[m] >= sorted[len(sorted)/2] {
			kept.Models = append(kept.Models, model)
		} else {
			leftOut = append(leftOut, model.Label)
		}
	}
	return kept, leftOut
}

// valueOf returns what is counted of an answer. Of a sequence that is its opening, since the whole rarely repeats.
func valueOf(q Question, text string) string { return newHistogram(q.Probe, nil).bin(text).Value }

// countAnswers numbers the values that the models gave to a question, and returns each model's counts.
func (u *lineup) countAnswers(models []Model, q Question) []identity.Cell {
	numbers, ofText := map[string]int{}, map[string]int{}
	cells := make([]identity.Cell, len(models))
	for m, model := range models {
		places := map[int]int{}
		for _, text := range model.Samples[q.ID].Texts {
			number, known := ofText[text]
			if !known {
				value := valueOf(q, text)
				if number, known = numbers[value]; !known {
					number = len(numbers)
				}
				numbers[value], ofText[text] = number, number
			}
			if _, known := places[number]; !known {
				places[number], cells[m] = len(cells[m]), append(cells[m], identity.Count{Answer: number})
			}
			cells[m][places[number]].Times++
		}
	}
	u.numbers = append(u.numbers, numbers)
	return cells
}

// describeSources lists where the models' answers came from, and notes what limits them as a reference.
func (u *lineup) describeSources(models []Model) {
	var otherwise []string
	for _, m := range models {
		i := slices.IndexFunc(u.sources, func(s core.Source) bool { return s.Name == m.Endpoint })
		if i < 0 {
			i, u.sources = len(u.sources), append(u.sources, core.Source{Name: m.Endpoint})
		}
		askedOtherwise := false
		for _, q := range u.questions {
			s, asked := m.Samples[q.ID]
			if s.Date != "" {
				u.sources[i].Date = min(s.Date, cmp.Or(u.sources[i].Date, s.Date))
			}
			askedOtherwise = askedOtherwise || asked && (s.Sampling != q.Sampling || s.System != q.System)
		}
		if askedOtherwise {
			otherwise = append(otherwise, m.Label)
		}
	}
	if anyPublished(u.questions) {
		u.notes = append(u.notes, publishedCaveat)
	}
	if len(otherwise) > 0 {
		u.notes = append(u.notes, fmt.Sprintf(
			"Enrolled with other settings than the endpoint is asked with, and so easily missed: %s.",
			listNames(otherwise)))
	}
}
