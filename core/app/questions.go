package app

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"touchstone/core"
	"touchstone/core/internal/feature"
	"touchstone/core/internal/iris"
	"touchstone/core/internal/llm"
	"touchstone/core/remedy"
)

// maxAnswerTokens is above what any model may be asked to write.
const maxAnswerTokens = 1 << 20

// Questions says what language models are asked, and how. A zero field means
// the default, or what the library or the recording already uses.
type Questions struct {
	// Probes are ids of built-in, enrolled or recorded probes. ProbesFile holds
	// more, of the user's own.
	Probes     []string
	ProbesFile string
	// Repeats is the number of answers to each probe.
	Repeats int

	Temperature *float64
	MaxTokens   int
	System      string
	// Reasoning is an effort such as none, minimal or low.
	Reasoning string
	// Untruncated turns off the top-k and min-p cuts of llama.cpp and Ollama.
	Untruncated bool
	// Shapes names the shapes of request to use besides the free ones: long, tools or all. With none among them, the
	// free ones (stream, cap, client) are used only if they are named too.
	Shapes []string
}

// ModelProbe is a built-in question for language models.
type ModelProbe struct {
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	// Default marks those that are asked when none is named.
	Default bool `json:"default"`
}

// ModelProbes lists the built-in questions.
func ModelProbes() []ModelProbe {
	var all []ModelProbe
	for _, p := range feature.Catalogue() {
		all = append(all, ModelProbe{p.ID, p.Prompt, slices.Contains(feature.Defaults(), p)})
	}
	return all
}

// check returns an error if the repeats, the temperature or the token limit is out of range.
func (q Questions) check() error {
	switch {
	case q.Repeats != 0 && (q.Repeats < iris.MinEnrolled || q.Repeats > iris.MaxQueries):
		return core.WithRemedy(fmt.Errorf("%d repeats is not from %d to %d", q.Repeats, iris.MinEnrolled,
			iris.MaxQueries), "give a number such as "+remedy.Repeats.With("100"))
	case q.Temperature != nil && !llm.ValidTemperature(*q.Temperature):
		return core.WithRemedy(fmt.Errorf("the temperature %g is not from 0 to %d", *q.Temperature,
			llm.MaxTemperature), "give one such as "+remedy.Temperature.With("1"))
	case q.MaxTokens < 0 || q.MaxTokens > maxAnswerTokens:
		return core.WithRemedy(fmt.Errorf("a cap of %d tokens is not from 1 to %d", q.MaxTokens, maxAnswerTokens),
			"give one such as "+remedy.MaxTokens.With("2000"))
	}
	_, err := iris.ParseShapes(q.Shapes)
	return err
}

// resolve returns the questions to ask: the user's own and those named, or else the known ones, or else the built-in
// defaults. The request's sampling settings are applied to each.
func (q Questions) resolve(known []iris.Question) ([]iris.Question, error) {
	own, err := readOwnProbes(q.ProbesFile)
	if err != nil {
		return nil, err
	}
	chosen := asQuestions(own)
	for _, id := range q.Probes {
		question, err := findQuestion(id, slices.Concat(chosen, known))
		if err != nil {
			return nil, err
		}
		for _, variant := range withVariants(question, known) {
			if !slices.ContainsFunc(chosen, func(c iris.Question) bool { return c.ID == variant.ID }) {
				chosen = append(chosen, variant)
			}
		}
	}
	if len(chosen) == 0 {
		chosen = slices.Clone(known)
	}
	if len(chosen) == 0 {
		chosen = asQuestions(feature.Defaults())
	}
	for i := range chosen {
		c := &chosen[i]
		c.MaxTokens, c.System = cmp.Or(q.MaxTokens, c.MaxTokens), cmp.Or(q.System, c.System)
		c.Reasoning, c.Untruncated = cmp.Or(q.Reasoning, c.Reasoning), q.Untruncated || c.Untruncated
		if q.Temperature != nil {
			c.Temperature = *q.Temperature
		}
	}
	return q.inShapes(chosen)
}

// findQuestion returns the known question with this id, or else the built-in probe of that name.
func findQuestion(id string, known []iris.Question) (iris.Question, error) {
	builtIn, err := feature.Lookup(id)
	for _, want := range []string{id, builtIn.ID} {
		if i := slices.IndexFunc(known, func(k iris.Question) bool { return k.ID == want }); i >= 0 {
			return known[i], nil
		}
	}
	return asQuestions([]feature.Probe{builtIn})[0], err
}

// asQuestions pairs each probe with the default temperature.
func asQuestions(probes []feature.Probe) []iris.Question {
	questions := make([]iris.Question, len(probes))
	for i, p := range probes {
		questions[i] = iris.Question{Probe: p, Sampling: llm.Sampling{Temperature: llm.DefaultTemperature}}
	}
	return questions
}

// readOwnProbes reads the user's file of LLM probes. An empty path gives none.
func readOwnProbes(path string) ([]feature.Probe, error) {
	if path == "" {
		return nil, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, core.WithRemedy(fmt.Errorf("read the probes: %w", err), "check the file's name")
	}
	defer f.Close()
	probes, err := feature.ReadProbes(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return probes, nil
}
