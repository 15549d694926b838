package tui

import (
	"cmp"
	"fmt"
	"strings"

	"touchstone/core/app"
	"touchstone/tui/internal/form"
)

// questionFields holds the fields that say what models are asked, and how.
type questionFields struct{ probes, repeats, reasoning, maxTokens *form.Field }

// newQuestionFields returns the fields for a run that by default takes so many answers to each probe.
func newQuestionFields(repeats int) questionFields {
	var ids []string
	least, most := app.DefaultTokenCaps()
	for _, p := range app.ModelProbes() {
		if p.Default {
			ids = append(ids, p.ID)
		}
	}
	return questionFields{
		form.Text("Probes", "", strings.Join(ids, ", ")).
			Help("Ids of probes, with commas between them. A library or a recording keeps to its own."),
		form.Text("Repeats", "", fmt.Sprint(repeats)).Help("How many answers to record for each probe."),
		form.Text("Reasoning", "", "the endpoint's own").Help("An effort such as none, minimal or low."),
		form.Text("Token cap", "", fmt.Sprintf("%d to %d, by the probe", least, most)).
			Help("The cap of each answer, reasoning included."),
	}
}

// after returns the given fields followed by the fields about the questions.
func (f questionFields) after(fields ...*form.Field) []*form.Field {
	return append(fields, f.probes, f.repeats, f.reasoning, f.maxTokens)
}

// read parses the fields into q.
func (f questionFields) read(q *app.Questions) error {
	q.Probes, q.Reasoning = f.probes.List(), f.reasoning.Value()
	return cmp.Or(f.repeats.Int(&q.Repeats), f.maxTokens.Int(&q.MaxTokens))
}
